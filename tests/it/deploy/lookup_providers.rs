//! Cached lookups of the real library, each checked by cdk's own provider.

use serde_json::json;

use super::lookups::{FILE, count_runs, diff, entry, states};
use crate::support::{Project, When};

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

#[test]
fn the_real_librarys_lookups_are_checked_by_the_real_providers() {
    let p = Project::new(
        "const s = stack('Net');
         const out = (id, value) => new cdk.CfnOutput(s, id, { value });
         new sqs.Queue(s, 'Queue');
         const vpc = cdk.aws_ec2.Vpc.fromLookup(s, 'Vpc', { tags: { 'team:name': 'a:b/c' } });
         out('Subnets', vpc.isolatedSubnets.map((subnet) => subnet.subnetId).join());
         out('Zone', cdk.aws_route53.HostedZone.fromLookup(s, 'Z', { domainName: 'example.com' }).hostedZoneId);
         out('Group', cdk.aws_ec2.SecurityGroup.fromLookupByName(s, 'G', 'web', vpc).securityGroupId);
         out('Optional', ssm.StringParameter.valueFromLookup(s, '/optional', 'fallback'));
         out('Key', cdk.aws_kms.Key.fromLookup(s, 'K', { aliasName: 'alias/none', returnDummyKeyOnMissing: true }).keyId);
         out('Zones', s.availabilityZones.join());",
    );
    let ec2 = |action, params: &[(&str, &str)]| p.account.query("ec2", action, params);
    let vpc = ec2("CreateVpc", &[("CidrBlock", "10.1.0.0/16")]);
    let vpc = between(&vpc, "<vpcId>", "<");
    ec2(
        "CreateTags",
        &[("ResourceId.1", vpc), ("Tag.1.Key", "team:name"), ("Tag.1.Value", "a:b/c")],
    );
    let subnet = |block, zone| {
        let made = ec2(
            "CreateSubnet",
            &[("VpcId", vpc), ("CidrBlock", block), ("AvailabilityZone", zone)],
        );
        between(&made, "<subnetId>", "<").to_owned()
    };
    subnet("10.1.0.0/24", "us-east-1a");
    let group = ec2(
        "CreateSecurityGroup",
        &[("GroupName", "web"), ("GroupDescription", "web"), ("VpcId", vpc)],
    );
    let hosts = |id: &'static str| {
        p.proxy.reset();
        // Route 53 is a REST service, whose calls name no action.
        p.proxy.on(When::cdk(""), move |call| {
            let zone = format!("<Id>/hostedzone/{id}</Id><Name>example.com.</Name>");
            call.forward().with_element("HostedZones", &format!("<HostedZone>{zone}</HostedZone>"))
        });
    };
    hosts("ZOLD");
    assert_eq!(states(&diff(&p, &[])), [""; 0]);
    let mut cached = p.read_json(FILE);
    let zones = format!("availability-zones:account={}:region=us-east-1", p.account.id);
    cached[&zones].as_array_mut().unwrap().reverse();
    p.write(FILE, cached.to_string());

    let added = subnet("10.1.1.0/24", "us-east-1b");
    ec2("DeleteSecurityGroup", &[("GroupId", between(&group, "<groupId>", "<"))]);
    hosts("ZNEW");
    p.write("cdkx.toml", "[[context]]\nkey = \"availability-zones:*\"\nstale = \"ask\"\n");
    let report = diff(&p, &[]);
    assert_eq!(states(&report).len(), 3, "{report:#}");
    let moved = &entry(&report, "vpc-provider")["moved"];
    assert_eq!(moved[0]["path"], format!("subnetGroups.Isolated.subnets.{added}"), "{moved:#}");
    assert_eq!(entry(&report, "hosted-zone")["moved"][0]["after"], "/hostedzone/ZNEW");
    assert_eq!(entry(&report, "security-group")["state"], "gone");
    assert_eq!(entry(&report, "security-group")["stacks"], json!(["Net"]));
    let vpcs = p.proxy.calls(When::cdk("DescribeVpcs"));
    assert_eq!(vpcs.iter().map(|call| call.bootstrap_role()).collect::<Vec<_>>(), [Some("lookup")]);
}

#[test]
fn the_other_providers_are_asked_from_their_keys_alone() {
    let p = Project::new(
        "const s = stack('Net');
         const out = (id, value) => new cdk.CfnOutput(s, id, { value });
         const { aws_ec2: ec2, aws_elasticloadbalancingv2: elb } = cdk;
         const raw = (provider, props, dummyValue) =>
           JSON.stringify(cdk.ContextProvider.getValue(s, { provider, props, dummyValue }).value);
         new sqs.Queue(s, 'Queue');
         const loadBalancerTags = { 'team:name': 'a' };
         out('Balancer', elb.ApplicationLoadBalancer.fromLookup(s, 'B', { loadBalancerTags }).loadBalancerDnsName);
         out('Listener', elb.ApplicationListener.fromLookup(s, 'L', { loadBalancerTags, listenerPort: 80 }).listenerArn);
         out('Image', ec2.MachineImage.lookup({ name: 'web-*', owners: ['1'] }).getImage(s).imageId);
         out('Service', raw('endpoint-service-availability-zones', { serviceName: 'com.example' }, []));
         out('Role', raw('cc-api-provider', { typeName: 'AWS::IAM::Role', exactIdentifier: 'r', propertiesToReturn: ['Arn'] }, []));
         out('Vault', raw('plugin', { pluginName: 'vault', path: 'a:b' }, ''));",
    );
    let plugin = "exports.version = '1';
        exports.init = (host) => host.registerContextProviderAlpha('vault', {
          getValue: async ({ path }) => path + require('fs').readFileSync(`${__dirname}/vault`),
        });";
    p.write("plugin.js", plugin);
    p.write("vault", "1");
    p.write("cdkx.toml", "[[context]]\nkey = \"ami:*\"\nstale = \"keep\"\n");
    let runs = count_runs(&p, json!({"plugin": [p.path("plugin.js")]}));
    let elb =
        |action, params: &[(&str, &str)]| p.account.query("elasticloadbalancing", action, params);
    let tag = [("Name", "web"), ("Tags.member.1.Key", "team:name"), ("Tags.member.1.Value", "a")];
    let balancer = elb("CreateLoadBalancer", &tag);
    let balancer = between(&balancer, "<LoadBalancerArn>", "<");
    elb("CreateListener", &[("LoadBalancerArn", balancer), ("Port", "80"), ("Protocol", "HTTP")]);
    let answer = |action, body: &'static str| {
        p.proxy.on(When::cdk(action), move |call| call.answer("").edit(|_| body.into()));
    };
    answer("DescribeImages", "<R><imagesSet><item><imageId>ami-1</imageId></item></imagesSet></R>");
    answer(
        "DescribeVpcEndpointServices",
        "<R><serviceDetailSet><item><availabilityZoneSet><item>a</item></availabilityZoneSet></item></serviceDetailSet></R>",
    );
    answer(
        "GetResource",
        r#"{"ResourceDescription": {"Identifier": "r", "Properties": "{\"Arn\": \"a\"}"}}"#,
    );
    p.cdk(&["list"]).succeeds();
    let mut cached = p.read_json(FILE);
    // The load balancer brings a lookup of its VPC.
    assert_eq!(cached.as_object().unwrap().len(), 7, "{cached:#}");
    runs();

    assert_eq!(states(&diff(&p, &[])), [""; 0]);
    assert_eq!(runs(), 1);

    p.write("vault", "2");
    let mut entries = cached.as_object_mut().unwrap().iter_mut();
    *entries.find(|(key, _)| key.starts_with("ami:")).unwrap().1 = "ami-0".into();
    p.write(FILE, cached.to_string());
    let report = diff(&p, &[]);
    assert_eq!(states(&report), ["stale"; 2]);
    assert_eq!(entry(&report, "plugin:")["moved"][0]["after"], "a:b2");
    assert_eq!(entry(&report, "ami:")["decision"], "keep");
}

//! Weakened safeguards and wider permissions.

use super::*;
use crate::predict::fixture::World;

#[test]
fn termination_protection_matters_only_when_it_goes_off() {
    for (before, expected) in [(true, ["safeguard Orders"].as_slice()), (false, &[])] {
        let mut world = World::default();
        world.deploy("Orders", template(json!({}))).termination_protection = Some(before);
        world.want("Orders", template(json!({}))).termination_protection = !before;
        Found::of(&world.plan()).are(expected);
    }
}

#[test]
fn deletion_protection_matters_only_when_it_goes_off() {
    let attribute = |key, on| json!({"LoadBalancerAttributes": [{"Key": key, "Value": on}]});
    let replica = |on| json!({"Replicas": [{"Region": "a", "DeletionProtectionEnabled": on}]});
    let balancer = "ElasticLoadBalancingV2::LoadBalancer";
    for (kind, on, off) in [
        ("RDS::DBCluster", json!({"DeletionProtection": true}), json!({})),
        (
            "Cognito::UserPool",
            json!({"DeletionProtection": "ACTIVE"}),
            json!({"DeletionProtection": "INACTIVE"}),
        ),
        ("DynamoDB::GlobalTable", replica(true), replica(false)),
        (balancer, attribute("deletion_protection.enabled", true), json!({})),
    ] {
        edit(kind, on.clone(), off.clone()).are(&["safeguard Orders/It"]).say("is switched off");
        edit(kind, off, on).are(&[]);
    }
    let http2 = |on| attribute("routing.http2.enabled", on);
    edit(balancer, http2(true), http2(false)).are(&[]);
}

#[test]
fn a_removal_policy_matters_only_when_it_keeps_less() {
    let cluster =
        |policy| json!({"It": with_policy(policy, resource("RDS::DBCluster", json!({})))});
    for (stronger, weaker) in [("Retain", "Snapshot"), ("Snapshot", "Delete")] {
        check(cluster(stronger), cluster(weaker))
            .are(&["safeguard Orders/It"])
            .say(&format!("DeletionPolicy is weakened from {stronger} to {weaker}"));
        check(cluster(weaker), cluster(stronger)).are(&[]);
    }
    let unstated = json!({"It": resource("RDS::DBCluster", json!({}))});
    check(unstated, cluster("Delete"))
        .say("from Snapshot to Delete")
        .never_say("UpdateReplacePolicy");
}

#[test]
fn what_widens_is_one_finding_for_each_resource() {
    let granting = |actions: &[&str]| {
        let allow = |action| json!({"Effect": "Allow", "Action": action, "Resource": format!("arn:{action}")});
        let statements: Vec<_> = actions.iter().map(allow).collect();
        json!({"Roles": ["worker"], "PolicyDocument": {"Statement": statements}})
    };
    let (narrow, wide) = (granting(&["a:Get"]), granting(&["a:Get", "b:Put", "c:Put", "d:Put"]));
    edit("IAM::Policy", narrow.clone(), wide.clone())
        .are(&["security Orders/It"])
        .say("allows b:Put on arn:b:Put")
        .say("; and 1 more");
    edit("IAM::Policy", wide, narrow).are(&[]);
}

#[test]
fn a_protected_resource_cannot_be_deleted() {
    let database = |on, name| json!({"DeletionProtection": on, "DBName": name});
    let lost_and_left = ["data-loss Orders/It", "will-fail Orders/It"];
    remove(resource("RDS::DBInstance", database(true, "a")))
        .are(&lost_and_left)
        .say("leaves the old one running outside the stack");
    edit("RDS::DBInstance", database(true, "a"), database(true, "b")).are(&lost_and_left);
    edit("RDS::DBInstance", database(false, "a"), database(true, "b")).are(&lost_and_left[..1]);
    remove(retained(resource("RDS::DBInstance", database(true, "a")))).are(&["orphan Orders/It"]);

    let mut world = World::default();
    world.deploy(
        "Orders",
        template(json!({"It": resource("RDS::DBInstance", database(true, "a"))})),
    );
    world.want("Orders", json!({"Resources": {}}));
    Found::of(&world.plan()).say("the stack ends in DELETE_FAILED");
}

const HARMLESS: &str = "cdk asks about this edit, but access does not widen";

#[test]
fn an_edited_statement_is_harmless_only_within_the_old_ones() {
    let policy = |effect: &str, edits: &Json| {
        let mut statement = json!({
            "Effect": effect, "Action": ["s3:Get*", "s3:List*"], "Resource": "arn:b/*",
            "Principal": {"AWS": ["1", "2"]}, "Condition": {"Bool": {"a": true}},
        });
        statement.as_object_mut().unwrap().extend(edits.as_object().unwrap().clone());
        json!({"Bucket": "b", "PolicyDocument": {"Statement": [statement]}})
    };
    for narrower in [
        json!({"Action": "s3:GetObject"}),
        json!({"Resource": "arn:b/public/*"}),
        json!({"Principal": {"AWS": "1"}}),
        json!({"Condition": {"Bool": {"a": true, "b": true}}}),
    ] {
        let edited = |effect, old, new| {
            edit("S3::BucketPolicy", policy(effect, old), policy(effect, new))
                .are(&["security Orders/It"])
        };
        let whole = json!({});
        edited("Allow", &whole, &narrower).say("all of it was allowed before");
        edited("Allow", &narrower, &whole).never_say(HARMLESS);
        edited("Deny", &narrower, &whole).say("all of it is still denied");
        edited("Deny", &whole, &narrower).never_say(HARMLESS);
    }
    let (plain, named) = (json!({}), json!({"Sid": "Read"}));
    edit("S3::BucketPolicy", policy("Allow", &plain), policy("Allow", &named)).say(HARMLESS);
    edit("S3::BucketPolicy", policy("Deny", &plain), policy("Allow", &plain)).never_say(HARMLESS);
}

#[test]
fn a_deny_goes_harmlessly_only_with_what_it_guards() {
    let deny = json!({"Statement": [{"Effect": "Deny", "Action": "*", "Principal": "*"}]});
    let policy =
        resource("SNS::TopicPolicy", json!({"Topics": [{"Ref": "It"}], "PolicyDocument": deny}));
    let topic = resource("SNS::Topic", json!({}));
    let guarded = |topic: &Json| json!({"It": topic, "Policy": policy});
    check(guarded(&topic), json!({})).say("what it applied to is deleted");
    check(guarded(&topic), json!({"It": topic})).say("no longer denies");
    check(guarded(&retained(topic)), json!({})).say("no longer denies");
}

#[test]
fn a_network_rule_is_harmless_only_within_an_old_one() {
    let group = |range, protocol, from, to| {
        let rule = json!({"CidrIp": range, "IpProtocol": protocol, "FromPort": from, "ToPort": to});
        json!({"SecurityGroupEgress": [rule]})
    };
    let wide = group("10.0.0.0/8", "tcp", 80, 90);
    for narrow in [group("10.1.0.0/16", "tcp", 80, 90), group("10.0.0.0/8", "tcp", 81, 81)] {
        edit("EC2::SecurityGroup", wide.clone(), narrow.clone()).say(HARMLESS);
        edit("EC2::SecurityGroup", narrow, wide.clone()).say("opens");
    }
    edit("EC2::SecurityGroup", wide.clone(), group("10.0.0.0/8", "udp", 80, 90)).say("opens");
    edit("EC2::SecurityGroup", wide, group("255.255.255.255/32", "icmp", 252, 86))
        .say("matches no traffic");
}

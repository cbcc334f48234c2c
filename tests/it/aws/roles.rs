//! Which credentials sign what, and what happens when a role is refused.

use cdkx::aws::Options;
use cdkx::model::state::{Env, Query};
use serde_json::json;

use crate::support::in_process::{Connection, connect, connect_with, signers};
use crate::support::projects::{deployed_orders, synthesize};
use crate::support::templates::{from_ssm, merged, queue, topic};
use crate::support::{Account, Fault, Project, When, block_on};

fn refuse(p: &Project, role: &str) {
    p.proxy.inject(When::cdkx("AssumeRole").mentioning(role), Fault::AccessDenied);
}

fn read_exports(aws: &cdkx::aws::Aws, target: cdkx::aws::Target) {
    let need = Query::Exports(target.env.clone());
    block_on(aws.fetch(vec![(target, need)], &mut Default::default())).unwrap();
}

#[test]
fn the_lookup_role_is_assumed_once_for_all_reads() {
    let p = deployed_orders();
    let connection = Connection::new(&p);
    let env = &connection.target.env;
    let early = block_on(connection.aws.lookup_target(None, None)).unwrap();
    let needs = [connection.stack_query(), Query::Ssm(env.clone(), "/a".into())];
    std::thread::scope(|scope| {
        scope.spawn(|| read_exports(&connection.aws, early));
        connection.fetch(needs).unwrap();
    });

    assert_eq!(signers(&p, "GetCallerIdentity"), ["caller"]);
    assert_eq!(signers(&p, "AssumeRole"), ["caller"]);
    for action in ["DescribeStacks", "GetTemplate", "ListExports", "GetParameters"] {
        assert_eq!(signers(&p, action), ["lookup"], "{action}");
    }
    let assumed = &p.proxy.calls(When::cdkx("AssumeRole"))[0];
    assert!(assumed.param("RoleSessionName").starts_with("aws-cdk-"));
    assert!(!assumed.params.contains_key("ExternalId"));
    assert_eq!(connection.aws.take_warnings(), [""; 0]);
}

#[test]
fn a_role_is_assumed_with_the_manifests_options() {
    let mut p = deployed_orders();
    p.set_env("CDK_ROLE_SESSION_NAME", "pipeline");
    let mut stack = synthesize(&p);
    let role = stack.lookup_role.as_mut().unwrap();
    role.external_id = Some("external".into());
    role.options = Some(json!({
        "Tags": [{"Key": "team", "Value": "orders"}],
        "DurationSeconds": 900,
        "PolicyArns": [{"arn": "arn:aws:iam::aws:policy/ReadOnlyAccess"}],
    }));
    Connection::of(connect(&p), stack).read_stack().unwrap();

    let assumed = &p.proxy.calls(When::cdkx("AssumeRole"))[0];
    for (name, value) in [
        ("RoleSessionName", "pipeline"),
        ("ExternalId", "external"),
        ("Tags.member.1.Value", "orders"),
        ("TransitiveTagKeys.member.1", "team"),
        ("DurationSeconds", "900"),
        ("PolicyArns.member.1.arn", "arn:aws:iam::aws:policy/ReadOnlyAccess"),
    ] {
        assert_eq!(assumed.param(name), value, "{name}");
    }
}

#[test]
fn without_the_lookup_role_stacks_are_read_as_deploy_and_ssm_as_the_caller() {
    let p = deployed_orders();
    refuse(&p, "lookup-role");
    let connection = Connection::new(&p);
    let needs =
        || [connection.stack_query(), Query::Ssm(connection.target.env.clone(), "/a".into())];
    connection.fetch(needs()).unwrap();
    assert_eq!(signers(&p, "DescribeStacks"), ["deploy"]);
    assert_eq!(signers(&p, "GetParameters"), ["caller"]);

    let warnings = connection.aws.take_warnings();
    assert!(
        warnings.len() == 2 && warnings.iter().all(|w| w.contains("lookup-role")),
        "{warnings:?}"
    );
    connection.fetch(needs()).unwrap();
    assert_eq!(connection.aws.take_warnings(), [""; 0]);
    assert_eq!(signers(&p, "AssumeRole").len(), 2);
}

#[test]
fn a_read_only_run_never_takes_the_deploy_role() {
    let p = deployed_orders();
    refuse(&p, "lookup-role");
    let aws = connect_with(&p, Options { read_only: true, ..Options::default() });
    let connection = Connection::of(aws, synthesize(&p));
    connection.read_stack().unwrap();
    assert!(block_on(connection.aws.discard(&connection.target, "Orders", "any", false)).is_err());
    assert_eq!(signers(&p, "DescribeStacks"), ["caller"]);
    assert_eq!(signers(&p, "AssumeRole").len(), 1);
}

#[test]
fn a_guessed_lookup_role_that_is_missing_gives_no_warning() {
    let p = Project::unbootstrapped();
    refuse(&p, "cdk-other-lookup-role");
    let aws = connect(&p);
    read_exports(&aws, block_on(aws.lookup_target(None, Some("other"))).unwrap());
    assert_eq!(p.proxy.calls(When::cdkx("AssumeRole").mentioning("cdk-other-")).len(), 1);
    assert_eq!(aws.take_warnings(), [""; 0]);
}

#[test]
fn an_expired_token_is_no_reason_to_fall_back() {
    let p = deployed_orders();
    p.proxy.inject(When::cdkx("AssumeRole"), Fault::ExpiredToken);
    let error = Connection::new(&p).read_stack().err().unwrap();
    assert!(error.hint.unwrap().contains("renew"));
    assert!(signers(&p, "DescribeStacks").is_empty());
}

#[test]
fn a_stack_is_never_read_in_the_wrong_account() {
    let p = deployed_orders();
    let own_roles = synthesize(&p);
    let other = Account::fresh();
    let mut template = queue("orders-1");
    template["Stack"] = json!({"account": other.id});
    p.light_app(json!({"Orders": template}));
    refuse(&p, &other.id);

    let error = Connection::new(&p).read_stack().err().unwrap();
    assert!(
        error.message.contains(&format!("credentials for account {}", p.account.id)),
        "{error}"
    );
    assert!(error.hint.unwrap().contains(&format!("--trust {}", p.account.id)));

    let with_plugins = connect_with(&p, Options { plugins: true, ..Options::default() });
    let error = Connection::of(with_plugins, synthesize(&p)).read_stack().err().unwrap();
    assert!(error.hint.unwrap().contains("plugins"));

    let mut misdirected = synthesize(&p);
    misdirected.lookup_role = own_roles.lookup_role.map(|mut role| {
        role.arn = role.arn.replace("${AWS::AccountId}", &p.account.id);
        role
    });
    let error = Connection::of(connect(&p), misdirected).read_stack().err().unwrap();
    assert!(error.message.ends_with(&format!("belongs to account {}", p.account.id)), "{error}");
    assert!(signers(&p, "DescribeStacks").is_empty());
}

#[test]
fn a_producer_elsewhere_is_read_through_a_lookup_role_or_not_at_all() {
    let p = deployed_orders();
    let (near, far, closed) =
        (p.account.in_region("eu-west-1"), Account::fresh(), Account::fresh());
    refuse(&p, &closed.id);
    let env = |account: &Account| Env {
        account: account.id.clone(),
        region: account.region.clone(),
        partition: "aws".into(),
    };
    for account in [&near, &far] {
        account.put_stack("Shared", &queue("shared"), &[]);
    }
    let need = |account| Query::Producer(env(account), "Shared".into());
    let snapshot = Connection::new(&p).fetch([&near, &far, &closed].map(need)).unwrap();

    let producer = |account| snapshot.producers[&(env(account), "Shared".into())].clone();
    for account in [&near, &far] {
        assert_eq!(
            Some(&*producer(account).unwrap().unwrap().arn),
            account.stack("Shared").stack_id()
        );
    }
    assert!(producer(&closed).err().unwrap().contains("AccessDenied"));
    assert_eq!(signers(&p, "DescribeStacks"), ["lookup", "lookup"]);
}

#[test]
fn an_unbootstrapped_environment_is_checked_once_and_names_the_command() {
    let p = Project::unbootstrapped();
    p.light_app(json!({"Orders": queue("orders-1")}));
    refuse(&p, "cdk-");
    let connection = Connection::new(&p);
    for _ in 0..2 {
        let hint =
            block_on(connection.aws.check_bootstrap(&connection.target)).unwrap_err().hint.unwrap();
        assert_eq!(hint, format!("run `cdk bootstrap aws://{}/us-east-1`", p.account.id));
    }
    assert_eq!(signers(&p, "GetParameters").len(), 1);

    p.account.bootstrap();
    block_on(connect(&p).check_bootstrap(&connection.target)).unwrap();
}

#[test]
fn the_partition_is_the_callers() {
    let p = deployed_orders();
    p.proxy.on(When::cdkx("GetCallerIdentity"), |call| {
        call.forward().edit(|xml| xml.replace("arn:aws:", "arn:aws-cn:"))
    });
    let target = Connection::new(&p).target;
    assert_eq!(target.env.partition, "aws-cn");
    assert!(target.execution_role_arn.unwrap().starts_with("arn:aws-cn:iam::"));
}

#[test]
fn what_a_trimmed_lookup_role_may_not_read_is_read_as_deploy_unless_read_only() {
    let p = deployed_orders();
    let is_lookup = |call: &crate::support::Call| call.bootstrap_role() == Some("lookup");
    p.proxy.inject(When::cdkx("GetTemplate").only_if(is_lookup), Fault::AccessDenied);
    Connection::new(&p).read_stack().unwrap();
    assert_eq!(signers(&p, "GetTemplate"), ["lookup", "deploy"]);

    let read_only = connect_with(&p, Options { read_only: true, ..Options::default() });
    let error = Connection::of(read_only, synthesize(&p)).read_stack().err().unwrap();
    assert!(error.message.contains("AccessDenied"), "{error}");
}

#[test]
fn each_call_has_the_role_that_may_make_it() {
    let sections = json!({"Parameters": {"Name": from_ssm("/name")}});
    let p = Project::light(json!({"A": merged(sections.clone(), queue(json!({"Ref": "Name"})))}));
    p.account.put_ssm("/name", "orders");
    p.deploy_directly();
    p.light_app(
        json!({"A": merged(merged(sections, queue(json!({"Ref": "Name"}))), topic("new"))}),
    );
    p.cdkx(&["diff"]).succeeds();
    for (when, role) in [
        (When::cdkx("GetParameters").mentioning("/name"), "lookup"),
        (When::cdkx("PutObject"), "file-publishing"),
        (When::cdkx("CreateChangeSet"), "deploy"),
    ] {
        assert_eq!(p.proxy.calls(when)[0].bootstrap_role(), Some(role));
    }
}

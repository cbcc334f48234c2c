//! Runs in which something is unknown, ambiguous or out of order. Each is judged by the account.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::scenes::{
    assert_untouched, delayed, deployed, edit, label, queue, topic, undeployed, with,
};
use crate::support::{Account, Fault, Project, When, wait_until};

fn anywhere(stack: Value) -> Value {
    with(stack, "Stack", json!({"account": "unknown-account", "region": "unknown-region"}))
}

/// `App`, which names no region, is deployed in us-east-1 alone. eu-west-1 is bootstrapped.
fn in_two_regions() -> Project {
    let mut p = Project::light(json!({"App": anywhere(queue("orders-1"))}));
    p.deploy_directly();
    p.account.in_region("eu-west-1").bootstrap();
    p.remove_env("AWS_REGION");
    p
}

#[test]
fn cdk_acts_in_the_region_that_was_judged_however_it_reads_the_aws_files() {
    let p = in_two_regions();
    let europe = p.account.in_region("eu-west-1");
    europe.put_stack("App", &topic("a"), &[]);
    p.write("../home/.aws/config", "[default]\nRegion = eu-west-1\n");
    p.cdkx(&["destroy", "--safe", "--force"]).succeeds().says("eu-west-1");
    assert_eq!(europe.status("App"), "ABSENT");
    assert_eq!(p.account.queues(), ["orders-1"]);
}

#[test]
fn a_cdk_without_the_region_option_deploys_where_the_plan_said() {
    let mut p = in_two_regions();
    p.use_oldest_cdk();
    p.light_app(json!({"App": anywhere(queue("orders-2")), "Follows": topic("a")}));
    p.cdkx(&["deploy", "--safe", "--all", "--region", "eu-west-1"]).succeeds();
    let europe = p.account.in_region("eu-west-1");
    assert_eq!(p.account.queues(), ["orders-1"]);
    assert_eq!(europe.queues(), ["orders-2"]);
    assert_eq!(europe.status("Follows"), "CREATE_COMPLETE");
}

#[test]
fn cdk_does_not_act_in_another_account_than_the_one_that_was_judged() {
    let mut p = deployed(json!({"App": anywhere(topic("a"))}));
    let other = Account::fresh();
    other.bootstrap();
    other.put_stack("App", &queue("theirs"), &[]);
    let cdk = p.path("node_modules/.bin/cdk");
    let script =
        format!("#!/bin/sh\nAWS_ACCESS_KEY_ID={} exec '{}' \"$@\"\n", other.id, cdk.display());
    p.set_env("CDKX_CDK", p.write_script("elsewhere", &script));
    p.cdkx(&["destroy", "--force"]);
    assert_eq!(other.queues(), ["theirs"]);
}

#[test]
fn safe_is_an_error_where_nothing_is_guarded() {
    let mut p = deployed(json!({"App": topic("a")}));
    for line in [
        &["--safe", "rollback"][..],
        &["gc", "--safe"],
        &["--safe", "bootstrap"],
        &["--safe", "novel"],
    ] {
        p.cdkx(line).exits(3).says("leave out --safe");
    }
    p.cdkx(&["list", "--safe", "App"]).succeeds().says("App").never_says("safe");
    p.set_env("CDKX_BYPASS", "1");
    p.cdkx(&["destroy", "--force", "--safe"]).exits(3).says("CDKX_BYPASS");
    assert_untouched(&p);
}

#[test]
fn a_hotswap_that_only_a_change_set_can_judge_gets_one() {
    let each = |names: Value| {
        let queue = json!({"Queue${Name}": {
            "Type": "AWS::SQS::Queue", "Properties": {"QueueName": {"Ref": "Name"}},
        }});
        json!({"App": {
            "Transform": "AWS::LanguageExtensions",
            "Resources": {"Fn::ForEach::Queues": ["Name", names, queue]},
        }})
    };
    let p = deployed(each(json!(["a", "b"])));
    edit(&p, each(json!(["a"])));
    let deploy = ["deploy", "--hotswap-fallback", "--yes", "--require-approval=never"];
    p.cdkx(&deploy).exits(3).says("data-loss");
    p.proxy.inject(When::cdkx("CreateChangeSet"), Fault::AccessDenied);
    p.cdkx(&deploy).exits(3).says("data may be lost here");
    assert_eq!(p.account.queues(), ["a", "b"]);
}

#[test]
fn a_removed_nested_stack_that_cannot_be_listed_is_a_stop() {
    let mut app = topic("a");
    app["Resources"]["Child"] =
        json!({"Type": "AWS::CloudFormation::Stack", "Template": queue("inner")});
    let p = deployed(json!({"App": app}));
    edit(&p, json!({"App": topic("a")}));
    p.proxy.on(When::cdkx("ListStackResources"), |call| call.answer("<StackResourceSummaries/>"));
    p.cdkx(&["deploy", "--yes", "--require-approval=never"])
        .exits(3)
        .says("what is deleted with it");
    assert_eq!(p.account.queues(), ["inner"]);
}

#[test]
fn a_hidden_edit_of_non_ascii_text_is_a_stop_only_where_it_could_lose_data() {
    let app = |key: &str, label: &str| {
        let mut stack = topic(label);
        stack["Resources"]["Table"] = json!({"Type": "AWS::DynamoDB::Table", "Properties": {
            "KeySchema": [{"AttributeName": key, "KeyType": "HASH"}],
            "AttributeDefinitions": [{"AttributeName": key, "AttributeType": "S"}],
            "BillingMode": "PAY_PER_REQUEST",
            "Tags": [{"Key": "team", "Value": label}],
        }});
        stack
    };
    let p = deployed(json!({"Keyed": app("größe", "a"), "Labelled": app("id", "größe")}));
    edit(&p, json!({"Keyed": app("grüße", "a"), "Labelled": app("id", "grüße")}));
    let diff = |stack| p.cdkx(&["diff", "--safe", "--method=template", stack]);
    diff("Keyed").exits(3).says("--allow Keyed/Table");
    diff("Labelled").succeeds();
    p.cdkx(&["diff", "--method=change-set", "Keyed"]).succeeds().says("data-loss");
}

fn writer(value: &str) -> Value {
    json!({"Type": "AWS::SSM::Parameter", "Properties": {"Name": "/name", "Type": "String", "Value": value}})
}

#[test]
fn a_reader_that_is_declared_before_the_writer_is_judged_by_the_new_value() {
    let reader = || queue("{{resolve:ssm:/name}}");
    let in_one = |reader: Value, value| {
        let mut stack = reader;
        stack["Resources"]["Writer"] = writer(value);
        json!({"Reader": stack})
    };
    let in_two = |reader: Value, value| json!({"Reader": reader, "Writer": {"Resources": {"Writer": writer(value)}}});
    let apps: [&dyn Fn(Value, &'static str) -> Value; 2] = [&in_one, &in_two];
    for app in apps {
        let p = undeployed(app(topic("a"), "orders-1"));
        p.deploy_directly();
        // The parameter is older than the update that reads it.
        std::thread::sleep(Duration::from_millis(1100));
        edit(&p, app(reader(), "orders-1"));
        p.deploy_directly();
        edit(&p, app(delayed(reader()), "orders-2"));
        let deploy = ["deploy", "--all", "--concurrency=2", "--yes"];
        p.cdkx(&deploy).exits(3).says("orders-1 → orders-2").says("--allow Reader/Queue");
        assert_untouched(&p);
        if p.account.find_stack("Writer").is_some() {
            p.cdkx(&[&deploy[..], &["--allow", "Reader/Queue"]].concat()).succeeds();
            assert_eq!(p.account.queues(), ["orders-2"]);
        }
    }
}

#[test]
fn a_deny_rule_holds_under_every_name_and_says_when_it_holds_nothing() {
    let p = deployed(json!({"Prod/Orders": queue("orders")}));
    let destroy = || p.cdkx(&["destroy", "Prod/*", "--force"]);
    let deny =
        |selector: &str| p.write("cdkx.toml", format!("[[rule]]\n{selector}\nverdict = 'deny'"));
    for name in ["Prod-Orders", "Prod/Orders (Prod-Orders)", "Prod"] {
        deny(&format!("stack = '{name}'"));
        destroy().exits(3).says("the policy denies").never_says("matches no stack");
    }
    deny("region = 'US-EAST-1'");
    destroy().exits(1).says("cdkx.toml:2:10");

    deny("stack = 'Production'");
    let complaint = "the deny rule at cdkx.toml:1 matches no stack of this app";
    p.cdkx(&["diff", "Prod/*"]).succeeds().says(complaint);
    p.settings(json!({}));
    p.cdkx(&["self", "check"]).succeeds().says(complaint);
    assert!(!p.path("cdk.out").exists());

    for name in [".cdkx.toml", "cdkx.toml.txt"] {
        p.write(name, "");
        destroy().exits(1).says(&format!("{name} is not read"));
        std::fs::remove_file(p.path(name)).unwrap();
    }
    assert_eq!(p.account.queues(), ["orders"]);
}

#[test]
fn diff_stops_wherever_deploy_does() {
    let app = |revision: &str, has_role: bool| {
        let mut stack = topic("a");
        stack["Resources"]["Task"] = json!({"Type": "AWS::ECS::TaskDefinition", "Properties": {
            "Family": revision, "ContainerDefinitions": [{"Name": "app", "Image": "app"}],
        }});
        if has_role {
            stack["Resources"]["Role"] = crate::scenery::role();
        }
        json!({"App": stack})
    };
    let p = deployed(app("one", false));
    edit(&p, app("two", true));
    let both_stop = |options: &[&str], reason: &str| {
        let line = |command| [&[command, "--safe"], options].concat();
        p.cdkx(&line("deploy")).exits(3).says(reason);
        let report = p.cdkx(&[&line("diff")[..], &["--format=json"]].concat()).exits(3).json();
        assert!(report["findings"].to_string().contains(reason) && report["stops"] == true);
    };
    let unasked = "--require-approval=never";
    both_stop(&["--all", "--concurrency=2", "--force"], "security");
    both_stop(&[unasked, "--no-rollback", "--allow=**"], "while rollback is off");
    both_stop(&[unasked, "--hotswap", "--allow=**"], "a hotswap bypasses");
    both_stop(&["--require-approval=destructive"], "requireApproval is destructive");
    both_stop(
        &["--require-approval=any-change", "--allow=App/Role"],
        "requireApproval is any-change",
    );
    p.write("migrate.json", r#"{"Source": "localfile"}"#);
    both_stop(&[unasked], "migrate.json");
    std::fs::remove_file(p.path("migrate.json")).unwrap();
    p.proxy.on(When::anyone("DescribeStacks").mentioning("App"), |call| {
        call.forward().with_element("StackStatus", "UPDATE_FAILED")
    });
    both_stop(&[unasked, "--allow=**"], "paused in UPDATE_FAILED");
    assert_untouched(&p);

    p.proxy.reset();
    p.cdkx(&["diff", "--safe", "--out=plan.json", unasked]).succeeds();
    p.cdkx(&["diff", "--safe", "--plan=plan.json", "--method=direct"]).succeeds();
    edit(&p, app("three", true));
    p.cdkx(&["diff", "--safe", "--plan=plan.json"]).exits(3).says("no longer holds");
    p.cdkx(&["deploy", "--safe", unasked]).succeeds();
}

#[test]
fn a_diff_that_selects_nothing_is_no_all_clear() {
    let p = undeployed(json!({"Prod/Orders": queue("orders")}));
    let run = p.cdkx(&["diff", "--safe", "--format=markdown"]).exits(1);
    run.says("'STAGE/*' selects a stage").never_says("no differences");
}

#[test]
fn no_option_of_diff_escapes_the_masking() {
    let app = |id: &str, password: &str| {
        let mut stack = json!({"Resources": {"Function": {"Type": "Custom::Thing", "Properties": {"Password": password}}}});
        stack["Resources"][id] = json!({"Type": "AWS::SNS::Topic"});
        stack
    };
    let p = undeployed(json!({"App": app("New", "hunter2-new")}));
    p.write("old.json", app("Old", "hunter2-old").to_string());
    let diff = |option| p.cdkx(&["diff", "--template=old.json", option]).never_says("hunter2");
    for option in ["--context-lines=5", "--processed", "--change-set-name=mine"] {
        diff(option).succeeds().says("(sensitive)");
    }
    diff("--include-moves").succeeds().says("moves to App/New");
    diff("--novel").exits(1).says("does not know --novel");
}

#[test]
fn protection_that_is_switched_on_while_cdk_publishes_stays_on() {
    let p = deployed(json!({"App": topic("old")}));
    edit(&p, json!({"App": topic("new")}));
    let (account, was_seen) = (p.account.clone(), Arc::new(AtomicBool::new(false)));
    let seen = was_seen.clone();
    p.proxy.on(When::cdkx("DescribeStacks"), move |call| {
        let is_on = account.stack("App").enable_termination_protection == Some(true);
        let reply = call.forward();
        seen.fetch_or(is_on, Ordering::SeqCst);
        reply
    });
    let account = p.account.clone();
    p.proxy.before(When::cdk("ListObjectsV2").times(1), move || {
        let request = [("StackName", "App"), ("EnableTerminationProtection", "true")];
        account.query("cloudformation", "UpdateTerminationProtection", &request);
        // The assets take until cdkx has looked again.
        wait_until(|| was_seen.load(Ordering::SeqCst).then_some(()));
    });
    p.cdkx(&["deploy", "--safe"]).exits(3).says("safeguard");
    assert_eq!(p.account.stack("App").enable_termination_protection, Some(true));
    assert_eq!(label(&p, "App"), "old");
}

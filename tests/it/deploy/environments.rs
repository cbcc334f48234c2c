//! cdk acts in the account and region that the plan was made for.

use serde_json::{Value, json};

use crate::support::projects::deployed;
use crate::support::templates::{queue, topic, with};
use crate::support::{Account, Project};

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

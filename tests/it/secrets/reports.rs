//! Every kind of sensitive value, in every output. Each of them holds the word in `CANARY`.

use serde_json::{Value, json};

use crate::support::projects::undeployed;
use crate::support::templates::{echo, from_ssm};
use crate::support::{Project, When};

const CANARY: &str = "canary";
const GIVEN: &str = "--parameters=Hidden=canary-given";

fn app(version: &str) -> Value {
    let tags = json!([
        {"Key": "DB_PASSWORD", "Value": format!("canary-literal-{version}")},
        {"Key": "Licence", "Value": format!("canary-masked-{version}")},
        {"Key": "DB_SECRET", "Value": format!("arn:aws:secretsmanager:us-east-1:1:secret:{version}")},
    ]);
    let hardened =
        if version == "1" { json!("canary-hard-coded") } else { json!({"Ref": "Hidden"}) };
    json!({"App": {
        "Parameters": {
            "Hidden": {"Type": "String", "NoEcho": true, "Default": "canary-default"},
            "FromSsm": from_ssm("/app/api-token"),
        },
        "Resources": {
            "Given": echo("/given", json!({"Fn::Sub": "db://app:${Hidden}@host"})),
            "Hardened": echo("/hardened", hardened),
            "Stored": echo("/stored", json!({"Ref": "FromSsm"})),
            "Referred": echo("/referred", json!("{{resolve:ssm:/app/password}}")),
            "Cached": echo("/cached", json!({"App::SsmLookup": "/app/secret"})),
            "Topic": {"Type": "AWS::SNS::Topic", "Properties": {"Tags": tags}},
        },
        "Outputs": {"Told": {"Value": {"Ref": "FromSsm"}}},
    }})
}

/// Deployed once, after which every secret has changed.
fn project() -> Project {
    let p = Project::light(app("1"));
    let store = |version: &str| {
        for name in ["/app/api-token", "/app/password", "/app/secret"] {
            p.account.put_ssm(name, &format!("canary{}-{version}", name.replace('/', "-")));
        }
    };
    store("1");
    p.write("cdkx.toml", "mask = ['App/Topic/Licence']\n");
    p.write(
        "cdk.context.json",
        json!({p.ssm_key("/app/secret"): "canary-app-secret-1"}).to_string(),
    );
    p.deploy_directly();
    store("2");
    p.light_app(app("2"));
    p
}

#[test]
fn no_plan_shows_a_secret() {
    let p = project();
    let diff = |options: &[&str]| {
        let run = p.cdkx(&[&["diff", GIVEN, "--out", "plan.json"], options].concat());
        assert!(!p.read("plan.json").contains(CANARY), "{}", p.read("plan.json"));
        run.succeeds().never_says(CANARY)
    };
    diff(&["--strict"]).says("changed (sensitive)").says("secret:1").says("secret:2");
    diff(&["--format", "json", "--refresh-context"]);
    diff(&["--format", "markdown", "--method", "template"]);
}

#[test]
fn no_log_or_error_repeats_a_secret() {
    let p = project();
    let deploy = ["deploy", GIVEN, "--refresh-context", "--yes", "-vv"];
    p.proxy.on(When::anyone("CreateChangeSet"), |call| {
        call.error(400, "ValidationError", "canary-given and canary-app-api-token-2 are too long")
    });
    p.cdkx(&deploy).exits(1).says("(sensitive) are too long").never_says(CANARY);

    p.proxy.reset();
    p.cdkx(&deploy).succeeds().says("DescribeStacks").never_says(CANARY);
    assert_eq!(p.account.ssm("/given").unwrap(), "db://app:canary-given@host");
    p.cdkx(&["deploy"]).succeeds().says("App.Told = (sensitive)").never_says(CANARY);
}

#[test]
fn a_free_form_value_shows_only_what_is_harmless_and_is_deployed_whole() {
    let script =
        |version: &str| format!("export DB_PASSWORD=canary-{version}\nrun --port 808{version}");
    let app = |version: &str| {
        let mapped = json!({"Fn::FindInMap": ["Stages", "prod", "DbPassword"]});
        json!({"App": {
            "Mappings": {"Stages": {"prod": {"DbPassword": format!("canary-mapped-{version}")}}},
            "Resources": {
                "Early": {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": format!("canary-{version}")}},
                "Script": echo("/script", json!(script(version))),
                "Mapped": echo("/mapped", mapped.clone()),
                "Cached": echo("/db-password", json!({"App::SsmLookup": "/innocent"})),
            },
            "Outputs": {"Encoded": {"Value": {"Fn::Base64": mapped}}},
        }})
    };
    let p = Project::light(app("1"));
    p.write("cdk.context.json", json!({p.ssm_key("/innocent"): "canary-cached"}).to_string());
    p.deploy_directly();
    p.account.put_ssm("/innocent", "canary-live");
    p.light_app(app("2"));
    // The second text is how Base64 starts for each of these secrets.
    let run = |args: &[&str]| p.cdkx(args).succeeds().never_says(CANARY).never_says("Y2FuYXJ5");

    run(&["diff", "--format", "markdown", "--out", "plan.json"]).says("--port 8082");
    assert!(!p.read("plan.json").contains(CANARY), "{}", p.read("plan.json"));
    run(&["deploy", "--refresh-context", "--yes"]).says("export DB_PASSWORD=(sensitive)");
    assert_eq!(p.account.ssm("/script").unwrap(), script("2"));
    assert_eq!(p.account.ssm("/mapped").unwrap(), "canary-mapped-2");
    assert_eq!(p.account.ssm("/db-password").unwrap(), "canary-live");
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

//! `diff --out` in one job, `deploy --plan` in another.

use serde_json::{Value, json};

use crate::support::templates::{echo, from_ssm, queue_resource, role_trusting};
use crate::support::{Fault, Project, When};

const APPLY: &[&str] = &["deploy", "--safe", "--plan", "plan.json"];

fn orders() -> Value {
    json!({
        "Parameters": {"Name": from_ssm("/name"), "Size": {"Type": "String", "Default": "1"}},
        "Resources": {"Queue": queue_resource(json!({"Ref": "Name"})), "Echo": echo("/size", json!({"Ref": "Size"}))},
    })
}

/// The queue `orders-1` is deployed, and its name in SSM has moved on.
fn with_a_renamed_queue(app: Value) -> Project {
    let p = Project::light(app);
    p.account.put_ssm("/name", "orders-1");
    p.deploy_directly();
    p.account.put_ssm("/name", "orders-2");
    p
}

#[test]
fn a_plan_holds_only_while_all_is_as_reviewed_and_never_lifts_a_deny() {
    let p = with_a_renamed_queue(json!({"Orders": orders()}));
    p.cdkx(&["diff", "--out", "plan.json"]).succeeds();

    p.account.put_ssm("/name", "orders-3");
    let mut edited = orders();
    edited["Resources"]["Extra"] = queue_resource(json!("extra"));
    p.light_app(json!({"Orders": edited}));
    p.cdkx(&[APPLY, &["--parameters", "Size=2", "--allow", "**"]].concat())
        .exits(3)
        .says("Orders: SSM /name was orders-2, and is now orders-3")
        .says("Orders: parameter Size was 1, and is now 2")
        .says("Orders: template was")
        .says("Orders/Extra: would now be created");
    p.light_app(json!({"Orders": orders()}));
    p.account.put_ssm("/name", "orders-2");

    p.write("cdkx.toml", "[[rule]]\nfinding = 'data-loss'\nverdict = 'deny'\n");
    p.cdkx(APPLY).exits(3).says("the policy denies data-loss");
    p.write("cdkx.toml", "");

    let elsewhere = Project::light(json!({"Orders": orders()}));
    elsewhere.write("plan.json", p.read("plan.json"));
    elsewhere.cdkx(APPLY).exits(3).says(&format!("account was {}", p.account.id));
    elsewhere.write("plan.json", p.read("plan.json").replacen("\"format\": 1", "\"format\": 2", 1));
    elsewhere.cdkx(APPLY).exits(1).says("the plan has format 2");

    p.account.put_ssm("/name", "orders-1");
    p.deploy_directly_with(&[("Size", "5")]);
    p.account.put_ssm("/name", "orders-2");
    p.cdkx(APPLY).exits(3).says("Orders: the stack was deployed again after the review");
    assert_eq!(p.account.queues(), ["orders-1"]);
    p.account.assert_nothing_left_behind();
}

#[test]
fn a_read_only_plan_deploys_from_another_checkout_and_resumes_after_a_stop() {
    let mut producer = orders();
    producer["Resources"]["Url"] = echo("/url", json!({"Ref": "Queue"}));
    let consumer = json!({
        "Stack": {"dependsOn": ["Orders"]},
        "Parameters": {"Url": from_ssm("/url")},
        "Resources": {"Echo": echo("/echo", json!({"Ref": "Url"}))},
    });
    let app = json!({"Orders": producer, "Worker": consumer});
    let p = with_a_renamed_queue(app.clone());
    p.cdkx(&["diff", "--method", "template", "--out", "plan.json"]).succeeds();

    let mut other = Project::light(app);
    other.set_env("AWS_ACCESS_KEY_ID", &p.account.id);
    other.write("plan.json", p.read("plan.json"));
    other.proxy.inject(When::cdk("ExecuteChangeSet").mentioning("Worker"), Fault::AccessDenied);
    other.cdkx(APPLY).exits(1).says("Not deployed: Worker");
    assert_eq!(p.account.queues(), ["orders-2"]);

    other.proxy.reset();
    other.cdkx(APPLY).succeeds();
    assert!(p.account.ssm("/echo").unwrap().ends_with("/orders-2"));
    assert_eq!(other.proxy.calls(When::anyone("ExecuteChangeSet")).len(), 1);
    p.account.assert_nothing_left_behind();
}

#[test]
fn a_plan_covers_a_first_deploy_whose_inputs_do_not_exist_yet() {
    let export = |name: &str, value| json!({"Value": value, "Export": {"Name": name}});
    let child = json!({
        "Parameters": {"Made": {"Type": "AWS::SSM::Parameter::Value<String>"}},
        "Resources": {"Echo": echo("/echo", json!({"Ref": "Made"}))},
    });
    let p = Project::light(json!({
        "Data": {
            "Resources": {
                "Queue": queue_resource(json!("orders")),
                "Unnamed": {"Type": "AWS::SSM::Parameter", "Properties": {"Type": "String", "Value": "v"}},
            },
            "Outputs": {
                "Url": export("url", json!({"Ref": "Queue"})),
                "Made": export("made", json!({"Ref": "Unnamed"})),
            },
        },
        "Web": {
            "Stack": {"dependsOn": ["Data"]},
            "Resources": {
                "Url": echo("/url", json!({"Fn::ImportValue": "url"})),
                "Role": role_trusting(json!("111111111111")),
                "Child": {
                    "Type": "AWS::CloudFormation::Stack",
                    "Template": child,
                    "Properties": {"Parameters": {"Made": {"Fn::ImportValue": "made"}}},
                },
            },
        },
    }));
    p.cdkx(&["diff", "--out", "plan.json"]).succeeds();
    p.cdkx(APPLY).succeeds().says("Answered by --plan");
    assert!(p.account.ssm("/url").unwrap().ends_with("/orders"));
    assert_eq!(p.account.ssm("/echo").unwrap(), "v");
}

#[test]
fn a_plan_carries_a_refreshed_lookup_to_the_job_that_deploys() {
    let lookup = echo("/echo", json!({"App::SsmLookup": "/sender"}));
    let p = Project::light(json!({"App": {"Resources": {"Echo": lookup}}}));
    let key = p.ssm_key("/sender");
    p.write("cdk.context.json", json!({&key: "old"}).to_string());
    p.deploy_directly();
    p.account.put_ssm("/sender", "new");
    p.cdkx(&["diff", "--refresh-context", "--out", "plan.json"]).succeeds();
    assert_eq!(p.read_json("cdk.context.json")[&key], "old");

    p.account.put_ssm("/sender", "newer");
    p.cdkx(APPLY).exits(3).says("was to become new, and would now become newer");
    p.account.put_ssm("/sender", "new");
    p.cdkx(APPLY).succeeds();
    assert_eq!(p.account.ssm("/echo").unwrap(), "new");
    assert_eq!(p.read_json("cdk.context.json")[&key], "new");
}

#[test]
fn a_plan_holds_masked_parameters_and_tags_to_their_values() {
    let p = Project::light(json!({"App": {
        "Parameters": {
            "Days": {"Type": "String", "NoEcho": true, "Default": "365"},
            "Upstream": {"Type": "String", "Default": "none"},
        },
        "Resources": {"Echo": echo("/echo", json!({"Fn::Sub": "${Days} ${Upstream}"}))},
    }}));
    p.deploy_directly();
    let reviewed =
        ["--parameters=Days=731", "--parameters=Upstream=canary7Qm2Lp", "--tags=Token=canary-a"];
    let apply = |given: &[&str]| p.cdkx(&[APPLY, given].concat()).never_says("canary");

    p.cdkx(&["diff", "--out", "plan.json"]).succeeds();
    apply(&reviewed[..1]).exits(3).says("parameter Days has another value");

    p.cdkx(&[&["diff", "--out", "plan.json"], &reviewed[..]].concat()).succeeds();
    assert!(!p.read("plan.json").contains("canary"));
    apply(&["--parameters=Days=1", "--parameters=Upstream=canary9Zr5uI", "--tags=Token=canary-b"])
        .exits(3)
        .says("parameter Days has another value")
        .says("parameter Upstream has another value")
        .says("tags has another value");
    apply(&reviewed[1..]).exits(3).says("parameter Days has another value");
    assert_eq!(p.account.ssm("/echo").unwrap(), "365 none");

    apply(&reviewed).succeeds();
    assert_eq!(p.account.ssm("/echo").unwrap(), "731 canary7Qm2Lp");
}

/// Version 0.1.0 saved this plan, with values in the clear that are masked now.
#[test]
fn a_plan_of_the_first_release_deploys_until_a_value_that_it_showed_moves() {
    let app = |version: &str| {
        let settings = json!({"password": format!("canary-{version}"), "size": version});
        json!({"App": {
            "Parameters": {
                "Hidden": {"Type": "String", "NoEcho": true, "Default": "canary-hidden"},
                "DbPassword": {"Type": "String", "Default": "canary-named"},
                "Upstream": {"Type": "String", "Default": "canary7Qm2Lp"},
                "Url": from_ssm("/url"),
            },
            "Resources": {
                "Echo": echo("/echo", json!({"Fn::Sub": "${Upstream} ${Url}"})),
                "Settings": echo("/settings", json!(settings.to_string())),
            },
            "Outputs": {"Upstream": {"Value": {"Ref": "Upstream"}}},
        }})
    };
    let url = |password: &str| format!("db://app:{password}@host");
    let p = Project::light(app("1"));
    p.account.put_ssm("/url", &url("canary-old"));
    p.deploy_directly();
    p.light_app(app("2"));
    let given = ["--parameters=Upstream=canary9Zr5uI", "--tags=STRIPE_KEY=canary-tag"];
    let saved = include_str!("plan-0.1.0.json");
    let saved = saved.replace("STACK_ARN", p.account.stack("App").stack_id().unwrap());
    p.write("plan.json", saved.replace("ACCOUNT", &p.account.id));
    let apply = |given: &[&str]| p.cdkx(&[APPLY, given].concat()).never_says("canary");

    p.account.put_ssm("/url", &url("canary-newer"));
    apply(&["--parameters=Upstream=canary3oP8aS", "--tags=STRIPE_KEY=canary-other"])
        .exits(3)
        .says("SSM /url has another value")
        .says("parameter Upstream has another value")
        .says("tags has another value");
    assert_eq!(p.account.ssm("/echo").unwrap(), format!("canary7Qm2Lp {}", url("canary-old")));

    p.account.put_ssm("/url", &url("canary-new"));
    apply(&given).succeeds();
    assert_eq!(p.account.ssm("/echo").unwrap(), format!("canary9Zr5uI {}", url("canary-new")));
}

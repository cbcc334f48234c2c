//! The ways in which cdk surprises a program that wraps it, one test each.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::scenery::{from_ssm, queue, role, starts, topic, watch_cdk};
use crate::support::{Call, Project, Run, When};

/// What one deploy did, for several tests to judge. `Prod/Api` changes only through an SSM value
/// that its nested stack reads, and through `--parameters`; `Same` does not change.
struct Rollout {
    run: Run,
    descriptions: Vec<Call>,
    starts: Vec<String>,
    builds: String,
    outputs_file: Value,
    parameters: BTreeMap<String, String>,
    child_outputs: BTreeMap<String, String>,
    arns: [String; 2],
}

static ROLLOUT: LazyLock<Rollout> = LazyLock::new(|| {
    let child = json!({
        "Parameters": {"Label": from_ssm("/label")},
        "Resources": {"Topic": {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": {"Ref": "Label"}}}},
        "Outputs": {"Label": {"Value": {"Ref": "Label"}}},
    });
    let text = |default| json!({"Type": "String", "Default": default});
    let mut p = Project::light(json!({
        "Same": topic("same", json!({"Outputs": {"Note": {"Value": "as it was"}}})),
        "Prod/Api": {
            "Parameters": {"Size": text("small"), "Tier": text("free")},
            "Resources": {"Child": {"Type": "AWS::CloudFormation::Stack", "Template": child}},
            "Outputs": {"Tier": {"Value": {"Ref": "Tier"}}},
        },
    }));
    p.account.put_ssm("/label", "one");
    p.deploy_directly_with(&[("Size", "large")]);
    p.account.put_ssm("/label", "two");
    p.settings(json!({"build": "echo built >>builds"}));
    p.set_env("CDK_OUTPUTS_FILE", "out/é puts.json");
    watch_cdk(&mut p);
    let run = p.cdkx(&["deploy", "Same", "Prod/Api", "--parameters", "Prod-Api:Tier=paid"]);
    Rollout {
        run: run.succeeds(),
        descriptions: p.proxy.calls(When::cdkx("DescribeChangeSet")),
        starts: starts(&p, ""),
        builds: p.read("builds"),
        outputs_file: p.read_json("out/é puts.json"),
        parameters: p.account.parameters("Prod-Api"),
        child_outputs: p.account.outputs(&p.account.resources("Prod-Api")["Child"]),
        arns: ["Same", "Prod-Api"].map(|name| p.account.stack(name).stack_id.unwrap()),
    }
});

fn deployed(stacks: Value) -> Project {
    let p = Project::light(stacks);
    p.deploy_directly();
    p
}

fn has_value(call: &Call, value: &str) -> bool {
    call.params.values().any(|sent| sent == value)
}

#[test]
fn diff_previews_with_the_parameters_tags_and_role_of_a_deploy() {
    let name = json!({"Parameters": {"Name": {"Type": "String", "Default": "default"}}});
    let p = Project::light(json!({"A": queue(json!({"Ref": "Name"}), name)}));
    p.deploy_directly_with(&[("Name", "chosen")]);
    let role = format!("arn:aws:iam::{}:role/mine", p.account.id);
    let run = p.cdkx(&["diff", "--tags", "team=orders", "--role-arn", &role]);
    run.succeeds().says("orders").never_says("replace");
    let sent = &p.proxy.calls(When::cdkx("CreateChangeSet"))[0];
    assert_eq!(sent.param("RoleARN"), role);
    assert_eq!(sent.param("Tags.member.1.Value"), "orders");
    assert!(has_value(sent, "Name") && !has_value(sent, "default"));
}

#[test]
fn nothing_is_prepared_ahead_of_approval_where_preparing_acts() {
    let protected = json!({"Stack": {"terminationProtection": true}});
    let p = deployed(json!({"A": topic("a", protected), "B": queue("kept", json!({}))}));
    p.light_app(json!({"A": topic("b", json!({})), "B": {"Resources": {}}}));
    p.cdkx(&["deploy", "--all"]).exits(3).says("safeguard").says("data-loss");
    assert_eq!(p.account.stack("A").enable_termination_protection, Some(true));
    assert_eq!(p.account.queues(), ["kept"]);
    p.account.assert_nothing_left_behind();
}

#[test]
fn a_fresh_ssm_value_costs_no_override() {
    assert_eq!(ROLLOUT.child_outputs["Label"], "two");
    assert_eq!(ROLLOUT.parameters["Size"], "large");
}

#[test]
fn the_change_set_that_is_executed_is_the_one_that_was_judged() {
    let sections = json!({"Parameters": {"Name": from_ssm("/name")}});
    let app = |label| json!({"A": topic(label, queue(json!({"Ref": "Name"}), sections.clone()))});
    let p = Project::light(app("one"));
    p.account.put_ssm("/name", "orders-1");
    p.deploy_directly();
    p.light_app(app("two"));
    let account = p.account.clone();
    p.proxy.before(When::cdk("CreateChangeSet"), move || account.put_ssm("/name", "orders-2"));
    p.cdkx(&["deploy"]).exits(3).says("data-loss");
    assert_eq!(p.account.queues(), ["orders-1"]);
    p.account.assert_nothing_left_behind();
}

#[test]
fn two_steps_leave_the_stdout_and_outputs_file_of_one_deploy() {
    assert_eq!(ROLLOUT.run.stdout, ROLLOUT.arns.join("\n") + "\n");
    let outputs = json!({"Same": {"Note": "as it was"}, "Prod-Api": {"Tier": "paid"}});
    assert_eq!(ROLLOUT.outputs_file, outputs);
}

#[test]
fn change_sets_are_read_in_both_forms_and_into_nested_stacks() {
    let mut forms: BTreeMap<&str, [bool; 2]> = BTreeMap::new();
    for call in &ROLLOUT.descriptions {
        let has_values = call.params.get("IncludePropertyValues").is_some_and(|on| on == "true");
        forms.entry(call.param("ChangeSetName")).or_default()[usize::from(has_values)] = true;
    }
    assert!(forms.values().filter(|read| **read == [true; 2]).count() >= 2, "{forms:?}");
}

#[test]
fn wider_permissions_are_still_asked_about() {
    let p = Project::light(json!({"A": {"Resources": {"Role": role()}}}));
    p.cdkx(&["deploy"]).exits(3).says("security").says("sts:AssumeRole");
    assert_eq!(p.account.status("A"), "ABSENT");
    let execution = ROLLOUT.starts.last().unwrap();
    assert!(execution.contains("execute-change-set") && !execution.contains("require-approval"));
}

#[test]
fn synthesis_loses_no_stack_to_a_deploy_option_and_checks_upstream() {
    let p = Project::light(json!({
        "Base": topic("a", json!({"Stack": {"errors": ["no good"]}})),
        "Top": topic("b", json!({"Stack": {"dependsOn": ["Base"]}})),
    }));
    let run = p.cdkx(&["deploy", "--force", "Top"]).exits(1).says("no good");
    assert_eq!(run.never_says("Unknown option").stdout, "");
    assert!(p.account.stacks().is_empty());
}

#[test]
fn variables_are_options_and_ours_stay_out_of_cdk() {
    let mut p = deployed(json!({"A": topic("one", json!({}))}));
    p.light_app(json!({"A": topic("two", json!({}))}));
    p.set_env("CDK_METHOD", "template");
    for (value, code) in [("true", 1), ("1", 0)] {
        p.set_env("CDK_FAIL", value);
        p.cdkx(&["diff"]).exits(code).says("two");
    }
    assert!(p.proxy.calls(When::anyone("CreateChangeSet")).is_empty());
    assert!(!ROLLOUT.starts.concat().contains("CDKX"));
}

#[test]
fn patterns_take_the_path_and_parameters_the_cloudformation_name() {
    assert_eq!(ROLLOUT.parameters["Tier"], "paid");
    let tier = json!({"Parameters": {"Tier": {"Type": "String", "Default": "free"}}});
    let p = Project::light(json!({"Top": topic("a", json!({})), "Prod/Api": topic("b", tier)}));
    let ignored = ["deploy", "Prod/Api", "--parameters", "Prod/Api:Tier=paid"];
    p.cdkx(&ignored).exits(1).says("--parameters Prod-Api:");
    p.cdkx(&["deploy", "--app", "cdk.out", "Prod-Api"]).exits(1).says("no stacks match");
    p.cdkx(&["diff", "--app", "cdk.out", "*"]).says("Stack Top").never_says("Prod/Api");
}

#[test]
fn the_assembly_is_built_once_and_stays_locked() {
    assert_eq!(ROLLOUT.builds, "built\n");
    let [synthesis, deploys @ ..] = &ROLLOUT.starts[..] else { panic!("cdk never started") };
    assert!(synthesis.starts_with("synth"));
    assert_eq!(deploys.len(), 2, "{deploys:?}");
    assert!(deploys.iter().all(|start| start.contains("cdk.out/read.")), "{deploys:?}");
}

#[test]
fn a_cached_lookup_is_stale_only_if_the_app_still_uses_it() {
    let p = Project::light(json!({"A": queue(json!({"App::SsmLookup": "/used"}), json!({}))}));
    let [used, unused] = ["/used", "/unused"].map(|name| p.ssm_key(name));
    p.write("cdk.context.json", json!({&used: "old", unused: "old"}).to_string());
    for name in ["/used", "/unused"] {
        p.account.put_ssm(name, "new");
    }
    let plan = p.cdkx(&["diff", "--format", "json"]).succeeds().json();
    let findings = plan["findings"].as_array().unwrap().iter();
    let stale = findings.filter(|finding| finding["code"] == "stale-context");
    assert_eq!(stale.map(|finding| &finding["address"]).collect::<Vec<_>>(), [&json!(used)]);
}

#[test]
fn each_call_has_the_role_that_may_make_it() {
    let sections = json!({"Parameters": {"Name": from_ssm("/name")}});
    let p = Project::light(json!({"A": queue(json!({"Ref": "Name"}), sections.clone())}));
    p.account.put_ssm("/name", "orders");
    p.deploy_directly();
    p.light_app(json!({"A": topic("new", queue(json!({"Ref": "Name"}), sections))}));
    p.cdkx(&["diff"]).succeeds();
    for (when, role) in [
        (When::cdkx("GetParameters").mentioning("/name"), "lookup"),
        (When::cdkx("PutObject"), "file-publishing"),
        (When::cdkx("CreateChangeSet"), "deploy"),
    ] {
        assert_eq!(p.proxy.calls(when)[0].bootstrap_role(), Some(role));
    }
}

#[test]
fn diff_leaves_a_prepared_deployment_alone() {
    let p = Project::light(json!({"A": topic("ours", json!({}))}));
    let theirs = [
        ("StackName", "A"),
        ("ChangeSetName", "cdk-deploy-change-set"),
        ("ChangeSetType", "CREATE"),
        ("TemplateBody", &topic("theirs", json!({})).to_string()),
    ];
    p.account.query("cloudformation", "CreateChangeSet", &theirs);
    p.cdkx(&["diff", "--method", "change-set"]).succeeds();
    assert_eq!(p.account.status("A"), "REVIEW_IN_PROGRESS");
    let left: Vec<_> =
        p.account.change_sets().into_iter().flat_map(|c| c.change_set_name).collect();
    assert_eq!(left, ["cdk-deploy-change-set"]);
}

#[test]
fn cdk_keeps_the_terminal_and_an_mfa_code_is_typed_once() {
    let mut p = Project::light(json!({"A": queue("orders", json!({}))}));
    let account = &p.account.id;
    let config = format!(
        "[profile user]\naws_access_key_id = {account}\naws_secret_access_key = test\n\
         [profile admin]\nrole_arn = arn:aws:iam::{account}:role/admin\nsource_profile = user\n\
         mfa_serial = device-1\n"
    );
    p.write("../home/.aws/config", config);
    p.remove_env("AWS_ACCESS_KEY_ID");
    watch_cdk(&mut p);
    let deploy = p.terminal(&["deploy", "--profile", "admin"]);
    deploy.wait_for("MFA token").send_line("123456").finish().succeeds();
    assert_eq!(p.account.queues(), ["orders"]);
    assert_eq!(p.proxy.calls(When::anyone("AssumeRole").mentioning("device-1")).len(), 1);
    assert!(starts(&p, "execute-change-set")[0].contains("stdout:terminal"));
}

//! `cdkx diff`: its change set, its formats and its exit code.

use serde_json::json;

use crate::support::projects::{assert_untouched, deployed, edit, undeployed};
use crate::support::templates::{echo, from_ssm, merged, queue, queue_resource, role, topic, with};
use crate::support::{Call, Project, When};

fn has_value(call: &Call, value: &str) -> bool {
    call.params.values().any(|sent| sent == value)
}

#[test]
fn diff_previews_with_the_parameters_tags_and_role_of_a_deploy() {
    let name = json!({"Parameters": {"Name": {"Type": "String", "Default": "default"}}});
    let p = Project::light(json!({"A": merged(name, queue(json!({"Ref": "Name"})))}));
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
fn diff_leaves_a_prepared_deployment_alone() {
    let p = Project::light(json!({"A": topic("ours")}));
    let theirs = [
        ("StackName", "A"),
        ("ChangeSetName", "cdk-deploy-change-set"),
        ("ChangeSetType", "CREATE"),
        ("TemplateBody", &topic("theirs").to_string()),
    ];
    p.account.query("cloudformation", "CreateChangeSet", &theirs);
    p.cdkx(&["diff", "--method", "change-set"]).succeeds();
    assert_eq!(p.account.status("A"), "REVIEW_IN_PROGRESS");
    let left: Vec<_> =
        p.account.change_sets().into_iter().flat_map(|c| c.change_set_name).collect();
    assert_eq!(left, ["cdk-deploy-change-set"]);
}

#[test]
fn diff_stops_wherever_deploy_does() {
    let app = |revision: &str, has_role: bool| {
        let mut stack = topic("a");
        stack["Resources"]["Task"] = json!({"Type": "AWS::ECS::TaskDefinition", "Properties": {
            "Family": revision, "ContainerDefinitions": [{"Name": "app", "Image": "app"}],
        }});
        if has_role {
            stack["Resources"]["Role"] = role();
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
fn every_format_tells_the_same_plan_and_keeps_a_value_text() {
    let resources = json!({
        "Queue": queue_resource(json!({"Ref": "Name"})),
        "Echo": echo("/echo", json!({"Ref": "Note"})),
    });
    let parameters = json!({"Name": from_ssm("/name"), "Note": from_ssm("/note")});
    let p = Project::light(json!({"Orders": {"Parameters": parameters, "Resources": resources}}));
    p.account.put_ssm("/name", "orders-1");
    p.account.put_ssm("/note", "calm");
    p.deploy_directly();
    p.account.put_ssm("/name", "orders-2");
    let note = "\u{1b}[2J\u{202e}\n::error::x\n```\n<img> ##[group]";
    p.account.put_ssm("/note", note);

    let [_, json, markdown] = ["text", "json", "markdown"].map(|format| {
        let run = p.cdkx(&["diff", "--method", "template", "--format", format]).succeeds();
        let active = ["\u{1b}[2J", "\u{202e}", "\n::", "##[", "\n<img>"];
        active.into_iter().fold(run.says("orders-2"), |run, text| run.never_says(text))
    });
    let plan = json.json();
    let changes = &plan["stacks"][0]["changes"];
    assert_eq!((&plan["format"], &changes[0]["action"]), (&json!(1), &json!("replace")));
    assert_eq!(changes[0]["causes"][0]["name"], "/name");
    assert_eq!(changes[1]["properties"][0]["after"], note);
    assert_eq!(plan["findings"][0]["code"], "data-loss");
    assert!(markdown.stdout.starts_with("## 🛑 Deploy stops: 1 finding"), "{}", markdown.stdout);
}

#[test]
fn a_new_stack_that_cloudformation_refuses_shows_why_and_leaves_nothing() {
    let p =
        Project::light(json!({"New": {"Resources": {"Queue": queue_resource(json!("taken"))}}}));
    p.proxy.on(When::cdkx("DescribeChangeSet"), |call| {
        call.forward().edit(|xml| {
            let failed = "<Status>FAILED</Status><StatusReason>taken already exists</StatusReason>";
            let xml = xml.replace("<StatusReason></StatusReason>", "");
            xml.replace("<Status>CREATE_COMPLETE</Status>", failed)
        })
    });
    p.cdkx(&["diff", "--safe", "--method", "change-set"]).exits(3).says("taken already exists");
    assert!(p.account.stacks().is_empty());
}

#[test]
fn a_second_deploy_shows_no_difference() {
    let parameters = json!({
        "Hidden": {"Type": "String", "NoEcho": true},
        "Size": {"Type": "String", "Default": "small"},
    });
    let stack = with(topic(json!({"Fn::Sub": "${Hidden}-${Size}"})), "Parameters", parameters);
    let p = undeployed(json!({"Orders": stack}));
    p.deploy_directly_with(&[("Hidden", "hush-hush"), ("Size", "small")]);
    let is_quiet = |more: &[&str]| {
        let run = p.cdkx(&[&["deploy", "--safe"], more].concat()).succeeds();
        run.says("There were no differences").says("(no changes)").never_says("hush-hush");
    };

    is_quiet(&[]);
    is_quiet(&["--parameters", "Size=small"]);
    is_quiet(&["--parameters", "Hidden=hush-hush"]);
    p.proxy.on(When::anyone("DescribeChangeSet"), |call| {
        call.forward().with_element("StatusReason", "No updates are to be performed.")
    });
    is_quiet(&["--parameters", "Hidden=hush-hush"]);
    assert_untouched(&p);
}

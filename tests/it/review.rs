//! Review and CI: one answer for security changes, saved plans, secrets, and permissions.

mod permissions;
mod saved;
mod secrets;

use serde_json::{Value, json};

use crate::support::{Project, When};

fn from_ssm(name: &str) -> Value {
    json!({"Type": "AWS::SSM::Parameter::Value<String>", "Default": name})
}

fn queue(name: Value) -> Value {
    json!({"Type": "AWS::SQS::Queue", "Properties": {"QueueName": name}})
}

/// An SSM parameter that shows what the stack was deployed with.
fn echo(name: &str, value: Value) -> Value {
    json!({"Type": "AWS::SSM::Parameter", "Properties": {"Name": name, "Type": "String", "Value": value}})
}

fn role(account: Value) -> Value {
    let principal = json!({"Fn::Sub": ["arn:aws:iam::${Account}:root", {"Account": account}]});
    let trust =
        json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": principal}});
    let document = json!({"Version": "2012-10-17", "Statement": [trust]});
    json!({"Type": "AWS::IAM::Role", "Properties": {"AssumeRolePolicyDocument": document}})
}

#[test]
fn security_changes_in_every_stack_take_one_answer() {
    let stack = json!({"Resources": {"Role": role(json!("111111111111"))}});
    let p = Project::light(json!({"A": stack, "B": stack}));
    p.cdkx(&["deploy", "--all"]).exits(3).says("IAM Statement Changes").says("--allow B/Role");
    assert!(p.account.stacks().is_empty());

    // A second question, from cdkx or from cdk, would never be answered.
    let deploy = p.terminal(&["deploy", "--all", "--progress", "events"]);
    deploy.wait_for("(y/n)").send_line("y").finish().succeeds();
    assert_eq!(["A", "B"].map(|stack| p.account.status(stack)), ["CREATE_COMPLETE"; 2]);
}

#[test]
fn cdk_keeps_its_own_prompt_unless_security_findings_were_approved() {
    let mut p = Project::light(json!({
        "Plain": {"Resources": {"Queue": queue(json!("plain"))}},
        "Wide": {"Resources": {"Role": role(json!("111111111111"))}},
    }));
    let recorder = "#!/bin/sh\necho \"$*\" >> calls\nexec node_modules/.bin/cdk \"$@\"\n";
    let recorder = p.write_script("recorder", recorder);
    p.set_env("CDKX_CDK", recorder);
    p.cdkx(&["deploy", "--all", "--allow", "Wide/Role"]).succeeds();
    let calls = p.read("calls");
    let executions = calls.lines().filter(|call| call.contains("execute-change-set"));
    let silenced: Vec<_> = executions.map(|call| call.contains("require-approval")).collect();
    assert_eq!(silenced, [false, true], "{calls}");
}

#[test]
fn a_trusted_account_that_moves_through_ssm_in_a_nested_stack_is_flagged() {
    let child = json!({
        "Parameters": {"Partner": from_ssm("/partner")},
        "Resources": {"Role": role(json!({"Ref": "Partner"}))},
    });
    let nested = json!({"Type": "AWS::CloudFormation::Stack", "Template": child});
    let p = Project::light(json!({"App": {"Resources": {"Child": nested}}}));
    p.account.put_ssm("/partner", "111111111111");
    p.deploy_directly();
    p.account.put_ssm("/partner", "222222222222");

    p.cdkx(&["deploy"])
        .exits(3)
        .says("arn:aws:iam::222222222222:root")
        .says("because SSM /partner changed")
        .says("--allow App/Child/Role");
    assert_eq!(p.account.status("App"), "CREATE_COMPLETE");
    p.account.assert_nothing_left_behind();
}

#[test]
fn every_format_tells_the_same_plan_and_keeps_a_value_text() {
    let resources = json!({
        "Queue": queue(json!({"Ref": "Name"})),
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
    let p = Project::light(json!({"New": {"Resources": {"Queue": queue(json!("taken"))}}}));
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

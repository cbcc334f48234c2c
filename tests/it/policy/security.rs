//! Wider permissions are found, and asked about once.

use serde_json::json;

use crate::support::Project;
use crate::support::templates::{from_ssm, queue_resource, role_trusting};

#[test]
fn security_changes_in_every_stack_take_one_answer() {
    let stack = json!({"Resources": {"Role": role_trusting(json!("111111111111"))}});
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
        "Plain": {"Resources": {"Queue": queue_resource(json!("plain"))}},
        "Wide": {"Resources": {"Role": role_trusting(json!("111111111111"))}},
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
        "Resources": {"Role": role_trusting(json!({"Ref": "Partner"}))},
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

//! `cdkx deploy` on the inputs that cdk lets go stale.

use serde_json::json;

use crate::support::Project;
use crate::support::projects::{assert_untouched, deployed_with, undeployed};
use crate::support::templates::{topic, with};

#[test]
fn a_queue_renamed_through_ssm_survives_until_it_is_named() {
    let p = Project::new(
        "const s = stack('Orders');
         const queueName = ssm.StringParameter.valueForStringParameter(s, '/orders/queue');
         new sqs.Queue(s, 'Queue', { queueName });",
    );
    p.account.put_ssm("/orders/queue", "orders-1");
    p.deploy_directly();
    p.account.put_ssm("/orders/queue", "orders-2");

    let stop = p.cdkx(&["deploy", "--safe"]).exits(3).says("SSM /orders/queue");
    stop.says("orders-1 → orders-2").says("messages").says("--allow Orders/Queue");
    assert_eq!(p.account.queues(), ["orders-1"]);
    assert_untouched(&p);

    let run = p.cdkx(&["deploy", "--safe", "--allow", "Orders/Queue", "--app", "cdk.out"]);
    let run = run.succeeds().never_says("log groups");
    assert_eq!(run.stdout.trim(), p.account.stack("Orders").stack_id().unwrap());
    assert_eq!(p.account.queues(), ["orders-2"]);
    p.account.assert_nothing_left_behind();
}

#[test]
fn a_new_ssm_path_in_the_code_is_deployed_where_cdk_keeps_the_old() {
    let app = |path: &str| {
        format!(
            "const s = stack('Orders');
             const label = ssm.StringParameter.fromStringParameterAttributes(s, 'Label', {{ parameterName: '{path}' }});
             new ssm.StringParameter(s, 'Copy', {{ parameterName: '/copy', stringValue: label.stringValue }});"
        )
    };
    let p = Project::new(&app("/old"));
    p.account.put_ssm("/old", "old");
    p.account.put_ssm("/new", "new");
    p.deploy_directly();
    p.app(&app("/new"));

    p.cdk(&["deploy"]).succeeds();
    assert_eq!(p.account.ssm("/copy").unwrap(), "old");

    p.cdkx(&["deploy", "--safe", "--app", "cdk.out"]).succeeds().says("/old → /new");
    assert_eq!(p.account.ssm("/copy").unwrap(), "new");
    p.account.assert_nothing_left_behind();
}

#[test]
fn an_ssm_path_that_cdk_has_long_kept_follows_the_code_when_asked_to() {
    let read = json!({"Label": {"Type": "AWS::SSM::Parameter::Value<String>", "Default": "/new"}});
    let p = undeployed(json!({"Orders": with(topic(json!({"Ref": "Label"})), "Parameters", read)}));
    p.account.put_ssm("/old", "old");
    p.account.put_ssm("/new", "new");
    p.deploy_directly_with(&[("Label", "/old")]);

    p.cdkx(&["deploy", "--safe"]).exits(3).says("stale-parameter");
    for (answer, path) in [("k", "/old"), ("r", "/new")] {
        p.terminal(&["deploy"]).wait_for("(r/k/s)").send_line(answer).finish().succeeds();
        assert_eq!(p.account.parameters("Orders")["Label"], path);
    }
}

#[test]
fn a_stale_lookup_stops_a_safe_deploy_and_is_refreshed_alone() {
    let p = Project::new(
        "const s = stack('Orders');
         const stringValue = ssm.StringParameter.valueFromLookup(s, '/release');
         new ssm.StringParameter(s, 'Copy', { parameterName: '/copy', stringValue });",
    );
    let (key, unused) = (p.ssm_key("/release"), p.ssm_key("/unused"));
    let context = |release| json!({&key: release, &unused: "cached", "mine": [1]});
    p.write("cdk.context.json", context("release-1").to_string());
    p.deploy_directly();
    p.account.put_ssm("/release", "release-2");
    p.account.put_ssm("/unused", "live");

    p.cdkx(&["deploy", "--safe"]).exits(3).says(&key).says("release-1").says("release-2");
    assert_eq!(p.read_json("cdk.context.json"), context("release-1"));
    assert_untouched(&p);

    p.write("cdkx.toml", "stale-context = \"refresh\"");
    p.cdkx(&["deploy", "--safe"]).succeeds();
    assert_eq!(p.account.ssm("/copy").unwrap(), "release-2");
    assert_eq!(p.read_json("cdk.context.json"), context("release-2"));
    p.account.assert_nothing_left_behind();
}

#[test]
fn reset_drops_an_override_after_showing_it() {
    let parameters = json!({"Label": {"Type": "String", "Default": "usual"}});
    let p = undeployed(
        json!({"Orders": with(topic(json!({"Ref": "Label"})), "Parameters", parameters)}),
    );
    p.deploy_directly_with(&[("Label", "by-hand")]);
    p.cdkx(&["deploy", "--safe"]).succeeds().says("no changes");
    assert_eq!(p.account.parameters("Orders")["Label"], "by-hand");

    p.write("cdkx.toml", "previous-parameters = \"reset\"");
    let text = p.cdkx(&["deploy", "--safe"]).succeeds().says("by-hand → usual").text();
    assert!(text.find("by-hand → usual") < text.find("deploying"), "{text}");
    assert_eq!(p.account.parameters("Orders")["Label"], "usual");
}

#[test]
fn verbose_says_why_a_stack_is_not_skipped() {
    let read =
        json!({"Label": {"Type": "AWS::SSM::Parameter::Value<String>", "Default": "/label"}});
    let reader = with(topic(json!({"Ref": "Label"})), "Parameters", read);
    let p = deployed_with(&[("/label", "old")], json!({"Reader": reader, "Other": topic("a")}));
    p.account.put_ssm("/label", "new");

    p.cdkx(&["diff"]).succeeds().never_says("not proved unchanged");
    for command in [&["diff", "-v"][..], &["deploy", "--all", "-v"]] {
        let run = p.cdkx(command).succeeds().says("Reader is not proved unchanged: SSM /label");
        run.never_says("Other is not proved");
    }
}

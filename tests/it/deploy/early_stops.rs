//! Failures and deletions that are foreseen before the first stack is touched.

use serde_json::{Value, json};

use crate::support::When;
use crate::support::projects::{assert_untouched, deployed, edit, undeployed};
use crate::support::templates::{after, delayed, failing, queue, topic, with};

fn exporting(value: &str) -> Value {
    with(
        topic("producer"),
        "Outputs",
        json!({"Out": {"Value": value, "Export": {"Name": "shared"}}}),
    )
}

fn importing() -> Value {
    topic(json!({"Fn::ImportValue": "shared"}))
}

#[test]
fn an_emptied_stack_is_planned_as_its_deletion() {
    let p = deployed(json!({"Orders": queue("orders")}));
    edit(&p, json!({"Orders": {"Resources": {}}}));

    p.cdkx(&["deploy", "--yes"]).exits(3).says("the whole stack is deleted").says("data-loss");
    p.cdkx(&["deploy", "--no-execute"]).exits(3);
    let execution = p.cdkx(&["deploy", "Orders", "--method", "execute-change-set", "--yes"]);
    execution.exits(1).says("cdk would delete it");
    assert_untouched(&p);

    p.cdkx(&["deploy", "--allow", "Orders/Queue"]).succeeds();
    assert_eq!(p.account.status("Orders"), "ABSENT");
}

#[test]
fn a_stack_whose_first_deploy_failed_is_created_again_without_alarm() {
    let p = undeployed(json!({"Orders": queue("orders")}));
    p.account.put_ssm("/taken", "theirs");
    assert_eq!(p.account.put_stack("Orders", &failing(queue("orders")), &[]), "ROLLBACK_COMPLETE");

    let run = p.cdkx(&["deploy", "--safe"]).succeeds().says("deleted and created again");
    run.never_says("no longer as planned");
    assert_eq!(p.account.status("Orders"), "CREATE_COMPLETE");
    assert_eq!(p.account.queues(), ["orders"]);
}

#[test]
fn an_export_that_the_app_imports_stops_the_run_and_the_advice_works() {
    let p = deployed(json!({"Data": exporting("one"), "Api": after("Data", importing())}));

    edit(&p, json!({"Data": exporting("two"), "Api": after("Data", importing())}));
    p.cdkx(&["deploy", "--all", "--yes"]).exits(3).says("changes while it is imported by Api");
    edit(&p, json!({"Data": topic("producer"), "Api": after("Data", topic("free"))}));
    for selection in ["--all", "Data"] {
        p.cdkx(&["deploy", selection]).exits(3).says("cdkx deploy --exclusively Api");
    }
    assert_untouched(&p);

    // With the importer first, the export is free by the time that it goes.
    edit(&p, json!({"Api": topic("free"), "Data": after("Api", topic("producer"))}));
    p.cdkx(&["deploy", "--all", "--safe"]).succeeds().never_says("will-fail");
    assert!(p.account.outputs("Data").is_empty());
}

#[test]
fn an_importer_outside_the_app_counts_only_while_it_imports() {
    let p = deployed(json!({"Data": exporting("one")}));
    p.account.put_stack("Foreign", &importing(), &[]);
    edit(&p, json!({"Data": exporting("two")}));
    p.cdkx(&["deploy"]).exits(3).says("Foreign (outside this app)");

    edit(&p, json!({"Data": exporting("one"), "Api": topic(json!({"Fn::ImportValue": "sharde"}))}));
    p.cdkx(&["deploy", "--all"]).exits(3).says("imports sharde, which no stack will export");
    assert_untouched(&p);

    p.account.delete_stack("Foreign");
    edit(&p, json!({"Data": exporting("two")}));
    p.cdkx(&["deploy", "--safe"]).succeeds();
    assert_eq!(p.account.outputs("Data")["Out"], "two");
}

#[test]
fn an_output_may_vanish_only_when_no_stack_of_the_app_reads_it() {
    let producer = |names: &[&str]| {
        let outputs = names.iter().map(|name| (*name, json!({"Value": name})));
        with(topic("producer"), "Outputs", outputs.collect())
    };
    let read = json!({"Fn::GetStackOutput": {"StackName": "Data", "OutputName": "Read"}});
    let app = |names| json!({"Data": producer(names), "Api": after("Data", topic(read.clone()))});
    let p = deployed(app(&["Read", "Unread"]));

    edit(&p, app(&["Unread"]));
    for selection in ["--all", "Data"] {
        p.cdkx(&["deploy", selection]).exits(3).says("Api reads the output Read of Data");
    }
    assert_untouched(&p);

    edit(&p, app(&["Read"]));
    p.cdkx(&["deploy", "--all", "--safe"]).succeeds();
    assert_eq!(p.account.outputs("Data").len(), 1);
}

#[test]
fn a_stack_policy_stops_only_what_it_forbids() {
    let p = deployed(json!({"Orders": queue("orders-1")}));
    let policy = json!({"Statement": [
        {"Effect": "Allow", "Action": "Update:*", "Principal": "*", "Resource": "*"},
        {"Effect": "Deny", "Action": "Update:Replace", "Principal": "*", "Resource": "LogicalResourceId/Queue"},
    ]});
    let form = [("StackName", "Orders"), ("StackPolicyBody", &policy.to_string())];
    p.account.query("cloudformation", "SetStackPolicy", &form);

    edit(&p, json!({"Orders": queue("orders-2")}));
    p.cdkx(&["deploy"]).exits(3).says("will-fail").says("stack policy");
    assert_untouched(&p);
    edit(&p, json!({"Orders": delayed(queue("orders-1"))}));
    p.cdkx(&["deploy", "--safe"]).succeeds().never_says("will-fail");
}

#[test]
fn a_later_stack_that_is_busy_or_fails_validation_stops_the_first() {
    let app = |label| json!({"First": topic(label), "Second": after("First", topic(label))});
    let p = deployed(app("old"));
    edit(&p, app("new"));

    p.proxy.on(When::anyone("DescribeStacks").mentioning("Second"), |call| {
        call.forward().with_element("StackStatus", "UPDATE_IN_PROGRESS")
    });
    p.cdkx(&["deploy", "--all", "--yes"]).exits(3).says("UPDATE_IN_PROGRESS").says("wait for");
    assert_untouched(&p);

    p.proxy.reset();
    p.proxy.on(When::cdkx("DescribeChangeSet").mentioning("Second"), |call| {
        let reason =
            "The following hook(s)/validation failed: [AWS::EarlyValidation::PropertyValidation]";
        let status = format!("<Status>FAILED</Status><StatusReason>{reason}</StatusReason>");
        call.answer(&format!("<ChangeSetId>second</ChangeSetId>{status}"))
    });
    p.proxy.on(When::cdkx("DescribeEvents"), |call| {
        call.answer(
            "<OperationEvents><member><ValidationStatusReason>too long</ValidationStatusReason>\
             <ValidationPath>/Resources/Topic</ValidationPath></member></OperationEvents>",
        )
    });
    p.cdkx(&["deploy", "--all", "--yes"]).exits(3).says("too long (at /Resources/Topic)");
    assert_untouched(&p);
}

#[test]
fn a_name_that_an_earlier_stack_frees_is_no_failure() {
    let p = deployed(json!({"First": failing(topic("x")), "Second": after("First", topic("x"))}));
    edit(&p, json!({"First": topic("x"), "Second": after("First", failing(topic("x")))}));
    p.proxy.on(When::cdkx("DescribeChangeSet").mentioning("Second").times(1), |call| {
        call.answer(
            "<ChangeSetId>second</ChangeSetId><Status>FAILED</Status>\
             <StatusReason>[AWS::EarlyValidation::ResourceExistenceCheck]</StatusReason>",
        )
    });
    p.proxy.on(When::cdkx("DescribeEvents"), |call| call.answer(""));

    let run = p.cdkx(&["deploy", "--all", "--allow", "First/Taken"]).succeeds();
    run.says("unverified").never_says("will-fail");
    assert_eq!(p.account.resources("Second")["Taken"], "/taken");
}

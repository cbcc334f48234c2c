//! What moves between the plan and its execution must not run unapproved.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::projects::{
    ASKS_FOR_NAME, assert_untouched, deployed, deployed_with, edit, label, move_ssm_during,
    undeployed,
};
use crate::support::templates::{
    after, delayed, failing, from_ssm, merged, queue, queue_named_from_ssm, topic, with,
};
use crate::support::{Project, When, wait_until};

/// `First` and `Orders` both have a harmless update ahead.
fn two_updates(orders: Value) -> Project {
    let app = |label, orders| json!({"First": topic(label), "Orders": after("First", orders)});
    let p = deployed_with(&[("/name", "orders-1")], app("old", orders.clone()));
    edit(&p, app("new", delayed(orders)));
    p
}

#[test]
fn an_ssm_value_that_moves_after_the_plan_stops_its_stack() {
    for orders in [queue_named_from_ssm(), queue("{{resolve:ssm:/name}}")] {
        let p = two_updates(orders);
        move_ssm_during(&p, "First", "/name", "orders-2");

        let run = p.cdkx(&["deploy", "--all", "--yes"]).exits(3);
        run.says("Orders is no longer as planned").says("Deployed: First\nNot deployed: Orders");
        assert_eq!(label(&p, "First"), "new");
        assert_eq!(p.account.queues(), ["orders-1"]);
        p.account.assert_nothing_left_behind();
    }
}

#[test]
fn an_unchanged_stack_is_read_again_after_a_custom_resource_has_run() {
    let app = |first| json!({"First": first, "Orders": after("First", queue_named_from_ssm())});
    let p = deployed_with(&[("/name", "orders-1")], app(topic("old")));
    // The plan has a custom resource to delete, which the emulator is spared.
    p.proxy.on(When::cdkx("GetTemplate").mentioning("First"), |call| {
        let writer =
            r#""Writer": {"Type": "Custom::Writer", "Properties": {"ServiceToken": "t"}}, "#;
        call.forward().edit(|xml| {
            let xml = xml.replace("&quot;", "\"");
            xml.replacen("\"Topic\":", &format!("{writer}\"Topic\":"), 1)
        })
    });
    edit(&p, app(topic("new")));
    move_ssm_during(&p, "First", "/name", "orders-2");

    p.cdkx(&["deploy", "--all", "--yes"]).exits(3).says("Deployed: First\nNot deployed: Orders");
    assert_eq!(p.account.queues(), ["orders-1"]);
}

#[test]
fn what_moved_is_asked_about_once_even_if_it_is_checked_twice() {
    let p = two_updates(queue_named_from_ssm());
    // New protection makes cdk act when it prepares, so the stack is checked before that too.
    let settings = json!({"dependsOn": ["First"], "terminationProtection": true});
    let orders = with(queue_named_from_ssm(), "Stack", settings);
    edit(&p, json!({"First": topic("new"), "Orders": orders}));
    move_ssm_during(&p, "First", "/name", "orders-2");

    let asking = p.terminal(&["deploy", "--all"]).wait_for("no longer as planned");
    asking.wait_for(ASKS_FOR_NAME).send_line("Orders").finish().succeeds();
    assert_eq!(p.account.queues(), ["orders-2"]);
}

#[test]
fn an_answer_does_not_cover_a_value_that_moved_while_it_was_given() {
    let p = deployed_with(&[("/name", "orders-1")], json!({"Orders": queue_named_from_ssm()}));
    p.account.put_ssm("/name", "orders-2");

    let asking = p.terminal(&["deploy"]).wait_for(ASKS_FOR_NAME);
    p.account.put_ssm("/name", "orders-3");
    let asking = asking.send_line("Orders").wait_for("orders-1 → orders-3").wait_for(ASKS_FOR_NAME);
    asking.send_line("").finish().exits(3);
    assert_untouched(&p);
}

#[test]
fn an_answer_does_not_cover_a_queue_that_somebody_else_deployed_meanwhile() {
    let p = deployed(json!({"Orders": queue("orders-1")}));
    edit(&p, json!({"Orders": queue("orders-2")}));

    let asking = p.terminal(&["deploy"]).wait_for(ASKS_FOR_NAME);
    p.account.put_stack("Orders", &queue("theirs"), &[]);
    let asking =
        asking.send_line("Orders").wait_for("deployed again").wait_for("theirs → orders-2");
    asking.wait_for(ASKS_FOR_NAME).send_line("").finish().exits(3);
    assert_eq!(p.account.queues(), ["theirs"]);
}

#[test]
fn an_answer_at_a_stacks_turn_does_not_cover_a_value_that_moved_while_it_was_given() {
    for (method, update) in [("change-set", "ExecuteChangeSet"), ("direct", "UpdateStack")] {
        let p = two_updates(queue("{{resolve:ssm:/name}}"));
        let account = p.account.clone();
        let first = When::cdk(update).mentioning("First");
        p.proxy.before(first, move || account.put_ssm("/name", "orders-2"));

        let asking = p.terminal(&["deploy", "--all", "--method", method]).wait_for(ASKS_FOR_NAME);
        p.account.put_ssm("/name", "orders-3");
        let asking = asking.send_line("Orders").wait_for("orders-1 → orders-3");
        asking.wait_for(ASKS_FOR_NAME).send_line("").finish().exits(3);
        assert_eq!(p.account.queues(), ["orders-1"]);
    }
}

#[test]
fn an_upstream_output_that_moves_after_the_plan_stops_its_reader() {
    let publishing = |name| with(topic("x"), "Outputs", json!({"Name": {"Value": name}}));
    let reader = queue(json!({"Fn::GetStackOutput": {"StackName": "Names", "OutputName": "Name"}}));
    let app = |label, orders| json!({"First": topic(label), "Orders": after("First", orders)});
    let p = undeployed(app("old", reader.clone()));
    p.account.put_stack("Names", &publishing("orders-1"), &[]);
    p.deploy_directly();
    edit(&p, app("new", delayed(reader)));
    let (account, moved) = (p.account.clone(), publishing("orders-2"));
    p.proxy.before(When::cdk("ExecuteChangeSet"), move || {
        drop(account.put_stack("Names", &moved, &[]))
    });

    p.cdkx(&["deploy", "--all", "--yes"]).exits(3).says("data-loss").says("Not deployed: Orders");
    assert_eq!(p.account.queues(), ["orders-1"]);
    p.account.assert_nothing_left_behind();
}

#[test]
fn a_queue_that_somebody_else_adds_meanwhile_is_not_deleted() {
    let p = deployed(json!({"Orders": topic("old")}));
    edit(&p, json!({"Orders": topic("new")}));
    let account = p.account.clone();
    // By now cdk has made the change set that the plan shows.
    p.proxy.before(When::cdkx("DescribeChangeSet").times(1), move || {
        let mut theirs = queue("theirs");
        theirs["Resources"]["Topic"] = topic("old")["Resources"]["Topic"].take();
        account.put_stack("Orders", &theirs, &[]);
    });

    let run = p.cdkx(&["deploy", "--yes"]);
    assert_ne!(run.code, 0, "{}", run.text());
    assert_eq!(p.account.queues(), ["theirs"]);
    assert_untouched(&p);
}

#[test]
fn protection_that_is_switched_on_meanwhile_stays_on() {
    let p = two_updates(queue("orders"));
    let account = p.account.clone();
    p.proxy.before(When::cdk("ExecuteChangeSet"), move || {
        let form = [("StackName", "Orders"), ("EnableTerminationProtection", "true")];
        account.query("cloudformation", "UpdateTerminationProtection", &form);
    });

    p.cdkx(&["deploy", "--all"]).exits(3).says("safeguard").says("Not deployed: Orders");
    assert_eq!(p.account.stack("Orders").enable_termination_protection, Some(true));
}

#[test]
fn a_failure_midway_says_how_far_the_run_got() {
    let app = |label, second| json!({"A": topic(label), "B": after("A", second), "C": after("B", topic(label))});
    let p = deployed(app("old", topic("old")));
    p.account.put_ssm("/taken", "theirs");
    edit(&p, app("new", failing(topic("new"))));

    p.cdkx(&["deploy", "--all", "-O", "out.json"]).exits(1).says("Deployed: A\nNot deployed: B, C");
    assert_eq!(["A", "B", "C"].map(|stack| label(&p, stack)), ["new", "old", "old"]);
    assert!(!p.path("out.json").exists());
}

#[test]
fn the_change_set_that_is_executed_is_the_one_that_was_judged() {
    let sections = json!({"Parameters": {"Name": from_ssm("/name")}});
    let app = |label| json!({"A": merged(merged(sections.clone(), queue(json!({"Ref": "Name"}))), topic(label))});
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

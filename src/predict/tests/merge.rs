//! How the evaluator's word and a change set's are merged.

use super::change_sets::*;
use super::*;
use crate::model::change_set::ResourceChange;
use crate::model::plan::PolicyAction;

fn one(before: Json, after: Json, entry: ResourceChange) -> StackPlan {
    with_change_set(
        &mut world(stack(json!({"It": before})), stack(json!({"It": after}))),
        ready([entry]),
    )
}

/// A NoEcho parameter `In` is given again.
fn given_again(template: Json) -> World {
    let template = with(
        template,
        "Parameters",
        json!({"In": {"Type": "String", "NoEcho": true, "Default": ""}}),
    );
    let mut world = world(template.clone(), template);
    world.request.steps[0].stack.parameters.insert("In".into(), "on".into());
    world
}

#[test]
fn what_both_say_is_certain() {
    let plan = one(queue("a"), queue("b"), modify("It", "True").edited("QueueName", "Always"));
    assert_eq!(changes(&plan), ["replace It"]);
    assert!(plan.change_set && plan.changes[0].notes.is_empty());
}

#[test]
fn conditional_does_not_contradict_a_certain_answer() {
    let entry = modify("It", "Conditional").by_attribute("QueueName", "Always");
    assert_eq!(changes(&one(queue("a"), queue("b"), entry)), ["replace It"]);
}

#[test]
fn only_a_rule_overrules_conditional() {
    let conditional = |name| modify("It", "Conditional").edited(name, "Conditionally");
    let graph = |size| resource("NeptuneGraph::Graph", json!({"ProvisionedMemory": size}));
    let plan = one(graph(128), graph(16), conditional("ProvisionedMemory"));
    assert_eq!(changes(&plan), ["replace? It"]);

    let table = |names: &[&str]| {
        let define = |name| json!({"AttributeName": name, "AttributeType": "S"});
        let attributes: Vec<_> = names.iter().map(define).collect();
        resource("DynamoDB::Table", json!({"AttributeDefinitions": attributes}))
    };
    let plan = one(table(&["id"]), table(&["id", "day"]), conditional("AttributeDefinitions"));
    assert_eq!(changes(&plan), ["update It"]);
}

#[test]
fn stack_tags_replace_what_takes_tags_only_when_it_is_created() {
    let retagged = |kind| {
        let template = stack(json!({"It": resource(kind, json!({}))}));
        let mut world = world(template.clone(), template);
        world.request.steps[0].stack.tags.insert("team".into(), "orders".into());
        world
    };
    for (replacement, recreation, expected) in [
        ("True", "Always", "replace It"),
        ("Conditional", "Conditionally", "replace? It"),
        ("False", "Never", "update It"),
    ] {
        let entry = modify("It", replacement).edited("Tags", recreation);
        assert_eq!(
            changes(&with_change_set(&mut retagged("SQS::Queue"), ready([entry]))),
            [expected]
        );
    }
    assert_eq!(changes(&retagged("SQS::Queue").last()), ["update It"]);
    assert_eq!(changes(&retagged("HealthImaging::Datastore").last()), ["replace? It"]);
}

#[test]
fn a_replacement_is_cleared_without_a_doubt_only_over_placeholders() {
    let importing = |name| stack(json!({"It": queue(json!({"Fn::ImportValue": name}))}));
    let mut world = world(importing("old"), importing("new"));
    let exports = ["old", "new"].map(|name| (name.to_owned(), "orders".to_owned()));
    world.snapshot.exports.insert(fixture::env(), Ok(exports.into()));
    let alarm = |replacement| [modify("It", replacement).edited("QueueName", "Always")];
    for (change_set, is_doubted) in [
        (ready(alarm("True")), true),
        (ready_with_placeholder(alarm("True")), false),
        (ready([]), false),
    ] {
        let plan = with_change_set(&mut world, change_set);
        assert_eq!(changes(&plan), NOTHING);
        assert_eq!(plan.diagnostics.iter().any(Diagnostic::may_hide_loss), is_doubted);
    }
}

#[test]
fn a_change_that_only_the_evaluator_sees_stands() {
    let mut world = world(stack(json!({"It": queue("a")})), stack(json!({"It": queue("b")})));
    assert_eq!(changes(&with_change_set(&mut world, ready([]))), ["replace It"]);
}

#[test]
fn a_change_that_only_the_change_set_sees_stands() {
    let entry = modify("It", "True").edited("QueueName", "Always").values("a", "b");
    let plan = one(queue("a"), queue("a"), entry);
    assert_eq!(changes(&plan), ["replace It"]);
    assert_eq!(causes(&plan.changes[0]), ["change set"]);
    assert_eq!(changes(&one(queue("a"), queue("a"), entry_for("Remove"))), ["delete It"]);
    assert_eq!(changes(&one(queue("a"), queue("a"), entry_for("Add"))), ["create It"]);
}

fn entry_for(action: &str) -> ResourceChange {
    entry(action, "It", "SQS::Queue")
}

#[test]
fn an_alarm_that_names_no_property_cannot_be_cleared() {
    for replacement in ["True", "Conditional"] {
        for entry in [modify("It", replacement), modify("It", replacement).edited("", "Always")] {
            assert_eq!(changes(&one(queue("a"), queue("a"), entry)), ["replace? It"]);
        }
    }
}

#[test]
fn an_update_that_names_no_property_may_move_attributes() {
    let template = stack(
        json!({"Maker": resource("Custom::Maker", json!({})), "It": queue(attribute("Maker", "Name"))}),
    );
    let listed =
        [modify("Maker", "False"), modify("It", "Conditional").by_attribute("QueueName", "Always")];
    let plan = with_change_set(&mut world(template.clone(), template), ready(listed));
    assert_eq!(changes(&plan), ["replace? It", "update Maker"]);
}

#[test]
fn a_replacement_of_what_the_evaluator_takes_for_new_stands() {
    let mut world =
        world(stack(json!({"A": topic("a")})), stack(json!({"A": topic("a"), "It": queue("b")})));
    let entry = ResourceChange { replacement: Some("True".into()), ..entry_for("Modify") };
    assert!(
        changes(&with_change_set(&mut world, ready([entry]))).contains(&"replace It".to_owned())
    );
}

#[test]
fn an_alarm_over_an_input_that_is_proved_equal_is_cleared_with_a_note() {
    let template =
        |name| stack(json!({"A": topic(name), "It": queue(attribute("A", "TopicName"))}));
    let listed = [
        modify("A", "False").edited("DisplayName", "Never"),
        modify("It", "Conditional").by_attribute("QueueName", "Always").values("t", AFTER_APPLY),
    ];
    let plan = with_change_set(&mut world(template("a"), template("b")), ready(listed));
    assert_eq!(changes(&plan), ["update A"]);
    assert!(plan.notes[0].contains("Orders/It") && plan.notes[0].contains("proved equal"));
}

#[test]
fn silence_does_not_settle_what_is_known_only_after_the_deploy() {
    let template = |size| {
        stack(json!({
            "Maker": resource("Custom::Maker", json!({"Size": size})),
            "It": queue(attribute("Maker", "Name")),
        }))
    };
    let listed = [modify("Maker", "Conditional").edited("Size", "Conditionally")];
    let plan = with_change_set(&mut world(template(1), template(2)), ready(listed));
    assert_eq!(changes(&plan), ["replace? It", "update Maker"]);
}

#[test]
fn a_hidden_value_goes_by_the_change_set() {
    let mut world = given_again(stack(json!({"It": queue(reference("In"))})));
    assert_eq!(changes(&world.last()), ["replace? It"]);
    assert_eq!(changes(&with_change_set(&mut world, ready([]))), NOTHING);
    assert_eq!(with_change_set(&mut world, empty()).action, StackAction::Unchanged);
    let entry = modify("It", "True").by_parameter("QueueName", "Always").values("****", "****");
    let plan = with_change_set(&mut world, ready([entry]));
    assert_eq!(changes(&plan), ["replace It"]);
    assert_eq!(causes(&plan.changes[0]), ["parameter In"]);
}

#[test]
fn an_unknown_condition_goes_by_the_change_set_unless_that_cannot_tell() {
    let before = stack(json!({"It": queue("a")}));
    let condition = json!({"On": {"Fn::Equals": [{"Fn::Novel": 1}, "on"]}});
    let after =
        with(stack(json!({"It": with(queue("a"), "Condition", "On")})), "Conditions", condition);
    let mut world = world(before, after);
    assert_eq!(changes(&world.last()), ["delete? It"]);
    assert_eq!(changes(&with_change_set(&mut world, ready([]))), NOTHING);
    assert_eq!(changes(&with_change_set(&mut world, ready([entry_for("Remove")]))), ["delete It"]);
    assert_eq!(
        changes(&with_change_set(&mut world, ready([entry_for("Dynamic")]))),
        ["delete? It"]
    );
}

#[test]
fn a_removal_stands_whatever_the_evaluator_makes_of_a_hidden_condition() {
    let mut world =
        given_again(switched(stack(json!({"It": with(queue("a"), "Condition", "On")}))));
    world.physical_id("Orders", "It", "https://queue/a");
    assert_eq!(changes(&with_change_set(&mut world, ready([entry_for("Remove")]))), ["delete It"]);
}

#[test]
fn a_disagreement_may_replace_and_gives_both_opinions() {
    for (before, after, entry) in [
        (topic("a"), topic("b"), modify("It", "True").edited("DisplayName", "Always")),
        (topic("a"), topic("b"), modify("It", "Conditional").by_attribute("DisplayName", "Always")),
        (queue("a"), queue("b"), modify("It", "False").edited("QueueName", "Never")),
    ] {
        let plan = one(before, after, entry);
        assert_eq!(changes(&plan), ["replace? It"]);
        let note = &plan.changes[0].notes[0];
        assert!(note.contains("the change set says") && note.contains("rules say"), "{note}");
    }
}

#[test]
fn a_type_without_rules_goes_by_the_change_set_or_is_unverified() {
    let thing = |size| resource("Acme::Widget::Thing", json!({"Size": size}));
    for (replacement, recreation, expected) in [
        ("True", "Always", "replace It"),
        ("Conditional", "Conditionally", "replace? It"),
        ("False", "Never", "update It"),
    ] {
        let plan = one(thing(1), thing(2), modify("It", replacement).edited("Size", recreation));
        assert_eq!(changes(&plan), [expected]);
        assert_eq!(unverified(&plan), NOTHING);
    }
    let alone = edit(json!({"It": thing(1)}), json!({"It": thing(2), "New": thing(1)}));
    assert_eq!(unverified(&alone), ["Orders/It: whether it is replaced"]);
    let custom = |size| json!({"It": resource("Custom::Thing", json!({"Size": size}))});
    assert_eq!(unverified(&edit(custom(1), custom(2))), NOTHING);
}

#[test]
fn the_change_set_says_what_becomes_of_the_old_resource() {
    let entry = modify("It", "True").edited("QueueName", "Always");
    let entry = ResourceChange { policy_action: Some("ReplaceAndRetain".into()), ..entry };
    assert_eq!(
        one(queue("a"), queue("b"), entry).changes[0].policy_action,
        Some(PolicyAction::Retained)
    );
}

#[test]
fn a_failed_change_set_is_reported_beside_the_prediction() {
    let mut world = world(stack(json!({"It": queue("a")})), stack(json!({"It": queue("b")})));
    let plan = with_change_set(&mut world, failed("no good"));
    assert_eq!(changes(&plan), ["replace It"]);
    assert!(
        matches!(&plan.diagnostics[..], [Diagnostic::ChangeSetFailed { reason, .. }] if reason == "no good")
    );
    assert!(!plan.change_set);
}

#[test]
fn no_alarm_is_cleared_while_drift_is_reverted() {
    let template = stack(json!({"It": queue("a")}));
    let mut world = world(template.clone(), template);
    let alarm =
        || ready([modify("It", "True").detail("QueueName", "Always", "NoModification", "Static")]);
    assert_eq!(changes(&with_change_set(&mut world, alarm())), NOTHING);
    world.request.steps[0].stack.reverts_drift = true;
    assert_eq!(changes(&with_change_set(&mut world, alarm())), ["replace It"]);
}

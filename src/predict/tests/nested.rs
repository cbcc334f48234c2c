//! Nested stacks, on both sides and in change sets.

use super::change_sets::*;
use super::*;
use crate::model::change_set::ResourceChange;
use crate::model::plan::PolicyAction;

/// `A` gives its output to `B`, whose contents are `reader`. The output was `on`.
fn siblings(reader: Json, display_name: &str, output: impl Into<Json>) -> World {
    let parent = |key| {
        stack(json!({
            "A": nested(key, json!({})),
            "B": nested("b.json", json!({"In": attribute("A", "Outputs.Out")})),
        }))
    };
    let mut world = world(parent("a1.json"), parent("a2.json"));
    let a = world.deploy_child("Orders", "A", giving(stack(json!({"Topic": topic("old")})), "on"));
    a.outputs.insert("Out".into(), "on".into());
    world.deploy_child("Orders", "B", reader.clone());
    set_parameter(&mut world, "Orders-B", "on");
    world.want_child("a2.json", giving(stack(json!({"Topic": topic(display_name)})), output));
    world.want_child("b.json", reader);
    world
}

fn named_queue() -> Json {
    taking(json!({"Queue": queue(reference("In"))}))
}

fn both_listed(in_b: crate::model::change_set::ChangeSet) -> crate::model::change_set::ChangeSet {
    let a = ready([modify("Topic", "False").edited("DisplayName", "Never")]);
    ready([child("A", a), child("B", in_b).by_attribute("Parameters", "Never")])
}

const A_ALONE: [&str; 2] = ["update A", "update A/Topic"];

#[test]
fn an_ssm_value_is_passed_down_two_levels() {
    let passing = |key| json!({"Inner": nested(key, json!({"In": reference("In")}))});
    let mut world = moved(on_ssm(passing("middle.json")), "a", "b");
    world.deploy_child("Orders", "Inner", taking(passing("leaf.json")));
    world.deploy_child("Orders-Inner", "Inner", named_queue());
    set_parameter(&mut world, "Orders-Inner", "a");
    set_parameter(&mut world, "Orders-Inner-Inner", "a");
    world.want_child("middle.json", taking(passing("leaf.json")));
    world.want_child("leaf.json", named_queue());
    let plan = world.last();
    assert_eq!(changes(&plan), ["replace Inner/Inner/Queue", "update Inner", "update Inner/Inner"]);
    assert_eq!(causes(change(&plan, "Queue")), ["SSM /in"]);
    assert_eq!(change(&plan, "Queue").nested_in.as_deref(), Some("Orders/Inner/Inner"));
}

#[test]
fn an_ssm_value_that_only_the_child_declares_removes_a_queue() {
    let contents = switched(on_ssm(json!({"Queue": with(queue("q"), "Condition", "On")})));
    let parent = stack(json!({"Inner": nested("inner.json", json!({}))}));
    let mut world = world(parent.clone(), parent);
    world.put_ssm("/in", Some("on"));
    world.deploy_child("Orders", "Inner", contents.clone());
    world.want_child("inner.json", contents);
    assert_eq!(world.last().action, StackAction::Unchanged);
    world.put_ssm("/in", Some("off"));
    let plan = world.last();
    assert_eq!(changes(&plan), ["delete Inner/Queue", "update Inner"]);
    assert_eq!(causes(change(&plan, "Queue")), ["SSM /in"]);
}

#[test]
fn an_added_stack_lists_its_contents() {
    let after = stack(json!({"T": topic("t"), "Inner": nested("inner.json", json!({"In": "a"}))}));
    let mut world = world(stack(json!({"T": topic("t")})), after);
    world.want_child("inner.json", named_queue());
    assert_eq!(changes(&world.last()), ["create Inner", "create Inner/Queue"]);
}

fn removal(declaration: Json) -> World {
    world(stack(json!({"T": topic("t"), "Inner": declaration})), stack(json!({"T": topic("t")})))
}

#[test]
fn a_removed_stack_lists_each_resource_with_its_own_policy_action() {
    for (policy, policy_action) in
        [("Delete", PolicyAction::Deleted), ("Retain", PolicyAction::Retained)]
    {
        let mut world = removal(with(nested("inner.json", json!({})), "DeletionPolicy", policy));
        world.deploy_child(
            "Orders",
            "Inner",
            stack(json!({"Deep": nested("deep.json", json!({}))})),
        );
        let kept = with(queue("b"), "DeletionPolicy", "Retain");
        world.deploy_child(
            "Orders-Inner",
            "Deep",
            stack(json!({"Lost": queue("a"), "Kept": kept})),
        );
        let plan = world.last();
        assert_eq!(
            changes(&plan),
            [
                "delete Inner",
                "delete Inner/Deep",
                "delete Inner/Deep/Kept",
                "delete Inner/Deep/Lost"
            ]
        );
        assert_eq!(change(&plan, "Lost").policy_action, Some(policy_action));
        assert_eq!(change(&plan, "Kept").policy_action, Some(PolicyAction::Retained));
    }
}

#[test]
fn a_stack_whose_contents_cannot_be_read_is_unverified() {
    let declaration = nested("inner.json", json!({}));
    assert_eq!(
        unverified(&removal(declaration.clone()).last()),
        ["Orders/Inner: what is deleted with it"]
    );
    let parent = stack(json!({"Inner": declaration}));
    let mut world = world(parent.clone(), parent);
    world.want_child("inner.json", stack(json!({"Queue": queue("a")})));
    assert_eq!(unverified(&world.last()), ["Orders/Inner: what changes inside it"]);
}

#[test]
fn a_stack_that_only_the_change_set_has_is_listed_or_unverified() {
    let template = stack(json!({"T": topic("t")}));
    let mut world = world(template.clone(), template);
    let listed = |action| entry(action, "Inner", "CloudFormation::Stack");
    let plan = with_change_set(&mut world, ready([listed("Remove")]));
    assert_eq!(unverified(&plan), ["Orders/Inner: what is deleted with it"]);
    let plan = with_change_set(&mut world, ready([child("Inner", failed("no good"))]));
    assert_eq!(unverified(&plan), ["Orders/Inner: what changes inside it"]);
    let contents = Some(Box::new(ready([entry("Add", "Queue", "SQS::Queue")])));
    let plan =
        with_change_set(&mut world, ready([ResourceChange { child: contents, ..listed("Add") }]));
    assert_eq!(changes(&plan), ["create Inner", "create Inner/Queue"]);
    assert_eq!(unverified(&plan), NOTHING);
}

#[test]
fn an_output_that_moves_reaches_the_sibling() {
    let plan = siblings(named_queue(), "old", "other").last();
    assert_eq!(changes(&plan), ["replace B/Queue", "update A", "update B"]);
}

#[test]
fn a_placeholder_for_an_output_that_stays_is_a_false_alarm() {
    let mut world = siblings(named_queue(), "new", "on");
    assert_eq!(changes(&world.last()), A_ALONE);
    let alarm =
        modify("Queue", "True").by_parameter("QueueName", "Always").values("on", PLACEHOLDER);
    let plan = with_change_set(&mut world, both_listed(ready_with_placeholder([alarm])));
    assert_eq!(changes(&plan), A_ALONE);
    assert!(plan.notes[0].contains("Orders/B/Queue"));
}

#[test]
fn a_placeholder_that_flips_a_condition_is_a_false_alarm() {
    let reader = switched(taking(json!({
        "Gone": with(queue("q"), "Condition", "On"),
        "Renamed": queue(json!({"Fn::If": ["On", "a", "b"]})),
    })));
    let alarms = [
        entry("Remove", "Gone", "SQS::Queue"),
        modify("Renamed", "True").edited("QueueName", "Always").values("a", "b"),
    ];
    let plan = with_change_set(
        &mut siblings(reader, "new", "on"),
        both_listed(ready_with_placeholder(alarms)),
    );
    assert_eq!(changes(&plan), A_ALONE);
}

#[test]
fn an_alarm_over_an_output_that_is_not_known_stands() {
    let mut world = siblings(named_queue(), "new", json!({"Fn::Novel": 1}));
    let alarm =
        modify("Queue", "True").by_parameter("QueueName", "Always").values("on", PLACEHOLDER);
    let plan = with_change_set(&mut world, both_listed(ready_with_placeholder([alarm])));
    assert_eq!(changes(&plan)[0], "replace? B/Queue");
}

#[test]
fn a_misled_change_set_does_not_prove_that_a_branch_stays() {
    let reader = switched(taking(json!({"Queue": queue(json!({"Fn::If": ["On", "a", "b"]}))})));
    let mut world = siblings(reader, "new", json!({"Fn::Novel": 1}));
    assert_eq!(
        changes(&with_change_set(&mut world, both_listed(ready_with_placeholder([]))))[0],
        "replace? B/Queue"
    );
}

#[test]
fn an_unchanged_child_or_one_that_failed_leaves_the_evaluator_to_judge() {
    for in_b in [empty, || failed("Fn::Select cannot select nonexistent value at index 1")] {
        let plan = with_change_set(&mut siblings(named_queue(), "new", "on"), both_listed(in_b()));
        assert_eq!(changes(&plan), A_ALONE);
        let plan =
            with_change_set(&mut siblings(named_queue(), "new", "other"), both_listed(in_b()));
        assert_eq!(changes(&plan)[0], "replace B/Queue");
    }
}

#[test]
fn the_outputs_of_a_stack_without_a_template_may_move_with_its_contents() {
    let parent = stack(
        json!({"A": nested("a.json", json!({})), "It": queue(attribute("A", "Outputs.Out"))}),
    );
    let listed = [
        child("A", ready([entry("Modify", "Topic", "SNS::Topic")])),
        modify("It", "Conditional").by_attribute("QueueName", "Always"),
    ];
    let plan = with_change_set(&mut world(parent.clone(), parent), ready(listed));
    assert_eq!(changes(&plan), ["replace? It", "update A", "update A/Topic"]);
}

#[test]
fn a_placeholder_in_a_change_set_reaches_those_inside_it() {
    let outer = ready_with_placeholder([child("Inner", ready([]))]);
    let view = crate::predict::merge::change_set_view::ChangeSetView::new(&outer, false).unwrap();
    assert!(["Inner", "Unlisted"].iter().all(|name| view.child(name).unwrap().has_placeholders));
}

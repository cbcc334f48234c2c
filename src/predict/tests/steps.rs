//! Runs in which one stack has several steps.

use super::change_sets::{modify, ready};
use super::*;
use crate::model::desired::Operation;
use crate::model::plan::Setting;
use crate::predict::fixture::env;

fn table(indexes: &[&str]) -> Json {
    let indexes: Vec<_> = indexes.iter().map(|name| json!({"IndexName": name})).collect();
    stack(json!({"Table": resource("DynamoDB::Table", json!({"GlobalSecondaryIndexes": indexes}))}))
}

/// A queue, and a topic that is named by `source`.
fn queue_and_reader(name: &str, source: Json) -> Json {
    stack(json!({"Queue": queue(name), "Reader": topic(source)}))
}

fn actions(world: &World) -> Vec<StackAction> {
    world.plan().steps.iter().map(|step| step.action).collect()
}

#[test]
fn each_of_two_steps_adds_one_index() {
    let mut world = world(table(&["a"]), table(&["a", "b"]));
    world.want("Orders", table(&["a", "b", "c"]));
    let predictions = world.outcome().unwrap().predictions;
    for (prediction, index) in predictions.iter().zip(["b", "c"]) {
        let [added] = &prediction.plan.changes[0].properties[..] else { panic!("{index}") };
        assert_eq!(added.before, None);
        assert_eq!(added.after.as_ref().unwrap().to_json(), json!({"IndexName": index}));
    }
    assert!(predictions[0].wants_change_set && !predictions[1].wants_change_set);
    assert_eq!(predictions[1].plan.after, [0].into());
}

#[test]
fn a_stack_is_created_and_then_updated() {
    let mut world = World::default();
    world.want("Orders", queue_and_reader("a", attribute("Queue", "Arn")));
    world.want("Orders", queue_and_reader("a", attribute("Queue", "Arn")));
    world.want("Orders", queue_and_reader("b", attribute("Queue", "Arn")));
    assert_eq!(actions(&world), [StackAction::Create, StackAction::Unchanged, StackAction::Update]);
    let plan = world.last();
    // Neither queue exists yet, so both ARNs are unknown.
    assert_eq!(changes(&plan), ["replace Queue", "update? Reader"]);
    assert_eq!(causes(change(&plan, "Reader")), ["Orders/Queue Replaced < code"]);
}

#[test]
fn a_resource_that_an_earlier_step_replaces_has_an_unknown_id() {
    let named = |name| queue_and_reader(name, reference("Queue"));
    let mut world = world(named("a"), named("b"));
    world.physical_id("Orders", "Queue", "https://sqs/a");
    world.want("Orders", named("c"));
    let steps = world.plan().steps;
    assert_eq!(change(&steps[0], "Queue").physical_id.as_deref(), Some("https://sqs/a"));
    assert_eq!(change(&steps[1], "Queue").physical_id, None);
    assert_eq!(
        change(&steps[1], "Reader").properties[0].before.as_ref().unwrap().to_json(),
        "${Queue}"
    );
}

#[test]
fn a_later_step_starts_from_the_parameters_tags_and_ssm_values_of_the_earlier() {
    let template = taking(json!({"A": queue(reference("In")), "B": queue("{{resolve:ssm:/in}}")}));
    let mut world = moved(template.clone(), "a", "b");
    set_parameter(&mut world, "Orders", "old");
    let first = &mut world.last_step().stack;
    first.parameters.insert("In".into(), "new".into());
    first.tags.insert("team".into(), "a".into());
    world.want("Orders", template).tags.insert("team".into(), "a".into());
    assert_eq!(changes(&world.plan().steps[0]), ["replace A", "replace B"]);
    let plan = world.last();
    assert_eq!((plan.action, &plan.diagnostics[..]), (StackAction::Unchanged, &[][..]));
    world.last_step().stack.tags.clear();
    assert_eq!(world.last().settings[0].setting, Setting::Tag);
}

#[test]
fn a_later_step_starts_from_the_nested_templates_of_the_earlier() {
    let mut world = World::default();
    for (key, name) in [("one.json", "a"), ("two.json", "b")] {
        let inner = nested(key, json!({}));
        world.want(
            "Orders",
            stack(json!({"Inner": inner, "It": topic(attribute("Inner", "Outputs.Out"))})),
        );
        let contents = stack(json!({"Kept": queue("kept"), "Queue": queue(name)}));
        world.want_child(key, giving(contents, reference("Kept")));
    }
    let plan = world.last();
    assert_eq!(changes(&plan), ["replace Inner/Queue", "update Inner"]);
    assert_eq!(unverified(&plan), NOTHING);
}

#[test]
fn a_later_step_compares_templates_that_are_both_unexpanded() {
    let template = with(stack(json!({"It": topic("a")})), "Transform", "Macro");
    let mut world = world(template.clone(), template.clone());
    let expanded = fixture::template(stack(json!({"Made": topic("a")})));
    let key = (fixture::arn("Orders"), crate::model::state::Stage::Processed);
    world.snapshot.templates.insert(key, expanded.clone());
    let mut change_set = ready([modify("Made", "False")]);
    change_set.processed_template = Some(expanded);
    world.last_step().change_set = Some(change_set);
    world.want("Orders", template);
    assert_eq!(changes(&world.last()), NOTHING);
    assert_eq!(unverified(&world.last()), ["Orders: what its transforms and modules produce"]);
}

#[test]
fn a_step_after_a_deletion_creates_the_stack() {
    let mut world = world(table(&["a"]), table(&["a"]));
    world.last_step().operation = Operation::Delete;
    world.want("Orders", table(&["a"]));
    world.want("Orders", table(&["a"]));
    world.last_step().operation = Operation::Delete;
    assert_eq!(actions(&world), [StackAction::Delete, StackAction::Create, StackAction::Delete]);
    assert_eq!(changes(&world.plan().steps[1]), ["create Table"]);
    assert_eq!(changes(&world.last()), ["delete Table"]);
    assert!(!world.outcome().unwrap().predictions[1].wants_change_set);
}

fn exporting(names: &[&str]) -> Json {
    let output = |name: &&str| (name.to_string(), json!({"Value": name, "Export": {"Name": name}}));
    with(stack(json!({"T": topic("t")})), "Outputs", names.iter().map(output).collect::<Json>())
}

fn importing(name: &str) -> Json {
    stack(json!({"It": topic(json!({"Fn::ImportValue": name}))}))
}

/// `Base` exports `old`, which `Orders` imports. A first step adds `new`.
fn with_both_exports() -> World {
    let mut world = World::default();
    world.deploy("Base", exporting(&["old"]));
    world.deploy("Orders", importing("old"));
    world.snapshot.importers.insert((env(), "old".into()), Ok(vec!["Orders".into()]));
    world.want("Base", exporting(&["old", "new"]));
    world
}

#[test]
fn an_export_can_go_in_a_step_after_its_importer_has_let_go() {
    let mut world = with_both_exports();
    world.want("Orders", importing("new"));
    world.want("Base", exporting(&["new"]));
    let steps = world.plan().steps;
    assert!(steps.iter().all(|step| step.diagnostics.is_empty()));
    let [removed] = &steps[2].outputs[..] else { panic!("{:?}", steps[2].outputs) };
    assert_eq!((&*removed.name, &removed.after), ("old", &None));
    assert_eq!(steps[2].after, [0, 1].into());
}

#[test]
fn an_export_cannot_go_while_an_earlier_step_leaves_an_importer() {
    for (imported, kept) in [("old", "new"), ("new", "old")] {
        let mut world = with_both_exports();
        world.want("Orders", importing(imported));
        world.want("Base", exporting(&[kept]));
        let found = world.last().diagnostics;
        assert!(
            matches!(&found[..], [Diagnostic::ExportInUse { export, .. }] if export == imported)
        );
    }
}

#[test]
fn a_reader_after_both_steps_sees_what_the_first_one_changed() {
    let mut world = World::default();
    let producer = |value| giving(stack(json!({"T": topic("t")})), value);
    let source = json!({"Fn::GetStackOutput": {"StackName": "Base", "OutputName": "Out"}});
    world.deploy("Base", producer("a")).outputs.insert("Out".into(), "a".into());
    world.deploy("Orders", stack(json!({"Queue": queue(source.clone())})));
    world.want("Base", producer("b"));
    world.want("Base", producer("b"));
    world.want("Orders", stack(json!({"Queue": queue(source)})));
    assert_eq!(changes(&world.last()), ["replace Queue"]);
}

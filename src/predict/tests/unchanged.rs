//! The proof that a stack is unchanged, where each shortcut to it would be wrong.

use super::cross_stack::output_consumer;
use super::*;
use crate::model::plan::Setting;
use crate::predict::fixture::DEPLOYED_AT;

fn same() -> World {
    let template = stack(
        json!({"Queue": queue("a"), "Handle": resource("CloudFormation::WaitConditionHandle", json!({}))}),
    );
    world(template.clone(), template)
}

fn with_child(deployed: Json, value: &str) -> StackPlan {
    let parent = stack(json!({"Inner": nested("inner.json", json!({"In": "a"}))}));
    let mut world = world(parent.clone(), parent);
    world.deploy_child("Orders", "Inner", deployed);
    set_parameter(&mut world, "Orders-Inner", value);
    world.want_child("inner.json", taking(json!({"Queue": queue(reference("In"))})));
    world.last()
}

#[test]
fn an_unchanged_stack_gets_no_change_set() {
    let prediction = same().outcome().unwrap().predictions.remove(0);
    assert_eq!(
        (prediction.plan.action, prediction.wants_change_set),
        (StackAction::Unchanged, false)
    );
}

#[test]
fn a_nested_stack_that_was_updated_directly_is_changed() {
    let contents = taking(json!({"Queue": queue(reference("In"))}));
    assert_eq!(with_child(contents.clone(), "a").action, StackAction::Unchanged);
    assert_eq!(changes(&with_child(contents, "by-hand")), ["replace Inner/Queue", "update Inner"]);
    let grown = taking(json!({"Queue": queue(reference("In")), "Extra": queue("x")}));
    assert_eq!(changes(&with_child(grown, "a")), ["delete Inner/Extra", "update Inner"]);
}

#[test]
fn an_update_that_was_rolled_back_did_not_read_its_inputs() {
    let mut world = output_consumer();
    world.stack("Base").updated = Some(DEPLOYED_AT - 1);
    assert_eq!(world.last().action, StackAction::Unchanged);
    world.stack("Orders").status = "UPDATE_ROLLBACK_COMPLETE".into();
    assert_eq!(changes(&world.last()), ["replace? Queue"]);
}

#[test]
fn a_producer_that_was_deleted_and_made_again_may_have_moved() {
    let mut world = output_consumer();
    let base = world.stack("Base");
    (base.created, base.updated) = (DEPLOYED_AT + 1, None);
    assert_eq!(changes(&world.last()), ["replace? Queue"]);
}

#[test]
fn a_stack_that_was_deleted_and_made_again_is_another_input() {
    let mut world = same();
    let inputs = world.last().inputs;
    let (old, new) = (fixture::arn("Orders"), fixture::arn("Orders").replace("/1", "/2"));
    let stage = crate::model::state::Stage::Original;
    let template = world.snapshot.templates[&(old, stage)].clone();
    world.snapshot.templates.insert((new.clone(), stage), template);
    world.stack("Orders").arn = new;
    assert_ne!(world.last().inputs, inputs);
}

#[test]
fn a_forced_or_failed_stack_is_never_skipped() {
    let mut forced = same();
    forced.request.steps[0].stack.forced = true;
    assert_eq!(forced.last().action, StackAction::Update);
    for (status, action) in [
        ("UPDATE_FAILED", StackAction::Update),
        ("UPDATE_ROLLBACK_FAILED", StackAction::Update),
        ("ROLLBACK_COMPLETE", StackAction::Recreate),
        ("REVIEW_IN_PROGRESS", StackAction::Create),
    ] {
        let mut world = same();
        world.stack("Orders").status = status.into();
        assert_eq!(world.last().action, action, "{status}");
    }
}

#[test]
fn an_edit_that_changes_no_value_is_left_to_the_change_set() {
    let after = stack(json!({"It": with(queue("a"), "UpdatePolicy", json!({"A": 1}))}));
    let prediction =
        world(stack(json!({"It": queue("a")})), after).outcome().unwrap().predictions.remove(0);
    assert!(prediction.wants_change_set && prediction.plan.changes.is_empty());
}

#[test]
fn an_ssm_value_that_cannot_be_read_is_no_proof() {
    let mut world = moved(on_ssm(json!({"Queue": queue(reference("In"))})), "a", "a");
    assert_eq!(world.last().action, StackAction::Unchanged);
    world.snapshot.ssm.insert((fixture::env(), "/in".into()), Err("access denied".into()));
    let plan = world.last();
    assert_eq!(changes(&plan), ["replace? Queue"]);
    assert_eq!(unverified(&plan), ["Orders/In: the value of SSM /in"]);
}

#[test]
fn a_new_stack_tag_is_one_setting_and_retags_what_has_tags() {
    let mut world = same();
    world.request.steps[0].stack.tags.insert("team".into(), "a".into());
    let plan = world.last();
    assert_eq!((plan.settings.len(), plan.settings[0].key.as_deref()), (1, Some("team")));
    assert_eq!(changes(&plan), ["update Queue"]);
    assert!(plan.changes[0].is_retagging());
}

#[test]
fn protection_or_notifications_alone_change_a_stack() {
    let mut unprotected = same();
    unprotected.stack("Orders").termination_protection = Some(true);
    let mut notifying = same();
    notifying.request.steps[0].stack.notification_arns = Some(vec!["arn:topic".into()]);
    for (mut world, setting, after) in [
        (unprotected, Setting::TerminationProtection, "false"),
        (notifying, Setting::NotificationArns, "arn:topic"),
    ] {
        let plan = change_sets::with_change_set(&mut world, change_sets::empty());
        assert_eq!(plan.action, StackAction::Update);
        assert_eq!(
            (plan.settings[0].setting, plan.settings[0].after.as_deref()),
            (setting, Some(after))
        );
    }
}

#[test]
fn an_output_or_a_deletion_policy_alone_changes_a_stack() {
    let template = stack(json!({"It": queue("a")}));
    let plan = world(giving(template.clone(), "a"), giving(template, "b")).last();
    assert_eq!((plan.action, plan.outputs[0].after.as_deref()), (StackAction::Update, Some("b")));
    assert_eq!(changes(&plan), NOTHING);
    let plan = edit(
        json!({"It": queue("a")}),
        json!({"It": with(queue("a"), "DeletionPolicy", "Retain")}),
    );
    assert_eq!(changes(&plan), ["update It"]);
    assert_eq!(plan.changes[0].properties[0].path, "DeletionPolicy");
}

#[test]
fn an_update_that_only_the_change_set_sees_reads_references_again() {
    let mut world = moved(stack(json!({"Queue": queue("{{resolve:ssm:/in}}")})), "a", "b");
    assert_eq!(changes(&world.last()), NOTHING);
    assert_eq!(
        changes(&change_sets::with_change_set(&mut world, change_sets::ready([]))),
        ["replace Queue"]
    );
}

fn reasons(world: &World) -> Vec<String> {
    let prediction = world.outcome().unwrap().predictions.pop().unwrap();
    prediction.not_proven.iter().map(ToString::to_string).collect()
}

#[test]
fn a_stack_that_is_not_skipped_says_why() {
    assert_eq!(reasons(&same()), NOTHING);
    let edited = world(stack(json!({"It": queue("a")})), stack(json!({"It": queue("b")})));
    assert_eq!(reasons(&edited), ["its template differs"]);
    let reader = on_ssm(json!({"Queue": queue(reference("In"))}));
    assert_eq!(reasons(&moved(reader, "a", "b")), ["SSM /in moved"]);
    let mut consumer = output_consumer();
    consumer.stack("Base").updated = Some(DEPLOYED_AT + 1);
    assert_eq!(reasons(&consumer), ["output Out of Base may have changed"]);
    let expanded = with(stack(json!({"It": queue("a")})), "Transform", "Macro");
    let expanded = reasons(&world(expanded.clone(), expanded));
    assert!(expanded.contains(&"it has a transform or a module".to_owned()));

    let after = |edit: fn(&mut World)| {
        let mut world = same();
        edit(&mut world);
        reasons(&world).join("; ")
    };
    assert!(after(|it| it.last_step().stack.forced = true).starts_with("--force "));
    assert_eq!(
        after(|it| it.last_step().stack.termination_protection = true),
        "its termination protection changes"
    );
    assert_eq!(
        after(|it| it.stack("Orders").status = "ROLLBACK_COMPLETE".into()),
        "it or a nested stack is ROLLBACK_COMPLETE"
    );
    assert_eq!(
        after(|it| it.last_step().change_set = Some(change_sets::ready([]))),
        "its change set is not empty, or failed"
    );
}

#[test]
fn a_reason_names_a_parameter_and_not_its_value() {
    let template = taking(json!({"Queue": queue(reference("In"))}));
    let mut world = world(template.clone(), template);
    set_parameter(&mut world, "Orders", "old");
    world.last_step().stack.parameters.insert("In".into(), "hunter2".into());
    assert_eq!(reasons(&world), ["parameter In changes"]);
}

#[test]
fn the_bootstrap_version_is_no_read_of_ssm() {
    let reads_ssm = |name: &str| {
        let template = stack(json!({"Queue": queue(format!("{{{{resolve:ssm:{name}}}}}"))}));
        world(template.clone(), template).outcome().unwrap().predictions[0].reads_ssm
    };
    assert!(reads_ssm("/in") && !reads_ssm("/cdk-bootstrap/hnb659fds/version"));
}

use serde_json::{Value as Json, json};

use super::*;
use crate::model::plan::{Action, StackAction};
use crate::predict::fixture::World;
use crate::value::cause::Cause;
use crate::value::mask::MASK;

const LATEST: &str = "{{resolve:ssm:/name}}";
const SECURE: &str = "{{resolve:ssm-secure:/name}}";

fn app(name: impl Into<Json>, label: &str) -> Json {
    json!({"Resources": {
        "Queue": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": name.into()}},
        "Topic": {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": label}},
        "Secret": {"Type": "AWS::SecretsManager::Secret"},
    }})
}

/// The first of the versions is the deployed one. `edited` changes another resource.
fn world(name: &str, versions: &[Option<&str>], edited: bool) -> World {
    let mut world = World::default();
    versions.iter().for_each(|value| world.put_ssm("/name", *value));
    world.deploy("App", app(name, "old"));
    world.want("App", app(name, if edited { "new" } else { "old" }));
    world
}

fn pending(version: i64, secure: bool) -> [Diagnostic; 1] {
    [Diagnostic::Pending { address: "App/Queue".into(), name: "/name".into(), version, secure }]
}

#[test]
fn a_moved_reference_is_pending_while_nothing_updates_the_stack() {
    let plain = world(LATEST, &[Some("a"), Some("b")], false).last();
    assert_eq!(
        (plain.action, plain.diagnostics),
        (StackAction::Unchanged, pending(2, false).into())
    );
    assert_eq!(world(SECURE, &[None, None, None], false).last().diagnostics, pending(3, true));
}

#[test]
fn any_update_picks_up_a_moved_reference_and_may_replace_for_it() {
    let plan = world("q-{{resolve:ssm:/name}}", &[Some("a"), Some("b")], true).last();
    let queue = &plan.changes[0];
    assert_eq!(
        (queue.action, queue.certain, &plan.diagnostics[..]),
        (Action::Replace, true, &[][..])
    );
    let name = &queue.properties[0];
    assert_eq!((&name.before, &name.after), (&Some("q-a".into()), &Some("q-b".into())));
    assert!(matches!(&queue.causes[..], [Cause::Ssm { version: Some(2), .. }]));
}

#[test]
fn a_new_secure_version_may_change_its_resource_and_shows_no_value() {
    let plan = world(SECURE, &[None, None], true).last();
    let queue = &plan.changes[0];
    assert_eq!((queue.action, queue.certain), (Action::Replace, false));
    assert_eq!(queue.properties[0].after, Some(MASK.into()));
    assert_eq!(plan.inputs.desired["SSM /name"].shown().as_deref(), Some("(sensitive), version 2"));
}

#[test]
fn no_alarm_for_a_value_that_stayed_came_back_or_is_pinned() {
    let quiet: [(_, &[_]); 4] = [
        (LATEST, &[Some("a")]),
        (SECURE, &[None]),
        (LATEST, &[Some("a"), Some("b"), Some("a")]),
        ("{{resolve:ssm:/name:1}}", &[Some("a"), Some("b")]),
    ];
    for (name, versions) in quiet {
        for edited in [false, true] {
            let plan = world(name, versions, edited).last();
            assert_eq!((plan.changes.len(), plan.diagnostics), (edited.into(), vec![]), "{name}");
        }
    }
}

#[test]
fn a_reference_that_cannot_be_read_fails_only_an_update() {
    assert_eq!(world(LATEST, &[], false).last().diagnostics, []);
    assert_eq!(world(LATEST, &[None], false).last().diagnostics, []);
    assert!(matches!(
        world(LATEST, &[], true).last().diagnostics[..],
        [Diagnostic::SsmMissing { .. }]
    ));
    let secure = world(LATEST, &[None], true).last();
    assert!(matches!(secure.diagnostics[..], [Diagnostic::SsmSecure { .. }]));
}

#[test]
fn an_update_may_replace_what_an_unreadable_reference_names() {
    for (edited, actions) in [(false, &[][..]), (true, &[Action::Replace, Action::Update])] {
        let mut world = world(LATEST, &[Some("a")], edited);
        world.snapshot.ssm.values_mut().for_each(|fact| *fact = Err("denied".into()));
        let plan = world.last();
        assert_eq!(plan.changes.iter().map(|change| change.action).collect::<Vec<_>>(), actions);
        assert!(matches!(plan.diagnostics[..], [Diagnostic::Unverified { .. }]));
    }
}

#[test]
fn each_unchecked_secret_is_named_once_in_a_run() {
    let by_name = json!("{{resolve:secretsmanager:db:SecretString:user::}}");
    let by_ref = json!({"Fn::Sub": "{{resolve:secretsmanager:${Secret}:SecretString:user::}}"});
    let mut world = World::default();
    world.want("New", app(by_name.clone(), "x"));
    for (stack, name) in [("A", &by_name), ("B", &by_name), ("C", &by_ref)] {
        world.deploy(stack, app(name.clone(), "x"));
        world.want(stack, app(name.clone(), "x"));
    }
    let named = |notes: Vec<String>| Some(notes.first()?.rsplit_once(": ")?.1.to_owned());
    let notes: Vec<_> = world.plan().steps.into_iter().map(|stack| named(stack.notes)).collect();
    assert_eq!(notes, [None, Some("db".into()), None, Some("Secret".into())]);
}

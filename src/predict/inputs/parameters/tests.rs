use serde_json::{Value as Json, json};

use super::*;
use crate::model::desired::PreviousParameters::{self, Keep, Reconcile, Reset};
use crate::model::plan::{Action, StackAction, StackPlan};
use crate::predict::fixture::World;
use crate::report::tests::reviewed;
use crate::report::{markdown, text};
use crate::value::mask::MASK;

const TEXT: &str = "String";
const SSM: &str = "AWS::SSM::Parameter::Value<String>";

fn reading(declaration: Json, name: Json) -> Json {
    json!({
        "Parameters": {"P": declaration},
        "Resources": {"Topic": {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": name}}},
    })
}

fn app(kind: &str, default: &str) -> Json {
    reading(json!({"Type": kind, "Default": default}), json!({"Ref": "P"}))
}

fn hidden(default: &str) -> Json {
    reading(json!({"Type": TEXT, "Default": default, "NoEcho": true}), json!({"Ref": "P"}))
}

/// A stack deployed with `old` and the value `live`, for which the code now says `new`.
fn world(old: Json, live: &str, new: Json, previous: PreviousParameters) -> World {
    let mut world = World::default();
    for name in ["/a", "/b", "/z"] {
        world.put_ssm(name, Some(&format!("in {name}")));
    }
    let parameter = world.deploy("App", old).parameters.get_mut("P").unwrap();
    parameter.resolved = parameter.resolved.as_ref().map(|_| format!("in {live}"));
    parameter.value = live.into();
    world.want("App", new).previous.insert("P".into(), previous);
    world
}

fn sent(world: &World) -> String {
    match &world.outcome().unwrap().predictions[0].parameter_values["P"] {
        ParameterValue::Explicit(text) | ParameterValue::Default(text) => text.clone(),
        ParameterValue::UsePrevious => "previous".into(),
        ParameterValue::Omit => "nothing".into(),
    }
}

fn new_name(plan: &StackPlan) -> Option<&str> {
    plan.changes.first()?.properties[0].after.as_ref()?.as_str()
}

pub fn every_report(world: &World) -> String {
    let (review, options) = (reviewed(world.plan()), Default::default());
    [text(&review, &options), crate::plan_file::tests::report(&review), markdown(&review, &options)]
        .concat()
}

#[test]
fn the_reconcile_table() {
    use ParameterChoice as C;
    // The old default is /a.
    let table = [
        (TEXT, "/a", "/a", Reconcile, None, "previous", None),
        (TEXT, "/a", "/b", Reconcile, Some(C::FollowsDefault), "/b", Some("/b")),
        (TEXT, "/z", "/a", Reconcile, Some(C::KeepsOverride), "previous", None),
        (TEXT, "/z", "/b", Reconcile, Some(C::KeepsOverride), "previous", None),
        (TEXT, "/b", "/b", Reconcile, None, "previous", None),
        (TEXT, "/a", "/b", Keep, Some(C::KeepsOldDefault), "previous", None),
        (TEXT, "/a", "/b", Reset, Some(C::FollowsDefault), "/b", Some("/b")),
        (TEXT, "/z", "/a", Reset, Some(C::Reset), "/a", Some("/a")),
        (SSM, "/a", "/b", Reconcile, Some(C::FollowsDefault), "/b", Some("in /b")),
        (SSM, "/z", "/a", Reconcile, Some(C::Stale), "previous", None),
        (SSM, "/z", "/b", Reconcile, Some(C::Stale), "previous", None),
        (SSM, "/z", "/b", Keep, Some(C::KeepsOverride), "previous", None),
        (SSM, "/z", "/b", Reset, Some(C::Reset), "/b", Some("in /b")),
    ];
    for (kind, live, default, previous, choice, value, name) in table {
        let world = world(app(kind, "/a"), live, app(kind, default), previous);
        let plan = world.last();
        assert_eq!(
            (plan.parameters.first().map(|it| it.choice), sent(&world).as_str(), new_name(&plan)),
            (choice, value, name),
            "{kind} deployed as {live}, default now {default}, {previous:?}"
        );
    }
}

#[test]
fn a_given_value_beats_every_policy_even_when_empty() {
    for (previous, given) in [(Keep, "mine"), (Reset, "mine"), (Reconcile, "")] {
        let mut world = world(app(TEXT, "a"), "z", app(TEXT, "b"), previous);
        world.request.steps[0].stack.parameters.insert("P".into(), given.into());
        assert_eq!((sent(&world).as_str(), new_name(&world.last())), (given, Some(given)));
    }
}

#[test]
fn a_list_is_the_same_whatever_the_spaces_between_its_items() {
    let list = |kind: &str, default: &str| {
        reading(json!({"Type": kind, "Default": default}), json!({"Fn::Select": [1, {"Ref": "P"}]}))
    };
    for kind in ["CommaDelimitedList", "List<Number>"] {
        let moved = world(list(kind, "1, 2"), "1,2", list(kind, "1, 3"), Reconcile);
        assert_eq!((sent(&moved).as_str(), new_name(&moved.last())), ("1, 3", Some("3")));
        let same = world(list(kind, "1, 2"), "1,2", list(kind, "1, 2"), Reconcile).last();
        assert_eq!((same.action, same.parameters), (StackAction::Unchanged, vec![]));
    }
    for kind in ["List<String>", "CommaDelimitedList", "List<AWS::EC2::Subnet::Id>"] {
        let template = list(&format!("AWS::SSM::Parameter::Value<{kind}>"), "/list");
        let mut world = World::default();
        world.put_ssm("/list", Some("a,b"));
        world.deploy("App", template.clone());
        world.want("App", template);
        world.put_ssm("/list", Some("x,b"));
        assert!(world.last().changes.is_empty(), "{kind}");
        world.put_ssm("/list", Some("a,c"));
        assert_eq!(new_name(&world.last()), Some("c"), "{kind}");
    }
}

#[test]
fn a_no_echo_value_is_kept_and_never_compared_or_sent_back() {
    for new in [hidden("old-value"), hidden("new-value"), hidden(HIDDEN), app(TEXT, "old-value")] {
        let world = world(hidden("old-value"), HIDDEN, new, Reconcile);
        assert_eq!(sent(&world), "previous");
        assert!(world.last().changes.is_empty());
        assert!(!every_report(&world).contains("-value"));
    }
}

#[test]
fn a_no_echo_value_is_masked_with_the_literal_that_it_replaces() {
    let literal = reading(json!({"Type": TEXT, "Default": "x"}), json!("literal-value"));
    let mut world = world(literal, "x", hidden("default-value"), Reconcile);
    world.request.steps[0].stack.parameters.insert("P".into(), "given-value".into());
    assert_eq!(new_name(&world.last()), Some(MASK));
    assert!(!every_report(&world).contains("-value"), "{}", every_report(&world));
}

#[test]
fn an_everyday_secret_leaves_other_values_in_sight() {
    for secret in ["true", "admin"] {
        let mut new = hidden("x");
        new["Resources"]["Topic"]["Properties"]["DisplayName"] = secret.into();
        let mut old = new.clone();
        old["Resources"]["Topic"]["Properties"]["DisplayName"] = "before".into();
        let mut world = world(old, HIDDEN, new, Reconcile);
        world.request.steps[0].stack.parameters.insert("P".into(), secret.into());
        assert_eq!(new_name(&world.last()), Some(secret));
    }
}

#[test]
fn an_ssm_value_is_masked_by_its_ssm_name_and_not_by_the_name_that_cdk_makes_of_it() {
    for (name, expected) in [("/db/password", MASK), ("/db/secret-name", "second-value")] {
        let id = format!("SsmParameterValue{}C96584B6Parameter", name.replace(['/', '-'], ""));
        let mut template = reading(json!({}), json!({"Ref": id}));
        template["Parameters"] = json!({id: {"Type": SSM, "Default": name}});
        let mut world = World::default();
        world.put_ssm(name, Some("first-value"));
        world.deploy("App", template.clone());
        world.put_ssm(name, Some("second-value"));
        world.want("App", template);
        assert_eq!(new_name(&world.last()), Some(expected));
        assert_eq!(every_report(&world).contains("-value"), expected != MASK);
    }
}

#[test]
fn every_stack_reports_the_values_that_it_cannot_get() {
    let mut world = World::default();
    world.put_ssm("/secure", None);
    world.want("Missing", app(SSM, "/none"));
    world.want("Secure", app(SSM, "/secure"));
    world.want("Required", reading(json!({"Type": TEXT}), json!({"Ref": "P"})));
    let diagnostics: Vec<_> =
        world.plan().steps.into_iter().flat_map(|it| it.diagnostics).collect();
    let expected = [
        Diagnostic::SsmMissing { address: "Missing/P".into(), name: "/none".into() },
        Diagnostic::SsmSecure { address: "Secure/P".into(), name: "/secure".into() },
        Diagnostic::ParameterWithoutValue { address: "Required/P".into(), name: "P".into() },
    ];
    assert_eq!(diagnostics, expected);
    assert_eq!(
        world.plan().steps[0].inputs.desired["SSM /none"].shown().as_deref(),
        Some("missing")
    );
}

#[test]
fn only_an_earlier_stack_can_create_a_missing_ssm_parameter() {
    let writer = json!({"Resources": {"Name": {
        "Type": "AWS::SSM::Parameter",
        "Properties": {"Name": "/made", "Type": "String", "Value": "v"},
    }}});
    let mut world = World::default();
    world.want("Early", app(SSM, "/made"));
    world.want("Writer", writer);
    world.want("Late", app(SSM, "/made"));
    let [early, _, late] = &world.plan().steps[..] else { panic!() };
    assert!(matches!(early.diagnostics[..], [Diagnostic::SsmMissing { .. }]));
    assert_eq!((&late.diagnostics[..], late.changes[0].action), (&[][..], Action::Create));
    assert_eq!(late.parameters[0].resolved_after.as_deref(), Some("v"));
}

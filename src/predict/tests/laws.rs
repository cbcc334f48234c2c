//! What must hold for any template.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::report;
use crate::review::{Review, checks};
use crate::template::tests::seeded;

const SECRET: &str = "hunter2hunter2";

/// Well-formed expressions for text, which name only the resources before the `position`th.
fn expression(position: usize) -> BoxedStrategy<Json> {
    let mut leaves = vec![
        json!("a"),
        json!("b"),
        json!(""),
        json!("a,b"),
        reference("In"),
        reference("Plain"),
        json!({"Fn::Sub": "${In}-${AWS::Region}"}),
    ];
    for earlier in (0..position).map(|at| format!("R{at}")) {
        leaves.extend([
            reference(&earlier),
            attribute(&earlier, "Arn"),
            attribute(&earlier, "QueueName"),
        ]);
    }
    let grow = |inner: BoxedStrategy<Json>| {
        (0..7, inner.clone(), inner).prop_map(|(form, a, b)| match form {
            0 => json!({"Fn::Join": ["", [a, b]]}),
            1 => json!({"Fn::Join": [",", [a, {"Fn::If": ["On", b, reference("AWS::NoValue")]}]]}),
            2 => json!({"Fn::If": ["On", a, b]}),
            3 => json!({"Fn::Select": [0, {"Fn::Split": [",", a]}]}),
            4 => json!({"Fn::Base64": a}),
            5 => json!({"Fn::ToJsonString": [a, b]}),
            _ => json!({"Fn::Sub": ["${A}-${B}", {"A": a, "B": b}]}),
        })
    };
    select(leaves).prop_recursive(3, 8, 2, grow).boxed()
}

fn declaration(position: usize) -> impl Strategy<Value = Json> {
    (0..4, expression(position), expression(position)).prop_map(move |(form, a, b)| match form {
        0 => queue(a),
        1 => {
            resource("SQS::Queue", json!({"Tags": [{"Key": "k", "Value": a}], "KmsMasterKeyId": b}))
        }
        2 => with(queue("fixed"), "Metadata", json!({"A": a, "B": b})),
        _ => resource(
            "SQS::Queue",
            json!({"QueueName": {"Fn::If": ["On", a, reference("AWS::NoValue")]}}),
        ),
    })
}

/// `In` is NoEcho, so that its deployed value is unknown.
fn template() -> impl Strategy<Value = Json> {
    (declaration(0), declaration(1), declaration(2), expression(3), any::<bool>()).prop_map(
        |(r0, r1, r2, output, is_conditional)| {
            let last = resource("Events::EventBus", json!({"Name": output}));
            let last = if is_conditional { with(last, "Condition", "On") } else { last };
            let resources = json!({"R2": r2, "R0": r0, "R1": r1, "Last": last});
            let parameters = json!({
                "In": {"Type": "String", "NoEcho": true, "Default": "a"},
                "Plain": {"Type": "String", "Default": "a"},
            });
            giving(switched(with(stack(resources), "Parameters", parameters)), output)
        },
    )
}

/// A template, and the same with some of its resources written anew.
fn pair() -> impl Strategy<Value = (Json, Json)> {
    (template(), template(), any::<[bool; 4]>()).prop_map(|(before, mut after, kept)| {
        for (name, _) in ["R0", "R1", "R2", "Last"].into_iter().zip(kept).filter(|(_, kept)| *kept)
        {
            after["Resources"][name] = before["Resources"][name].clone();
        }
        (before, after)
    })
}

fn reversed(json: &Json) -> Json {
    match json {
        Json::Object(fields) => {
            fields.iter().rev().map(|(key, field)| (key.clone(), reversed(field))).collect()
        }
        Json::Array(items) => items.iter().map(reversed).collect(),
        scalar => scalar.clone(),
    }
}

/// Any JSON that uses the words of a template.
fn noise() -> impl Strategy<Value = Json> {
    let words = vec![
        "",
        "0",
        "1",
        "-1",
        "256",
        "18446744073709551615",
        ",",
        "é",
        "?",
        "In",
        "On",
        "R0",
        "R1",
        "R0.Arn",
        "Outputs.Out",
        "10.0.0.0/8",
        "::/0",
        "${In}",
        "${R0.",
        "${!}",
        "{{resolve:ssm:/in}}",
        "{{resolve:ssm:",
        "{\"a\":[",
        "AWS::NoValue",
        "true",
        "self.json",
    ];
    let keys = select(vec![
        "Ref",
        "Condition",
        "Fn::GetAtt",
        "Fn::If",
        "Fn::Sub",
        "Fn::FindInMap",
        "Fn::Join",
        "Fn::Split",
        "Fn::Select",
        "Fn::Cidr",
        "Fn::Base64",
        "Fn::Length",
        "Fn::ImportValue",
        "Fn::GetStackOutput",
        "Fn::GetAZs",
        "Fn::ToJsonString",
        "Fn::Equals",
        "Fn::And",
        "Fn::Not",
        "QueueName",
        "Name",
        "Value",
        "Default",
        "Type",
        "Parameters",
        "TemplateURL",
        "StackName",
        "OutputName",
        "Export",
        "é",
        "?",
    ]);
    let leaf = prop_oneof![9 => select(words).prop_map(Json::from), 1 => select(vec![Json::Null, json!(2), json!(true)])];
    leaf.prop_recursive(5, 24, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::vec((keys.clone(), inner), 1..3).prop_map(Json::from_iter),
        ]
    })
}

fn noisy_template() -> impl Strategy<Value = Json> {
    let kinds = select(vec![
        "SQS::Queue",
        "SSM::Parameter",
        "CloudFormation::Stack",
        "Custom::It",
        "IAM::Role",
    ]);
    (kinds, prop::array::uniform6(noise())).prop_map(|(kind, [a, b, c, d, e, f])| json!({
        "Parameters": {"In": a},
        "Conditions": {"On": b},
        "Resources": {"R0": resource(kind, c), "R1": with(queue(d), "Condition", "On"), "R2": e},
        "Outputs": {"Out": {"Value": f}},
    }))
}

fn reports(world: &World) -> String {
    let plan = world.plan();
    let findings = checks::findings(&plan, &globset::GlobSet::empty(), &Default::default());
    let review = Review { plan, findings: Vec::new(), unused_allows: Vec::new() };
    let options = report::Options { strict: true, ..report::Options::default() };
    let (text, markdown) = (report::text(&review, &options), report::markdown(&review, &options));
    format!(
        "{text}{markdown}{}{findings:?}{:?}",
        crate::plan_file::tests::report(&review),
        review.plan
    )
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_template_against_itself_is_empty(template in template()) {
        let plan = world(template.clone(), template).last();
        prop_assert_eq!((plan.action, changes(&plan)), (StackAction::Unchanged, vec![]));
    }

    #[test]
    fn key_order_is_irrelevant((before, after) in pair()) {
        let expected = changes(&world(before.clone(), after.clone()).last());
        prop_assert_eq!(&changes(&world(reversed(&before), after.clone()).last()), &expected);
        prop_assert_eq!(&changes(&world(before.clone(), reversed(&after)).last()), &expected);
        prop_assert_eq!(world(reversed(&before), before).last().action, StackAction::Unchanged);
    }

    #[test]
    fn filling_in_an_unknown_never_changes_a_certain_answer(
        (mut before, mut after) in pair(),
        deployed in select(vec!["on", "a", "a,b", ""]),
        given in prop::option::of(select(vec!["on", "a", "b"])),
    ) {
        let plan = |before: &Json, after: &Json, value: &str| {
            let mut world = world(before.clone(), after.clone());
            set_parameter(&mut world, "Orders", value);
            world.request.steps[0].stack.parameters.extend(given.map(|given| ("In".into(), given.into())));
            if before["Resources"]["Last"]["Condition"].is_null() || deployed == "on" {
                world.physical_id("Orders", "Last", "id");
            }
            changes(&world.last())
        };
        let unknown = plan(&before, &after, "****");
        for template in [&mut before, &mut after] {
            template["Parameters"]["In"] = json!({"Type": "String"});
        }
        let known = plan(&before, &after, deployed);
        for name in ["R0", "R1", "R2", "Last"] {
            let of = |lines: &[String]| lines.iter().find(|line| line.ends_with(name)).cloned();
            match (of(&unknown), of(&known)) {
                (Some(doubt), known) if doubt.starts_with("update?") => {
                    prop_assert!(known.is_none_or(|known| known.starts_with("update")));
                }
                (Some(doubt), _) if doubt.contains('?') => {}
                (certain, known) => prop_assert_eq!(certain, known, "{} to {}", before["Resources"], after["Resources"]),
            }
        }
    }

    #[test]
    fn a_sensitive_value_never_reaches_a_report((before, after) in pair(), is_new in any::<bool>()) {
        let mut world = World::default();
        if !is_new {
            world.deploy("Orders", before);
        }
        world.want("Orders", after).parameters.insert("In".into(), format!("{SECRET},{SECRET}"));
        let reports = reports(&world);
        // The second is how the secret starts in Base64.
        prop_assert!(!reports.contains("hunter2") && !reports.contains("aHVudGVy"), "{}", reports);
    }

    #[test]
    fn no_template_makes_the_planner_panic(before in noisy_template(), after in noisy_template()) {
        let mut world = world(before, after.clone());
        world.want_child("self.json", after);
        match world.outcome() {
            Ok(_) => prop_assert!(reports(&world).contains("Orders")),
            Err(error) => prop_assert!(error.hint.is_some(), "{}", error),
        }
    }
}

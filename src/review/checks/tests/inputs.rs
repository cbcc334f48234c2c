//! Stale inputs, and what the planner ran into.

use super::*;
use crate::model::diagnostic::{Diagnostic, Importer};
use crate::model::plan::{ContextDecision, ContextEntry, ContextState, PropertyChange};
use crate::predict::fixture::World;
use crate::review::Code;

fn lookup(state: ContextState, pinned_in: Option<&str>) -> Found {
    let (before, after) = (Some("v1".into()), Some("v2".into()));
    let entry = ContextEntry {
        key: "ssm:parameterName=/tag".to_owned(),
        account: "1".to_owned(),
        region: "us-east-1".to_owned(),
        state,
        reason: Some("access denied".to_owned()),
        pinned_in: pinned_in.map(str::to_owned),
        moved: vec![PropertyChange { before, after, ..PropertyChange::default() }],
        stacks: vec!["Orders".to_owned()],
        preview: Vec::new(),
        decision: ContextDecision::Ask,
    };
    Found::of(&Plan { context: vec![entry], ..Plan::default() })
}

#[test]
fn a_lookup_is_reported_by_its_state() {
    let stale = ["stale-context ssm:parameterName=/tag"];
    lookup(ContextState::Stale, None)
        .are(&stale)
        .say("the cached value is v1 but the live one is v2")
        .say("--refresh-context");
    lookup(ContextState::Stale, Some("cdk.json")).say("pinned in cdk.json").never_say("--refresh");
    lookup(ContextState::Gone, None).are(&stale).say("is gone");
    lookup(ContextState::Moved, None).are(&stale).say("may have been built from it");
    lookup(ContextState::Unverified, None)
        .are(&["unverified ssm:parameterName=/tag"])
        .say("access denied");
    lookup(ContextState::Unused, None).are(&[]);
}

#[test]
fn a_parameter_is_stale_when_it_reads_a_name_that_no_template_gave() {
    let mut app = template(json!({}));
    app["Parameters"] =
        json!({"Tag": {"Type": "AWS::SSM::Parameter::Value<String>", "Default": "/new"}});
    let mut world = World::default();
    world.put_ssm("/old", Some("1"));
    world.put_ssm("/new", Some("1"));
    world.deploy("Orders", app.clone());
    world.want("Orders", app);
    Found::of(&world.plan()).are(&[]);

    world.stack("Orders").parameters.get_mut("Tag").unwrap().value = "/old".to_owned();
    Found::of(&world.plan())
        .are(&["stale-parameter Orders/Tag"])
        .say("keeps reading SSM /old, while the code says /new")
        .say("--parameters 'Orders:Tag=/new'");
}

#[test]
fn every_diagnostic_is_a_finding_with_its_facts() {
    let text = str::to_owned;
    let (address, name) = (|| text("Orders/Bystander"), || text("/a"));
    let importers = vec![Importer {
        stack: text("Shop"),
        in_app: true,
        lets_go: false,
        needs_producer_first: false,
    }];
    for (diagnostic, code, phrase) in [
        (
            Diagnostic::ParameterWithoutValue { address: address().into(), name: text("Size") },
            Code::WillFail,
            "--parameters Orders:Size=VALUE",
        ),
        (
            Diagnostic::SsmMissing { address: address().into(), name: name() },
            Code::WillFail,
            "SSM /a does not exist",
        ),
        (
            Diagnostic::SsmSecure { address: address().into(), name: name() },
            Code::WillFail,
            "SecureString",
        ),
        (
            Diagnostic::ExportInUse {
                export: text("X"),
                removed: false,
                certain: false,
                importers,
            },
            Code::Unverified,
            "X may change",
        ),
        (Diagnostic::ImportMissing { export: text("X") }, Code::WillFail, "it imports X"),
        (
            Diagnostic::OutputMissing {
                producer: text("Orders"),
                output: text("Url"),
                reader: text("Shop"),
            },
            Code::WillFail,
            "Shop reads the output Url",
        ),
        (Diagnostic::Status { status: "UPDATE_IN_PROGRESS".into() }, Code::WillFail, "wait"),
        (
            Diagnostic::Status { status: "UPDATE_ROLLBACK_FAILED".into() },
            Code::WillFail,
            "`cdk rollback Orders`",
        ),
        (Diagnostic::Protected, Code::WillFail, "termination protection"),
        (
            Diagnostic::ChangeSetFailed {
                reason: text("Validation failed."),
                details: vec![text("name taken")],
            },
            Code::WillFail,
            "Validation failed; name taken",
        ),
        (
            Diagnostic::Pending {
                address: address().into(),
                name: name(),
                version: 3,
                secure: true,
            },
            Code::Pending,
            "{{resolve:ssm-secure:/a:3}}",
        ),
        (
            Diagnostic::Unverified {
                address: address().into(),
                what: text("its effect"),
                why: text("denied"),
                may_hide_loss: false,
            },
            Code::Unverified,
            "its effect could not be checked: denied",
        ),
    ] {
        let mut plan = plan(json!({}), json!({}));
        plan.steps[0].diagnostics.push(diagnostic);
        let found = Found::of(&plan).say(phrase).0;
        assert_eq!(found.iter().map(|it| it.code()).collect::<Vec<_>>(), [code]);
        let is_typed = found[0].resource_type.as_deref() == Some("AWS::SNS::Topic");
        assert_eq!(is_typed, *found[0].address == address());
    }
}

//! Words the ways in which a fresh plan goes beyond an approved one.

use super::{brief, sanitize_line};
use crate::model::plan::{Action, PolicyAction, StackAction};
use crate::model::redacted::{Redacted, RedactedText};
use crate::review::compare::{Difference, DifferenceKind as Kind, Target};

/// One printable line for each difference.
pub fn differences(differences: &[Difference]) -> Vec<String> {
    let line = |it: &Difference| sanitize_line(&format!("{}: {}", it.address, words(&it.kind)));
    differences.iter().map(line).collect()
}

fn words(kind: &Kind) -> String {
    match kind {
        Kind::StepLeftOut => "was reviewed, and is not part of this deploy".into(),
        Kind::StepNotReviewed => "is not in the reviewed plan".into(),
        Kind::OtherTarget { target, then, now } => {
            let target = match target {
                Target::Account => "account",
                Target::Region => "region",
                Target::StackName => "stack name",
            };
            format!("{target} was {then}, and is now {now}")
        }
        Kind::CreatedSinceReview => "the stack was created after the review".into(),
        Kind::DeletedSinceReview => "the stack was deleted after the review".into(),
        Kind::DeployedSinceReview => "the stack was deployed again after the review".into(),
        Kind::InputChanged { name, then, now } => {
            let [then, now] = brief(then, now.as_deref().unwrap_or("known after deploy"));
            format!("{name} was {then}, and is now {now}")
        }
        Kind::MaskedInputChanged { name } => format!("{name} has another value, which is masked"),
        Kind::InputAdded { name } => format!("{name} was not part of the reviewed plan"),
        Kind::InputDropped { name } => format!("{name} is no longer used"),
        Kind::StackAction(action) => {
            let participle = match action {
                StackAction::Unchanged => "left as it is",
                StackAction::Create => "created",
                StackAction::Update => "updated",
                StackAction::Delete => "deleted",
                StackAction::Recreate => "deleted and created again",
            };
            format!("the stack would now be {participle}")
        }
        Kind::Setting { setting, key, now } => {
            let key = key.as_ref().map(|key| format!(" {key}")).unwrap_or_default();
            format!("{}{key} would now {}", setting.label(), outcome(now))
        }
        Kind::Output { name, now } => format!("output {name} would now {}", outcome(now)),
        Kind::Resource { then, now, certain } => {
            let verb = if *certain { "would" } else { "may" };
            let then = then.map_or("stay as it is".into(), |it| format!("be {}", participle(it)));
            format!("{verb} now be {}, and was to {then}", participle(*now))
        }
        Kind::Property { path, then: Some(then), now: Some(now) } => {
            let [then, now] = brief(&then.to_text(), &now.to_text());
            format!("{path} was to become {then}, and would now become {now}")
        }
        Kind::Property { path, now, .. } => {
            format!("{path} would now {}", outcome(&now.as_ref().map(Redacted::to_text)))
        }
        Kind::MaskedProperty { path } => {
            format!("{path} would now become another value, which is masked")
        }
        Kind::UnknownProperty { path } => format!("{path} would now change"),
        Kind::WiderAccess => "would now widen permissions or network access".into(),
        Kind::NewFinding(finding) => {
            format!("new finding {}: {}", finding.code(), super::message(finding))
        }
    }
}

fn outcome(value: &Option<RedactedText>) -> String {
    value.as_ref().map_or("be removed".into(), |value| format!("become {}", brief("", value)[1]))
}

fn participle(action: (Action, PolicyAction)) -> &'static str {
    match action {
        (Action::Create, _) => "created",
        (Action::Import, _) => "imported",
        (Action::Update, _) => "updated in place",
        (Action::Replace, PolicyAction::Deleted) => "replaced",
        (Action::Replace, PolicyAction::Snapshotted) => "replaced after a snapshot",
        (Action::Replace, PolicyAction::Retained) => "replaced with the old one retained",
        (Action::Delete, PolicyAction::Deleted) => "deleted",
        (Action::Delete, PolicyAction::Snapshotted) => "deleted after a snapshot",
        (Action::Delete, PolicyAction::Retained) => "orphaned",
    }
}

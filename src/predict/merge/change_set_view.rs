//! What a change set says, sorted into what it knew and what it could not resolve.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value as Json;

use crate::model::change_set::{ChangeSet, Detail, Outcome, ResourceChange};
use crate::model::plan::{Action, Impact, PolicyAction};
use crate::model::state::DeployedParameter;
use crate::predict::inputs::parameters::HIDDEN;
use crate::predict::resolve::nested::unsigned;
use crate::template::placeholders::REFERENCE_START;
use crate::template::{Template, calls};
use crate::value::Value;
use crate::value::compare::{Comparison, compare};

/// What a nested change set has in place of a value from its parent's other resources.
const PLACEHOLDER: &str = "{{IntrinsicFunction:";
pub const UNLISTED: &str = "NoModification";
const UNRESOLVED: [&str; 2] = ["{{changeSet:KNOWN_AFTER_APPLY}}", PLACEHOLDER];
const UNREADABLE: [&str; 3] = ["(Truncated-Signature):", HIDDEN, REFERENCE_START];

/// A change set that CloudFormation finished. With no change set inside, it says "nothing changes".
#[derive(Default)]
pub struct ChangeSetView<'a> {
    change_set: Option<&'a ChangeSet>,
    entries: HashMap<&'a str, &'a ResourceChange>,
    /// Some parameter was a placeholder, so any of its conclusions may be false.
    pub has_placeholders: bool,
    /// The whole deploy is empty and nothing upstream moves, so CloudFormation will do nothing.
    pub is_final: bool,
}

/// A change set's word on one property or attribute.
#[derive(Default)]
pub struct ReportedChange<'a> {
    pub details: Vec<&'a Detail>,
    pub before: Option<Value>,
    pub after: Option<Value>,
    is_unresolved: bool,
    /// It reports an edit or a new parameter value, not the mere chance of one.
    is_definite: bool,
    /// It reports an edit that no parameter accounts for.
    is_edited: bool,
}

impl<'a> ChangeSetView<'a> {
    pub fn new(change_set: &'a ChangeSet, is_final: bool) -> Option<Self> {
        let entries =
            change_set.changes.iter().map(|entry| (entry.logical_id.as_str(), entry)).collect();
        let has_placeholders =
            change_set.parameters.values().any(|parameter| parameter.value.contains(PLACEHOLDER));
        let view = Self { change_set: Some(change_set), entries, has_placeholders, is_final };
        (!matches!(change_set.outcome, Outcome::Failed { .. })).then_some(view)
    }

    pub fn entry(&self, logical_id: &str) -> Option<&'a ResourceChange> {
        self.entries.get(logical_id).copied()
    }

    /// Its word on whether a resource comes, stays or goes, unless it cannot be trusted with that.
    pub fn action(&self, logical_id: &str) -> Option<&'a str> {
        let listed = self.entry(logical_id).map_or(UNLISTED, |entry| entry.action.as_str());
        (!self.has_placeholders && listed != "Dynamic").then_some(listed)
    }

    pub fn entries(&self) -> &'a [ResourceChange] {
        self.change_set.map_or(&[], |change_set| &change_set.changes)
    }

    /// `None` when the nested stack is listed without a change set that could be made.
    pub fn child(&self, logical_id: &str) -> Option<Self> {
        match self.entry(logical_id) {
            Some(entry) => Self::new(entry.child.as_deref()?, false).map(|child| Self {
                has_placeholders: child.has_placeholders || self.has_placeholders,
                ..child
            }),
            None => Some(Self {
                is_final: self.is_final,
                has_placeholders: self.has_placeholders,
                ..Self::default()
            }),
        }
    }

    pub fn parameters(&self) -> Option<&'a BTreeMap<String, DeployedParameter>> {
        self.change_set.map(|change_set| &change_set.parameters)
    }

    pub fn processed_template(&self) -> Option<Arc<Template>> {
        self.change_set?.processed_template.clone()
    }

    /// A placeholder leaves no trace in the branch or item that it picks, or once it is encoded.
    pub fn distorts(&self, expression: &Json) -> bool {
        let hides_it = |function: &&str| !calls(expression, function).is_empty();
        self.has_placeholders
            && ["Fn::If", "Fn::FindInMap", "Fn::Select", "Fn::Base64"].iter().any(hides_it)
    }

    /// `expression` is the field's text in the new template.
    pub fn reported(
        &self,
        logical_id: &str,
        field: &str,
        is_property: bool,
        expression: &Json,
    ) -> ReportedChange<'a> {
        let Some(entry) = self.entry(logical_id) else { return ReportedChange::default() };
        let details: Vec<_> = entry
            .details
            .iter()
            .filter(|detail| field_of(detail) == Some((field, is_property)))
            .collect();
        let pick = |context: &'a Option<Json>| {
            context.as_ref().map(|context| {
                if is_property { &context["Properties"][field] } else { &context[field] }
            })
        };
        let (before, after) = (pick(&entry.before), pick(&entry.after));
        let readable = |json: Option<&Json>| {
            json.filter(|json| !holds(json, &UNRESOLVED) && !holds(json, &UNREADABLE))
                .map(|json| unsigned(Value::literal(json)))
        };
        // A new name for the same value from another stack is reported as an edit.
        let reads_elsewhere = ["Fn::ImportValue", "Fn::GetStackOutput"]
            .iter()
            .any(|function| !calls(expression, function).is_empty());
        let is_direct = |detail: &&Detail| {
            detail.evaluation.as_deref() != Some("Dynamic")
                && matches!(
                    detail.source.as_deref(),
                    None | Some("DirectModification" | "ParameterReference")
                )
        };
        let has_source =
            |source| details.iter().any(|detail| detail.source.as_deref() == Some(source));
        ReportedChange {
            is_edited: has_source("DirectModification") && !has_source("ParameterReference"),
            is_definite: !self.has_placeholders
                && !reads_elsewhere
                && details.iter().any(is_direct),
            is_unresolved: after.is_some_and(|after| holds(after, &UNRESOLVED)),
            before: readable(before),
            after: readable(after).filter(|_| !self.distorts(expression)),
            details,
        }
    }
}

impl ReportedChange<'_> {
    pub fn is_silent(&self) -> bool {
        self.details.is_empty()
    }

    /// Whether the change set knows that the field changes, given what the evaluator found.
    pub fn confirms(&self, evaluated: Comparison) -> bool {
        if evaluated == Comparison::EqualUnlessNonAscii && self.is_edited {
            return true;
        }
        !self.is_silent()
            && match self.before.as_ref().zip(self.after.as_ref()) {
                Some((before, after)) if compare(before, after) == Comparison::Different => true,
                Some(_) => self.is_definite && evaluated != Comparison::Equal,
                None => {
                    self.is_definite
                        && (!self.is_unresolved || evaluated == Comparison::EqualUnlessNonAscii)
                }
            }
    }

    /// The worst of the details: for one property, AWS may give several.
    pub fn impact(&self) -> Impact {
        let impact = |detail: &&Detail| match detail.requires_recreation.as_deref() {
            Some("Always") => Impact::Replaces,
            Some("Conditionally") => Impact::MayReplace,
            _ => Impact::InPlace,
        };
        self.details.iter().map(impact).max().unwrap_or_default()
    }
}

/// The property (`true`) or resource attribute that a detail is about.
pub fn field_of(detail: &Detail) -> Option<(&str, bool)> {
    match detail.attribute.as_str() {
        "Properties" => Some((detail.name.as_deref()?, true)),
        "Tags" => Some(("Tags", true)),
        attribute => Some((attribute, false)),
    }
}

impl ResourceChange {
    /// `Replacement` is noise on anything but a modification.
    pub fn impact(&self) -> Impact {
        match self
            .replacement
            .as_deref()
            .filter(|_| !matches!(&*self.action, "Add" | "Import" | "Remove"))
        {
            Some("True") => Impact::Replaces,
            Some("Conditional") => Impact::MayReplace,
            _ => Impact::InPlace,
        }
    }

    /// The action, and whether it is certain.
    pub fn verdict(&self) -> (Action, bool) {
        match (self.action.as_str(), self.impact()) {
            ("Add", _) => (Action::Create, true),
            ("Import", _) => (Action::Import, true),
            ("Remove", _) => (Action::Delete, true),
            (_, Impact::Replaces) => (Action::Replace, true),
            // `Dynamic` is an action that CloudFormation cannot tell yet.
            (_, Impact::MayReplace) | ("Dynamic", _) => (Action::Replace, false),
            (_, Impact::InPlace) => (Action::Update, true),
        }
    }

    pub fn fate(&self) -> Option<PolicyAction> {
        match self.policy_action.as_deref()?.trim_start_matches("ReplaceAnd") {
            "Delete" => Some(PolicyAction::Deleted),
            "Snapshot" => Some(PolicyAction::Snapshotted),
            "Retain" => Some(PolicyAction::Retained),
            _ => None,
        }
    }
}

fn holds(json: &Json, marks: &[&str]) -> bool {
    match json {
        Json::String(text) => marks.iter().any(|mark| text.contains(mark)),
        Json::Array(items) => items.iter().any(|item| holds(item, marks)),
        Json::Object(fields) => fields.values().any(|field| holds(field, marks)),
        _ => false,
    }
}

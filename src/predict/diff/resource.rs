//! One resource that is on both sides: what changes in it, and whether that replaces it.
//!
//! This is where the two witnesses meet, field by field. A change set's alarm is cleared only
//! where the evaluator proves the field equal.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::values::{Leaf, Node, leaves};
use crate::model::diagnostic::Diagnostic;
use crate::model::plan::{Action, Change, Impact, PropertyChange, Resource};
use crate::model::policy_action;
use crate::predict::merge::change_set_view::{ChangeSetView, ReportedChange, UNLISTED, field_of};
use crate::predict::merge::replacement::ReplacementEvidence;
use crate::predict::predictor::Predictor;
use crate::resources::{self, Edit};
use crate::template::as_call;
use crate::value::Value;
use crate::value::cause::{Cause, Chain, add_chains};
use crate::value::compare::{Comparison, compare};

/// The types whose physical id ends with their custom name, after this separator if any.
const NAME_IN_PHYSICAL_ID: &[(&str, Option<char>)] = &[
    ("AWS::DynamoDB::Table", None),
    ("AWS::ECR::Repository", None),
    ("AWS::IAM::Role", None),
    ("AWS::Kinesis::Stream", None),
    ("AWS::Lambda::Function", None),
    ("AWS::Logs::LogGroup", None),
    ("AWS::S3::Bucket", None),
    ("AWS::SNS::Topic", Some(':')),
    ("AWS::SQS::Queue", Some('/')),
    ("AWS::SSM::Parameter", None),
];

const HIDDEN_EDIT: &str = "CloudFormation returns its deployed template with `?` for non-ASCII \
    text, and only a change set shows an edit to that text";
const OVERRULED: &str = "the change set says so, although the value that it names stays the same";

pub struct Pair<'a> {
    pub old: &'a Resource,
    pub new: &'a Resource,
    pub old_text: &'a Json,
    pub new_text: &'a Json,
    pub update_policy: &'a Value,
    pub view: Option<&'a ChangeSetView<'a>>,
}

#[derive(Default)]
pub struct ResourceDiff {
    pub change: Change,
    /// The top-level properties that change.
    pub properties: Vec<String>,
    /// Why it is replaced, or else why it is updated.
    pub chains: Vec<Chain>,
    /// The change set does not say what changes in it.
    pub is_unexplained: bool,
}

impl Predictor<'_> {
    /// `None` if nothing happens to the resource.
    pub fn diff_resource(&self, pair: &Pair) -> Option<ResourceDiff> {
        let (old, new) = (pair.old, pair.new);
        let entry = pair.view.and_then(|view| view.entry(&new.logical_id));
        let mut fields: BTreeSet<(bool, &str)> =
            ["DeletionPolicy", "Metadata", "UpdateReplacePolicy"].map(|name| (true, name)).into();
        fields.extend(
            old.properties
                .fields()
                .chain(new.properties.fields())
                .map(|(name, _)| (false, name.as_str())),
        );
        fields.extend(
            entry
                .iter()
                .flat_map(|entry| &entry.details)
                .filter_map(field_of)
                .map(|(name, is_property)| (!is_property, name)),
        );

        let (mut revision, mut evidence) =
            (ResourceDiff::default(), ReplacementEvidence::default());
        for (is_attribute, name) in fields {
            self.diff_field(pair, name, !is_attribute, &mut revision, &mut evidence);
        }
        let is_opaque = |resource: &Resource| resource.properties.may_be_absent();
        if (is_opaque(old) || is_opaque(new))
            && compare(&old.properties, &new.properties).may_differ()
        {
            let leaf = Leaf {
                certain: false,
                ..Leaf::whole("Properties", old.properties.clone(), new.properties.clone())
            };
            revision.change.properties.extend(leaf.shown());
            evidence.unlisted = evidence.unlisted.max(Impact::MayReplace);
        }
        let is_retyped = old.resource_type != new.resource_type;
        let retagged =
            evidence.retagged || (self.tags_move && resources::is_taggable(&new.resource_type));
        // That it stays was settled before: a placeholder had switched its condition.
        let comes_or_goes = entry.is_some_and(|entry| matches!(&*entry.action, "Add" | "Remove"));
        evidence.cleared_any |= comes_or_goes;
        let is_unexplained = entry.is_some_and(|entry| {
            entry.details.iter().all(|detail| field_of(detail).is_none())
                && entry.action != UNLISTED
                && !comes_or_goes
                // A nested stack is listed whenever its parent is updated.
                && (new.resource_type != resources::NESTED_STACK || entry.impact() != Impact::InPlace)
        });
        if retagged && pair.view.is_none() && may_replace(pair, "Tags", &Value::text("")) {
            evidence.by_stack_tags = Impact::MayReplace;
        }
        // Placeholders raise such alarms by the hundred, and are known to be false.
        let overrules_replacement = evidence.cleared_any
            && entry.is_some_and(|entry| entry.impact() == Impact::Replaces)
            && pair.view.is_some_and(|view| !view.has_placeholders);
        (evidence.is_unexplained, revision.is_unexplained) = (is_unexplained, is_unexplained);
        if revision.change.properties.is_empty() && !is_retyped && !retagged && !is_unexplained {
            if evidence.cleared_any && new.resource_type != resources::NESTED_STACK {
                self.ledger().cleared.push(new.address.clone());
            }
            if overrules_replacement {
                self.unverified_replacement(pair, OVERRULED);
            }
            return None;
        }
        if retagged {
            revision.properties.push("Tags".to_owned());
            revision.change.causes.push(Cause::StackTags);
        }
        let impact = if is_retyped {
            Impact::Replaces
        } else if resources::is_known(&new.resource_type) {
            evidence.weigh(entry, &mut revision.change.notes)
        } else {
            if pair.view.is_none() {
                let why = format!(
                    "cdkx has no rules for {}, and there is no change set",
                    new.resource_type
                );
                self.unverified_changes(&new.address, "whether it is replaced".to_owned(), &why);
            }
            evidence.of_change_set(entry)
        };
        let impact = impact.max(evidence.by_stack_tags);
        if overrules_replacement && impact == Impact::InPlace {
            self.unverified_replacement(pair, OVERRULED);
        }
        let change = &mut revision.change;
        change.action = if impact == Impact::InPlace { Action::Update } else { Action::Replace };
        change.certain = match impact {
            Impact::InPlace => evidence.is_certain || retagged || is_unexplained,
            impact => impact == Impact::Replaces,
        };
        if change.action == Action::Replace {
            change.fate = Some(
                entry
                    .and_then(|entry| entry.fate())
                    .unwrap_or_else(|| policy_action::of_replacement(old, new)),
            );
        }
        let worst = change.properties.iter().map(|property| property.impact).max();
        for property in change.properties.iter().filter(|property| Some(property.impact) == worst) {
            add_chains(&mut revision.chains, &property.chains);
        }
        if revision.chains.is_empty() {
            let cause = if is_retyped {
                Cause::Code
            } else if retagged {
                Cause::StackTags
            } else {
                Cause::ChangeSet { entity: None }
            };
            change.causes.push(cause.clone());
            revision.chains.push(vec![cause]);
        }
        Some(revision)
    }

    fn diff_field(
        &self,
        pair: &Pair,
        name: &str,
        is_property: bool,
        revision: &mut ResourceDiff,
        evidence: &mut ReplacementEvidence,
    ) {
        let node = |resource, text| field(resource, text, name, is_property);
        let (mut before, after) = (node(pair.old, pair.old_text), node(pair.new, pair.new_text));
        let mut comparison = compare(before.value, after.value);
        let reported = pair
            .view
            .map(|view| view.reported(&pair.new.logical_id, name, is_property, after.text))
            .unwrap_or_default();
        // Most metadata is cdk's own, which the evaluator leaves out.
        if comparison == Comparison::Equal && (reported.is_silent() || name == "Metadata") {
            return;
        }
        let hide = |value: Value| {
            let named = self
                .ctx
                .secrets
                .mark_properties(
                    &pair.new.address,
                    &pair.new.resource_type,
                    Value::map([(name.to_owned(), value)]),
                )
                .get(name)
                .clone();
            // The change set's values do not tell which inputs they were built from.
            let is_secret =
                |it: &Value| it.holds_sensitive() || (it.holds_masked() && !named.holds_masked());
            if is_secret(before.value) || is_secret(after.value) {
                named.marked_sensitive()
            } else {
                named
            }
        };
        let (said_before, said_after) =
            (reported.before.clone().map(hide), reported.after.clone().map(hide));
        let recovered = said_before
            .clone()
            .filter(|said| !said.is_absent() || before.value.may_be_absent())
            .or_else(|| deployed_name(pair.old, name).map(hide));
        if let Some(recovered) = recovered
            .as_ref()
            .filter(|_| comparison == Comparison::Unknown && !before.value.is_known())
            && compare(recovered, after.value) != Comparison::Unknown
        {
            before.value = recovered;
            comparison = compare(recovered, after.value);
        }
        let is_drift =
            self.desired.reverts_drift && !reported.is_silent() && !comparison.may_differ();
        let confirmed = is_drift || reported.confirms(comparison);
        let mut found = if comparison.may_differ() {
            // The map has the causes of the properties that dropped out of it.
            let inherits =
                after.value.is_absent() || as_call(&pair.new_text["Properties"]).is_some();
            leaves(name, before, after, if inherits { &pair.new.properties.causes } else { &[] })
        } else {
            Vec::new()
        };
        match comparison {
            Comparison::Different => {}
            Comparison::Unknown if confirmed => {
                found.iter_mut().for_each(|leaf| leaf.certain = true)
            }
            Comparison::Unknown => {
                if let Some(view) =
                    pair.view.filter(|view| reported.is_silent() && !view.distorts(after.text))
                {
                    found.retain(|leaf| !view.is_final && is_out_of_sight(leaf));
                }
            }
            _ if name == "Tags" && !reported.is_silent() && self.tags_move => {
                evidence.retagged = true;
                evidence.by_stack_tags = reported.impact();
                return;
            }
            _ if confirmed => {
                found = self.witnessed_leaves(
                    name,
                    &reported,
                    (said_before, said_after),
                    (before, after),
                    comparison,
                )
            }
            Comparison::EqualUnlessNonAscii => {
                self.ledger().has_lookalikes = true;
                if is_property && pair.view.is_none() && may_replace(pair, name, after.value) {
                    self.unverified_replacement(pair, HIDDEN_EDIT);
                }
            }
            Comparison::Equal => {}
        }
        if found.is_empty() {
            evidence.cleared_any |= !reported.is_silent();
            return;
        }
        evidence.witnessed = evidence.witnessed.max(reported.impact());
        evidence.confirmed |=
            reported.impact() != Impact::InPlace && found.iter().any(|leaf| leaf.certain);
        revision.properties.extend(is_property.then(|| name.to_owned()));
        for mut leaf in found {
            let impact = if is_property {
                impact_of(pair, &leaf, &reported, &mut revision.change.notes)
            } else {
                Impact::InPlace
            };
            let opinion =
                if reported.is_silent() { &mut evidence.unlisted } else { &mut evidence.listed };
            *opinion = impact.max(*opinion);
            evidence.is_certain |= leaf.certain;
            if leaf.edited {
                add_chains(&mut leaf.chains, &self.edit_causes(&pair.new.address));
            }
            let shown = leaf.shown().into_iter();
            revision.change.properties.extend(shown.map(|change| PropertyChange {
                impact,
                chains: leaf.chains.clone(),
                ..change
            }));
        }
    }

    fn unverified_replacement(&self, pair: &Pair, why: &'static str) {
        self.diagnostic(Diagnostic::UnverifiedReplacement {
            address: pair.new.address.clone(),
            why,
        });
    }

    /// A change that only the change set sees.
    fn witnessed_leaves(
        &self,
        name: &str,
        reported: &ReportedChange,
        said: (Option<Value>, Option<Value>),
        evaluated: (Node, Node),
        comparison: Comparison,
    ) -> Vec<Leaf> {
        let (before, after) = (
            said.0.unwrap_or_else(|| evaluated.0.value.clone()),
            said.1.unwrap_or_else(|| evaluated.1.value.clone()),
        );
        let node = |value| Node { value, text: &Json::Null };
        let mut found = leaves(name, node(&before), node(&after), &[]);
        if found.is_empty() {
            found.push(Leaf::whole(name, before.clone(), after.clone()));
        }
        // Behind GetTemplate's `?`s is an ordinary edit.
        if comparison != Comparison::EqualUnlessNonAscii {
            let entity = reported.details.iter().find_map(|detail| detail.causing_entity.clone());
            for leaf in &mut found {
                (leaf.edited, leaf.chains) =
                    (false, vec![vec![Cause::ChangeSet { entity: entity.clone() }]]);
            }
        }
        found
    }
}

fn field<'a>(resource: &'a Resource, text: &'a Json, name: &str, is_property: bool) -> Node<'a> {
    let value = match name {
        _ if is_property => {
            return Node { value: resource.properties.get(name), text: &text["Properties"][name] };
        }
        "DeletionPolicy" => &resource.deletion_policy,
        "UpdateReplacePolicy" => &resource.update_replace_policy,
        "Metadata" => &resource.metadata,
        _ => Value::absent(),
    };
    Node { value, text: &text[name] }
}

/// Whether the resource can be replaced by an edit somewhere inside a property with this `value`.
fn may_replace(pair: &Pair, property: &str, value: &Value) -> bool {
    let edit = Edit {
        keys: &[property],
        before: Value::absent(),
        after: value,
        old_properties: &pair.old.properties,
        new_properties: &pair.new.properties,
        update_policy: pair.update_policy,
    };
    resources::effect(&pair.new.resource_type, &edit).impact != Impact::InPlace
}

fn impact_of(
    pair: &Pair,
    leaf: &Leaf,
    reported: &ReportedChange,
    notes: &mut Vec<String>,
) -> Impact {
    let keys: Vec<_> = leaf.keys.iter().map(String::as_str).collect();
    let edit = Edit {
        keys: &keys,
        before: &leaf.before,
        after: &leaf.after,
        old_properties: &pair.old.properties,
        new_properties: &pair.new.properties,
        update_policy: pair.update_policy,
    };
    let effect = resources::effect(&pair.new.resource_type, &edit);
    if let Some(note) = effect.note.filter(|note| !notes.iter().any(|known| known == note)) {
        notes.push(note.to_owned());
    }
    let impact = match reported.impact() {
        reported if !resources::is_known(&pair.new.resource_type) => reported,
        // The table lacks flags, so only a rule overrules the change set's `Conditionally`.
        Impact::MayReplace if !resources::has_rule(&pair.new.resource_type, &keys) => {
            effect.impact.max(Impact::MayReplace)
        }
        _ => effect.impact,
    };
    if leaf.certain { impact } else { impact.min(Impact::MayReplace) }
}

/// Whether it depends on what a change set does not see: another stack, an SSM reference, or what
/// a resource will be once it has changed.
fn is_out_of_sight(leaf: &Leaf) -> bool {
    comes_from_elsewhere(&leaf.chains)
        || leaf.chains.iter().flatten().any(|cause| matches!(cause, Cause::Resource { .. }))
}

pub fn comes_from_elsewhere(chains: &[Chain]) -> bool {
    chains.iter().flatten().any(|cause| matches!(cause, Cause::Stack { .. } | Cause::Ssm { .. }))
}

/// The deployed value of a name property, read off the physical id.
fn deployed_name(old: &Resource, property: &str) -> Option<Value> {
    let (_, separator) = NAME_IN_PHYSICAL_ID
        .iter()
        .find(|(resource_type, _)| *resource_type == old.resource_type)?;
    let physical_id = old
        .reference
        .as_text()
        .filter(|_| resources::name_property(&old.resource_type) == Some(property))?;
    let name =
        separator.and_then(|separator| physical_id.rsplit(separator).next()).unwrap_or(physical_id);
    // With no name in the template, the physical id holds a generated one.
    (!old.properties.get(property).may_be_absent()).then(|| Value::text(name))
}

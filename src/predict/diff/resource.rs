//! One resource that is on both sides: what changes in it, and whether that replaces it.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::record::Recorder;
use super::values::{Leaf, Node};
use crate::model::diagnostic::Diagnostic;
use crate::model::plan::{Action, Change, Impact, PropertyChange, Resource};
use crate::model::policy_action;
use crate::predict::merge;
use crate::predict::merge::change_set_view::{ChangeSetView, Field, field_of};
use crate::predict::merge::field::{Merged, Predicted};
use crate::predict::merge::resource::FieldVerdict;
use crate::resources::{self, Edit};
use crate::template::as_call;
use crate::value::Value;
use crate::value::cause::{Cause, Chain, add_chains};
use crate::value::compare::{Comparison, compare};

const HIDDEN_EDIT: &str = "CloudFormation returns its deployed template with `?` for non-ASCII \
    text, and only a change set shows an edit to that text";
const OVERRULED: &str = "the change set says so, although the value that it names stays the same";

/// A resource on both sides, with its declarations.
pub struct Pair<'a> {
    pub old: &'a Resource,
    pub new: &'a Resource,
    pub old_text: &'a Json,
    pub new_text: &'a Json,
    pub update_policy: &'a Value,
    pub view: Option<&'a ChangeSetView<'a>>,
    pub stack_tags_change: bool,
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

impl Pair<'_> {
    /// `None` if nothing happens to the resource.
    pub fn diff(&self, recorder: &mut Recorder) -> Option<ResourceDiff> {
        let Self { old, new, view, .. } = *self;
        let mut diff = ResourceDiff::default();
        let verdicts = self.diff_fields(recorder, &mut diff);
        let merged = merge::resource::merge(old, new, &verdicts, view);
        let is_retyped = old.resource_type != new.resource_type;
        if merged.change.is_some()
            && !is_retyped
            && view.is_none()
            && !resources::of(&new.resource_type).is_known
        {
            let why =
                format!("cdkx has no rules for {}, and there is no change set", new.resource_type);
            recorder.diagnostics.unverified_changes(&new.address, "whether it is replaced", &why);
        }
        if merged.overrules_replacement {
            recorder.diagnostics.add(self.unverified_replacement(OVERRULED));
        }
        let Some(verdict) = merged.change else {
            if merged.disproves_a_change && new.resource_type != resources::NESTED_STACK {
                recorder.diff.cleared.push(new.address.to_string());
            }
            return None;
        };

        let change = &mut diff.change;
        if verdict.is_retagged {
            diff.properties.push("Tags".to_owned());
            change.causes.push(Cause::StackTags);
        }
        change.notes.extend(verdict.disagreement);
        (change.certain, diff.is_unexplained) = (verdict.certain, verdict.is_unexplained);
        if verdict.impact != Impact::InPlace {
            let reported = view.and_then(|view| view.entry(&new.logical_id)?.old_resource());
            change.action = Action::Replace;
            change.policy_action =
                Some(reported.unwrap_or_else(|| policy_action::of_replacement(old, new)));
        }
        let worst = change.properties.iter().map(|property| property.impact).max();
        for property in change.properties.iter().filter(|property| Some(property.impact) == worst) {
            add_chains(&mut diff.chains, &property.chains);
        }
        if diff.chains.is_empty() {
            let cause = match (is_retyped, verdict.is_retagged) {
                (true, _) => Cause::Code,
                (_, true) => Cause::StackTags,
                _ => Cause::ChangeSet { entity: None },
            };
            change.causes.push(cause.clone());
            diff.chains.push(vec![cause]);
        }
        Some(diff)
    }

    /// Adds the changed properties to `diff`.
    fn diff_fields(&self, recorder: &mut Recorder, diff: &mut ResourceDiff) -> Vec<FieldVerdict> {
        let Self { old, new, view, .. } = *self;
        let attributes =
            ["DeletionPolicy", "Metadata", "UpdateReplacePolicy"].map(Field::Attribute);
        let properties = old.properties.fields().chain(new.properties.fields());
        let entry = view.and_then(|view| view.entry(&new.logical_id));
        let reported = entry.iter().flat_map(|entry| &entry.details).filter_map(field_of);
        let fields: BTreeSet<_> = properties
            .map(|(name, _)| Field::Property(name))
            .chain(attributes)
            .chain(reported)
            .collect();
        let mut verdicts: Vec<_> =
            fields.into_iter().filter_map(|field| self.diff_field(field, recorder, diff)).collect();
        // `Properties` as a whole is unknown, as under an `Fn::If` on a NoEcho value.
        if (old.properties.may_be_absent() || new.properties.may_be_absent())
            && compare(&old.properties, &new.properties).may_differ()
        {
            let whole = Leaf::whole("Properties", old.properties.clone(), new.properties.clone());
            diff.change.properties.extend(Leaf { certain: false, ..whole }.shown());
            verdicts.push(FieldVerdict::Changed {
                impact: Impact::MayReplace,
                reported: None,
                certain: false,
            });
        }
        if self.stack_tags_change && resources::of(&new.resource_type).is_taggable {
            let may_replace = view.is_none() && self.may_replace("Tags", &Value::text(""));
            verdicts.push(FieldVerdict::StackTags(if may_replace {
                Impact::MayReplace
            } else {
                Impact::InPlace
            }));
        }
        verdicts
    }

    fn diff_field(
        &self,
        field: Field,
        recorder: &mut Recorder,
        diff: &mut ResourceDiff,
    ) -> Option<FieldVerdict> {
        let (ctx, name, is_property) =
            (recorder.ctx, field.name(), matches!(field, Field::Property(_)));
        let (mut before, after) =
            (node(self.old, self.old_text, field), node(self.new, self.new_text, field));
        let mut comparison = compare(before.value, after.value);
        let mut reported = self
            .view
            .map(|view| view.reported(&self.new.logical_id, field, after.text))
            .unwrap_or_default();
        // Most metadata is cdk's own, which the evaluator leaves out.
        if comparison == Comparison::Equal && (!reported.is_listed() || name == "Metadata") {
            return None;
        }
        let evaluated = [before.value, after.value];
        let mask = |value: Value| {
            let Resource { address, resource_type, .. } = self.new;
            let named = Value::map([(name.to_owned(), value)]);
            let named =
                ctx.secrets.mark_properties(address, resource_type, named).get(name).clone();
            // The change set's values do not tell which inputs they were built from.
            let is_secret =
                |it: &&Value| it.holds_sensitive() || (it.holds_masked() && !named.holds_masked());
            if evaluated.iter().any(is_secret) { named.marked_sensitive() } else { named }
        };
        (reported.before, reported.after) =
            (reported.before.take().map(mask), reported.after.take().map(mask));
        // A deployed value that the evaluator cannot know may be in the change set, or in the id.
        let recovered = (reported.before.clone())
            .filter(|said| !said.is_absent() || before.value.may_be_absent())
            .or_else(|| deployed_name(self.old, name).map(mask));
        if let Some(recovered) = &recovered
            && comparison == Comparison::Unknown
            && !before.value.is_known()
            && compare(recovered, after.value) != Comparison::Unknown
        {
            before.value = recovered;
            comparison = compare(recovered, after.value);
        }
        // The map has the causes of the properties that dropped out of it.
        let inherits = after.value.is_absent() || as_call(&self.new_text["Properties"]).is_some();
        let predicted = Predicted {
            name,
            before,
            after,
            comparison,
            inherited: if inherits { &self.new.properties.causes } else { &[] },
            stack_tags_change: self.stack_tags_change,
            reverts_drift: ctx.desired.reverts_drift,
        };
        let cleared = reported.is_listed().then_some(FieldVerdict::Cleared);
        let found = match merge::field::merge(&predicted, &reported) {
            Merged::Changed(found) => found,
            Merged::StackTags => return Some(FieldVerdict::StackTags(reported.impact())),
            Merged::Same => return cleared,
            Merged::SameUnlessNonAscii => {
                recorder.diff.may_hide_non_ascii_edit = true;
                if is_property && self.view.is_none() && self.may_replace(name, after.value) {
                    recorder.diagnostics.add(self.unverified_replacement(HIDDEN_EDIT));
                }
                return cleared;
            }
        };
        diff.properties.extend(is_property.then(|| name.to_owned()));
        let (mut worst, certain) = (Impact::InPlace, found.iter().any(|leaf| leaf.certain));
        for mut leaf in found {
            let impact = match is_property {
                true => self.impact(&leaf, reported.impact(), &mut diff.change.notes),
                false => Impact::InPlace,
            };
            worst = worst.max(impact);
            if leaf.edited {
                add_chains(&mut leaf.chains, &ctx.edit_causes(&self.new.address));
            }
            let complete =
                |change| PropertyChange { impact, chains: leaf.chains.clone(), ..change };
            diff.change.properties.extend(leaf.shown().into_iter().map(complete));
        }
        let reported = reported.is_listed().then(|| reported.impact());
        Some(FieldVerdict::Changed { impact: worst, reported, certain })
    }

    fn unverified_replacement(&self, why: &'static str) -> Diagnostic {
        Diagnostic::UnverifiedReplacement { address: self.new.address.clone(), why }
    }

    /// What the type's rules say of an edit at `keys`.
    fn effect(&self, keys: &[&str], before: &Value, after: &Value) -> resources::Effect {
        let edit = Edit {
            keys,
            before,
            after,
            old_properties: &self.old.properties,
            new_properties: &self.new.properties,
            update_policy: self.update_policy,
        };
        resources::effect(&self.new.resource_type, &edit)
    }

    /// Whether an edit somewhere inside a property with this `value` can replace the resource.
    fn may_replace(&self, property: &str, value: &Value) -> bool {
        self.effect(&[property], Value::absent(), value).impact != Impact::InPlace
    }

    /// Adds the note of the rule that applies, if it has one.
    fn impact(&self, leaf: &Leaf, reported: Impact, notes: &mut Vec<String>) -> Impact {
        let keys: Vec<_> = leaf.keys.iter().map(String::as_str).collect();
        let effect = self.effect(&keys, &leaf.before, &leaf.after);
        if let Some(note) = effect.note.filter(|note| !notes.iter().any(|known| known == note)) {
            notes.push(note.to_owned());
        }
        let impact = match reported {
            _ if !resources::of(&self.new.resource_type).is_known => reported,
            // The table lacks flags, so only a rule overrules the change set's `Conditionally`.
            Impact::MayReplace if !resources::has_rule(&self.new.resource_type, &keys) => {
                effect.impact.max(Impact::MayReplace)
            }
            _ => effect.impact,
        };
        if leaf.certain { impact } else { impact.min(Impact::MayReplace) }
    }
}

fn node<'a>(resource: &'a Resource, text: &'a Json, field: Field) -> Node<'a> {
    let value = match field {
        Field::Property(name) => resource.properties.get(name),
        Field::Attribute("DeletionPolicy") => &resource.deletion_policy,
        Field::Attribute("UpdateReplacePolicy") => &resource.update_replace_policy,
        Field::Attribute("Metadata") => &resource.metadata,
        Field::Attribute(_) => Value::absent(),
    };
    Node { value, text: field.inside(text) }
}

/// The deployed value of a name property, read off the physical id.
fn deployed_name(old: &Resource, property: &str) -> Option<Value> {
    let info = resources::of(&old.resource_type);
    let physical_id = old.reference.as_text().filter(|_| info.name_property == Some(property))?;
    let name = info.name_in(physical_id)?;
    // With no name in the template, the physical id holds a generated one.
    (!old.properties.get(property).may_be_absent()).then(|| Value::text(name))
}

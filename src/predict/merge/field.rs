//! Whether one property or attribute changes. A reported change is disproved only where the
//! evaluator proves the field equal.

use serde_json::Value as Json;

use super::change_set_view::{ReportedChange, Silence};
use crate::predict::diff::values::{Leaf, Node, leaves};
use crate::value::cause::{Cause, Chain};
use crate::value::compare::Comparison;

/// The evaluator's answer for a field.
pub struct Predicted<'a> {
    pub name: &'a str,
    pub before: Node<'a>,
    pub after: Node<'a>,
    pub comparison: Comparison,
    /// The causes of the map around the field, such as a condition that took the field out.
    pub inherited: &'a [Chain],
    pub stack_tags_change: bool,
    /// Under `--revert-drift` the change set compares with the live resource, and the evaluator
    /// cannot.
    pub reverts_drift: bool,
}

pub enum Merged {
    Same,
    /// The same, unless the `?`s that GetTemplate writes for non-ASCII text hide an edit.
    SameUnlessNonAscii,
    /// `Tags`, which changes only by the tags that CloudFormation copies from the stack.
    StackTags,
    Changed(Vec<Leaf>),
}

pub fn merge(predicted: &Predicted, reported: &ReportedChange) -> Merged {
    let Predicted { name, before, after, comparison, .. } = *predicted;
    let is_drift = predicted.reverts_drift && reported.is_listed() && !comparison.may_differ();
    let is_confirmed = is_drift || reported.confirms(comparison);
    let evaluated = || leaves(name, before, after, predicted.inherited).into_iter();
    let found: Vec<_> = match (comparison, reported.silence) {
        // They agree, or only the evaluator sees the change.
        (Comparison::Different, _) => evaluated().collect(),
        // The change set resolved what the evaluator cannot know, such as a NoEcho value.
        (Comparison::Unknown, _) if is_confirmed => {
            evaluated().map(|leaf| Leaf { certain: true, ..leaf }).collect()
        }
        (Comparison::Unknown, Silence::Final) => Vec::new(),
        (Comparison::Unknown, Silence::Trusted) => evaluated().filter(is_out_of_sight).collect(),
        // Neither can know the value.
        (Comparison::Unknown, Silence::ProvesNothing) => evaluated().collect(),
        _ if name == "Tags" && reported.is_listed() && predicted.stack_tags_change => {
            return Merged::StackTags;
        }
        // Only the change set sees the change.
        _ if is_confirmed => reported_leaves(predicted, reported),
        (Comparison::EqualUnlessNonAscii, _) => return Merged::SameUnlessNonAscii,
        // If the change set lists it, that is over an input which it could not resolve.
        (Comparison::Equal, _) => Vec::new(),
    };
    if found.is_empty() { Merged::Same } else { Merged::Changed(found) }
}

/// Takes the values from the change set, where it has them.
fn reported_leaves(predicted: &Predicted, reported: &ReportedChange) -> Vec<Leaf> {
    let before = reported.before.as_ref().unwrap_or(predicted.before.value);
    let after = reported.after.as_ref().unwrap_or(predicted.after.value);
    let node = |value| Node { value, text: &Json::Null };
    let mut found = leaves(predicted.name, node(before), node(after), &[]);
    if found.is_empty() {
        found.push(Leaf::whole(predicted.name, before.clone(), after.clone()));
    }
    // An edit that GetTemplate's `?`s hid is an ordinary edit, and keeps that as its cause.
    if predicted.comparison != Comparison::EqualUnlessNonAscii {
        let entity = reported.details.iter().find_map(|detail| detail.causing_entity.clone());
        for leaf in &mut found {
            leaf.edited = false;
            leaf.chains = vec![vec![Cause::ChangeSet { entity: entity.clone() }]];
        }
    }
    found
}

/// Whether a leaf depends on what a change set does not see: another stack, an SSM reference, or
/// what a resource will be once it has changed.
fn is_out_of_sight(leaf: &Leaf) -> bool {
    comes_from_elsewhere(&leaf.chains)
        || leaf.chains.iter().flatten().any(|cause| matches!(cause, Cause::Resource { .. }))
}

pub fn comes_from_elsewhere(chains: &[Chain]) -> bool {
    chains.iter().flatten().any(|cause| matches!(cause, Cause::Stack { .. } | Cause::Ssm { .. }))
}

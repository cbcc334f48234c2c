//! Whether a stack's inputs are those that were approved.

use super::approved::{Approved, ApprovedInput, Proof};
use super::resemble::fills_masks;
use super::{DifferenceKind, hash};
use crate::model::inputs::Input;
use crate::model::plan::{StackAction, StackPlan};
use crate::model::redacted::RedactedText;
use crate::secrets::Secrets;
use crate::secrets::marker::Marker;
use crate::value::Value;

pub fn changed(approved: &Approved, fresh: &StackPlan) -> Vec<DifferenceKind> {
    let (then, now) = (&approved.inputs, &fresh.inputs.desired);
    let changed = then.iter().filter_map(|(name, then)| {
        let (then, now) = (then.as_ref()?, now.get(name)?);
        (!holds(name, then, fresh)).then(|| difference(name, then, now))
    });
    let mut kinds: Vec<_> = changed.collect();
    // With all else equal, an input comes or goes only because its name, or the condition that
    // it stands under, was known after deploy.
    if !kinds.is_empty() {
        let added = now.keys().filter(|name| !then.contains_key(*name)).cloned();
        kinds.extend(added.map(|name| DifferenceKind::InputAdded { name }));
        let dropped = then.keys().filter(|name| !now.contains_key(*name)).cloned();
        kinds.extend(dropped.map(|name| DifferenceKind::InputDropped { name }));
    }
    kinds
}

pub fn all_hold(approved: &Approved, fresh: &StackPlan) -> bool {
    approved.inputs.iter().all(|(name, then)| then.iter().all(|then| holds(name, then, fresh)))
}

fn holds(name: &str, then: &ApprovedInput, fresh: &StackPlan) -> bool {
    let Some(now) = fresh.inputs.desired.get(name) else { return false };
    let reads_same = || now.shown().is_some_and(|now| now == then.shown);
    let Some(real) = now.real_text() else { return reads_same() };
    // A NoEcho value cannot be read back from a stack that an earlier attempt finished.
    if *now == Input::Unread && fresh.action == StackAction::Unchanged {
        return true;
    }
    match (&then.proof, now) {
        (Proof::Value(approved), Input::Value { value, .. }) => approved == value,
        (Proof::Value(_), _) => false,
        (Proof::Hash(hash), _) => hash::matches(hash, &fresh.id, name, &real),
        // The value may have been saved with other masks than it has now.
        (Proof::Shown, _) => {
            reads_same() || (then.version.is_none() && fills_masks(&then.shown, &real))
        }
    }
}

fn difference(name: &str, then: &ApprovedInput, now: &Input) -> DifferenceKind {
    // An earlier release may have saved a secret in the clear. A digest only looks like one.
    let looks_secret = || {
        let (secrets, value) = (Secrets::default(), Value::text(&*then.shown));
        !matches!(now, Input::Template(_))
            && Marker::new(&secrets).mark_free_form("", name, value).holds_masked()
    };
    let are_versions = then.version.is_some() && now.version().is_some();
    let (name, now) = (name.to_owned(), now.shown());
    let has_mask = then.shown.has_mask() || now.as_ref().is_some_and(RedactedText::has_mask);
    if !are_versions && (has_mask || looks_secret()) {
        return DifferenceKind::MaskedInputChanged { name };
    }
    DifferenceKind::InputChanged { name, then: then.shown.clone(), now }
}

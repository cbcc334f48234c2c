//! Whether a stack's inputs are those that were approved.

use super::approved::{Approved, ApprovedInput, Proof};
use super::resemble::fills_masks;
use super::{DifferenceKind, hash};
use crate::model::inputs::AS_DEPLOYED;
use crate::model::plan::{StackAction, StackPlan};
use crate::secrets::Secrets;
use crate::secrets::marker::Marker;
use crate::value::Value;
use crate::value::mask::MASK;

pub fn changed(approved: &Approved, fresh: &StackPlan) -> Vec<DifferenceKind> {
    let (then, now) = (&approved.inputs, &fresh.basis.desired);
    let changed = then.iter().filter_map(|(name, then)| {
        let (then, now) = (then.as_ref()?, now.get(name)?);
        (!holds(name, then, fresh)).then(|| difference(name, &then.shown, now))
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
    let Some(Some(now)) = fresh.basis.desired.get(name) else { return false };
    let Some(real) = fresh.basis.real.get(name) else { return then.shown == *now };
    // A NoEcho value cannot be read back from a stack that an earlier attempt finished.
    if now == AS_DEPLOYED && fresh.action == StackAction::Unchanged {
        return true;
    }
    match &then.proof {
        Proof::Value(approved) => approved == real,
        Proof::Hash(hash) => hash::matches(hash, &fresh.id, name, &real.text()),
        // A version, or a value that was saved with fewer masks than it has now.
        Proof::Shown => then.shown == *now || fills_masks(&then.shown, &real.text()),
    }
}

fn difference(name: &str, then: &str, now: &Option<String>) -> DifferenceKind {
    let is_version = |text: &str| text.starts_with(&format!("{MASK}, version "));
    // An earlier release may have saved a secret in the clear.
    let is_secret = |text: &str| {
        let secrets = Secrets::default();
        let value = Marker::new(&secrets).mark_free_form("", name, Value::text(text));
        text.contains(MASK) || (!name.starts_with("template") && value.holds_masked())
    };
    let now_text = now.as_deref().unwrap_or_default();
    if (is_secret(then) || now_text.contains(MASK)) && !(is_version(then) && is_version(now_text)) {
        return DifferenceKind::MaskedInputChanged { name: name.to_owned() };
    }
    DifferenceKind::InputChanged { name: name.to_owned(), then: then.to_owned(), now: now.clone() }
}

//! Whether a stack's inputs, and the stack that they go to, are those that were approved.

use super::hash;
use super::resemble::fills_masks;
use crate::model::inputs::AS_DEPLOYED;
use crate::model::plan::{StackAction, StackPlan};
use crate::report::brief;
use crate::secrets::Secrets;
use crate::secrets::marker::Marker;
use crate::value::Value;
use crate::value::mask::MASK;

pub fn moved(approved: &StackPlan, fresh: &StackPlan) -> Vec<String> {
    let (then, now) = (&approved.basis.desired, &fresh.basis.desired);
    let moved = then.iter().filter_map(|(name, then)| {
        let (then, now) = (then.as_ref()?, now.get(name)?.as_deref());
        (!holds(approved, fresh, name))
            .then(|| describe(name, then, now.unwrap_or("known after deploy")))
    });
    let mut lines: Vec<_> = moved.collect();
    // With all else equal, an input comes or goes only because its name, or the condition that
    // it stands under, was known after deploy.
    if !lines.is_empty() {
        let added = now.keys().filter(|name| !then.contains_key(*name));
        lines.extend(added.map(|name| format!("{name} was not part of the reviewed plan")));
        let dropped = then.keys().filter(|name| !now.contains_key(*name));
        lines.extend(dropped.map(|name| format!("{name} is no longer used")));
    }
    lines
}

/// What was unknown then, or is seen only now, does not count.
pub fn has_same_inputs(approved: &StackPlan, fresh: &StackPlan) -> bool {
    approved.basis.desired.keys().all(|name| holds(approved, fresh, name))
}

/// Whether nobody has deployed the stack at this address since the plan was saved.
pub fn is_as_deployed(saved: &StackPlan, fresh: &StackPlan, address: &str) -> bool {
    let then = saved.basis.deployed.get(address);
    let Some(now) = fresh.basis.deployments.get(address) else {
        return then == fresh.basis.deployed.get(address);
    };
    let hash = saved.basis.deployed_hashes.get(address);
    then.is_some_and(|then| now.has_fingerprint(then))
        && hash.is_none_or(|hash| hash::matches(hash, &fresh.id, address, &now.real_text()))
}

fn holds(approved: &StackPlan, fresh: &StackPlan, name: &str) -> bool {
    let Some(Some(then)) = approved.basis.desired.get(name) else { return true };
    let Some(Some(now)) = fresh.basis.desired.get(name) else { return false };
    let Some(real) = fresh.basis.real.get(name) else { return then == now };
    // A NoEcho value cannot be read back from a stack that an earlier attempt finished.
    if now == AS_DEPLOYED && fresh.action == StackAction::Unchanged {
        return true;
    }
    match (approved.basis.real.get(name), approved.basis.desired_hashes.get(name)) {
        (Some(approved), _) => approved == real,
        (_, Some(hash)) => hash::matches(hash, &fresh.id, name, &real.text()),
        // A version, or a value that was saved with fewer masks than it has now.
        _ => then == now || fills_masks(then, &real.text()),
    }
}

fn describe(name: &str, then: &str, now: &str) -> String {
    let is_version = |text: &str| text.starts_with(&format!("{MASK}, version "));
    // An earlier release may have saved a secret in the clear.
    let is_secret = |text: &str| {
        let secrets = Secrets::default();
        let value = Marker::new(&secrets).mark_free_form("", name, Value::text(text));
        text.contains(MASK) || (!name.starts_with("template") && value.holds_masked())
    };
    if (is_secret(then) || now.contains(MASK)) && !(is_version(then) && is_version(now)) {
        return format!("{name} has another value, which is masked");
    }
    let [then, now] = brief(then, now);
    format!("{name} was {then}, and is now {now}")
}

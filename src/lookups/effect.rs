//! What a refresh does, less what changes on every synthesis anyway.
//!
//! Three syntheses are compared: the base, a trial with the live value, and a control that has the
//! cached value again. Whatever differs in the control is noise, such as `Date.now()`.

use std::mem::discriminant;

use serde_json::Value as Json;

use super::value::mentions;
use crate::model::plan::{Action, Change, Impact, PropertyChange, Resource};

/// Whether `trial` differs from `base` for a reason other than noise. `live` holds the texts that
/// the refresh brings in: a noisy string that gains one of them counts.
pub fn matters(base: &Json, trial: &Json, control: &Json, live: &[String]) -> bool {
    if base == trial || base == control {
        return base != trial;
    }
    match (base, trial, control) {
        (Json::Object(old), Json::Object(new), Json::Object(again)) => {
            let added = |side: &super::Values| -> Vec<Json> {
                let fields = side.iter().filter(|(name, _)| !old.contains_key(*name));
                fields.map(|(_, field)| field.clone()).collect()
            };
            let (by_trial, by_noise) = (added(new), added(again));
            by_trial.len() != by_noise.len()
                || gains(&by_trial.into(), &by_noise.into(), live)
                || old
                    .iter()
                    .any(|(name, field)| matters(field, &trial[name], &control[name], live))
        }
        (Json::Array(old), Json::Array(new), Json::Array(again)) if old.len() == again.len() => {
            let mut items = old.iter().zip(new).zip(again);
            old.len() != new.len()
                || items.any(|((old, new), again)| matters(old, new, again, live))
        }
        // Something goes, or changes its kind, in the trial alone.
        _ if discriminant(base) == discriminant(control)
            && discriminant(base) != discriminant(trial) =>
        {
            true
        }
        _ => gains(trial, control, live),
    }
}

/// The `changes` of a trial, without those that the control's `noise` has too.
pub fn without_noise(changes: Vec<Change>, noise: &[Change], live: &[String]) -> Vec<Change> {
    let denoise = |mut change: Change| {
        // A noisy logical id makes a resource with a new address each time.
        let twin = noise.iter().find(|noise| match change.action {
            Action::Create => {
                noise.action == Action::Create && noise.resource_type == change.resource_type
            }
            _ => noise.address == change.address,
        });
        let Some(twin) = twin else { return Some(change) };
        if !matches!(change.action, Action::Update | Action::Replace) {
            return (twin.action != change.action).then_some(change);
        }
        let real = change.after.clone();
        change.properties.retain(|property| {
            let noisy = twin.properties.iter().find(|noise| noise.path == property.path);
            noisy.is_none_or(|noise| {
                gains(&after(property, real.as_deref()), &after(noise, twin.after.as_deref()), live)
            })
        });
        if change.properties.iter().all(|property| property.impact == Impact::default()) {
            (change.action, change.policy_action) = (Action::Update, None);
        }
        (!change.properties.is_empty()).then_some(change)
    };
    changes.into_iter().filter_map(denoise).collect()
}

/// Whether one of these texts is among a change's new values.
pub fn brings(change: &Change, texts: &[String]) -> bool {
    change.properties.iter().any(|it| mentions(&after(it, change.after.as_deref()), texts))
}

/// A mask may hide the very text that is looked for, so then all the resource's values count.
fn after(property: &PropertyChange, resource: Option<&Resource>) -> Json {
    match (&property.after, resource) {
        (Some(shown), Some(resource)) if shown.has_mask() => resource.properties.unmasked(),
        (Some(shown), _) => shown.to_json(),
        (None, _) => Json::Null,
    }
}

fn gains(trial: &Json, control: &Json, live: &[String]) -> bool {
    live.chunks(1).any(|text| mentions(trial, text) && !mentions(control, text))
}

//! What becomes of a resource that leaves its stack, by the policy that really applies.

use super::plan::{PolicyAction, Resource};
use crate::resources;
use crate::value::Value;

/// A removal follows the deployed template's `DeletionPolicy`: the new one has none for it.
pub fn of_removal(old: &Resource) -> PolicyAction {
    let default =
        Value::text(resources::of(&old.resource_type).default_deletion_policy(&old.properties));
    under(old, if old.deletion_policy.is_absent() { &default } else { &old.deletion_policy })
}

/// AWS does not say which template's `UpdateReplacePolicy` applies, so the harsher one counts.
pub fn of_replacement(old: &Resource, new: &Resource) -> PolicyAction {
    under(old, &old.update_replace_policy).min(under(new, &new.update_replace_policy))
}

pub fn under(resource: &Resource, policy: &Value) -> PolicyAction {
    match policy.as_text() {
        Some("Retain" | "RetainExceptOnCreate") => PolicyAction::Retained,
        Some("Snapshot") if resources::of(&resource.resource_type).can_snapshot => {
            PolicyAction::Snapshotted
        }
        _ => PolicyAction::Deleted,
    }
}

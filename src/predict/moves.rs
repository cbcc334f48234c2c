//! `diff --include-moves`: the removals and additions that look like one resource under a new id.

use crate::model::plan::{Action, Change, StackPlan};
use crate::value::compare::compare;

/// Gives each of the two a note that names the other.
pub fn note(stacks: &mut [StackPlan]) {
    let changes = stacks.iter_mut().flat_map(|stack| &mut stack.changes);
    let (removed, mut added): (Vec<_>, Vec<_>) = changes
        .filter(|change| matches!(change.action, Action::Delete | Action::Create))
        .partition(|change| change.action == Action::Delete);
    for old in removed {
        if let Some(position) = added.iter().position(|new| is_alike(old, new)) {
            let new = added.remove(position);
            old.notes.push(format!("moves to {}", new.address));
            new.notes.push(format!("moves from {}", old.address));
        }
    }
}

/// A property that is not known yet names another new resource, which may have moved too.
fn is_alike(old: &Change, new: &Change) -> bool {
    old.before.as_ref().zip(new.after.as_ref()).is_some_and(|(old, new)| {
        let mut names =
            old.properties.fields().chain(new.properties.fields()).map(|(name, _)| name);
        old.resource_type == new.resource_type
            && names.all(|name| {
                let (before, after) = (old.properties.get(name), new.properties.get(name));
                !after.is_known() || !compare(before, after).may_differ()
            })
    })
}

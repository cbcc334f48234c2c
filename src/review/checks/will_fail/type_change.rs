//! What can never change under one logical id: the type, and a custom resource's provider.

use crate::model::plan::Change;
use crate::resources;
use crate::review::checks::scope::StackContext;
use crate::review::{Code, Finding};
use crate::value::compare::{Comparison, compare};

pub fn check(scope: StackContext) -> Vec<Finding> {
    let judge = |change: &Change| {
        let message = match types(change) {
            Some([old, new]) => format!("its type cannot change from {old} to {new}"),
            None => provider_change(change)?,
        };
        Some(scope.about(change, Code::WillFail, message).next(
            "undo that, or give it a new construct id: the old resource is then removed from the stack",
        ))
    };
    scope.stack.changes.iter().filter_map(judge).collect()
}

/// The old and the new type, if they differ.
pub fn types(change: &Change) -> Option<[&str; 2]> {
    let (old, new) =
        (&change.before.as_ref()?.resource_type, &change.after.as_ref()?.resource_type);
    (old != new).then_some([old, new])
}

fn provider_change(change: &Change) -> Option<String> {
    let [old, new] =
        [change.old_properties(), change.new_properties()].map(|side| side.get("ServiceToken"));
    let changes = old.is_set() && new.is_set() && compare(old, new) == Comparison::Different;
    (changes && resources::is_custom(&change.resource_type)).then(|| {
        format!("a custom resource's ServiceToken cannot change, here from {old} to {new}")
    })
}

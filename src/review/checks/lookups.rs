//! Cached lookups that are stale, gone or unchecked.

use super::words::{listed, sides};
use crate::model::plan::{ContextDecision, ContextEntry, ContextState, PropertyChange};
use crate::review::{Code, Finding, Lookup};
use crate::text::quoted;

pub fn check(entry: &ContextEntry) -> Option<Finding> {
    let ContextEntry { key, state, decision, stacks, pinned_in, .. } = entry;
    let moved = match entry.moved.as_slice() {
        [] => "the cached value differs from the live one".to_owned(),
        moved => listed(moved.iter().map(describe)),
    };
    let (code, message, step) = match (state, decision) {
        (ContextState::Unused, _) => return None,
        (ContextState::Unverified, _) => {
            let why = entry.reason.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
            (Code::Unverified, format!("the cached value could not be checked{why}"), None)
        }
        (ContextState::Gone, _) => {
            let reset = format!("`cdk context --reset {}`", quoted(key));
            let step =
                format!("point the lookup at something that exists, or drop it with {reset}");
            (Code::StaleContext, "what this lookup found is gone".to_owned(), Some(step))
        }
        (ContextState::Moved, _) => (
            Code::StaleContext,
            format!("{moved}; the assembly may have been built from it"),
            Some("run `cdkx context --refresh` in the app and synthesize again".to_owned()),
        ),
        (ContextState::Stale, ContextDecision::Refresh) => {
            (Code::StaleContext, format!("{moved}; the live value is used"), None)
        }
        (ContextState::Stale, _) => {
            let step = "take the live value with --refresh-context".to_owned();
            (Code::StaleContext, moved, Some(step))
        }
    };
    let (message, next_step) = match pinned_in {
        Some(file) => (
            format!("{message}; it is pinned in {file}"),
            step.map(|_| format!("edit or remove the key in {file}")),
        ),
        None => (message, step),
    };
    Some(Finding {
        code,
        address: key.clone(),
        message,
        next_step,
        stack: if let [only] = stacks.as_slice() { only.clone() } else { String::new() },
        account: entry.account.clone(),
        region: entry.region.clone(),
        lookup: Some(Lookup { state: *state, decision: *decision, stacks: stacks.clone() }),
        ..Finding::default()
    })
}

fn describe(moved: &PropertyChange) -> String {
    let what = if moved.path.is_empty() { "value" } else { &moved.path };
    match sides(moved) {
        // Only a sensitive value reads the same on both sides.
        [cached, live] if cached == live => format!("the cached {what} {cached} has changed"),
        [cached, live] => format!("the cached {what} is {cached} but the live one is {live}"),
    }
}

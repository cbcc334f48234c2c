//! The cached lookups of a plan.

use super::{Change, PropertyChange};
use crate::model::redacted::Redacted;
use crate::secrets::Secrets;

/// A cached lookup that is not known to be fresh.
#[derive(Clone, Debug)]
pub struct ContextEntry {
    pub key: String,
    pub account: String,
    pub region: String,
    pub state: ContextState,
    /// Why it is unverified.
    pub reason: Option<String>,
    /// The settings file that pins it, when it is not in `cdk.context.json`.
    pub pinned_in: Option<String>,
    /// How the live value differs from the cached one. The path is empty for a plain string.
    pub moved: Vec<PropertyChange>,
    /// The ids of the selected stacks whose templates depend on it.
    pub stacks: Vec<String>,
    /// What a refresh would change, unless it is already part of this plan.
    pub preview: Vec<Change>,
    pub decision: ContextDecision,
}

impl ContextEntry {
    /// A lookup is examined before the plan shows what the app uses its value for.
    pub fn redact(&mut self, secrets: &Secrets) {
        let previewed = self.preview.iter_mut().flat_map(|change| &mut change.properties);
        for change in self.moved.iter_mut().chain(previewed) {
            let mut sides = [&mut change.before, &mut change.after];
            sides
                .iter_mut()
                .flat_map(|side| side.iter_mut())
                .for_each(|it| it.redact(|text| secrets.redact(text)));
            if sides.iter().any(|side| side.as_ref().is_some_and(Redacted::is_hidden)) {
                sides.into_iter().flatten().for_each(|side| *side = Redacted::masked());
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContextState {
    /// The app asks for it, its live value differs, and a selected template depends on it.
    Stale,
    /// Its target no longer exists.
    Gone,
    /// The live value differs, but a ready-made assembly cannot tell whether that matters.
    Moved,
    /// The lookup could not be made.
    Unverified,
    /// The app no longer asks for it. Only `context --check` lists these.
    Unused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContextDecision {
    Ask,
    /// The plan is made with the live value.
    Refresh,
    Keep,
    Deny,
}

//! Lists a resource that only the deployed side has and, for a nested stack, all that is inside it.

use std::collections::BTreeMap;

use super::deployed::{DeployedResource, ResolvedStack};
use super::outputs::{OutputUpdates, publish};
use crate::model::plan::{Action, Change, PolicyAction};
use crate::model::policy_action;
use crate::predict::diff::record::Recorder;
use crate::resources::NESTED_STACK;
use crate::value::cause::Chain;

#[derive(Clone, Copy)]
pub struct Removal<'a> {
    /// `None` leaves it to the resource's `DeletionPolicy`.
    pub policy_action: Option<PolicyAction>,
    /// Empty for an edit.
    pub chains: &'a [Chain],
    pub certain: bool,
}

impl Removal<'_> {
    pub const CERTAIN: Self = Self { policy_action: None, chains: &[], certain: true };
}

pub fn remove(recorder: &mut Recorder, old: &DeployedResource, removal: Removal) {
    let resource = &old.resource;
    let action = removal.policy_action.unwrap_or_else(|| policy_action::of_removal(resource));
    let chains = match removal.chains {
        [] => recorder.ctx.edit_causes(&resource.address),
        chains => chains.to_vec(),
    };
    recorder.push(Change {
        action: Action::Delete,
        certain: removal.certain,
        policy_action: Some(action),
        chains: chains.clone(),
        before: Some(resource.clone()),
        ..Change::default()
    });
    let retained = Some(action).filter(|action| *action == PolicyAction::Retained);
    if let Some(child) = &old.child {
        remove_stack(
            recorder,
            child,
            Removal { policy_action: retained, chains: &chains, ..removal },
        );
    } else if resource.resource_type == NESTED_STACK && retained.is_none() {
        recorder.unseen_contents(&resource.address, Action::Delete, "its template is not at hand");
    }
}

pub fn remove_stack(
    recorder: &mut Recorder,
    old: &ResolvedStack,
    removal: Removal,
) -> OutputUpdates {
    old.resources.values().for_each(|resource| remove(recorder, resource, removal));
    match removal.policy_action {
        // A retained nested stack goes on exporting.
        Some(PolicyAction::Retained) => OutputUpdates::new(),
        _ => publish(recorder, &old.path, Some(&old.outputs), &BTreeMap::new()),
    }
}

//! Inputs that are out of date: cached lookups, and parameters stuck on an old SSM name.

use super::scope::StackContext;
use crate::model::plan::{
    ContextDecision, ContextEntry, ContextState, ParameterChoice, ParameterPlan, PropertyChange,
};
use crate::review::{Finding, FindingKind, Remedy};

/// A cached lookup that is stale, gone or unchecked: its [`ContextEntry`], without the preview.
#[derive(Clone, Debug, PartialEq)]
pub struct Lookup {
    pub state: ContextState,
    pub decision: ContextDecision,
    /// Every stack that depends on it, for rules that select stacks.
    pub stacks: Vec<String>,
    pub changed: Vec<PropertyChange>,
    /// Why it is unverified.
    pub reason: Option<String>,
    pub pinned_in: Option<String>,
}

pub fn check_lookup(entry: &ContextEntry) -> Option<Finding> {
    let needs_new_value = match (entry.state, entry.decision) {
        (ContextState::Unused, _) => return None,
        (ContextState::Unverified, _) | (ContextState::Stale, ContextDecision::Refresh) => false,
        _ => true,
    };
    let pin = entry.pinned_in.clone().filter(|_| needs_new_value);
    Some(Finding {
        kind: FindingKind::Lookup(Box::new(Lookup {
            state: entry.state,
            decision: entry.decision,
            stacks: entry.stacks.clone(),
            changed: entry.moved.clone(),
            reason: entry.reason.clone(),
            pinned_in: entry.pinned_in.clone(),
        })),
        remedy: pin.map(|file| Remedy::EditPin { file }),
        address: entry.key.as_str().into(),
        resource_type: None,
        stack: entry.stacks.first().filter(|_| entry.stacks.len() == 1).cloned(),
        step: None,
        account: entry.account.clone(),
        region: entry.region.clone(),
    })
}

pub fn check_parameters(scope: StackContext) -> Vec<Finding> {
    let finding = |ParameterPlan { name, before, default, .. }: &ParameterPlan| {
        let [deployed, wanted] =
            [before, default].map(|side| side.as_deref().unwrap_or_default().to_owned());
        let remedy = Remedy::SetParameter {
            stack_name: scope.stack.name.clone(),
            name: name.clone(),
            value: Some(wanted.clone()),
        };
        let address = scope.stack.address_of(name);
        scope
            .at(&address, None, FindingKind::StaleParameter { deployed, wanted })
            .with_remedy(remedy)
    };
    let parameters = scope.stack.parameters.iter();
    parameters.filter(|it| it.choice == ParameterChoice::Stale).map(finding).collect()
}

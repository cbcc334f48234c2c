//! What a step leaves of its own stack, for a later step on the same stack to start from.

use std::sync::Arc;

use crate::model::desired::DesiredStack;
use crate::model::state::{DeployedParameter, DeployedStack};
use crate::predict::inputs::Reads;
use crate::predict::inputs::parameters::HIDDEN;
use crate::predict::resolve::deployed::ResolvedStack;

pub struct StackAfter {
    /// How many steps the stack has had.
    pub steps: usize,
    /// These two are `None` after a deletion.
    pub stack: Option<Arc<DeployedStack>>,
    pub resolved: Option<ResolvedStack>,
    pub reads: Reads,
    /// Those of the stack and its nested stacks that exist before the run.
    pub members: Vec<Arc<DeployedStack>>,
}

/// What DescribeStacks will say once `desired` is deployed over `old`, as far as a step reads it.
pub fn described(
    desired: &DesiredStack,
    resolved: &ResolvedStack,
    old: Option<&DeployedStack>,
) -> DeployedStack {
    let status = if old.is_some() { "UPDATE_COMPLETE" } else { "CREATE_COMPLETE" };
    let old = old.cloned().unwrap_or_default();
    let parameters = resolved.bindings.iter().map(|(name, binding)| {
        let value = binding.passed.as_text().unwrap_or(HIDDEN).to_owned();
        (name.clone(), DeployedParameter { value, resolved: None })
    });
    DeployedStack {
        name: desired.name.clone(),
        status: status.into(),
        parameters: parameters.collect(),
        tags: desired.tags.clone(),
        termination_protection: Some(desired.termination_protection),
        notification_arns: desired.notification_arns.clone().unwrap_or(old.notification_arns),
        rollback_triggers: desired.rollback_triggers.clone().unwrap_or(old.rollback_triggers),
        ..old
    }
}

//! The part of a stack's plan that a person is shown.

use std::collections::HashSet;

use super::Options;
use crate::plan::model::{
    Change, Obstacle, OutputChange, ParameterChoice, ParameterPlan, SecurityChange, SettingChange,
    StackAction, StackPlan,
};
use crate::plan::snapshot::Env;
use crate::review::Review;
use crate::template::cause::Cause;
use crate::template::secrets::{MASK, is_ssm_alias};

/// Whether `diff --fail` fails for this stack. As in cdk, its bookkeeping counts only if `strict`.
pub fn has_differences(stack: &StackPlan, strict: bool) -> bool {
    View::new(stack, strict).has_differences()
}

pub struct View<'a> {
    pub stack: &'a StackPlan,
    pub settings: Vec<&'a SettingChange>,
    pub parameters: Vec<&'a ParameterPlan>,
    pub changes: Vec<&'a Change>,
    pub outputs: &'a [OutputChange],
    pub security: &'a [SecurityChange],
    pub notes: &'a [String],
    /// The resources that only take on the stack's new tags, and so are not among `changes`.
    pub retagged: usize,
    pub hides_metadata: bool,
}

impl<'a> View<'a> {
    pub fn all(review: &'a Review, options: &Options) -> Vec<Self> {
        review.plan.stacks.iter().map(|stack| Self::new(stack, options.strict)).collect()
    }

    fn new(stack: &'a StackPlan, strict: bool) -> Self {
        let retags = stack.changes_tags();
        let (retagged, changes): (Vec<_>, Vec<_>) = stack
            .changes
            .iter()
            .filter(|change| strict || !change.is_cdk_metadata())
            .partition(|change| retags && change.is_retagging());
        Self {
            stack,
            settings: stack.settings.iter().collect(),
            parameters: stack
                .parameters
                .iter()
                .filter(|parameter| strict || !says_nothing(parameter, stack))
                .collect(),
            hides_metadata: retagged.len() + changes.len() < stack.changes.len(),
            retagged: retagged.len(),
            changes,
            outputs: &stack.outputs,
            security: &stack.security,
            notes: &stack.notes,
        }
    }

    pub fn has_differences(&self) -> bool {
        self.shows_differences() || self.is_unproved()
    }

    pub fn shows_differences(&self) -> bool {
        match self.stack.action {
            StackAction::Create | StackAction::Delete | StackAction::Recreate => true,
            StackAction::Update if self.parameters.iter().any(|p| parameter_moves(p)) => true,
            StackAction::Update | StackAction::Unchanged => {
                !(self.settings.is_empty()
                    && self.changes.is_empty()
                    && self.outputs.is_empty()
                    && self.security.is_empty())
            }
        }
    }

    /// Whether it may change in a way that only the change set, which is missing, would have shown.
    pub fn is_unproved(&self) -> bool {
        let is_doubt = |obstacle: &Obstacle| matches!(obstacle, Obstacle::Unverified { .. });
        let StackPlan { action, change_set, obstacles, .. } = self.stack;
        *action == StackAction::Update && !change_set && obstacles.iter().any(is_doubt)
    }

    /// `id`, or `id (name)` if they differ.
    pub fn title(&self) -> String {
        let StackPlan { id, name, .. } = self.stack;
        if id == name || name.is_empty() { id.clone() } else { format!("{id} ({name})") }
    }

    pub fn environment(&self) -> Option<String> {
        let StackPlan { account, region, .. } = self.stack;
        let is_known = !account.is_empty() && !region.is_empty();
        is_known.then(|| Env::offline(Some(account), Some(region)).name())
    }

    /// What stands at these addresses, and the rest.
    pub fn split(&self, addresses: &HashSet<&str>) -> (Self, Self) {
        let whole_stack = addresses.contains(self.stack.id.as_str());
        let settings = self.settings.iter().partition(|_| whole_stack);
        let parameters = self.parameters.iter().partition(|parameter| {
            addresses.contains(format!("{}/{}", self.stack.id, parameter.name).as_str())
        });
        let changes =
            self.changes.iter().partition(|change| addresses.contains(change.address.as_str()));
        // A permission reads best beside the one that it replaces, so the tables stay whole.
        let widens = self
            .security
            .iter()
            .any(|row| row.widens && (whole_stack || addresses.contains(row.address.as_str())));
        let security = self.security.split_at(if widens { self.security.len() } else { 0 });
        let chosen = Self {
            settings: settings.0,
            parameters: parameters.0,
            changes: changes.0,
            security: security.0,
            outputs: &[],
            notes: &[],
            ..*self
        };
        let rest = Self {
            settings: settings.1,
            parameters: parameters.1,
            changes: changes.1,
            security: security.1,
            ..*self
        };
        (chosen, rest)
    }
}

/// cdk's own check, a hidden value that was given again, and cdk's readers of SSM values that the
/// changes already name as their cause.
fn says_nothing(parameter: &ParameterPlan, stack: &StackPlan) -> bool {
    let is_a_cause = |cause: &Cause| matches!(cause, Cause::Ssm { name, .. } if Some(name) == parameter.after.as_ref());
    let reads_bootstrap =
        parameter.after.as_ref().is_some_and(|name| name.starts_with("/cdk-bootstrap/"));
    (parameter.name == "BootstrapVersion" && reads_bootstrap)
        || (parameter.choice == ParameterChoice::Given && stack.action == StackAction::Unchanged)
        || (is_ssm_alias(&parameter.name)
            && parameter.choice == ParameterChoice::Default
            && stack.changes.iter().flat_map(|change| &change.causes).any(is_a_cause))
}

/// Whether the parameter, or the SSM value that it names, is deployed with another value.
pub fn parameter_moves(parameter: &ParameterPlan) -> bool {
    let masked = |value: &Option<String>| value.as_deref().is_none_or(|text| text == MASK);
    parameter.before != parameter.after
        || parameter.resolved_before != parameter.resolved_after
        || match parameter.choice {
            ParameterChoice::Given => masked(&parameter.after),
            // These are listed only when they move, so two equal sides are two masks.
            ParameterChoice::Default | ParameterChoice::FollowsDefault | ParameterChoice::Reset => {
                true
            }
            ParameterChoice::KeepsOverride
            | ParameterChoice::KeepsOldDefault
            | ParameterChoice::Stale => false,
        }
}

//! How cdk is to deploy a stack: its `--method`, or `--hotswap`.

use super::diagnostic::Diagnostic;
use super::plan::{StackAction, StackPlan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// cdk prepares a change set, cdkx checks it, and cdk executes it.
    ChangeSet,
    /// cdkx reads the inputs again, and then runs a plain `cdk deploy`. Also for an older CLI.
    Direct,
    /// As `Direct`, without the wait for a change set.
    Hotswap,
    PrepareChangeSet,
    /// The change set is the user's own, made earlier.
    ExecuteChangeSet,
}

impl Method {
    /// Whether a stack is worth a change set that only serves the plan.
    pub fn previews(self, plan: &StackPlan) -> bool {
        let has_gap = plan.diagnostics.iter().any(Diagnostic::may_hide_loss);
        (self != Self::Hotswap || has_gap) && plan.action == StackAction::Update
    }

    /// `prepare-change-set` leaves a change set on every stack, even an empty one.
    pub fn skips(self, plan: &StackPlan) -> bool {
        plan.action == StackAction::Unchanged && self != Self::PrepareChangeSet
    }
}

//! Says once that a deleted stack takes its resources along, since its section lists them all.

use crate::model::plan::{PolicyAction, StackAction};
use crate::review::checks::{Disposal, Removal};
use crate::review::{Decision, FindingKind, Review, Verdict};

/// The review's findings, with the plain `delete` warnings of each deleted stack as one.
pub fn folded(review: &Review) -> Vec<Decision> {
    let mut findings = review.findings.clone();
    for stack in review.plan.steps.iter().filter(|stack| stack.action == StackAction::Delete) {
        let folds =
            |decision: &Decision| decision.finding.is_in_stack(&stack.id) && is_plain(decision);
        let count = findings.iter().filter(|decision| folds(decision)).count();
        if let Some(first) = findings.iter_mut().find(|decision| count > 1 && folds(decision)) {
            first.finding.address.clone_from(&stack.id);
            first.finding.kind = FindingKind::Removal(Removal::DeletedWithStack { count });
            findings.retain(|decision| !folds(decision));
        }
    }
    findings
}

/// Whether the finding says no more than the resource's own line does.
fn is_plain(decision: &Decision) -> bool {
    let deleted = Removal::Deleted(Disposal { policy: PolicyAction::Deleted, certain: true });
    decision.finding.kind == FindingKind::Removal(deleted)
        && decision.verdict == Verdict::Warn
        && decision.rule.is_none()
}

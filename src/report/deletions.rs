//! Says once that a deleted stack takes its resources along, since its section lists them all.

use super::counted;
use crate::model::plan::StackAction;
use crate::review::{Code, Decision, Review, Verdict};

/// The review's findings, with the plain `delete` warnings of each deleted stack as one.
pub fn folded(review: &Review) -> Vec<Decision> {
    let mut findings = review.findings.clone();
    for stack in review.plan.steps.iter().filter(|stack| stack.action == StackAction::Delete) {
        let folds = |decision: &Decision| decision.finding.stack == stack.id && is_plain(decision);
        let count = findings.iter().filter(|decision| folds(decision)).count();
        if let Some(first) = findings.iter_mut().find(|decision| count > 1 && folds(decision)) {
            first.finding.address.clone_from(&stack.id);
            first.finding.message =
                format!("{} without data are deleted with the stack", counted(count, "resource"));
            findings.retain(|decision| !folds(decision));
        }
    }
    findings
}

/// Whether it says no more than the resource's own line does.
fn is_plain(decision: &Decision) -> bool {
    (decision.finding.code, decision.verdict) == (Code::Delete, Verdict::Warn)
        && decision.rule.is_none()
        && decision.finding.message == "it is deleted"
}

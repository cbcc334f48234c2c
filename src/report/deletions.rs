//! Says once that a deleted stack takes its resources along, since its section lists them all.

use super::counted;
use crate::plan::model::StackAction;
use crate::review::{Code, Judged, Review, Verdict};

/// The review's findings, with the plain `delete` warnings of each deleted stack as one.
pub fn folded(review: &Review) -> Vec<Judged> {
    let mut findings = review.findings.clone();
    for stack in review.plan.stacks.iter().filter(|stack| stack.action == StackAction::Delete) {
        let folds = |judged: &Judged| judged.finding.stack == stack.id && is_plain(judged);
        let count = findings.iter().filter(|judged| folds(judged)).count();
        if let Some(first) = findings.iter_mut().find(|judged| count > 1 && folds(judged)) {
            first.finding.address.clone_from(&stack.id);
            first.finding.message =
                format!("{} without data are deleted with the stack", counted(count, "resource"));
            findings.retain(|judged| !folds(judged));
        }
    }
    findings
}

/// Whether it says no more than the resource's own line does.
fn is_plain(judged: &Judged) -> bool {
    (judged.finding.code, judged.verdict) == (Code::Delete, Verdict::Warn)
        && judged.rule.is_none()
        && judged.finding.message == "it is deleted"
}

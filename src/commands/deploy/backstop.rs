//! Whether cdk's own approval prompt would only repeat a question that has been answered.

use crate::commands::gate::AT_THE_PROMPT;
use crate::plan::model::{Action, StackPlan};
use crate::policy::RequireApproval;
use crate::review::{Code, Judged};

/// `findings` are the stack's own, and none of them is open. `is_saved` means that the plan was
/// reviewed as a file.
pub fn is_answered(
    level: RequireApproval,
    plan: &StackPlan,
    findings: &[Judged],
    is_saved: bool,
) -> bool {
    let is_read = is_saved
        || findings.iter().any(|judged| {
            // Keeping a stale input says nothing about the changes.
            judged.answered_by.as_deref() == Some(AT_THE_PROMPT)
                && !matches!(judged.finding.code, Code::StaleContext | Code::StaleParameter)
        });
    let is_named = |address: &str| {
        findings.iter().any(|it| it.finding.address == address && it.answered_by.is_some())
    };
    match level {
        RequireApproval::Never => true,
        RequireApproval::Broadening => findings.iter().any(|it| it.finding.code == Code::Security),
        RequireApproval::AnyChange => is_read,
        RequireApproval::Destructive => {
            let mut destructive =
                plan.changes.iter().filter(|change| change.action >= Action::Replace).peekable();
            is_read
                || (destructive.peek().is_some()
                    && destructive.all(|change| is_named(&change.address)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::model::Change;
    use crate::review::{Finding, Verdict};

    fn judged(code: Code, address: &str, answer: Option<&str>) -> Judged {
        let finding = Finding { code, address: address.to_owned(), ..Finding::default() };
        Judged { finding, verdict: Verdict::Ask, rule: None, answered_by: answer.map(Into::into) }
    }

    #[test]
    fn cdk_asks_unless_its_own_question_was_answered() {
        use RequireApproval::{AnyChange, Broadening, Destructive};
        let deletion =
            Change { address: "S/Topic".to_owned(), action: Action::Delete, ..Change::default() };
        let plan = StackPlan { changes: vec![deletion], ..StackPlan::default() };
        let cases = [
            (Broadening, judged(Code::Security, "S/Role", Some("--yes")), true),
            (Broadening, judged(Code::Replace, "S/Topic", Some(AT_THE_PROMPT)), false),
            (AnyChange, judged(Code::Security, "S/Role", Some("--allow S/*")), false),
            (AnyChange, judged(Code::Replace, "S/Topic", Some(AT_THE_PROMPT)), true),
            (AnyChange, judged(Code::StaleParameter, "S/Name", Some(AT_THE_PROMPT)), false),
            (Destructive, judged(Code::Security, "S/Role", Some("--require-approval")), false),
            (Destructive, judged(Code::Delete, "S/Topic", None), false),
            (Destructive, judged(Code::DataLoss, "S/Topic", Some("--allow S/Topic")), true),
        ];
        for (level, finding, expected) in cases {
            let findings = [finding];
            assert_eq!(
                is_answered(level, &plan, &findings, false),
                expected,
                "{level} {findings:?}"
            );
        }
        assert!(is_answered(AnyChange, &plan, &[], true));
        assert!(!is_answered(Broadening, &plan, &[], true));
    }
}

//! Whether cdk's own approval prompt would only repeat a question that has been answered.

use super::policy::RequireApproval;
use super::{Code, Decision};

/// `findings` are the stack's own, and none of them is open. `is_saved` means that the plan was
/// reviewed as a file.
pub fn is_answered(level: RequireApproval, findings: &[Decision], is_saved: bool) -> bool {
    let has = |code| findings.iter().any(|decision| decision.finding.code() == code);
    match level {
        RequireApproval::Never => true,
        RequireApproval::Broadening => has(Code::Security),
        RequireApproval::AnyChange | RequireApproval::Destructive => {
            is_saved || has(Code::Approval)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::{Finding, Verdict};

    #[test]
    fn cdk_asks_unless_its_own_question_was_answered() {
        use RequireApproval::{AnyChange, Broadening, Destructive};
        let cases = [
            (Broadening, Code::Security, false, true),
            (Broadening, Code::Replace, true, false),
            (AnyChange, Code::Security, false, false),
            (AnyChange, Code::Security, true, true),
            (AnyChange, Code::Approval, false, true),
            (Destructive, Code::Delete, false, false),
            (Destructive, Code::Approval, false, true),
        ];
        for (level, code, is_saved, expected) in cases {
            let finding = Finding::example(code);
            let decision =
                Decision { finding, verdict: Verdict::Ask, rule: None, approved_by: None };
            assert_eq!(is_answered(level, &[decision], is_saved), expected, "{level} {code}");
        }
    }
}

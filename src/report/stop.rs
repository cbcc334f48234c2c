//! The last lines of a run that a review stops.

use crate::error::Error;
use crate::review::{Decision, Review, Verdict};

/// Why a review stops when nobody is asked.
pub fn refusal(review: &Review) -> Error {
    if let Some(Decision { finding, .. }) =
        review.findings.iter().find(|it| it.finding.is_refusal())
    {
        let message = format!("{} cannot be deployed this way", finding.address);
        return Error { hint: super::next_step(finding), ..Error::stopped(message) };
    }
    if let Some(denied) = review.findings.iter().find(|decision| decision.verdict == Verdict::Deny)
    {
        let (code, address) = (denied.finding.code(), &denied.finding.address);
        let rule = denied.rule.as_deref().unwrap_or("cdkx.toml");
        return Error::stopped(format!("the policy denies {code} at {address}"))
            .hint(format!("only a change to {rule} lifts this"));
    }
    let open = review.findings.iter().filter(|decision| decision.stops()).count();
    let needs =
        if open == 1 { "1 finding needs".to_owned() } else { format!("{open} findings need") };
    Error::stopped(format!("{needs} an answer"))
        .hint("answer on a terminal, or give each --allow shown above")
}

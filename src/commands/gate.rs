//! Judges a plan, and gets the answers that its findings call for.

use std::collections::BTreeSet;

use super::console::is_yes;
use super::session::Session;
use crate::cdk::arguments::Command;
use crate::checks;
use crate::error::{EXIT_ERROR, EXIT_STOPPED, Error, Result};
use crate::plan::model::{Plan, StackAction};
use crate::policy::{Answers, RequireApproval};
use crate::report;
use crate::review::{Finding, Judged, Review, Verdict};

pub const AT_THE_PROMPT: &str = "you";

/// `approved` are findings that were answered earlier in this run.
pub fn judge(session: &Session, plan: Plan, approved: &[Judged]) -> Result<Review> {
    let answers = Answers {
        safe: session.flags.safe,
        allow: session.flags.allow.clone(),
        yes: session.is_on("yes"),
        require_approval: require_approval(session)?,
        destroy_force: session.invocation.command == Command::Destroy && session.is_on("force"),
        approved: approved.to_vec(),
    };
    let (findings, unused_allows) =
        session.policy.judge(checks::findings(&plan, session.policy.stateful()), &answers);
    Ok(Review { plan, findings, unused_allows })
}

pub fn show(session: &Session, review: &Review, options: report::Options) -> Result<()> {
    let shown = session.console.show(&report::text(review, &options));
    // A stop keeps its own exit code.
    shown.map_err(|error| if stops(review) { error.exit_code(EXIT_STOPPED) } else { error })
}

pub fn stops(review: &Review) -> bool {
    review.findings.iter().any(Judged::stops)
}

pub fn is_denied(review: &Review) -> bool {
    review.findings.iter().any(|judged| judged.verdict == Verdict::Deny)
}

/// Asks about every open finding, or stops.
pub async fn approve(session: &Session, review: &mut Review, can_ask: bool) -> Result<()> {
    if !stops(review) {
        return Ok(());
    }
    if is_denied(review) || !can_ask {
        return Err(refusal(review));
    }
    let stacks = &review.plan.stacks;
    // The first stack stands in for a finding that belongs to none, such as a shared lookup's.
    let owner = |judged: &Judged| {
        stacks.iter().position(|stack| stack.id == judged.finding.stack).unwrap_or_default()
    };
    let open = || review.findings.iter().filter(|judged| judged.stops());
    let named: BTreeSet<_> =
        open().filter(|judged| judged.verdict == Verdict::Confirm).map(owner).collect();
    let verb = session.invocation.command.name();
    for stack in named.iter().map(|position| &stacks[*position]) {
        let question = format!("To {verb} despite this, type the stack's name ({})", stack.name);
        let answer = session.ask(&question).await?;
        if answer != stack.name && answer != stack.id {
            return Err(Error::stopped(format!("{} was not confirmed", stack.name))
                .hint(format!("only its name, {}, confirms", stack.name)));
        }
    }
    if open().any(|judged| !named.contains(&owner(judged))) {
        confirm(session, &review.plan).await?;
    }
    for judged in review.findings.iter_mut().filter(|judged| judged.stops()) {
        judged.answered_by = Some(AT_THE_PROMPT.to_owned());
    }
    Ok(())
}

/// Asks cdk's own question, in its words.
pub async fn confirm(session: &Session, plan: &Plan) -> Result<()> {
    let question = if session.invocation.command == Command::Destroy {
        format!("Are you sure you want to delete {}? (y/n)", deleted(plan).join(", "))
    } else {
        "Do you wish to deploy these changes? (y/n)".to_owned()
    };
    let approved = is_yes(&session.ask(&question).await?);
    approved.then_some(()).ok_or_else(|| Error::stopped("the changes were not approved"))
}

/// The ids of the stacks that a plan deletes.
pub fn deleted(plan: &Plan) -> Vec<&str> {
    let deleted = plan.stacks.iter().filter(|stack| stack.action == StackAction::Delete);
    deleted.map(|stack| stack.id.as_str()).collect()
}

/// Says of a stop that it came in time: `outcome` is what has not happened.
pub fn in_time(error: Error, outcome: &str) -> Error {
    if error.exit_code == EXIT_ERROR || error.message.is_empty() {
        return error;
    }
    Error { message: format!("{}; {outcome}", error.message), ..error }
}

/// Why a review stops when nobody is asked.
pub fn refusal(review: &Review) -> Error {
    if let Some(denied) = review.findings.iter().find(|judged| judged.verdict == Verdict::Deny) {
        let Finding { code, address, .. } = &denied.finding;
        let rule = denied.rule.as_deref().unwrap_or("cdkx.toml");
        return Error::stopped(format!("the policy denies {code} at {address}"))
            .hint(format!("only a change to {rule} lifts this"));
    }
    let open = review.findings.iter().filter(|judged| judged.stops()).count();
    let needs =
        if open == 1 { "1 finding needs".to_owned() } else { format!("{open} findings need") };
    Error::stopped(format!("{needs} an answer"))
        .hint("answer on a terminal, or give each --allow shown above")
}

pub fn require_approval(session: &Session) -> Result<RequireApproval> {
    let Some(level) =
        session.settings.require_approval.as_deref().filter(|level| !level.is_empty())
    else {
        return Ok(RequireApproval::default());
    };
    serde_json::from_value(level.into()).map_err(|_| {
        Error::new(format!("requireApproval is {level}"))
            .hint("use never, any-change, broadening or destructive")
    })
}

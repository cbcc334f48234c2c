//! Judges a plan, and gets the answers that its findings call for.

use std::collections::BTreeSet;

use super::method;
use super::session::Session;
use crate::assembly::stack::StackArtifact;
use crate::cdk::arguments::Command;
use crate::cli::console::is_yes;
use crate::error::{EXIT_ERROR, EXIT_STOPPED, Error, Result};
use crate::model::plan::{Plan, StackAction};
use crate::report;
use crate::review::checks::Deployment;
use crate::review::policy::Approvals;
use crate::review::{ApprovedBy, Decision, Review, Verdict};

/// The one judgement of `diff` and `deploy`. `approved` are findings that were answered earlier in
/// this run.
pub fn judge(
    session: &Session,
    mut plan: Plan,
    stacks: &[StackArtifact],
    approved: &[Decision],
) -> Result<Review> {
    plan.context.iter_mut().for_each(|entry| entry.redact(&session.secrets()));
    let command = session.invocation.command;
    let answers = Approvals {
        stacks: stacks.iter().map(StackArtifact::names).collect(),
        safe: session.flags.safe,
        allow: session.flags.allow.clone(),
        yes: session.is_on("yes"),
        require_approval: session.require_approval()?,
        destroy_force: command == Command::Destroy && session.is_on("force"),
        approved: approved.to_vec(),
    };
    let deployment = match command {
        Command::Deploy | Command::Diff => method::deployment(session)?,
        _ => Deployment::default(),
    };
    let mut review = Review::new(plan, &session.policy, &deployment, &answers);
    for decision in review.findings.iter_mut().filter(|decision| decision.stops()) {
        if session.saved.as_ref().is_some_and(|saved| saved.approves(decision)) {
            decision.approved_by = Some(ApprovedBy::SavedPlan);
        }
    }
    Ok(review)
}

/// Stops if the run is not what the saved plan shows.
pub fn hold_to_saved_plan(session: &Session, review: &Review) -> Result<()> {
    match session.saved.as_ref().map(|saved| report::differences(&saved.differences(review))) {
        Some(differences) if !differences.is_empty() => Err(not_as_reviewed(session, &differences)),
        _ => Ok(()),
    }
}

pub fn not_as_reviewed(session: &Session, differences: &[String]) -> Error {
    let differences = differences.join("\n  ");
    session.console.say(&format!("\nThese differ from the saved plan:\n  {differences}"));
    Error::stopped("the saved plan no longer holds")
        .hint("save a new one with `cdkx diff --out`, and have it reviewed")
}

pub fn show(session: &Session, review: &Review, options: report::Options) -> Result<()> {
    let shown = session.console.show(&report::text(review, &options));
    // A stop keeps its own exit code.
    shown.map_err(|error| if stops(review) { error.exit_code(EXIT_STOPPED) } else { error })
}

pub fn stops(review: &Review) -> bool {
    review.findings.iter().any(Decision::stops)
}

pub fn is_denied(review: &Review) -> bool {
    review.findings.iter().any(|decision| decision.verdict == Verdict::Deny)
}

/// Asks about every open finding, or stops.
pub async fn approve(session: &Session, review: &mut Review, can_ask: bool) -> Result<()> {
    if !stops(review) {
        return Ok(());
    }
    if is_denied(review) || !can_ask {
        return Err(report::refusal(review));
    }
    let stacks = &review.plan.steps;
    // The first stack stands in for a finding that belongs to none, such as a shared lookup's.
    let owner = |decision: &Decision| {
        stacks.iter().position(|stack| decision.finding.is_in_stack(&stack.id)).unwrap_or_default()
    };
    let open = || review.findings.iter().filter(|decision| decision.stops());
    let named: BTreeSet<_> =
        open().filter(|decision| decision.verdict == Verdict::Confirm).map(owner).collect();
    let verb = session.invocation.command.name();
    for stack in named.iter().map(|position| &stacks[*position]) {
        let question = format!("To {verb} despite this, type the stack's name ({})", stack.name);
        let answer = session.ask(&question).await?;
        if answer != stack.name && answer != stack.id {
            return Err(Error::stopped(format!("{} was not confirmed", stack.name))
                .hint(format!("only its name, {}, confirms", stack.name)));
        }
    }
    if open().any(|decision| !named.contains(&owner(decision))) {
        confirm(session, &review.plan).await?;
    }
    for decision in review.findings.iter_mut().filter(|decision| decision.stops()) {
        decision.approved_by = Some(ApprovedBy::Prompt);
    }
    Ok(())
}

/// Asks cdk's own question, in its words.
pub async fn confirm(session: &Session, plan: &Plan) -> Result<()> {
    let question = match session.invocation.command {
        Command::Destroy => {
            format!("Are you sure you want to delete {}?", deleted(plan).join(", "))
        }
        Command::Import => "Perform import?".to_owned(),
        Command::Orphan => "Do you wish to orphan these resources?".to_owned(),
        _ => "Do you wish to deploy these changes?".to_owned(),
    };
    let approved = is_yes(&session.ask(&format!("{question} (y/n)")).await?);
    approved.then_some(()).ok_or_else(|| Error::stopped("the changes were not approved"))
}

/// The ids of the stacks that a plan deletes.
pub fn deleted(plan: &Plan) -> Vec<&str> {
    let deleted = plan.steps.iter().filter(|stack| stack.action == StackAction::Delete);
    deleted.map(|stack| stack.id.as_str()).collect()
}

/// Says of a stop that it came in time: `outcome` is what has not happened.
pub fn in_time(error: Error, outcome: &str) -> Error {
    if error.exit_code == EXIT_ERROR || error.message.is_empty() {
        return error;
    }
    Error { message: format!("{}; {outcome}", error.message), ..error }
}

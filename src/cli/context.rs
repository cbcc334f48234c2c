//! `cdkx context --check` and `--refresh`.

use super::console::write_result;
use super::flags::Format;
use super::session::Session;
use crate::assembly::stack::StackArtifact;
use crate::aws::Aws;
use crate::engine::Ui;
use crate::engine::lookups::audit;
use crate::error::{EXIT_ERROR, EXIT_STOPPED, Result};
use crate::model::plan::{ContextDecision, ContextEntry, ContextState, Plan};
use crate::review::Review;
use crate::review::checks::Deployment;
use crate::review::policy::{Approvals, Policy};
use crate::{plan_file, report};

pub async fn run(session: &Session) -> Result<u8> {
    let Session { flags, policy, aws, console, .. } = session;
    let options = audit::Options { refresh: flags.refresh, patterns: &flags.keys };
    let (entries, stacks) = audit::run(&session.synthesizer(), options).await?;
    let code = exit_code(aws, policy.safe(), &entries).await?;
    write_result(&match flags.format {
        Format::Json => as_json(policy, &stacks, entries),
        _ => as_text(entries, &console.report_options()),
    })?;
    Ok(code)
}

/// Few people can reach every account of an app, so another account's silence is no failure.
async fn exit_code(aws: &Aws, is_safe: bool, entries: &[ContextEntry]) -> Result<u8> {
    if entries.iter().any(|entry| is_outdated(entry) && entry.decision == ContextDecision::Ask) {
        return Ok(EXIT_STOPPED);
    }
    for entry in entries.iter().filter(|entry| entry.state == ContextState::Unverified) {
        if is_safe || entry.account == aws.identity().await?.account {
            return Ok(EXIT_ERROR);
        }
    }
    Ok(0)
}

fn is_outdated(entry: &ContextEntry) -> bool {
    matches!(entry.state, ContextState::Stale | ContextState::Gone | ContextState::Moved)
}

fn as_json(policy: &Policy, stacks: &[StackArtifact], context: Vec<ContextEntry>) -> String {
    let plan = Plan { context, ..Plan::default() };
    let stacks = stacks.iter().map(StackArtifact::names).collect();
    let approvals = Approvals { stacks, ..Approvals::default() };
    // The salt serves a stack's inputs, and this plan has no stack.
    plan_file::json(&Review::new(plan, policy, &Deployment::default(), &approvals), &[0; 16])
}

fn as_text(mut entries: Vec<ContextEntry>, options: &report::Options) -> String {
    let outdated = |decision| {
        entries.iter().filter(move |entry| is_outdated(entry) && entry.decision == decision)
    };
    let unverified = entries.iter().filter(|entry| entry.state == ContextState::Unverified);
    let counts = [
        ("Out of date", outdated(ContextDecision::Ask).count(), ""),
        (
            "Kept",
            outdated(ContextDecision::Keep).count(),
            " (to refresh one, name it after --refresh)",
        ),
        ("Not checked", unverified.count(), ""),
    ];
    let counts = counts.iter().filter(|(_, count, _)| *count > 0);
    let mut totals: String = outdated(ContextDecision::Refresh)
        .map(|entry| format!("Refreshed {}\n", report::sanitize_line(&entry.key)))
        .chain(counts.map(|(what, count, how)| format!("{what}: {count}{how}\n")))
        .collect();
    if totals.is_empty() {
        totals = "No cached lookup is out of date\n".into();
    }
    // The report words a decision as part of a plan, and there is none here.
    entries.iter_mut().for_each(|entry| entry.decision = ContextDecision::Ask);
    report::context(&entries, options) + &totals
}

//! `cdkx context --check` and `--refresh`: the cached lookups of the whole app, with no deploy.

use globset::Glob;

use crate::assembly::stack::StackArtifact;
use crate::engine::lookups::{self, SynthesizedApp};
use crate::engine::session::Session;
use crate::error::{EXIT_ERROR, EXIT_STOPPED, Error, Result};
use crate::lookups::key::Key;
use crate::model::plan::{ContextDecision, ContextEntry, ContextState, Plan};
use crate::report;
use crate::review::policy::{Approvals, StaleContext};
use crate::review::{Review, checks};

/// Checks the lookups that `patterns` name, or all. With `refresh`, saves their live values.
pub async fn run(session: &Session, refresh: bool, patterns: &[String], json: bool) -> Result<u8> {
    lookups::require_lookups(session)?;
    if refresh && session.settings.ready_assembly().is_some() {
        return Err(Error::new("a ready assembly cannot tell which lookups the app uses")
            .hint("run this in the app's folder, without --app"));
    }
    let keys = named(lookups::cached_keys(session).collect(), patterns)?;
    let (mut entries, mut stacks) = (Vec::new(), Vec::new());
    // With no app, synthesis says so: this may be the wrong folder.
    if !keys.is_empty() || session.settings.app.is_none() {
        let synthesis = SynthesizedApp::check(session, keys).await?;
        (entries, stacks) = (synthesis.entries(), synthesis.selected().to_vec());
        for entry in &mut entries {
            entry.decision = decision(session, entry, refresh, !patterns.is_empty());
        }
        if refresh {
            let refreshed = entries.iter().filter(|e| e.decision == ContextDecision::Refresh);
            synthesis.save_live_values(&refreshed.map(|e| &*e.key).collect::<Vec<_>>())?;
        }
    }
    let code = exit_code(session, &entries).await?;
    super::console::write_result(&if json {
        as_json(session, &stacks, entries)
    } else {
        as_text(session, entries)
    })?;
    Ok(code)
}

/// The keys that one of `patterns` spells out or matches; all if there is no pattern.
fn named(mut keys: Vec<Key>, patterns: &[String]) -> Result<Vec<Key>> {
    let mut wanted = vec![patterns.is_empty(); keys.len()];
    for pattern in patterns {
        let glob = Glob::new(pattern).map(|glob| glob.compile_matcher());
        let names = |key: &Key| {
            key.text == *pattern || glob.as_ref().is_ok_and(|glob| glob.is_match(&key.text))
        };
        if !keys.iter().any(names) {
            return Err(Error::new(format!("no cached lookup matches {pattern}"))
                .hint("`cdk context` lists the keys; a glob such as 'ssm:*' names several"));
        }
        wanted.iter_mut().zip(&keys).for_each(|(wanted, key)| *wanted |= names(key));
    }
    let mut wanted = wanted.into_iter();
    keys.retain(|_| wanted.next() == Some(true));
    Ok(keys)
}

/// `Keep` is for a key that is stale on purpose, and `Ask` for one that wants attention.
fn decision(
    session: &Session,
    entry: &ContextEntry,
    refresh: bool,
    by_name: bool,
) -> ContextDecision {
    let policy = &session.policy;
    let rule = policy.names_context_key(&entry.key).then(|| policy.stale_context(&entry.key));
    let is_pin = rule.is_none() && Key::parse(&entry.key).is_some_and(|key| key.is_pin());
    if !(refresh && by_name) && (rule == Some(StaleContext::Keep) || refresh && is_pin) {
        ContextDecision::Keep
    } else if refresh && lookups::can_refresh(entry) {
        ContextDecision::Refresh
    } else {
        ContextDecision::Ask
    }
}

/// Few people can reach every account of an app, so another account's silence is no failure.
async fn exit_code(session: &Session, entries: &[ContextEntry]) -> Result<u8> {
    if entries.iter().any(|entry| is_outdated(entry) && entry.decision == ContextDecision::Ask) {
        return Ok(EXIT_STOPPED);
    }
    for entry in entries.iter().filter(|entry| entry.state == ContextState::Unverified) {
        if session.policy.safe() || entry.account == session.aws.identity().await?.account {
            return Ok(EXIT_ERROR);
        }
    }
    Ok(0)
}

fn is_outdated(entry: &ContextEntry) -> bool {
    matches!(entry.state, ContextState::Stale | ContextState::Gone | ContextState::Moved)
}

fn as_json(session: &Session, stacks: &[StackArtifact], context: Vec<ContextEntry>) -> String {
    let plan = Plan { context, ..Plan::default() };
    let findings = checks::findings(&plan, session.policy.stateful(), &Default::default());
    let stacks = stacks.iter().map(StackArtifact::names).collect();
    let (findings, unused_allows) =
        session.policy.evaluate(findings, &Approvals { stacks, ..Approvals::default() });
    crate::plan_file::json(&Review { plan, findings, unused_allows }, &[0; 16])
}

fn as_text(session: &Session, mut entries: Vec<ContextEntry>) -> String {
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
    report::context(&entries, &session.console.report_options()) + &totals
}

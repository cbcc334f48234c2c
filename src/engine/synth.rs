//! The start of every planning command: synthesize, and read AWS meanwhile.

use futures::future::{join, join_all};

use super::lookups::{self, Choices, SynthesizedApp};
use super::session::Session;
use crate::assembly::stack::{AnnotationLevel, StackArtifact};
use crate::assembly::{Assembly, validation};
use crate::cdk::arguments::Command;
use crate::cdk::select;
use crate::cli::policy_files::{POLICY_FILE, places};
use crate::error::Result;
use crate::model::state::{Query, Snapshot};
use crate::plan_file::SavedPlan;

pub async fn synthesize(session: &Session) -> Result<(SynthesizedApp, Snapshot)> {
    let refreshed = session.saved.iter().flat_map(SavedPlan::refreshed_context);
    let choices = Choices {
        refresh_all: session.flags.refresh_context,
        keep_all: session.flags.keep_context,
        refresh_keys: refreshed.map(str::to_owned).collect(),
    };
    let is_offline = session.invocation.value("template").is_some();
    let likely = if is_offline { None } else { likely_stacks(session) };
    let mut snapshot = Snapshot::default();
    let synthesis = {
        let reading = async {
            if !is_offline {
                read_ahead(session, likely, &mut snapshot).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            synthesis = Box::pin(lookups::synthesize(session, choices)) => synthesis?,
            never = Box::pin(reading) => never,
        }
    };
    show_selection(session, &synthesis);
    warn_of_idle_rules(session, synthesis.assembly());
    if !matches!(session.invocation.command, Command::Destroy | Command::Orphan) {
        validation::check(synthesis.assembly(), synthesis.selected(), &session.invocation)?;
        show_annotations(session, &synthesis)?;
    }
    Ok((synthesis, snapshot))
}

/// The last assembly says which stacks are worth reading early. A wrong guess only costs requests:
/// the snapshot is keyed by account, region and name.
fn likely_stacks(session: &Session) -> Option<Vec<StackArtifact>> {
    if session.settings.ready_assembly().is_some() {
        return Some(Vec::new());
    }
    let assembly = Assembly::read(&session.settings.output).ok()?;
    Some(select::select(&assembly.stacks, &session.invocation).ok()?.stacks)
}

/// Whatever fails here is read again, and reported, when it is needed.
async fn read_ahead(
    session: &Session,
    likely: Option<Vec<StackArtifact>>,
    snapshot: &mut Snapshot,
) {
    let aws = &session.aws;
    let Some(stacks) = likely else {
        // Without an assembly there is no knowing which roles the app uses.
        let _ = aws.identity().await;
        return;
    };
    let targets = join_all(stacks.iter().map(|stack| aws.target(stack))).await;
    let needs: Vec<_> = targets
        .into_iter()
        .zip(&stacks)
        .filter_map(|(target, stack)| {
            target.ok().map(|target| (target.clone(), Query::Stack(target.env, stack.name.clone())))
        })
        .collect();
    let targets: Vec<_> = needs.iter().map(|(target, _)| target.clone()).collect();
    let _ = join(
        join_all(targets.iter().map(|target| aws.check_bootstrap(target))),
        aws.fetch(needs, snapshot),
    )
    .await;
}

fn show_selection(session: &Session, synthesis: &SynthesizedApp) {
    let selection = synthesis.selection();
    for pattern in &selection.unmatched {
        session.console.warn(&format!("no stack matches {pattern}"));
    }
    let has_stages = synthesis.assembly().stacks.iter().any(|stack| !stack.top_level);
    let invocation = &session.invocation;
    if invocation.command == Command::Diff && invocation.patterns.is_empty() && has_stages {
        session.console.say("The stacks inside stages are not selected; '**' selects them too");
    }
    if !selection.added.is_empty() {
        let kind =
            if session.invocation.command == Command::Destroy { "depending" } else { "dependency" };
        session.console.say(&format!("Including {kind} stacks: {}", selection.added.join(", ")));
    }
}

/// The per-user file serves many apps, so its rules are left to `self check`.
pub fn warn_of_idle_rules(session: &Session, assembly: &Assembly) {
    let idle = session.policy.idle_rules(&places(assembly)).into_iter();
    let own = idle.filter(|(origin, _)| origin.starts_with(POLICY_FILE));
    own.for_each(|(_, complaint)| session.console.warn(&complaint));
}

/// cdk has shown those of the stacks that it was asked to synthesize, and will show no more.
fn show_annotations(session: &Session, synthesis: &SynthesizedApp) -> Result<()> {
    let is_unshown = |stack: &&StackArtifact| {
        synthesis.was_ready() || synthesis.selection().added.contains(&stack.id)
    };
    let unshown: Vec<_> = synthesis.selected().iter().filter(is_unshown).cloned().collect();
    if unshown.is_empty() {
        return Ok(());
    }
    for (level, line) in validation::objections(synthesis.assembly(), &unshown)? {
        let line = session.secrets().redact(&line);
        match level {
            AnnotationLevel::Info => session.console.say(&line),
            AnnotationLevel::Warning | AnnotationLevel::Error => session.console.warn(&line),
        }
    }
    Ok(())
}

//! `cdkx destroy`: shows what would be lost, and has the real cdk delete what was approved.

use super::session::Session;
use super::survey::Survey;
use super::{gate, start};
use crate::cdk::select::exact_pattern;
use crate::error::Result;
use crate::plan::model::{Plan, StackAction};
use crate::plan::snapshot::Snapshot;
use crate::review::{Judged, Review};

pub async fn run(session: &Session) -> Result<u8> {
    let (synthesis, snapshot) = start::synthesize(session, Vec::new()).await?;
    let review = async |snapshot, approved: &[Judged]| -> Result<Review> {
        let consumers_first = synthesis.selected().iter().rev().cloned().collect();
        let mut survey = Survey::new(session, &synthesis, consumers_first, snapshot).await?;
        survey.complete(session, |_| false).await?;
        gate::judge(session, Plan { stacks: survey.plans(), context: Vec::new() }, approved)
    };
    let mut approved = review(snapshot, &[]).await?;
    if approved.plan.stacks.iter().all(|stack| stack.action != StackAction::Delete) {
        session.console.say("No selected stack is deployed, so there is nothing to destroy.");
        return Ok(0);
    }
    // More can appear in a stack while somebody reads its plan.
    let mut was_asked = false;
    while gate::stops(&approved) || !was_asked {
        let is_open = gate::stops(&approved);
        gate::show(session, &approved, session.console.report_options())?;
        gate::approve(session, &mut approved, session.console.is_interactive).await?;
        if !is_open {
            break;
        }
        was_asked = true;
        approved = review(Snapshot::default(), &approved.findings).await?;
    }
    synthesis.save_new_lookups()?;
    let doomed = approved.plan.stacks.iter().filter(|stack| stack.action == StackAction::Delete);
    let call = session
        .cdk_on(synthesis.assembly(), "destroy")
        .words(doomed.map(|stack| exact_pattern(&stack.id)));
    // cdk's own question stays, unless ours took its place or names were given in advance.
    let is_named = approved.findings.iter().any(|judged| {
        judged.answered_by.as_ref().is_some_and(|answer| answer.starts_with("--allow"))
    });
    let call = if was_asked || (is_named && !session.console.is_interactive) {
        call.set("force", "true")
    } else {
        call
    };
    session.console.idle();
    Ok(session.with_credentials(call).await?.run(&session.interrupt).await?.code)
}

//! `cdkx destroy`: shows what would be lost, and has the real cdk delete what was approved.

use crate::cdk::select::exact_pattern;
use crate::engine::gate::{self, deleted};
use crate::engine::lookups::SynthesizedApp;
use crate::engine::planner::Planner;
use crate::engine::session::Session;
use crate::engine::{stack_status, synth};
use crate::error::{Error, Result};
use crate::model::plan::Plan;
use crate::model::state::Snapshot;
use crate::review::{ApprovedBy, Decision, Review};

pub async fn run(session: &Session) -> Result<u8> {
    let in_time = |error| gate::in_time(error, "nothing was deleted");
    let (synthesis, snapshot) = synth::synthesize(session).await.map_err(in_time)?;
    let approved = Box::pin(approval(session, &synthesis, snapshot)).await.map_err(in_time)?;
    let stacks = deleted(&approved.plan);
    if stacks.is_empty() {
        session.console.say("No selected stack is deployed, so there is nothing to destroy.");
        return Ok(0);
    }
    synthesis.save_new_lookups()?;
    let assembly = session.stand_in(synthesis.assembly(), None).await?;
    // cdk's own question has been answered.
    let call = session.cdk_on(&assembly, "destroy").set("force", "true");
    let call = call.words(stacks.into_iter().map(exact_pattern));
    session.console.idle();
    let secrets = session.secrets().clone();
    let call = session.with_credentials(call.masking(secrets)).await?;
    let code = call.run(&session.interrupt).await?.code;
    if code != 0 {
        for (stack, plan) in synthesis.selected().iter().rev().zip(&approved.plan.steps) {
            if let Ok(target) = session.aws.target(stack).await {
                stack_status::tell(session, &target, plan).await;
            }
        }
    }
    Ok(code)
}

async fn approval(
    session: &Session,
    synthesis: &SynthesizedApp,
    snapshot: Snapshot,
) -> Result<Review> {
    let mut shown = review(session, synthesis, snapshot, &[]).await?;
    while !deleted(&shown.plan).is_empty() {
        gate::show(session, &shown, session.console.report_options())?;
        if gate::stops(&shown) {
            gate::approve(session, &mut shown, session.console.is_interactive).await?;
        } else if is_agreed(session, &shown) {
            break;
        } else if session.console.is_interactive {
            gate::confirm(session, &shown.plan).await?;
        } else {
            let stacks = deleted(&shown.plan).join(", ");
            return Err(Error::stopped(format!("deleting {stacks} needs an answer"))
                .hint("answer on a terminal, or add --force"));
        }
        // More can appear while somebody reads the plan.
        let now = review(session, synthesis, Snapshot::default(), &shown.findings).await?;
        let agreed = deleted(&shown.plan);
        if !gate::stops(&now) && deleted(&now.plan).iter().all(|id| agreed.contains(id)) {
            return Ok(now);
        }
        session.console.say("\nThe stacks have changed since that plan. This is the new one:");
        shown = now;
    }
    Ok(shown)
}

async fn review(
    session: &Session,
    synthesis: &SynthesizedApp,
    snapshot: Snapshot,
    approved: &[Decision],
) -> Result<Review> {
    let consumers_first = synthesis.selected().iter().rev().cloned().collect();
    let mut planner = Planner::new(session, synthesis, consumers_first, snapshot).await?;
    planner.complete(session, |_| false).await?;
    gate::judge(
        session,
        Plan { steps: planner.plans(), context: Vec::new() },
        &planner.artifacts,
        approved,
    )
}

/// Whether cdk's "are you sure" is answered in advance: as cdk takes it, or by an `--allow` that
/// reaches into every stack.
fn is_agreed(session: &Session, review: &Review) -> bool {
    let is_named = |id: &&str| {
        review
            .findings
            .iter()
            .filter(|decision| decision.finding.is_in_stack(id))
            .any(|decision| matches!(decision.approved_by, Some(ApprovedBy::Allow(_))))
    };
    session.is_on("force") || session.is_on("yes") || deleted(&review.plan).iter().all(is_named)
}

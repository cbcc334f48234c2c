//! `cdkx destroy`: shows what would be lost, and has the real cdk delete what was approved.

use super::gate::deleted;
use super::{Engine, stack_status};
use crate::cdk::select::exact_pattern;
use crate::error::Result;
use crate::model::desired::Operation;
use crate::review::policy::Approvals;
use crate::review::{ApprovedBy, Decision, Review};

/// Gives cdk's exit code.
pub async fn run(engine: &Engine<'_>) -> Result<u8> {
    let Engine { synthesizer, planner, gate, cdk, ui } = engine;
    let note_nothing_changed = |error| gate.note_nothing_changed(error);
    let (app, mut snapshot) = synthesizer.synthesize().await.map_err(note_nothing_changed)?;
    let consumers_first: Vec<_> = app.selected().iter().rev().cloned().collect();
    let review = async |approved: &[Decision]| {
        // Only the first plan may use what was read during the synthesis.
        let snapshot = std::mem::take(&mut snapshot);
        let mut draft =
            planner.start(Operation::Delete, &app, consumers_first.clone(), snapshot).await?;
        draft.complete(|_| false).await?;
        Ok(gate.review(draft.plan(Vec::new()), app.selected(), approved))
    };
    let approved = gate.approve_whole(review, |review| is_agreed(&gate.approvals, review));
    let approved = Box::pin(approved).await.map_err(note_nothing_changed)?;
    let stacks = deleted(&approved.plan);
    if stacks.is_empty() {
        ui.say("No selected stack is deployed, so there is nothing to destroy.");
        return Ok(0);
    }
    app.save_new_lookups()?;
    let assembly = cdk.stand_in(app.assembly(), None).await?;
    // `--force` skips cdk's own question, which has been answered.
    let call = cdk.on(&assembly, "destroy").set("force", "true");
    ui.idle();
    let code = cdk.run(call.words(stacks.into_iter().map(exact_pattern))).await?.code;
    for (stack, plan) in consumers_first.iter().zip(&approved.plan.steps).filter(|_| code != 0) {
        let Ok(target) = cdk.aws.target(stack).await else { continue };
        let remark =
            stack_status::remark(cdk.aws, &target, plan, cdk.interrupt.received().is_some());
        remark.await.inspect(|remark| ui.say(remark));
    }
    Ok(code)
}

/// Whether cdk's "are you sure" is answered in advance: as cdk takes it, or by an `--allow` that
/// reaches into every stack.
fn is_agreed(approvals: &Approvals, review: &Review) -> bool {
    let is_named = |id: &&str| {
        let mut own = review.findings.iter().filter(|decision| decision.finding.is_in_stack(id));
        own.any(|decision| matches!(decision.approved_by, Some(ApprovedBy::Allow(_))))
    };
    approvals.destroy_force || approvals.yes || deleted(&review.plan).iter().all(is_named)
}

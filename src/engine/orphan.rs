//! `cdkx orphan`: reviews the updates by which cdk detaches resources, then has cdk make them.

use std::collections::HashSet;

use super::Engine;
use super::planner::redeploy;
use crate::error::Result;
use crate::model::plan::{Action, Change, PolicyAction, StackPlan};
use crate::review::{ApprovedBy, Code, Decision, Review, Verdict};
use crate::value::address::{Address, is_inside};

/// `paths` are construct paths inside one stack.
pub async fn run(engine: &Engine<'_>, paths: &[String]) -> Result<()> {
    let Engine { synthesizer, planner, gate, cdk, ui } = engine;
    let note_nothing_changed = |error| gate.note_nothing_changed(error);
    let (app, _) = synthesizer.synthesize().await.map_err(note_nothing_changed)?;
    let is_named =
        |path: &str| paths.iter().any(|named| is_inside(path, named.trim_start_matches('/')));
    let constructs = app.selected()[0].logical_ids.iter();
    let named: HashSet<_> =
        constructs.filter(|(path, _)| is_named(path)).map(|(_, id)| id).collect();
    let review = async |approved: &[Decision]| -> Result<Review> {
        let mut plan = redeploy::plan(planner, &app, true).await?;
        let removed: Vec<_> =
            plan.steps.iter_mut().flat_map(|it| add_removals(it, &named)).collect();
        let mut review = gate.review(plan, app.selected(), approved);
        let is_requested = |it: &&mut Decision| {
            it.finding.code() == Code::Orphan
                && it.verdict != Verdict::Deny
                && removed.contains(&it.finding.address)
        };
        for decision in review.findings.iter_mut().filter(is_requested) {
            decision.approved_by = Some(ApprovedBy::OrphanCommand);
        }
        Ok(review)
    };
    // With no such construct, cdk has nothing to update and says so.
    if !named.is_empty() {
        Box::pin(gate.approve_whole(review, |_| gate.approvals.yes))
            .await
            .map_err(note_nothing_changed)?;
    }
    app.save_new_lookups()?;
    let assembly = cdk.stand_in(app.assembly(), None).await?;
    cdk.hand_over(cdk.on(&assembly, "orphan").words(paths).set("yes", "true"), *ui).await
}

/// Lists the resources with these logical ids as retained and removed, after any other change,
/// and gives their addresses.
fn add_removals(stack: &mut StackPlan, logical_ids: &HashSet<&String>) -> Vec<Address> {
    let deployed = stack.kept.iter().chain(stack.changes.iter().flat_map(|change| &change.before));
    let named =
        deployed.filter(|it| it.nested_in.is_none() && logical_ids.contains(&it.logical_id));
    let removals = named.map(|resource| Change {
        address: resource.address.clone(),
        logical_id: resource.logical_id.clone(),
        resource_type: resource.resource_type.clone(),
        action: Action::Delete,
        certain: true,
        policy_action: Some(PolicyAction::Retained),
        before: Some(resource.clone()),
        ..Change::default()
    });
    let removals: Vec<_> = removals.collect();
    let addresses = removals.iter().map(|change| change.address.clone()).collect();
    stack.changes.extend(removals);
    addresses
}

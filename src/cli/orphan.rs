//! `cdkx orphan`: judges the updates by which cdk detaches resources, then has cdk make them.

use std::collections::HashSet;

use crate::engine::session::Session;
use crate::engine::{gate, redeploy, synth};
use crate::error::Result;
use crate::model::plan::{Action, Change, Plan, PolicyAction, StackPlan};
use crate::review::{ApprovedBy, Code, Decision, Review};

pub async fn run(session: &Session) -> Result<u8> {
    let in_time = |error| gate::in_time(error, "nothing was orphaned");
    let (synthesis, _) = synth::synthesize(session).await.map_err(in_time)?;
    let paths = &session.invocation.patterns;
    let is_named = |path: &str| {
        paths.iter().any(|named| path.starts_with(&format!("{}/", named.trim_start_matches('/'))))
    };
    let constructs = synthesis.selected()[0].logical_ids.iter();
    let named: HashSet<_> =
        constructs.filter(|(path, _)| is_named(path)).map(|(_, id)| id).collect();
    let review = async |approved: &[Decision]| -> Result<Review> {
        let mut stacks = redeploy::plan(session, &synthesis, true).await?;
        stacks.iter_mut().for_each(|stack| add_removals(stack, &named));
        let plan = Plan { steps: stacks, context: Vec::new() };
        let mut review = gate::judge(session, plan, synthesis.selected(), approved)?;
        let open = review.findings.iter_mut().filter(|decision| decision.stops());
        for decision in open.filter(|decision| decision.finding.code() == Code::Orphan) {
            decision.approved_by = Some(ApprovedBy::OrphanCommand);
        }
        Ok(review)
    };
    // With no such construct, cdk has nothing to update and says so.
    if !named.is_empty() {
        Box::pin(redeploy::approve(session, session.is_on("yes"), review))
            .await
            .map_err(in_time)?;
    }
    synthesis.save_new_lookups()?;
    let assembly = session.stand_in(synthesis.assembly(), None).await?;
    let call = session.cdk_on(&assembly, "orphan").words(paths).set("yes", "true");
    session.hand_over(call).await.map(|()| 0)
}

/// Lists the resources with these logical ids as retained and removed, after any other change.
fn add_removals(stack: &mut StackPlan, logical_ids: &HashSet<&String>) {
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
    stack.changes.extend(removals);
}

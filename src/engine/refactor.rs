//! `cdkx refactor`: has cdk move the resources, without the deploy that finishes the move.
//!
//! cdk ends a refactor by force-deploying every stack of the app. It gets an assembly in which each
//! stack has an error, which stops that deploy and nothing before it.

use futures::future::try_join_all;

use super::Engine;
use super::planner::{Planner, redeploy};
use crate::assembly::stack::StackArtifact;
use crate::error::Result;
use crate::model::state::Env;

const ERROR: &str = "cdkx deploys this stack itself";

/// Gives the ids of the stacks to deploy next: the selected ones of each environment in which
/// something has moved.
pub async fn run(engine: &Engine<'_>, patterns: &[String]) -> Result<Vec<String>> {
    let Engine { synthesizer, planner, cdk, ui, .. } = engine;
    let (app, _) = synthesizer.synthesize().await?;
    let stacks = app.selected();
    let before = deployed_templates(planner, stacks).await?;
    app.save_new_lookups()?;
    let assembly = cdk.stand_in(app.assembly(), Some(ERROR)).await?;
    let call = cdk.on(&assembly, "refactor").words(patterns).set("ignore-errors", "false");
    cdk.hand_over(call.omitting("Deploying updated stacks", "Refactor failed"), *ui).await?;

    let after = deployed_templates(planner, stacks).await?;
    let targets = planner.targets(stacks).await?;
    let has_moved =
        |env: &Env| (0..stacks.len()).any(|at| targets[at].env == *env && before[at] != after[at]);
    let unfinished = stacks.iter().zip(&targets).filter(|(_, target)| has_moved(&target.env));
    Ok(unfinished.map(|(stack, _)| stack.id.clone()).collect())
}

/// Each stack's digest. cdk exits 0 whether or not it has moved anything.
async fn deployed_templates(
    planner: &Planner<'_>,
    stacks: &[StackArtifact],
) -> Result<Vec<Option<String>>> {
    let deployed = try_join_all(stacks.iter().map(|stack| redeploy::read(planner, stack))).await?;
    Ok(deployed
        .into_iter()
        .map(|it| it.map(|(_, template)| template.digest().to_owned()))
        .collect())
}

//! `cdkx refactor`: has cdk move the resources, and guards the deploy that finishes the move.
//!
//! cdk ends a refactor by force-deploying every stack of the app. It gets an assembly in which each
//! stack has an error, which stops that deploy and nothing before it.

use futures::future::try_join_all;

use crate::assembly::stack::StackArtifact;
use crate::cdk::select::exact_pattern;
use crate::engine::session::Session;
use crate::engine::{deploy, redeploy, synth};
use crate::error::Result;
use crate::model::state::Env;

const ERROR: &str = "cdkx deploys this stack itself";

pub async fn run(session: &mut Session) -> Result<u8> {
    let moved = refactor(session).await?;
    if moved.is_empty() {
        return Ok(0);
    }
    session.invocation.turn_into_deploy(moved);
    session.invocation.adds_no_stacks = true;
    Box::pin(deploy::run(session)).await.inspect_err(|_| {
        session.console.say("\nThe resources have moved. `cdkx deploy` finishes the refactor.");
    })
}

/// Gives patterns for the selected stacks of each environment in which something has moved.
async fn refactor(session: &Session) -> Result<Vec<String>> {
    let (synthesis, _) = synth::synthesize(session).await?;
    let stacks = synthesis.selected();
    let before = deployed_templates(session, stacks).await?;
    synthesis.save_new_lookups()?;
    let assembly = session.stand_in(synthesis.assembly(), Some(ERROR)).await?;
    let call = session.cdk_on(&assembly, "refactor").words(&session.invocation.patterns);
    let call = call.set("ignore-errors", "false");
    session.hand_over(call.omitting("Deploying updated stacks", "Refactor failed")).await?;

    let after = deployed_templates(session, stacks).await?;
    let targets = try_join_all(stacks.iter().map(|stack| session.aws.target(stack)));
    let targets = session.unless_interrupted(targets).await?;
    let has_moved =
        |env: &Env| (0..stacks.len()).any(|at| targets[at].env == *env && before[at] != after[at]);
    let unfinished = stacks.iter().zip(&targets).filter(|(_, target)| has_moved(&target.env));
    Ok(unfinished.map(|(stack, _)| exact_pattern(&stack.id)).collect())
}

/// Each stack's digest. cdk exits 0 whether or not it has moved anything.
async fn deployed_templates(
    session: &Session,
    stacks: &[StackArtifact],
) -> Result<Vec<Option<String>>> {
    let deployed = try_join_all(stacks.iter().map(|stack| redeploy::read(session, stack))).await?;
    Ok(deployed
        .into_iter()
        .map(|it| it.map(|(_, template)| template.digest().to_owned()))
        .collect())
}

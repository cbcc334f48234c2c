//! `cdkx import`: has cdk import, and guards the deploy with which cdk would finish.

use super::console::is_yes;
use crate::assembly::stack::StackArtifact;
use crate::cdk::select::exact_pattern;
use crate::engine::session::Session;
use crate::engine::{deploy, desired, gate, redeploy, synth};
use crate::error::Result;
use crate::model::plan::Plan;
use crate::predict::diff::values::same_text;
use crate::review::Decision;

/// How the app's template differs from the deployed one, as `cdk import` counts.
struct Pending {
    has_additions: bool,
    /// The logical ids of the resources that are edited or removed.
    others: Vec<String>,
}

pub async fn run(session: &mut Session) -> Result<u8> {
    let Some(id) = import(session).await? else { return Ok(0) };
    let question = "Finish with a deploy now? (y/n)";
    if !session.is_on("yes") && !is_yes(&session.ask(question).await?) {
        return Ok(0);
    }
    session.invocation.turn_into_deploy(vec![exact_pattern(&id)]);
    Box::pin(deploy::run(session)).await
}

/// The stack's id, if cdk would go on to deploy it.
async fn import(session: &Session) -> Result<Option<String>> {
    let in_time = |error| gate::in_time(error, "nothing was imported");
    let (synthesis, _) = synth::synthesize(session).await.map_err(in_time)?;
    let stack = &synthesis.selected()[0];
    let before = pending(session, stack).await?;
    let is_mixed = !before.others.is_empty() && !session.is_on("force");
    if before.has_additions && session.invocation.value("record-resource-mapping").is_none() {
        if is_mixed {
            let others = before.others.join(", ");
            session.console.say(&format!("The import leaves these changes for a deploy: {others}"));
        }
        let review = async |approved: &[Decision]| {
            let stacks = redeploy::plan(session, &synthesis, false).await?;
            gate::judge(
                session,
                Plan { steps: stacks, context: Vec::new() },
                synthesis.selected(),
                approved,
            )
        };
        let is_agreed = !is_mixed || session.is_on("yes");
        Box::pin(redeploy::approve(session, is_agreed, review)).await.map_err(in_time)?;
    }
    synthesis.save_new_lookups()?;
    let assembly = session.stand_in(synthesis.assembly(), None).await?;
    // With `--force`, cdk imports whatever else is pending, and never deploys.
    let call = session.cdk_on(&assembly, "import").set("force", "true");
    session.hand_over(call.words([exact_pattern(&stack.id)])).await?;
    let finishes =
        is_mixed && before.has_additions && !pending(session, stack).await?.has_additions;
    Ok(finishes.then(|| stack.id.clone()))
}

async fn pending(session: &Session, stack: &StackArtifact) -> Result<Pending> {
    let new = desired::read_template(&stack.template_file)?;
    let old = redeploy::read(session, stack).await?.map(|(_, old)| old).unwrap_or_default();
    let (old, new) = (old.resources(), new.resources());
    let counts = |id: &&String| *id != "CDKMetadata";
    let differs = |id: &&String| new.get(*id).is_none_or(|new| !same_text(&old[*id], new));
    Ok(Pending {
        has_additions: new.keys().filter(counts).any(|id| !old.contains_key(id)),
        others: old.keys().filter(counts).filter(differs).cloned().collect(),
    })
}

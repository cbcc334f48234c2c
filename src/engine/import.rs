//! `cdkx import`: has cdk import, without the deploy with which cdk would finish.

use super::planner::{Planner, desired, redeploy};
use super::{Engine, agrees};
use crate::assembly::stack::StackArtifact;
use crate::cdk::process::Filter;
use crate::cdk::select::exact_pattern;
use crate::error::Result;
use crate::predict::diff::values::same_text;
use crate::review::Decision;

#[derive(Clone, Copy)]
pub struct Options {
    /// `--force`: import whatever else is pending, with no question and no deploy.
    pub is_forced: bool,
    /// `--record-resource-mapping`: write a file, and import nothing.
    pub only_records: bool,
}

/// How the app's template differs from the deployed one, as `cdk import` counts.
struct Pending {
    has_additions: bool,
    /// A line for each resource that is edited or removed.
    others: Vec<String>,
}

/// Gives the stack's id if it is to be deployed next.
pub async fn run(engine: &Engine<'_>, options: Options) -> Result<Option<String>> {
    let Engine { synthesizer, planner, gate, cdk, ui } = engine;
    let note_nothing_changed = |error| gate.note_nothing_changed(error);
    let (app, _) = synthesizer.synthesize().await.map_err(note_nothing_changed)?;
    let stack = &app.selected()[0];
    let before = pending(planner, stack).await?;
    let is_mixed = !before.others.is_empty() && !options.is_forced;
    if before.has_additions && !options.only_records {
        if is_mixed {
            let others = before.others.join("\n  ");
            ui.say(&format!(
                "The import makes none of these changes. The next deploy does:\n  {others}"
            ));
        }
        let review = async |approved: &[Decision]| {
            Ok(gate.review(redeploy::plan(planner, &app, false).await?, app.selected(), approved))
        };
        let approved = gate.approve_whole(review, |_| !is_mixed || gate.approvals.yes);
        Box::pin(approved).await.map_err(note_nothing_changed)?;
    }
    app.save_new_lookups()?;
    let assembly = cdk.stand_in(app.assembly(), None).await?;
    // With `--force`, cdk imports whatever else is pending, and never deploys.
    let mut call =
        cdk.on(&assembly, "import").set("force", "true").words([exact_pattern(&stack.id)]);
    if is_mixed {
        let omit = |line: &str| {
            line.contains("resources (--force)") || line.contains("Import complete. Run")
        };
        call = call.filter(Filter { ci: cdk.settings.ci, omit });
    }
    cdk.hand_over(call, *ui).await?;
    // As in cdk, a deploy is offered only if no resource was skipped: it would create those.
    let is_complete =
        is_mixed && before.has_additions && !pending(planner, stack).await?.has_additions;
    let deploys =
        is_complete && (gate.approvals.yes || agrees(*ui, "Finish with a deploy now?").await?);
    Ok(deploys.then(|| stack.id.clone()))
}

async fn pending(planner: &Planner<'_>, stack: &StackArtifact) -> Result<Pending> {
    let new = desired::read_template(&stack.template_file)?;
    let old = redeploy::read(planner, stack).await?.map(|(_, old)| old).unwrap_or_default();
    let (old, new) = (old.resources(), new.resources());
    let counts = |id: &&String| *id != "CDKMetadata";
    let other = |id: &String| {
        let verb = match new.get(id) {
            Some(new) if same_text(&old[id], new) => return None,
            Some(_) => "edit",
            None => "remove",
        };
        let name = old[id]["Metadata"]["aws:cdk:path"].as_str().unwrap_or(id);
        let resource_type = old[id]["Type"].as_str().unwrap_or_default();
        Some(format!("{verb} {resource_type} {}", name.trim_end_matches("/Resource")))
    };
    Ok(Pending {
        has_additions: new.keys().filter(counts).any(|id| !old.contains_key(id)),
        others: old.keys().filter(counts).filter_map(other).collect(),
    })
}

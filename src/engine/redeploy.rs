//! What `cdk import` and `cdk orphan` change on the side. Both send a stack's deployed template
//! again, which picks up the inputs that have moved and sets termination protection as the app has it.

use std::sync::Arc;

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::gate;
use super::lookups::SynthesizedApp;
use super::planner::Planner;
use super::session::Session;
use crate::assembly::stack::StackArtifact;
use crate::error::{Error, Result};
use crate::model::plan::StackPlan;
use crate::model::state::{DeployedStack, Query, Snapshot, Stage};
use crate::review::{Decision, Review};
use crate::sys::files;
use crate::template::Template;

/// An output that stands for cdk's own edit of the template, without which the preview would be empty.
const EDIT: &str = "CdkxPreview";

/// A stack as it is deployed now, and its template.
pub async fn read(
    session: &Session,
    stack: &StackArtifact,
) -> Result<Option<(Arc<DeployedStack>, Arc<Template>)>> {
    let target = session.unless_interrupted(session.aws.target(stack)).await?;
    let need = Query::Stack(target.env.clone(), stack.name.clone());
    let mut snapshot = Snapshot::default();
    session.unless_interrupted(session.aws.fetch(vec![(target, need)], &mut snapshot)).await?;
    let deployed = snapshot.stacks.into_values().flatten().next();
    Ok(deployed.and_then(|deployed| {
        let template = snapshot.templates.remove(&(deployed.arn.clone(), Stage::Original))?;
        Some((deployed, template))
    }))
}

/// The plan of sending the selected stack's deployed template again; none if it is not deployed.
/// `is_edited` says that this updates the stack, whatever its inputs.
pub async fn plan(
    session: &Session,
    synthesis: &SynthesizedApp,
    is_edited: bool,
) -> Result<Vec<StackPlan>> {
    let mut stack = synthesis.selected()[0].clone();
    let Some((deployed, template)) = read(session, &stack).await? else { return Ok(Vec::new()) };
    let mut template = Json::Object(template.root().clone());
    if is_edited {
        template["Outputs"][EDIT] = json!({"Value": "edited"});
    }
    let text = template.to_string();
    let folder = files::private_folder()
        .map_err(|cause| Error::new(format!("cannot make a temporary folder: {cause}")))?;
    let file = folder.path().join("deployed.template.json");
    files::replace(&file, &text)?;

    // It is published beside the app's own template. The nested ones are there already.
    stack.template_assets.retain(|asset| asset.file == stack.template_file);
    stack.template_url = None;
    for asset in &mut stack.template_assets {
        asset.file.clone_from(&file);
        asset.key = format!("{}.json", hex::encode(Sha256::digest(&text)));
        stack.template_url = Some(format!("s3://{}/{}", asset.bucket, asset.key));
    }
    let tags = deployed.tags.clone();
    let stack = StackArtifact { template_file: file, tags, notification_arns: None, ..stack };

    let mut planner = Planner::new(session, synthesis, vec![stack], Snapshot::default()).await?;
    planner.complete(session, |_| true).await?;
    let mut plans = planner.plans();
    plans[0].outputs.retain(|output| output.name != EDIT);
    Ok(plans)
}

/// Shows what `review` gives and gets it approved. `is_agreed` answers cdk's own question.
pub async fn approve(
    session: &Session,
    is_agreed: bool,
    review: impl AsyncFn(&[Decision]) -> Result<Review>,
) -> Result<()> {
    let is_interactive = session.console.is_interactive;
    let mut shown = review(&[]).await?;
    loop {
        if shown.plan.steps.iter().any(|it| it.has_differences(false)) || gate::stops(&shown) {
            gate::show(session, &shown, session.console.report_options())?;
        }
        if gate::stops(&shown) {
            gate::approve(session, &mut shown, is_interactive).await?;
        } else if is_agreed {
            return Ok(());
        } else if is_interactive {
            gate::confirm(session, &shown.plan).await?;
        } else {
            let command = session.invocation.command.name();
            return Err(Error::stopped(format!("{command} needs an answer"))
                .hint("answer on a terminal, or add --yes"));
        }
        // More can move while somebody reads the plan.
        shown = review(&shown.findings).await?;
        if !gate::stops(&shown) {
            return Ok(());
        }
        session.console.say("\nThe stack has changed since that plan. This is the new one:");
    }
}

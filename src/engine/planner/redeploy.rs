//! What `cdk import` and `cdk orphan` change on the side. Both send a stack's deployed template
//! again, which picks up the inputs that have moved and sets termination protection as the app has it.

use std::sync::Arc;

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::desired::Overrides;
use super::{Options, Planner};
use crate::assembly::stack::StackArtifact;
use crate::engine::lookups::SynthesizedApp;
use crate::error::Result;
use crate::model::desired::{Operation, PreviousParameters};
use crate::model::plan::Plan;
use crate::model::state::{DeployedStack, Query, Snapshot, Stage};
use crate::sys::files;
use crate::template::Template;

/// An output that stands for cdk's own edit of the template, without which the preview would be empty.
const EDIT: &str = "CdkxPreview";

/// A stack as it is deployed now, and its template.
pub async fn read(
    Planner { aws, interrupt, .. }: &Planner<'_>,
    stack: &StackArtifact,
) -> Result<Option<(Arc<DeployedStack>, Arc<Template>)>> {
    let target = interrupt.cancellable(aws.target(stack)).await?;
    let query = Query::Stack(target.env.clone(), stack.name.clone());
    let mut snapshot = Snapshot::default();
    interrupt.cancellable(aws.fetch(vec![(target, query)], &mut snapshot)).await?;
    let deployed = snapshot.stacks.into_values().flatten().next();
    Ok(deployed.and_then(|deployed| {
        let template = snapshot.templates.remove(&(deployed.arn.clone(), Stage::Original))?;
        Some((deployed, template))
    }))
}

/// The plan of sending the selected stack's deployed template again; empty if it is not deployed.
/// `is_edited` says that cdk edits the template, so that the stack is updated whatever its inputs.
pub async fn plan(
    planner: &Planner<'_>,
    app: &SynthesizedApp<'_>,
    is_edited: bool,
) -> Result<Plan> {
    let mut stack = app.selected()[0].clone();
    let Some((deployed, template)) = read(planner, &stack).await? else {
        return Ok(Plan::default());
    };
    let mut template = Json::Object(template.root().clone());
    if is_edited {
        template["Outputs"][EDIT] = json!({"Value": "edited"});
    }
    let text = template.to_string();
    let folder = files::private_folder()?;
    let file = folder.path().join("deployed.template.json");
    files::replace(&file, &text)?;

    // The copy is published in place of the app's template. The nested ones are in S3 already.
    stack.template_assets.retain(|asset| asset.file == stack.template_file);
    stack.template_url = None;
    for asset in &mut stack.template_assets {
        asset.file.clone_from(&file);
        asset.key = format!("{}.json", hex::encode(Sha256::digest(&text)));
        stack.template_url = Some(format!("s3://{}/{}", asset.bucket, asset.key));
    }
    let tags = deployed.tags.clone();
    let stack = StackArtifact { template_file: file, tags, notification_arns: None, ..stack };

    // cdk sends the deployed parameters too, and does not look for differences first.
    let previous_parameters = Some(PreviousParameters::Keep);
    let overrides = Overrides { previous_parameters, is_forced: true, ..Overrides::default() };
    let options = Options { overrides, ..planner.options.clone() };
    let planner = Planner { options, ..planner.clone() };
    let mut draft = planner.start(Operation::Deploy, app, vec![stack], Snapshot::default()).await?;
    draft.complete(|_| true).await?;
    let mut plan = draft.plan(Vec::new());
    plan.steps[0].outputs.retain(|output| output.name != EDIT);
    Ok(plan)
}

//! Reads what CloudFormation has deployed.

use std::collections::{BTreeMap, HashMap};

use aws_sdk_cloudformation::types::{Parameter, Stack, StackStatus, TemplateStage};
use aws_smithy_types::DateTime;

use super::client::{Client, pages};
use super::failure::{AwsResult, Failure, if_present};
use crate::error::Error;
use crate::model::output_age;
use crate::model::state::{DeployedParameter, DeployedStack, Stage};
use crate::template::Template;

/// Always asks by name. The listing of a whole region may leave out termination protection, and
/// would save no time: each stack's template costs a call at the same rate.
pub async fn stack(client: &Client, name: &str) -> AwsResult<Option<DeployedStack>> {
    let request = client.cloudformation().describe_stacks().stack_name(name);
    let answer = pages!(client, "cloudformation:DescribeStacks", name, request).await;
    let Some(pages) = if_present(answer)? else { return Ok(None) };
    let stack = pages.iter().flat_map(|page| page.stacks()).find(|stack| stack.stack_id.is_some());
    let stack = stack.ok_or_else(|| {
        Failure::new("cloudformation:DescribeStacks", name, None, "the answer held no stack")
    })?;
    Ok((stack.stack_status != Some(StackStatus::DeleteComplete)).then(|| deployed(stack)))
}

fn deployed(stack: &Stack) -> DeployedStack {
    let millis = |time: Option<DateTime>| time?.to_millis().ok();
    let triggers = stack.rollback_configuration().map(|rollback| rollback.rollback_triggers());
    DeployedStack {
        arn: stack.stack_id.clone().unwrap_or_default(),
        name: stack.stack_name.clone().unwrap_or_default(),
        status: stack.stack_status().map(|status| status.as_str().into()).unwrap_or_default(),
        created: millis(stack.creation_time).unwrap_or_default(),
        updated: millis(stack.last_updated_time),
        parameters: parameters(stack.parameters()),
        outputs: stack
            .outputs()
            .iter()
            .filter_map(|o| pair(o.output_key(), o.output_value()))
            .collect(),
        tags: (stack.tags().iter())
            .filter_map(|tag| pair(tag.key(), tag.value()))
            // Tags that start with `aws:` are AWS's own, and no deploy can set or remove them.
            .filter(|(key, _)| !key.starts_with("aws:"))
            .collect(),
        notification_arns: stack.notification_arns().to_vec(),
        outputs_since: BTreeMap::new(),
        termination_protection: stack.enable_termination_protection,
        rollback_triggers: triggers.into_iter().flatten().filter_map(|t| t.arn.clone()).collect(),
    }
}

pub fn parameters(parameters: &[Parameter]) -> BTreeMap<String, DeployedParameter> {
    let plain = |parameter: &Parameter| {
        let (key, value) = pair(parameter.parameter_key(), parameter.parameter_value())?;
        Some((key, DeployedParameter { value, resolved: parameter.resolved_value.clone() }))
    };
    parameters.iter().filter_map(plain).collect()
}

/// An SDK enum as AWS spells it, whether or not the SDK knows the word.
pub fn word(value: Option<&impl AsRef<str>>) -> Option<String> {
    value.map(|value| value.as_ref().to_owned())
}

fn pair(key: Option<&str>, value: Option<&str>) -> Option<(String, String)> {
    Some((key?.into(), value.unwrap_or_default().into()))
}

/// The stack's template, or that of one of its change sets.
pub async fn template(
    client: &Client,
    stack: &str,
    change_set: Option<&str>,
    stage: Stage,
) -> AwsResult<Template> {
    const ACTION: &str = "cloudformation:GetTemplate";
    let request = (client.cloudformation().get_template())
        .stack_name(stack)
        .set_change_set_name(change_set.map(Into::into))
        .template_stage(match stage {
            Stage::Original => TemplateStage::Original,
            Stage::Processed => TemplateStage::Processed,
        });
    let answer = client.call(ACTION, stack, || request.clone().send()).await?;
    // Taken for an empty template, a missing one would hide every deletion and replacement.
    let body = answer.template_body.filter(|body| !body.trim().is_empty());
    let body =
        body.ok_or_else(|| Failure::new(ACTION, stack, None, "the answer held no template"))?;
    Ok(Template::parse(&body)
        .map_err(|error| error.context(format!("cannot read the template of {stack}")))?)
}

/// Logical id to physical id.
pub async fn resources(client: &Client, stack: &str) -> AwsResult<HashMap<String, String>> {
    let ids = summaries(client, stack).await?.into_iter();
    Ok(ids.filter_map(|found| found.logical_resource_id.zip(found.physical_resource_id)).collect())
}

/// A stack whose outputs another reads, with the age of those that cdk generated.
pub async fn producer(client: &Client, name: &str) -> AwsResult<Option<DeployedStack>> {
    let Some(mut found) = stack(client, name).await? else { return Ok(None) };
    if found.outputs.keys().any(|output| output_age::is_generated(output)) {
        let read = tokio::try_join!(
            template(client, &found.arn, None, Stage::Processed),
            summaries(client, &found.arn)
        );
        // Without the ages, each output counts as new as the stack's last update.
        if let Ok((template, resources)) = read {
            let touched = resources.into_iter().filter_map(|resource| {
                resource.logical_resource_id.zip(resource.last_updated_timestamp?.to_millis().ok())
            });
            found.outputs_since = output_age::outputs_since(&template, &touched.collect());
        }
    }
    Ok(Some(found))
}

async fn summaries(
    client: &Client,
    stack: &str,
) -> AwsResult<Vec<aws_sdk_cloudformation::types::StackResourceSummary>> {
    let request = client.cloudformation().list_stack_resources().stack_name(stack);
    let pages = pages!(client, "cloudformation:ListStackResources", stack, request).await?;
    let resources = pages.into_iter().flat_map(|page| page.stack_resource_summaries).flatten();
    // A failed or rolled-back stack still lists what was deleted again.
    Ok(resources
        .filter(|found| word(found.resource_status.as_ref()).as_deref() != Some("DELETE_COMPLETE"))
        .collect())
}

pub async fn policy(client: &Client, stack: &str) -> AwsResult<Option<serde_json::Value>> {
    let request = client.cloudformation().get_stack_policy().stack_name(stack);
    let answer =
        client.call("cloudformation:GetStackPolicy", stack, || request.clone().send()).await?;
    let body = answer.stack_policy_body.filter(|body| !body.trim().is_empty());
    body.map(|body| serde_json::from_str(&body)).transpose().map_err(|cause| {
        Error::new(format!("cannot read the stack policy of {stack}: {cause}")).into()
    })
}

pub async fn exports(client: &Client) -> AwsResult<HashMap<String, String>> {
    let request = client.cloudformation().list_exports();
    let pages = pages!(client, "cloudformation:ListExports", &client.account, request).await?;
    let exports = pages
        .into_iter()
        .flat_map(|page| page.exports)
        .flatten()
        .filter_map(|export| Some((export.name?, export.value.unwrap_or_default())));
    Ok(exports.collect())
}

pub async fn importers(client: &Client, export: &str) -> AwsResult<Vec<String>> {
    let request = client.cloudformation().list_imports().export_name(export);
    match pages!(client, "cloudformation:ListImports", export, request).await {
        Err(failure) if failure.says("not imported by any stack") => Ok(Vec::new()),
        answer => Ok(answer?.into_iter().flat_map(|page| page.imports).flatten().collect()),
    }
}

pub async fn set_protection(client: &Client, stack: &str, is_on: bool) -> AwsResult<()> {
    let request = client.cloudformation().update_termination_protection().stack_name(stack);
    let request = request.enable_termination_protection(is_on);
    let send = || request.clone().send();
    client.call("cloudformation:UpdateTerminationProtection", stack, send).await.map(drop)
}

//! Creates a change set with the request that `cdk deploy` would send.

use std::collections::BTreeMap;
use std::sync::Arc;

use aws_sdk_cloudformation::types::{
    Capability, ChangeSetType, DeploymentMode, Parameter, RollbackConfiguration, RollbackTrigger,
    Tag,
};
use tokio::sync::OwnedMutexGuard;

use crate::assembly::stack::StackArtifact;
use crate::aws::upload::{Publisher, TemplateSource};
use crate::aws::{Aws, Target, toolkit};
use crate::error::{Error, Result};
use crate::resources::ALARM;

#[derive(Clone, Default)]
pub struct ChangeSetSpec {
    /// From [`change_set_name`](super::change_set_name).
    pub name: String,
    /// Whether it creates the stack, which does not exist or is in `REVIEW_IN_PROGRESS`.
    pub create: bool,
    /// `None` keeps the previous value.
    pub parameters: Vec<(String, Option<String>)>,
    /// These replace the deployed tags, even when there are none.
    pub tags: BTreeMap<String, String>,
    /// `None` leaves the deployed ones alone.
    pub notification_arns: Option<Vec<String>>,
    /// Alarm ARNs. `None` leaves the deployed ones alone.
    pub rollback_triggers: Option<Vec<String>>,
    /// `--role-arn`. `None` is the target's execution role.
    pub role_arn: Option<String>,
    pub import_existing: bool,
    pub revert_drift: bool,
    /// `None` is `CDKToolkit`.
    pub toolkit_stack_name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Creation {
    /// With the ARN, or the name, to read it by.
    Started(String),
    /// CloudFormation found fault with the template or its inputs, in these words.
    Rejected(String),
}

impl Aws {
    /// Uploads the stack's templates and starts the change set. An error may only mean that the
    /// answer was lost, so [`discard`](Self::discard) it in any case.
    pub async fn create_change_set(
        &self,
        target: &Target,
        stack: &StackArtifact,
        request: ChangeSetSpec,
    ) -> Result<Creation> {
        let toolkit_stack = toolkit::stack_name(request.toolkit_stack_name.as_deref());
        let publisher = Publisher { aws: self, target, toolkit_stack };
        let (client, template) =
            tokio::try_join!(self.deployer(target), Box::pin(publisher.publish(stack)))?;

        let parameters = request.parameters.into_iter().map(|(key, value)| {
            (Parameter::builder().parameter_key(key))
                .set_use_previous_value(value.is_none().then_some(true))
                .set_parameter_value(value)
                .build()
        });
        let tags = request
            .tags
            .into_iter()
            .map(|(key, value)| Tag::builder().key(key).value(value).build());
        let role_arn = request.role_arn.map(|arn| target.fill(&arn));
        let call = (client.cloudformation().create_change_set())
            .stack_name(&stack.name)
            .change_set_name(&request.name)
            .client_token(&request.name)
            .description("A preview by cdkx, which deletes it")
            .change_set_type(if request.create {
                ChangeSetType::Create
            } else {
                ChangeSetType::Update
            })
            .capabilities(Capability::CapabilityIam)
            .capabilities(Capability::CapabilityNamedIam)
            .capabilities(Capability::CapabilityAutoExpand)
            .set_parameters(Some(parameters.collect()))
            .set_tags(Some(tags.collect()))
            .set_notification_arns(request.notification_arns)
            .set_rollback_configuration(request.rollback_triggers.map(rollback_configuration))
            .set_role_arn(role_arn.or(target.execution_role_arn.clone()))
            .set_import_existing_resources(request.import_existing.then_some(true))
            .set_deployment_mode(request.revert_drift.then_some(DeploymentMode::RevertDrift))
            .set_include_nested_stacks((!request.revert_drift).then_some(true));
        let call = match template {
            TemplateSource::Body(body) => call.template_body(body),
            TemplateSource::Url(url) => call.template_url(url),
        };
        // A request cannot be taken back, so it outlives this future, and `discard` waits for it.
        let (guard, stack_name) = (self.lock_creation(&request.name).await, stack.name.clone());
        let sent = tokio::spawn(async move {
            let _guard = guard;
            let send = || call.clone().send();
            client.call("cloudformation:CreateChangeSet", &stack_name, send).await
        });
        match sent.await.map_err(|cause| Error::new(cause.to_string()))? {
            Ok(created) => Ok(Creation::Started(created.id.unwrap_or(request.name))),
            // No one else uses this name, so a retry has met the change set that its first attempt
            // made.
            Err(failure)
                if failure.is("AlreadyExistsException")
                    && failure.reason.contains(&request.name) =>
            {
                Ok(Creation::Started(request.name))
            }
            Err(failure) if failure.is("ValidationError") => Ok(Creation::Rejected(failure.reason)),
            Err(failure) => Err(failure.into()),
        }
    }

    /// Waits until no request to create this change set is under way.
    pub(super) async fn lock_creation(&self, name: &str) -> OwnedMutexGuard<()> {
        self.0.creations.get(name.into(), async { Arc::default() }).await.lock_owned().await
    }
}

fn rollback_configuration(alarms: Vec<String>) -> RollbackConfiguration {
    let trigger = |arn| RollbackTrigger::builder().arn(arn).r#type(ALARM).build();
    RollbackConfiguration::builder()
        .set_rollback_triggers(Some(alarms.into_iter().map(trigger).collect()))
        .build()
}

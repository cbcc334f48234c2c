//! The types for which a replacement is the ordinary way to update.

use std::collections::HashSet;

use super::scope::StackContext;
use crate::model::plan::{Action, Change};

/// Immutable revisions: each edit makes a new one.
const REVISIONS: &[&str] = &[
    "AWS::ApiGateway::Deployment",
    "AWS::ApiGateway::DocumentationVersion",
    "AWS::ApiGatewayV2::Deployment",
    "AWS::AppConfig::Deployment",
    "AWS::AppConfig::HostedConfigurationVersion",
    "AWS::AutoScaling::LaunchConfiguration",
    "AWS::Batch::JobDefinition",
    "AWS::Bedrock::FlowVersion",
    "AWS::Bedrock::GuardrailVersion",
    "AWS::Bedrock::PromptVersion",
    "AWS::CloudFormation::ModuleDefaultVersion",
    "AWS::CloudFormation::ModuleVersion",
    "AWS::ECS::TaskDefinition",
    "AWS::ElasticBeanstalk::ApplicationVersion",
    "AWS::ImageBuilder::Component",
    "AWS::ImageBuilder::ContainerRecipe",
    "AWS::ImageBuilder::ImageRecipe",
    "AWS::Lambda::EventInvokeConfig",
    "AWS::Lambda::LayerVersion",
    "AWS::Lambda::Version",
    "AWS::SageMaker::EndpointConfig",
    "AWS::SageMaker::Model",
    "AWS::StepFunctions::StateMachineVersion",
];

/// These only grant access, which `security` judges.
const GRANTS: &[&str] = &[
    "AWS::EC2::SecurityGroupEgress",
    "AWS::EC2::SecurityGroupIngress",
    "AWS::Events::EventBusPolicy",
    "AWS::IAM::GroupPolicy",
    "AWS::IAM::Policy",
    "AWS::IAM::RolePolicy",
    "AWS::IAM::UserPolicy",
    "AWS::Lambda::LayerVersionPermission",
    "AWS::Lambda::Permission",
    "AWS::S3::BucketPolicy",
    "AWS::SNS::TopicInlinePolicy",
    "AWS::SNS::TopicPolicy",
    "AWS::SQS::QueueInlinePolicy",
    "AWS::SQS::QueuePolicy",
    "AWS::SecretsManager::ResourcePolicy",
];

/// These only watch or trigger, and the new one works before the old one goes.
const INTERCHANGEABLE: &[&str] = &[
    "AWS::ApplicationAutoScaling::ScalingPolicy",
    "AWS::CloudWatch::Alarm",
    "AWS::CloudWatch::CompositeAlarm",
    "AWS::CloudWatch::Dashboard",
    "AWS::Events::Rule",
    "AWS::Logs::MetricFilter",
];

pub fn is_interchangeable(resource_type: &str) -> bool {
    INTERCHANGEABLE.contains(&resource_type)
}

pub fn is_routine(resource_type: &str) -> bool {
    REVISIONS.contains(&resource_type) || GRANTS.contains(&resource_type)
}

/// The routine types that a stack adds, each with the construct that it is added under.
pub struct Renewals<'a>(HashSet<(&'a str, &'a str)>);

impl<'a> Renewals<'a> {
    pub fn new(scope: StackContext<'a>) -> Self {
        let added = scope.changes(&[Action::Create]);
        Self(added.filter(|change| is_routine(&change.resource_type)).map(slot).collect())
    }

    pub fn renews(&self, removed: &'a Change) -> bool {
        self.0.contains(&slot(removed))
    }
}

fn slot(change: &Change) -> (&str, &str) {
    (&change.resource_type, change.address.rsplit_once('/').map_or("", |(parent, _)| parent))
}

#[cfg(test)]
#[test]
fn every_routine_type_exists_and_holds_no_data() {
    use crate::resources::{is_known, is_stateful};
    for name in REVISIONS.iter().chain(GRANTS).chain(INTERCHANGEABLE) {
        assert!(is_known(name) && !is_stateful(name), "{name}");
    }
}

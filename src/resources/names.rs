//! Custom physical names, and the scope in which each must be unique.

use super::{DNS_RECORD, table};
use crate::value::Value;

/// A type, its name property and the properties that scope the name, where the table cannot tell.
pub(super) const NAMES: &[(&str, &str, &[&str])] = &[
    ("AWS::ApiGateway::ApiKey", "Name", &[]),
    ("AWS::ApiGateway::DomainName", "DomainName", &[]),
    ("AWS::ApiGateway::Method", "HttpMethod", &["RestApiId", "ResourceId"]),
    ("AWS::ApiGateway::Model", "Name", &["RestApiId"]),
    ("AWS::ApiGateway::Resource", "PathPart", &["RestApiId", "ParentId"]),
    ("AWS::ApiGateway::Stage", "StageName", &["RestApiId"]),
    ("AWS::ApiGatewayV2::DomainName", "DomainName", &[]),
    ("AWS::ApiGatewayV2::Route", "RouteKey", &["ApiId"]),
    ("AWS::ApiGatewayV2::Stage", "StageName", &["ApiId"]),
    ("AWS::AppSync::DataSource", "Name", &["ApiId"]),
    ("AWS::AppSync::Resolver", "FieldName", &["ApiId", "TypeName"]),
    ("AWS::AutoScaling::AutoScalingGroup", "AutoScalingGroupName", &[]),
    ("AWS::AutoScaling::LaunchConfiguration", "LaunchConfigurationName", &[]),
    ("AWS::Batch::ComputeEnvironment", "ComputeEnvironmentName", &[]),
    ("AWS::Batch::JobQueue", "JobQueueName", &[]),
    ("AWS::Cassandra::Table", "TableName", &["KeyspaceName"]),
    ("AWS::CloudFront::Function", "Name", &[]),
    ("AWS::CodeCommit::Repository", "RepositoryName", &[]),
    ("AWS::Cognito::UserPoolDomain", "Domain", &[]),
    ("AWS::Cognito::UserPoolGroup", "GroupName", &["UserPoolId"]),
    ("AWS::Cognito::UserPoolIdentityProvider", "ProviderName", &["UserPoolId"]),
    ("AWS::Cognito::UserPoolResourceServer", "Identifier", &["UserPoolId"]),
    ("AWS::DocDB::DBCluster", "DBClusterIdentifier", &[]),
    ("AWS::EC2::KeyPair", "KeyName", &[]),
    ("AWS::EC2::LaunchTemplate", "LaunchTemplateName", &[]),
    ("AWS::EC2::SecurityGroup", "GroupName", &["VpcId"]),
    ("AWS::ECS::Service", "ServiceName", &["Cluster"]),
    ("AWS::EKS::FargateProfile", "FargateProfileName", &["ClusterName"]),
    ("AWS::EKS::Nodegroup", "NodegroupName", &["ClusterName"]),
    ("AWS::ElastiCache::ReplicationGroup", "ReplicationGroupId", &[]),
    ("AWS::ElastiCache::SubnetGroup", "CacheSubnetGroupName", &[]),
    ("AWS::ElasticLoadBalancingV2::LoadBalancer", "Name", &["Type"]),
    ("AWS::ElasticLoadBalancingV2::TargetGroup", "Name", &[]),
    ("AWS::Elasticsearch::Domain", "DomainName", &[]),
    ("AWS::Events::Rule", "Name", &["EventBusName"]),
    ("AWS::IAM::ManagedPolicy", "ManagedPolicyName", &[]),
    ("AWS::Lambda::Alias", "Name", &["FunctionName"]),
    ("AWS::Logs::LogStream", "LogStreamName", &["LogGroupName"]),
    ("AWS::Logs::MetricFilter", "FilterName", &["LogGroupName"]),
    ("AWS::MSK::Cluster", "ClusterName", &[]),
    ("AWS::OpenSearchServerless::Collection", "Name", &[]),
    (DNS_RECORD, "Name", &["HostedZoneId", "HostedZoneName", "Type", "SetIdentifier"]),
    ("AWS::SNS::Topic", "TopicName", &[]),
    ("AWS::SQS::Queue", "QueueName", &[]),
    ("AWS::Scheduler::Schedule", "Name", &["GroupName"]),
    ("AWS::SecretsManager::Secret", "Name", &[]),
    ("AWS::StepFunctions::Activity", "Name", &[]),
    ("AWS::StepFunctions::StateMachine", "StateMachineName", &[]),
    ("AWS::Timestream::Table", "TableName", &["DatabaseName"]),
    ("AWS::WAFv2::IPSet", "Name", &["Scope"]),
    ("AWS::WAFv2::RuleGroup", "Name", &["Scope"]),
    ("AWS::WAFv2::WebACL", "Name", &["Scope"]),
];

/// Named in the table, yet a name can be used again: for the next revision, or because the old
/// resource is deleted first.
const REUSABLE: &[&str] = &["AWS::Batch::JobDefinition", "AWS::Rekognition::StreamProcessor"];

/// The property that holds a custom physical name, for types whose names must be unique.
pub fn name_property(resource_type: &str) -> Option<&'static str> {
    naming(resource_type).map(|(name, _)| name)
}

/// The values that no two live resources of a type can share: the name, then its scope, in which
/// an unset part is absent. `None` if CloudFormation generates the name, or it need not be unique.
pub fn physical_identity(resource_type: &str, properties: &Value) -> Option<Vec<Value>> {
    let (name, scope) = naming(resource_type)?;
    let part = |property: &&str| match (resource_type, *property) {
        (DNS_RECORD, "Name" | "HostedZoneName") => dns_name(properties.get(property)),
        _ => properties.get(property).clone(),
    };
    properties.get(name).is_set().then(|| [name].iter().chain(scope).map(part).collect())
}

fn naming(resource_type: &str) -> Option<(&'static str, &'static [&'static str])> {
    match NAMES.iter().find(|(named, ..)| *named == resource_type) {
        Some(&(_, name, scope)) => Some((name, scope)),
        None if REUSABLE.contains(&resource_type) => None,
        None => Some((table::facts(resource_type).name?, &[])),
    }
}

/// DNS ignores case and a final dot.
fn dns_name(name: &Value) -> Value {
    let Some(text) = name.as_text() else { return name.clone() };
    Value { kind: Value::text(text.trim_end_matches('.').to_lowercase()).kind, ..name.clone() }
}

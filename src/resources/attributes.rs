//! How a `Fn::GetAtt` value behaves when its resource is updated or replaced.

use self::Attribute::{Follows, Identity, Mirrors, Stable, Volatile};
use super::{is_custom, table};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    /// Stays in an update in place, and differs after a replacement.
    Identity,
    /// Stays in an update in place, and may be anything after a replacement.
    Stable,
    /// Equals this top-level property when that is set.
    Mirrors(&'static str),
    /// Moves in place only when one of these top-level properties changes.
    Follows(&'static [&'static str]),
    /// May move in any update.
    Volatile,
}

/// Words that mark an attribute which an update can move.
const MOVING: &[&str] =
    &["ETag", "Etag", "Hash", "Latest", "Modified", "Revision", "State", "Status", "Update"];

pub fn attribute(resource_type: &str, name: &str) -> Attribute {
    if is_custom(resource_type) {
        return of_custom_resource(resource_type, name);
    }
    let short_type = resource_type.strip_prefix("AWS::").unwrap_or(resource_type);
    documented(short_type, name).unwrap_or_else(|| by_name(resource_type, name))
}

/// What the handlers in aws-cdk-lib return.
fn of_custom_resource(resource_type: &str, name: &str) -> Attribute {
    match (resource_type, name) {
        ("Custom::LogRetention", "LogGroupName") => Mirrors("LogGroupName"),
        ("Custom::CDKBucketDeployment", "DestinationBucketArn") => Mirrors("DestinationBucketArn"),
        ("Custom::CDKBucketDeployment", "SourceObjectKeys") => {
            Follows(&["SourceObjectKeys", "OutputObjectKeys"])
        }
        ("Custom::AWSCDKCfnJson" | "Custom::AWSCDKCfnJsonStringify", "Value") => {
            Follows(&["Value"])
        }
        ("Custom::AWSCDK-EKS-Cluster", _) => Stable,
        _ => Volatile,
    }
}

fn documented(short_type: &str, name: &str) -> Option<Attribute> {
    Some(match (short_type, name) {
        ("SNS::Topic", "TopicName") => Mirrors("TopicName"),
        ("SNS::Topic", "DisplayName") => Mirrors("DisplayName"),
        ("SQS::Queue", "QueueName") => Mirrors("QueueName"),
        ("SSM::Parameter", "Value") => Mirrors("Value"),
        ("SSM::Parameter", "Type") => Mirrors("Type"),
        ("Events::EventBus" | "StepFunctions::Activity", "Name") => Mirrors("Name"),
        ("Events::Rule", "RuleName")
        | ("ElasticLoadBalancingV2::LoadBalancer", "LoadBalancerName")
        | ("ElasticLoadBalancingV2::TargetGroup", "TargetGroupName") => Mirrors("Name"),
        ("ECS::Service", "Name") => Mirrors("ServiceName"),
        ("StepFunctions::StateMachine", "Name") => Mirrors("StateMachineName"),
        ("Cognito::IdentityPool", "Name") => Mirrors("IdentityPoolName"),
        ("Cognito::UserPoolClient", "Name") => Mirrors("ClientName"),
        ("AppSync::DataSource" | "AppSync::FunctionConfiguration", "Name") => Mirrors("Name"),
        ("EC2::VPC" | "EC2::Subnet", "CidrBlock") => Mirrors("CidrBlock"),
        ("EC2::Subnet" | "EC2::SecurityGroup", "VpcId") => Mirrors("VpcId"),
        ("EC2::Subnet" | "EC2::Instance", "AvailabilityZone") => Mirrors("AvailabilityZone"),
        ("EC2::Instance", "PrivateIp") => Mirrors("PrivateIpAddress"),

        ("DynamoDB::Table" | "DynamoDB::GlobalTable", "StreamArn") => {
            Follows(&["StreamSpecification"])
        }
        // The host name is made from the identifier, whose change is a replacement.
        ("RDS::DBInstance" | "RDS::DBCluster" | "Redshift::Cluster", "Endpoint.Address")
        | ("RDS::DBCluster", "ReadEndpoint.Address")
        | ("DocDB::DBCluster" | "Neptune::DBCluster", "Endpoint" | "ReadEndpoint")
        | ("RDS::DBProxy", "Endpoint") => Identity,
        ("RDS::DBInstance" | "RDS::DBCluster" | "Redshift::Cluster", "Endpoint.Port") => {
            Follows(&["Port"])
        }
        ("Neptune::DBCluster", "Port") => Follows(&["DBPort"]),
        ("RDS::DBInstance" | "RDS::DBCluster", "MasterUserSecret.SecretArn") => {
            Follows(&["ManageMasterUserPassword"])
        }
        ("RDS::DBInstance", "CertificateDetails.CAIdentifier" | "CertificateDetails.ValidTill") => {
            Follows(&["CACertificateIdentifier"])
        }
        ("Redshift::Cluster", "MasterPasswordSecretArn") => Follows(&["ManageMasterPassword"]),
        ("ElastiCache::ReplicationGroup", _) if name.starts_with("ReadEndPoint") => {
            Follows(&["NumCacheClusters", "ReplicasPerNodeGroup", "TransitEncryptionEnabled"])
        }
        ("ElastiCache::ReplicationGroup", _) if name.ends_with("EndPoint.Address") => {
            Follows(&["ClusterMode", "TransitEncryptionEnabled"])
        }
        // Stopping an instance gives up its public address.
        ("EC2::Instance", "PublicIp" | "PublicDnsName") => Follows(&[
            "AdditionalInfo",
            "Affinity",
            "EbsOptimized",
            "HostId",
            "InstanceType",
            "KernelId",
            "RamdiskId",
            "Tenancy",
            "UserData",
        ]),
        ("EC2::Subnet", "Ipv6CidrBlocks") => Follows(&["Ipv6CidrBlock"]),
        ("EC2::VPCEndpoint", "DnsEntries" | "NetworkInterfaceIds") => {
            Follows(&["SubnetIds", "PrivateDnsEnabled", "DnsOptions", "IpAddressType"])
        }
        ("ApiGateway::DomainName", "DomainNameArn") => Identity,
        ("ApiGateway::DomainName", _) => Follows(&["EndpointConfiguration"]),
        // Each update registers a new revision.
        ("Batch::JobDefinition", "JobDefinitionArn") => Volatile,

        ("ApiGateway::RestApi", "RootResourceId")
        | ("ApiGatewayV2::Api", "ApiEndpoint")
        | ("AppSync::GraphQLApi", "ApiId")
        | ("CloudFront::Distribution", "DomainName")
        | ("Cognito::UserPool", "ProviderName" | "ProviderURL")
        | ("Cognito::UserPoolClient", "ClientId")
        | ("EC2::EIP", "AllocationId" | "PublicIp")
        | ("EC2::SecurityGroup", "GroupId")
        | ("ElasticLoadBalancingV2::ListenerRule", "RuleArn")
        | ("ElasticLoadBalancingV2::LoadBalancer", "DNSName" | "LoadBalancerFullName")
        | ("ElasticLoadBalancingV2::TargetGroup", "TargetGroupFullName")
        | ("IAM::ManagedPolicy", "PolicyArn")
        | ("Lambda::Url", "FunctionUrl")
        | ("Lambda::Version", "FunctionArn" | "Version")
        | ("OpenSearchService::Domain" | "Elasticsearch::Domain", "DomainEndpoint")
        | ("S3::Bucket", "DomainName" | "DualStackDomainName" | "RegionalDomainName")
        | ("S3::Bucket", "WebsiteURL") => Identity,
        // These ids are another resource's.
        (
            "SecretsManager::SecretTargetAttachment" | "Cognito::IdentityPoolRoleAttachment",
            "Id",
        ) => Stable,
        _ => return None,
    })
}

fn by_name(resource_type: &str, name: &str) -> Attribute {
    let noun = resource_type.rsplit("::").next().unwrap_or(resource_type);
    let own = match name.split_at_checked(noun.len()) {
        Some((start, rest)) if start.eq_ignore_ascii_case(noun) => rest,
        _ => name,
    };
    let first_key = name.split('.').next().unwrap_or(name);
    let echoes = &table::facts(resource_type).echoes;
    if let Some(property) = echoes.iter().find(|property| **property == first_key) {
        // The same name does not prove the same value.
        Follows(std::slice::from_ref(property))
    } else if ["arn", "id", "url", "uri"].iter().any(|word| own.eq_ignore_ascii_case(word)) {
        Identity
    } else if first_key == "Outputs"
        || MOVING.iter().any(|word| own.contains(word))
        || (own.contains("Version") && !noun.ends_with("Version"))
    {
        Volatile
    } else {
        Stable
    }
}

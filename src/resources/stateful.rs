//! Which resources hold data, and what CloudFormation keeps of it by default.

use super::table;
use crate::value::Value;

/// Stateful in the table, yet the data is elsewhere: in a stack's resources, or in the cluster.
pub(super) const HOLD_NOTHING: &[&str] =
    &[super::NESTED_STACK, "AWS::DocDB::DBInstance", "AWS::Neptune::DBInstance"];

/// Types that hold something that no template can bring back. Caches of another store (DAX) and
/// descriptions of data kept elsewhere (Glue tables) are left out.
pub(super) const ALSO_STATEFUL: &[&str] = &[
    "AWS::APS::Workspace",
    "AWS::AmazonMQ::Broker",
    "AWS::Backup::LogicallyAirGappedBackupVault",
    "AWS::BedrockAgentCore::Memory",
    "AWS::Cassandra::Keyspace",
    "AWS::Cassandra::Table",
    "AWS::CloudHSM::Cluster",
    "AWS::CloudTrail::EventDataStore",
    "AWS::CodeArtifact::Domain",
    "AWS::CodeArtifact::Repository",
    "AWS::CodeCommit::Repository",
    "AWS::Cognito::IdentityPool",
    "AWS::Connect::Instance",
    "AWS::CustomerProfiles::Domain",
    "AWS::DSQL::Cluster",
    "AWS::DirectoryService::MicrosoftAD",
    "AWS::DirectoryService::SimpleAD",
    "AWS::DocDBElastic::Cluster",
    "AWS::EC2::Instance",
    "AWS::EC2::Snapshot",
    "AWS::ECR::PublicRepository",
    "AWS::ECR::Repository",
    "AWS::EKS::Cluster",
    "AWS::ElastiCache::ServerlessCache",
    "AWS::Events::Archive",
    "AWS::FSx::Snapshot",
    "AWS::FSx::Volume",
    "AWS::Grafana::Workspace",
    "AWS::HealthImaging::Datastore",
    "AWS::HealthLake::FHIRDatastore",
    "AWS::IoTAnalytics::Datastore",
    "AWS::KMS::ReplicaKey",
    "AWS::Kendra::Index",
    "AWS::KinesisVideo::Stream",
    "AWS::Lightsail::Bucket",
    "AWS::Lightsail::Database",
    "AWS::Lightsail::Disk",
    "AWS::Lightsail::Instance",
    "AWS::MSK::Cluster",
    "AWS::MSK::ServerlessCluster",
    "AWS::MSK::Topic",
    "AWS::MemoryDB::Cluster",
    "AWS::NeptuneGraph::Graph",
    "AWS::Omics::ReferenceStore",
    "AWS::Omics::SequenceStore",
    "AWS::OpenSearchServerless::Collection",
    "AWS::OpenSearchServerless::Index",
    "AWS::PaymentCryptography::Key",
    "AWS::RDS::ClusterSnapshot",
    "AWS::RDS::DBSnapshot",
    "AWS::RedshiftServerless::Namespace",
    "AWS::Rekognition::Collection",
    "AWS::Route53::HostedZone",
    "AWS::S3Express::DirectoryBucket",
    "AWS::S3Outposts::Bucket",
    "AWS::S3Tables::Table",
    "AWS::S3Tables::TableBucket",
    "AWS::S3Vectors::Index",
    "AWS::S3Vectors::VectorBucket",
    "AWS::SageMaker::FeatureGroup",
    "AWS::SageMaker::NotebookInstance",
    "AWS::Timestream::Database",
    "AWS::Timestream::InfluxDBCluster",
    "AWS::Timestream::InfluxDBInstance",
    "AWS::Timestream::Table",
    "AWS::WorkSpaces::Workspace",
];

pub(super) const WITH_SNAPSHOTS: &[&str] = &[
    "AWS::DocDB::DBCluster",
    "AWS::EC2::Volume",
    "AWS::ElastiCache::CacheCluster",
    "AWS::ElastiCache::ReplicationGroup",
    "AWS::Neptune::DBCluster",
    "AWS::RDS::DBCluster",
    "AWS::RDS::DBInstance",
    "AWS::Redshift::Cluster",
];

pub fn is_stateful(resource_type: &str) -> bool {
    ALSO_STATEFUL.contains(&resource_type)
        || (table::facts(resource_type).stateful && !HOLD_NOTHING.contains(&resource_type))
}

/// [`is_stateful`] for one resource: an Aurora instance or a read replica has no data of its own.
pub fn holds_data(resource_type: &str, properties: &Value) -> bool {
    let shares_data = resource_type == "AWS::RDS::DBInstance"
        && ["DBClusterIdentifier", "SourceDBInstanceIdentifier"]
            .iter()
            .map(|source| properties.get(source))
            .any(|source| source.is_set() && !source.may_be_absent());
    is_stateful(resource_type) && !shares_data
}

/// Whether a `Snapshot` policy takes one. On any other type it means `Delete`.
pub fn can_snapshot(resource_type: &str) -> bool {
    WITH_SNAPSHOTS.contains(&resource_type)
}

pub fn default_deletion_policy(resource_type: &str, properties: &Value) -> &'static str {
    match resource_type {
        "AWS::RDS::DBCluster" => "Snapshot",
        "AWS::RDS::DBInstance" if !properties.get("DBClusterIdentifier").is_set() => "Snapshot",
        _ => "Delete",
    }
}

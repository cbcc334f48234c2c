//! What a stateful resource holds, and what becomes of it, in words.

use crate::model::plan::{Change, PolicyAction};

/// The start of a type's name, what it is, and what it holds. The first match counts.
const CONTENTS: &[(&str, &str, &str)] = &[
    ("AWS::Backup::", "vault", "backups"),
    ("AWS::Cassandra::Table", "table", "rows"),
    ("AWS::CodeArtifact::", "repository", "packages"),
    ("AWS::CodeCommit::", "repository", "commits"),
    ("AWS::Cognito::IdentityPool", "identity pool", "identities"),
    ("AWS::Cognito::UserPool", "user pool", "users"),
    ("AWS::DocDB", "database", "documents"),
    ("AWS::DSQL::", "database", "rows"),
    ("AWS::DynamoDB::", "table", "items"),
    ("AWS::EC2::Instance", "instance", "disks"),
    ("AWS::EC2::Volume", "volume", "files"),
    ("AWS::ECR::", "repository", "images"),
    ("AWS::EFS::", "file system", "files"),
    ("AWS::EKS::", "cluster", "workloads"),
    ("AWS::ElastiCache::", "cache", "keys"),
    ("AWS::Elasticsearch::", "search domain", "indexes"),
    ("AWS::Events::Archive", "archive", "events"),
    ("AWS::FSx::", "file system", "files"),
    ("AWS::Kinesis::", "stream", "records"),
    ("AWS::KMS::", "key", "means to decrypt"),
    ("AWS::Logs::", "log group", "logs"),
    ("AWS::MemoryDB::", "database", "keys"),
    ("AWS::MSK::Topic", "topic", "messages"),
    ("AWS::MSK::", "cluster", "topics"),
    ("AWS::Neptune", "database", "graph"),
    ("AWS::OpenSearchService::", "search domain", "indexes"),
    ("AWS::RDS::DBCluster", "database", "rows"),
    ("AWS::RDS::DBInstance", "database", "rows"),
    ("AWS::Redshift", "warehouse", "rows"),
    ("AWS::Route53::HostedZone", "hosted zone", "records"),
    ("AWS::S3::", "bucket", "objects"),
    ("AWS::S3Express::", "bucket", "objects"),
    ("AWS::SecretsManager::", "secret", "value"),
    ("AWS::SQS::", "queue", "messages"),
    ("Custom::AWSCDK-EKS-Cluster", "cluster", "workloads"),
    ("Custom::DynamoDBReplica", "table replica", "items"),
    ("Custom::LogRetention", "log group", "logs"),
];

/// Properties that fill a new resource from a backup.
const RESTORES: &[&str] = &[
    "DBSnapshotIdentifier",
    "ImportSourceSpecification",
    "SnapshotId",
    "SnapshotIdentifier",
    "SnapshotName",
    "SourceDBClusterIdentifier",
];

/// `queue and its messages`.
pub fn contents(change: &Change) -> String {
    let known = CONTENTS.iter().find(|(start, ..)| change.resource_type.starts_with(start));
    let (thing, held) = known.map_or(("resource", "data"), |&(_, thing, held)| (thing, held));
    format!("{thing} and its {held}")
}

/// What becomes of the old resource, to follow "is" or "are".
pub fn fate(change: &Change) -> &'static str {
    match change.fate.unwrap_or_default() {
        PolicyAction::Deleted => "deleted",
        PolicyAction::Snapshotted => "deleted after a final snapshot",
        PolicyAction::Retained => "retained outside the stack",
    }
}

/// `queue and its messages are deleted`.
pub fn loss(change: &Change) -> String {
    let verb = if change.certain { "are" } else { "may be" };
    format!("{} {verb} {}", contents(change), fate(change))
}

/// What the resource that takes the old one's place holds at first.
pub fn successor_starts(successor: &Change) -> &'static str {
    let restored = RESTORES.iter().any(|source| successor.new_properties().get(source).is_set());
    if restored { "the new one starts from a backup" } else { "the new one starts empty" }
}

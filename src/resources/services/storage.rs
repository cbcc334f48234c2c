//! S3, file systems and backups.

use super::Entry;
use super::Fact::*;
use crate::resources::Attribute::{Identity, Stable};

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    ("AWS::Backup::*", &[Contents("vault", "backups")]),
    ("AWS::Backup::LogicallyAirGappedBackupVault", &[HoldsData]),
    ("AWS::DataSync::LocationS3", &[Updatable("S3Config S3StorageClass Subdirectory")]),
    ("AWS::EFS::*", &[Contents("file system", "files")]),
    ("AWS::FSx::*", &[Contents("file system", "files")]),
    ("AWS::FSx::Snapshot", &[HoldsData]),
    ("AWS::FSx::Volume", &[HoldsData]),
    ("AWS::S3::*", &[Contents("bucket", "objects")]),
    ("AWS::S3::Bucket", &[
        IdIsName,
        GetAtt("DomainName DualStackDomainName RegionalDomainName", Identity),
        GetAtt("WebsiteURL", Identity),
        Updatable("ObjectLockEnabled"),
    ]),
    ("AWS::S3::BucketPolicy", &[GrantOnly, Ref(Stable)]),
    ("AWS::S3Express::*", &[Contents("bucket", "objects")]),
    ("AWS::S3Express::DirectoryBucket", &[HoldsData]),
    ("AWS::S3Outposts::Bucket", &[HoldsData]),
    ("AWS::S3Tables::Table", &[HoldsData]),
    ("AWS::S3Tables::TableBucket", &[HoldsData]),
    ("AWS::S3Vectors::Index", &[HoldsData]),
    ("AWS::S3Vectors::VectorBucket", &[HoldsData]),
    ("AWS::Transfer::Server", &[Updatable("IdentityProviderType")]),
];

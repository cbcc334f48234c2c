//! Identities, keys and secrets.

use super::Entry;
use super::Fact::*;
use crate::resources::Attribute::{Identity, Mirrors, Stable};

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    ("AWS::CloudHSM::Cluster", &[HoldsData]),
    ("AWS::Cognito::IdentityPool", &[HoldsData, GetAtt("Name", Mirrors("IdentityPoolName"))]),
    ("AWS::Cognito::IdentityPool*", &[Contents("identity pool", "identities")]),
    ("AWS::Cognito::IdentityPoolRoleAttachment", &[Ref(Stable), GetAtt("Id", Stable)]),
    ("AWS::Cognito::UserPool", &[
        SetOnce("AliasAttributes", None),
        SetOnce("UsernameAttributes", None),
        SetOnce("UsernameConfiguration", None),
        GetAtt("ProviderName ProviderURL", Identity),
    ]),
    ("AWS::Cognito::UserPool*", &[Contents("user pool", "users")]),
    ("AWS::Cognito::UserPoolClient", &[
        KnownOutsideBy("client id"),
        GetAtt("Name", Mirrors("ClientName")),
        GetAtt("ClientId", Identity),
    ]),
    ("AWS::Cognito::UserPoolDomain", &[Name("Domain", &[])]),
    ("AWS::Cognito::UserPoolGroup", &[Name("GroupName", &["UserPoolId"])]),
    ("AWS::Cognito::UserPoolIdentityProvider", &[Name("ProviderName", &["UserPoolId"])]),
    ("AWS::Cognito::UserPoolResourceServer", &[Name("Identifier", &["UserPoolId"])]),
    ("AWS::DirectoryService::MicrosoftAD", &[HoldsData]),
    ("AWS::DirectoryService::SimpleAD", &[HoldsData]),
    ("AWS::IAM::AccessKey", &[KnownOutsideBy("key")]),
    ("AWS::IAM::GroupPolicy", &[GrantOnly]),
    ("AWS::IAM::ManagedPolicy", &[Name("ManagedPolicyName", &[]), GetAtt("PolicyArn", Identity)]),
    ("AWS::IAM::Policy", &[GrantOnly]),
    ("AWS::IAM::Role", &[IdIsName]),
    ("AWS::IAM::RolePolicy", &[GrantOnly]),
    ("AWS::IAM::UserPolicy", &[GrantOnly]),
    ("AWS::KMS::*", &[Contents("key", "means to decrypt")]),
    ("AWS::KMS::Key", &[
        SetOnce("KeySpec", Some("SYMMETRIC_DEFAULT")),
        SetOnce("KeyUsage", Some("ENCRYPT_DECRYPT")),
        SetOnce("MultiRegion", Some("false")),
    ]),
    ("AWS::KMS::ReplicaKey", &[HoldsData]),
    ("AWS::PaymentCryptography::Key", &[HoldsData]),
    ("AWS::SecretsManager::*", &[Contents("secret", "value")]),
    ("AWS::SecretsManager::ResourcePolicy", &[GrantOnly, Ref(Stable)]),
    ("AWS::SecretsManager::RotationSchedule", &[Ref(Stable)]),
    ("AWS::SecretsManager::Secret", &[Name("Name", &[])]),
    ("AWS::SecretsManager::SecretTargetAttachment", &[
        Ref(Stable),
        RefRepeatsArn("SecretId"),
        GetAtt("Id", Stable),
    ]),
];

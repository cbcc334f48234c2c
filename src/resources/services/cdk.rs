//! Custom resources, and what the handlers in aws-cdk-lib do.

use super::Fact::*;
use super::{Entry, Fact};
use crate::resources::Attribute::{Follows, Identity, Mirrors, Stable, Volatile};
use crate::resources::Emptier;
use crate::resources::Impact::Replaces;
use crate::resources::effect::in_place_if;
use crate::value::Value;

/// A handler can return a new id, and can be given anything.
const ANY_CUSTOM: &[Fact] =
    &[Ref(Volatile), FreeForm("* !ServiceToken !PolicyDocument !SourceObjectKeys !CodeHash")];

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    ("AWS::CloudFormation::CustomResource", ANY_CUSTOM),
    ("Custom::*", ANY_CUSTOM),
    ("Custom::AWS", &[
        // A resource that only a change set mentions has no properties, so no `Delete` either.
        HarmlessDeleteIf(|it| it.get("ServiceToken").is_set() && it.get("Delete").is_absent()),
    ]),
    ("Custom::AWSCDK*", &[
        WritesNoSsm,
        // These handlers return a new id only to replace what they manage.
        Ref(Identity),
    ]),
    ("Custom::AWSCDK-EKS-Cluster", &[
        HoldsData,
        GetAtt("*", Stable),
        Rule(
            "Config.name Config.roleArn Config.bootstrapSelfManagedAddons \
             Config.accessConfig.bootstrapClusterCreatorAdminPermissions",
            |case| {
                // Left out, both switches are on.
                let is_on = |value: &Value| value.is_absent() || value.is_true();
                in_place_if(
                    is_on(case.before) && is_on(case.after),
                    "its handler makes a new cluster for a new value",
                )
            },
        ),
    ]),
    ("Custom::AWSCDK-EKS-Cluster*", &[Contents("cluster", "workloads")]),
    ("Custom::AWSCDK-EKS-KubernetesObjectValue", &[HarmlessDelete]),
    ("Custom::AWSCDKCfnJson", &[HarmlessDelete, GetAtt("Value", Follows(&["Value"]))]),
    ("Custom::AWSCDKCfnJsonStringify", &[HarmlessDelete, GetAtt("Value", Follows(&["Value"]))]),
    ("Custom::CDKBucketDeployment", &[
        WritesNoSsm,
        HarmlessDeleteIf(retains_its_objects),
        DeleteHandler("delete the objects under its destination prefix"),
        DeleteLosesData,
        GetAtt("DestinationBucketArn", Mirrors("DestinationBucketArn")),
        GetAtt("SourceObjectKeys", Follows(&["SourceObjectKeys", "OutputObjectKeys"])),
    ]),
    ("Custom::CloudwatchLogResourcePolicy", &[WritesNoSsm, HarmlessDelete]),
    ("Custom::CrossRegionStringParameterReader", &[WritesNoSsm, HarmlessDelete]),
    ("Custom::DeleteExistingRecordSet", &[WritesNoSsm, HarmlessDelete]),
    ("Custom::DescribeCognitoUserPoolClient", &[WritesNoSsm, HarmlessDelete]),
    ("Custom::DynamoDBReplica", &[
        WritesNoSsm,
        HoldsData,
        SparesDataIf(|properties| properties.get("SkipReplicaDeletion").is_true()),
        Rule("TableName Region", |_| Replaces.because("its handler makes a new replica")),
    ]),
    ("Custom::DynamoDBReplica*", &[Contents("table replica", "items")]),
    ("Custom::ECRAutoDeleteImages", &[
        WritesNoSsm,
        Empties(&Emptier {
            store_type: "AWS::ECR::Repository",
            store_property: "RepositoryName",
            contents: "image",
            tag: "aws-cdk:auto-delete-images",
        }),
    ]),
    ("Custom::LogRetention", &[
        WritesNoSsm,
        HoldsDataIf(destroys_its_log_group),
        HarmlessDeleteIf(|properties| !destroys_its_log_group(properties)),
        GetAtt("LogGroupName", Mirrors("LogGroupName")),
    ]),
    ("Custom::LogRetention*", &[Contents("log group", "logs")]),
    ("Custom::S3AutoDeleteObjects", &[
        WritesNoSsm,
        Empties(&Emptier {
            store_type: "AWS::S3::Bucket",
            store_property: "BucketName",
            contents: "object",
            tag: "aws-cdk:auto-delete-objects",
        }),
    ]),
    ("Custom::S3BucketNotifications", &[WritesNoSsm, HarmlessDelete]),
    ("Custom::SyntheticsAutoDeleteUnderlyingResources", &[WritesNoSsm, HarmlessDelete]),
    ("Custom::Trigger", &[HarmlessDelete]),
    ("Custom::UserPoolCloudFrontDomainName", &[WritesNoSsm, HarmlessDelete]),
    ("Custom::VpcRestrictDefaultSG", &[
        WritesNoSsm,
        DeleteHandler("give the default security group its open rules back"),
    ]),
];

fn destroys_its_log_group(properties: &Value) -> bool {
    properties.get("RemovalPolicy").as_text() == Some("destroy")
}

fn retains_its_objects(properties: &Value) -> bool {
    let retains = properties.get("RetainOnDelete");
    retains.is_absent() || retains.is_true()
}

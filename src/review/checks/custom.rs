//! What the delete handlers of custom resources do, as far as the construct library's are known.

use std::collections::HashMap;

use super::scope::StackContext;
use super::values::ValueKey;
use super::words::will_or_may;
use crate::model::plan::{Action, Change, Resource};
use crate::resources;
use crate::review::{Code, Finding};
use crate::value::Value;
use crate::value::compare::{Comparison, compare};

/// On delete these do nothing, or only take back the setting or the helper that they stand for.
const HARMLESS: &[&str] = &[
    "Custom::AWSCDK-EKS-KubernetesObjectValue",
    "Custom::AWSCDKCfnJson",
    "Custom::AWSCDKCfnJsonStringify",
    "Custom::CloudwatchLogResourcePolicy",
    "Custom::CrossRegionStringParameterReader",
    "Custom::DeleteExistingRecordSet",
    "Custom::DescribeCognitoUserPoolClient",
    "Custom::S3BucketNotifications",
    "Custom::SyntheticsAutoDeleteUnderlyingResources",
    "Custom::Trigger",
    "Custom::UserPoolCloudFrontDomainName",
];

/// A custom resource that empties a store so that the store can be deleted.
struct Emptier {
    resource_type: &'static str,
    store_type: &'static str,
    store_property: &'static str,
    contents: &'static str,
    /// Handlers since this tag was introduced spare a store that no longer has it.
    tag: &'static str,
}

const EMPTIERS: &[Emptier] = &[
    Emptier {
        resource_type: "Custom::S3AutoDeleteObjects",
        store_type: "AWS::S3::Bucket",
        store_property: "BucketName",
        contents: "object",
        tag: "aws-cdk:auto-delete-objects",
    },
    Emptier {
        resource_type: "Custom::ECRAutoDeleteImages",
        store_type: "AWS::ECR::Repository",
        store_property: "RepositoryName",
        contents: "image",
        tag: "aws-cdk:auto-delete-images",
    },
];

pub fn owns_data(resource_type: &str, properties: &Value) -> bool {
    match resource_type {
        "Custom::AWSCDK-EKS-Cluster" | "Custom::DynamoDBReplica" => true,
        "Custom::LogRetention" => properties.get("RemovalPolicy").as_text() == Some("destroy"),
        _ => false,
    }
}

/// Whether the handler is told to leave what it owns in place.
pub fn leaves_its_data(change: &Change) -> bool {
    change.resource_type == "Custom::DynamoDBReplica"
        && change.old_properties().get("SkipReplicaDeletion").is_true()
}

pub fn is_harmless(change: &Change) -> bool {
    let property = |name| change.old_properties().get(name);
    match change.resource_type.as_str() {
        "Custom::LogRetention" => !owns_data(&change.resource_type, change.old_properties()),
        "Custom::CDKBucketDeployment" => {
            property("RetainOnDelete").is_absent() || property("RetainOnDelete").is_true()
        }
        // With no properties at all, only a change set has spoken of it.
        "Custom::AWS" => property("ServiceToken").is_set() && property("Delete").is_absent(),
        other => HARMLESS.contains(&other),
    }
}

/// A bucket deployment that does not retain its objects empties the destination that it leaves.
pub fn check_updates(scope: StackContext) -> Vec<Finding> {
    let judge = |change: &Change| {
        let (old, new) = (change.old_properties(), change.new_properties());
        let moves = ["DestinationBucketName", "DestinationBucketKeyPrefix"]
            .map(|name| compare(old.get(name), new.get(name)))
            .into_iter()
            .max()?;
        let retains = new.get("RetainOnDelete").is_absent() || new.get("RetainOnDelete").is_true();
        (moves.may_differ() && !retains).then(|| {
            let will = will_or_may(moves == Comparison::Different);
            let message = format!("its handler {will} delete the objects at its old destination");
            (scope.about(change, Code::CustomDelete, message).losing_data(true))
                .next("set retainOnDelete: true in the deploy that moves it")
        })
    };
    let updates = scope.changes(&[Action::Update]);
    updates
        .filter(|it| it.resource_type == "Custom::CDKBucketDeployment")
        .filter_map(judge)
        .collect()
}

pub struct Handlers<'a> {
    scope: StackContext<'a>,
    /// The stores that can be emptied, by type and name.
    stores: HashMap<(&'a str, ValueKey), (&'a Resource, Option<&'a Change>)>,
}

impl<'a> Handlers<'a> {
    pub fn new(scope: StackContext<'a>) -> Self {
        let stores = scope
            .deployed()
            .filter(|(store, _)| EMPTIERS.iter().any(|it| it.store_type == store.resource_type))
            .map(|found @ (store, _)| {
                ((store.resource_type.as_str(), ValueKey::of(&store.reference)), found)
            });
        Self { scope, stores: stores.collect() }
    }

    /// The finding for a removal that runs a handler which matters.
    pub fn on_delete(&self, change: &Change) -> Option<Finding> {
        if !resources::is_custom(&change.resource_type) || is_harmless(change) {
            return None;
        }
        let will = will_or_may(change.certain);
        let emptier = EMPTIERS.iter().find(|it| it.resource_type == change.resource_type);
        let (code, effect) = match emptier {
            Some(emptier) => self.emptying(change, emptier)?,
            None if change.resource_type == "Custom::CDKBucketDeployment" => {
                (Code::CustomDelete, "delete the objects under its destination prefix".to_owned())
            }
            None if change.resource_type == "Custom::VpcRestrictDefaultSG" => (
                Code::CustomDelete,
                "give the default security group its open rules back".to_owned(),
            ),
            None => (Code::CustomDelete, "what that does cannot be foreseen".to_owned()),
        };
        let message = format!("its delete handler {will} run, and {effect}");
        let deletes_objects = change.resource_type == "Custom::CDKBucketDeployment";
        Some(self.scope.about(change, code, message).losing_data(deletes_objects).next(
            "to skip the handler, first deploy this custom resource with RemovalPolicy.RETAIN",
        ))
    }

    /// `None` if the store is deleted too: its own finding tells of the loss.
    fn emptying(&self, change: &Change, emptier: &Emptier) -> Option<(Code, String)> {
        let Emptier { contents, tag, .. } = emptier;
        let name = change.old_properties().get(emptier.store_property);
        let Some(&(store, store_change)) =
            self.stores.get(&(emptier.store_type, ValueKey::of(name)))
        else {
            return Some((Code::DataLoss, format!("may delete every {contents} in {name}")));
        };
        let address = &store.address;
        match store_change {
            Some(it) if it.lets_one_go() && it.certain && !it.is_retained() => None,
            Some(it)
                if !it.lets_one_go()
                    && has_tag(&store.properties, tag)
                    && !has_tag(it.new_properties(), tag) =>
            {
                let spared = format!("should spare {address}, which loses the tag {tag} first");
                Some((Code::CustomDelete, spared))
            }
            _ => {
                let emptied = format!("delete every {contents} in {address}, which itself stays");
                Some((Code::DataLoss, emptied))
            }
        }
    }
}

fn has_tag(properties: &Value, key: &str) -> bool {
    let mut tags = properties.get("Tags").items().iter();
    tags.any(|tag| tag.get("Key").as_text() == Some(key) && tag.get("Value").is_true())
}

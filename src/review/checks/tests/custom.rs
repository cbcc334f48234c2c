//! Removed custom resources.

use super::*;

fn custom(kind: &str, mut properties: Json) -> Json {
    properties["ServiceToken"] = "arn".into();
    resource(&format!("Custom::{kind}"), properties)
}

#[test]
fn a_handler_is_harmless_only_if_it_is_known_to_be() {
    for (kind, properties, code) in [
        ("Anything", json!({}), "custom-delete"),
        ("LogRetention", json!({}), "delete"),
        ("LogRetention", json!({"RemovalPolicy": "destroy"}), "data-loss"),
        ("AWS", json!({"Create": "{}"}), "delete"),
        ("AWS", json!({"Delete": "{}"}), "custom-delete"),
        ("CDKBucketDeployment", json!({}), "delete"),
        ("CDKBucketDeployment", json!({"RetainOnDelete": false}), "custom-delete"),
        ("AWSCDK-EKS-Cluster", json!({}), "data-loss"),
        ("DynamoDBReplica", json!({}), "data-loss"),
        ("DynamoDBReplica", json!({"SkipReplicaDeletion": true}), "orphan"),
    ] {
        remove(custom(kind, properties)).are(&[&format!("{code} Orders/It")]);
    }
    remove(retained(custom("Anything", json!({})))).are(&["orphan Orders/It"]);
}

#[test]
fn switching_auto_delete_off_may_empty_the_bucket_that_stays() {
    let tags = json!({"Tags": [{"Key": "aws-cdk:auto-delete-objects", "Value": "true"}]});
    let (tagged, plain) = (resource("S3::Bucket", tags), resource("S3::Bucket", json!({})));
    let from = |bucket: &Json, after| {
        let emptier = custom("S3AutoDeleteObjects", json!({"BucketName": {"Ref": "Bucket"}}));
        check(json!({"Bucket": bucket, "Emptier": emptier}), after)
    };
    for bucket in [&plain, &tagged] {
        from(bucket, json!({"Bucket": retained(bucket.clone())}))
            .are(&["data-loss Orders/Emptier"])
            .say("delete handler will run, and delete every object in Orders/Bucket");
    }
    from(&retained(tagged.clone()), json!({}))
        .are(&["data-loss Orders/Emptier", "orphan Orders/Bucket"]);
    from(&tagged, json!({"Bucket": retained(plain)}))
        .are(&["custom-delete Orders/Emptier"])
        .say("should spare Orders/Bucket");
    // One loss needs one approval.
    from(&tagged, json!({})).are(&["data-loss Orders/Bucket", "delete Orders/Emptier"]);
}

#[test]
fn some_handlers_answer_an_update_with_a_deletion() {
    let cluster = |config| ("AWSCDK-EKS-Cluster", json!({"Config": config}));
    let replica = |region| ("DynamoDBReplica", json!({"Region": region}));
    let site = |prefix, retains| {
        (
            "CDKBucketDeployment",
            json!({"DestinationBucketKeyPrefix": prefix, "RetainOnDelete": retains}),
        )
    };
    let lost = ["data-loss Orders/It"].as_slice();
    for ((kind, before), (_, after), expected) in [
        (cluster(json!({"roleArn": "a"})), cluster(json!({"roleArn": "b"})), lost),
        (cluster(json!({})), cluster(json!({"bootstrapSelfManagedAddons": false})), lost),
        (cluster(json!({})), cluster(json!({"bootstrapSelfManagedAddons": true})), &[]),
        (cluster(json!({"version": "1.32"})), cluster(json!({"version": "1.33"})), &[]),
        (replica("a"), replica("b"), lost),
        (site("a", false), site("b", false), &["custom-delete Orders/It"]),
        (site("a", false), site("b", true), &[]),
    ] {
        check(json!({"It": custom(kind, before)}), json!({"It": custom(kind, after)}))
            .are(expected);
    }
}

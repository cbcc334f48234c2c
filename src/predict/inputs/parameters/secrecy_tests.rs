//! A NoEcho value wherever a plan could repeat it. Each one ends in `-value`.

use serde_json::{Value as Json, json};

use super::tests::every_report;
use crate::model::change_set::{ChangeSet, Detail, ResourceChange};
use crate::predict::fixture::World;

fn stack(resources: Json) -> Json {
    json!({
        "Parameters": {"P": {"Type": "String", "Default": "default-value", "NoEcho": true}},
        "Resources": resources,
    })
}

fn assert_masked(world: &World) {
    let reports = every_report(world);
    assert!(reports.contains("(sensitive)") && !reports.contains("-value"), "{reports}");
}

#[test]
fn the_values_that_a_change_set_gives_away_are_masked() {
    let queue = json!({"Type": "AWS::SQS::Queue", "Properties": {"QueueName": {"Ref": "P"}}});
    let mut template = stack(json!({"Queue": queue}));
    template["Outputs"] = json!({"Name": {"Value": {"Ref": "P"}}});
    let mut world = World::default();
    world.deploy("App", template.clone()).outputs.insert("Name".into(), "old-value".into());
    world.physical_id("App", "Queue", "https://sqs/1/old-value");
    world.want("App", template).parameters.insert("P".into(), "new-value".into());
    let modified = |logical_id: &str, property: &str| ResourceChange {
        logical_id: logical_id.into(),
        resource_type: "AWS::SQS::Queue".into(),
        action: "Modify".into(),
        replacement: Some("True".into()),
        details: vec![Detail {
            attribute: "Properties".into(),
            name: Some(property.into()),
            ..Detail::default()
        }],
        before: Some(json!({"Properties": {property: "old-value"}})),
        after: Some(json!({"Properties": {property: "new-value"}})),
        ..ResourceChange::default()
    };
    let changes = vec![modified("Queue", "QueueName"), modified("OfAMacro", "Anything")];
    world.last_step().change_set = Some(ChangeSet { changes, ..ChangeSet::default() });
    assert_masked(&world);
}

#[test]
fn permissions_nested_stacks_and_importers_are_masked() {
    let trust = json!({
        "Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "111111111111"},
        "Condition": {"StringEquals": {"sts:ExternalId": {"Ref": "Passed"}}},
    });
    let child = json!({
        "Parameters": {"Passed": {"Type": "String"}},
        "Resources": {"Role": {
            "Type": "AWS::IAM::Role",
            "Properties": {"AssumeRolePolicyDocument": {"Statement": [trust]}},
        }},
    });
    let mut parent = stack(json!({"Child": {
        "Type": "AWS::CloudFormation::Stack",
        "Properties": {"TemplateURL": "https://s3/child.json", "Parameters": {"Passed": {"Ref": "P"}}},
    }}));
    parent["Outputs"] = json!({"Shared": {"Value": {"Ref": "P"}, "Export": {"Name": "shared"}}});
    let topic = |name: Json| json!({"Resources": {"Topic": {"Type": "AWS::SNS::Topic", "Properties": {"TopicName": name}}}});
    let mut world = World::default();
    world.want("App", parent);
    world.want_child("child.json", child);
    world.deploy("Web", topic(json!("pasted-value")));
    world.physical_id("Web", "Topic", "arn:aws:sns:us-east-1:1:pasted-value");
    world.want("Web", topic(json!({"Fn::ImportValue": "shared"})));
    assert!(every_report(&world).contains("sts:ExternalId"));
    assert_masked(&world);
}

#[test]
fn a_message_repeats_neither_a_default_nor_a_literal_password() {
    let properties = json!({"MasterUserPassword": "literal-value", "Engine": "plain-engine"});
    let mut world = World::default();
    world.want(
        "App",
        stack(json!({"Db": {"Type": "AWS::RDS::DBInstance", "Properties": properties}})),
    );
    let secrets = world.outcome().unwrap().secrets;
    assert_eq!(
        secrets.redact("default-value literal-value plain-engine"),
        "(sensitive) (sensitive) plain-engine"
    );
}

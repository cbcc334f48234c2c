//! Deploys that have surprised people, and why each change happens.

use super::change_sets::*;
use super::*;
use crate::model::desired::Refresh;
use crate::model::plan::{Impact, PolicyAction};

fn database(properties: Json) -> Json {
    resource("RDS::DBInstance", with(properties, "Engine", "postgres"))
}

#[test]
fn a_queue_named_from_ssm_is_replaced_with_what_reads_it() {
    let source = resource(
        "Lambda::EventSourceMapping",
        json!({"EventSourceArn": attribute("Queue", "Arn")}),
    );
    let plan =
        moved(on_ssm(json!({"Source": source, "Queue": queue(reference("In"))})), "a", "b").last();
    assert_eq!(changes(&plan), ["replace Queue", "replace Source"]);
    let (before, after) = (Some("a".into()), Some("b".into()));
    let cause = Cause::Ssm {
        name: "/in".into(),
        before,
        after,
        version: Some(2),
        modified: Some(2000),
        written_by: None,
    };
    assert_eq!(change(&plan, "Queue").causes, [cause]);
    assert_eq!(change(&plan, "Queue").policy_action, Some(PolicyAction::Deleted));
    assert_eq!(causes(change(&plan, "Source")), ["Orders/Queue Replaced < SSM /in"]);
}

#[test]
fn an_instance_on_the_latest_ami_is_replaced() {
    let mut template =
        on_ssm(json!({"Host": resource("EC2::Instance", json!({"ImageId": reference("In")}))}));
    template["Parameters"]["In"]["Type"] = "AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>".into();
    let plan = moved(template, "ami-1", "ami-2").last();
    assert_eq!(changes(&plan), ["replace Host"]);
    assert_eq!(causes(&plan.changes[0]), ["SSM /in"]);
}

#[test]
fn an_image_from_ssm_replaces_the_task_definition_and_updates_the_service() {
    let containers = json!([{"Name": "app", "Image": {"Fn::Sub": "repo:${In}"}}]);
    let plan = moved(on_ssm(json!({
        "Task": resource("ECS::TaskDefinition", json!({"Family": "app", "ContainerDefinitions": containers})),
        "Service": resource("ECS::Service", json!({"TaskDefinition": reference("Task")})),
    })), "v1", "v2").last();
    assert_eq!(changes(&plan), ["replace Task", "update Service"]);
    assert_eq!(change(&plan, "Task").properties[0].path, "ContainerDefinitions[0].Image");
}

#[test]
fn a_new_launch_template_version_may_replace_its_instance() {
    let template = |tag| {
        json!({
            "Launch": resource("EC2::LaunchTemplate", json!({"LaunchTemplateData": {"TagSpecifications": [{"Tags": [{"Key": "k", "Value": tag}]}]}})),
            "Host": resource("EC2::Instance", json!({"LaunchTemplate": {
                "LaunchTemplateId": reference("Launch"), "Version": attribute("Launch", "LatestVersionNumber"),
            }})),
        })
    };
    let plan = edit(template("a"), template("b"));
    assert_eq!(changes(&plan), ["replace? Host", "update Launch"]);
    assert_eq!(causes(change(&plan, "Host")), ["Orders/Launch Updated < code"]);
}

#[test]
fn a_replaced_subnet_group_reaches_its_database() {
    let template = |name, protected| {
        json!({
            "Group": resource("RDS::DBSubnetGroup", json!({"DBSubnetGroupName": name})),
            "Db": database(json!({"DBSubnetGroupName": reference("Group"), "DeletionProtection": protected})),
        })
    };
    let plan = edit(template("old-group", false), template("new-group", true));
    assert!(changes(&plan).iter().all(|line| line.starts_with("replace")), "{:?}", changes(&plan));
    assert_eq!(plan.changes.len(), 2);
}

#[test]
fn an_edit_inside_json_text_shows_even_if_the_change_set_drops_it() {
    let template = |seconds: u8| {
        let definition = json!({"States": {"Wait": {"Seconds": seconds}}}).to_string();
        stack(
            json!({"It": resource("StepFunctions::StateMachine", json!({"DefinitionString": definition}))}),
        )
    };
    let plan = with_change_set(&mut world(template(1), template(2)), ready([]));
    assert_eq!(plan.changes[0].properties[0].path, "DefinitionString.States.Wait.Seconds");
}

#[test]
fn an_inserted_list_item_is_the_only_difference() {
    let tagged = |keys: &[&str]| {
        let tags: Vec<_> = keys.iter().map(|key| json!({"Key": key, "Value": "v"})).collect();
        json!({"It": resource("SQS::Queue", json!({"Tags": tags}))})
    };
    let plan = edit(tagged(&["b", "c"]), tagged(&["a", "b", "c"]));
    let [only] = &plan.changes[0].properties[..] else {
        panic!("{:?}", plan.changes[0].properties)
    };
    assert_eq!((only.path.as_str(), &only.before), ("Tags[0]", &None));
}

#[test]
fn spelling_out_a_default_replaces_a_database() {
    let plan = edit(
        json!({"Db": database(json!({}))}),
        json!({"Db": database(json!({"StorageEncrypted": false}))}),
    );
    assert_eq!(changes(&plan), ["replace Db"]);
}

#[test]
fn a_replacement_over_a_value_that_is_not_known_is_not_certain() {
    let template = |size| {
        stack(json!({
            "Maker": resource("Custom::Subnet", json!({"Size": size})),
            "Nat": resource("EC2::NatGateway", json!({"SubnetId": attribute("Maker", "Id")})),
        }))
    };
    let alarm = modify("Nat", "True")
        .detail("SubnetId", "Always", "ResourceAttribute", "Static")
        .values("subnet-1", AFTER_APPLY);
    let plan = with_change_set(&mut world(template(1), template(2)), ready([alarm]));
    assert_eq!(changes(&plan), ["replace? Nat", "update Maker"]);
    let property = &change(&plan, "Nat").properties[0];
    assert!(property.known_after_deploy && property.impact == Impact::MayReplace);
}

#[test]
fn a_new_storage_type_is_an_update_by_a_documented_rule() {
    let template = |kind| stack(json!({"Db": database(json!({"StorageType": kind}))}));
    let alarm = modify("Db", "Conditional").edited("StorageType", "Conditionally");
    let plan = with_change_set(&mut world(template("gp2"), template("gp3")), ready([alarm]));
    assert_eq!(changes(&plan), ["update Db"]);
    assert_eq!(plan.changes[0].notes.len(), 1);
}

#[test]
fn text_that_came_back_as_question_marks_is_no_change_and_no_proof() {
    let mut world = world(stack(json!({"It": topic("caf?")})), stack(json!({"It": topic("café")})));
    let plan = world.last();
    assert_eq!((plan.action, changes(&plan)), (StackAction::Update, vec![]));
    assert!(plan.notes[0].contains("non-ASCII"));
    assert_eq!(with_change_set(&mut world, empty()).action, StackAction::Unchanged);
    let edited = || modify("It", "False").edited("DisplayName", "Never").values("caf?", "caf?");
    for change_set in [ready([edited()]), ready_with_placeholder([edited()])] {
        let plan = with_change_set(&mut world, change_set);
        assert_eq!(changes(&plan), ["update It"]);
        assert_eq!(causes(&plan.changes[0]), ["code"]);
    }
}

#[test]
fn an_attachment_stands_for_its_secret() {
    let template = |named, target| {
        json!({
            "Secret": resource("SecretsManager::Secret", json!({})),
            "Attachment": resource("SecretsManager::SecretTargetAttachment", json!({"SecretId": reference("Secret"), "TargetId": target})),
            "It": topic(reference(named)),
        })
    };
    assert_eq!(changes(&edit(template("Secret", "a"), template("Attachment", "a"))), NOTHING);
    assert_eq!(edit(template("Attachment", "a"), template("Attachment", "b")).changes.len(), 1);
}

#[test]
fn a_job_definition_has_a_new_reference_after_each_update() {
    let template = |attempts| {
        json!({
            "Job": resource("Batch::JobDefinition", json!({"RetryStrategy": {"Attempts": attempts}})),
            "It": topic(reference("Job")),
        })
    };
    assert_eq!(changes(&edit(template(1), template(2))), ["update Job", "update? It"]);
}

#[test]
fn two_resources_of_one_name_are_not_proved_different() {
    let template = |named| {
        json!({
            "Role": resource("IAM::Role", json!({"RoleName": "app"})),
            "Bucket": resource("S3::Bucket", json!({"BucketName": "app"})),
            "It": queue(reference(named)),
        })
    };
    assert_eq!(changes(&edit(template("Role"), template("Bucket"))), ["replace? It"]);
}

#[test]
fn metadata_follows_a_resource_that_is_declared_after_it() {
    let template = |name| json!({"It": with(topic("t"), "Metadata", json!({"Url": reference("Queue")})), "Queue": queue(name)});
    assert_eq!(
        changes(&edit(template("first"), template("second"))),
        ["replace Queue", "update It"]
    );
}

#[test]
fn a_parameter_or_a_lookup_is_a_root_cause() {
    let template = taking(json!({"It": queue(reference("In"))}));
    let mut given = world(template.clone(), template);
    set_parameter(&mut given, "Orders", "a");
    given.request.steps[0].stack.parameters.insert("In".into(), "b".into());
    assert_eq!(causes(&given.last().changes[0]), ["parameter In"]);
    let mut refreshed = world(stack(json!({"It": queue("a")})), stack(json!({"It": queue("b")})));
    refreshed
        .request
        .refreshes
        .push(Refresh { key: "ssm:x".into(), addresses: ["Orders/It".into()].into() });
    assert_eq!(causes(&refreshed.last().changes[0]), ["context ssm:x"]);
}

#[test]
fn a_property_that_drops_out_does_not_lend_its_cause_to_another() {
    let template = |delay| {
        let timeout = json!({"Fn::If": ["On", 5, reference("AWS::NoValue")]});
        switched(on_ssm(
            json!({"It": resource("SQS::Queue", json!({"DelaySeconds": delay, "VisibilityTimeout": timeout}))}),
        ))
    };
    let mut world = moved(template(1), "on", "off");
    world.request.steps[0].stack.template = fixture::template(template(2));
    assert_eq!(causes(&world.last().changes[0]), ["code", "SSM /in"]);
}

#[test]
fn a_handler_that_runs_may_return_a_new_id() {
    let template = |size| json!({"Maker": resource("Custom::Maker", json!({"Size": size})), "It": queue(reference("Maker"))});
    assert_eq!(changes(&edit(template(1), template(2))), ["replace? It", "update Maker"]);
}

#[test]
fn an_edited_grant_is_not_listed_again_as_respelled() {
    let policy = |action: &str| {
        let statement = json!({"Effect": "Allow", "Action": action, "Resource": "*"});
        let properties = json!({"Roles": ["r"], "PolicyDocument": {"Statement": [statement]}});
        json!({"It": resource("IAM::Policy", properties)})
    };
    let rows = edit(policy("s3:GetObject"), policy("s3:PutObject")).security;
    assert_eq!(rows.iter().map(|row| row.added).collect::<Vec<_>>(), [true, false]);
}

//! Stacks that CloudFormation rewrites first: transforms, repository applications and modules.

use super::change_sets::*;
use super::*;
use crate::model::change_set::ChangeSet;
use crate::model::state::Stage;

fn serverless(resources: Json) -> Json {
    with(stack(resources), "Transform", "AWS::Serverless-2016-10-31")
}

fn expanding(before: Json, processed: Json, after: Json) -> World {
    let mut world = world(before, after);
    let key = (fixture::arn("Orders"), Stage::Processed);
    world.snapshot.templates.insert(key, fixture::template(stack(processed)));
    world
}

fn expanded(resources: Json, change_set: ChangeSet) -> ChangeSet {
    ChangeSet { processed_template: Some(fixture::template(stack(resources))), ..change_set }
}

const UNEXPANDED: &str = "Orders: what its transforms and modules produce";

#[test]
fn a_serverless_table_is_judged_as_what_it_expands_to() {
    let simple = |name| {
        serverless(
            json!({"It": resource("AWS::Serverless::SimpleTable", json!({"TableName": name}))}),
        )
    };
    let table = |name| json!({"It": resource("DynamoDB::Table", json!({"TableName": name}))});
    let mut world = expanding(simple("a"), table("a"), simple("b"));
    assert!(unverified(&world.last()).contains(&UNEXPANDED.to_owned()));
    assert!(world.outcome().unwrap().predictions[0].wants_processed);
    let listed = ready([modify("It", "True").edited("TableName", "Always")]);
    let plan = with_change_set(&mut world, expanded(table("b"), listed));
    assert_eq!((changes(&plan), unverified(&plan)), (vec!["replace It".into()], vec![]));
    assert_eq!(plan.changes[0].resource_type, "AWS::DynamoDB::Table");
}

#[test]
fn a_module_changes_with_no_edit_and_only_a_change_set_proves_otherwise() {
    let template = stack(json!({"Store": resource("Acme::Data::Store::MODULE", json!({}))}));
    let contents = json!({"StoreQueue": queue("a"), "StoreOld": queue("old")});
    let mut world = expanding(template.clone(), contents, template);
    let plan = world.last();
    assert_eq!((plan.action, unverified(&plan)), (StackAction::Update, vec![UNEXPANDED.into()]));
    assert_eq!(with_change_set(&mut world, empty()).action, StackAction::Unchanged);
    let listed = [
        modify("StoreQueue", "True").edited("QueueName", "Always"),
        entry("Remove", "StoreOld", "SQS::Queue"),
    ];
    let plan =
        with_change_set(&mut world, expanded(json!({"StoreQueue": queue("b")}), ready(listed)));
    assert_eq!(changes(&plan), ["delete StoreOld", "replace StoreQueue"]);
}

#[test]
fn a_loop_is_judged_by_the_resources_that_it_makes() {
    let looping = |names: Json| {
        with(
            stack(json!({"Fn::ForEach::Queues": ["N", names, {"Q${N}": queue(reference("N"))}]})),
            "Transform",
            "AWS::LanguageExtensions",
        )
    };
    let deployed = json!({"Qa": queue("a"), "Qb": queue("b")});
    let mut world = expanding(looping(json!(["a", "b"])), deployed, looping(json!(["a"])));
    assert_eq!(unverified(&world.last()), [UNEXPANDED]);
    let listed = ready([entry("Remove", "Qb", "SQS::Queue")]);
    assert_eq!(
        changes(&with_change_set(&mut world, expanded(json!({"Qa": queue("a")}), listed))),
        ["delete Qb"]
    );
}

#[test]
fn a_repository_application_is_a_nested_stack_that_its_change_set_opens() {
    let application = |version| {
        let location =
            json!({"Location": {"ApplicationId": "arn:app", "SemanticVersion": version}});
        serverless(json!({"App": resource("AWS::Serverless::Application", location)}))
    };
    let as_stack = |key| json!({"App": nested(key, json!({}))});
    let mut world = expanding(application("1"), as_stack("v1"), application("2"));
    world.deploy_child("Orders", "App", stack(json!({"Queue": queue("a")})));
    let mut plan_with = |inside| {
        let listed = ready([child("App", inside).edited("TemplateURL", "Never")]);
        with_change_set(&mut world, expanded(as_stack("v2"), listed))
    };
    let renamed = ready([modify("Queue", "True").edited("QueueName", "Always")]);
    let plan = plan_with(expanded(json!({"Queue": queue("b")}), renamed));
    assert_eq!(
        (changes(&plan), unverified(&plan)),
        (vec!["replace App/Queue".into(), "update App".into()], vec![])
    );
    assert_eq!(changes(&plan_with(empty())), ["update App"]);
    assert_eq!(unverified(&plan_with(failed("no good"))), ["Orders/App: what changes inside it"]);
}

#[test]
fn a_repository_template_goes_by_its_version_and_not_its_signed_copy() {
    let url = |version, copy| {
        format!(
            "https://awsserverlessrepo-changesets-x.s3.amazonaws.com/app-{version}/{copy}.yaml?Signature=a/{copy}"
        )
    };
    let app = |url: &String| {
        stack(json!({"App": resource("CloudFormation::Stack", json!({"TemplateURL": url}))}))
    };
    for (version, expected) in [(1, &NOTHING[..]), (2, &["update App"])] {
        let (old, new) = (url(1, "first"), url(version, "second"));
        let listed = child("App", empty()).edited("TemplateURL", "Never").values(&old, &new);
        let plan = with_change_set(&mut world(app(&old), app(&new)), ready([listed]));
        assert_eq!(changes(&plan), expected);
        assert!(!format!("{plan:?}").contains("Signature"));
    }
}

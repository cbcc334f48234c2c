//! The emulator's corrections and the harness hold, judged by the real cdk and the SDK.

use aws_sdk_cloudformation::Client;
use aws_sdk_cloudformation::error::ProvideErrorMetadata;
use aws_sdk_cloudformation::operation::describe_change_set::DescribeChangeSetOutput;
use aws_sdk_cloudformation::types::{
    ChangeAction, ChangeSetStatus, ChangeSetType, Replacement, ResourceChange,
};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::templates::{queue_named_from_ssm, queue_resource};
use crate::support::{Account, Fault, Project, Running, When, block_on};

fn describe(account: &Account, id: &str) -> DescribeChangeSetOutput {
    let request = account.cloudformation.describe_change_set();
    let request = request.change_set_name(id).include_property_values(true);
    block_on(request.send()).unwrap()
}

fn change_set(account: &Account, stack: &str, template: &Value) -> DescribeChangeSetOutput {
    let is_new = matches!(&*account.status(stack), "ABSENT" | "REVIEW_IN_PROGRESS");
    let request = (account.cloudformation.create_change_set())
        .stack_name(stack)
        .change_set_name(format!("n{}", account.change_sets().len()))
        .set_change_set_type(is_new.then_some(ChangeSetType::Create))
        .include_nested_stacks(true)
        .template_body(template.to_string());
    describe(account, block_on(request.send()).unwrap().id().unwrap())
}

#[track_caller]
fn only_change(change_set: &DescribeChangeSetOutput) -> &ResourceChange {
    assert_eq!(change_set.changes().len(), 1, "{change_set:#?}");
    change_set.changes()[0].resource_change().unwrap()
}

#[test]
fn cdk_deploys_a_real_app_and_sees_an_ssm_value_move() {
    let p = Project::new(
        "const orders = stack('Orders');
         const queueName = ssm.StringParameter.valueForStringParameter(orders, '/name');
         new sqs.Queue(orders, 'Queue', { queueName });",
    );
    p.account.put_ssm("/name", "orders-1");
    p.deploy_directly();
    p.cdk(&["deploy"]).succeeds().says("(no changes)");

    p.account.put_ssm("/name", "orders-2");
    let diff = p.cdk(&["diff", "--app", "cdk.out"]).succeeds();
    diff.says("requires replacement").says("orders-2");
    p.cdk(&["deploy", "--app", "cdk.out"]).succeeds();
    assert_eq!(p.account.queues(), ["orders-2"]);
    p.account.assert_nothing_left_behind();

    let created = &p.proxy.calls(When::cdk("CreateChangeSet"))[0];
    assert_eq!(created.bootstrap_role(), Some("deploy"));
    assert!(p.proxy.calls(When::cdkx("*")).is_empty());
}

#[test]
fn cdk_deploys_a_light_app_with_all_its_features() {
    let p = Project::unbootstrapped();
    let topic = format!("arn:aws:sns:us-east-1:{}:events", p.account.id);
    let nested = |template| json!({"Type": "AWS::CloudFormation::Stack", "Template": template});
    let child = json!({"Resources": {"Grandchild": nested(queue_named_from_ssm())}});
    p.account.bootstrap();
    p.light_app(json!({
        "Prod/Consumer": {
            "Stack": {"dependsOn": ["Prod/Producer"]},
            "Resources": {"Queue": queue_resource(json!({"Fn::ImportValue": "name"}))},
        },
        "Prod/Producer": {
            "Stack": {"tags": {"team": "a"}, "terminationProtection": true, "notificationArns": [topic]},
            "Resources": {"Child": nested(child)},
            "Outputs": {"Name": {"Value": {"App::SsmLookup": "/looked-up"}, "Export": {"Name": "name"}}},
        },
    }));
    p.account.put_ssm("/name", "deep-1");
    p.account.put_ssm("/looked-up", "imported");
    p.cdk(&["deploy", "Prod/Consumer"]).succeeds();

    assert_eq!(p.account.queues(), ["deep-1", "imported"]);
    let cached = p.read_json("cdk.context.json");
    assert_eq!(cached[p.ssm_key("/looked-up")], "imported");
    let producer = p.account.stack("Prod-Producer");
    assert_eq!(producer.enable_termination_protection(), Some(true));
    assert_eq!(producer.notification_arns(), [topic]);
    assert_eq!(producer.tags()[0].key(), Some("team"));
    let child = &p.account.resources("Prod-Producer")["Child"];
    let grandchild = &p.account.resources(child)["Grandchild"];
    assert_eq!(p.account.stack(grandchild).root_id(), producer.stack_id());
    assert_eq!(p.account.parameters(grandchild)["Name"], "/name");
    assert!(p.account.template(grandchild)["Resources"]["Queue"].is_object());

    p.account.put_ssm("/name", "deep-2");
    p.cdk(&["deploy", "Prod/Producer", "--force"]).succeeds();
    assert_eq!(p.account.queues(), ["deep-2", "imported"]);
    p.account.assert_nothing_left_behind();
}

#[test]
fn cdk_finds_nothing_to_do_after_a_direct_deploy_to_any_environment() {
    let other = Account::fresh().in_region("eu-west-1");
    other.bootstrap();
    let stack = |name: &str, account: &str, region: &str| {
        let settings = json!({"account": account, "region": region, "tags": {"team": "a"}});
        json!({"Stack": settings, "Resources": {"Queue": queue_resource(json!(name))}})
    };
    let p = Project::light(json!({
        "Here": stack("here", "unknown-account", "unknown-region"),
        "There": stack("there", &other.id, &other.region),
    }));
    p.deploy_directly();
    assert_eq!(p.account.queues(), ["here"]);
    assert_eq!(other.queues(), ["there"]);

    p.cdk(&["deploy", "--all"]).succeeds();
    assert!(p.proxy.calls(When::cdk("CreateChangeSet")).is_empty());
}

#[test]
fn the_old_cdk_deploys_a_light_app_through_faults() {
    let mut p = Project::light(json!({"Orders": queue_named_from_ssm()}));
    p.use_old_cdk();
    p.account.put_ssm("/name", "before");
    let account = p.account.clone();
    let moved = move || account.put_ssm("/name", "mid-run");
    p.proxy.before(When::cdk("CreateChangeSet"), moved);
    for fault in [Fault::Throttling, Fault::ServerError] {
        let when = When::cdk("DescribeChangeSet").times(1);
        p.proxy.inject(when, fault);
    }
    let upload = When::cdk("PutObject").times(1);
    p.proxy.inject(upload, Fault::DroppedConnection);

    p.cdk(&["deploy"]).succeeds();
    assert_eq!(p.account.queues(), ["mid-run"]);
    assert_eq!(p.proxy.calls(When::cdk("PutObject")).len(), 2);
}

#[test]
fn the_sdk_understands_injected_pages_and_errors() {
    let p = Project::light(
        json!({"Orders": {"Resources": {"Queue": queue_resource(json!("orders"))}}}),
    );
    p.deploy_directly();
    let config = p.account.cloudformation.config().to_builder();
    let client = Client::from_conf(config.endpoint_url(p.proxy.url()).build());

    let listing = When::cdkx("ListStackResources").mentioning("Orders");
    p.proxy.inject(listing, Fault::EmptyPage);
    let request = client.list_stack_resources().stack_name("Orders");
    let pages = block_on(request.into_paginator().send().try_collect()).unwrap();
    let sizes = pages.iter().map(|p| p.stack_resource_summaries().len());
    assert_eq!(sizes.collect::<Vec<_>>(), [0, 1]);

    p.proxy.inject(When::cdkx("*"), Fault::AccessDenied);
    let error = block_on(client.list_exports().send()).unwrap_err();
    assert_eq!(error.code(), Some("AccessDenied"));
}

#[test]
fn a_change_set_shows_names_values_and_no_secrets() {
    let account = Account::fresh();
    let mut template = queue_named_from_ssm();
    template["Description"] = "naïve 🙂".into();
    template["Parameters"]["Key"] = json!({"Type": "String", "NoEcho": true, "Default": "k"});
    account.put_ssm("/name", "orders-1");
    account.put_stack("Orders", &template, &[]);
    assert_eq!(account.template("Orders")["Description"], "na?ve ?");
    assert_eq!(account.stack("Orders").last_updated_time(), None);
    let unchanged = change_set(&account, "Orders", &template);
    assert_eq!(unchanged.status(), Some(&ChangeSetStatus::Failed));

    account.put_ssm("/name", "orders-2");
    let moved = change_set(&account, "Orders", &template);
    let parameters = moved.parameters().iter();
    let values = parameters.map(|p| (p.parameter_value(), p.resolved_value()));
    let expected = [(Some("/name"), Some("orders-2")), (Some("****"), None)];
    assert_eq!(values.collect::<Vec<_>>(), expected);
    let change = only_change(&moved);
    assert_eq!(change.replacement(), Some(&Replacement::True));
    assert!(change.before_context().unwrap().contains("orders-1"));
    assert!(change.after_context().unwrap().contains("orders-2"));
    assert_eq!(change.details()[0].causing_entity(), None);

    let eleven: Vec<_> = (0..11).map(|n| json!(format!("/{n}"))).collect();
    let input = json!({"Names": eleven});
    let refusal = account.try_json("ssm", "AmazonSSM.GetParameters", input);
    assert!(refusal.unwrap_err().contains("ValidationException"));
}

#[test]
fn a_change_set_follows_conditions_outputs_and_schemas() {
    let account = Account::fresh();
    let template = |wanted: &str, versioning: &str, output: &str| {
        json!({
            "Conditions": {"Wanted": {"Fn::Equals": [wanted, "yes"]}},
            "Resources": {
                "Queue": {"Type": "AWS::SQS::Queue", "Condition": "Wanted"},
                "Bucket": {
                    "Type": "AWS::S3::Bucket",
                    "Properties": {"VersioningConfiguration": {"Status": versioning}},
                },
            },
            "Outputs": {"Out": {"Value": output}},
        })
    };
    account.put_stack("Data", &template("yes", "Enabled", "a"), &[]);

    let switched_off = change_set(&account, "Data", &template("no", "Enabled", "a"));
    let action = only_change(&switched_off).action();
    assert_eq!(action, Some(&ChangeAction::Remove));
    let in_place = change_set(&account, "Data", &template("yes", "Suspended", "a"));
    let replacement = only_change(&in_place).replacement();
    assert_eq!(replacement, Some(&Replacement::False));
    let outputs_only = change_set(&account, "Data", &template("yes", "Enabled", "b"));
    assert_eq!(outputs_only.status(), Some(&ChangeSetStatus::CreateComplete));
    assert_eq!(outputs_only.changes(), []);
}

#[test]
fn a_nested_change_set_lives_and_dies_with_its_root() {
    let child = json!({"Type": "AWS::CloudFormation::Stack", "Template": queue_named_from_ssm()});
    let p = Project::light(json!({"Parent": {"Resources": {"Child": child}}}));
    p.account.put_ssm("/name", "orders-1");
    p.deploy_directly();
    p.account.put_ssm("/name", "orders-2");

    let root = change_set(&p.account, "Parent", &p.account.template("Parent"));
    let nested = describe(&p.account, only_change(&root).change_set_id().unwrap());
    assert_eq!(nested.root_change_set_id(), root.change_set_id());
    assert_eq!(only_change(&nested).replacement(), Some(&Replacement::True));

    let id = [("ChangeSetName", root.change_set_id().unwrap())];
    p.account.query("cloudformation", "DeleteChangeSet", &id);
    p.account.assert_nothing_left_behind();
}

#[test]
fn a_stack_under_review_keeps_its_id_and_change_sets() {
    let account = Account::fresh();
    let template = json!({"Resources": {"Queue": queue_resource(json!("orders"))}});
    let first = change_set(&account, "New", &template);
    let second = change_set(&account, "New", &template);
    assert_eq!(first.stack_id(), second.stack_id());
    assert_eq!(account.change_sets().len(), 2);
    assert_eq!(account.delete_stack("New"), "DELETE_COMPLETE");
    account.assert_nothing_left_behind();
}

#[test]
fn a_weak_reference_may_move_but_an_export_in_use_may_not() {
    let account = Account::fresh();
    let producer = |weak: &str, strong: &str| {
        json!({
            "Resources": {"Topic": {"Type": "AWS::SNS::Topic"}},
            "Outputs": {"Weak": {"Value": weak}, "Strong": {"Value": strong, "Export": {"Name": "strong"}}},
        })
    };
    let consumer = json!({"Resources": {
        "Weak": queue_resource(json!({"Fn::GetStackOutput": {"StackName": "Producer", "OutputName": "Weak"}})),
        "Strong": queue_resource(json!({"Fn::ImportValue": "strong"})),
    }});
    account.put_stack("Producer", &producer("weak-1", "strong-1"), &[]);
    account.put_stack("Consumer", &consumer, &[]);
    let status = account.put_stack("Producer", &producer("weak-1", "strong-2"), &[]);
    assert_eq!(status, "UPDATE_ROLLBACK_COMPLETE");

    account.put_stack("Producer", &producer("weak-2", "strong-1"), &[]);
    let moved = change_set(&account, "Consumer", &consumer);
    let before = only_change(&moved).before_context().unwrap();
    assert!(before.contains("weak-1"), "{before}");
    let id = [("ChangeSetName", moved.change_set_id().unwrap())];
    account.query("cloudformation", "ExecuteChangeSet", &id);
    assert_eq!(account.settled_status("Consumer"), "UPDATE_COMPLETE");
    assert_eq!(account.queues(), ["strong-1", "weak-2"]);
}

#[test]
fn a_command_on_a_terminal_can_be_answered_and_signalled() {
    let p = Project::unbootstrapped();
    let script = "printf 'name → '; read -r name; echo \"hello $name\"; exec sleep 600";
    let running = Running::start_on_terminal(p.command("/bin/sh", &["-c", script]));
    let greeted = running.wait_for("→").send_line("you").wait_for("hello you");
    greeted.signal(Signal::SIGTERM).finish().exits(143);
}

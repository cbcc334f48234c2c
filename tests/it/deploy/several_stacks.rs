//! Ordinary deploys of several stacks, where what was unknown in the plan is known by the time
//! that each stack is checked again. None may stop, or ask twice.

use serde_json::json;

use crate::support::projects::{ASKS_FOR_NAME, edit, label, undeployed};
use crate::support::templates::{after, topic, with};
use crate::support::{Project, When};

const SURPRISE: &str = "no longer as planned";

fn app(references: &str, queue: &str, more: &str) -> String {
    format!(
        "app.node.setContext('@aws-cdk/core:defaultCrossStackReferences', '{references}');
         const [data, api] = [stack('Data'), stack('Api')];
         const queue = new sqs.Queue(data, 'Queue', {{ queueName: '{queue}' }});
         const topic = new sns.Topic(new cdk.NestedStack(data, 'Events'), 'Topic');
         const role = new iam.Role(api, 'Role', {{ assumedBy: new iam.ServicePrincipal('lambda.amazonaws.com') }});
         queue.grantSendMessages(role);
         topic.grantPublish(role);
         const copy = (scope, name, stringValue) =>
           new ssm.StringParameter(scope, name, {{ parameterName: '/' + name, stringValue }});
         const inner = new cdk.NestedStack(api, 'Inner');
         copy(api, 'url', queue.queueUrl);
         copy(inner, 'arn', queue.queueArn);
         new cdk.CfnOutput(api, 'Name', {{ value: queue.queueName }});
         {more}"
    )
}

const ANOTHER_QUEUE: &str = "const extra = new sqs.Queue(data, 'Extra', { queueName: 'extra' });
                             extra.grantConsumeMessages(role);
                             copy(inner, 'extra', extra.queueArn);";

#[test]
fn strong_references_and_grants_are_approved_once() {
    let p = Project::new(&app("strong", "jobs", ""));
    let asking = p.terminal(&["deploy", "Api", "--safe"]).wait_for("(y/n)");
    asking.send_line("y").finish().succeeds().never_says(SURPRISE);
    assert!(p.account.ssm("/arn").unwrap().ends_with(":jobs"));

    p.app(&app("strong", "jobs", ANOTHER_QUEUE));
    let run =
        p.cdkx(&["deploy", "--all", "--safe", "--allow", "Api/Role/**", "-O", "out/all.json"]);
    run.succeeds().never_says(SURPRISE);
    assert!(p.account.ssm("/extra").unwrap().ends_with(":extra"));
    let outputs = json!({"Data": p.account.outputs("Data"), "Api": p.account.outputs("Api")});
    assert_eq!(p.read_json("out/all.json"), outputs);
    p.account.assert_nothing_left_behind();
}

#[test]
fn weak_references_follow_a_saved_plan_and_a_replacement() {
    let p = Project::new(&app("weak", "jobs-1", ""));
    p.cdkx(&["diff", "--out", "plan.json"]).succeeds();
    p.cdkx(&["deploy", "--safe", "--plan", "plan.json", "--app", "cdk.out"]).succeeds();
    assert!(p.account.ssm("/arn").unwrap().ends_with(":jobs-1"));

    p.app(&app("weak", "jobs-2", ANOTHER_QUEUE));
    let asking = p.terminal(&["deploy", "--all"]).wait_for(ASKS_FOR_NAME).send_line("Data");
    asking.wait_for("(y/n)").send_line("y").finish().succeeds().never_says(SURPRISE);
    assert_eq!(p.account.queues(), ["extra", "jobs-2"]);
    assert!(p.account.ssm("/url").unwrap().ends_with("/jobs-2"));
    p.account.assert_nothing_left_behind();
}

#[test]
fn an_import_and_an_ssm_parameter_of_an_earlier_stack_pass_under_safe() {
    let stacks = |release: &str| {
        let mut producer = topic("producer");
        producer["Resources"]["Release"] = json!({"Type": "AWS::SSM::Parameter", "Properties": {
            "Name": "/release", "Type": "String",
            "Value": {"Fn::Sub": format!("{release}-${{Topic.TopicName}}")},
        }});
        let export = json!({"Arn": {"Value": {"Ref": "Topic"}, "Export": {"Name": "arn"}}});
        let read = json!({"Release": {"Type": "AWS::SSM::Parameter::Value<String>", "Default": "/release"}});
        let label = json!({"Fn::Join": ["", [{"Ref": "Release"}, {"Fn::ImportValue": "arn"}]]});
        json!({
            "Producer": with(producer, "Outputs", export),
            "Consumer": after("Producer", with(topic(label), "Parameters", read)),
        })
    };
    let p = undeployed(json!({}));
    for release in ["one", "two"] {
        edit(&p, stacks(release));
        p.cdkx(&["deploy", "--all", "--safe"]).succeeds().never_says(SURPRISE);
        let parameters = p.account.stack("Consumer").parameters.unwrap();
        let mut resolved = parameters.iter().filter_map(|it| it.resolved_value());
        assert!(resolved.any(|value| value.starts_with(release)), "{parameters:?}");
    }
    p.account.assert_nothing_left_behind();
}

#[test]
fn concurrency_overlaps_independent_stacks_and_keeps_dependencies() {
    let p =
        undeployed(json!({"One": topic("1"), "Two": topic("2"), "Last": after("One", topic("3"))}));
    // Neither is executed until both are ready to be.
    let meeting = std::sync::Barrier::new(2);
    p.proxy.before(When::cdk("ExecuteChangeSet").times(2), move || {
        meeting.wait();
    });
    let account = p.account.clone();
    p.proxy.before(When::cdk("CreateChangeSet").mentioning("Last"), move || {
        account.put_ssm("/status-of-one", &account.status("One"));
    });

    p.cdkx(&["deploy", "--all", "--safe", "--concurrency", "3"]).succeeds();
    assert_eq!(p.account.ssm("/status-of-one").unwrap(), "CREATE_COMPLETE");
    assert_eq!(["One", "Two", "Last"].map(|stack| label(&p, stack)), ["1", "2", "3"]);
}

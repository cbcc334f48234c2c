//! Small apps for the tests of the gate. Their assemblies are ready, which spares a start of cdk.

use serde_json::{Value, json};

use crate::support::{Project, Running, When};

pub const ASKS_FOR_NAME: &str = "type the stack's name";

/// An app that is not deployed yet.
pub fn undeployed(stacks: Value) -> Project {
    let p = Project::light(json!({}));
    edit(&p, stacks);
    p
}

pub fn deployed(stacks: Value) -> Project {
    let p = undeployed(stacks);
    p.deploy_directly();
    p
}

/// Deployed while each of these SSM parameters has its value.
pub fn deployed_with(ssm: &[(&str, &str)], stacks: Value) -> Project {
    let p = undeployed(stacks);
    ssm.iter().for_each(|(name, value)| p.account.put_ssm(name, value));
    p.deploy_directly();
    p
}

pub fn edit(p: &Project, stacks: Value) {
    p.light_app(stacks);
    let context = json!({
        "aws:cdk:enable-path-metadata": true,
        "aws:cdk:enable-asset-metadata": true,
        "aws:cdk:version-reporting": true,
    });
    let mut synth = p.command("node", &["app.js"]);
    synth
        .env("CDK_OUTDIR", p.path("ready"))
        // The newest that the old CLI reads too.
        .env("CDK_CLI_ASM_VERSION", "53.0.0")
        .env("CDK_CONTEXT_JSON", context.to_string())
        .env("CDK_DEFAULT_ACCOUNT", &p.account.id)
        .env("CDK_DEFAULT_REGION", &p.account.region);
    std::fs::create_dir_all(p.path("ready")).unwrap();
    Running::start(synth).finish().succeeds();
    p.settings(json!({"app": "ready"}));
}

/// A stack with one queue, `Queue`.
pub fn queue(name: impl Into<Value>) -> Value {
    json!({"Resources": {
        "Queue": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": name.into()}},
    }})
}

/// The same, named by the SSM parameter `/name`.
pub fn queue_named_from_ssm() -> Value {
    let name = json!({"Type": "AWS::SSM::Parameter::Value<String>", "Default": "/name"});
    with(queue(json!({"Ref": "Name"})), "Parameters", json!({"Name": name}))
}

/// A stack with one topic, `Topic`, which holds no data. Its `label` changes in place.
pub fn topic(label: impl Into<Value>) -> Value {
    json!({"Resources": {
        "Topic": {"Type": "AWS::SNS::Topic", "Properties": {"DisplayName": label.into()}},
    }})
}

pub fn with(mut stack: Value, section: &str, contents: Value) -> Value {
    stack[section] = contents;
    stack
}

pub fn after(dependency: &str, stack: Value) -> Value {
    with(stack, "Stack", json!({"dependsOn": [dependency]}))
}

/// An update in place to the stack's queue.
pub fn delayed(mut stack: Value) -> Value {
    stack["Resources"]["Queue"]["Properties"]["DelaySeconds"] = 5.into();
    stack
}

/// The label of a deployed [`topic`].
pub fn label(p: &Project, stack: &str) -> Value {
    p.account.template(stack)["Resources"]["Topic"]["Properties"]["DisplayName"].take()
}

/// Has an SSM value move while the deploy of `stack` is under way.
pub fn move_ssm_during(p: &Project, stack: &str, name: &'static str, value: &'static str) {
    let account = p.account.clone();
    let execution = When::cdk("ExecuteChangeSet").mentioning(stack);
    p.proxy.before(execution, move || account.put_ssm(name, value));
}

/// Asserts that no command has tried to alter a stack, or left anything behind.
#[track_caller]
pub fn assert_untouched(p: &Project) {
    let actions = [
        "CreateStack",
        "DeleteStack",
        "ExecuteChangeSet",
        "RollbackStack",
        "UpdateStack",
        "UpdateTerminationProtection",
    ];
    let calls: Vec<_> = actions.iter().flat_map(|it| p.proxy.calls(When::anyone(it))).collect();
    assert!(calls.is_empty(), "{calls:?}");
    p.account.assert_nothing_left_behind();
}

/// With a resource that cannot be created while the SSM parameter `/taken` exists.
pub fn failing(mut stack: Value) -> Value {
    stack["Resources"]["Taken"] = json!({
        "Type": "AWS::SSM::Parameter",
        "Properties": {"Name": "/taken", "Type": "String", "Value": "ours"},
    });
    stack
}

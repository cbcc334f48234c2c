//! Small templates and resources for [`Project::light`](super::Project::light).

use serde_json::{Value, json};

pub fn queue_with(properties: Value) -> Value {
    json!({"Type": "AWS::SQS::Queue", "Properties": properties})
}

/// The name may be an intrinsic function.
pub fn queue_resource(name: impl Into<Value>) -> Value {
    queue_with(json!({"QueueName": name.into()}))
}

/// A stack with one queue, `Queue`.
pub fn queue(name: impl Into<Value>) -> Value {
    json!({"Resources": {"Queue": queue_resource(name)}})
}

/// The same, named by the SSM parameter `/name`.
pub fn queue_named_from_ssm() -> Value {
    with(queue(json!({"Ref": "Name"})), "Parameters", json!({"Name": from_ssm("/name")}))
}

/// An SSM parameter that shows what the stack was deployed with.
pub fn echo(name: &str, value: impl Into<Value>) -> Value {
    json!({"Type": "AWS::SSM::Parameter", "Properties": {"Name": name, "Type": "String", "Value": value.into()}})
}

/// `template`, with the resources of `other` added.
pub fn merged(mut template: Value, other: Value) -> Value {
    for (logical_id, resource) in other["Resources"].as_object().unwrap() {
        template["Resources"][logical_id] = resource.clone();
    }
    template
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

/// With a resource that cannot be created while the SSM parameter `/taken` exists.
pub fn failing(mut stack: Value) -> Value {
    stack["Resources"]["Taken"] = json!({
        "Type": "AWS::SSM::Parameter",
        "Properties": {"Name": "/taken", "Type": "String", "Value": "ours"},
    });
    stack
}

pub fn from_ssm(name: &str) -> Value {
    json!({"Type": "AWS::SSM::Parameter::Value<String>", "Default": name})
}

pub fn role() -> Value {
    let trust = json!({
        "Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "sns.amazonaws.com"},
    });
    json!({"Type": "AWS::IAM::Role", "Properties": {"AssumeRolePolicyDocument": {"Statement": [trust]}}})
}

pub fn role_trusting(account: Value) -> Value {
    let principal = json!({"Fn::Sub": ["arn:aws:iam::${Account}:root", {"Account": account}]});
    let trust =
        json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": principal}});
    let document = json!({"Version": "2012-10-17", "Statement": [trust]});
    json!({"Type": "AWS::IAM::Role", "Properties": {"AssumeRolePolicyDocument": document}})
}

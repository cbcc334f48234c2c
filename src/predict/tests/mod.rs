//! Prediction on made-up accounts, with scripted change sets.

mod cases;
mod change_sets;
mod cross_stack;
mod handlers;
mod intrinsics;
mod laws;
mod limits;
mod merge;
mod nested;
mod own_writes;
mod recorded;
mod secrecy;
mod steps;
mod transforms;
mod unchanged;

use serde_json::{Value as Json, json};

use super::fixture::{self, World};
use crate::model::diagnostic::Diagnostic;
use crate::model::plan::{Change, StackAction, StackPlan};
use crate::value::cause::Cause;

const NOTHING: [&str; 0] = [];

fn resource(kind: &str, properties: Json) -> Json {
    let prefix =
        if kind.split("::").count() > 2 || kind.starts_with("Custom") { "" } else { "AWS::" };
    json!({"Type": format!("{prefix}{kind}"), "Properties": properties})
}

/// A new name replaces it.
fn queue(name: impl Into<Json>) -> Json {
    resource("SQS::Queue", json!({"QueueName": name.into()}))
}

/// A new display name updates it in place.
fn topic(display_name: impl Into<Json>) -> Json {
    resource("SNS::Topic", json!({"DisplayName": display_name.into()}))
}

fn nested(key: &str, parameters: Json) -> Json {
    let url = format!("https://bucket.example/{key}");
    resource("CloudFormation::Stack", json!({"TemplateURL": url, "Parameters": parameters}))
}

fn stack(resources: Json) -> Json {
    json!({"Resources": resources})
}

fn with(mut object: Json, key: &str, value: impl Into<Json>) -> Json {
    object[key] = value.into();
    object
}

fn reference(name: &str) -> Json {
    json!({"Ref": name})
}

fn attribute(logical_id: &str, name: &str) -> Json {
    json!({"Fn::GetAtt": [logical_id, name]})
}

/// With a parameter `In`, which reads SSM `/in`.
fn on_ssm(resources: Json) -> Json {
    let parameter = json!({"Type": "AWS::SSM::Parameter::Value<String>", "Default": "/in"});
    with(stack(resources), "Parameters", json!({"In": parameter}))
}

/// With a parameter `In`.
fn taking(resources: Json) -> Json {
    with(stack(resources), "Parameters", json!({"In": {"Type": "String"}}))
}

/// With an output `Out`.
fn giving(template: Json, value: impl Into<Json>) -> Json {
    with(template, "Outputs", json!({"Out": {"Value": value.into()}}))
}

/// With a condition `On`, which holds while `In` is `on`.
fn switched(template: Json) -> Json {
    with(template, "Conditions", json!({"On": {"Fn::Equals": [{"Ref": "In"}, "on"]}}))
}

fn world(before: Json, after: Json) -> World {
    let mut world = World::default();
    world.deploy("Orders", before);
    world.want("Orders", after);
    world
}

fn edit(before: Json, after: Json) -> StackPlan {
    world(stack(before), stack(after)).last()
}

/// As `diff --template` compares them.
fn offline(before: Json, after: Json) -> StackPlan {
    let [before, after] =
        [before, after].map(|it| World::default().want("Orders", stack(it)).clone());
    super::offline::compare(&before, &after, &crate::secrets::Secrets::default()).unwrap()
}

/// The same template, while SSM `/in` moves.
fn moved(template: Json, from: &str, to: &str) -> World {
    let mut world = World::default();
    world.put_ssm("/in", Some(from));
    world.deploy("Orders", template.clone());
    world.put_ssm("/in", Some(to));
    world.want("Orders", template);
    world
}

fn set_parameter(world: &mut World, stack: &str, value: &str) {
    let parameter = crate::model::state::DeployedParameter { value: value.into(), resolved: None };
    world.stack(stack).parameters.insert("In".into(), parameter);
}

/// Such as `replace Queue`, sorted. A `?` follows an action that is not certain.
fn changes(plan: &StackPlan) -> Vec<String> {
    let line = |change: &Change| {
        let action = format!("{:?}", change.action).to_lowercase();
        let (_, address) = change.address.split_once('/').unwrap();
        format!("{action}{} {address}", if change.certain { "" } else { "?" })
    };
    let mut lines: Vec<_> = plan.changes.iter().map(line).collect();
    lines.sort();
    lines
}

fn change<'a>(plan: &'a StackPlan, logical_id: &str) -> &'a Change {
    plan.changes.iter().find(|change| change.logical_id == logical_id).unwrap()
}

/// Each chain of a change, such as `Orders/Queue Replaced < SSM /in`.
fn causes(change: &Change) -> Vec<String> {
    let link = |cause: &Cause| match cause {
        Cause::Code => "code".to_owned(),
        Cause::Parameter { name, .. } => format!("parameter {name}"),
        Cause::Ssm { name, .. } => format!("SSM {name}"),
        Cause::Context { key } => format!("context {key}"),
        Cause::Stack { name, output } => format!("stack {name} {output}"),
        Cause::Resource { address, event } => format!("{address} {event:?}"),
        Cause::StackTags => "tags".to_owned(),
        Cause::ChangeSet { .. } => "change set".to_owned(),
    };
    let chains = change.properties.iter().flat_map(|property| &property.chains);
    let chains = chains.chain(&change.chains);
    chains.map(|chain| chain.iter().map(link).collect::<Vec<_>>().join(" < ")).collect()
}

fn unverified(plan: &StackPlan) -> Vec<String> {
    let line = |diagnostic: &Diagnostic| match diagnostic {
        Diagnostic::Unverified { address, what, .. } => Some(format!("{address}: {what}")),
        _ => None,
    };
    plan.diagnostics.iter().filter_map(line).collect()
}

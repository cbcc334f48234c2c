//! Queues, topics, streams, events and workflows.

use super::Entry;
use super::Fact::*;
use crate::resources::Attribute::Mirrors;
use crate::resources::Impact::{MayReplace, Replaces};
use crate::value::Value;

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    ("AWS::AmazonMQ::Broker", &[HoldsData]),
    ("AWS::AmazonMQ::Configuration", &[FreeForm("Data")]),
    ("AWS::Events::Archive", &[HoldsData]),
    ("AWS::Events::Archive*", &[Contents("archive", "events")]),
    ("AWS::Events::EventBus", &[GetAtt("Name", Mirrors("Name"))]),
    ("AWS::Events::EventBusPolicy", &[GrantOnly]),
    ("AWS::Events::Rule", &[
        Name("Name", &["EventBusName"]),
        Interchangeable,
        GetAtt("RuleName", Mirrors("Name")),
        FreeForm("Input InputTemplate"),
        Rule("EventBusName", |case| match (bus(case.before), bus(case.after)) {
            (Some(old), Some(new)) if old == new => MayReplace.because("both name the same bus"),
            _ => Replaces.plain(),
        }),
    ]),
    ("AWS::KafkaConnect::Connector", &[Updatable("ConnectorConfiguration")]),
    ("AWS::Kinesis::*", &[Contents("stream", "records")]),
    ("AWS::Kinesis::Stream", &[IdIsName]),
    ("AWS::KinesisAnalyticsV2::Application", &[Updatable("RuntimeEnvironment")]),
    ("AWS::KinesisVideo::Stream", &[HoldsData]),
    ("AWS::MSK::*", &[Contents("cluster", "topics")]),
    ("AWS::MSK::Cluster", &[HoldsData, Name("ClusterName", &[])]),
    ("AWS::MSK::ServerlessCluster", &[HoldsData]),
    ("AWS::MSK::Topic", &[HoldsData]),
    ("AWS::MSK::Topic*", &[Contents("topic", "messages")]),
    ("AWS::Pipes::Pipe", &[FreeForm("InputTemplate")]),
    ("AWS::SNS::Subscription", &[FreeForm("Endpoint")]),
    ("AWS::SNS::Topic", &[
        Name("TopicName", &[]),
        IdEndsInName(':'),
        GetAtt("TopicName", Mirrors("TopicName")),
        GetAtt("DisplayName", Mirrors("DisplayName")),
    ]),
    ("AWS::SNS::TopicInlinePolicy", &[GrantOnly]),
    ("AWS::SNS::TopicPolicy", &[GrantOnly]),
    ("AWS::SQS::*", &[Contents("queue", "messages")]),
    ("AWS::SQS::Queue", &[
        Name("QueueName", &[]),
        IdEndsInName('/'),
        GetAtt("QueueName", Mirrors("QueueName")),
    ]),
    ("AWS::SQS::QueueInlinePolicy", &[GrantOnly]),
    ("AWS::SQS::QueuePolicy", &[GrantOnly]),
    ("AWS::Scheduler::Schedule", &[Name("Name", &["GroupName"]), FreeForm("Input")]),
    ("AWS::StepFunctions::Activity", &[Name("Name", &[]), GetAtt("Name", Mirrors("Name"))]),
    ("AWS::StepFunctions::StateMachine", &[
        Name("StateMachineName", &[]),
        GetAtt("Name", Mirrors("StateMachineName")),
        FreeForm("DefinitionSubstitutions"),
    ]),
    ("AWS::StepFunctions::StateMachineVersion", &[Revision]),
];

/// The name of a bus that is given by name, by ARN or not at all.
fn bus(name: &Value) -> Option<&str> {
    if name.is_absent() { Some("default") } else { name.as_text()?.rsplit(":event-bus/").next() }
}

//! Logs, monitoring, configuration and delivery.

use super::Entry;
use super::Fact::*;
use crate::resources::Attribute::Mirrors;
use crate::resources::Impact::InPlace;
use crate::resources::effect::{EVERY_CONDITIONAL, in_place_if};

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    ("AWS::APS::Workspace", &[HoldsData]),
    ("AWS::AppConfig::Deployment", &[Revision]),
    ("AWS::AppConfig::Extension", &[Updatable("Tags")]),
    ("AWS::AppConfig::ExtensionAssociation", &[Updatable("Tags")]),
    ("AWS::AppConfig::HostedConfigurationVersion", &[Revision, FreeForm("Content")]),
    ("AWS::CloudFormation::ModuleDefaultVersion", &[Revision]),
    ("AWS::CloudFormation::ModuleVersion", &[Revision]),
    ("AWS::CloudFormation::Stack", &[HoldsNothing]),
    ("AWS::CloudTrail::EventDataStore", &[HoldsData]),
    ("AWS::CloudWatch::Alarm", &[Interchangeable]),
    ("AWS::CloudWatch::CompositeAlarm", &[Interchangeable]),
    ("AWS::CloudWatch::Dashboard", &[Interchangeable]),
    ("AWS::CodeArtifact::*", &[Contents("repository", "packages")]),
    ("AWS::CodeArtifact::Domain", &[HoldsData]),
    ("AWS::CodeArtifact::Repository", &[HoldsData]),
    ("AWS::CodeBuild::Project", &[FreeForm("!ComputeType !Type")]),
    ("AWS::CodeCommit::*", &[Contents("repository", "commits")]),
    ("AWS::CodeCommit::Repository", &[
        HoldsData,
        Name("RepositoryName", &[]),
        Rule("Triggers", |_| InPlace.because("CodeCommit sets triggers in place")),
    ]),
    ("AWS::CodePipeline::Pipeline", &[FreeForm("Configuration")]),
    ("AWS::FIS::ExperimentTemplate", &[Updatable("Tags")]),
    ("AWS::Grafana::Workspace", &[HoldsData]),
    ("AWS::Logs::*", &[Contents("log group", "logs")]),
    ("AWS::Logs::LogGroup", &[IdIsName]),
    ("AWS::Logs::LogStream", &[Name("LogStreamName", &["LogGroupName"])]),
    ("AWS::Logs::MetricFilter", &[Name("FilterName", &["LogGroupName"]), Interchangeable]),
    ("AWS::SSM::Document", &[
        FreeForm("Content"),
        Rule(EVERY_CONDITIONAL, |case| {
            let versioned = case.desired("UpdateMethod").as_text() == Some("NewVersion");
            in_place_if(versioned, "in place only with UpdateMethod NewVersion")
        }),
    ]),
    ("AWS::SSM::Parameter", &[
        IdIsName,
        GetAtt("Value", Mirrors("Value")),
        GetAtt("Type", Mirrors("Type")),
        FreeForm("Value"),
    ]),
];

//! Machine learning, analytics, and every service that fits no other file.

use super::Entry;
use super::Fact::*;

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    ("AWS::Bedrock::FlowVersion", &[Revision]),
    ("AWS::Bedrock::GuardrailVersion", &[Revision]),
    ("AWS::Bedrock::PromptVersion", &[Revision]),
    ("AWS::BedrockAgentCore::Memory", &[HoldsData]),
    ("AWS::Connect::Instance", &[HoldsData]),
    ("AWS::CustomerProfiles::Domain", &[HoldsData]),
    ("AWS::DataBrew::Dataset", &[Updatable("Tags")]),
    ("AWS::DataBrew::Job", &[Updatable("Tags")]),
    ("AWS::DataBrew::Project", &[Updatable("Tags")]),
    ("AWS::DataBrew::Recipe", &[Updatable("Tags")]),
    ("AWS::DataBrew::Schedule", &[Updatable("Tags")]),
    ("AWS::HealthImaging::Datastore", &[HoldsData]),
    ("AWS::HealthLake::FHIRDatastore", &[
        HoldsData,
        Updatable("DatastoreName IdentityProviderConfiguration"),
    ]),
    ("AWS::IoT::TopicRule", &[FreeForm("Http")]),
    ("AWS::IoTAnalytics::Datastore", &[HoldsData]),
    ("AWS::Kendra::Index", &[HoldsData]),
    ("AWS::Location::GeofenceCollection", &[Updatable("Description")]),
    ("AWS::Location::Map", &[Updatable("Description PricingPlan")]),
    ("AWS::Location::PlaceIndex", &[Updatable("DataSourceConfiguration Description PricingPlan")]),
    ("AWS::Location::RouteCalculator", &[Updatable("Description PricingPlan")]),
    ("AWS::Location::Tracker", &[Updatable("Description PositionFiltering")]),
    ("AWS::Omics::ReferenceStore", &[HoldsData]),
    ("AWS::Omics::SequenceStore", &[
        HoldsData,
        Updatable("Description FallbackLocation Name Tags"),
    ]),
    ("AWS::Rekognition::Collection", &[HoldsData]),
    ("AWS::Rekognition::StreamProcessor", &[ReusableName]),
    ("AWS::SageMaker::App", &[Updatable("Tags")]),
    ("AWS::SageMaker::AppImageConfig", &[Updatable("Tags")]),
    ("AWS::SageMaker::Domain", &[Updatable("AppNetworkAccessType SubnetIds Tags")]),
    ("AWS::SageMaker::EndpointConfig", &[Revision]),
    ("AWS::SageMaker::FeatureGroup", &[HoldsData]),
    ("AWS::SageMaker::Model", &[Revision]),
    ("AWS::SageMaker::NotebookInstance", &[HoldsData]),
    ("AWS::SageMaker::NotebookInstanceLifecycleConfig", &[FreeForm("OnCreate OnStart")]),
    ("AWS::SageMaker::UserProfile", &[Updatable("Tags")]),
];

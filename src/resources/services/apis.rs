//! APIs, and the DNS, CDN and firewalls in front of them.

use super::Entry;
use super::Fact::*;
use crate::resources::Attribute::{Follows, Identity, Mirrors, Stable};

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    ("AWS::ApiGateway::ApiKey", &[Name("Name", &[]), KnownOutsideBy("key"), FreeForm("Value")]),
    ("AWS::ApiGateway::Deployment", &[Revision]),
    ("AWS::ApiGateway::DocumentationVersion", &[Revision]),
    ("AWS::ApiGateway::DomainName", &[
        Name("DomainName", &[]),
        GetAtt("DomainNameArn", Identity),
        GetAtt("*", Follows(&["EndpointConfiguration"])),
    ]),
    ("AWS::ApiGateway::Method", &[Name("HttpMethod", &["RestApiId", "ResourceId"])]),
    ("AWS::ApiGateway::Model", &[Name("Name", &["RestApiId"])]),
    ("AWS::ApiGateway::Resource", &[Name("PathPart", &["RestApiId", "ParentId"])]),
    ("AWS::ApiGateway::RestApi", &[KnownOutsideBy("URL"), GetAtt("RootResourceId", Identity)]),
    ("AWS::ApiGateway::Stage", &[Name("StageName", &["RestApiId"])]),
    ("AWS::ApiGatewayV2::Api", &[KnownOutsideBy("URL"), GetAtt("ApiEndpoint", Identity)]),
    ("AWS::ApiGatewayV2::Deployment", &[Revision]),
    ("AWS::ApiGatewayV2::DomainName", &[Name("DomainName", &[])]),
    ("AWS::ApiGatewayV2::Integration", &[FreeForm("RequestParameters")]),
    ("AWS::ApiGatewayV2::Route", &[Name("RouteKey", &["ApiId"])]),
    ("AWS::ApiGatewayV2::Stage", &[Name("StageName", &["ApiId"])]),
    ("AWS::AppSync::DataSource", &[Name("Name", &["ApiId"]), GetAtt("Name", Mirrors("Name"))]),
    ("AWS::AppSync::FunctionConfiguration", &[GetAtt("Name", Mirrors("Name")), FreeForm("Code")]),
    ("AWS::AppSync::GraphQLApi", &[KnownOutsideBy("URL"), GetAtt("ApiId", Identity)]),
    ("AWS::AppSync::Resolver", &[Name("FieldName", &["ApiId", "TypeName"]), FreeForm("Code")]),
    ("AWS::CloudFront::Distribution", &[
        KnownOutsideBy("domain name"),
        GetAtt("DomainName", Identity),
    ]),
    ("AWS::CloudFront::Function", &[Name("Name", &[])]),
    ("AWS::Route53::HostedZone", &[HoldsData]),
    ("AWS::Route53::HostedZone*", &[Contents("hosted zone", "records")]),
    ("AWS::Route53::RecordSet", &[
        Name("Name", &["HostedZoneId", "HostedZoneName", "Type", "SetIdentifier"]),
        Ref(Stable),
    ]),
    ("AWS::WAFv2::IPSet", &[Name("Name", &["Scope"])]),
    ("AWS::WAFv2::RuleGroup", &[Name("Name", &["Scope"])]),
    ("AWS::WAFv2::WebACL", &[Name("Name", &["Scope"])]),
];

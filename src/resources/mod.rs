//! What CloudFormation does with each resource type: a generated table, and our rules beside it.

mod attributes;
mod effect;
mod names;
mod rules;
mod stateful;
mod table;
#[cfg(test)]
mod tests;

pub use self::attributes::{Attribute, attribute};
pub use self::effect::{Edit, Effect, Impact, effect, has_rule};
pub use self::names::{name_property, physical_identity};
pub use self::stateful::{can_snapshot, default_deletion_policy, holds_data, is_stateful};
pub use self::table::Scrutiny;

pub const CDK_METADATA: &str = "AWS::CDK::Metadata";
pub const DNS_RECORD: &str = "AWS::Route53::RecordSet";
pub const NESTED_STACK: &str = "AWS::CloudFormation::Stack";

/// Whether updates of this type can be predicted: not so for modules and `AWS::Serverless::*`.
pub fn is_known(resource_type: &str) -> bool {
    is_custom(resource_type) || resource_type == CDK_METADATA || table::has(resource_type)
}

pub fn is_custom(resource_type: &str) -> bool {
    resource_type.starts_with("Custom::") || resource_type == "AWS::CloudFormation::CustomResource"
}

pub fn is_taggable(resource_type: &str) -> bool {
    table::facts(resource_type).taggable
}

/// The parts of this type that grant permissions or open the network.
pub fn reviews(resource_type: &str) -> &'static [Scrutiny] {
    &table::facts(resource_type).reviews
}

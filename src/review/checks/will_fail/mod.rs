//! What CloudFormation or a service will refuse.

pub mod dynamodb;
pub mod exports;
pub mod immutable_property;
pub mod modules;
pub mod names;
pub mod stack_policy;
pub mod subnets;
pub mod type_change;

//! What CloudFormation or a service will refuse.

pub mod edits;
pub mod modules;
pub mod names;
pub mod stack_policy;
pub mod subnets;

//! A drop-in for the AWS CDK CLI. `docs/architecture.md` shows how the modules fit together.

pub mod cdk;
pub mod commands;
pub mod entry;
pub mod environment;
pub mod error;
pub mod plan;
pub mod review;
pub mod template;

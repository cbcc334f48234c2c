//! A drop-in for the AWS CDK CLI. `docs/architecture.md` shows how the modules fit together.

// The layout of a command's future is computed through every call that it awaits.
#![recursion_limit = "256"]

pub mod aws;
pub mod cdk;
pub mod checks;
mod clock;
pub mod commands;
pub mod context;
pub mod entry;
pub mod environment;
pub mod error;
pub mod files;
#[cfg(test)]
mod generated;
pub mod plan;
pub mod policy;
pub mod report;
pub mod review;
pub mod saved;
mod sync;
pub mod template;
mod text;

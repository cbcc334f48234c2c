//! A drop-in for the AWS CDK CLI. `docs/architecture.md` shows how the modules fit together.

// The layout of a command's future is computed through every call that it awaits.
#![recursion_limit = "256"]

pub mod assembly;
pub mod aws;
pub mod cdk;
pub mod cli;
pub mod engine;
pub mod error;
#[cfg(test)]
mod generated;
pub mod lookups;
pub mod model;
pub mod plan_file;
pub mod predict;
pub mod report;
pub mod resources;
pub mod review;
pub mod secrets;
pub mod sys;
pub mod template;
mod text;
pub mod value;

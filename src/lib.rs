//! A drop-in for the AWS CDK CLI. `docs/architecture.md` shows how the modules fit together.

// The layout of a command's future is computed through every call that it awaits.
#![recursion_limit = "256"]
// `clippy.toml` lists I/O, the clock and the environment. Only the modules that say so may use them.
#![cfg_attr(not(test), deny(clippy::disallowed_methods, clippy::disallowed_macros))]

// The pure core.
pub mod error;
pub mod lookups;
pub mod model;
pub mod plan_file;
pub mod predict;
pub mod report;
pub mod resources;
pub mod review;
pub mod secrets;
pub mod template;
mod text;
pub mod value;

#[allow(clippy::disallowed_methods)]
pub mod assembly;
#[allow(clippy::disallowed_methods)]
pub mod aws;
#[allow(clippy::disallowed_methods)]
pub mod cdk;
#[allow(clippy::disallowed_methods)]
pub mod cli;
#[allow(clippy::disallowed_methods)]
pub mod engine;
#[allow(clippy::disallowed_methods)]
pub mod sys;

#[cfg(test)]
mod generated;

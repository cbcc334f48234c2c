//! The real CDK CLI: find it, read its options and settings, run it, and read what it synthesizes.

pub mod arguments;
pub mod locate;
mod log;
pub mod lookups;
pub mod options;
mod preload;
pub mod process;
pub mod select;
pub mod settings;
pub mod synth;

//! The real CDK CLI: find it, read its options and settings, run it, and read what it synthesizes.

pub mod arguments;
pub mod artifact;
pub mod assembly;
pub mod hotswap;
pub mod interrupt;
pub mod json_file;
pub mod locate;
pub mod lock;
mod log;
pub mod lookups;
pub mod options;
mod preload;
pub mod process;
pub mod select;
pub mod settings;
pub mod synth;
pub mod validation;

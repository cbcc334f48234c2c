//! The machine: variables, the clock, files, locks and signals.

pub mod clock;
pub mod environment;
pub mod files;
pub mod interrupt;
pub mod json_file;
pub mod sync;

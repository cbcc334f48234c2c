//! What the stacks of a run mean for each other.

pub mod exports;
pub mod order;
pub mod upstream;

//! What the stacks of a run mean for each other.

pub(super) mod earlier_step;
pub(super) mod exports;
pub mod order;
pub(super) mod upstream;

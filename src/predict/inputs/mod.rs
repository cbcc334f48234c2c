//! The values that come from outside a template: parameters, SSM, imports and outputs.

pub mod dynamic_references;
pub mod external;
pub mod parameters;
pub mod prefetch;
pub mod state_reader;

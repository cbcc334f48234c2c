//! Templates and their values: parsing, intrinsics, conditions and the resource table.

pub mod cause;
pub mod compare;
pub mod model;
pub mod secrets;
pub mod spec;
pub mod value;

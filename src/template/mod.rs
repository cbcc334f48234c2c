//! Templates and their values: parsing, intrinsics, conditions and the resource table.

pub mod cause;
pub mod compare;
pub mod conceal;
pub mod evaluate;
pub mod fields;
pub mod functions;
mod json_text;
pub mod mask;
pub mod model;
mod order;
pub mod parameter;
pub mod placeholders;
pub mod secrets;
pub mod spec;
#[cfg(test)]
pub(crate) mod tests;
pub mod value;
mod yaml;

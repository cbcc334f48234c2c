//! What differs between the two sides of a stack, a resource or a value.

pub mod record;
pub mod resource;
pub mod settings;
pub mod values;

//! What differs between the two sides of a stack, a resource or a value.

pub(super) mod record;
pub(super) mod resource;
pub(super) mod settings;
pub mod values;

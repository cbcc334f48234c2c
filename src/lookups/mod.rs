//! Cached lookups: what a key asks, whether its answer changed, and what that does to templates.
//!
//! Reads no file and makes no call; `engine::lookups` does.

pub mod answer;
pub mod effect;
pub mod file;
pub mod key;
#[cfg(test)]
mod tests;
pub mod value;

/// Context keys and their values, in a file's order.
pub type Values = serde_json::Map<String, serde_json::Value>;

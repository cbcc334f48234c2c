//! Evaluates the deployed and the desired template of a stack.

pub mod deployed;
pub mod desired;
mod handlers;
pub mod nested;
mod outputs;
pub mod removed;
mod scope;

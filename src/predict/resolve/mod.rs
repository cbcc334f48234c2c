//! Evaluates the deployed and the desired template of a stack.

pub mod deployed;
pub mod desired;
pub mod nested;
mod outputs;
pub mod removed;
mod scope;

//! What a deploy will do, and why.

pub mod cross_stack;
pub mod diff;
#[cfg(test)]
pub mod fixture;
pub mod inputs;
pub mod merge;
pub mod moves;
pub mod offline;
pub mod predictor;
pub mod resolve;
pub mod run;
pub mod secrecy;
pub mod security;
pub mod stack;
#[cfg(test)]
pub mod tests;
mod unchanged;

pub use self::run::{PredictOutcome, predict};
pub use self::stack::Prediction;
pub use self::unchanged::NotProven;

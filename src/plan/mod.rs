//! What a deploy will do, and why: the `Plan` model and the prediction that fills it.
//!
//! [`predict`] evaluates each deployed template (`deployed`) and its successor (`successor`),
//! compares them resource by resource (`revision`), and weighs a change set's word (`witness`).

pub mod basis;
pub mod change_set;
mod deployed;
pub mod difference;
mod effects;
mod exports;
mod facts;
pub mod fate;
#[cfg(test)]
pub mod fixture;
mod foresight;
mod inputs;
mod kinds;
mod listing;
pub mod model;
pub mod moves;
mod nested;
pub mod offline;
mod opinions;
pub mod order;
pub mod origins;
mod outputs;
pub mod parameters;
mod references;
pub mod request;
mod revision;
mod run;
mod scope;
mod secrecy;
pub mod security;
mod settings;
pub mod snapshot;
mod stack;
mod successor;
#[cfg(test)]
mod tests;
mod walk;
mod witness;

pub use run::{Forecast, predict};
pub use stack::Prediction;

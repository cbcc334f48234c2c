//! What a deploy will do, and why: the `Plan` model and the prediction that fills it.

pub mod change_set;
mod kinds;
pub mod model;
pub mod security;
pub mod snapshot;

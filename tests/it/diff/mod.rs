//! `cdkx diff`, and what it predicts.

mod command;
mod prediction;

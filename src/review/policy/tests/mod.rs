//! The policy file and both verdict tables.

mod files;
mod manual;
mod verdicts;

use super::Policy;

fn policy(text: &str) -> Policy {
    Policy::parse(&[("cdkx.toml", text)]).unwrap()
}

//! Carries a command out: fetches what the core asks for, and runs the real cdk.

pub mod change_sets;
pub mod deploy;
pub mod desired;
pub mod gate;
pub mod lookups;
pub mod method;
pub mod planner;
pub mod redeploy;
pub mod session;
pub mod stack_status;
pub mod synth;
pub mod users_change_set;

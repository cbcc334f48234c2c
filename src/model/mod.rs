//! Plain data that the other layers share: what is deployed, what is wanted, and the plan.

pub mod change_set;
pub mod desired;
pub mod diagnostic;
pub mod inputs;
pub mod method;
pub mod output_age;
pub mod plan;
pub mod policy_action;
pub mod property_path;
pub mod redacted;
pub mod shown_texts;
pub mod state;
pub mod status;

//! No secret shows in any output.

mod reports;
mod through_cdk;

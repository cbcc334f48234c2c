//! The integration tests, in one binary because each link is slow. See `support` for the harness.

mod aws_change_sets;
mod aws_credentials;
mod aws_fixture;
mod aws_network;
mod aws_reading;
mod aws_roles;
mod context;
mod emulator;
mod install;
mod oracle;
mod parameters;
mod passthrough;
mod resource_table;
mod review;
mod security_oracle;
#[allow(dead_code, unused_imports)]
mod support;

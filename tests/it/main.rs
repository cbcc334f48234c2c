//! The integration tests, in one binary because each link is slow. See `support` for the harness.

mod aws_change_sets;
mod aws_credentials;
mod aws_fixture;
mod aws_network;
mod aws_reading;
mod aws_roles;
mod context;
mod emulator;
mod gate;
mod gate_bound;
mod gate_destroy;
mod gate_methods;
mod install;
mod main_job;
mod oracle;
mod parameters;
mod passthrough;
mod real_apps;
mod resource_table;
mod review;
mod scenes;
mod security_oracle;
mod several_stacks;
#[allow(dead_code, unused_imports)]
mod support;

//! The integration tests, in one binary because each link is slow. See `support` for the harness.

mod emulator;
mod oracle;
mod resource_table;
#[allow(dead_code, unused_imports)]
mod support;

//! The integration tests, in one binary because each link is slow. See `support` for the harness.

mod emulator;
#[allow(dead_code, unused_imports)]
mod support;

//! How cdkx talks to AWS.

mod change_sets;
mod credentials;
mod faults;
mod network;
mod permissions;
mod reading;
mod roles;

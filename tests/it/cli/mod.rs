//! The command line, and the process around it.

mod apps;
mod cdk_parity;
mod install;
mod options;
mod passthrough;
mod signals;

//! Gives the real CLI its parameters without a command line, which every user can read.
//!
//! `CDK_PARAMETERS` holds one parameter at most, and no file holds any. So Node loads a script
//! first, which puts them into `process.argv`.

use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use crate::error::Result;
use crate::sys::files::{cannot_write_temporary, private_folder};

/// Stands on the command line for the parameters. If the script does not run, CloudFormation
/// refuses this one, so the stack is never deployed without them.
pub const PLACEHOLDER: &str = "--parameters=CdkxNeedsNodeOptionsToReachCdk=1";

/// Has `words` take the placeholder's place. The folder must outlive the process.
pub fn install(command: &mut Command, words: &[String]) -> Result<TempDir> {
    let folder = private_folder()?;
    let script = folder.path().join("preload.cjs");
    std::fs::write(&script, include_str!("preload.cjs")).map_err(cannot_write_temporary)?;
    let mut options = std::env::var_os("NODE_OPTIONS").unwrap_or_default();
    // Node reads a quoted path as JSON would.
    options.push(format!(" --require {}", json!(script.to_string_lossy())));
    let arguments = json!({"placeholder": PLACEHOLDER, "words": words});
    command.env("NODE_OPTIONS", options).env("_CDKX_ARGUMENTS", arguments.to_string());
    Ok(folder)
}

//! Finds and reads `cdkx.toml`.

use std::io::ErrorKind;
use std::path::Path;

use crate::error::{Error, Result};
use crate::review::policy::{POLICY_FILE, Policy};
use crate::sys::environment::Environment;

/// The project's policy, over the user's.
pub fn load(environment: &Environment) -> Result<Policy> {
    let user = directories::ProjectDirs::from("", "", "cdkx");
    let user = user.map(|folders| folders.config_dir().join(POLICY_FILE));
    refuse_misnamed(&environment.directory)?;
    let mut sources = Vec::new();
    for file in user.into_iter().chain([environment.directory.join(POLICY_FILE)]) {
        let name = file.strip_prefix(&environment.directory).unwrap_or(&file).display().to_string();
        match std::fs::read_to_string(&file) {
            Ok(text) => sources.push((name, text)),
            // A link to nothing is a policy that has gone missing, not the absence of one.
            Err(cause) if cause.kind() == ErrorKind::NotFound && !file.is_symlink() => {}
            Err(cause) => {
                return Err(Error::new(format!("cannot read {name}: {cause}"))
                    .hint("it must be a readable file in UTF-8"));
            }
        }
    }
    Policy::parse(&sources)
}

/// A policy under a name such as `.cdkx.toml` or `cdkx.toml.txt` would guard nothing.
fn refuse_misnamed(directory: &Path) -> Result<()> {
    let is_misnamed = |name: &String| {
        let lower = name.to_lowercase();
        let stem = lower.trim_start_matches('.').trim_end_matches(".txt").trim_end_matches(".toml");
        stem == "cdkx" && lower.contains(".toml") && name != POLICY_FILE
    };
    let entries = std::fs::read_dir(directory).into_iter().flatten().flatten();
    match entries.filter_map(|entry| entry.file_name().into_string().ok()).find(is_misnamed) {
        Some(name) => Err(Error::new(format!("{name} is not read as a policy"))
            .hint(format!("rename it to {POLICY_FILE}, or remove it"))),
        None => Ok(()),
    }
}

//! Finds and reads `cdkx.toml`.

use std::io::ErrorKind;

use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::policy::Policy;

pub const POLICY_FILE: &str = "cdkx.toml";

/// The project's policy, over the user's.
pub fn load(environment: &Environment) -> Result<Policy> {
    let user = directories::ProjectDirs::from("", "", "cdkx");
    let user = user.map(|folders| folders.config_dir().join(POLICY_FILE));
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

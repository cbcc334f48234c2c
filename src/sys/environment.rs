//! The process state that cdkx depends on, captured once so that everything else can be given it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::error::{Error, Result};

#[derive(Clone, Default)]
pub struct Environment {
    pub variables: BTreeMap<String, String>,
    pub directory: PathBuf,
    pub home: Option<PathBuf>,
}

impl Environment {
    pub fn capture() -> Result<Self> {
        let directory = std::env::current_dir().map_err(|cause| {
            Error::new(format!("cannot read the working directory: {cause}"))
                .hint("change to the folder that holds cdk.json")
        })?;
        let variables = std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
            .collect();
        let home = directories::BaseDirs::new().map(|dirs| dirs.home_dir().to_owned());
        Ok(Self { variables, directory, home })
    }

    /// A variable's value, unless it is unset or empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
}

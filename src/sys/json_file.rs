//! Reads the JSON files of cdk as cdk does.

use std::io::ErrorKind;
use std::path::Path;

use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// `None` when there is no such file. A byte order mark is ignored.
pub fn read_optional<T: DeserializeOwned>(file: &Path) -> Result<Option<T>> {
    let bytes = match std::fs::read(file) {
        Ok(bytes) => bytes,
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        Err(cause) => return Err(Error::new(format!("cannot read {}: {cause}", file.display()))),
    };
    let text = String::from_utf8_lossy(&bytes);
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map(Some).map_err(|cause| {
        Error::new(format!("cannot read {}: {cause}", file.display()))
            .hint("the file must be JSON in UTF-8, without comments or trailing commas")
    })
}

pub fn read<T: DeserializeOwned>(file: &Path) -> Result<T> {
    read_optional(file)?.ok_or_else(|| Error::new(format!("{} does not exist", file.display())))
}

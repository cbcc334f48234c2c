//! Reads `cdk.context.json`, and updates it in one step.

use std::path::Path;

use crate::error::Result;
use crate::lookups::{Values, file};
use crate::sys::files::replace;
use crate::sys::json_file;

pub fn read(path: &Path) -> Result<Values> {
    Ok(json_file::read_optional::<Option<Values>>(path)?.flatten().unwrap_or_default())
}

/// `before` is what the file held when the run began.
pub fn update(path: &Path, before: &Values, updates: &Values) -> Result<()> {
    if updates.is_empty() {
        return Ok(());
    }
    let text = file::rewrite(before, &read(path)?, updates)
        .map_err(|error| error.context(format!("cannot update {}", path.display())))?;
    text.map_or(Ok(()), |text| replace(path, &text))
}

//! Safe places to write: a user's file, which a failure leaves whole, and private folders.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::error::{Error, Result};

/// A temporary folder that other users cannot read.
pub fn private_folder() -> Result<tempfile::TempDir> {
    let private = Permissions::from_mode(0o700);
    tempfile::Builder::new()
        .prefix("cdkx-")
        .permissions(private)
        .tempdir()
        .map_err(cannot_write_temporary)
}

pub fn cannot_write_temporary(cause: std::io::Error) -> Error {
    Error::new(format!("cannot write to a temporary folder: {cause}"))
        .hint("set TMPDIR to a folder with free space")
}

/// Writes the file in one step. Makes any missing folders too.
pub fn replace(path: &Path, text: &str) -> Result<()> {
    // A pipe or a device, such as /dev/stdout, must stay what it is.
    let is_stream = path.metadata().is_ok_and(|found| !found.is_file());
    let written =
        if is_stream { std::fs::write(path, text) } else { write_aside_and_rename(path, text) };
    written.map_err(|cause| {
        Error::new(format!("cannot write {}: {cause}", path.display()))
            .hint("make the file and its folder writable")
    })
}

/// Keeps the file's permissions, and a link to it.
fn write_aside_and_rename(path: &Path, text: &str) -> std::io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    std::fs::create_dir_all(path.parent().unwrap_or(&path))?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(".cdkx-").permissions(Permissions::from_mode(0o666));
    let mut next = builder.tempfile_in(path.parent().unwrap_or(&path))?;
    if let Ok(old) = path.metadata() {
        next.as_file().set_permissions(old.permissions())?;
    }
    next.write_all(text.as_bytes())?;
    next.as_file().sync_all()?;
    next.persist(&path).map(drop).map_err(|failure| failure.error)
}

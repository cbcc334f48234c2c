//! A stand-in for an assembly, without the warnings that every `cdk deploy` would print again.
//!
//! It is a folder of links to the real files, so cdk deploys the same bytes and keeps its own
//! terminal. Errors stay in it: cdk still refuses a stack that has one.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use super::{ASSETS, Assembly, MANIFEST_FILE, STAGE};
use crate::cdk::hotswap::CACHE_FOLDER;
use crate::cdk::validation::REPORT_FILE;

impl Assembly {
    /// `None` when there is nothing to leave out, or the folder cannot be made. The real assembly
    /// then does as well, at the price of a repeated warning.
    pub fn without_warnings(&self) -> Option<TempDir> {
        let is_annotated = self.stacks.iter().any(|stack| !stack.annotations.is_empty());
        if !is_annotated && !self.directory.join(REPORT_FILE).exists() {
            return None;
        }
        let folder = crate::files::private_folder().ok()?;
        mirror(&self.directory, folder.path()).ok().map(|()| folder)
    }
}

fn mirror(real: &Path, copy: &Path) -> io::Result<()> {
    let read = |name: &str| -> io::Result<Value> {
        Ok(serde_json::from_slice(&fs::read(real.join(name))?)?)
    };
    let mut rewritten: HashMap<OsString, Value> = HashMap::new();
    let mut manifest = read(MANIFEST_FILE)?;
    for artifact in values(manifest.get_mut("artifacts")) {
        drop_warnings(artifact.get_mut("metadata"));
        if let Some(name) = artifact["additionalMetadataFile"].as_str() {
            let mut metadata = read(name)?;
            drop_warnings(Some(&mut metadata));
            rewritten.insert(plain_name(name)?.into(), metadata);
        }
        let property = |name: &str| artifact["properties"][name].as_str();
        match (artifact["type"].as_str(), property("directoryName"), property("file")) {
            (Some(STAGE), Some(name), _) => {
                let stage = copy.join(plain_name(name)?);
                fs::create_dir(&stage)?;
                mirror(&real.join(name), &stage)?;
            }
            // An asset's path starts from this file, and may lead out of the assembly.
            (Some(ASSETS), _, Some(name)) => {
                artifact["properties"]["file"] = serde_json::to_value(real.join(name))?;
            }
            _ => {}
        }
    }
    rewritten.insert(MANIFEST_FILE.into(), manifest);
    if real.join(REPORT_FILE).exists() {
        let mut report = read(REPORT_FILE)?;
        if let Some(Value::Array(plugins)) = report.get_mut("pluginReports") {
            plugins.retain(|plugin| plugin["conclusion"] != "success");
        }
        rewritten.insert(REPORT_FILE.into(), report);
    }
    for (name, json) in &rewritten {
        fs::write(copy.join(name), json.to_string())?;
    }
    // The record of a hotswap has to outlive this folder.
    fs::create_dir_all(real.join(CACHE_FOLDER))?;
    for entry in fs::read_dir(real)? {
        let name = entry?.file_name();
        let is_lock = Path::new(&name).extension().is_some_and(|extension| extension == "lock");
        if !is_lock && !copy.join(&name).exists() {
            symlink(real.join(&name), copy.join(&name))?;
        }
    }
    Ok(())
}

/// A name with a folder in it could lead a write out of the copy.
fn plain_name(name: &str) -> io::Result<&str> {
    let is_plain = Path::new(name).file_name().is_some_and(|last| last == name);
    is_plain.then_some(name).ok_or_else(|| io::ErrorKind::InvalidFilename.into())
}

fn drop_warnings(metadata: Option<&mut Value>) {
    for entries in values(metadata).filter_map(Value::as_array_mut) {
        entries
            .retain(|entry| entry["type"] != "aws:cdk:warning" && entry["type"] != "aws:cdk:info");
    }
}

fn values(object: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    object.and_then(Value::as_object_mut).into_iter().flat_map(|fields| fields.values_mut())
}

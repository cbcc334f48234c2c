//! A stand-in for an assembly: what cdk is given when it is to act on an approved plan.
//!
//! It is a folder of links to the real files, so cdk deploys the same bytes. Its manifests name each
//! stack's account and region, which cdk would otherwise work out by rules of its own. The warnings
//! that every run of cdk would print again are left out, and the errors stay.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::hotswap::CACHE_FOLDER;
use super::validation::REPORT_FILE;
use super::{ASSETS, Assembly, MANIFEST_FILE, STACK, STAGE};
use crate::error::Result;
use crate::sys::files;

#[derive(Clone)]
pub struct StandIn {
    pub directory: PathBuf,
    /// Missing when the real assembly does as well.
    _folder: Option<Arc<TempDir>>,
}

#[derive(Clone, Copy)]
pub struct Edits<'a> {
    /// For the stacks that name none.
    pub account: &'a str,
    pub region: &'a str,
    /// An error annotation for every stack, which makes cdk refuse to deploy it.
    pub error: Option<&'a str>,
}

impl Assembly {
    pub fn stand_in(&self, edits: Edits) -> Result<StandIn> {
        let real = StandIn { directory: self.directory.clone(), _folder: None };
        let is_needed = edits.error.is_some()
            || self.stacks.iter().any(|stack| stack.account.is_none() || stack.region.is_none());
        let has_warnings = self.stacks.iter().any(|stack| !stack.annotations.is_empty())
            || self.directory.join(REPORT_FILE).exists();
        if !is_needed && !has_warnings {
            return Ok(real);
        }
        let folder = files::private_folder().and_then(|folder| {
            mirror(&self.directory, folder.path(), edits).map_err(files::cannot_write_temporary)?;
            Ok(folder)
        });
        match folder {
            Ok(folder) => {
                Ok(StandIn { directory: folder.path().into(), _folder: Some(folder.into()) })
            }
            Err(error) if is_needed => {
                Err(error.context("cannot copy the assembly's manifests for cdk"))
            }
            // The price is a repeated warning.
            Err(_) => Ok(real),
        }
    }
}

fn mirror(real: &Path, copy: &Path, edits: Edits) -> io::Result<()> {
    let read = |name: &str| -> io::Result<Value> {
        Ok(serde_json::from_slice(&fs::read(real.join(name))?)?)
    };
    let mut rewritten: HashMap<OsString, Value> = HashMap::new();
    let mut manifest = read(MANIFEST_FILE)?;
    for artifact in values(manifest.get_mut("artifacts")) {
        drop_warnings(artifact.get_mut("metadata"));
        if artifact["type"] == STACK {
            edit_stack(artifact, edits);
        }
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
                mirror(&real.join(name), &stage, edits)?;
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
            // A report on the annotations would take the place of the manifest's.
            plugins.retain(|plugin| plugin["conclusion"] != "success" && edits.error.is_none());
        }
        rewritten.insert(REPORT_FILE.into(), report);
    }
    for (name, json) in &rewritten {
        fs::write(copy.join(name), json.to_string())?;
    }
    // The record of a hotswap has to outlive this folder. A read-only assembly can keep none.
    let _ = fs::create_dir_all(real.join(CACHE_FOLDER));
    for entry in fs::read_dir(real)? {
        let name = entry?.file_name();
        let is_lock = Path::new(&name).extension().is_some_and(|extension| extension == "lock");
        if !is_lock && !copy.join(&name).exists() {
            symlink(real.join(&name), copy.join(&name))?;
        }
    }
    Ok(())
}

fn edit_stack(artifact: &mut Value, Edits { account, region, error }: Edits) {
    let environment = artifact["environment"].as_str().unwrap_or_default();
    artifact["environment"] =
        environment.replace("unknown-account", account).replace("unknown-region", region).into();
    if let Some(error) = error {
        artifact["metadata"]["/"] = json!([{"type": "aws:cdk:error", "data": error}]);
    }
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

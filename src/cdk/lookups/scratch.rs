//! A temporary stand-in for the project's folder: the same settings, and a context of its own.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;
use tempfile::TempDir;

use crate::cdk::process::Call;
use crate::cdk::settings::{CONTEXT_FILE, PROJECT_FILE, Settings};
use crate::error::Result;
use crate::lookups::Values;
use crate::sys::files::{cannot_write_temporary, private_folder};
use crate::sys::json_file;

/// Removed when dropped. Only its owner can read it, since context may hold secrets.
pub struct Scratch<'a> {
    folder: TempDir,
    settings: &'a Settings,
}

impl<'a> Scratch<'a> {
    pub fn new(settings: &'a Settings) -> Result<Self> {
        Ok(Self { folder: private_folder()?, settings })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Starts over with `cache`, and `overrides` on top of it and of `cdk.json`.
    pub fn seed(&self, cache: &Values, overrides: &Values) -> Result<()> {
        let mut project = self.settings.project.clone();
        if let Some(Json::Object(pinned)) = project.get_mut("context") {
            pinned.retain(|key, _| !overrides.contains_key(key));
        }
        let mut cache = cache.clone();
        cache.extend(overrides.clone());
        self.write(PROJECT_FILE, &project.into())?;
        self.write(CONTEXT_FILE, &cache.into())
    }

    /// The seed, with the lookups that cdk has added.
    pub fn cache(&self) -> Result<Values> {
        json_file::read(&self.path(CONTEXT_FILE))
    }

    /// Moves `call` here, with no build step.
    pub fn host(&self, call: Call) -> Call {
        let call = call.directory(self.folder.path()).set("build", "");
        match &self.settings.ca_bundle {
            Some(bundle) => call.set("ca-bundle-path", bundle),
            None => call,
        }
    }

    /// Moves `call` here, with the app still running in the project and writing to `output`.
    pub fn host_app(&self, call: Call, output: &Path) -> Call {
        let call = self.host(call).set("output", output);
        if let Some(ready) = self.settings.ready_assembly() {
            return call.set("app", ready);
        }
        let project = &self.settings.directory;
        // A Docker asset leaves the output folder out of its hash only under its relative name.
        let output = output.strip_prefix(project).unwrap_or(output);
        let app = command_line(self.settings.app.as_deref().unwrap_or_default(), project);
        call.set("app", self.in_project(&format!("export CDK_OUTDIR={}; {app}", quote(output))))
    }

    /// A shell command that runs `command` in the project.
    pub fn in_project(&self, command: &str) -> String {
        format!("cd {} || exit; {command}", quote(&self.settings.directory))
    }

    pub(super) fn write(&self, name: &str, json: &Json) -> Result<()> {
        std::fs::write(self.path(name), json.to_string()).map_err(cannot_write_temporary)
    }
}

/// What cdk makes of an app that starts with a file's name, which it can see only from the project.
fn command_line(app: &str, project: &Path) -> String {
    let trimmed = app.trim();
    let first_word = match trimmed.strip_prefix('"') {
        Some(rest) => rest.split_once('"'),
        None => trimmed.split_once(' '),
    };
    let mut readings = [(app, "")].into_iter().chain(first_word);
    let found =
        readings.find_map(|(file, rest)| Some((file, rest, project.join(file).metadata().ok()?)));
    let Some((file, rest, metadata)) = found else { return app.into() };
    let needs_node = file.ends_with(".js") && metadata.permissions().mode() & 0o111 == 0;
    format!("{}{} {rest}", if needs_node { "node " } else { "" }, quote(Path::new(file)))
}

fn quote(path: &Path) -> String {
    crate::text::quoted(&path.to_string_lossy())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_app_that_names_a_script_gets_its_interpreter() {
        let project = tempfile::tempdir().unwrap();
        std::fs::write(project.path().join("my app.js"), "").unwrap();
        std::fs::write(project.path().join("app.js"), "").unwrap();
        for (app, expected) in [
            ("my app.js", "node 'my app.js' "),
            ("\"my app.js\" --x", "node 'my app.js'  --x"),
            ("app.js a b", "node app.js a b"),
            ("npx tsx app.js", "npx tsx app.js"),
        ] {
            assert_eq!(command_line(app, project.path()), expected);
        }
    }
}

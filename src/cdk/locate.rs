//! Finds the real CLI, and never cdkx itself.

use std::ffi::OsString;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::options::Table;
use crate::error::{Error, Result};
use crate::sys::environment::Environment;
use crate::sys::json_file;

/// cdk reads every variable that starts with `CDK` as an option, hence the underscore.
const TRAIL_VARIABLE: &str = "_CDKX_TRAIL";
/// Set by `shims/cdk`, and so also the mark by which that script is recognised.
pub const SHIM_VARIABLE: &str = "CDKX_SHIM";
const MAX_DEPTH: u32 = 16;

/// The real CLI.
#[derive(Clone, Debug)]
pub struct Cdk {
    pub program: PathBuf,
    pub source: Source,
    trail: Trail,
    directory: PathBuf,
    own_variables: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// `CDKX_CDK`.
    Variable,
    /// A `node_modules/.bin` in or above the working directory.
    Project,
    Path,
}

/// What a cdkx tells its child, in case that turns out to be cdkx again: a Volta or mise shim
/// can lead anywhere.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Trail {
    depth: u32,
    /// A digest of the child's arguments and working directory.
    call: String,
    /// The programs that this very call has been handed to.
    tried: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
}

impl Trail {
    pub fn inherited(arguments: &[OsString], environment: &Environment) -> Self {
        let text = environment.get(TRAIL_VARIABLE).unwrap_or_default();
        let mut trail: Self = serde_json::from_str(text).unwrap_or_default();
        if trail.call != digest(arguments, &environment.directory) {
            trail.tried.clear();
        }
        trail
    }

    /// Whether this is a call that cdkx meant for the real CLI. Any other call from beneath
    /// cdkx, such as an app's own `cdk deploy`, is guarded like the first.
    pub fn came_back(&self) -> bool {
        !self.tried.is_empty()
    }
}

impl Cdk {
    pub fn locate(environment: &Environment) -> Result<Self> {
        let trail = Trail::inherited(&[], environment);
        Self::locate_after(Trail { tried: Vec::new(), ..trail }, environment)
    }

    /// Skips the programs that have led back to cdkx.
    pub fn locate_after(trail: Trail, environment: &Environment) -> Result<Self> {
        if trail.depth >= MAX_DEPTH {
            return Err(Error::new(format!("cdkx is running {MAX_DEPTH} levels inside itself"))
                .hint("check that the app does not run cdk on itself, or set CDKX_CDK to the real cdk"));
        }
        let usable = |program: &PathBuf| !trail.tried.contains(program) && !is_cdkx(program);
        let (program, source) = if let Some(named) = environment.get("CDKX_CDK") {
            let found = on_path(named, environment).find(usable).ok_or_else(|| {
                Error::new(format!("CDKX_CDK is {named}, which is not an executable cdk"))
                    .hint("set it to the path of the real cdk, not of cdkx, or unset it")
            })?;
            (found, Source::Variable)
        } else {
            let local = in_project("cdk", &environment.directory).map(|p| (p, Source::Project));
            let global = on_path("cdk", environment).map(|program| (program, Source::Path));
            local.chain(global).find(|(program, _)| usable(program)).ok_or_else(|| {
                Error::new("cannot find the AWS CDK CLI").hint(
                    "install it with `npm install --save-dev aws-cdk` or `npm install --global aws-cdk`, or set CDKX_CDK to its path",
                )
            })?
        };
        let names = environment.variables.keys();
        let own_variables = names.filter(|name| name.starts_with("CDKX_")).cloned().collect();
        Ok(Self { program, source, trail, directory: environment.directory.clone(), own_variables })
    }

    /// The version in the CLI's package.json, where that can be found without starting it.
    pub fn package_version(&self) -> Option<semver::Version> {
        self.package()?.1.version.parse().ok()
    }

    /// The CLI's own list of its options.
    pub fn option_table(&self) -> Option<Table> {
        json_file::read(&self.package()?.0.join("lib/cli/cli-type-registry.json")).ok()
    }

    /// The CLI with these words, run in `directory` or else in ours.
    pub fn command(&self, words: &[OsString], directory: Option<&Path>) -> Command {
        let directory = directory.unwrap_or(&self.directory);
        let mut trail = self.trail.clone();
        trail.depth += 1;
        trail.call = digest(words, directory);
        trail.tried.push(self.program.clone());
        let mut command = Command::new(&self.program);
        command.args(words).current_dir(directory);
        command.env(TRAIL_VARIABLE, serde_json::to_string(&trail).unwrap_or_default());
        for name in &self.own_variables {
            command.env_remove(name);
        }
        command
    }

    pub fn cannot_start(&self, cause: &std::io::Error) -> Error {
        Error::new(format!("cannot run {}: {cause}", self.program.display()))
            .hint("check that Node.js is installed, or set CDKX_CDK to a cdk that works")
    }

    fn package(&self) -> Option<(PathBuf, Package)> {
        // npm links to the package's bin/cdk; pnpm writes a script into node_modules/.bin.
        let target = self.program.canonicalize().ok()?;
        let above = target.parent()?.parent()?;
        let beside = target.parent()?.ends_with(".bin").then(|| above.join("aws-cdk"));
        [Some(above.to_owned()), beside].into_iter().flatten().find_map(|folder| {
            let package: Package = json_file::read(&folder.join("package.json")).ok()?;
            (package.name == "aws-cdk").then_some((folder, package))
        })
    }
}

/// Every executable called `name` on PATH, in order.
pub fn on_path(name: &str, environment: &Environment) -> impl Iterator<Item = PathBuf> {
    let path = environment.get("PATH").unwrap_or_default();
    which::which_in_all(name, Some(path), &environment.directory).into_iter().flatten()
}

/// Every `node_modules/.bin/NAME` from `directory` upward.
pub fn in_project(name: &str, directory: &Path) -> impl Iterator<Item = PathBuf> {
    let candidates =
        directory.ancestors().map(move |above| above.join("node_modules/.bin").join(name));
    candidates.filter(|candidate| candidate.is_file())
}

/// Whether `program` is this executable, a link to any cdkx, or cdkx's shim.
pub fn is_cdkx(program: &Path) -> bool {
    let identity = |file: &Path| file.metadata().ok().map(|found| (found.dev(), found.ino()));
    let is_shim = || {
        let mut start = Vec::new();
        let read = std::fs::File::open(program).and_then(|f| f.take(1024).read_to_end(&mut start));
        read.is_ok() && String::from_utf8_lossy(&start).contains(&format!("{SHIM_VARIABLE}=1"))
    };
    std::env::current_exe().is_ok_and(|ours| identity(&ours) == identity(program))
        || program.canonicalize().is_ok_and(|target| target.ends_with("cdkx"))
        || is_shim()
}

fn digest(words: &[OsString], directory: &Path) -> String {
    let directory = directory.canonicalize().unwrap_or_else(|_| directory.to_owned());
    let mut hash = Sha256::new_with_prefix(directory.as_os_str().as_encoded_bytes());
    for word in words {
        hash.update([0]);
        hash.update(word.to_string_lossy().as_bytes());
    }
    hex::encode(hash.finalize())
}

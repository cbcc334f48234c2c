//! `cdkx self init`: a policy file, and npm scripts that go through cdkx.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;

use super::print;
use super::scripts::Package;
use crate::cdk::settings::PROJECT_FILE;
use crate::cli::console::read_line;
use crate::engine::is_yes;
use crate::error::{Error, Result};
use crate::review::policy;
use crate::review::policy::POLICY_FILE;
use crate::sys::environment::Environment;

pub const PROJEN_ADVICE: &str = "projen generates the scripts; in .projenrc, use project.tasks.tryFind('deploy')?.reset('cdkx deploy', { receiveArgs: true })";

pub fn run(environment: &Environment, yes: bool) -> Result<()> {
    let directory = &environment.directory;
    if !directory.join(PROJECT_FILE).is_file() {
        return Err(Error::new("there is no cdk.json here, and cdkx.toml belongs beside it")
            .hint("change to the folder that holds cdk.json"));
    }
    let package = Package::find(directory)?;
    write_policy(&directory.join(POLICY_FILE))?;
    match package {
        Some(package) if package.is_generated => print(&format!("{PROJEN_ADVICE}\n")),
        Some(package) => offer_scripts(&package, yes),
        None => Ok(()),
    }
}

fn write_policy(file: &Path) -> Result<()> {
    match std::fs::File::create_new(file)
        .and_then(|mut new| new.write_all(policy::TEMPLATE.as_bytes()))
    {
        Ok(()) => print("Wrote cdkx.toml\n"),
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
            print("Kept the existing cdkx.toml\n")
        }
        Err(cause) => Err(Error::new(format!("cannot write {}: {cause}", file.display()))),
    }
}

fn offer_scripts(package: &Package, yes: bool) -> Result<()> {
    let changes = package.scripts.iter().filter_map(|script| {
        Some(format!(
            "  {:?}: {:?} → {:?}\n",
            script.name,
            script.command,
            script.guarded.as_ref()?
        ))
    });
    let changes: String = changes.collect();
    if changes.is_empty() {
        return Ok(());
    }
    print(&format!("These scripts in {} run cdk unguarded:\n{changes}", package.file.display()))?;
    let ask = || {
        std::io::stdin().is_terminal()
            && read_line("Point them at cdkx? (y/n)").is_ok_and(|answer| is_yes(&answer))
    };
    if !yes && !ask() {
        return print("Left them alone. To change them: cdkx self init --yes\n");
    }
    package.guard_scripts()?;
    print("Changed them. Whoever runs them needs cdkx, on PATH or as a development dependency.\n")
}

//! The first decision of every run: hand over to the real cdk, or guard the command.
//!
//! Handing over happens before any runtime starts or any settings are read.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::ExitCode;

use crate::cdk::arguments::{Route, bypassed, route};
use crate::cdk::locate::{Cdk, SHIM_VARIABLE, Trail};
use crate::cdk::process::exit_code;
use crate::cli;
use crate::error::Result;
use crate::sys::environment::Environment;

const HELP: &str = "
cdkx guards deploy, diff, destroy, import, orphan, refactor and watch. cdk runs the rest.
  cdkx deploy --help        the options that cdkx adds; also for the other guarded commands
  cdkx context --check      find cached lookups that are out of date
  cdkx self --help          set a project up, check the installation, explain a finding";

pub fn main() -> ExitCode {
    run().unwrap_or_else(|error| cli::report(&error))
}

fn run() -> Result<ExitCode> {
    let mut arguments = std::env::args_os();
    let program = arguments.next().unwrap_or_default();
    let arguments: Vec<OsString> = arguments.collect();
    let environment = Environment::capture()?;
    let trail = Trail::inherited(&arguments, &environment);
    if trail.came_back() || environment.get("CDKX_BYPASS") == Some("1") {
        if !trail.came_back() {
            bypassed(&arguments)?;
        }
        return become_cdk(&Cdk::locate_after(trail, &environment)?, &arguments);
    }
    let as_cdk = Path::new(&program).ends_with("cdk") || environment.get(SHIM_VARIABLE).is_some();
    let cdk = || Cdk::locate(&environment);
    match route(&arguments, &environment, || cdk().ok()?.option_table())? {
        Route::Guarded(invocation) => Ok(cli::run(*invocation, environment)),
        Route::Cdk(words) => become_cdk(&cdk()?, &words),
        Route::Version if as_cdk => become_cdk(&cdk()?, &["--version".into()]),
        Route::Version => {
            say(concat!("cdkx ", env!("CARGO_PKG_VERSION")));
            let Ok(cdk) = cdk() else {
                say("cdk not found");
                return Ok(ExitCode::SUCCESS);
            };
            let output =
                cdk.command(&["--version".into()], None).stderr(std::io::stderr()).output();
            let output = output.map_err(|cause| cdk.cannot_start(&cause))?;
            say(&format!("cdk {}", String::from_utf8_lossy(&output.stdout).trim()));
            Ok(exit_code(output.status).into())
        }
        Route::Help => {
            if let Ok(cdk) = cdk() {
                cdk.command(&["--help".into()], None)
                    .status()
                    .map_err(|cause| cdk.cannot_start(&cause))?;
            }
            say(HELP);
            Ok(ExitCode::SUCCESS)
        }
    }
}

/// Replaces this process, so that signals, the terminal and the exit code need no code.
fn become_cdk(cdk: &Cdk, words: &[OsString]) -> Result<ExitCode> {
    Err(cdk.cannot_start(&cdk.command(words, None).exec()))
}

/// A reader that has gone, as in `cdkx --help | head`, is no failure.
fn say(line: &str) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

//! A command that goes to the real cdk as it is, and what becomes of cdkx's flags on its line.

use std::ffi::OsString;

use super::{Reading, Route};
use crate::cdk::options::Table;
use crate::error::{Error, Result};

/// The commands that change and delete nothing in an account, and so keep the promise of `--safe`.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "acknowledge", "cli-telemetry", "context", "diagnose", "docs", "doctor", "drift",
    "explore", "flags", "help", "init", "list", "lsp", "metadata", "migrate", "notices",
    "publish-assets", "synth", "validate",
];

pub(super) fn route(
    arguments: &[OsString],
    words: &[String],
    reading: &Reading,
    table: &Table,
) -> Result<Route> {
    let command = reading.first.positionals.first().copied();
    let asks_for_help = reading.first.options.iter().any(|o| o.name == "help" && o.is_on());
    if command.map_or(asks_for_help, |at| words[at] == "help" && at + 1 == words.len()) {
        return Ok(Route::Help);
    }
    let name = command.map(|at| table.command(&words[at]).unwrap_or(&words[at]));
    if let Some(name) = name.filter(|name| !asks_for_help && breaks_safe(name, reading)) {
        return Err(Error::stopped(format!("cdkx does not guard {name}, which --safe rules out"))
            .hint(format!("to run it unguarded, leave out --safe: cdkx {name}")));
    }
    // With `alias cdk='cdkx --safe'`, cdk would take the command for the value of `--safe`.
    let is_ours = |index: usize| {
        let is_first = command.is_none_or(|command| index < command);
        // `cdk flags` has a `--safe` of its own.
        let is_safe = words[index] == "--safe" && !table.accepts(name.unwrap_or_default(), "safe");
        is_safe || (is_first && reading.first.own.iter().any(|(span, _)| span.contains(&index)))
    };
    let kept = arguments.iter().enumerate().filter(|(index, _)| !is_ours(*index));
    Ok(Route::Cdk(kept.map(|(_, word)| word.clone()).collect()))
}

/// Fails if a line that `CDKX_BYPASS` hands to cdk asks for a guard, which cdk would only warn of.
pub fn bypassed(arguments: &[OsString]) -> Result<()> {
    let words: Vec<String> = arguments.iter().map(|word| word.to_string_lossy().into()).collect();
    let table = Table::built_in();
    let reading = Reading::new(&words, &table);
    let command = reading.first.positionals.first().and_then(|at| table.command(&words[*at]));
    let asked = ["--safe", "--plan"].into_iter().find(|flag| has(&reading, flag));
    match asked.filter(|_| command != Some("flags")) {
        Some(flag) => {
            Err(Error::stopped(format!("CDKX_BYPASS=1 runs cdk unguarded, which {flag} rules out"))
                .hint(format!("unset CDKX_BYPASS, or leave out {flag}")))
        }
        None => Ok(()),
    }
}

fn breaks_safe(command: &str, reading: &Reading) -> bool {
    has(reading, "--safe") && !HARMLESS.contains(&command)
}

fn has(reading: &Reading, flag: &str) -> bool {
    reading.first.own.iter().any(|(_, word)| word.split('=').next() == Some(flag))
}

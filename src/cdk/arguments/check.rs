//! Refuses command lines that cdk would reject, and those whose meaning cdkx would have to guess.

use indexmap::IndexSet;

use super::scan::{Given, OWN_FLAGS, OptionScope, Scan};
use super::{Command, Invocation, Reading};
use crate::cdk::options::{Kind, Table, kebab_case};
use crate::error::{Error, Result};

/// cdk must not find a guarded command where cdkx found none, or another.
pub fn command_is_certain(words: &[String], reading: &Reading, table: &Table) -> Result<()> {
    let is_guarded = |at: usize| {
        Command::named(&words[at], table)
            .is_some_and(|c| ![Command::Context, Command::SelfCommand].contains(&c))
    };
    let command_first = |at: usize| format!("put the command first: cdkx {} [OPTIONS]", words[at]);
    if let Some((option, at)) = reading.swallowed_before_command().find(|(_, at)| is_guarded(*at)) {
        let (name, word) = (dashed(&option.name), &words[at]);
        let message = format!("cannot tell whether `{word}` is the command or the value of {name}");
        return Err(Error::new(message).hint(command_first(at)));
    }
    // With no command before `--`, cdk runs the first word after it.
    if let ([], [at, ..]) = (&reading.first.positionals[..], &reading.first.set_aside[..])
        && is_guarded(*at)
    {
        let message = format!("`{}` stands after `--`", words[*at]);
        return Err(Error::new(message).hint(command_first(*at)));
    }
    // yargs keeps the command under the key `_`, which an option can write to.
    if reading.first.options.iter().any(|option| option.name.split('.').next() == Some("_")) {
        return Err(Error::new("`_` is not an option").hint("give the command as a plain word"));
    }
    Ok(())
}

pub fn stacks_are_certain(
    words: &[String],
    command_at: usize,
    scan: &Scan,
    table_is_complete: bool,
) -> Result<()> {
    let command = &words[command_at];
    if scan.positionals.first() != Some(&command_at) {
        return Err(Error::new(format!("cannot tell what the words before `{command}` mean"))
            .hint(format!("put the command first: cdkx {command} [OPTIONS]")));
    }
    for option in scan.options.iter().filter(|option| option.kind.is_none()) {
        let name = dashed(&option.name);
        if option.name.eq_ignore_ascii_case("stacks") {
            return Err(Error::new(format!("{name} is not an option"))
                .hint(format!("name stacks as plain words: cdkx {command} STACK")));
        }
        // cdk only warns about an unknown option, so a mistyped `--safe` would deploy without it.
        let is_near = |own: &&str| {
            own.len() > 3 && strsim::damerau_levenshtein(own, &option.name.to_lowercase()) <= 1
        };
        if let Some(own) = OWN_FLAGS.iter().map(|own| own.name).find(is_near) {
            let typed =
                if option.given == Given::Negated { format!("--no-{}", option.name) } else { name };
            return Err(
                Error::new(format!("unknown option {typed}")).hint(format!("cdkx has --{own}"))
            );
        }
        if option.took.is_some() && !table_is_complete {
            return Err(Error::new(format!(
                "cannot tell whether the word after {name} is its value or a stack"
            ))
            .hint(format!("write {name}=VALUE, or put {name} last")));
        }
    }
    Ok(())
}

pub fn options_are_valid(invocation: &Invocation) -> Result<()> {
    let command = invocation.command.name();
    let scope = OptionScope::new(&invocation.table, Some(command));
    let invalid =
        |message: String| Err(Error::new(message).hint(format!("see cdkx {command} --help")));
    let inherited = invocation.variables.iter().map(|(_, option)| option);
    for option in invocation.options.iter().chain(inherited) {
        let name = &option.name;
        let Some((_, spec)) = scope.find(name) else {
            // yargs lets `--Hotswap-Fallback` and `--hotswap.x` half set the real option.
            let stem = kebab_case(name.split('.').next().unwrap_or_default());
            if name.contains(['-', '.']) && scope.find(&stem).is_some() {
                return invalid(format!("--{name} is a misspelling of --{stem}"));
            }
            continue;
        };
        let kind = spec.kind();
        if option.given == Given::Bare && matches!(kind, Kind::Value | Kind::List) {
            return invalid(format!("--{name} needs a value"));
        }
        if matches!(kind, Kind::Value | Kind::OptionalValue) && invocation.count(name) > 1 {
            return invalid(format!("--{name} can only be specified once"));
        }
        let deploy = invocation.table.options_of("deploy").filter(|_| command == "diff");
        let borrowed = deploy.filter(|(it, _)| *it == name).flat_map(|(_, spec)| &spec.choices);
        let choices: IndexSet<_> =
            spec.choices.iter().chain(borrowed).map(String::as_str).collect();
        if let Some(value) = invocation.value(name)
            && !choices.is_empty()
            && !choices.contains(value)
        {
            let choices = Vec::from_iter(choices).join(", ");
            return invalid(format!("--{name} is `{value}`, but must be one of {choices}"));
        }
    }
    if invocation.is_on("all") && !invocation.patterns.is_empty() {
        return invalid("specify either a list of stacks or --all, not both".into());
    }
    Ok(())
}

fn dashed(name: &str) -> String {
    format!("{}{name}", if name.chars().count() == 1 { "-" } else { "--" })
}

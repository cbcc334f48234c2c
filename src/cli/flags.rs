//! The options that cdkx adds to cdk's commands.

use std::path::PathBuf;

use clap::{CommandFactory, Parser, ValueEnum};

use crate::cdk::arguments::{Command, Invocation, OWN_FLAGS};
use crate::cdk::locate::Cdk;
use crate::error::{Error, Result};
use crate::sys::environment::Environment;
use crate::sys::interrupt::Interrupt;

#[derive(Default, Parser)]
#[command(no_binary_name = true, disable_help_flag = true, args_override_self = true)]
pub struct Flags {
    /// Fail closed: --yes answers nothing, and what could not be checked stops the run
    #[arg(long)]
    pub safe: bool,
    /// Approve the findings at this address; takes globs, and can be repeated
    #[arg(long, value_name = "ADDRESS")]
    pub allow: Vec<String>,
    /// Use the live value of each stale lookup
    #[arg(long, conflicts_with = "keep_context")]
    pub refresh_context: bool,
    /// Use the cached value of each stale lookup
    #[arg(long)]
    pub keep_context: bool,
    /// Deploy what this saved plan shows, or stop
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
    /// JSON and Markdown go to stdout, alone
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Save the plan, for `deploy --plan`
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Compare the cached lookups with the account; exit 3 if any is stale
    #[arg(long, conflicts_with = "refresh")]
    pub check: bool,
    /// Save the live values of the lookups that follow, or of all that are stale
    #[arg(long)]
    pub refresh: bool,
    #[arg(hide = true)]
    pub keys: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

impl Flags {
    pub fn read(invocation: &Invocation) -> Result<Self> {
        Self::parse_for(invocation.command, invocation.own_words())
    }

    fn parse_for(command: Command, words: &[String]) -> Result<Self> {
        let see_help = format!("`cdkx {} --help` lists the options", command.name());
        let mut names = words.iter().filter_map(|word| word.strip_prefix("--")?.split('=').next());
        if let Some(name) = names.find(|name| !offers(command, name)) {
            return Err(
                Error::new(format!("{} does not take --{name}", command.name())).hint(see_help)
            );
        }
        let flags = Self::try_parse_from(words).map_err(|problem| {
            let text = problem.to_string();
            let lines: Vec<_> =
                text.lines().take_while(|line| !line.is_empty()).map(str::trim).collect();
            Error::new(lines.join(" ").trim_start_matches("error: ")).hint(see_help)
        })?;
        if command == Command::Context && flags.format == Format::Markdown {
            return Err(Error::new("context has no Markdown report")
                .hint("give --format text or --format json"));
        }
        Ok(flags)
    }
}

/// Fails if cdkx's own flags, or the words of `cdkx self`, do not parse. It runs nothing.
pub fn check_own_words(invocation: &Invocation) -> Result<()> {
    match invocation.command {
        Command::SelfCommand => super::self_command::check_words(invocation),
        _ => Flags::read(invocation).map(drop),
    }
}

/// cdk's help, then ours.
pub async fn help(invocation: &Invocation, environment: &Environment) -> Result<u8> {
    let command = invocation.command;
    let call = Cdk::locate(environment)?.call(command.name()).words(["--help"]);
    let finished = call.run(&Interrupt::listen()?).await?;
    let mut ours =
        Flags::command().help_template("\nOptions that cdkx adds:\n{options}").mut_args(|option| {
            let is_offered = option.get_long().is_some_and(|name| offers(command, name));
            option.hide(!is_offered)
        });
    super::console::write_result(&format!("{}\n", ours.render_help()))?;
    Ok(finished.code)
}

fn offers(command: Command, name: &str) -> bool {
    OWN_FLAGS.iter().any(|flag| flag.name == name && flag.commands.contains(&command.name()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn context_refuses_markdown() {
        let read = |command, format| Flags::parse_for(command, &[format!("--format={format}")]);
        let refusal = read(Command::Context, "markdown").err().unwrap();
        assert_eq!(refusal.message, "context has no Markdown report");
        assert!(read(Command::Context, "json").is_ok() && read(Command::Diff, "markdown").is_ok());
    }
}

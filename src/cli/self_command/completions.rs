//! Shell completions for cdk's commands and options, and for what cdkx adds to them.

use clap::{Arg, ArgAction, Command, CommandFactory};
use clap_complete::Shell;

use crate::cdk::arguments::OWN_FLAGS;
use crate::cdk::options::{Kind, Spec, Table};
use crate::review::Code;

pub fn script(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut every_command(), "cdkx", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

fn every_command() -> Command {
    // clap keeps names as `&'static str`.
    let table: &'static Table = Box::leak(Box::new(Table::built_in()));
    let commands = table.commands.iter().map(|(name, spec)| {
        let mut options: Vec<_> = table.options_of(name).collect();
        let globals = table.global_options.iter();
        options.extend(globals.filter(|(global, _)| !spec.options.contains_key(*global)));
        let own = OWN_FLAGS.iter().filter(|flag| flag.commands.contains(&name.as_str()));
        let own = own.map(|flag| {
            let action = if flag.takes_value { ArgAction::Set } else { ArgAction::SetTrue };
            Arg::new(flag.name).long(flag.name).action(action)
        });
        with_options(Command::new(name.as_str()), options)
            .visible_aliases(spec.aliases.iter().map(String::as_str))
            .args(own)
    });
    let findings = Code::ALL.map(|code| &*code.to_string().leak());
    let own = super::Arguments::command().mut_subcommand("explain", |explain| {
        explain.mut_arg("finding", |arg| arg.value_parser(findings))
    });
    with_options(Command::new("cdkx"), table.global_options.iter().collect())
        .subcommands(commands)
        .subcommand(own)
}

fn with_options(mut command: Command, options: Vec<(&'static String, &'static Spec)>) -> Command {
    for (name, spec) in options.into_iter().filter(|(name, _)| *name != "help") {
        let mut option = Arg::new(name.as_str()).long(name.as_str());
        // A command's own letter hides a global option's.
        let is_free =
            |letter: &char| command.get_arguments().all(|arg| arg.get_short() != Some(*letter));
        option = option
            .short(spec.aliases().iter().find_map(|alias| alias.parse().ok()).filter(is_free));
        if matches!(spec.kind(), Kind::Flag | Kind::Count) {
            option = option.action(ArgAction::SetTrue);
        } else if !spec.choices.is_empty() {
            option =
                option.value_parser(spec.choices.iter().map(String::as_str).collect::<Vec<_>>());
        }
        command = command.arg(option);
    }
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shell_gets_cdks_words_and_ours() {
        for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
            let script = script(shell);
            for word in
                ["bootstrap", "require-approval", "broadening", "refresh-context", "explain"]
            {
                assert!(script.contains(word), "{shell} lacks {word}");
            }
        }
    }
}

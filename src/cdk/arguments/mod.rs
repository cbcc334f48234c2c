//! What a command line and the `CDK_*` variables mean to cdk, and whether cdkx guards it.

mod check;
mod passthrough;
mod scan;
#[cfg(test)]
mod tests;

use std::ffi::OsString;

pub use self::passthrough::bypassed;
use self::scan::{Given, Occurrence, OptionScope, Scan, scan};
pub use self::scan::{OWN_FLAGS, option_words, unquote};
use super::options::{Kind, Table, kebab_case};
use crate::error::Result;
use crate::sys::environment::Environment;

/// Where a command line goes.
#[derive(Debug)]
pub enum Route {
    /// To the real cdk, with these words.
    Cdk(Vec<OsString>),
    /// `--version`, with any command or none.
    Version,
    /// Help with no command.
    Help,
    Guarded(Box<Invocation>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Deploy,
    Watch,
    Diff,
    Destroy,
    Import,
    Orphan,
    Refactor,
    /// Only with `--check` or `--refresh`.
    Context,
    /// `cdkx self`.
    SelfCommand,
}

/// A guarded command, read as cdk would read it. Options go by their long kebab-case names.
#[derive(Clone)]
pub struct Invocation {
    pub command: Command,
    /// Stack patterns.
    pub patterns: Vec<String>,
    /// Like `--exclusively`, but with every stack's assets bundled.
    pub adds_no_stacks: bool,
    options: Vec<Occurrence>,
    /// Each `CDK*` variable, and the option that cdk takes it for.
    variables: Vec<(String, Occurrence)>,
    own_words: Vec<String>,
    table: Table,
}

/// Decides where `arguments` go. `installed` gives the option table of the CLI in use, and is
/// called only when a word is unknown.
pub fn route(
    arguments: &[OsString],
    environment: &Environment,
    installed: impl FnOnce() -> Option<Table>,
) -> Result<Route> {
    // Node decodes its arguments in the same way, so nothing that cdk would see is lost.
    let words: Vec<String> = arguments.iter().map(|word| word.to_string_lossy().into()).collect();
    let mut table = Table::built_in();
    let mut reading = Reading::new(&words, &table);
    let mut table_is_complete = false;
    if reading.has_unknown_words(&words, &table)
        && let Some(installed) = installed()
    {
        table.extend(installed);
        table_is_complete = true;
        reading = Reading::new(&words, &table);
    }
    if reading.first.options.iter().rfind(|o| o.name == "version").is_some_and(Occurrence::is_on) {
        return Ok(Route::Version);
    }
    check::command_is_certain(&words, &reading, &table)?;
    let Some((command, scan)) = reading.guarded else {
        return passthrough::route(arguments, &words, &reading, &table);
    };
    let at = reading.first.positionals[0];
    if command != Command::SelfCommand {
        check::stacks_are_certain(&words, at, &scan, table_is_complete)?;
    }
    let invocation = Invocation::new(command, &words, at, scan, environment, table);
    if command != Command::SelfCommand && !invocation.wants_help() {
        check::options_are_valid(&invocation)?;
    }
    Ok(Route::Guarded(Box::new(invocation)))
}

impl Command {
    pub fn name(self) -> &'static str {
        match self {
            Self::Deploy => "deploy",
            Self::Watch => "watch",
            Self::Diff => "diff",
            Self::Destroy => "destroy",
            Self::Import => "import",
            Self::Orphan => "orphan",
            Self::Refactor => "refactor",
            Self::Context => "context",
            Self::SelfCommand => "self",
        }
    }

    fn named(word: &str, table: &Table) -> Option<Self> {
        let name = table.command(word).unwrap_or(word);
        use Command::*;
        let all = [Deploy, Watch, Diff, Destroy, Import, Orphan, Refactor, Context, SelfCommand];
        all.into_iter().find(|command| command.name() == name)
    }
}

impl Invocation {
    /// A boolean option. `None` when it was not given, whatever its default.
    pub fn flag(&self, name: &str) -> Option<bool> {
        self.uses(name).last().map(|last| last.is_on())
    }

    /// An option with one value. `--no-NAME` gives the empty text.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.uses(name).last().map(|last| last.text().unwrap_or_default())
    }

    pub fn values(&self, name: &str) -> Vec<&str> {
        self.uses(name).into_iter().filter_map(Occurrence::text).collect()
    }

    pub fn count(&self, name: &str) -> usize {
        self.uses(name).len()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.flag(name) == Some(true)
    }

    pub fn wants_help(&self) -> bool {
        self.is_on("help")
    }

    /// Whether stdout is kept for JSON or Markdown.
    pub fn prints_result(&self) -> bool {
        let format = self.own_words.iter().rev().find_map(|word| word.strip_prefix("--format="));
        format.is_some_and(|format| format != "text")
    }

    /// The options on the command line that the built-in table does not have for this command:
    /// a newer cdk's, or mistakes.
    pub fn unfamiliar_options(&self) -> Vec<&str> {
        let table = Table::built_in();
        let scope = OptionScope::new(&table, Some(self.command.name()));
        let names = self.options.iter().map(|option| option.name.as_str());
        names.filter(|name| scope.find(name).is_none()).collect()
    }

    /// cdkx's own flags, for clap. For `context` the keys follow; for `self` it is every word
    /// after the command.
    pub fn own_words(&self) -> &[String] {
        &self.own_words
    }

    /// The user's options that cdk's `command` accepts, each as its name and words. Unknown ones
    /// go only to the command that they were given to. No word can swallow the next.
    pub fn options_for(&self, command: &str) -> Vec<(String, Vec<String>)> {
        let accepted = |option: &&Occurrence| match option.kind {
            Some(_) => self.table.accepts(command, &option.name),
            None => command == self.command.name(),
        };
        let options = self.options.iter().filter(accepted);
        options.map(|option| (option.name.clone(), option.words())).collect()
    }

    /// Each `CDK*` variable, and the name of the option that cdk takes it for.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().map(|(variable, option)| (variable.as_str(), option.name.as_str()))
    }

    /// Whether cdk's `command` takes the option `name`.
    pub fn accepts(&self, command: &str, name: &str) -> bool {
        self.table.accepts(command, name)
    }

    /// Selects these stacks and no others, unless the user has selected some.
    pub fn select_by_default(&mut self, patterns: impl Iterator<Item = String>) {
        if self.patterns.is_empty() && !self.is_on("all") {
            self.patterns = patterns.collect();
            self.adds_no_stacks = true;
        }
    }

    /// Becomes the deploy of `patterns` that ends this command.
    pub fn turn_into_deploy(&mut self, patterns: Vec<String>) {
        // `--force` had another meaning.
        let carries_over =
            |it: &Occurrence| self.table.accepts("deploy", &it.name) && it.name != "force";
        self.options.retain(carries_over);
        self.variables.retain(|(_, option)| option.name != "force");
        (self.command, self.patterns) = (Command::Deploy, patterns);
    }

    fn new(
        command: Command,
        words: &[String],
        at: usize,
        scan: Scan,
        environment: &Environment,
        table: Table,
    ) -> Self {
        let mut options = scan.options;
        options.retain(|o| (o.kind, &o.given) != (Some(Kind::OptionalValue), &Given::Bare));
        let mut patterns: Vec<String> =
            scan.positionals.iter().skip(1).map(|&index| words[index].clone()).collect();
        if command != Command::SelfCommand && patterns.pop_if(|last| last == "help").is_some() {
            let (name, kind) = ("help".into(), Some(Kind::Flag));
            options.push(Occurrence { name, kind, given: Given::Bare, took: None });
        }
        let mut own_words: Vec<String> = scan.own.into_iter().map(|(_, word)| word).collect();
        match command {
            Command::SelfCommand => {
                own_words = words[at + 1..].to_vec();
                patterns.clear();
                options.retain(|option| option.kind.is_some());
            }
            Command::Context => own_words.append(&mut patterns),
            _ => patterns = patterns.iter().map(|pattern| unquote(pattern).into()).collect(),
        }
        let variables =
            option_variables(environment, &OptionScope::new(&table, Some(command.name())));
        Self { command, patterns, adds_no_stacks: false, options, variables, own_words, table }
    }

    /// The command line's uses of an option, or else the environment's.
    fn uses(&self, name: &str) -> Vec<&Occurrence> {
        // A mistyped name would read as an option that was not given.
        debug_assert!(self.table.has_option(name), "cdk has no option --{name}");
        let typed: Vec<_> = self.options.iter().filter(|option| option.name == name).collect();
        if !typed.is_empty() {
            return typed;
        }
        let mut inherited = self.variables.iter().map(|(_, option)| option);
        inherited.find(|option| option.name == name).into_iter().collect()
    }
}

/// Leaves out the values, which may be secrets.
impl std::fmt::Debug for Invocation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} {:?}", self.command.name(), self.patterns)
    }
}

/// yargs reads the words twice: with the global options to find the command, then with the
/// command's options too.
struct Reading {
    first: Scan,
    guarded: Option<(Command, Scan)>,
}

impl Reading {
    fn new(words: &[String], table: &Table) -> Self {
        let first = scan(words, &OptionScope::new(table, None));
        let checks_context = || {
            first
                .own
                .iter()
                .any(|(_, word)| matches!(word.split('=').next(), Some("--check" | "--refresh")))
        };
        let command = first.positionals.first().and_then(|&at| Command::named(&words[at], table));
        let command = command.filter(|&command| command != Command::Context || checks_context());
        let guarded = command
            .map(|command| (command, scan(words, &OptionScope::new(table, Some(command.name())))));
        Self { first, guarded }
    }

    /// Whether a newer cdk might read the command or its options differently.
    fn has_unknown_words(&self, words: &[String], table: &Table) -> bool {
        match &self.guarded {
            Some((_, scan)) => scan.options.iter().any(|option| option.kind.is_none()),
            None => {
                let command = self.first.positionals.first();
                command.is_some_and(|&at| table.command(&words[at]).is_none())
                    || self.swallowed_before_command().next().is_some()
            }
        }
    }

    /// Unknown options ahead of the command that took the next word, and that word's index.
    fn swallowed_before_command(&self) -> impl Iterator<Item = (&Occurrence, usize)> {
        let command = self.first.positionals.first().copied().unwrap_or(usize::MAX);
        let unknown = self.first.options.iter().filter(|option| option.kind.is_none());
        unknown
            .filter_map(move |option| option.took.filter(|&at| at < command).map(|at| (option, at)))
    }
}

/// cdk reads `CDK_FOO_BAR=x`, and even `CDKFOO_BAR=x`, as `--foo-bar=x`.
fn option_variables(environment: &Environment, scope: &OptionScope) -> Vec<(String, Occurrence)> {
    let as_option = |(variable, value): (&String, &String)| {
        let key = kebab_case(variable.strip_prefix("CDK").filter(|rest| !rest.contains("__"))?);
        let known = scope.find(&key);
        let option = Occurrence {
            kind: known.map(|(_, spec)| spec.kind()),
            name: known.map_or(key, |(name, _)| name.clone()),
            given: Given::Text(value.clone()),
            took: None,
        };
        Some((variable.clone(), option))
    };
    environment.variables.iter().filter_map(as_option).collect()
}

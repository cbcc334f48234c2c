//! The commands and options that cdk accepts.
//!
//! `options.json` has the shape of the `cli-type-registry.json` that ships with the CLI, so an
//! installed CLI that is newer than this table can add to it.

use indexmap::IndexMap;
use serde::Deserialize;

/// `cdkx diff` takes every other option of `cdk deploy`, so that any deploy can be previewed.
const NOT_FOR_DIFF: &str = "watch";

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Table {
    pub global_options: IndexMap<String, Spec>,
    pub commands: IndexMap<String, CommandSpec>,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct CommandSpec {
    pub aliases: Vec<String>,
    pub options: IndexMap<String, Spec>,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    #[serde(rename = "type")]
    value_type: String,
    alias: Option<Aliases>,
    /// A letter that switches the option off, as `-R` does for `--rollback`.
    pub negative_alias: Option<String>,
    count: bool,
    requires_arg: bool,
    pub choices: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(untagged)]
enum Aliases {
    One(String),
    Many(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Flag,
    /// A flag whose repeats add up.
    Count,
    Value,
    /// A value that may be left out.
    OptionalValue,
    /// One value each time it is given.
    List,
}

impl Table {
    pub fn built_in() -> Self {
        serde_json::from_str(include_str!("options.json")).expect("a test reads options.json")
    }

    /// Adds what only `other` knows.
    pub fn extend(&mut self, other: Self) {
        let add = |ours: &mut IndexMap<String, Spec>, theirs: IndexMap<String, Spec>| {
            for (name, spec) in theirs {
                ours.entry(name).or_insert(spec);
            }
        };
        add(&mut self.global_options, other.global_options);
        for (name, theirs) in other.commands {
            let ours = self.commands.entry(name).or_default();
            ours.aliases.extend(theirs.aliases);
            add(&mut ours.options, theirs.options);
        }
    }

    /// The name of the command that `word` is, or is an alias of.
    pub fn command(&self, word: &str) -> Option<&str> {
        let mut commands = self.commands.iter();
        let found =
            commands.find(|(name, spec)| *name == word || spec.aliases.iter().any(|a| a == word));
        found.map(|(name, _)| name.as_str())
    }

    /// Whether cdk's `command` takes the option `name`.
    pub fn accepts(&self, command: &str, name: &str) -> bool {
        self.global_options.contains_key(name)
            || self.commands.get(command).is_some_and(|spec| spec.options.contains_key(name))
    }

    pub fn has_option(&self, name: &str) -> bool {
        self.commands.keys().any(|command| self.accepts(command, name))
    }

    /// The options, other than global ones, that cdkx's `command` takes from cdk.
    pub fn options_of(&self, command: &str) -> impl Iterator<Item = (&String, &Spec)> {
        let of =
            move |command| self.commands.get(command).into_iter().flat_map(|spec| &spec.options);
        let is_diff = command == "diff";
        let is_new = move |name: &String| of("diff").all(|(own, _)| own != name);
        let borrowed =
            of("deploy").filter(move |(name, _)| is_diff && *name != NOT_FOR_DIFF && is_new(name));
        of(command).chain(borrowed)
    }
}

impl Spec {
    pub fn kind(&self) -> Kind {
        match self.value_type.as_str() {
            "boolean" if self.count => Kind::Count,
            "boolean" => Kind::Flag,
            "array" => Kind::List,
            _ if self.requires_arg => Kind::Value,
            _ => Kind::OptionalValue,
        }
    }

    pub fn aliases(&self) -> &[String] {
        match &self.alias {
            None => &[],
            Some(Aliases::One(alias)) => std::slice::from_ref(alias),
            Some(Aliases::Many(aliases)) => aliases,
        }
    }
}

/// `require-approval` as `requireApproval`.
pub fn camel_case(kebab: &str) -> String {
    let mut parts = kebab.split('-');
    let mut camel = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let mut letters = part.chars();
        camel.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        camel.extend(letters);
    }
    camel
}

/// `requireApproval` or `_REQUIRE_APPROVAL` as `require-approval`.
pub fn kebab_case(name: &str) -> String {
    let mut spaced = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && spaced.ends_with(|last: char| last.is_ascii_lowercase()) {
            spaced.push('-');
        }
        spaced.push(letter);
    }
    let parts = spaced.split(['-', '_', '.', ' ']).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}

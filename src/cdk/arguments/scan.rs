//! Splits words into options and positionals as yargs-parser, which cdk uses, does.

use std::ops::Range;

use crate::cdk::options::{Kind, Spec, Table, camel_case};

const GUARDED: &[&str] = &["deploy", "diff", "destroy", "import", "orphan", "refactor"];
const PLAN_A_DEPLOY: &[&str] = &["deploy", "diff", "import", "refactor"];

pub const OWN_FLAGS: &[OwnFlag] = &[
    OwnFlag {
        name: "safe",
        takes_value: false,
        commands: &["deploy", "diff", "destroy", "import", "orphan", "refactor", "watch"],
    },
    OwnFlag { name: "allow", takes_value: true, commands: GUARDED },
    OwnFlag { name: "refresh-context", takes_value: false, commands: PLAN_A_DEPLOY },
    OwnFlag { name: "keep-context", takes_value: false, commands: PLAN_A_DEPLOY },
    OwnFlag { name: "plan", takes_value: true, commands: &["deploy", "diff"] },
    OwnFlag { name: "format", takes_value: true, commands: &["diff", "context"] },
    OwnFlag { name: "out", takes_value: true, commands: &["diff"] },
    OwnFlag { name: "check", takes_value: false, commands: &["context"] },
    OwnFlag { name: "refresh", takes_value: false, commands: &["context"] },
];

/// A flag that cdkx adds. It is set apart on any command; `commands` are those that offer it.
pub struct OwnFlag {
    pub name: &'static str,
    pub takes_value: bool,
    pub commands: &'static [&'static str],
}

#[derive(Debug, Default)]
pub struct Scan {
    pub options: Vec<Occurrence>,
    /// cdkx's flags as one word each, and where they stood.
    pub own: Vec<(Range<usize>, String)>,
    /// Indexes of the words that are not options.
    pub positionals: Vec<usize>,
    /// Indexes of the words after `--`, which cdk sets aside.
    pub set_aside: Vec<usize>,
}

/// One use of one option.
#[derive(Clone, Debug)]
pub struct Occurrence {
    /// The long name, or the key as typed when the option is unknown.
    pub name: String,
    /// `None` when the option is unknown.
    pub kind: Option<Kind>,
    pub given: Given,
    /// Index of the following word, when that was taken as the value.
    pub took: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Given {
    /// Without a value.
    Bare,
    /// As `--no-NAME`.
    Negated,
    /// As typed, with any quotes.
    Text(String),
}

/// The options that can be named at one point of parsing.
pub struct OptionScope<'a>(Vec<(&'a String, &'a Spec)>);

impl<'a> OptionScope<'a> {
    /// With no command, only the global options.
    pub fn new(table: &'a Table, command: Option<&'a str>) -> Self {
        let of_command = command.into_iter().flat_map(|command| table.options_of(command));
        Self(of_command.chain(&table.global_options).collect())
    }

    pub fn find(&self, key: &str) -> Option<(&'a String, &'a Spec)> {
        let spelled = |name: &String| name == key || camel_case(name) == key;
        self.0
            .iter()
            .copied()
            .find(|(name, spec)| spelled(name) || spec.aliases().iter().any(spelled))
    }

    fn switched_off_by(&self, key: &str) -> Option<&'a String> {
        let found = self.0.iter().find(|(_, spec)| spec.negative_alias.as_deref() == Some(key));
        found.map(|(name, _)| *name)
    }

    fn kind(&self, key: &str) -> Option<Kind> {
        let negative = || self.switched_off_by(key).map(|_| Kind::Flag);
        self.find(key).map(|(_, spec)| spec.kind()).or_else(negative)
    }
}

pub fn scan(words: &[String], scope: &OptionScope) -> Scan {
    let mut scanner = Scanner { words, scope, at: 0, scan: Scan::default(), off: Vec::new() };
    let mut after_dashes = false;
    while let Some(word) = words.get(scanner.at) {
        // Ours count after `--` too: pnpm passes it on, and `--safe` must not vanish.
        if !scanner.own_flag(word) {
            if after_dashes {
                scanner.scan.set_aside.push(scanner.at);
            } else if word == "--" {
                after_dashes = true;
            } else {
                scanner.word(word);
            }
        }
        scanner.at += 1;
    }
    // A negative alias beats its option wherever the two stand.
    scanner.scan.options.append(&mut scanner.off);
    scanner.scan
}

/// A value without the literal quotes around it.
pub fn unquote(value: &str) -> &str {
    match value.as_bytes() {
        [b'"' | b'\''] => value,
        [first @ (b'"' | b'\''), .., last] if first == last => &value[1..value.len() - 1],
        _ => value,
    }
}

struct Scanner<'a> {
    words: &'a [String],
    scope: &'a OptionScope<'a>,
    at: usize,
    scan: Scan,
    off: Vec<Occurrence>,
}

impl Scanner<'_> {
    fn own_flag(&mut self, word: &str) -> bool {
        let Some(body) = word.strip_prefix("--") else { return false };
        let (key, mut value) = body.split_once('=').map_or((body, None), |(k, v)| (k, Some(v)));
        let own = OWN_FLAGS.iter().find(|own| own.name == key || camel_case(own.name) == key);
        let Some(OwnFlag { name, takes_value, .. }) = own else { return false };
        let start = self.at;
        let next = self.words.get(self.at + 1).filter(|next| !next.starts_with("--"));
        if let (true, None, Some(next)) = (takes_value, value, next) {
            value = Some(next);
            self.at += 1;
        }
        let word = value.map_or(format!("--{name}"), |value| format!("--{name}={value}"));
        self.scan.own.push((start..self.at + 1, word));
        true
    }

    fn word(&mut self, word: &str) {
        if let Some(body) = word.strip_prefix("--") {
            match (body.split_once('='), body.strip_prefix("no-")) {
                (Some((key, value)), _) => self.set(key, Given::Text(value.into()), None),
                (None, Some(key)) if !key.is_empty() => self.set(key, Given::Negated, None),
                _ => self.with_next_word(body, false),
            }
        } else if word.len() > 1 && word.starts_with('-') && !is_negative_number(word) {
            self.cluster(&word[1..]);
        } else {
            self.scan.positionals.push(self.at);
        }
    }

    /// `-fe`: each letter is an option, until something that looks like a value.
    fn cluster(&mut self, letters: &str) {
        for (offset, letter) in letters.char_indices() {
            let (key, rest) = letters[offset..].split_at(letter.len_utf8());
            let is_word = |next: char| next.is_ascii_alphanumeric() || next == '_';
            if rest.is_empty() {
                return self.with_next_word(key, true);
            } else if let Some(value) = rest.strip_prefix('=') {
                return self.set(key, Given::Text(value.into()), None);
            } else if !rest.starts_with(is_word) || is_number(rest) {
                return self.set(key, Given::Text(rest.into()), None);
            }
            self.set(key, Given::Bare, None);
        }
    }

    fn with_next_word(&mut self, key: &str, short: bool) {
        let is_value = |next: &&String| {
            let after_dash = next.strip_prefix('-');
            let plain = after_dash.is_none() || is_negative_number(next);
            match self.scope.kind(key) {
                Some(Kind::Flag | Kind::Count) => matches!(next.as_str(), "true" | "false"),
                Some(Kind::List) => plain,
                Some(Kind::Value) => {
                    let first = after_dash.and_then(|rest| rest.chars().next());
                    plain || first.is_none_or(|first| first.is_ascii_digit())
                }
                Some(Kind::OptionalValue) | None => {
                    plain
                        || short && (matches!(next.as_str(), "-" | "--") || next.starts_with("---"))
                }
            }
        };
        match self.words.get(self.at + 1).filter(is_value) {
            Some(next) => {
                self.at += 1;
                self.set(key, Given::Text(next.clone()), Some(self.at));
            }
            None => self.set(key, Given::Bare, None),
        }
    }

    fn set(&mut self, key: &str, given: Given, took: Option<usize>) {
        let name = self.scope.find(key).map_or(key, |(name, _)| name).to_owned();
        let occurrence = Occurrence { name, kind: self.scope.kind(key), given, took };
        if let Some(name) = self.scope.switched_off_by(key) {
            self.off.retain(|earlier| earlier.name != *name);
            if occurrence.is_on() {
                self.off.push(Occurrence {
                    name: name.clone(),
                    given: Given::Negated,
                    ..occurrence
                });
            }
        } else {
            self.scan.options.push(occurrence);
        }
    }
}

impl Occurrence {
    /// As a boolean: only the exact text `true` is true.
    pub fn is_on(&self) -> bool {
        self.given == Given::Bare || self.text() == Some("true")
    }

    pub fn text(&self) -> Option<&str> {
        match &self.given {
            Given::Text(text) => Some(unquote(text)),
            Given::Bare | Given::Negated => None,
        }
    }

    /// A spelling that means the same and cannot take the word after it as its value.
    pub fn words(&self) -> Vec<String> {
        let name = &self.name;
        match &self.given {
            Given::Bare => vec![format!("--{name}=true")],
            Given::Negated => vec![format!("--no-{name}")],
            Given::Text(text) => option_words(name, text, self.kind),
        }
    }
}

/// yargs reads a list option's `--NAME=` as having no value yet.
pub fn option_words(name: &str, value: &str, kind: Option<Kind>) -> Vec<String> {
    if value.is_empty() && kind == Some(Kind::List) {
        vec![format!("--{name}"), String::new()]
    } else {
        vec![format!("--{name}={value}")]
    }
}

fn is_negative_number(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|rest| {
        !rest.ends_with('.')
            && rest.chars().all(|c| c.is_ascii_digit() || c == '.')
            && rest.parse::<f64>().is_ok()
    })
}

fn is_number(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
        && !text.contains(['E', '+'])
        && text.parse::<f64>().is_ok()
}

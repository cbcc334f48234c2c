//! Reads the text of one policy file, and says where in it something is.

use super::environments::{NO_ACCOUNT, NO_REGION};
use super::file::File;
use crate::error::{Error, Result};

/// Below this similarity, a suggestion would be a guess.
const SIMILAR: f64 = 0.6;

const TOP_LEVEL_SETTINGS: &[&str] =
    &["safe", "previous-parameters", "stale-context", "stateful", "mask"];

pub struct Source<'a> {
    name: &'a str,
    text: &'a str,
}

impl<'a> Source<'a> {
    pub fn new(name: &'a str, text: &'a str) -> Self {
        Self { name, text: text.strip_prefix('\u{feff}').unwrap_or(text) }
    }

    pub fn parse(&self) -> Result<File> {
        toml::from_str(self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let column = self.before(offset).chars().rev().take_while(|c| *c != '\n').count() + 1;
            let (problem, hint) = diagnose(error.message());
            Error::new(format!("{}:{column}: {problem}", self.line(offset))).hint(hint)
        })
    }

    /// `cdkx.toml:12`, for a byte offset.
    pub fn line(&self, offset: usize) -> String {
        format!("{}:{}", self.name, self.before(offset).matches('\n').count() + 1)
    }

    fn before(&self, offset: usize) -> &str {
        &self.text[..self.text.floor_char_boundary(offset)]
    }
}

/// Serde's complaint in the file's own terms, and what to do about it.
fn diagnose(message: &str) -> (String, String) {
    for (serde_says, kind) in [("unknown field `", "key"), ("unknown variant `", "value")] {
        if let Some((typed, choices)) =
            message.strip_prefix(serde_says).and_then(|rest| rest.rsplit_once("`, expected "))
        {
            let choices: Vec<_> = choices.split('`').skip(1).step_by(2).collect();
            let hint = if kind == "key" && TOP_LEVEL_SETTINGS.contains(&typed) {
                format!("move `{typed}` above the first [[table]] of the file")
            } else {
                suggest(typed, &choices)
            };
            return (format!("unknown {kind} `{typed}`"), hint);
        }
    }
    let hint = if message.ends_with(NO_ACCOUNT) {
        "write its 12 digits, with nothing between them"
    } else if message.ends_with(NO_REGION) {
        "write it as AWS does, in lower case: eu-west-1"
    } else if message.starts_with("invalid type: map, expected a sequence") {
        "entries take double brackets, as in [[rule]]"
    } else if message.starts_with("invalid type: integer") && message.ends_with("a string") {
        "put the number in quotes"
    } else if message.starts_with("invalid type: sequence") {
        "give one value: a glob can list several, as in \"{Prod,Staging}/**\""
    } else {
        "correct the file; `cdkx self init` writes an example of every key"
    };
    (message.replace("missing field", "missing key"), hint.to_owned())
}

/// The nearest of `choices` to a mistyped word, or else all of them.
pub fn suggest(typed: &str, choices: &[impl AsRef<str>]) -> String {
    let typed = typed.to_lowercase();
    let choices = choices.iter().map(AsRef::as_ref);
    let nearest = choices
        .clone()
        .map(|choice| (strsim::normalized_damerau_levenshtein(&typed, choice), choice))
        .max_by(|one, other| one.0.total_cmp(&other.0));
    match nearest {
        Some((similarity, choice)) if similarity >= SIMILAR => format!("did you mean `{choice}`?"),
        _ => format!("use one of: {}", choices.collect::<Vec<_>>().join(", ")),
    }
}

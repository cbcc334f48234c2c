//! Which values are never shown: by what they are called, or by their text once it is known.

mod assignments;
mod free_form;
mod harmless;
mod ids;
pub mod marker;
mod names;
mod shapes;
#[cfg(test)]
mod tests;
mod texts;

use std::fmt;

use globset::GlobSet;

pub use self::assignments::{is_reference, secrets as by_assignment};
pub use self::harmless::doubtful;
pub use self::names::{is_listed_key, is_ssm_alias};
pub use self::shapes::secrets as by_shape;
pub use self::texts::json_escaped;
use self::texts::{Texts, spellings};

use crate::value::Value;
use crate::value::functions::encoded;
use crate::value::mask::{MASK, SHORTEST_EMBEDDED, Spans, is_occurrence, replaced};

const SHORTEST_DISTINCTIVE: usize = 4;

/// Ordinary words that are often stored under a secret's name, such as /secrets/db/user.
#[rustfmt::skip]
const COMMON_WORDS: &[&str] = &[
    "administrator", "default", "development", "disabled", "enabled", "localhost", "master",
    "password", "postgres", "postgresql", "private", "production", "public", "secret", "staging",
];

#[derive(Clone, Default)]
pub struct Secrets {
    masks: GlobSet,
    /// Texts that are the secret wherever they turn up.
    distinctive: Texts,
    /// Texts such as `admin`. Masking every occurrence would hide other values and reveal the
    /// secret.
    common: Texts,
    /// Values that a plan hides by their marks, and that a message could still repeat.
    planned: Texts,
    /// Whether the run sends or changes any secret.
    is_in_play: bool,
}

impl Secrets {
    /// `masks` holds the policy's `mask` patterns.
    pub fn new(masks: GlobSet) -> Self {
        Self { masks, ..Self::default() }
    }

    /// Whether a name (of an SSM parameter, context key, parameter, property or variable) or an
    /// address says that its value is sensitive.
    pub fn is_secret_name(&self, name: &str) -> bool {
        self.is_masked(name) || names::sounds_secret(name)
    }

    /// Whether the policy's `mask` matches.
    pub fn is_masked(&self, address: &str) -> bool {
        !self.masks.is_empty() && self.masks.is_match(address)
    }

    pub fn hides(&self, address: &str, name: &str) -> bool {
        // A key such as `token.actions.githubusercontent.com:sub` is a policy's condition key.
        (!name.contains(':') && self.is_secret_name(name)) || self.masks_field(address, name)
    }

    pub fn masks_field(&self, address: &str, name: &str) -> bool {
        !self.masks.is_empty()
            && (self.is_masked(name) || self.is_masked(&format!("{address}/{name}")))
    }

    /// The policy's masks, with no text remembered.
    pub fn without_texts(&self) -> Self {
        Self::new(self.masks.clone())
    }

    /// Whether the run sends or changes no secret, so that cdk's log has none to repeat.
    pub fn is_empty(&self) -> bool {
        !self.is_in_play
    }

    /// Masks this text from now on. A key or a certificate is also known by each of its lines.
    pub fn remember(&mut self, text: &str) {
        if !is_void(text) {
            self.is_in_play = true;
            self.common.extend(is_common(text).then(|| text.to_owned()));
            self.distinctive.extend(spellings(text));
        }
    }

    /// Like [`Self::remember`] for texts that the run only reads: [`Self::is_empty`] stays as it
    /// is.
    pub fn remember_met(&mut self, texts: impl IntoIterator<Item = String>) {
        for text in texts.into_iter().filter(|text| !is_common(text) && !is_void(text)) {
            if !self.distinctive.contains(&text) {
                self.distinctive.extend(spellings(&text));
            }
        }
    }

    /// Masks all that a value hides from now on.
    pub fn remember_marked(&mut self, value: &Value) {
        hidden_texts(value).iter().for_each(|text| self.remember(text));
    }

    /// Masks what these values hide in messages alone, such as a failed resource's event.
    pub fn remember_for_messages<'a>(&mut self, values: impl IntoIterator<Item = &'a Value>) {
        let mut marked = Self::default();
        values.into_iter().for_each(|value| marked.remember_marked(value));
        marked.planned = std::mem::take(&mut marked.distinctive);
        self.absorb(&marked);
    }

    pub fn absorb(&mut self, other: &Self) {
        self.is_in_play |= other.is_in_play;
        self.planned.absorb(&other.planned);
        self.distinctive.absorb(&other.distinctive);
        self.common.absorb(&other.common);
    }

    /// How many texts [`Self::occur_in`] looks for.
    pub fn count(&self) -> usize {
        self.distinctive.len()
    }

    pub fn occur_in(&self, text: &str) -> bool {
        !self.occurrences(text).is_empty()
    }

    pub fn occurrences(&self, text: &str) -> Spans {
        self.distinctive.find(text).filter(|span| is_occurrence(text, span)).collect()
    }

    /// Whether a secret, or the start of one, ends this text.
    pub fn may_end(&self, text: &str) -> bool {
        let mut ends = text.char_indices().map(|(at, _)| &text[at..]);
        ends.any(|end| {
            [&self.distinctive, &self.common, &self.planned].iter().any(|it| it.has_start(end))
        })
    }

    /// Free text, such as an error from AWS, with every remembered secret masked.
    pub fn redact(&self, text: &str) -> String {
        let mut spans = self.occurrences(text);
        spans.extend(self.planned.find(text).filter(|span| is_occurrence(text, span)));
        spans.extend(
            self.common.find(text).filter(|span| is_cited(&text[..span.start], &text[span.end..])),
        );
        replaced(text, spans, |_| MASK.to_owned())
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

/// Whether the text is an ARN and nothing else.
pub fn is_arn(text: &str) -> bool {
    text.starts_with("arn:") && text.split(':').count() >= 6 && !text.contains(char::is_whitespace)
}

fn is_common(text: &str) -> bool {
    let is_word = text.chars().all(char::is_alphabetic) || text.chars().all(char::is_numeric);
    text.len() < SHORTEST_DISTINCTIVE
        || (is_word && text.len() < SHORTEST_EMBEDDED)
        || COMMON_WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
        || is_region(text)
        || is_arn(text)
}

/// Readers of an output get what `Fn::Base64` gives, and not the text behind it.
fn hidden_texts(value: &Value) -> Vec<String> {
    let (encoded, mut texts) = (value.holds_masked().then(|| encoded(value)), Vec::new());
    encoded.iter().flat_map(|encoded| [value, encoded]).for_each(|it| it.hidden_texts(&mut texts));
    texts.into_iter().map(str::to_owned).collect()
}

fn is_region(text: &str) -> bool {
    matches!(text.split('-').collect::<Vec<_>>()[..],
        [area, _, number] if area.len() == 2 && number.len() == 1)
}

fn is_void(text: &str) -> bool {
    text.trim().is_empty() || ["true", "false"].iter().any(|it| text.eq_ignore_ascii_case(it))
}

/// Whether the text between these is cited as a value: in quotes or brackets, or after `=`.
fn is_cited(before: &str, after: &str) -> bool {
    let (before, after) = (console::strip_ansi_codes(before), console::strip_ansi_codes(after));
    let ends_line = after.is_empty() || after.starts_with(['\r', '\n']);
    let enclosed = |(open, close)| before.ends_with(open) && after.starts_with(close);
    [('\'', '\''), ('"', '"'), ('[', ']')].into_iter().any(enclosed)
        || (ends_line && (before.is_empty() || before.trim_end().ends_with('=')))
}

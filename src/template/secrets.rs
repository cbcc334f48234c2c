//! Which values are never shown: by what they are called, or by their text once it is known.

mod names;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fmt;

use globset::GlobSet;

pub use names::is_ssm_alias;

use crate::text::stands_alone;

pub const MASK: &str = "(sensitive)";

/// Shorter secrets turn up inside unrelated words, so they are only masked where they stand alone.
const SHORTEST_EMBEDDED: usize = 6;
const SHORTEST_TELLING: usize = 4;

/// What people keep under a secret's name, such as /secrets/db/user, and use everywhere else too.
#[rustfmt::skip]
const EVERYDAY_WORDS: &[&str] = &[
    "administrator", "default", "development", "disabled", "enabled", "localhost", "master",
    "password", "postgres", "postgresql", "private", "production", "public", "secret", "staging",
];

#[derive(Clone, Default)]
pub struct Secrets {
    masks: GlobSet,
    /// Texts that are the secret wherever they turn up.
    telling: BTreeSet<String>,
    /// Texts such as `admin`. Masking each occurrence would hide other values, and give this away.
    everyday: BTreeSet<String>,
    /// Values that a plan hides by their marks, and that a message could still repeat.
    planned: BTreeSet<String>,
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

    pub fn has_masks(&self) -> bool {
        !self.masks.is_empty()
    }

    /// Whether no text is remembered, so that [`Self::scrub`] changes nothing.
    pub fn is_empty(&self) -> bool {
        self.telling.is_empty() && self.everyday.is_empty() && self.planned.is_empty()
    }

    /// Masks this text from now on. A key or a certificate is also known by each of its lines.
    pub fn remember(&mut self, text: &str) {
        let is_truth = ["true", "false"].iter().any(|truth| text.eq_ignore_ascii_case(truth));
        if text.trim().is_empty() || is_truth {
            return;
        }
        if is_everyday(text) { &mut self.everyday } else { &mut self.telling }.insert(text.into());
        let lines = text.lines().map(str::trim).filter(|line| !is_everyday(line));
        self.telling.extend(lines.map(str::to_owned));
    }

    /// Masks all that `other` knows in messages alone, so that no plan changes by it.
    pub fn absorb_for_messages(&mut self, other: Self) {
        self.everyday.extend(other.everyday);
        self.planned.extend(other.telling);
    }

    pub fn absorb(&mut self, other: &Self) {
        self.planned.extend(other.planned.iter().cloned());
        self.telling.extend(other.telling.iter().cloned());
        self.everyday.extend(other.everyday.iter().cloned());
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.telling.iter().any(|secret| {
            secret == text || (secret.len() >= SHORTEST_EMBEDDED && text.contains(secret))
        })
    }

    /// Whether a secret, or the start of one, ends this text.
    pub fn may_end(&self, text: &str) -> bool {
        self.telling.iter().chain(&self.everyday).chain(&self.planned).any(|secret| {
            (1..=secret.len()).any(|length| text.as_bytes().ends_with(&secret.as_bytes()[..length]))
        })
    }

    /// Free text, such as an error from AWS, with every remembered secret masked.
    pub fn scrub(&self, text: &str) -> String {
        let mut longest_first: Vec<_> =
            self.telling.iter().chain(&self.everyday).chain(&self.planned).collect();
        longest_first.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        longest_first.into_iter().fold(text.to_owned(), |text, secret| {
            let is_everyday = self.everyday.contains(secret);
            masked_where(&text, secret, |before, after| {
                if is_everyday {
                    is_cited(before, after)
                } else {
                    secret.len() >= SHORTEST_EMBEDDED || stands_alone(before, after)
                }
            })
        })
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

fn is_everyday(text: &str) -> bool {
    let is_word = text.chars().all(char::is_alphabetic) || text.chars().all(char::is_numeric);
    let is_region = matches!(text.split('-').collect::<Vec<_>>()[..],
        [area, _, number] if area.len() == 2 && number.len() == 1);
    text.len() < SHORTEST_TELLING
        || (is_word && text.len() < SHORTEST_EMBEDDED)
        || EVERYDAY_WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
        || is_region
        || is_arn(text)
}

fn masked_where(text: &str, secret: &str, applies: impl Fn(&str, &str) -> bool) -> String {
    let mut masked = String::new();
    let mut rest = 0;
    for (start, _) in text.match_indices(secret) {
        let end = start + secret.len();
        if applies(&text[..start], &text[end..]) {
            masked += &text[rest..start];
            masked += MASK;
            rest = end;
        }
    }
    masked + &text[rest..]
}

/// As a message gives a value: in quotes or brackets, or as all that follows `=`.
fn is_cited(before: &str, after: &str) -> bool {
    let (before, after) = (console::strip_ansi_codes(before), console::strip_ansi_codes(after));
    let ends_line = after.is_empty() || after.starts_with(['\r', '\n']);
    let enclosed = |(open, close)| before.ends_with(open) && after.starts_with(close);
    [('\'', '\''), ('"', '"'), ('[', ']')].into_iter().any(enclosed)
        || (ends_line && (before.is_empty() || before.trim_end().ends_with('=')))
}

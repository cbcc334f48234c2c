//! Which values are never shown: by what they are called, or by their text once it is known.

use std::collections::BTreeSet;
use std::fmt;

use globset::GlobSet;

pub const MASK: &str = "(sensitive)";

/// Shorter secrets turn up inside unrelated text, so they are only masked where they stand alone.
const SHORTEST_EMBEDDED: usize = 6;

/// Endings that make a name refer to a secret, or describe one, instead of holding it.
const REFERENCE_ENDINGS: &[&str] = &[
    "arn",
    "arns",
    "id",
    "ids",
    "name",
    "names",
    "policy",
    "length",
    "validity",
    "validityunits",
    "type",
    "enabled",
    "required",
    "revocation",
    "template",
    "ttl",
    "path",
    "endpoint",
    "version",
];

/// Properties whose names sound secret and whose values are settings or references.
const HARMLESS: &[&str] = &[
    "servicetoken",
    "httptokens",
    "generatesecret",
    "generatesecretstring",
    "managemasteruserpassword",
    "allowcredentials",
    "accesscontrolallowcredentials",
    "secrets",
    "maxtokens",
    "excludecharacters",
];

const SECRET_WORDS: &[&str] =
    &["password", "passwd", "passphrase", "secret", "token", "credential", "apikey", "privatekey"];

#[derive(Clone, Default)]
pub struct Secrets {
    masks: GlobSet,
    texts: BTreeSet<String>,
}

impl Secrets {
    /// `masks` holds the policy's `mask` patterns.
    pub fn new(masks: GlobSet) -> Self {
        Self { masks, texts: BTreeSet::new() }
    }

    /// Whether a name (of an SSM parameter, context key, parameter, property or variable) or an
    /// address says that its value is sensitive.
    pub fn is_secret_name(&self, name: &str) -> bool {
        self.is_masked(name) || sounds_secret(name)
    }

    /// Whether the policy's `mask` matches.
    pub fn is_masked(&self, address: &str) -> bool {
        !self.masks.is_empty() && self.masks.is_match(address)
    }

    pub fn has_masks(&self) -> bool {
        !self.masks.is_empty()
    }

    /// Masks this text from now on, wherever it turns up.
    pub fn remember(&mut self, text: &str) {
        if !text.is_empty() {
            self.texts.insert(text.to_owned());
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        self.texts.extend(other.texts.iter().cloned());
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.texts.iter().any(|secret| {
            secret == text || (secret.len() >= SHORTEST_EMBEDDED && text.contains(secret))
        })
    }

    /// Free text, such as an error from AWS, with every remembered secret masked.
    pub fn scrub(&self, text: &str) -> String {
        let mut longest_first: Vec<_> = self.texts.iter().collect();
        longest_first.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        longest_first
            .into_iter()
            .fold(text.to_owned(), |text, secret| mask_occurrences(&text, secret))
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}

fn mask_occurrences(text: &str, secret: &str) -> String {
    let mut masked = String::new();
    let mut rest = 0;
    for (start, _) in text.match_indices(secret) {
        let end = start + secret.len();
        let in_a_word = text[..start].ends_with(char::is_alphanumeric)
            || text[end..].starts_with(char::is_alphanumeric);
        if secret.len() >= SHORTEST_EMBEDDED || !in_a_word {
            masked += &text[rest..start];
            masked += MASK;
            rest = end;
        }
    }
    masked + &text[rest..]
}

fn sounds_secret(name: &str) -> bool {
    let letters: String =
        name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    SECRET_WORDS.iter().any(|word| letters.contains(word))
        && !HARMLESS.contains(&letters.as_str())
        // In a path, any part may be the one that says so: /secrets/db/name holds a secret.
        && (name.contains('/') || !REFERENCE_ENDINGS.iter().any(|ending| letters.ends_with(ending)))
}

//! The globs of `cdkx.toml` and `--allow`.

use std::fmt;

use globset::{Glob, GlobBuilder, GlobMatcher, GlobSet, GlobSetBuilder};
use serde::Deserialize;

use crate::model::desired::StackNames;

/// A glob that also matches its own text, so any address can be pasted as it is shown.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    text: String,
    /// `*` stops at `/`. A final `/**` adds a second matcher, for the parent itself.
    as_path: Vec<GlobMatcher>,
    /// `*` crosses `/`.
    as_text: GlobMatcher,
}

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let as_path = [Some(text.as_str()), text.strip_suffix("/**")]
            .into_iter()
            .flatten()
            .map(|text| Ok(glob(text, true)?.compile_matcher()))
            .collect::<Result<_, Self::Error>>()?;
        let as_text = glob(&text, false)?.compile_matcher();
        Ok(Self { text, as_path, as_text })
    }
}

impl Pattern {
    /// By any name under which cdk or cdkx shows the stack, or by a stage that it is in.
    /// As in cdk, a lone `*` leaves out the stages, unless the entry `guards` what it matches.
    pub fn matches_stack(&self, stack: StackNames, guards: bool) -> bool {
        let StackNames { id, name, artifact_id } = stack;
        if self.text == "*" && !guards && id.contains('/') {
            return false;
        }
        let title = format!("{id} ({name})");
        let mut names = [id, name, artifact_id, &title].into_iter().chain(ancestors(id));
        !id.is_empty() && names.any(|name| !name.is_empty() && self.matches_path(name))
    }

    /// The globs that its braces stand for.
    pub fn alternatives(&self) -> Vec<String> {
        fn expand(text: &str) -> Vec<String> {
            let braces = text.split_once('}').and_then(|(head, tail)| {
                head.rsplit_once('{').map(|(head, choices)| (head, choices, tail))
            });
            let Some((head, choices, tail)) = braces else { return vec![text.to_owned()] };
            choices.split(',').flat_map(|choice| expand(&format!("{head}{choice}{tail}"))).collect()
        }
        expand(&self.text)
    }

    /// For construct paths.
    pub fn matches_path(&self, path: &str) -> bool {
        self.text == path || self.as_path.iter().any(|matcher| matcher.is_match(path))
    }

    /// Whether it matches `path`, or a stage, stack or construct that holds it.
    pub fn covers(&self, path: &str) -> bool {
        ancestors(path).chain([path]).any(|path| self.matches_path(path))
    }

    /// For everything in which `/` means nothing, such as context keys.
    pub fn matches_text(&self, text: &str) -> bool {
        self.text == text || self.as_text.is_match(text)
    }

    /// False only if it can match neither `path` nor anything under it.
    pub fn may_match_under(&self, path: &str) -> bool {
        let parent = format!("{path}/");
        match self.text.split_once(['*', '?', '[', '{', '\\']) {
            Some((fixed, _)) => fixed.starts_with(&parent) || parent.starts_with(fixed),
            None => self.text == path || self.text.starts_with(&parent),
        }
    }
}

/// One set that matches as [`Pattern::matches_text`] does.
pub fn text_set(patterns: &[Pattern]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        set.add(pattern.as_text.glob().clone());
        set.add(GlobBuilder::new(&globset::escape(&pattern.text)).backslash_escape(false).build()?);
    }
    set.build()
}

/// For `Prod/Orders/Queue`: `Prod` and `Prod/Orders`.
fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

fn glob(text: &str, literal_separator: bool) -> Result<Glob, globset::Error> {
    GlobBuilder::new(text)
        .literal_separator(literal_separator)
        .backslash_escape(true)
        .empty_alternates(true)
        .build()
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl schemars::JsonSchema for Pattern {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Pattern".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"description": "A glob.", "type": "string"})
    }
}

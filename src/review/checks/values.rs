//! Looks up resources and list entries by their values.

use indexmap::IndexMap;

use crate::model::plan::Change;
use crate::value::compare::{as_get_template_returns, pieces};
use crate::value::{Kind, Piece, Value};

/// Equal for values that are provably equal. It holds real text, so it is never shown.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum ValueKey {
    Text(String),
    Unknown(String),
    Field(String, Box<ValueKey>),
    All(Vec<ValueKey>),
}

impl ValueKey {
    pub fn of(value: &Value) -> Self {
        let piece = |piece| match piece {
            // GetTemplate returns `größe` as `gr??e`, so the deployed side has lost its non-ASCII text.
            Piece::Text(text) => Self::Text(as_get_template_returns(&text)),
            Piece::Unknown(unknown) => Self::Unknown(unknown.identity.to_string()),
        };
        let field = |(name, field): (&String, _)| {
            Self::Field(as_get_template_returns(name), Self::of(field).into())
        };
        Self::All(match pieces(value) {
            Some(pieces) => pieces.into_iter().map(piece).collect(),
            None => value.items().iter().map(Self::of).chain(value.fields().map(field)).collect(),
        })
    }
}

/// The names that a list of named entries gains and loses, fit to show.
pub struct ListEdits {
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub certain: bool,
}

impl ListEdits {
    /// `list` is the property, and `name` the field that names each of its entries.
    pub fn of(change: &Change, list: &str, name: &str) -> Self {
        let lists = [change.old_properties(), change.new_properties()].map(|side| side.get(list));
        let [old, new] = lists.map(|list| {
            let names = list.items().iter().map(|entry| entry.get(name));
            names.map(|name| (ValueKey::of(name), name)).collect::<IndexMap<_, _>>()
        });
        let edits = [(&new, &old), (&old, &new)].map(|(one, other)| {
            let missing = one.iter().filter(|(key, _)| !other.contains_key(*key));
            missing.map(|(_, name)| *name).collect::<Vec<_>>()
        });
        let certain = lists.iter().all(|list| !matches!(list.kind, Kind::Unknown(_)))
            && edits.iter().flatten().all(|name| name.as_text().is_some());
        let [added, removed] = edits.map(|names| names.iter().map(ToString::to_string).collect());
        Self { added, removed, certain }
    }
}

//! Looks resources up by their values.

use crate::value::compare::{as_get_template_returns, pieces};
use crate::value::{Piece, Value};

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
            // The deployed side has lost its non-ASCII characters.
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

/// The type whose names and data a resource shares: `Table` and `TableV2` are both tables.
pub fn family(resource_type: &str) -> &str {
    match resource_type {
        "AWS::DynamoDB::GlobalTable" => "AWS::DynamoDB::Table",
        other => other,
    }
}

//! `Fn::ToJsonString`: values as compact JSON text, with unknown pieces left in their places.

use serde_json::Value as Json;

use crate::value::functions::{concat, derived_as, encoded, join};
use crate::value::{Kind, Piece, UnknownKind, Value};

pub fn of(value: &Value) -> Value {
    let piece = |piece: &Piece| match piece {
        Piece::Text(text) => {
            let quoted = Json::from(&**text).to_string();
            Value::text(&quoted[1..quoted.len() - 1])
        }
        Piece::Unknown(unknown) => Kind::Unknown(unknown.clone()).into(),
    };
    let text = match &encoded(value).kind {
        Kind::Absent => Value::default(),
        Kind::Text(text) => Value::text(Json::from(&**text).to_string()),
        Kind::List(items) => list(items.iter().map(of)),
        Kind::Map(fields) => map(fields.iter().map(|(key, field)| (key, of(field)))),
        Kind::Partial(pieces) => enclosed("\"", "", pieces.iter().map(piece), "\""),
        Kind::Unknown(unknown) if unknown.is_identifier() => {
            enclosed("\"", "", [value.clone()].into_iter(), "\"")
        }
        Kind::Unknown(_) if value.may_be_absent() => {
            derived_as(UnknownKind::Optional, "Fn::ToJsonString", &[value])
        }
        Kind::Unknown(_) => derived_as(UnknownKind::Opaque, "Fn::ToJsonString", &[value]),
    };
    text.built_from(&[value])
}

/// A JSON list of items that are JSON text already.
pub fn list(items: impl Iterator<Item = Value>) -> Value {
    enclosed("[", ",", items, "]")
}

/// A JSON object of fields that are JSON text already.
pub fn map<'a>(fields: impl Iterator<Item = (&'a String, Value)>) -> Value {
    let member = |(key, field): (&String, Value)| {
        let key = Value::text(format!("{}:", Json::from(key.as_str())));
        match field {
            _ if field.is_absent() => field,
            _ if field.may_be_absent() => {
                derived_as(UnknownKind::Optional, "Fn::ToJsonString", &[&key, &field])
            }
            _ => concat(&[&key, &field]),
        }
    };
    enclosed("{", ",", fields.map(member), "}")
}

fn enclosed(open: &str, between: &str, parts: impl Iterator<Item = Value>, close: &str) -> Value {
    let inside = join(&Value::text(between), &Value::list(parts));
    concat(&[&Value::text(open), &inside, &Value::text(close)])
}

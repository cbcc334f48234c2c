//! Compares a lookup's cached value with its live one.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::Values;
use super::key::Key;
use crate::secrets::Secrets;
use crate::secrets::marker::Marker;
use crate::text::has_word;
use crate::value::Value;

/// The fields that tell a list's items apart: of subnets, subnet groups and Cloud Control results.
const IDENTIFIERS: &[&str] = &["subnetId", "name", "Identifier"];

/// Lists come in whatever order AWS gave, so their order does not count.
pub fn same(cached: &Json, live: &Json) -> bool {
    outline(cached) == outline(live)
}

/// The value for a report: in a fixed order, with items under their ids and secrets marked.
pub fn marked(key: &str, value: &Json, secrets: &Secrets) -> Value {
    marked_sensitive(key, value, &Marker::new(secrets))
}

/// Remembers the sensitive texts of any context entry, a lookup or not.
pub fn remember_secrets(key: &str, value: &Json, secrets: &mut Secrets) {
    let masks = secrets.without_texts();
    let marker = Marker::new(&masks);
    // What a name hides may be a `--context` argument, which cdk can repeat.
    let value = marked_sensitive(key, value, &marker);
    if value.holds_sensitive() {
        secrets.remember_marked(&value);
    }
    secrets.remember_met(marker.into_found());
}

fn marked_sensitive(key: &str, value: &Json, marker: &Marker) -> Value {
    let (value, parsed) = (Value::literal(&outline(value)), Key::parse(key));
    match parsed.as_ref().and_then(Key::parameter_name) {
        _ if marker.is_secret_name(key) => marker.hide(value),
        Some(name) if marker.is_secret_name(name) => marker.hide(value),
        Some(name) => marker.mark_free_form(key, name, value),
        None => marker.mark(key, value),
    }
}

/// Every non-empty string in a value.
pub fn texts(value: &Json) -> BTreeSet<&str> {
    match value {
        Json::String(text) if !text.is_empty() => BTreeSet::from([text.as_str()]),
        Json::Array(items) => items.iter().flat_map(texts).collect(),
        Json::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => BTreeSet::new(),
    }
}

/// The strings of `value` that `other` lacks.
pub fn texts_only_in(value: &Json, other: &Json) -> Vec<String> {
    texts(value).difference(&texts(other)).map(|&text| text.to_owned()).collect()
}

/// Whether one of `wanted` stands in a string of `value`, other than inside a longer word.
pub fn mentions(value: &Json, wanted: &[String]) -> bool {
    texts(value).into_iter().any(|text| wanted.iter().any(|word| has_word(text, word)))
}

fn outline(value: &Json) -> Json {
    match value {
        Json::Array(items) => {
            let mut items: Vec<Json> = items.iter().map(outline).collect();
            items.sort_by_cached_key(Json::to_string);
            IDENTIFIERS.iter().find_map(|field| by_id(&items, field)).unwrap_or(items.into())
        }
        Json::Object(fields) => {
            let mut fields: Values =
                fields.iter().map(|(name, field)| (name.clone(), outline(field))).collect();
            fields.sort_keys();
            fields.into()
        }
        _ => value.clone(),
    }
}

/// The items by their `field`, if each has one of its own.
fn by_id(items: &[Json], field: &str) -> Option<Json> {
    let entry = |item: &Json| Some((item.get(field)?.as_str()?.to_owned(), item.clone()));
    let named: Values = items.iter().map(entry).collect::<Option<_>>()?;
    (!items.is_empty() && named.len() == items.len()).then(|| named.into())
}

//! Marks the parts of an evaluated value that are sensitive by their name or their text.

use serde_json::Value as Json;

use super::placeholders::REFERENCE_START;
use super::secrets::{Secrets, is_arn};
use super::value::{Kind, Piece, Value};

/// The fields that name a variable, and those that hold it, in pairs such as a container's
/// `{Name: DB_PASSWORD, Value: ...}`.
const NAMING_FIELDS: &[&str] =
    &["Name", "Key", "HeaderName", "ParameterName", "ParameterKey", "OptionName", "name"];
const HOLDING_FIELDS: &[&str] =
    &["Value", "Values", "HeaderValue", "ParameterValue", "StringValue", "value"];

impl Secrets {
    /// `address` is that of the resource or stack that holds the value, for the policy's `mask`.
    pub fn conceal(&self, address: &str, value: Value) -> Value {
        if self.is_masked(address) {
            value.concealed()
        } else {
            self.marked(address, &value).unwrap_or(value)
        }
    }

    pub fn hides(&self, address: &str, name: &str) -> bool {
        // A key such as `token.actions.githubusercontent.com:sub` is a policy's condition key.
        (!name.contains(':') && self.is_secret_name(name)) || self.masks_field(address, name)
    }

    /// Like [`Self::hides`], except that a name alone does not hide a switch or an ARN.
    pub fn hides_value(&self, address: &str, name: &str, value: &Value) -> bool {
        self.hides(address, name) && (self.masks_field(address, name) || !is_plain(value))
    }

    fn masks_field(&self, address: &str, name: &str) -> bool {
        self.has_masks() && (self.is_masked(name) || self.is_masked(&format!("{address}/{name}")))
    }

    /// Masks every marked text of a value from now on.
    pub fn remember_marked(&mut self, value: &Value) {
        if let Some(text) = value.as_text().filter(|_| value.sensitive) {
            self.remember(text);
        }
        value.children().for_each(|child| self.remember_marked(child));
    }

    /// Masks the marked texts of these values in messages, such as a failed resource's event.
    pub fn remember_for_messages<'a>(&mut self, values: impl Iterator<Item = &'a Value>) {
        let mut marked = Self::default();
        values.for_each(|value| marked.remember_marked(value));
        self.absorb_for_messages(marked);
    }

    /// `None` when nothing inside needs marking, which spares nearly every value a copy.
    fn marked(&self, address: &str, value: &Value) -> Option<Value> {
        if value.sensitive {
            return None;
        }
        match &value.kind {
            Kind::Map(_) => {
                let names = NAMING_FIELDS.iter().filter_map(|field| value.get(field).as_text());
                value.with_children(|key, field| {
                    let hides = |name: &str| self.hides_value(address, name, field);
                    if hides(key) || (HOLDING_FIELDS.contains(&key) && names.clone().any(hides)) {
                        Some(field.clone().concealed())
                    } else {
                        self.marked(address, field)
                    }
                })
            }
            Kind::List(_) => value.with_children(|_, item| self.marked(address, item)),
            _ => self.text_holds_secret(address, value).then(|| value.clone().concealed()),
        }
    }

    fn text_holds_secret(&self, address: &str, value: &Value) -> bool {
        let remembered = match &value.kind {
            Kind::Text(text) => self.occur_in(text),
            Kind::Partial(pieces) => {
                pieces.iter().any(|piece| matches!(piece, Piece::Text(text) if self.occur_in(text)))
            }
            _ => false,
        };
        remembered
            || embedded_json(value).is_some_and(|json| self.json_holds_secret(address, &json))
    }

    fn json_holds_secret(&self, address: &str, json: &Json) -> bool {
        fn shows_secret(value: &Value) -> bool {
            // A path into a state machine's input, a resource's attribute or a reference is no secret.
            let is_literal =
                |text: &str| !text.starts_with('$') && !text.starts_with(REFERENCE_START);
            (value.sensitive && value.as_text().is_some_and(is_literal))
                || value.children().any(shows_secret)
        }
        self.marked(address, &Value::literal(json)).is_some_and(|marked| shows_secret(&marked))
    }
}

/// Whether it is only switches, ARNs and the identifiers of resources, none of which is a secret.
fn is_plain(value: &Value) -> bool {
    match &value.kind {
        Kind::Text(text) => value.as_truth().is_some() || is_arn(text),
        Kind::Unknown(unknown) => unknown.is_identifier(),
        Kind::Partial(_) => is_arn(&value.to_string()),
        Kind::Absent | Kind::List(_) | Kind::Map(_) => value.children().all(is_plain),
    }
}

/// The JSON map or list that a text holds. Unknown pieces read `${label}`.
pub fn embedded_json(value: &Value) -> Option<Json> {
    let parse = |text: &str| serde_json::from_str(text).ok();
    let opens = |text: &str| text.trim_start().starts_with(['{', '[']);
    match &value.kind {
        Kind::Text(text) if opens(text) => parse(text),
        Kind::Partial(pieces) if matches!(pieces.first(), Some(Piece::Text(text)) if opens(text)) => {
            parse(&pieces.iter().map(Piece::to_string).collect::<String>())
        }
        _ => None,
    }
}

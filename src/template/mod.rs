//! A template: its parsed form, and the evaluation of its intrinsics and conditions.

pub mod evaluate;
mod json_text;
mod order;
pub mod parameter;
pub mod placeholders;
#[cfg(test)]
pub mod tests;
mod yaml;

use std::sync::{LazyLock, OnceLock};

use serde_json::{Map, Value as Json};
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};

/// CloudFormation stops at 1 MB. Transforms expand that, and `diff --template` reads any file.
const LARGEST_TEMPLATE: usize = 16 << 20;

static NO_ENTRIES: LazyLock<Map<String, Json>> = LazyLock::new(Map::new);

/// A template in long form: YAML's short tags are already expanded.
#[derive(Clone, Default)]
pub struct Template {
    /// Private, so that it cannot change under the two answers that are kept below.
    root: Map<String, Json>,
    digest: OnceLock<String>,
    expanded: OnceLock<bool>,
}

impl Template {
    /// Reads JSON or YAML.
    pub fn parse(text: &str) -> Result<Self> {
        if text.len() > LARGEST_TEMPLATE {
            return Err(Error::new(format!(
                "the template is over the limit of {} MB",
                LARGEST_TEMPLATE >> 20
            )));
        }
        let text = text.trim_start_matches('\u{feff}');
        let document = match serde_json::from_str(text) {
            Ok(document) => document,
            Err(as_json) => yaml::parse(text).map_err(|as_yaml| {
                if text.trim_start().starts_with('{') {
                    Error::new(format!("invalid JSON: {as_json}"))
                } else {
                    as_yaml
                }
            })?,
        };
        Self::from_json(document)
    }

    pub fn from_json(document: Json) -> Result<Self> {
        let Json::Object(root) = document else {
            return Err(Error::new("a template is a JSON or YAML map with a Resources section"));
        };
        let malformed = ["Parameters", "Mappings", "Conditions", "Resources", "Outputs"]
            .into_iter()
            .find(|name| {
                root.get(*name).is_some_and(|section| !section.is_object() && !section.is_null())
            });
        match malformed {
            Some(name) => Err(Error::new(format!("the template's {name} section is not a map"))),
            None => Ok(Self { root, ..Self::default() }),
        }
    }

    pub fn root(&self) -> &Map<String, Json> {
        &self.root
    }

    pub fn section(&self, name: &str) -> &Map<String, Json> {
        self.root.get(name).and_then(Json::as_object).unwrap_or(&NO_ENTRIES)
    }

    pub fn resources(&self) -> &Map<String, Json> {
        self.section("Resources")
    }

    /// Whether CloudFormation rewrites it first: for a transform, a macro or a module.
    pub fn needs_expansion(&self) -> bool {
        *self.expanded.get_or_init(|| {
            self.root.contains_key("Transform")
                || self
                    .resources()
                    .values()
                    .any(|resource| resource_type(resource).ends_with("::MODULE"))
                || self.root.values().any(|section| !calls(section, "Fn::Transform").is_empty())
        })
    }

    /// The argument of every call of an intrinsic, evaluated or not.
    pub fn calls(&self, function: &str) -> Vec<&Json> {
        self.root.values().flat_map(|section| calls(section, function)).collect()
    }

    /// A hash that ignores key order and layout.
    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| {
            let mut hasher = Sha256::new();
            hash_fields(&self.root, &mut hasher);
            hex::encode(hasher.finalize())
        })
    }
}

impl std::fmt::Debug for Template {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Template").finish_non_exhaustive()
    }
}

pub fn resource_type(declaration: &Json) -> &str {
    declaration["Type"].as_str().unwrap_or_default()
}

/// The name and argument of an intrinsic call.
pub fn as_call(expression: &Json) -> Option<(&str, &Json)> {
    let fields = expression.as_object().filter(|fields| fields.len() == 1)?;
    let (name, argument) = fields.iter().next()?;
    (name == "Ref" || name.starts_with("Fn::")).then_some((name, argument))
}

/// The argument of every call of `function` inside an expression.
pub fn calls<'a>(expression: &'a Json, function: &str) -> Vec<&'a Json> {
    fn collect<'a>(expression: &'a Json, function: &str, found: &mut Vec<&'a Json>) {
        match expression {
            Json::Array(items) => items.iter().for_each(|item| collect(item, function, found)),
            Json::Object(fields) => {
                for (key, field) in fields {
                    if key == function {
                        found.push(field);
                    }
                    collect(field, function, found);
                }
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    collect(expression, function, &mut found);
    found
}

fn hash_text(text: &str, hasher: &mut Sha256) {
    hasher.update((text.len() as u64).to_le_bytes());
    hasher.update(text);
}

fn hash_fields(fields: &Map<String, Json>, hasher: &mut Sha256) {
    let mut sorted: Vec<_> = fields.iter().collect();
    sorted.sort_unstable_by_key(|(key, _)| *key);
    hasher.update("{");
    for (key, field) in sorted {
        hash_text(key, hasher);
        hash(field, hasher);
    }
    hasher.update("}");
}

fn hash(node: &Json, hasher: &mut Sha256) {
    match node {
        Json::Object(fields) => hash_fields(fields, hasher),
        Json::Array(items) => {
            hasher.update("[");
            items.iter().for_each(|item| hash(item, hasher));
            hasher.update("]");
        }
        Json::Null => hasher.update("~"),
        // `5` hashes as `"5"`: YAML scalars are read as text, and CloudFormation treats both alike.
        Json::String(text) => hash_text(text, hasher),
        Json::Bool(_) | Json::Number(_) => hash_text(&node.to_string(), hasher),
    }
}

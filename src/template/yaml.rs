//! CloudFormation's YAML as JSON. Short tags become long form, and scalars keep their spelling.

use std::collections::HashMap;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Tag};
use serde_json::{Map, Value as Json, json};

use crate::error::{Error, Result};

const DEEPEST_NESTING: usize = 128;
/// What aliases may add to a document, in [`Node::weight`].
const LARGEST_EXPANSION: usize = 32 << 20;
const NODE_WEIGHT: usize = 64;

pub fn parse(text: &str) -> Result<Json> {
    let mut builder = Builder::default();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|cause| invalid(cause.info(), cause.marker()))?;
        builder.accept(event).map_err(|problem| invalid(problem, &span.start))?;
    }
    Ok(builder.document.unwrap_or_default())
}

fn invalid(problem: &str, at: &Marker) -> Error {
    Error::new(format!("invalid YAML at line {} column {}: {problem}", at.line(), at.col() + 1))
}

#[derive(Clone)]
struct Node {
    json: Json,
    /// Roughly its bytes in memory.
    weight: usize,
    height: usize,
}

struct Collection {
    is_map: bool,
    anchor: usize,
    function: Option<String>,
    members: Vec<Node>,
}

#[derive(Default)]
struct Builder {
    open: Vec<Collection>,
    anchors: HashMap<usize, Node>,
    copied: usize,
    document: Option<Json>,
}

impl Builder {
    fn accept(&mut self, event: Event<'_>) -> Result<(), &'static str> {
        match event {
            Event::Scalar(text, style, anchor, tag) => {
                let function = function(tag.as_deref());
                let json = scalar(&text, style == ScalarStyle::Plain && tag.is_none());
                self.add(
                    Node {
                        json: call(function, json),
                        weight: NODE_WEIGHT + text.len(),
                        height: 1,
                    },
                    anchor,
                )
            }
            Event::Alias(anchor) => {
                let node = self
                    .anchors
                    .get(&anchor)
                    .ok_or("an alias stands inside its own anchor")?
                    .clone();
                self.count_copy(&node)?;
                self.add(node, 0)
            }
            Event::SequenceStart(anchor, tag) => self.begin(false, anchor, tag.as_deref()),
            Event::MappingStart(anchor, tag) => self.begin(true, anchor, tag.as_deref()),
            Event::SequenceEnd | Event::MappingEnd => self.end(),
            _ => Ok(()),
        }
    }

    fn begin(
        &mut self,
        is_map: bool,
        anchor: usize,
        tag: Option<&Tag>,
    ) -> Result<(), &'static str> {
        self.check_depth(1)?;
        self.open.push(Collection { is_map, anchor, function: function(tag), members: Vec::new() });
        Ok(())
    }

    fn end(&mut self) -> Result<(), &'static str> {
        let Collection { is_map, anchor, function, members } =
            self.open.pop().ok_or("nothing is open here")?;
        let weight = NODE_WEIGHT + members.iter().map(|member| member.weight).sum::<usize>();
        let height = 1 + members.iter().map(|member| member.height).max().unwrap_or(0);
        let members = members.into_iter().map(|member| member.json);
        let json = if is_map { Json::Object(fields(members)?) } else { members.collect() };
        self.add(Node { json: call(function, json), weight, height }, anchor)
    }

    fn add(&mut self, node: Node, anchor: usize) -> Result<(), &'static str> {
        self.check_depth(node.height)?;
        if anchor != 0 {
            self.count_copy(&node)?;
            self.anchors.insert(anchor, node.clone());
        }
        match self.open.last_mut() {
            Some(parent) => parent.members.push(node),
            None if node.json.is_null() => {}
            None if self.document.is_some() => return Err("a template is one document"),
            None => self.document = Some(node.json),
        }
        Ok(())
    }

    fn check_depth(&self, height: usize) -> Result<(), &'static str> {
        if self.open.len() + height > DEEPEST_NESTING {
            Err("nesting is over the limit of 128 levels")
        } else {
            Ok(())
        }
    }

    fn count_copy(&mut self, node: &Node) -> Result<(), &'static str> {
        self.copied += node.weight;
        if self.copied > LARGEST_EXPANSION {
            Err("aliases expand past the limit of 32 MB")
        } else {
            Ok(())
        }
    }
}

fn fields(mut members: impl Iterator<Item = Json>) -> Result<Map<String, Json>, &'static str> {
    let mut fields = Map::new();
    while let (Some(key), Some(field)) = (members.next(), members.next()) {
        match key {
            Json::String(key) if key == "<<" => merge(&mut fields, field),
            Json::String(key) => drop(fields.insert(key, field)),
            Json::Bool(_) | Json::Null => drop(fields.insert(key.to_string(), field)),
            _ => return Err("a key is not text"),
        }
    }
    Ok(fields)
}

fn merge(fields: &mut Map<String, Json>, source: Json) {
    match source {
        Json::Array(sources) => sources.into_iter().for_each(|source| merge(fields, source)),
        Json::Object(inherited) => {
            for (key, field) in inherited {
                fields.entry(key).or_insert(field);
            }
        }
        _ => {}
    }
}

/// Numbers stay text: engine version `1.10` and account `012345678901` would not survive as numbers.
fn scalar(text: &str, plain: bool) -> Json {
    match text {
        "" | "~" | "null" | "Null" | "NULL" if plain => Json::Null,
        "true" | "True" | "TRUE" if plain => true.into(),
        "false" | "False" | "FALSE" if plain => false.into(),
        _ => text.into(),
    }
}

fn function(tag: Option<&Tag>) -> Option<String> {
    let name = &tag.filter(|tag| tag.handle == "!")?.suffix;
    Some(if name == "Ref" || name == "Condition" { name.clone() } else { format!("Fn::{name}") })
}

fn call(function: Option<String>, argument: Json) -> Json {
    let Some(function) = function else { return argument };
    match argument.as_str().and_then(|text| text.split_once('.')) {
        Some((resource, attribute)) if function == "Fn::GetAtt" => {
            json!({ function: [resource, attribute] })
        }
        _ => json!({ function: argument }),
    }
}

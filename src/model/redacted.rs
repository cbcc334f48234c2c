//! Values that are fit to show, and that know which of their parts are unknown or masked.
//!
//! Nothing here holds a secret, so a plan can be printed whole.

use std::fmt;
use std::ops::{Deref, Range};

use indexmap::IndexMap;
use serde_json::Value as Json;

use crate::value::mask::MASK;
use crate::value::{Kind, Piece, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Redacted {
    Text(RedactedText),
    List(Vec<Self>),
    Map(Box<IndexMap<String, Self>>),
}

/// A text such as `arn:${Bucket}/(sensitive)`. Two are equal if they read the same.
#[derive(Clone, Default)]
pub struct RedactedText {
    shown: String,
    /// The byte ranges of `shown` that stand for something else, in order.
    gaps: Vec<(Range<usize>, Part)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Known,
    /// Known only after deploy. It reads like `${Queue.Arn}`.
    Unknown,
    Masked,
}

impl Redacted {
    pub fn masked() -> Self {
        Self::Text(RedactedText::masked())
    }

    pub fn as_text(&self) -> Option<&RedactedText> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.as_text().map(Deref::deref)
    }

    /// Whether the whole value is one mask.
    pub fn is_hidden(&self) -> bool {
        self.as_text().is_some_and(|text| text.has_mask() && **text == *MASK)
    }

    pub fn has_mask(&self) -> bool {
        match self {
            Self::Text(text) => text.has_mask(),
            Self::List(items) => items.iter().any(Self::has_mask),
            Self::Map(fields) => fields.values().any(Self::has_mask),
        }
    }

    /// Masks more of each text. `redact` gives a text with masks in the place of its secrets.
    pub fn redact(&mut self, redact: impl Fn(&str) -> String) {
        self.edit_texts(&|text| {
            let redacted = redact(text);
            if redacted != **text {
                let gaps = text.parts().filter(|(_, part)| *part != Part::Known);
                let gaps: Vec<_> = gaps.chain([(MASK, Part::Masked)]).collect();
                *text = RedactedText::from(redacted).with_gaps(&gaps);
            }
        });
    }

    /// For a value that was parsed out of the JSON in `source`. Parsing turns the unknown parts
    /// into plain text, and this marks them again.
    pub fn mark_unknowns_of(&mut self, source: &Value) {
        let labels = unknown_labels(source);
        let gaps: Vec<_> = labels.iter().map(|label| (label.as_str(), Part::Unknown)).collect();
        self.edit_texts(&|text| *text = text.with_gaps(&gaps));
    }

    fn edit_texts(&mut self, edit: &impl Fn(&mut RedactedText)) {
        match self {
            Self::Text(text) => edit(text),
            Self::List(items) => items.iter_mut().for_each(|item| item.edit_texts(edit)),
            Self::Map(fields) => fields.values_mut().for_each(|field| field.edit_texts(edit)),
        }
    }

    pub fn to_json(&self) -> Json {
        match self {
            Self::Text(text) => text.shown.clone().into(),
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(fields) => fields.iter().map(|(key, it)| (key, it.to_json())).collect(),
        }
    }

    /// A text as it is, and a list or a map as compact JSON.
    pub fn to_text(&self) -> RedactedText {
        self.as_text().cloned().unwrap_or_else(|| {
            let mut json = RedactedText::default();
            self.write_json(&mut json);
            json
        })
    }

    fn write_json(&self, json: &mut RedactedText) {
        let comma = |index: usize| if index == 0 { "" } else { "," };
        match self {
            Self::Text(text) => {
                json.push("\"", Part::Known);
                for (piece, part) in text.parts() {
                    let quoted = Json::from(piece).to_string();
                    json.push(&quoted[1..quoted.len() - 1], part);
                }
                json.push("\"", Part::Known);
            }
            Self::List(items) => {
                json.push("[", Part::Known);
                for (index, item) in items.iter().enumerate() {
                    json.push(comma(index), Part::Known);
                    item.write_json(json);
                }
                json.push("]", Part::Known);
            }
            Self::Map(fields) => {
                json.push("{", Part::Known);
                for (index, (key, field)) in fields.iter().enumerate() {
                    json.push(&format!("{}{}:", comma(index), Json::from(&**key)), Part::Known);
                    field.write_json(json);
                }
                json.push("}", Part::Known);
            }
        }
    }
}

impl RedactedText {
    pub fn masked() -> Self {
        Self::from_iter([(MASK, Part::Masked)])
    }

    pub fn push(&mut self, piece: &str, part: Part) {
        let start = self.shown.len();
        self.shown += piece;
        self.gaps.extend((part != Part::Known).then_some((start..self.shown.len(), part)));
    }

    /// Known parts, which may be empty, alternate with the others, and come first and last.
    pub fn parts(&self) -> impl Iterator<Item = (&str, Part)> {
        let mut start = 0;
        let pairs = self.gaps.iter().flat_map(move |(gap, part)| {
            let known = &self.shown[std::mem::replace(&mut start, gap.end)..gap.start];
            [(known, Part::Known), (&self.shown[gap.clone()], *part)]
        });
        let rest = self.gaps.last().map_or(0, |(gap, _)| gap.end);
        pairs.chain([(&self.shown[rest..], Part::Known)])
    }

    pub fn has_mask(&self) -> bool {
        self.gaps.iter().any(|(_, part)| *part == Part::Masked)
    }

    /// The same text, in whose known parts each of these pieces is marked as such a part.
    #[must_use]
    pub fn with_gaps(&self, gaps: &[(&str, Part)]) -> Self {
        gaps.iter().fold(self.clone(), |text, &(gap, gap_part)| {
            let mut marked = Self::default();
            for (mut piece, part) in text.parts() {
                while let Some((known, rest)) =
                    piece.split_once(gap).filter(|_| part == Part::Known)
                {
                    marked.push(known, Part::Known);
                    marked.push(gap, gap_part);
                    piece = rest;
                }
                marked.push(piece, part);
            }
            marked
        })
    }
}

fn unknown_labels(value: &Value) -> Vec<String> {
    let Kind::Partial(pieces) = &value.kind else { return Vec::new() };
    let unknowns = pieces.iter().filter(|piece| matches!(piece, Piece::Unknown(_)));
    Vec::from_iter(unknowns.map(Piece::to_string).collect::<indexmap::IndexSet<_>>())
}

impl From<&Value> for Redacted {
    fn from(value: &Value) -> Self {
        // A mask keeps only its shown text, so the parts are found in that.
        if let Some(mask) = value.mask.as_ref().filter(|_| !value.sensitive) {
            let mut text = Self::from(mask.shown.as_str());
            text.mark_unknowns_of(value);
            return text.to_text().with_gaps(&[(MASK, Part::Masked)]).into();
        }
        match &value.kind {
            Kind::Absent => "null".into(),
            _ if value.sensitive => Self::masked(),
            Kind::Text(text) => (&**text).into(),
            Kind::List(items) => Self::List(items.iter().map(Self::from).collect()),
            Kind::Map(fields) => Self::Map(Box::new(
                fields.iter().map(|(key, field)| (key.clone(), field.into())).collect(),
            )),
            Kind::Unknown(unknown) => {
                Self::Text([(unknown.to_string(), Part::Unknown)].into_iter().collect())
            }
            Kind::Partial(pieces) => {
                let part = |piece: &Piece| match piece {
                    Piece::Text(text) => (text.to_string(), Part::Known),
                    Piece::Unknown(unknown) => (unknown.to_string(), Part::Unknown),
                };
                Self::Text(pieces.iter().map(part).collect())
            }
        }
    }
}

impl From<&Value> for RedactedText {
    fn from(value: &Value) -> Self {
        Redacted::from(value).to_text()
    }
}

impl From<RedactedText> for Redacted {
    fn from(text: RedactedText) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Redacted {
    fn from(known: &str) -> Self {
        Self::Text(known.into())
    }
}

impl From<String> for RedactedText {
    fn from(known: String) -> Self {
        Self { shown: known, gaps: Vec::new() }
    }
}

impl From<&str> for RedactedText {
    fn from(known: &str) -> Self {
        known.to_owned().into()
    }
}

impl<T: AsRef<str>> FromIterator<(T, Part)> for RedactedText {
    fn from_iter<I: IntoIterator<Item = (T, Part)>>(parts: I) -> Self {
        let mut text = Self::default();
        parts.into_iter().for_each(|(piece, part)| text.push(piece.as_ref(), part));
        text
    }
}

impl Deref for RedactedText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.shown
    }
}

impl PartialEq for RedactedText {
    fn eq(&self, other: &Self) -> bool {
        self.shown == other.shown
    }
}

impl fmt::Display for RedactedText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

impl fmt::Debug for RedactedText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.shown, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::UnknownKind;

    fn gaps(text: &RedactedText) -> Vec<(&str, Part)> {
        text.parts().filter(|(_, part)| *part != Part::Known).collect()
    }

    #[test]
    fn a_value_reads_as_it_is_shown_and_keeps_its_gaps() {
        let queue = match Value::unknown("q", "Queue", UnknownKind::Opaque).kind {
            Kind::Unknown(unknown) => unknown,
            _ => unreachable!(),
        };
        let pieces = [Piece::Text("key=hunter2 \"".into()), Piece::Unknown(queue)];
        let partial = Value::from(Kind::Partial(pieces.into()));
        let items = [
            partial.clone(),
            partial.masking_parts(&["hunter2"]),
            Value::text("${aws:username} (sensitive)"),
            Value::text("canary").marked_sensitive(),
        ];
        let value = Value::map([("a\n".into(), Value::list(items)), ("b".into(), Value::list([]))]);
        assert_eq!(Redacted::from(&value).to_json(), value.shown());
        let text = RedactedText::from(&value);
        assert_eq!(*text, value.to_string());
        let (unknown, masked) = (("${Queue}", Part::Unknown), (MASK, Part::Masked));
        assert_eq!(gaps(&text), [unknown, masked, unknown, masked]);
    }
}

//! The parts of a text that are not shown. A mask only changes how a value reads, and no decision.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::{Kind, Piece, Value};
use crate::text::stands_alone;

pub const MASK: &str = "(sensitive)";

/// Shorter secrets turn up inside unrelated words, so they are only masked where they stand alone.
pub const SHORTEST_EMBEDDED: usize = 6;

/// Stands for an unknown piece while a text is searched. Unicode reserves it for such use.
pub const UNKNOWN: char = '\u{fdd1}';

/// Byte ranges, in any order. They may overlap.
pub type Spans = Vec<Range<usize>>;

pub struct Mask {
    pub shown: String,
    /// The real texts behind it.
    pub parts: Vec<String>,
}

impl Value {
    /// A text with [`UNKNOWN`] for each unknown piece. `None` for any other kind of value.
    pub fn spelled(&self) -> Option<Cow<'_, str>> {
        let spell = |piece: &Piece| match piece {
            Piece::Text(text) => text.to_string(),
            Piece::Unknown(_) => UNKNOWN.to_string(),
        };
        match &self.kind {
            Kind::Text(text) => Some(Cow::Borrowed(text)),
            Kind::Partial(pieces) => Some(pieces.iter().map(spell).collect()),
            _ => None,
        }
    }

    /// Whether nothing of it is shown.
    pub fn is_hidden(&self) -> bool {
        self.sensitive || self.mask.as_ref().is_some_and(|mask| mask.shown == MASK)
    }

    /// Whether it is, or holds, a value of which nothing is shown.
    pub fn holds_hidden(&self) -> bool {
        self.is_hidden() || self.children().any(Self::holds_hidden)
    }

    /// Whether anything in it is not shown.
    pub fn holds_masked(&self) -> bool {
        self.sensitive || self.mask.is_some() || self.children().any(Self::holds_masked)
    }

    /// The texts behind the masks of this value and of all inside it.
    pub fn masked_parts<'a>(&'a self, parts: &mut Vec<&'a str>) {
        parts.extend(self.mask.iter().flat_map(|mask| &mask.parts).map(String::as_str));
        self.children().for_each(|child| child.masked_parts(parts));
    }

    /// The same, and all of each sensitive text.
    pub fn hidden_texts<'a>(&'a self, texts: &mut Vec<&'a str>) {
        texts.extend(self.as_text().filter(|_| self.sensitive));
        texts.extend(self.mask.iter().flat_map(|mask| &mask.parts).map(String::as_str));
        self.children().for_each(|child| child.hidden_texts(texts));
    }

    /// For a piece of a masked text, which is only compared and shown.
    #[must_use]
    pub fn shown_as(self, shown: &str) -> Self {
        Self { mask: Some(Arc::new(Mask { shown: shown.to_owned(), parts: Vec::new() })), ..self }
    }

    /// Also hides these spans of [`Self::spelled`]. Unknown pieces stay in sight.
    #[must_use]
    pub fn masking(&self, mut spans: Spans) -> Self {
        let Some(text) = self.spelled().filter(|_| !spans.is_empty()) else { return self.clone() };
        for part in self.mask.iter().flat_map(|mask| &mask.parts) {
            spans.extend(occurrences(&text, part));
        }
        let mut parts = Vec::new();
        let mut shown = replaced(&text, spans, |hidden| {
            let known = hidden.split(UNKNOWN).map(|part| {
                parts.extend((!part.is_empty()).then(|| part.to_owned()));
                if part.is_empty() { "" } else { MASK }
            });
            known.collect::<Vec<_>>().join(&UNKNOWN.to_string())
        });
        if let Kind::Partial(pieces) = &self.kind {
            let mut labels = pieces.iter().filter(|piece| matches!(piece, Piece::Unknown(_)));
            let mut label = || labels.next().map(Piece::to_string).unwrap_or_default();
            shown = shown.split(UNKNOWN).map(|known| known.to_owned() + &label()).collect();
        }
        parts.sort();
        parts.dedup();
        Self { mask: (!parts.is_empty()).then(|| Arc::new(Mask { shown, parts })), ..self.clone() }
    }

    /// Hides these texts in it. If one was cut up or encoded on its way here, all is hidden.
    #[must_use]
    pub fn masking_parts(self, parts: &[&str]) -> Self {
        fn search(value: &Value, parts: &[&str], found: &mut [bool]) -> Option<Value> {
            let Some(text) = value.spelled() else {
                return value.with_children(|_, child| search(child, parts, found));
            };
            let mut spans = Spans::new();
            for (part, found) in parts.iter().zip(found) {
                *found |= text.contains(part);
                let alone = occurrences(&text, part).count() > 0;
                let all = text.match_indices(part).map(|(at, _)| at..at + part.len());
                if alone { spans.extend(occurrences(&text, part)) } else { spans.extend(all) }
            }
            Some(value.masking(spans))
        }
        if parts.is_empty() {
            return self;
        }
        let mut found = vec![false; parts.len()];
        let masked = search(&self, parts, &mut found);
        masked.filter(|_| !found.contains(&false)).unwrap_or_else(|| self.marked_sensitive())
    }
}

/// `text` with each run of spans replaced by what `by` makes of it.
pub fn replaced(text: &str, mut spans: Spans, mut by: impl FnMut(&str) -> String) -> String {
    spans.retain(|span| !span.is_empty());
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|later, first| {
        let touches = later.start <= first.end;
        first.end = if touches { first.end.max(later.end) } else { first.end };
        touches
    });
    let (mut result, mut rest) = (String::new(), 0);
    for span in spans {
        result += &text[rest..span.start];
        rest = span.end;
        result += &by(&text[span]);
    }
    result + &text[rest..]
}

/// Where `part`, which must be a slice of `text`, lies in it.
pub fn span_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

fn occurrences<'a>(text: &'a str, part: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let spans = text.match_indices(part).map(|(at, _)| at..at + part.len());
    spans.filter(|span| is_occurrence(text, span))
}

/// Whether a secret's text at this place is the secret, and no part of an unrelated word.
pub fn is_occurrence(text: &str, span: &Range<usize>) -> bool {
    span.len() >= SHORTEST_EMBEDDED || stands_alone(&text[..span.start], &text[span.end..])
}

//! The intrinsics that only compute: values in, value out.
//!
//! Each result carries its arguments' sensitivity and causes. What cannot be computed is an
//! unknown whose identity is the call, so that the same call on the same values is provably equal.

use std::borrow::Cow;
use std::hash::Hash;

use base64::prelude::{BASE64_STANDARD, Engine};
use ipnet::IpNet;
use sha2::{Digest, Sha256};

use super::compare::pieces;
use super::{Kind, Piece, Unknown, UnknownKind, Value};

const BASE64: &str = "Fn::Base64";
const MOST_CIDRS: usize = 256;
/// A list takes far more memory than the text that it was split from. Longer ones stay unknown.
const MOST_ITEMS: usize = 100_000;

pub fn derived(function: &str, arguments: &[&Value]) -> Value {
    derived_as(UnknownKind::Opaque, function, arguments)
}

pub fn derived_as(kind: UnknownKind, function: &str, arguments: &[&Value]) -> Value {
    let mut hasher = DigestHasher(Sha256::new());
    function.hash(&mut hasher);
    arguments.iter().for_each(|argument| argument.hash_content(&mut hasher));
    let label = match arguments.iter().find_map(|argument| first_unknown(argument)) {
        Some(unknown) if unknown.label.starts_with("Fn::") => unknown.label.to_string(),
        Some(unknown) => format!("{function} of {}", unknown.label),
        None => function.to_owned(),
    };
    Value::unknown(hex::encode(hasher.0.finalize()), label, kind).built_from(arguments)
}

pub fn concat(parts: &[&Value]) -> Value {
    let mut joined: Vec<Piece> = Vec::new();
    let mut text = String::new();
    for part in parts {
        let Some(pieces) = pieces(&encoded(part)) else { return derived("Fn::Join", parts) };
        for piece in pieces {
            match piece {
                Piece::Text(more) => text += &more,
                unknown @ Piece::Unknown(_) => {
                    joined.extend(
                        (!text.is_empty()).then(|| Piece::Text(std::mem::take(&mut text).into())),
                    );
                    joined.push(unknown);
                }
            }
        }
    }
    joined.extend((!text.is_empty()).then(|| Piece::Text(text.into())));
    from_pieces(joined).built_from(parts)
}

pub fn join(delimiter: &Value, list: &Value) -> Value {
    let Kind::List(items) = &list.kind else { return derived("Fn::Join", &[delimiter, list]) };
    // A missing item takes its delimiter with it.
    if items.iter().any(Value::may_be_absent) && delimiter.as_text() != Some("") {
        return derived("Fn::Join", &[delimiter, list]);
    }
    let parts: Vec<_> = items.iter().flat_map(|item| [delimiter, item]).skip(1).collect();
    concat(&parts).built_from(&[delimiter, list])
}

pub fn split(delimiter: &Value, source: &Value) -> Value {
    let arguments = [delimiter, source];
    let separator = delimiter.as_text().filter(|separator| !separator.is_empty());
    let (Some(separator), Some(pieces)) = (separator, pieces(&encoded(source))) else {
        return derived("Fn::Split", &arguments);
    };
    let mut items = vec![Vec::new()];
    for piece in pieces {
        match piece {
            Piece::Text(text) => {
                for (index, part) in text.split(separator).enumerate() {
                    if items.len() > MOST_ITEMS {
                        return derived("Fn::Split", &arguments);
                    }
                    items.extend((index > 0).then(Vec::new));
                    push_last(&mut items, (!part.is_empty()).then(|| Piece::Text(part.into())));
                }
            }
            // cdk passes lists of ids between stacks joined by these, which no id holds.
            Piece::Unknown(unknown)
                if unknown.is_identifier() && matches!(separator, "," | "||") =>
            {
                push_last(&mut items, Some(Piece::Unknown(unknown)));
            }
            Piece::Unknown(_) => return derived("Fn::Split", &arguments),
        }
    }
    Value::list(items.into_iter().map(from_pieces)).built_from(&arguments)
}

/// A list parameter's value: split at commas, each item trimmed.
pub fn comma_list(source: &Value) -> Value {
    match source.as_text().filter(|text| text.split(',').nth(MOST_ITEMS).is_none()) {
        Some(text) => {
            Value::list(text.split(',').map(|item| Value::text(item.trim()))).built_from(&[source])
        }
        None => split(&Value::text(","), source),
    }
}

pub fn select(index: &Value, list: &Value) -> Value {
    let position = index.as_text().and_then(|text| text.parse::<usize>().ok());
    match position.and_then(|position| list.items().get(..=position)) {
        Some([earlier @ .., item]) if !earlier.iter().any(Value::may_be_absent) => {
            item.clone().because(&list.causes).built_from(&[index])
        }
        _ => derived("Fn::Select", &[index, list]),
    }
}

pub fn length(list: &Value) -> Value {
    match &list.kind {
        Kind::List(items) if !items.iter().any(Value::may_be_absent) => {
            Value::text(items.len().to_string()).built_from(&[list])
        }
        _ => derived("Fn::Length", &[list]),
    }
}

pub fn cidr(block: &Value, count: &Value, host_bits: &Value) -> Value {
    let subnets = || {
        let block: IpNet = block.as_text()?.parse().ok()?;
        let count = count.as_text()?.parse().ok().filter(|count| *count <= MOST_CIDRS)?;
        let prefix = block.max_prefix_len().checked_sub(host_bits.as_text()?.parse().ok()?)?;
        Some(Value::list(
            block.subnets(prefix).ok()?.take(count).map(|subnet| Value::text(subnet.to_string())),
        ))
    };
    let arguments = [block, count, host_bits];
    subnets()
        .map_or_else(|| derived("Fn::Cidr", &arguments), |subnets| subnets.built_from(&arguments))
}

/// Leaves the text readable behind a marker, so that user data is compared and shown as a script.
pub fn base64(source: &Value) -> Value {
    let Some(inner) = pieces(&encoded(source)) else { return derived(BASE64, &[source]) };
    let marker = Piece::Unknown(Unknown::new(BASE64.into(), "Base64".into(), UnknownKind::Opaque));
    Value::from(Kind::Partial([marker].into_iter().chain(inner).collect())).built_from(&[source])
}

/// What [`base64`] stands for. Any other value is returned as it is.
pub fn encoded(value: &Value) -> Cow<'_, Value> {
    match &value.kind {
        Kind::Partial(pieces) if is_base64(pieces) => Cow::Owned(match &pieces[1..] {
            [Piece::Text(text)] => {
                Value::text(BASE64_STANDARD.encode(text.as_bytes())).built_from(&[value])
            }
            _ => derived(BASE64, &[value]),
        }),
        _ => Cow::Borrowed(value),
    }
}

pub fn is_base64(pieces: &[Piece]) -> bool {
    matches!(pieces.first(), Some(Piece::Unknown(marker)) if &*marker.identity == BASE64)
}

fn push_last(items: &mut [Vec<Piece>], piece: Option<Piece>) {
    if let Some(last) = items.last_mut() {
        last.extend(piece);
    }
}

fn from_pieces(pieces: Vec<Piece>) -> Value {
    match &pieces[..] {
        [] => Value::text(""),
        [Piece::Text(text)] => Value::text(text.clone()),
        [Piece::Unknown(unknown)] => Kind::Unknown(unknown.clone()).into(),
        _ => Kind::Partial(pieces.into()).into(),
    }
}

fn first_unknown(value: &Value) -> Option<&Unknown> {
    match &value.kind {
        Kind::Unknown(unknown) => Some(unknown),
        Kind::Partial(pieces) => pieces.iter().find_map(|piece| match piece {
            Piece::Unknown(unknown) => Some(&**unknown),
            Piece::Text(_) => None,
        }),
        _ => value.children().find_map(first_unknown),
    }
}

/// Equal identities are taken as proof, so they need more than a 64-bit hash.
struct DigestHasher(Sha256);

impl std::hash::Hasher for DigestHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finalize().iter().take(8).fold(0, |hash, byte| hash << 8 | u64::from(*byte))
    }
}

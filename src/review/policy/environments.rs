//! The `account` and `region` of a rule. One that cannot exist would switch its rule off unnoticed.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::pattern::Pattern;

#[rustfmt::skip]
const DIRECTIONS: &[&str] = &[
    "central", "east", "north", "northeast", "northwest", "south", "southeast", "southwest", "west",
];

pub const NO_ACCOUNT: &str = "is no account number";
pub const NO_REGION: &str = "is no region";

pub fn account<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Pattern>, D::Error> {
    checked(value, NO_ACCOUNT, |text| {
        let digits = text.chars().filter(char::is_ascii_digit).count();
        match text.split_once('[') {
            // A class such as `[0-4]` holds a dash.
            Some((start, _)) => start.chars().all(|c| c.is_ascii_digit() || "*?".contains(c)),
            None if text.contains('*') => {
                digits <= 12 && digits + text.matches(['*', '?']).count() == text.len()
            }
            None => text.len() == 12 && digits + text.matches('?').count() == 12,
        }
    })
}

pub fn region<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Pattern>, D::Error> {
    checked(value, NO_REGION, |text| {
        // AWS adds regions, but a number of two digits is far more likely a slip of the finger.
        let is_number = |text: &str| matches!(text.as_bytes(), [b'1'..=b'9']);
        let is_spelled = text
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-*?[]!".contains(c));
        let is_shaped = matches!(text.split('-').collect::<Vec<_>>()[..],
            [_, .., direction, number] if DIRECTIONS.contains(&direction) && is_number(number));
        is_spelled && (is_shaped || text.contains(['*', '?', '[']))
    })
}

fn checked<'de, D: Deserializer<'de>>(
    value: D,
    complaint: &str,
    can_exist: fn(&str) -> bool,
) -> Result<Option<Pattern>, D::Error> {
    let pattern = Pattern::deserialize(value)?;
    match pattern.alternatives().into_iter().find(|text| !can_exist(text)) {
        Some(text) => Err(D::Error::custom(format!("`{text}` {complaint}"))),
        None => Ok(Some(pattern)),
    }
}

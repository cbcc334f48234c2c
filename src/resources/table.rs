//! Reads `resources.txt`, whose header explains it. A line is parsed when its type is first used.

use std::sync::{LazyLock, OnceLock};

#[derive(Default)]
pub(super) struct Facts {
    pub stateful: bool,
    pub taggable: bool,
    pub replacing: Vec<&'static str>,
    pub conditional: Vec<&'static str>,
    pub name: Option<&'static str>,
    pub echoes: Vec<&'static str>,
    pub reviews: Vec<Scrutiny>,
}

/// Something that cdk reviews for permissions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scrutiny {
    /// `None` for the resource as a whole.
    pub property: Option<&'static str>,
    /// cdk's scrutiny type, such as `InlineResourcePolicy`.
    pub kind: &'static str,
}

struct Line {
    resource_type: &'static str,
    text: &'static str,
    facts: OnceLock<Box<Facts>>,
}

/// Sorted by type.
static LINES: LazyLock<Vec<Line>> = LazyLock::new(|| {
    let lines = include_str!("resources.txt").lines().filter(|line| !line.starts_with('#'));
    lines
        .map(|line| line.split_once(' ').unwrap_or((line, "")))
        .map(|(resource_type, text)| Line { resource_type, text, facts: OnceLock::new() })
        .collect()
});

static NO_FACTS: LazyLock<Facts> = LazyLock::new(Facts::default);

pub(super) fn has(resource_type: &str) -> bool {
    line(resource_type).is_some()
}

/// Empty for a type that is not in the table.
pub(super) fn facts(resource_type: &str) -> &'static Facts {
    match line(resource_type) {
        Some(line) => line.facts.get_or_init(|| Box::new(parse(line.text))),
        None => &NO_FACTS,
    }
}

#[cfg(test)]
pub(super) fn types() -> impl Iterator<Item = &'static str> {
    LINES.iter().map(|line| line.resource_type)
}

fn line(resource_type: &str) -> Option<&'static Line> {
    let index = LINES.binary_search_by_key(&resource_type, |line| line.resource_type).ok()?;
    LINES.get(index)
}

fn parse(text: &'static str) -> Facts {
    let words = || text.split(' ');
    let after = |prefix: &'static str| words().filter_map(move |word| word.strip_prefix(prefix));
    Facts {
        stateful: words().any(|word| word == "stateful"),
        taggable: words().any(|word| word == "taggable"),
        replacing: after("!").collect(),
        conditional: after("?").collect(),
        name: after("name=").next(),
        echoes: after("echo=").collect(),
        reviews: after("review=")
            .map(|review| match review.split_once(':') {
                Some((property, kind)) => Scrutiny { property: Some(property), kind },
                None => Scrutiny { property: None, kind: review },
            })
            .collect(),
    }
}

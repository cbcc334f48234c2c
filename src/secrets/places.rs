//! The table of free-form places.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::resources::is_custom;

const TABLE: &str = include_str!("places.txt");
/// The key that stands for all of a resource's properties.
pub const EVERY_PROPERTY: &str = "*";

struct Place {
    resource_type: Option<&'static str>,
    parent: Option<&'static str>,
    is_free_form: bool,
}

static BY_KEY: LazyLock<HashMap<&str, Vec<Place>>> = LazyLock::new(|| {
    let mut by_key = HashMap::<_, Vec<_>>::new();
    for line in TABLE.lines().filter(|line| !line.starts_with('#')) {
        let (resource_type, places) = qualified(line, ": ");
        for place in places.split_whitespace() {
            let (parent, key) = qualified(place.trim_start_matches('!'), ".");
            let is_free_form = !place.starts_with('!');
            by_key.entry(key).or_default().push(Place { resource_type, parent, is_free_form });
        }
    }
    by_key
});

/// Whether what stands under `key` is free-form. `None` leaves it as its parent is.
pub fn is_free_form(resource_type: &str, parent: &str, key: &str) -> Option<bool> {
    let is_of_type = |it: &str| it == resource_type || (it == "Custom" && is_custom(resource_type));
    let applies = |place: &&Place| {
        place.parent.is_none_or(|it| it == parent) && place.resource_type.is_none_or(is_of_type)
    };
    BY_KEY.get(key)?.iter().find(applies).map(|place| place.is_free_form)
}

fn qualified<'a>(text: &'a str, separator: &str) -> (Option<&'a str>, &'a str) {
    text.split_once(separator).map_or((None, text), |(qualifier, rest)| (Some(qualifier), rest))
}

#[cfg(test)]
#[test]
fn every_type_in_the_table_exists() {
    for name in BY_KEY.values().flatten().filter_map(|place| place.resource_type) {
        assert!(name == "Custom" || crate::resources::is_known(name), "{name}");
    }
}

//! Which keys hold free-form text, such as a script, in which any word may be a secret.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::resources::TypeInfo;

/// Each key of `free_form.txt`, with the parents under which it counts. `None` is any parent.
static PARENTS: LazyLock<HashMap<&str, Vec<Option<&str>>>> = LazyLock::new(|| {
    let mut parents = HashMap::<_, Vec<_>>::new();
    let lines = include_str!("free_form.txt").lines().filter(|line| !line.starts_with('#'));
    for word in lines.flat_map(str::split_whitespace) {
        let (parent, key) = word.split_once('.').map_or((None, word), |it| (Some(it.0), it.1));
        parents.entry(key).or_default().push(parent);
    }
    parents
});

/// Whether what stands under `key` is free-form. `None` leaves it as its parent is.
pub fn is_free_form(resource: Option<&TypeInfo>, parent: &str, key: &str) -> Option<bool> {
    resource.and_then(|it| it.is_free_form(key)).or_else(|| {
        PARENTS.get(key)?.iter().any(|it| it.is_none_or(|it| it == parent)).then_some(true)
    })
}

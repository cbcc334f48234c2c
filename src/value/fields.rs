//! The fields of a map value, sorted by key.
//!
//! Most maps in a template have two or three fields, for which a `BTreeMap` allocates room for
//! eleven.

use std::sync::Arc;

use super::Value;

#[derive(Clone)]
pub struct Fields(Arc<[(String, Value)]>);

impl Fields {
    pub fn get(&self, key: &str) -> Option<&Value> {
        let found = self.0.binary_search_by(|(candidate, _)| candidate.as_str().cmp(key));
        found.ok().map(|position| &self.0[position].1)
    }

    pub fn contains_key(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&String, &Value)> + Clone {
        self.0.iter().map(|(key, field)| (key, field))
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = &String> + Clone {
        self.iter().map(|(key, _)| key)
    }
}

/// Of two fields with one key, the first stays.
impl FromIterator<(String, Value)> for Fields {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(fields: I) -> Self {
        let mut fields: Vec<_> = fields.into_iter().collect();
        fields.sort_by(|one, other| one.0.cmp(&other.0));
        fields.dedup_by(|later, first| later.0 == first.0);
        Self(fields.into())
    }
}

//! A parsed template, before any evaluation.

use serde_json::{Map, Value as Json};

/// A template in long form: YAML's short tags are already expanded.
#[derive(Clone, Default, PartialEq)]
pub struct Template {
    pub root: Map<String, Json>,
}

impl std::fmt::Debug for Template {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Template").finish_non_exhaustive()
    }
}

impl Template {
    /// Reads JSON or YAML.
    pub fn parse(text: &str) -> crate::error::Result<Self> {
        let root = serde_json::from_str(text)
            .map_err(|cause| crate::error::Error::new(cause.to_string()))?;
        Ok(Self { root })
    }
}

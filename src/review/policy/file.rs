//! One `cdkx.toml` as written. The comments on its fields are the schema's descriptions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::pattern::Pattern;
use super::rule::Rule;
use crate::model::desired::PreviousParameters;

/// The policy of cdkx. Every key is optional, and the last matching entry wins.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "cdkx.toml")]
pub struct File {
    /// Act as if `--safe` were always given.
    #[schemars(with = "Option<bool>")]
    pub safe: Option<Spanned<bool>>,
    /// What becomes of the parameter values that a stack was deployed with.
    #[schemars(with = "Option<PreviousParameters>")]
    pub previous_parameters: Option<Spanned<PreviousParameters>>,
    /// What to do when a cached lookup no longer matches the account.
    #[schemars(with = "Option<StaleContext>")]
    pub stale_context: Option<Spanned<StaleContext>>,
    /// More resource types that hold data.
    #[serde(default)]
    pub stateful: Vec<Pattern>,
    /// More names and addresses whose values are never shown.
    #[serde(default)]
    pub mask: Vec<Pattern>,
    /// `stale-context` for some keys.
    #[serde(default)]
    #[schemars(with = "Vec<ContextRule>")]
    pub context: Vec<Spanned<ContextRule>>,
    /// `previous-parameters` for some parameters.
    #[serde(default)]
    #[schemars(with = "Vec<ParameterRule>")]
    pub parameter: Vec<Spanned<ParameterRule>>,
    /// The verdict for the findings that match every selector given.
    #[serde(default)]
    #[schemars(with = "Vec<Rule>")]
    pub rule: Vec<Spanned<Rule>>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ContextRule {
    /// The context key. Here `*` crosses `/`. Left out, every key.
    pub key: Option<Pattern>,
    pub stale: StaleContext,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ParameterRule {
    /// The stack, by its id, its CloudFormation name or its stage. Left out, every stack.
    pub stack: Option<Pattern>,
    /// The parameter's name. Left out, every parameter.
    pub name: Option<Pattern>,
    pub previous: PreviousParameters,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum StaleContext {
    /// Ask whether to refresh it, keep it or stop.
    #[default]
    Ask,
    /// Plan and deploy with the live value.
    Refresh,
    /// Deploy the cached value, with a warning.
    Keep,
    /// Stop.
    Deny,
}

crate::text::display_as_serialized!(StaleContext);

/// The JSON schema of `cdkx.toml`.
pub fn schema() -> String {
    format!("{:#}\n", schemars::schema_for!(File).as_value())
}

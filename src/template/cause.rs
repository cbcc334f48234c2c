//! Why a value differs from the deployed one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Causes from the nearest to the root input.
pub type Chain = Vec<Cause>;

/// One link of a [`Chain`]. Values are fit to show: a sensitive one is left out.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Cause {
    /// The template was edited.
    Code,
    Parameter {
        name: String,
        before: Option<String>,
        after: Option<String>,
    },
    Ssm {
        name: String,
        before: Option<String>,
        after: Option<String>,
        version: Option<i64>,
        /// Seconds since 1970.
        modified: Option<i64>,
        /// The address of the resource that writes it earlier in this run.
        written_by: Option<String>,
    },
    /// A cached lookup is refreshed.
    Context {
        key: String,
    },
    /// An export or output of another stack moves.
    Stack {
        name: String,
        output: String,
    },
    /// A resource that this one refers to is created, replaced or updated.
    Resource {
        address: String,
        event: ResourceEvent,
    },
    /// The stack's tags change, and CloudFormation copies them to its resources.
    StackTags,
    /// Only the change set reports it.
    ChangeSet {
        entity: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ResourceEvent {
    Created,
    Replaced,
    MayBeReplaced,
    Updated,
}

//! A CloudFormation change set as plain data. Words that AWS may add to stay strings.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::state::DeployedParameter;
use crate::template::Template;

#[derive(Clone, Default)]
pub struct ChangeSet {
    pub arn: String,
    pub stack_arn: String,
    pub outcome: Outcome,
    pub parameters: BTreeMap<String, DeployedParameter>,
    /// Every entry of either form: the plain one lists more, the one with values shows more.
    pub changes: Vec<ResourceChange>,
    /// Read only when asked for, for a stack with a transform or modules, and its children.
    pub processed_template: Option<Arc<Template>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    #[default]
    Ready,
    /// Failed with either wording of "no changes".
    Empty,
    /// `details` are early validation's or a hook's failures, one a line.
    Failed { reason: String, details: Vec<String> },
}

#[derive(Clone, Default)]
pub struct ResourceChange {
    pub logical_id: String,
    pub resource_type: String,
    /// `Add`, `Modify`, `Remove`, `Import`, `Dynamic`, `SyncWithActual`, ...
    pub action: String,
    /// `True`, `False` or `Conditional`. Meaningful on `Modify` alone.
    pub replacement: Option<String>,
    /// `Delete`, `Retain`, `Snapshot`, `ReplaceAndDelete`, ...
    pub policy_action: Option<String>,
    /// The plain form's details, or the other form's when only it has this resource.
    pub details: Vec<Detail>,
    /// `BeforeContext` and `AfterContext`, parsed.
    pub before: Option<serde_json::Value>,
    pub after: Option<serde_json::Value>,
    pub child: Option<Box<ChangeSet>>,
}

#[derive(Clone, Debug, Default)]
pub struct Detail {
    /// `Properties`, `Metadata`, `Tags`, `DeletionPolicy`, ...
    pub attribute: String,
    pub name: Option<String>,
    /// `Never`, `Conditionally` or `Always`.
    pub requires_recreation: Option<String>,
    /// `Static` or `Dynamic`.
    pub evaluation: Option<String>,
    pub source: Option<String>,
    pub causing_entity: Option<String>,
}

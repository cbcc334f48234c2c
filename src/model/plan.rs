//! The plan: one value that checks, policy and every report read.
//!
//! Whatever serializes is fit to show. Real values stay in fields that serde skips.

use std::collections::BTreeSet;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::diagnostic::Diagnostic;
pub use super::inputs::Inputs;
use super::status::StackStatus;
pub use crate::resources::Impact;
use crate::value::Value;
use crate::value::cause::{Cause, Chain};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    /// Every selected stack, in deploy order.
    #[serde(rename = "stacks")]
    pub steps: Vec<StackPlan>,
    /// The cached lookups that are not known to be fresh.
    pub context: Vec<ContextEntry>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct StackPlan {
    /// The hierarchical id.
    pub id: String,
    /// The CloudFormation name.
    pub name: String,
    pub account: String,
    pub region: String,
    pub action: StackAction,
    /// CloudFormation's status, if the stack exists.
    pub status: Option<StackStatus>,
    /// Whether a change set bore out the prediction.
    pub change_set: bool,
    pub settings: Vec<SettingChange>,
    /// The parameters that change, or that keep a value other than their default.
    pub parameters: Vec<ParameterPlan>,
    /// Nested stacks' changes too, each after its stack's own entry.
    pub changes: Vec<Change>,
    pub outputs: Vec<OutputChange>,
    pub security: Vec<SecurityChange>,
    /// One-line remarks that ask for nothing, such as a false alarm that was cleared.
    pub notes: Vec<String>,
    pub basis: Inputs,
    /// The positions of the steps that have to be finished before this one starts.
    #[serde(skip)]
    pub after: BTreeSet<usize>,
    /// What the planner ran into. Checks turn these into findings.
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
    /// The resources that stay as they are, nested ones too.
    #[serde(skip)]
    pub kept: Vec<Arc<Resource>>,
    /// The top-level stack's policy. Read only if something is updated, replaced or removed.
    #[serde(skip)]
    pub stack_policy: Option<Json>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum StackAction {
    /// Proved equal, or found equal by a change set: not deployed.
    #[default]
    Unchanged,
    Create,
    Update,
    /// By `destroy`, or because the template has no resources left.
    Delete,
    /// Its first deploy failed, so cdk deletes it and creates it again.
    Recreate,
}

impl StackAction {
    pub fn creates(self) -> bool {
        matches!(self, Self::Create | Self::Recreate)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SettingChange {
    pub setting: Setting,
    /// The tag's key.
    pub key: Option<String>,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Setting {
    Tag,
    /// `true` or `false`.
    TerminationProtection,
    NotificationArns,
    RollbackTriggers,
    Description,
    Transform,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ParameterPlan {
    pub name: String,
    pub choice: ParameterChoice,
    /// The deployed value, the one to deploy and the template's. For an SSM type, the SSM names.
    pub before: Option<String>,
    pub after: Option<String>,
    pub default: Option<String>,
    /// For an SSM type: the value as last deployed, and the one to deploy.
    pub resolved_before: Option<String>,
    pub resolved_after: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ParameterChoice {
    /// By `--parameters` or `CDK_PARAMETERS`.
    Given,
    /// It has its default, and no deployed value says otherwise.
    Default,
    /// It had the old default, so it follows the new one.
    FollowsDefault,
    KeepsOverride,
    /// It has the old default and policy says to keep it, as cdk does.
    KeepsOldDefault,
    /// An SSM name that matches neither default: kept unless someone says to follow the code.
    Stale,
    /// An override is dropped for the default.
    Reset,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub address: String,
    pub logical_id: String,
    #[serde(rename = "type")]
    pub resource_type: String,
    pub action: Action,
    /// False when the action depends on something unknown: "may be replaced".
    pub certain: bool,
    /// Every link of every chain, back to the root inputs.
    pub causes: Vec<Cause>,
    /// The address of the nested stack that holds it.
    pub nested_in: Option<String>,
    pub physical_id: Option<String>,
    /// What becomes of the old resource in a `delete` or a `replace`.
    pub fate: Option<PolicyAction>,
    /// Leaf by leaf, for an `update` or a `replace`.
    pub properties: Vec<PropertyChange>,
    /// Why it is created or deleted, when not for an edit alone: a condition moved.
    pub chains: Vec<Chain>,
    /// One-line remarks: both witnesses' opinions, a documented rule, an interruption.
    pub notes: Vec<String>,
    /// The resource on each side. The deployed one is missing for a `create`, the new one for a
    /// `delete`. A change that only a change set knows has what the change set said of it.
    #[serde(skip)]
    pub before: Option<Arc<Resource>>,
    #[serde(skip)]
    pub after: Option<Arc<Resource>>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Create,
    Import,
    #[default]
    Update,
    Replace,
    Delete,
}

/// Ordered from the most lost to the least.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum PolicyAction {
    #[default]
    Deleted,
    Snapshotted,
    Retained,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PropertyChange {
    /// From the property's name down: `Environment.Variables.MODE`, `Tags[2]`. Resource attributes
    /// stand under their own names: `DeletionPolicy`, `Metadata.Build`.
    pub path: String,
    /// Missing when added or removed. Unknown parts read `${Queue.Arn}`, secret ones `(sensitive)`.
    pub before: Option<Json>,
    pub after: Option<Json>,
    pub known_after_deploy: bool,
    /// False when the two sides may turn out equal.
    pub certain: bool,
    pub impact: Impact,
    pub chains: Vec<Chain>,
}

/// A resource with its values resolved.
#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub address: String,
    pub logical_id: String,
    pub resource_type: String,
    pub nested_in: Option<String>,
    pub properties: Value,
    /// Without cdk's own `aws:` keys.
    pub metadata: Value,
    pub deletion_policy: Value,
    pub update_replace_policy: Value,
    /// What `Ref` gives for it.
    pub reference: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OutputChange {
    pub name: String,
    pub export: Option<String>,
    /// Missing when added or removed.
    pub before: Option<String>,
    pub after: Option<String>,
    pub known_after_deploy: bool,
    pub certain: bool,
    pub chains: Vec<Chain>,
}

/// One row of the permission tables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SecurityChange {
    /// The resource that declares it.
    pub address: String,
    #[serde(rename = "type")]
    pub resource_type: String,
    /// False for a removal.
    pub added: bool,
    /// As cdk counts: any new or edited grant, and any `Deny` that goes.
    pub widens: bool,
    /// Why it gives no more access than before, though it counts as widening.
    pub harmless: Option<String>,
    pub rule: SecurityRule,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum SecurityRule {
    /// Negated lists (`NotAction`) have `NOT ` before each entry.
    Statement {
        effect: String,
        actions: Vec<String>,
        resources: Vec<String>,
        principals: Vec<String>,
        condition: Option<String>,
    },
    ManagedPolicy {
        identity: String,
        policy: String,
    },
    Network {
        group: String,
        inbound: bool,
        protocol: String,
        peer: String,
    },
    /// Permission sets, assignments and the like, in a line.
    Other {
        description: String,
    },
}

/// A cached lookup that is not known to be fresh.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ContextEntry {
    pub key: String,
    pub account: String,
    pub region: String,
    pub state: ContextState,
    /// Why it is unverified.
    pub reason: Option<String>,
    /// The settings file that pins it, when it is not in `cdk.context.json`.
    pub pinned_in: Option<String>,
    /// What moved inside the value. The path is empty for a plain string.
    pub moved: Vec<PropertyChange>,
    /// The ids of the selected stacks whose templates depend on it.
    pub stacks: Vec<String>,
    /// What a refresh would change, unless it is already part of this plan.
    pub preview: Vec<Change>,
    pub decision: ContextDecision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ContextState {
    /// The app asks for it, its value moved, and a selected template depends on it.
    Stale,
    /// Its target no longer exists.
    Gone,
    /// It moved, but a ready assembly cannot tell whether that matters.
    Moved,
    /// The lookup could not be made.
    Unverified,
    /// The app no longer asks for it. Only `context --check` lists these.
    Unused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ContextDecision {
    Ask,
    /// The plan is made with the live value.
    Refresh,
    Keep,
    Deny,
}

crate::text::display_as_serialized!(Action);

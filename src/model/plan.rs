//! The plan: one value that checks, policy and every report read.
//!
//! Every text in a plan is fit to show. Real values stand only in a [`Value`], which masks itself
//! when it is printed. `plan_file` converts a plan to the released JSON.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value as Json;

use super::diagnostic::Diagnostic;
pub use super::inputs::Inputs;
use super::property_path::PropertyPath;
use super::redacted::{Redacted, RedactedText};
use super::status::StackStatus;
pub use crate::resources::Impact;
use crate::resources::{CDK_METADATA, NESTED_STACK};
use crate::secrets::{Secrets, is_ssm_alias};
use crate::value::Value;
use crate::value::address::Address;
use crate::value::cause::{Cause, Chain};

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// In deploy order. One stack can have several steps.
    pub steps: Vec<StackPlan>,
    /// The cached lookups that are not known to be fresh.
    pub context: Vec<ContextEntry>,
}

#[derive(Clone, Debug, Default)]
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
    /// Whether the prediction was checked against a change set.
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
    pub inputs: Inputs,
    /// The positions of the steps that have to be finished before this one starts.
    pub after: BTreeSet<usize>,
    /// What the planner ran into. Checks turn these into findings.
    pub diagnostics: Vec<Diagnostic>,
    /// The resources that stay as they are, nested ones too.
    pub kept: Vec<Arc<Resource>>,
    /// The top-level stack's policy. Read only if something is updated, replaced or removed.
    pub stack_policy: Option<Json>,
}

impl StackPlan {
    pub fn changes_tags(&self) -> bool {
        self.settings.iter().any(|change| change.setting == Setting::Tag)
    }

    /// Whether `diff --fail` fails for this stack. As in cdk, bookkeeping counts only if `strict`.
    pub fn has_differences(&self, strict: bool) -> bool {
        self.shows_differences(strict) || self.is_unproved()
    }

    pub fn shows_differences(&self, strict: bool) -> bool {
        match self.action {
            StackAction::Create | StackAction::Delete | StackAction::Recreate => true,
            StackAction::Update if self.notable_parameters(strict).any(ParameterPlan::moves) => {
                true
            }
            StackAction::Update | StackAction::Unchanged => {
                self.changes.iter().any(|change| strict || !change.is_cdk_metadata())
                    || !(self.settings.is_empty()
                        && self.outputs.is_empty()
                        && self.security.is_empty())
            }
        }
    }

    /// Whether the stack may change in a way that only a change set would show, and has none.
    pub fn is_unproved(&self) -> bool {
        let is_doubt =
            |diagnostic: &Diagnostic| matches!(diagnostic, Diagnostic::Unverified { .. });
        self.action == StackAction::Update
            && !self.change_set
            && self.diagnostics.iter().any(is_doubt)
    }

    /// The parameters that are not bookkeeping, or all of them if `strict`.
    pub fn notable_parameters(&self, strict: bool) -> impl Iterator<Item = &ParameterPlan> {
        self.parameters.iter().filter(move |parameter| strict || !is_bookkeeping(parameter, self))
    }
}

/// True for cdk's bootstrap version check, for a masked value that was given again unchanged, and
/// for a parameter by which cdk reads an SSM value that the changes already name as their cause.
fn is_bookkeeping(parameter: &ParameterPlan, stack: &StackPlan) -> bool {
    let is_a_cause = |cause: &Cause| matches!(cause, Cause::Ssm { name, .. } if Some(&**name) == parameter.after.as_deref());
    let reads_bootstrap =
        parameter.after.as_ref().is_some_and(|name| name.starts_with("/cdk-bootstrap/"));
    (parameter.name == "BootstrapVersion" && reads_bootstrap)
        || (parameter.choice == ParameterChoice::Given && stack.action == StackAction::Unchanged)
        || (is_ssm_alias(&parameter.name)
            && parameter.choice == ParameterChoice::Default
            && stack.changes.iter().flat_map(|change| &change.causes).any(is_a_cause))
}

impl StackPlan {
    pub fn address_of(&self, parameter: &str) -> Address {
        Address::from(&self.id).child(parameter)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

#[derive(Clone, Debug, PartialEq)]
pub struct SettingChange {
    pub setting: Setting,
    /// The tag's key, if the setting is a tag.
    pub key: Option<String>,
    pub before: Option<RedactedText>,
    pub after: Option<RedactedText>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Tag,
    /// `true` or `false`.
    TerminationProtection,
    NotificationArns,
    RollbackTriggers,
    Description,
    Transform,
}

impl Setting {
    pub fn label(self) -> &'static str {
        match self {
            Self::Tag => "Tag",
            Self::TerminationProtection => "Termination protection",
            Self::NotificationArns => "Notification ARNs",
            Self::RollbackTriggers => "Rollback triggers",
            Self::Description => "Description",
            Self::Transform => "Transform",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ParameterPlan {
    pub name: String,
    pub choice: ParameterChoice,
    /// The deployed value, the one to deploy and the template's. For an SSM type, the SSM names.
    pub before: Option<RedactedText>,
    pub after: Option<RedactedText>,
    pub default: Option<RedactedText>,
    /// For an SSM type: the value as last deployed, and the one to deploy.
    pub resolved_before: Option<RedactedText>,
    pub resolved_after: Option<RedactedText>,
}

impl ParameterPlan {
    /// Whether the parameter, or the SSM value that it names, is deployed with another value.
    pub fn moves(&self) -> bool {
        self.before != self.after
            || self.resolved_before != self.resolved_after
            || match self.choice {
                ParameterChoice::Given => self.after.as_ref().is_none_or(RedactedText::has_mask),
                // These are listed only when they change, so two equal sides are two masks.
                ParameterChoice::Default
                | ParameterChoice::FollowsDefault
                | ParameterChoice::Reset => true,
                ParameterChoice::KeepsOverride
                | ParameterChoice::KeepsOldDefault
                | ParameterChoice::Stale => false,
            }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

#[derive(Clone, Debug, Default)]
pub struct Change {
    pub address: Address,
    pub logical_id: String,
    pub resource_type: String,
    pub action: Action,
    /// False when the action depends on something unknown: "may be replaced".
    pub certain: bool,
    /// Every link of every chain, back to the root inputs.
    pub causes: Vec<Cause>,
    /// The address of the nested stack that holds it.
    pub nested_in: Option<Address>,
    pub physical_id: Option<String>,
    /// What becomes of the old resource in a `delete` or a `replace`.
    pub policy_action: Option<PolicyAction>,
    /// Leaf by leaf, for an `update` or a `replace`.
    pub properties: Vec<PropertyChange>,
    /// Why it is created or deleted, if an input such as a condition decides that.
    pub chains: Vec<Chain>,
    /// One-line remarks, such as that the template and the change set disagree, or that the
    /// update interrupts service.
    pub notes: Vec<String>,
    /// The resource on each side. The deployed one is missing for a `create`, the new one for a
    /// `delete`. A change that only a change set knows has what the change set said of it.
    pub before: Option<Arc<Resource>>,
    pub after: Option<Arc<Resource>>,
}

impl Change {
    pub fn old_properties(&self) -> &Value {
        self.before.as_ref().map_or(Value::absent(), |resource| &resource.properties)
    }

    pub fn new_properties(&self) -> &Value {
        self.after.as_ref().map_or(Value::absent(), |resource| &resource.properties)
    }

    /// Whether cdk's approval level `destructive` asks about the change.
    pub fn is_destructive(&self) -> bool {
        self.lets_one_go() && !self.is_cdk_metadata()
    }

    pub fn is_retained(&self) -> bool {
        self.policy_action == Some(PolicyAction::Retained)
    }

    /// Whether the change surely makes a new physical resource.
    pub fn makes_one(&self) -> bool {
        self.certain && matches!(self.action, Action::Create | Action::Replace)
    }

    /// Whether the deployed resource leaves the stack, or may.
    pub fn lets_one_go(&self) -> bool {
        matches!(self.action, Action::Delete | Action::Replace)
    }

    pub fn is_cdk_metadata(&self) -> bool {
        self.resource_type == CDK_METADATA
    }

    pub fn is_nested_stack(&self) -> bool {
        self.resource_type == NESTED_STACK
    }

    pub fn follows_stack_tags(&self) -> bool {
        self.causes.contains(&Cause::StackTags)
    }

    /// Whether the resource takes on the stack's new tags and nothing else.
    pub fn is_retagging(&self) -> bool {
        self.action == Action::Update && self.properties.is_empty() && self.follows_stack_tags()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Action {
    Create,
    Import,
    #[default]
    Update,
    Replace,
    Delete,
}

/// Ordered from the most lost to the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum PolicyAction {
    #[default]
    Deleted,
    Snapshotted,
    Retained,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PropertyChange {
    /// From the property's name down: `Environment.Variables.MODE`, `Tags[2]`. Resource attributes
    /// stand under their own names: `DeletionPolicy`, `Metadata.Build`.
    pub path: PropertyPath,
    /// Missing when added or removed.
    pub before: Option<Redacted>,
    pub after: Option<Redacted>,
    pub known_after_deploy: bool,
    /// False when the two sides may turn out equal.
    pub certain: bool,
    pub impact: Impact,
    pub chains: Vec<Chain>,
}

/// A resource with its values resolved.
#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub address: Address,
    pub logical_id: String,
    pub resource_type: String,
    pub nested_in: Option<Address>,
    pub properties: Value,
    /// Without cdk's own `aws:` keys.
    pub metadata: Value,
    pub deletion_policy: Value,
    pub update_replace_policy: Value,
    /// What `Ref` gives for it.
    pub reference: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OutputChange {
    pub name: String,
    pub export: Option<String>,
    /// Missing when added or removed.
    pub before: Option<RedactedText>,
    pub after: Option<RedactedText>,
    pub known_after_deploy: bool,
    pub certain: bool,
    pub chains: Vec<Chain>,
}

/// One row of the permission tables.
#[derive(Clone, Debug, PartialEq)]
pub struct SecurityChange {
    /// The resource that declares it.
    pub address: Address,
    pub resource_type: String,
    /// False for a removal.
    pub added: bool,
    /// As cdk counts: any new or edited grant, and any `Deny` that goes.
    pub widens: bool,
    /// Why it gives no more access than before, though it counts as widening.
    pub harmless: Option<String>,
    pub rule: SecurityRule,
}

#[derive(Clone, Debug, PartialEq)]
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
#[derive(Clone, Debug)]
pub struct ContextEntry {
    pub key: String,
    pub account: String,
    pub region: String,
    pub state: ContextState,
    /// Why it is unverified.
    pub reason: Option<String>,
    /// The settings file that pins it, when it is not in `cdk.context.json`.
    pub pinned_in: Option<String>,
    /// How the live value differs from the cached one. The path is empty for a plain string.
    pub moved: Vec<PropertyChange>,
    /// The ids of the selected stacks whose templates depend on it.
    pub stacks: Vec<String>,
    /// What a refresh would change, unless it is already part of this plan.
    pub preview: Vec<Change>,
    pub decision: ContextDecision,
}

impl ContextEntry {
    /// A lookup is examined before the plan shows what the app uses its value for.
    pub fn redact(&mut self, secrets: &Secrets) {
        let previewed = self.preview.iter_mut().flat_map(|change| &mut change.properties);
        for change in self.moved.iter_mut().chain(previewed) {
            let mut sides = [&mut change.before, &mut change.after];
            sides
                .iter_mut()
                .flat_map(|side| side.iter_mut())
                .for_each(|it| it.redact(|text| secrets.redact(text)));
            if sides.iter().any(|side| side.as_ref().is_some_and(Redacted::is_hidden)) {
                sides.into_iter().flatten().for_each(|side| *side = Redacted::masked());
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContextState {
    /// The app asks for it, its live value differs, and a selected template depends on it.
    Stale,
    /// Its target no longer exists.
    Gone,
    /// The live value differs, but a ready-made assembly cannot tell whether that matters.
    Moved,
    /// The lookup could not be made.
    Unverified,
    /// The app no longer asks for it. Only `context --check` lists these.
    Unused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContextDecision {
    Ask,
    /// The plan is made with the live value.
    Refresh,
    Keep,
    Deny,
}

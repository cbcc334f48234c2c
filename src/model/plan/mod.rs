//! The plan: one value that checks, policy and every report read.
//!
//! Every text in a plan is fit to show. Real values stand only in a [`Value`], which masks itself
//! when it is printed. `plan_file` converts a plan to the released JSON.

mod change;
mod context;
mod security;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value as Json;

pub use self::change::*;
pub use self::context::*;
pub use self::security::*;
use super::diagnostic::Diagnostic;
pub use super::inputs::Inputs;
use super::redacted::RedactedText;
use super::status::StackStatus;
pub use crate::resources::Impact;
use crate::secrets::is_ssm_alias;
use crate::value::address::Address;
use crate::value::cause::Cause;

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
    pub fn address_of(&self, parameter: &str) -> Address {
        Address::from(&self.id).child(parameter)
    }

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

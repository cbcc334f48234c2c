//! Tells bookkeeping from real changes, in the same way for exit codes, reports and saved plans.

use super::diagnostic::Diagnostic;
use super::plan::{
    Action, Change, ParameterChoice, ParameterPlan, PolicyAction, Resource, Setting, StackAction,
    StackPlan,
};
use crate::resources::{CDK_METADATA, NESTED_STACK};
use crate::secrets::is_ssm_alias;
use crate::value::Value;
use crate::value::cause::Cause;
use crate::value::mask::MASK;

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

    /// Whether it may change in a way that only the change set, which is missing, would have shown.
    pub fn is_unproved(&self) -> bool {
        let is_doubt =
            |diagnostic: &Diagnostic| matches!(diagnostic, Diagnostic::Unverified { .. });
        self.action == StackAction::Update
            && !self.change_set
            && self.diagnostics.iter().any(is_doubt)
    }

    /// The parameters that are not bookkeeping, or all of them if `strict`.
    pub fn notable_parameters(&self, strict: bool) -> impl Iterator<Item = &ParameterPlan> {
        self.parameters.iter().filter(move |parameter| strict || !says_nothing(parameter, self))
    }
}

/// cdk's own check, a hidden value that was given again, and cdk's readers of SSM values that the
/// changes already name as their cause.
fn says_nothing(parameter: &ParameterPlan, stack: &StackPlan) -> bool {
    let is_a_cause = |cause: &Cause| matches!(cause, Cause::Ssm { name, .. } if Some(name) == parameter.after.as_ref());
    let reads_bootstrap =
        parameter.after.as_ref().is_some_and(|name| name.starts_with("/cdk-bootstrap/"));
    (parameter.name == "BootstrapVersion" && reads_bootstrap)
        || (parameter.choice == ParameterChoice::Given && stack.action == StackAction::Unchanged)
        || (is_ssm_alias(&parameter.name)
            && parameter.choice == ParameterChoice::Default
            && stack.changes.iter().flat_map(|change| &change.causes).any(is_a_cause))
}

impl ParameterPlan {
    /// Whether the parameter, or the SSM value that it names, is deployed with another value.
    pub fn moves(&self) -> bool {
        let masked =
            |value: &Option<String>| value.as_deref().is_none_or(|text| text.contains(MASK));
        self.before != self.after
            || self.resolved_before != self.resolved_after
            || match self.choice {
                ParameterChoice::Given => masked(&self.after),
                // These are listed only when they move, so two equal sides are two masks.
                ParameterChoice::Default
                | ParameterChoice::FollowsDefault
                | ParameterChoice::Reset => true,
                ParameterChoice::KeepsOverride
                | ParameterChoice::KeepsOldDefault
                | ParameterChoice::Stale => false,
            }
    }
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
        self.fate == Some(PolicyAction::Retained)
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

    /// Whether it takes on the stack's new tags and nothing else.
    pub fn is_retagging(&self) -> bool {
        self.action == Action::Update && self.properties.is_empty() && self.follows_stack_tags()
    }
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

impl Resource {
    /// Whether an unknown's label, which leaves out the stack, calls the resource by this name.
    pub fn goes_by(&self, name: &str) -> bool {
        self.logical_id == name
            || self.address.strip_suffix(name).is_some_and(|it| it.is_empty() || it.ends_with('/'))
    }
}

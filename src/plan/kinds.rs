//! Tells bookkeeping from real changes, in the same way for reports and saved plans.

use super::model::{Action, Change, Resource, Setting, StackPlan};
use crate::template::cause::Cause;
use crate::template::spec::{CDK_METADATA, NESTED_STACK};

impl StackPlan {
    pub fn changes_tags(&self) -> bool {
        self.settings.iter().any(|change| change.setting == Setting::Tag)
    }
}

impl Change {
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

//! A CloudFormation change set as plain data.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::plan::{Action, Impact, PolicyAction};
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
    pub action: ChangeAction,
    pub replacement: Option<Replacement>,
    pub policy_action: Option<ReportedPolicyAction>,
    /// The plain form's details, or the other form's when only it has this resource.
    pub details: Vec<Detail>,
    /// `BeforeContext` and `AfterContext`, parsed.
    pub before: Option<serde_json::Value>,
    pub after: Option<serde_json::Value>,
    pub child: Option<Box<ChangeSet>>,
}

impl ResourceChange {
    pub fn impact(&self) -> Impact {
        match (self.action, self.replacement) {
            // AWS sets `Replacement` on some of these too, where it means nothing.
            (ChangeAction::Add | ChangeAction::Import | ChangeAction::Remove, _) => Impact::InPlace,
            (_, Some(Replacement::True)) => Impact::Replaces,
            (_, Some(Replacement::Conditional)) => Impact::MayReplace,
            _ => Impact::InPlace,
        }
    }

    /// The action, and whether it is certain.
    pub fn verdict(&self) -> (Action, bool) {
        match (self.action, self.impact()) {
            (ChangeAction::Add, _) => (Action::Create, true),
            (ChangeAction::Import, _) => (Action::Import, true),
            (ChangeAction::Remove, _) => (Action::Delete, true),
            (_, Impact::Replaces) => (Action::Replace, true),
            (_, Impact::MayReplace) | (ChangeAction::Dynamic, _) => (Action::Replace, false),
            (_, Impact::InPlace) => (Action::Update, true),
        }
    }

    /// What becomes of the old resource, if the change set says.
    pub fn old_resource(&self) -> Option<PolicyAction> {
        use ReportedPolicyAction::*;
        match self.policy_action? {
            Delete | ReplaceAndDelete => Some(PolicyAction::Deleted),
            Snapshot | ReplaceAndSnapshot => Some(PolicyAction::Snapshotted),
            Retain | ReplaceAndRetain => Some(PolicyAction::Retained),
            Other => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Detail {
    /// `Properties`, `Metadata`, `Tags`, `DeletionPolicy`, ...
    pub attribute: String,
    pub name: Option<String>,
    pub requires_recreation: Option<Recreation>,
    pub evaluation: Option<Evaluation>,
    pub source: Option<ChangeSource>,
    pub causing_entity: Option<String>,
}

/// Enums whose variants are spelled as AWS spells them. AWS adds to its words, hence `Other`.
macro_rules! words {
    ($($(#[$doc:meta])* $name:ident { $($word:ident),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum $name {
            $($word,)*
            #[default]
            Other,
        }

        impl From<&str> for $name {
            fn from(word: &str) -> Self {
                match word {
                    $(stringify!($word) => Self::$word,)*
                    _ => Self::Other,
                }
            }
        }
    )*};
}

words! {
    /// `Dynamic` is an action that CloudFormation cannot tell yet.
    ChangeAction { Add, Modify, Remove, Import, Dynamic, NoModification }
    Replacement { True, False, Conditional }
    ReportedPolicyAction {
        Delete, Retain, Snapshot, ReplaceAndDelete, ReplaceAndRetain, ReplaceAndSnapshot
    }
    Recreation { Always, Conditionally, Never }
    /// `Dynamic` is a value that is known only once the change set executes.
    Evaluation { Static, Dynamic }
    ChangeSource {
        DirectModification, ParameterReference, ResourceReference, ResourceAttribute, Automatic
    }
}

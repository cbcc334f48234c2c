//! What a fresh plan of a stack would do that an approved plan did not show. Doing less is fine.
//!
//! This guards every deploy, since each stack is planned again when its turn comes.

pub mod approved;
mod changes;
pub mod hash;
mod inputs;
pub mod resemble;

use self::approved::Approved;
use super::Finding;
use crate::model::plan::{Action, PolicyAction, Setting, StackAction, StackPlan};
use crate::model::property_path::PropertyPath;
use crate::model::redacted::{Redacted, RedactedText};
use crate::value::address::Address;

/// One way in which a fresh plan goes beyond the approved one. `report::differences` words it.
#[derive(Clone, Debug)]
pub struct Difference {
    /// Of the stack, the resource or the finding.
    pub address: Address,
    pub kind: DifferenceKind,
}

/// `then` is what was approved, and `now` what the fresh plan has.
#[derive(Clone, Debug)]
pub enum DifferenceKind {
    StepLeftOut,
    StepNotReviewed,
    OtherTarget {
        target: Target,
        then: String,
        now: String,
    },
    CreatedSinceReview,
    DeletedSinceReview,
    DeployedSinceReview,
    /// `now` is `None` if the input is now known only after deploy.
    InputChanged {
        name: String,
        then: RedactedText,
        now: Option<RedactedText>,
    },
    MaskedInputChanged {
        name: String,
    },
    InputAdded {
        name: String,
    },
    InputDropped {
        name: String,
    },
    StackAction(StackAction),
    /// Here and for outputs and properties, a `now` of `None` is a removal.
    Setting {
        setting: Setting,
        key: Option<String>,
        now: Option<RedactedText>,
    },
    Output {
        name: String,
        now: Option<RedactedText>,
    },
    /// `then` is `None` if the resource was to stay as it is.
    Resource {
        then: Option<(Action, PolicyAction)>,
        now: (Action, PolicyAction),
        certain: bool,
    },
    Property {
        path: PropertyPath,
        then: Option<Redacted>,
        now: Option<Redacted>,
    },
    MaskedProperty {
        path: PropertyPath,
    },
    /// The property changes to a value that is known only after deploy.
    UnknownProperty {
        path: PropertyPath,
    },
    WiderAccess,
    NewFinding(Box<Finding>),
}

/// Part of where a stack is deployed.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    Account,
    Region,
    StackName,
}

impl DifferenceKind {
    pub fn at(self, address: &str) -> Difference {
        Difference { address: address.into(), kind: self }
    }
}

/// The stacks that somebody else has deployed, the inputs that changed, and the changes that are new
/// or worse. The first count even if the changes read the same: another resource may now be lost.
pub fn unapproved(approved: &StackPlan, fresh: &StackPlan) -> Vec<Difference> {
    // A stack that only one side has was created or deleted, which the changes show.
    let redeployed = (approved.inputs.deployed.iter())
        .filter(|(address, then)| {
            fresh.inputs.deployed.get(*address).is_some_and(|now| now != *then)
        })
        .map(|(address, _)| DifferenceKind::DeployedSinceReview.at(address));
    redeployed.chain(Approved::from(approved).differences(fresh)).collect()
}

/// Whether each input that `approved` knew has the same value in `fresh`. An input that was
/// unknown then, or that only `fresh` has, does not count.
pub fn has_same_inputs(approved: &StackPlan, fresh: &StackPlan) -> bool {
    inputs::all_hold(&approved.into(), fresh)
}

/// Whether both plans saw the same deployed stack and nested stacks, by ARN, template and
/// parameters.
pub fn saw_same_deployed_stacks(one: &StackPlan, other: &StackPlan) -> bool {
    one.inputs.deployed == other.inputs.deployed
}

/// Whether both plans saw the same deployed stacks and exactly the same inputs. Unlike in
/// [`has_same_inputs`], an input that has become known counts as a change.
pub fn saw_same_stacks_and_inputs(one: &StackPlan, other: &StackPlan) -> bool {
    one.inputs == other.inputs
}

//! Decides whether a deployed stack is unchanged, and says why not.

use std::fmt;

use crate::model::change_set::Outcome;
use crate::model::desired::DesiredStack;
use crate::model::plan::{Setting, StackAction, StackPlan};
use crate::model::status::StackStatus;
use crate::value::cause::Cause;

/// A reason why a deployed stack is not skipped. It holds names that are fit to show, and no values.
#[derive(Clone, Debug, PartialEq)]
pub enum NotProven {
    Template,
    /// By the nested stack's address.
    NestedTemplate(String),
    /// By name, or by address in a nested stack.
    Parameter(String),
    Ssm(String),
    /// An export or output that the stack reads.
    Output {
        stack: String,
        name: String,
    },
    Setting(Setting),
    /// Of the stack or of a nested stack.
    Status(StackStatus),
    Transform,
    /// The nested stack at this address has a transform, or a template that cannot be read.
    OpaqueNestedStack(String),
    /// What could not be read, such as "the value of SSM /a".
    Unverified(String),
    /// The resource or output of this name changes, for none of the other reasons.
    Change(String),
    Diagnostic,
    ChangeSet,
    Forced,
    RevertsDrift,
    Deleted,
}

impl fmt::Display for NotProven {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Template => write!(f, "its template differs"),
            Self::NestedTemplate(address) => write!(f, "the template of {address} differs"),
            Self::Parameter(name) => write!(f, "parameter {name} changes"),
            Self::Ssm(name) => write!(f, "SSM {name} moved"),
            Self::Output { stack, name } => write!(f, "output {name} of {stack} may have changed"),
            Self::Setting(setting) => f.write_str(match setting {
                Setting::Tag => "its tags change",
                Setting::TerminationProtection => "its termination protection changes",
                Setting::NotificationArns => "its notification ARNs change",
                Setting::RollbackTriggers => "its rollback triggers change",
                Setting::Description => "its description changes",
                Setting::Transform => "its transforms change",
            }),
            Self::Status(status) => write!(f, "it or a nested stack is {status}"),
            Self::Transform => write!(f, "it has a transform or a module"),
            Self::OpaqueNestedStack(address) => {
                write!(f, "only a change set can tell what is in {address}")
            }
            Self::Unverified(what) => write!(f, "cdkx could not verify {what}"),
            Self::Change(name) => write!(f, "{name} changes"),
            Self::Diagnostic => write!(f, "one of its inputs is missing or cannot be read"),
            Self::ChangeSet => write!(f, "its change set is not empty, or failed"),
            Self::Forced => {
                write!(f, "--force or --monitoring-time-minutes is given, or it was hotswapped")
            }
            Self::RevertsDrift => write!(f, "--revert-drift is given"),
            Self::Deleted => write!(f, "it is deleted"),
        }
    }
}

/// What is known of a stack once it has been evaluated.
pub(super) struct Evidence<'a> {
    pub desired: &'a DesiredStack,
    /// Its `action` is what happens unless the stack is skipped.
    pub plan: &'a StackPlan,
    /// What the evaluator could not prove equal.
    pub doubts: Vec<NotProven>,
    pub change_set: Option<&'a Outcome>,
    /// The change set is empty, and no earlier step is about to change the stack's inputs.
    pub is_final: bool,
}

/// A stack that is to be updated is skipped exactly when this is empty.
pub(super) fn not_proven(evidence: Evidence) -> Vec<NotProven> {
    let Evidence { desired, plan, doubts, change_set, is_final } = evidence;
    match plan.action {
        StackAction::Create | StackAction::Unchanged => return Vec::new(),
        StackAction::Delete => return vec![NotProven::Deleted],
        StackAction::Recreate => {
            return plan.status.iter().cloned().map(NotProven::Status).collect();
        }
        StackAction::Update => {}
    }
    let mut reasons = if is_final { Vec::new() } else { doubts };
    let of_changes = plan.changes.iter().flat_map(|change| &change.causes);
    let of_outputs = plan.outputs.iter().flat_map(|output| output.chains.iter().flatten());
    let inputs = of_changes.chain(of_outputs).filter_map(|cause| match cause.clone() {
        Cause::Stack { name, output } => Some(NotProven::Output { stack: name, name: output }),
        _ => None,
    });
    let settings = plan.settings.iter().map(|change| NotProven::Setting(change.setting));
    let forced = if desired.reverts_drift { NotProven::RevertsDrift } else { NotProven::Forced };
    for reason in inputs.chain(settings).chain(desired.forced.then_some(forced)) {
        if !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }
    if reasons.is_empty() {
        let changed = plan.changes.first().map(|change| change.address.clone());
        let changed = changed.or_else(|| Some(format!("output {}", plan.outputs.first()?.name)));
        reasons.extend(changed.map(NotProven::Change).or(match change_set {
            Some(Outcome::Empty) => None,
            Some(_) => Some(NotProven::ChangeSet),
            None => (!plan.diagnostics.is_empty()).then_some(NotProven::Diagnostic),
        }));
    }
    reasons
}

//! Decides whether a deployed stack is unchanged, and says why not.

use std::fmt;

use crate::model::change_set::Outcome;
use crate::model::desired::DesiredStack;
use crate::model::diagnostic::Diagnostic;
use crate::model::plan::{Change, OutputChange, Setting, SettingChange};
use crate::model::status::StackStatus;
use crate::value::address::Address;
use crate::value::cause::Cause;

/// A reason why a deployed stack is not skipped. It holds names that are fit to show, and no values.
#[derive(Clone, Debug, PartialEq)]
pub enum NotProven {
    Template,
    /// By the nested stack's address.
    NestedTemplate(Address),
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
    OpaqueNestedStack(Address),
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

/// What the evaluator and the change set say of a deployed stack.
pub struct Evidence<'a> {
    pub desired: &'a DesiredStack,
    pub settings: &'a [SettingChange],
    pub changes: &'a [Change],
    pub outputs: &'a [OutputChange],
    pub diagnostics: &'a [Diagnostic],
    /// What the evaluator could not prove equal.
    pub not_proven: &'a [NotProven],
    pub change_set: Option<&'a Outcome>,
    /// The stack reads something that an earlier step changes, which its change set cannot see.
    pub follows_a_change: bool,
}

impl Evidence<'_> {
    /// Whether the change set is empty, and will still be at the stack's turn.
    pub fn is_final(&self) -> bool {
        self.change_set == Some(&Outcome::Empty) && !self.follows_a_change
    }

    /// Whether CloudFormation will have something to update. A forced deploy can still be empty.
    pub fn expects_update(&self) -> bool {
        match self.change_set {
            Some(Outcome::Ready) => true,
            Some(Outcome::Empty) => self.follows_a_change && !self.not_proven.is_empty(),
            Some(Outcome::Failed { .. }) | None => {
                !self.not_proven.is_empty() || !self.changes.is_empty()
            }
        }
    }
}

/// A deployed stack is skipped exactly when this is empty.
pub fn not_proven(evidence: &Evidence) -> Vec<NotProven> {
    let Evidence { desired, changes, outputs, .. } = *evidence;
    let mut reasons = if evidence.is_final() { Vec::new() } else { evidence.not_proven.to_vec() };
    let of_changes = changes.iter().flat_map(|change| &change.causes);
    let of_outputs = outputs.iter().flat_map(|output| output.chains.iter().flatten());
    let inputs = of_changes.chain(of_outputs).filter_map(|cause| match cause {
        Cause::Stack { name, output } => {
            Some(NotProven::Output { stack: name.clone(), name: output.clone() })
        }
        _ => None,
    });
    let settings = evidence.settings.iter().map(|change| NotProven::Setting(change.setting));
    let forced = if desired.reverts_drift { NotProven::RevertsDrift } else { NotProven::Forced };
    for reason in inputs.chain(settings).chain(desired.forced.then_some(forced)) {
        if !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }
    // These mostly follow from one of the reasons above, and would only repeat it.
    if reasons.is_empty() {
        let changed = changes.first().map(|change| change.address.to_string());
        let changed = changed.or_else(|| Some(format!("output {}", outputs.first()?.name)));
        reasons.extend(changed.map(NotProven::Change).or(match evidence.change_set {
            Some(Outcome::Empty) => None,
            Some(_) => Some(NotProven::ChangeSet),
            None => (!evidence.diagnostics.is_empty()).then_some(NotProven::Diagnostic),
        }));
    }
    reasons
}

//! Weighs the evaluator's word on a replacement against the change set's.

use crate::model::change_set::ResourceChange;
use crate::model::plan::Impact;

/// What the two witnesses have said so far of a replacement.
#[derive(Default)]
pub struct ReplacementEvidence {
    /// The evaluator's, over the fields that the change set also lists, and over the others.
    pub listed: Impact,
    pub unlisted: Impact,
    /// The change set's, over the details that stand.
    pub witnessed: Impact,
    /// The change set is sure that a property which it calls replacing does change.
    pub confirmed: bool,
    pub cleared_any: bool,
    pub retagged: bool,
    /// What the stack's new tags do to it: some types take tags only when they are created.
    pub by_stack_tags: Impact,
    pub is_certain: bool,
    /// The change set lists the resource, but no field of it.
    pub is_unexplained: bool,
}

impl ReplacementEvidence {
    /// For a type without rules, on which the change set has the only opinion.
    pub fn of_change_set(&self, entry: Option<&ResourceChange>) -> Impact {
        entry.map(|entry| self.standing(entry)).unwrap_or_default().max(self.unlisted)
    }

    /// Adds both opinions to `notes` where they conflict.
    pub fn weigh(&self, entry: Option<&ResourceChange>, notes: &mut Vec<String>) -> Impact {
        use Impact::{InPlace, MayReplace, Replaces};
        let mut disagree = |change_set: &str, rules: &str| {
            notes.push(format!(
                "the change set says that it {change_set}; the resource's rules say {rules}"
            ));
            MayReplace
        };
        let listed = match (self.listed, entry.map(|entry| self.standing(entry))) {
            (InPlace, Some(Replaces)) if self.by_stack_tags == Replaces => Replaces,
            (InPlace, Some(Replaces)) => disagree("is replaced", "updated in place"),
            // `Conditional` here doubts only whether the value changes, not what that would do.
            (InPlace, Some(MayReplace)) if self.witnessed == Replaces => {
                disagree("may be replaced", "updated in place")
            }
            (InPlace, Some(MayReplace)) if self.is_unexplained => MayReplace,
            (Replaces, Some(InPlace)) => disagree("is updated in place", "replaced"),
            (MayReplace, Some(InPlace)) => disagree("is updated in place", "it may be replaced"),
            (MayReplace, Some(Replaces)) if self.confirmed => Replaces,
            (evaluated, _) => evaluated,
        };
        listed.max(self.unlisted)
    }

    /// The change set's answer for the whole resource, less the alarms that were cleared.
    fn standing(&self, entry: &ResourceChange) -> Impact {
        if self.cleared_any { entry.impact().min(self.witnessed) } else { entry.impact() }
    }
}

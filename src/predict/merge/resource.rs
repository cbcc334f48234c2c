//! Whether a resource changes and whether that replaces it, given the verdicts on its fields.

use super::change_set_view::{ChangeSetView, field_of};
use crate::model::change_set::{ChangeAction, ResourceChange};
use crate::model::plan::Impact::{self, InPlace, MayReplace, Replaces};
use crate::model::plan::Resource;
use crate::resources::{self, NESTED_STACK};

/// The verdict on one field.
#[derive(Clone, Copy)]
pub enum FieldVerdict {
    /// The change set lists it, and the evaluator proves it equal.
    Cleared,
    /// It changes by the stack's tags alone. Some types take tags only when they are created.
    StackTags(Impact),
    Changed {
        /// By the type's rules.
        impact: Impact,
        /// By the change set, if that lists the field.
        reported: Option<Impact>,
        certain: bool,
    },
}

pub struct Merged {
    /// `None` if nothing happens to the resource.
    pub change: Option<MergedChange>,
    /// The change set lists something that is proved not to happen.
    pub disproves_a_change: bool,
    /// The change set says `Replacement: True`, and the plan keeps the resource.
    pub overrules_replacement: bool,
}

pub struct MergedChange {
    pub impact: Impact,
    pub certain: bool,
    pub is_retagged: bool,
    /// The change set lists the resource, but no field of it.
    pub is_unexplained: bool,
    /// Both answers, where they conflict.
    pub disagreement: Option<String>,
}

pub fn merge(
    old: &Resource,
    new: &Resource,
    fields: &[FieldVerdict],
    view: Option<&ChangeSetView>,
) -> Merged {
    let entry = view.and_then(|view| view.entry(&new.logical_id));
    let summary = Summary::of(fields);
    // A nested change set evaluates conditions on placeholders, so it can list `Add` or `Remove`
    // for a resource that is on both sides.
    let comes_or_goes =
        entry.is_some_and(|it| matches!(it.action, ChangeAction::Add | ChangeAction::Remove));
    let disproves_a_change = summary.disproves_a_field || comes_or_goes;
    let is_unexplained = !comes_or_goes
        && entry.is_some_and(|entry| {
            entry.details.iter().all(|detail| field_of(detail).is_none())
                && entry.action != ChangeAction::NoModification
                // A nested stack is listed whenever its parent is updated.
                && (new.resource_type != NESTED_STACK || entry.impact() != InPlace)
        });
    // The change set's answer for the whole resource, without the changes that were disproved.
    let reported = entry.map(ResourceChange::impact);
    let remaining =
        reported.map(|it| if disproves_a_change { it.min(summary.reported) } else { it });
    let (is_retyped, is_retagged) =
        (old.resource_type != new.resource_type, summary.by_stack_tags.is_some());
    let change =
        (summary.changes_a_field || is_retyped || is_retagged || is_unexplained).then(|| {
            let (impact, disagreement) = match remaining {
                _ if is_retyped => (Replaces, None),
                // For a type without rules, the change set has the only answer.
                _ if !resources::of(&new.resource_type).is_known => {
                    (remaining.unwrap_or_default(), None)
                }
                Some(MayReplace)
                    if is_unexplained
                        && summary.listed == InPlace
                        && summary.reported != Replaces =>
                {
                    (MayReplace, None)
                }
                Some(remaining) => summary.weigh(remaining),
                None => (summary.listed, None),
            };
            let impact =
                impact.max(summary.unlisted).max(summary.by_stack_tags.unwrap_or_default());
            let certain = match impact {
                InPlace => summary.is_certain || is_retagged || is_unexplained,
                impact => impact == Replaces,
            };
            MergedChange { impact, certain, is_retagged, is_unexplained, disagreement }
        });
    // Placeholders raise false replacements by the hundred, so overruling those needs no remark.
    let overrules_replacement = disproves_a_change
        && reported == Some(Replaces)
        && view.is_some_and(|view| !view.has_placeholders)
        && change.as_ref().is_none_or(|change| change.impact == InPlace);
    Merged { change, disproves_a_change, overrules_replacement }
}

/// The worst of a resource's fields.
#[derive(Default)]
struct Summary {
    /// By the rules, over the changed fields that the change set lists too, and over the others.
    listed: Impact,
    unlisted: Impact,
    /// By the change set, over the changed fields.
    reported: Impact,
    by_stack_tags: Option<Impact>,
    /// A field that the change set calls replacing certainly changes.
    is_confirmed: bool,
    is_certain: bool,
    changes_a_field: bool,
    disproves_a_field: bool,
}

impl Summary {
    fn of(fields: &[FieldVerdict]) -> Self {
        let mut all = Self::default();
        for field in fields {
            match *field {
                FieldVerdict::Cleared => all.disproves_a_field = true,
                FieldVerdict::StackTags(impact) => {
                    all.by_stack_tags = all.by_stack_tags.max(Some(impact))
                }
                FieldVerdict::Changed { impact, reported, certain } => {
                    let worst =
                        if reported.is_some() { &mut all.listed } else { &mut all.unlisted };
                    *worst = impact.max(*worst);
                    all.reported = all.reported.max(reported.unwrap_or_default());
                    all.is_confirmed |= certain && reported.is_some_and(|it| it != InPlace);
                    all.is_certain |= certain;
                    all.changes_a_field = true;
                }
            }
        }
        all
    }

    /// The rules' answer against the change set's.
    fn weigh(&self, change_set: Impact) -> (Impact, Option<String>) {
        let disagree = |change_set: &str, rules: &str| {
            let note = format!(
                "the change set says that it {change_set}; the resource's rules say {rules}"
            );
            (MayReplace, Some(note))
        };
        match (self.listed, change_set) {
            (InPlace, Replaces) if self.by_stack_tags == Some(Replaces) => (Replaces, None),
            (InPlace, Replaces) => disagree("is replaced", "updated in place"),
            // `Conditional` here doubts only whether the value changes, not what that would do.
            (InPlace, MayReplace) if self.reported == Replaces => {
                disagree("may be replaced", "updated in place")
            }
            (Replaces, InPlace) => disagree("is updated in place", "replaced"),
            (MayReplace, InPlace) => disagree("is updated in place", "it may be replaced"),
            (MayReplace, Replaces) if self.is_confirmed => (Replaces, None),
            (rules, _) => (rules, None),
        }
    }
}

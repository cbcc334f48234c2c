//! Data that an update deletes while its resource stays.

use crate::model::plan::Change;
use crate::resources::{DYNAMODB_TABLE, family};
use crate::review::checks::scope::StackContext;
use crate::review::checks::values::ListEdits;
use crate::review::{Finding, FindingKind};

#[derive(Clone, Debug, PartialEq)]
pub enum InPlaceLoss {
    /// A global table drops its replicas in these regions.
    Replicas { regions: Vec<String>, certain: bool },
}

pub fn check(scope: StackContext) -> Vec<Finding> {
    let finding = |change| Some(scope.about(change, FindingKind::InPlaceLoss(replicas(change)?)));
    scope.maybe_in_place().filter_map(finding).collect()
}

fn replicas(change: &Change) -> Option<InPlaceLoss> {
    if family(&change.resource_type) != DYNAMODB_TABLE {
        return None;
    }
    let ListEdits { removed, certain, .. } = ListEdits::of(change, "Replicas", "Region");
    (!removed.is_empty()).then_some(InPlaceLoss::Replicas { regions: removed, certain })
}

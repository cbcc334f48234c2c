//! DynamoDB tables that are updated in place: their indexes and their replicas.

use indexmap::IndexMap;

use crate::model::plan::{Action, Change};
use crate::review::checks::scope::StackContext;
use crate::review::checks::values::{ValueKey, family};
use crate::review::checks::words::listed;
use crate::review::{Code, Finding};
use crate::value::{Kind, Value};

pub fn check(scope: StackContext) -> Vec<Finding> {
    scope
        .changes(&[Action::Update, Action::Replace])
        .filter(|change| family(&change.resource_type) == "AWS::DynamoDB::Table")
        .filter(|change| !change.makes_one())
        .flat_map(|change| [indexes(scope, change), replicas(scope, change)])
        .flatten()
        .collect()
}

fn indexes(scope: StackContext, change: &Change) -> Option<Finding> {
    let edits = Edits::of(change, "GlobalSecondaryIndexes", "IndexName");
    let touched = edits.added.len() + edits.removed.len();
    (edits.certain && touched > 1).then(|| {
        let names = listed(edits.added.iter().chain(&edits.removed));
        let message = format!(
            "{touched} global secondary indexes are added or removed ({names}), \
             and an existing table takes one at a time"
        );
        scope.about(change, Code::WillFail, message).next("add or remove one index in each deploy")
    })
}

fn replicas(scope: StackContext, change: &Change) -> Option<Finding> {
    let Edits { removed, certain, .. } = Edits::of(change, "Replicas", "Region");
    (!removed.is_empty()).then(|| {
        let verb = if certain { "are" } else { "may be" };
        let message =
            format!("the table's replica and its items {verb} deleted in {}", listed(removed));
        (scope.about(change, Code::DataLoss, message))
            .next("keep the region in Replicas until nothing reads the table there")
    })
}

/// The names that a list of named entries gains and loses.
struct Edits<'a> {
    added: Vec<&'a Value>,
    removed: Vec<&'a Value>,
    certain: bool,
}

impl<'a> Edits<'a> {
    fn of(change: &'a Change, list: &str, name: &str) -> Self {
        let lists = [change.old_properties(), change.new_properties()].map(|side| side.get(list));
        let [old, new] = lists.map(|list| {
            let names = list.items().iter().map(|entry| entry.get(name));
            names.map(|name| (ValueKey::of(name), name)).collect::<IndexMap<_, _>>()
        });
        let only_in = |one: &IndexMap<ValueKey, &'a Value>,
                       other: &IndexMap<ValueKey, &'a Value>| {
            let missing = one.iter().filter(|(key, _)| !other.contains_key(*key));
            missing.map(|(_, name)| *name).collect::<Vec<_>>()
        };
        let (added, removed) = (only_in(&new, &old), only_in(&old, &new));
        let certain = lists.iter().all(|list| !matches!(list.kind, Kind::Unknown(_)))
            && added.iter().chain(&removed).all(|name| name.as_text().is_some());
        Self { added, removed, certain }
    }
}

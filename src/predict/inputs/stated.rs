//! What two templates say of the SSM parameters that they write. Offline, nothing else is known.

use std::collections::BTreeMap;

use crate::model::desired::DesiredStack;
use crate::model::plan::{Resource, StackPlan};
use crate::predict::cross_stack::upstream::{SharedValue, Write, written_by};
use crate::value::compare::compare;
use crate::value::{UnknownKind, Value};

pub type StatedValues = BTreeMap<SharedValue, Stated>;

pub struct Stated {
    /// Not known if only the new template writes the parameter.
    pub before: Value,
    pub after: Write,
}

impl Stated {
    pub fn is_same(&self, other: &Self) -> bool {
        !compare(&self.before, &other.before).may_differ()
            && !compare(&self.after.value, &other.after.value).may_differ()
    }
}

/// A parameter that only the old template writes is taken to keep its value.
pub fn stated_values(stack: &DesiredStack, plan: &StackPlan) -> StatedValues {
    let kept = plan.kept.iter().map(|it| (Some(it), Some(it), false));
    let changed = (plan.changes.iter())
        .map(|it| (it.before.as_ref(), it.after.as_ref(), !it.properties.is_empty()));
    let written = |resource: &Resource, moment| {
        let (key, value) = written_by(&stack.env, resource, moment)?;
        Some((key, Write::new(stack, resource, value, &[])))
    };
    let (mut before, mut after) = (BTreeMap::new(), BTreeMap::new());
    for (old, new, is_edited) in kept.chain(changed) {
        let moment = if is_edited || new.is_none() { "as deployed" } else { "after" };
        before.extend(old.and_then(|old| written(old, moment)));
        after.extend(new.and_then(|new| written(new, "after")));
    }
    let state = |(key, after): ((_, String), Write)| {
        let identity = format!("SSM {} as deployed", key.1);
        let unknown = || Value::unknown(identity, "its deployed value", UnknownKind::Opaque);
        let before = before.get(&key).map_or_else(unknown, |it: &Write| it.value.clone());
        (SharedValue::Ssm(key.0, key.1), Stated { before, after })
    };
    before.clone().into_iter().chain(after).map(state).collect()
}

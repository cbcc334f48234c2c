//! The order of a run's stacks. The assembly knows only the dependencies that the code declares,
//! and not that one stack writes an SSM parameter or an output which another reads by name.

use std::collections::{BTreeSet, HashMap};

use crate::model::desired::Step;
use crate::predict::Prediction;

/// For each stack, the positions of the stacks that have to be finished before it starts.
pub type Prerequisites = Vec<BTreeSet<usize>>;

/// New positions, as a list of the old ones, that put each writer before its readers. A writer that
/// depends on its reader stays behind it. `None` if the order is right as it is.
pub fn writers_first(steps: &[Step], predictions: &[Prediction]) -> Option<Vec<usize>> {
    let mut after = dependencies(steps, predictions);
    let mut is_in_order = true;
    for (writer, Prediction { writes, .. }) in predictions.iter().enumerate() {
        for (reader, Prediction { reads, .. }) in predictions[..writer].iter().enumerate() {
            let reads_a_new_value = reads.iter().any(|value| writes.get(value) == Some(&true));
            if reads_a_new_value && !depends_on(&after, writer, reader) {
                after[reader].insert(writer);
                is_in_order = false;
            }
        }
    }
    let mut order = Vec::new();
    let mut waiting: BTreeSet<usize> = (0..steps.len()).filter(|_| !is_in_order).collect();
    while let Some(&next) = waiting.iter().find(|at| after[**at].is_disjoint(&waiting)) {
        waiting.remove(&next);
        order.push(next);
    }
    (!is_in_order).then_some(order)
}

/// What keeps a run under `--concurrency` to the plan, which takes the stacks one after another.
pub fn prerequisites(steps: &[Step], predictions: &[Prediction]) -> Prerequisites {
    let mut after = dependencies(steps, predictions);
    for (position, later) in predictions.iter().enumerate() {
        // An importer that lets go of an export has to finish before the export can go.
        let mut outputs = later.plan.outputs.iter();
        let withdraws = outputs.any(|output| output.export.is_some() && output.before.is_some());
        let conflicts = |earlier: &Prediction| {
            earlier.reads.iter().any(|value| later.writes.contains_key(value))
                || (earlier.reads_on_execution && later.runs_handlers)
                || (earlier.runs_handlers && later.reads_on_execution)
        };
        after[position]
            .extend((0..position).filter(|at| withdraws || conflicts(&predictions[*at])));
    }
    after
}

/// The latest earlier step on the same stack, on each stack that the assembly has it depend on, and
/// on each stack whose changes it reads.
fn dependencies(steps: &[Step], predictions: &[Prediction]) -> Prerequisites {
    let mut latest = HashMap::new();
    let mut after = Prerequisites::new();
    for (position, (Step { stack, .. }, prediction)) in steps.iter().zip(predictions).enumerate() {
        let ids = stack.dependencies.iter().chain(&prediction.upstream).chain([&stack.id]);
        after.push(ids.filter_map(|id| latest.get(id).copied()).collect());
        latest.insert(&stack.id, position);
    }
    after
}

fn depends_on(after: &Prerequisites, stack: usize, other: usize) -> bool {
    let (mut seen, mut waiting) = (BTreeSet::new(), vec![stack]);
    while let Some(next) = waiting.pop() {
        waiting.extend(after[next].iter().filter(|step| seen.insert(**step)));
    }
    seen.contains(&other)
}

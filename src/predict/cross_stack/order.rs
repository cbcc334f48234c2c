//! The order of a run's stacks. The assembly knows only the dependencies that the code declares,
//! and not that one stack writes an SSM parameter or an output which another reads by name.

use std::collections::{BTreeSet, HashMap};

use crate::predict::Prediction;

/// For each stack, the positions of the stacks that have to be finished before it starts.
pub type Prerequisites = Vec<BTreeSet<usize>>;

/// A stack of the run, with the ids of the stacks that the assembly has it depend on.
pub type Stack<'a> = (&'a Prediction, &'a [String]);

/// New positions, as a list of the old ones, that put each writer before its readers. A writer that
/// depends on its reader stays behind it. `None` if the order is right as it is.
pub fn writers_first(stacks: &[Stack]) -> Option<Vec<usize>> {
    let mut needs = dependencies(stacks);
    let mut is_in_order = true;
    for (writer, (Prediction { writes, .. }, _)) in stacks.iter().enumerate() {
        for (reader, (Prediction { reads, .. }, _)) in stacks[..writer].iter().enumerate() {
            let reads_a_new_value = reads.iter().any(|value| writes.get(value) == Some(&true));
            if reads_a_new_value && !depends_on(&needs, writer, reader) {
                needs[reader].insert(writer);
                is_in_order = false;
            }
        }
    }
    let mut order = Vec::new();
    let mut waiting: BTreeSet<usize> = (0..stacks.len()).filter(|_| !is_in_order).collect();
    while let Some(&next) = waiting.iter().find(|at| needs[**at].is_disjoint(&waiting)) {
        waiting.remove(&next);
        order.push(next);
    }
    (!is_in_order).then_some(order)
}

/// What keeps a run under `--concurrency` to the plan, which takes the stacks one after another.
pub fn prerequisites(stacks: &[Stack]) -> Prerequisites {
    let mut needs = dependencies(stacks);
    for (position, (later, _)) in stacks.iter().enumerate() {
        // An importer that lets go of an export has to finish before the export can go.
        let mut outputs = later.plan.outputs.iter();
        let withdraws = outputs.any(|output| output.export.is_some() && output.before.is_some());
        let conflicts = |earlier: &Prediction| {
            earlier.reads.iter().any(|value| later.writes.contains_key(value))
                || (earlier.reads_on_execution && later.runs_handlers)
                || (earlier.runs_handlers && later.reads_on_execution)
        };
        needs[position].extend((0..position).filter(|at| withdraws || conflicts(stacks[*at].0)));
    }
    needs
}

/// The assembly's dependencies, and the earlier stacks whose changes a stack reads.
fn dependencies(stacks: &[Stack]) -> Prerequisites {
    let positions: HashMap<_, _> = stacks.iter().map(|(it, _)| &it.plan.id).zip(0..).collect();
    let earlier = |(position, (prediction, declared)): (usize, &Stack)| {
        let ids = declared.iter().chain(&prediction.upstream);
        ids.filter_map(|id| positions.get(id).copied()).filter(|at| *at < position).collect()
    };
    stacks.iter().enumerate().map(earlier).collect()
}

fn depends_on(needs: &Prerequisites, stack: usize, other: usize) -> bool {
    let (mut seen, mut waiting) = (BTreeSet::new(), vec![stack]);
    while let Some(next) = waiting.pop() {
        waiting.extend(needs[next].iter().filter(|need| seen.insert(**need)));
    }
    seen.contains(&other)
}

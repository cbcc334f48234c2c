//! Chooses stacks as cdk does.

mod glob;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

pub use self::glob::{StackPattern, exact_pattern};
use super::arguments::{Command, Invocation};
use crate::assembly::stack::StackArtifact;
use crate::error::{Error, Result};
use crate::value::address::is_inside;

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Each after the stacks that it depends on, and otherwise in the assembly's order.
    pub stacks: Vec<StackArtifact>,
    /// Ids of the stacks that were not asked for.
    pub added: Vec<String>,
    /// The added stacks depend on the ones asked for, as for `destroy`, and not the other way round.
    pub adds_dependents: bool,
    /// No stack was named, and the stacks inside stages are left out with no error.
    pub omits_stages: bool,
    /// Patterns that name no stack, which cdk passes over when another pattern does.
    pub unmatched: Vec<String>,
}

/// The selection can be empty: for `destroy`, and under `--ignore-no-stacks`.
pub fn select(stacks: &[StackArtifact], invocation: &Invocation) -> Result<Selection> {
    let is_on = |name| invocation.is_on(name);
    let command = invocation.command;
    if command == Command::Context {
        return Ok(Selection { stacks: stacks.to_vec(), ..Selection::default() });
    }
    if stacks.is_empty() {
        return match is_on("ignore-no-stacks")
            && !matches!(command, Command::Import | Command::Orphan)
        {
            true => Ok(Selection::default()),
            false => Err(Error::new("this app contains no stacks").hint("add a Stack to the app")),
        };
    }
    let mut selection = Selection {
        adds_dependents: command == Command::Destroy,
        omits_stages: command == Command::Diff
            && invocation.patterns.is_empty()
            && stacks.iter().any(|stack| !stack.top_level),
        ..Selection::default()
    };
    let asked = if command == Command::Orphan {
        holding(stacks, &invocation.patterns)?
    } else if invocation.patterns.is_empty() {
        top_level(stacks, command, is_on("all"))?
    } else {
        matching(stacks, &invocation.patterns, &mut selection.unmatched)?
    };
    let count = asked.iter().filter(|&&asked| asked).count();
    if count == 0 && !invocation.patterns.is_empty() && command != Command::Destroy {
        let message = format!("no stacks match the name(s) {}", invocation.patterns.join(", "));
        return Err(Error::new(message).hint(choices(stacks)));
    }
    if count > 1 && matches!(command, Command::Import | Command::Orphan) {
        return Err(Error::new(format!("{} takes one stack", command.name())).hint(choices(stacks)));
    }
    let executes = invocation.value("method") == Some("execute-change-set");
    if executes && (count, invocation.patterns.len()) != (1, 1) {
        return Err(Error::new("--method=execute-change-set requires exactly one stack")
            .hint(choices(stacks)));
    }
    let index: HashMap<&str, usize> =
        stacks.iter().map(|stack| stack.id.as_str()).zip(0..).collect();
    let needs = |stack: &StackArtifact| {
        stack.dependencies.iter().filter_map(|id| index.get(id.as_str()).copied()).collect()
    };
    let needs: Vec<Vec<usize>> = stacks.iter().map(needs).collect();
    let order = dependency_order(stacks, &needs)?;
    let mut chosen = asked.clone();
    match command {
        _ if executes || is_on("exclusively") || invocation.adds_no_stacks => {}
        Command::Import | Command::Orphan | Command::Refactor => {}
        Command::Destroy => {
            order.iter().for_each(|&at| chosen[at] |= needs[at].iter().any(|&need| chosen[need]))
        }
        _ => {
            for &at in order.iter().rev() {
                needs[at].iter().for_each(|&need| chosen[need] |= chosen[at]);
            }
        }
    }
    for at in order.into_iter().filter(|&at| chosen[at]) {
        selection.added.extend((!asked[at]).then(|| stacks[at].id.clone()));
        selection.stacks.push(stacks[at].clone());
    }
    Ok(selection)
}

fn top_level(stacks: &[StackArtifact], command: Command, all: bool) -> Result<Vec<bool>> {
    let asked: Vec<bool> = stacks.iter().map(|stack| stack.top_level).collect();
    let message = match asked.iter().filter(|&&top| top).count() {
        _ if command == Command::Refactor => return Ok(vec![true; stacks.len()]),
        0 => "this app has stacks only inside stages, which are selected only by name",
        2.. if !all && command != Command::Diff => {
            "this app includes more than a single stack; specify which stacks to use (wildcards are supported) or specify --all"
        }
        _ => return Ok(asked),
    };
    Err(Error::new(message).hint(choices(stacks)))
}

/// The stacks that hold the constructs at `paths`. A stack can stand inside another.
fn holding(stacks: &[StackArtifact], paths: &[String]) -> Result<Vec<bool>> {
    let mut asked = vec![false; stacks.len()];
    for path in paths.iter().map(|path| path.trim_start_matches('/')) {
        let holds = |at: &usize| is_inside(path, &stacks[*at].id);
        let Some(innermost) = (0..stacks.len()).filter(holds).max_by_key(|at| stacks[*at].id.len())
        else {
            return Err(
                Error::new(format!("{path} is no construct inside a stack")).hint(choices(stacks))
            );
        };
        asked[innermost] = true;
    }
    if paths.is_empty() {
        return Err(Error::new("orphan needs a construct path").hint("give one, as STACK/Table"));
    }
    Ok(asked)
}

/// Any positive pattern, or every stack when there is none, less each negated pattern.
fn matching(
    stacks: &[StackArtifact],
    patterns: &[String],
    unmatched: &mut Vec<String>,
) -> Result<Vec<bool>> {
    let (mut included, mut excluded) = (None, vec![false; stacks.len()]);
    for text in patterns {
        let pattern = StackPattern::new(text);
        let named: Vec<bool> =
            stacks.iter().map(|stack| pattern.names(&stack.id)).collect::<Result<_>>()?;
        if !named.contains(&true) {
            unmatched.push(text.clone());
        }
        let marks = if pattern.negated {
            &mut excluded
        } else {
            included.get_or_insert_with(|| vec![false; stacks.len()])
        };
        marks.iter_mut().zip(named).for_each(|(mark, named)| *mark |= named);
    }
    let included = included.unwrap_or_else(|| vec![true; stacks.len()]);
    Ok(included
        .into_iter()
        .zip(excluded)
        .map(|(included, excluded)| included && !excluded)
        .collect())
}

/// Every stack's index, always taking the earliest stack whose dependencies have been taken.
fn dependency_order(stacks: &[StackArtifact], needs: &[Vec<usize>]) -> Result<Vec<usize>> {
    let mut order = Vec::new();
    let mut taken = vec![false; stacks.len()];
    while let Some(next) =
        (0..stacks.len()).find(|&at| !taken[at] && needs[at].iter().all(|&need| taken[need]))
    {
        taken[next] = true;
        order.push(next);
    }
    let stuck: Vec<_> =
        stacks.iter().zip(taken).filter(|(_, taken)| !taken).map(|(s, _)| &*s.id).collect();
    if stuck.is_empty() {
        return Ok(order);
    }
    Err(Error::new(format!("there is a dependency cycle among {}", stuck.join(", ")))
        .hint("remove one of the dependencies, and synthesize again"))
}

fn choices(stacks: &[StackArtifact]) -> String {
    let ids: Vec<_> = stacks.iter().map(|stack| stack.id.as_str()).collect();
    let staged = stacks.iter().any(|stack| !stack.top_level);
    let stages = if staged { "; 'STAGE/*' selects a stage, and '**' everything" } else { "" };
    format!("the stacks are {}{stages}", ids.join(", "))
}

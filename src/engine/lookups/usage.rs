//! Finds out which cached keys the app still asks for, and exactly what it asks.
//!
//! An assembly lists only the lookups that it lacks. So the app is told that the keys' lookups
//! failed, and runs with lookups off: it lists each again, and notes the failure on its stack.

use std::collections::HashMap;

use serde_json::json;

use super::{Runner, build};
use crate::assembly::{Assembly, MANIFEST_FILE, MissingContext, validation};
use crate::cdk::lookups::Scratch;
use crate::error::Result;
use crate::lookups::Values;
use crate::lookups::answer::ERROR_FIELD;

pub enum Usage {
    Asked {
        question: MissingContext,
        /// The ids of the stacks that ask.
        stacks: Vec<String>,
    },
    Unused,
    /// The app does not synthesize without the value.
    Unknown,
}

/// The usage of each of `keys`.
pub async fn find(
    cdk: Runner<'_>,
    cache: &Values,
    mut keys: Vec<&str>,
) -> Result<HashMap<String, Usage>> {
    let mut usage = HashMap::new();
    // One lookup's value can be part of the next one's key, so those found get their values back
    // and the others another chance.
    while !keys.is_empty() {
        let scratch = Scratch::new(cdk.settings)?;
        let failed =
            |(at, key): (usize, &&str)| (key.to_string(), json!({ERROR_FIELD: marker(at)}));
        scratch.seed(cache, &keys.iter().enumerate().map(failed).collect())?;
        let output = scratch.path("cdk.out");
        let call = scratch.host_app(build::list(cdk).await?, &output);
        call.set("lookups", "false").run(cdk.interrupt).await?;
        cdk.interrupt.check()?;
        if !output.join(MANIFEST_FILE).exists() {
            usage.extend(keys.iter().map(|&key| (key.to_owned(), Usage::Unknown)));
            break;
        }
        let asked = asked(&Assembly::read(&output)?, &keys)?;
        if asked.is_empty() {
            usage.extend(keys.iter().map(|&key| (key.to_owned(), Usage::Unused)));
        }
        usage.extend(asked);
        keys.retain(|&key| !usage.contains_key(key));
    }
    Ok(usage)
}

fn asked(assembly: &Assembly, keys: &[&str]) -> Result<Vec<(String, Usage)>> {
    let mut objections = Vec::new();
    for stack in assembly.stacks.chunks(1) {
        let lines = validation::objections(assembly, stack)?;
        objections
            .push((&stack[0].id, lines.into_iter().map(|(_, line)| line).collect::<String>()));
    }
    let usage = |question: &MissingContext| {
        let marker = marker(keys.iter().position(|key| *key == question.key)?);
        let askers = objections.iter().filter(|(_, text)| text.contains(&marker));
        let stacks = askers.map(|(id, _)| id.to_string()).collect();
        Some((question.key.clone(), Usage::Asked { question: question.clone(), stacks }))
    };
    Ok(assembly.missing.iter().filter_map(usage).collect())
}

fn marker(index: usize) -> String {
    format!("cdkx withheld lookup {index}.")
}

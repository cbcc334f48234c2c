//! `--method execute-change-set`: plans by a change set that the user made earlier.

use std::collections::BTreeMap;

use super::{Draft, Planner, Step};
use crate::error::{Error, Result};
use crate::model::change_set::{ChangeSet, Outcome};
use crate::predict::inputs::parameters::HIDDEN;

/// Takes the change set's own template and parameters, which need not be the assembly's.
pub async fn adopt(planner: &Planner<'_>, draft: &mut Draft<'_>) -> Result<ChangeSet> {
    if draft.steps().len() != 1 {
        return Err(
            Error::new("--method execute-change-set takes one stack").hint("name exactly one")
        );
    }
    let Step { target, desired, prediction, .. } = draft.only();
    let stack = &desired.name;
    if desired.template.resources().is_empty() {
        return Err(Error::new(format!(
            "{stack} has no resources in the app, so cdk would delete it and execute nothing"
        ))
        .hint("give --app the assembly that the change set was made from"));
    }
    let name = &planner.options.users_change_set;
    let found = planner.aws.read_change_set(target, stack, name, true);
    let found = planner.interrupt.cancellable(found).await?;
    let deployed = prediction.deployed.clone();
    let Some((change_set, deployed)) =
        found.zip(deployed).filter(|(found, deployed)| found.stack_arn == deployed.arn)
    else {
        return Err(Error::new(format!("{stack} has no change set {name}"))
            .hint("make it with --method prepare-change-set"));
    };
    if change_set.outcome == Outcome::Empty {
        return Err(Error::new(format!("change set {name} has no changes to execute"))
            .hint("there is nothing to deploy"));
    }
    let is_kept = |key: &str| !deployed.is_in_review() && deployed.parameters.contains_key(key);
    let given =
        change_set.parameters.iter().filter(|(key, it)| it.value != HIDDEN || !is_kept(key));
    let given: BTreeMap<_, _> = given.map(|(key, it)| (key.clone(), it.value.clone())).collect();
    for desired in draft.desired_mut() {
        desired.parameters.clone_from(&given);
        desired.previous.clear();
        if let Some(template) = &change_set.processed_template {
            desired.template = template.clone();
        }
    }
    draft.use_change_set(0, change_set.clone()).await?;
    Ok(change_set)
}

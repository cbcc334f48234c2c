//! `--method execute-change-set`: plans by a change set that the user made earlier.

use super::deploy::Prepared;
use super::planner::Planner;
use super::session::Session;
use crate::error::{Error, Result};
use crate::model::change_set::Outcome;
use crate::model::desired::Step;
use crate::predict::inputs::parameters::HIDDEN;

const CDK_CHANGE_SET_NAME: &str = "cdk-deploy-change-set";

/// Takes the change set's own template and parameters, which need not be the assembly's.
pub async fn use_change_set(session: &Session, planner: &mut Planner) -> Result<Prepared> {
    let ([target], [Step { stack: desired, .. }]) =
        (&planner.targets[..], &planner.request.steps[..])
    else {
        return Err(
            Error::new("--method execute-change-set takes one stack").hint("name exactly one")
        );
    };
    let stack = &desired.name;
    if desired.template.resources().is_empty() {
        return Err(Error::new(format!(
            "{stack} has no resources in the app, so cdk would delete it and execute nothing"
        ))
        .hint("give --app the assembly that the change set was made from"));
    }
    let name = session.invocation.value("change-set-name").unwrap_or(CDK_CHANGE_SET_NAME);
    let found =
        session.unless_interrupted(session.aws.read_change_set(target, stack, name, true)).await?;
    let deployed = planner.predictions()[0].deployed.clone();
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
    let desired = &mut planner.request.steps[0].stack;
    desired.parameters = given.map(|(key, it)| (key.clone(), it.value.clone())).collect();
    desired.previous.clear();
    if let Some(template) = &change_set.processed_template {
        desired.template = template.clone();
    }
    planner.use_change_set(session, 0, change_set.clone()).await?;
    Ok(Prepared { own_name: None, change_set })
}

//! A preview: a change set that cdkx makes for a plan, reads, and deletes again.

use futures::future::join;

use super::{Planner, Step};
use crate::aws::{Aws, ChangeSetSpec, Creation};
use crate::error::{Error, Result};
use crate::model::change_set::{ChangeSet, Outcome};
use crate::model::plan::{Action, StackAction};
use crate::predict::inputs::parameters::ParameterValue;

pub async fn make(planner: &Planner<'_>, step: Step<'_>) -> Result<ChangeSet> {
    let Planner { aws, change_sets, options, .. } = planner;
    let Step { artifact, target, desired, prediction, .. } = step;
    let name = change_sets.begin(target, &desired.name, prediction.deployed.is_none());
    let parameters = prediction.parameter_values.iter().filter_map(|(key, value)| match value {
        ParameterValue::Explicit(value) | ParameterValue::Default(value) => {
            Some((key.clone(), Some(value.clone())))
        }
        ParameterValue::UsePrevious => Some((key.clone(), None)),
        ParameterValue::Omit => None,
    });
    let spec = ChangeSetSpec {
        name: name.clone(),
        create: prediction.plan.action == StackAction::Create,
        parameters: parameters.collect(),
        tags: desired.tags.clone(),
        notification_arns: desired.notification_arns.clone(),
        rollback_triggers: desired.rollback_triggers.clone(),
        role_arn: options.role_arn.clone(),
        import_existing: options.imports_existing,
        revert_drift: desired.reverts_drift,
        toolkit_stack_name: options.toolkit_stack_name.clone(),
    };
    let made = async {
        match aws.create_change_set(target, artifact, spec).await? {
            Creation::Rejected(reason) => Ok(ChangeSet {
                outcome: Outcome::Failed { reason, details: Vec::new() },
                ..ChangeSet::default()
            }),
            Creation::Started(id) => {
                let read =
                    aws.read_change_set(target, &desired.name, &id, prediction.wants_processed);
                let gone = || Error::new("the change set was deleted before it could be read");
                read.await?.ok_or_else(gone)
            }
        }
    };
    let (change_set, ()) = join(Box::pin(made), sweep(aws, step)).await;
    change_sets.discard(&name).await;
    change_set
}

/// Deletes the change sets that killed runs left on a stack. If that fails, the next run tries again.
pub async fn sweep(aws: &Aws, step: Step<'_>) {
    if let Some(stack) = &step.prediction.deployed {
        let _ = Box::pin(aws.sweep(step.target, &stack.name)).await;
    }
}

/// Whether a preview may have failed only because the `earlier` steps have not run, and cdk has
/// not published the stack's assets.
pub fn is_premature<'a>(step: Step, earlier: impl Iterator<Item = Step<'a>>, reason: &str) -> bool {
    let mut changes = earlier.flat_map(|step| &step.prediction.plan.changes);
    let name_may_be_freed = reason.contains("ResourceExistenceCheck")
        && changes.any(|change| matches!(change.action, Action::Replace | Action::Delete));
    // A preview publishes templates alone, but a transform or a nested stack can read any file.
    let lacks_a_file = step.artifact.has_other_assets
        && ["S3 error", "S3 object"].iter().any(|words| reason.contains(words));
    name_may_be_freed || lacks_a_file
}

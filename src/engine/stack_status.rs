//! Says whether CloudFormation goes on with a stack: ending cdk does not end what it started.

use crate::aws::{Aws, Target};
use crate::model::plan::StackPlan;

/// The remark for a stack on which cdk has failed, or was interrupted.
pub async fn remark(
    aws: &Aws,
    target: &Target,
    StackPlan { id, name, .. }: &StackPlan,
    was_interrupted: bool,
) -> Option<String> {
    match aws.describe(target, name).await.map(|found| found.map(|stack| stack.status)) {
        Ok(Some(status)) if status.is_busy() => Some(format!(
            "CloudFormation is still working on {id} ({status}), and will go on without cdkx."
        )),
        Ok(_) => was_interrupted.then(|| format!("CloudFormation is not working on {id}.")),
        Err(error) => Some(format!("CloudFormation may still be working on {id}: {error}")),
    }
}

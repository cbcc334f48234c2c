//! Says whether CloudFormation goes on with a stack: ending cdk does not end what it started.

use super::session::Session;
use crate::aws::Target;
use crate::model::plan::StackPlan;

pub async fn tell(session: &Session, target: &Target, StackPlan { id, name, .. }: &StackPlan) {
    let status = session.aws.describe(target, name).await.map(|found| found.map(|it| it.status));
    let remark = match status {
        Ok(Some(status)) if status.is_busy() => {
            format!(
                "CloudFormation is still working on {id} ({status}), and will go on without cdkx."
            )
        }
        Ok(_) if session.interrupt.received().is_some() => {
            format!("CloudFormation is not working on {id}.")
        }
        Ok(_) => return,
        Err(error) => format!("CloudFormation may still be working on {id}: {error}"),
    };
    session.console.say(&remark);
}

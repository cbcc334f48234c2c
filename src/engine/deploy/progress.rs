//! How far a deploy has got: each stack's result, the outputs file, and the account of a failure.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::Arc;

use serde_json::{Map, Value as Json};

use super::approval::Approved;
use super::real_cdk::hidden_outputs;
use super::step::Done;
use crate::cli::console::write_result;
use crate::engine::method::Method;
use crate::engine::session::Session;
use crate::engine::stack_status;
use crate::error::Result;
use crate::model::plan::{StackAction, StackPlan};
use crate::model::state::DeployedStack;
use crate::report::sanitize_line;
use crate::sys::files::replace;
use crate::value::mask::MASK;

pub struct Progress<'a> {
    session: &'a Session,
    method: Method,
    approved: &'a Approved,
    /// By position in the plan, as is `failed`.
    done: BTreeMap<usize, Done>,
    failed: Vec<usize>,
    outputs: Map<String, Json>,
}

impl<'a> Progress<'a> {
    pub fn new(session: &'a Session, method: Method, approved: &'a Approved) -> Self {
        let (done, failed, outputs) = Default::default();
        Self { session, method, approved, done, failed, outputs }
    }

    pub fn is_done(&self, position: usize) -> bool {
        self.done.contains_key(&position)
    }

    /// A stack is done even if it could not be read afterwards.
    pub fn finish(
        &mut self,
        position: usize,
        done: Done,
        stack: Result<Option<Arc<DeployedStack>>>,
    ) -> Result<()> {
        self.done.insert(position, done);
        let Some(stack) = stack? else { return Ok(()) };
        if !stack.outputs.is_empty() {
            self.outputs.insert(stack.name.clone(), stack.outputs.clone().into_iter().collect());
        }
        self.announce(position, &stack, done)
    }

    pub fn fail(&mut self, position: usize) {
        self.failed.push(position);
    }

    pub fn write_outputs(self) -> Result<()> {
        let Some(file) = &self.session.settings.outputs_file else { return Ok(()) };
        replace(file, &format!("{:#}\n", Json::Object(self.outputs)))
    }

    pub async fn summarize(&self) {
        let (mut changed, mut left) = (Vec::new(), Vec::new());
        for (position, stack) in self.stacks().iter().enumerate() {
            match self.done.get(&position) {
                None if stack.action != StackAction::Unchanged
                    || self.failed.contains(&position) =>
                {
                    left.push(stack.id.as_str())
                }
                None | Some(Done::Skipped) => {}
                Some(_) => changed.push(stack.id.as_str()),
            }
        }
        let [changed, left] =
            [changed, left].map(|ids| if ids.is_empty() { "none".into() } else { ids.join(", ") });
        self.session.console.say(&if self.method == Method::PrepareOnly {
            format!("\nPrepared: {changed}\nNot prepared: {left}")
        } else {
            format!("\nDeployed: {changed}\nNot deployed: {left}")
        });
        for position in &self.failed {
            let target = &self.approved.planner.targets[*position];
            stack_status::tell(self.session, target, &self.stacks()[*position]).await;
        }
    }

    /// Prints what cdk would have for a stack that it did not deploy, and the ARN that scripts read.
    fn announce(&self, position: usize, stack: &DeployedStack, done: Done) -> Result<()> {
        let (session, plan) = (self.session, &self.stacks()[position]);
        // cdk's log has the ARN, and both end up in the same place.
        let shares_log = session.settings.ci || std::io::stdout().is_terminal();
        match done {
            Done::Deployed => return Ok(()),
            Done::Executed if shares_log => return Ok(()),
            Done::Executed => {}
            Done::Skipped | Done::Reconfigured => {
                let remark = if done == Done::Skipped { " (no changes)" } else { "" };
                let mut lines = vec![format!("\n ✅  {}{remark}\n", plan.id)];
                lines.extend((!stack.outputs.is_empty()).then(|| "Outputs:".to_owned()));
                let hidden = hidden_outputs(&self.approved.planner.predictions()[position]);
                lines.extend(stack.outputs.iter().map(|(name, value)| {
                    let value = if hidden.contains(name) { MASK } else { value };
                    format!(
                        "{}.{name} = {}",
                        plan.name,
                        sanitize_line(&session.secrets().redact(value))
                    )
                }));
                session.console.say(&format!("{}\nStack ARN:", lines.join("\n")));
            }
        }
        write_result(&format!("{}\n", stack.arn))
    }

    fn stacks(&self) -> &'a [StackPlan] {
        &self.approved.review.plan.steps
    }
}

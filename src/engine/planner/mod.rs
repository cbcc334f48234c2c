//! Plans stacks: fetches what prediction asks for until it asks no more, and makes change sets.

pub mod desired;
mod draft;
mod preview;
pub mod redeploy;
pub mod users_change_set;

use std::cell::RefCell;

use futures::future::{join, try_join_all};

use self::desired::Overrides;
pub use self::draft::{Draft, Step};
use super::Ui;
use super::change_sets::ChangeSets;
use super::lookups::SynthesizedApp;
use crate::assembly::stack::StackArtifact;
use crate::aws::{Aws, Target, toolkit};
use crate::error::Result;
use crate::model::desired::{self as model, Operation, Request};
use crate::model::state::Snapshot;
use crate::review::policy::Policy;
use crate::secrets::Secrets;
use crate::sys::interrupt::Interrupt;

#[derive(Clone)]
pub struct Planner<'a> {
    pub aws: &'a Aws,
    pub change_sets: &'a ChangeSets,
    pub policy: &'a Policy,
    pub secrets: &'a RefCell<Secrets>,
    pub interrupt: &'a Interrupt,
    pub ui: &'a dyn Ui,
    pub options: Options,
}

#[derive(Clone)]
pub struct Options {
    pub overrides: Overrides,
    /// `--role-arn`: the role that CloudFormation runs under.
    pub role_arn: Option<String>,
    pub imports_existing: bool,
    pub toolkit_stack_name: Option<String>,
    /// `--build-exclude`: the ids of legacy assets that keep their deployed location.
    pub reused_assets: Vec<String>,
    /// The change set that `--method execute-change-set` executes.
    pub users_change_set: String,
    /// Nothing is written to the account, not even a change set.
    pub is_read_only: bool,
    /// `--verbose`: say why each stack is not skipped.
    pub explains: bool,
}

impl Planner<'_> {
    /// Predicts `stacks`, which are in the order of the run, without change sets.
    pub async fn start(
        &self,
        operation: Operation,
        app: &SynthesizedApp<'_>,
        mut stacks: Vec<StackArtifact>,
        snapshot: Snapshot,
    ) -> Result<Draft<'_>> {
        self.ui.busy("Reading the deployed stacks");
        let targets = self.targets(&stacks).await?;
        let deploys = operation == Operation::Deploy;
        if deploys {
            self.place_legacy_assets(&mut stacks, &targets).await?;
        }
        let overrides = &self.options.overrides;
        let configure = |(stack, target): (_, &Target)| {
            desired::configure(stack, target.env.clone(), overrides, self.policy)
        };
        let desired = stacks.iter().zip(&targets).map(configure).collect::<Result<Vec<_>>>()?;
        desired::check_parameters(&overrides.parameters, &desired)?;
        let steps =
            desired.into_iter().map(|stack| model::Step { operation, stack, change_set: None });
        let request =
            Request { steps: steps.collect(), refreshes: app.refreshed(), ..Request::default() };
        let is_other = |stack: &&StackArtifact| stacks.iter().all(|own| own.id != stack.id);
        let others = app.assembly().stacks.iter().filter(is_other).cloned().collect();
        let sources = stacks.into_iter().zip(targets.clone());
        let mut draft = Draft::new(self, sources, request, others, snapshot);

        let bootstraps = targets.iter().filter(|_| deploys).map(|it| self.aws.check_bootstrap(it));
        let bootstraps = self.interrupt.cancellable(try_join_all(bootstraps));
        let (bootstrapped, predicted) = join(bootstraps, draft.predict()).await;
        // A missing bootstrap explains whatever else failed, so its error comes first.
        bootstrapped.and(predicted)?;
        draft.put_writers_first().await?;
        Ok(draft)
    }

    /// The account, region and roles of each stack.
    pub async fn targets(&self, stacks: &[StackArtifact]) -> Result<Vec<Target>> {
        let targets = stacks.iter().map(|stack| self.aws.target(stack));
        self.interrupt.cancellable(try_join_all(targets)).await
    }

    /// Finds the bucket in which cdk puts the assets of a stack that has the legacy synthesizer.
    async fn place_legacy_assets(
        &self,
        stacks: &mut [StackArtifact],
        targets: &[Target],
    ) -> Result<()> {
        let name = toolkit::stack_name(self.options.toolkit_stack_name.as_deref());
        let reused: Vec<_> = self.options.reused_assets.iter().map(String::as_str).collect();
        let place = async |(stack, target): (&mut StackArtifact, &Target)| {
            let need = format!("the assets of {} need", stack.id);
            let bucket =
                toolkit::bucket(self.aws.describe(target, name).await?, &target.env, &need)?;
            stack.place_legacy_assets(&bucket, &reused);
            Ok(())
        };
        let legacy = stacks.iter_mut().zip(targets).filter(|(it, _)| !it.legacy_assets.is_empty());
        self.interrupt.cancellable(try_join_all(legacy.map(&place))).await.map(drop)
    }
}

//! Fills a [`Snapshot`] with the facts that prediction asked for.

use std::collections::HashSet;
use std::sync::Arc;

use futures::FutureExt;
use futures::stream::{FuturesUnordered, StreamExt};
use indexmap::IndexMap;

use super::client::Client;
use super::failure::AwsResult;
use super::{Aws, Target, ssm, stacks};
use crate::error::{Error, Result};
use crate::model::state::{DeployedStack, Env, Fact, Query, Snapshot, Stage};
use crate::template::Template;

/// Puts one answer in its place.
type Update = Box<dyn FnOnce(&mut Snapshot) + Send>;

impl Aws {
    /// A stack's status and outputs, without its template.
    pub async fn describe(&self, target: &Target, name: &str) -> Result<Option<DeployedStack>> {
        let read = |client: Arc<Client>| async move { stacks::stack(&client, name).await };
        Ok(self.read_stacks(target, read).await?)
    }

    /// Switches termination protection on.
    pub async fn protect(&self, target: &Target, name: &str) -> Result<()> {
        Ok(stacks::set_protection(&*self.deployer(target).await?, name, true).await?)
    }

    /// Reads every query at once, each only once, whether or not the snapshot already has it.
    ///
    /// A [`Query::Stack`] brings the stack's original template with it, unless the stack is still in
    /// review. Answers are stored as they arrive, so those of a fetch that is dropped are kept.
    pub async fn fetch(
        &self,
        queries: Vec<(Target, Query)>,
        snapshot: &mut Snapshot,
    ) -> Result<()> {
        let mut seen = HashSet::new();
        let mut parameters = IndexMap::new();
        let mut reads = FuturesUnordered::new();
        for (target, query) in queries.iter().filter(|(_, query)| seen.insert(query)) {
            match query {
                Query::Ssm(env, name) => {
                    let (_, names) = parameters
                        .entry((env, &target.lookup_role))
                        .or_insert_with(|| (target, Vec::new()));
                    names.push(name.clone());
                }
                _ => reads.push(self.read(target, query.clone()).boxed()),
            }
        }
        for ((env, _), (target, names)) in parameters {
            for batch in ssm::batches(names) {
                reads.push(self.read_parameters(target, env.clone(), batch).boxed());
            }
        }
        while let Some(entry) = reads.next().await {
            entry?(snapshot);
        }
        Ok(())
    }

    async fn read(&self, target: &Target, query: Query) -> Result<Update> {
        Ok(match query {
            Query::Stack(env, name) => {
                let mut target = way_to(target, &env);
                target.env.clone_from(&env);
                let stack = self.describe(&target, &name).await?.map(Arc::new);
                let mut template = None;
                if let Some(stack) = stack.as_ref().filter(|stack| !stack.is_in_review()) {
                    let original = self.template(&target, &stack.arn, Stage::Original).await?;
                    template = Some(((stack.arn.clone(), Stage::Original), Arc::new(original)));
                }
                Box::new(|snapshot| {
                    snapshot.stacks.insert((env, name), stack);
                    snapshot.templates.extend(template);
                })
            }
            Query::Template(stack_arn, stage) => {
                let template = Arc::new(self.template(target, &stack_arn, stage).await?);
                Box::new(move |snapshot| {
                    snapshot.templates.extend([((stack_arn, stage), template)])
                })
            }
            Query::Resources(stack_arn) => {
                let arn = &stack_arn;
                let read =
                    |client: Arc<Client>| async move { stacks::resources(&client, arn).await };
                let resources = self.read_stacks(target, read).await?;
                Box::new(|snapshot| snapshot.resources.extend([(stack_arn, resources)]))
            }
            // A role named by `Fn::GetStackOutput` trusts the execution role, not the caller.
            Query::Producer(env, name) => {
                let read =
                    async { stacks::producer(&*self.reader_in(target, &env).await?, &name).await };
                let stack = fact(read.await).map(|stack| stack.map(Arc::new));
                Box::new(|snapshot| snapshot.producers.extend([((env, name), stack)]))
            }
            Query::StackPolicy(stack_arn) => {
                let read = async { stacks::policy(&*self.reader(target).await?, &stack_arn).await };
                let policy = fact(read.await);
                Box::new(|snapshot| snapshot.stack_policies.extend([(stack_arn, policy)]))
            }
            Query::Ssm(env, name) => self.read_parameters(target, env, vec![name]).await?,
            Query::SsmHistory(env, name) => {
                let read = async {
                    ssm::history(&*self.parameter_reader_in(target, &env).await?, &name).await
                };
                let history = fact(read.await);
                Box::new(|snapshot| snapshot.ssm_history.extend([((env, name), history)]))
            }
            Query::Exports(env) => {
                let read = async { stacks::exports(&*self.reader_in(target, &env).await?).await };
                let exports = fact(read.await);
                Box::new(|snapshot| snapshot.exports.extend([(env, exports)]))
            }
            Query::Importers(env, export) => {
                let read = async {
                    stacks::importers(&*self.reader_in(target, &env).await?, &export).await
                };
                let importers = fact(read.await);
                Box::new(|snapshot| snapshot.importers.extend([((env, export), importers)]))
            }
        })
    }

    async fn template(&self, target: &Target, arn: &str, stage: Stage) -> AwsResult<Template> {
        let read =
            |client: Arc<Client>| async move { stacks::template(&client, arn, None, stage).await };
        self.read_stacks(target, read).await
    }

    async fn read_parameters(
        &self,
        target: &Target,
        env: Env,
        names: Vec<String>,
    ) -> Result<Update> {
        let answers = match self.parameter_reader_in(target, &env).await {
            Ok(client) => ssm::parameters(&client, &names).await,
            Err(error) => vec![Err(error.into()); names.len()],
        };
        Ok(Box::new(move |snapshot| {
            let keys = names.into_iter().map(|name| (env.clone(), name));
            snapshot.ssm.extend(keys.zip(answers.into_iter().map(fact)));
        }))
    }

    /// A role works in every region of its account; another account queries a role of its own.
    async fn reader_in(&self, target: &Target, env: &Env) -> Result<Arc<Client>> {
        Ok(self.reader(&way_to(target, env)).await?.in_region(&env.region))
    }

    async fn parameter_reader_in(&self, target: &Target, env: &Env) -> Result<Arc<Client>> {
        Ok(self.parameter_reader(&way_to(target, env)).await?.in_region(&env.region))
    }
}

fn way_to(target: &Target, env: &Env) -> Target {
    if env.account == target.env.account { target.clone() } else { target.counterpart(env) }
}

fn fact<T>(answer: AwsResult<T>) -> Fact<T> {
    answer.map_err(|failure| Error::from(failure).message)
}

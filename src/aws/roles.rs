//! Which credentials do which job: the bootstrap roles, and cdk's fall-back when one is refused.

use std::sync::Arc;

use super::client::Client;
use super::credentials::{Assumption, PLUGIN_HINT};
use super::failure::{AwsResult, Failure};
use super::once::Once;
use super::{Aws, Target};
use crate::assembly::stack::Role;
use crate::error::{Error, Result};

/// One client for each role and region. `None` stands for the caller's own credentials.
pub type Clients = Once<(Option<Role>, String), AwsResult<Arc<Client>>>;

impl Aws {
    /// For reading CloudFormation. The deploy role comes before the caller because it is what
    /// `cdk deploy` reads with: a pipeline may be allowed nothing else.
    pub(super) async fn reader(&self, target: &Target) -> Result<Arc<Client>> {
        let deploy_role =
            target.deploy_role.as_ref().filter(|_| !self.settings().options.read_only);
        self.in_account(target, [target.lookup_role.as_ref(), deploy_role]).await
    }

    /// Reads CloudFormation, as the deploy role if a trimmed lookup role is denied.
    pub(super) async fn read_stacks<T, F: Future<Output = AwsResult<T>>>(
        &self,
        target: &Target,
        read: impl Fn(Arc<Client>) -> F,
    ) -> AwsResult<T> {
        let reader = self.reader(target).await?;
        match read(Arc::clone(&reader)).await {
            Err(denial) if denial.is_denied() => match self.deployer(target).await {
                Ok(deployer) if !Arc::ptr_eq(&deployer, &reader) => read(deployer).await,
                _ => Err(denial),
            },
            answer => answer,
        }
    }

    /// A client for SSM. The deploy role cannot read parameters.
    pub(super) async fn parameter_reader(&self, target: &Target) -> Result<Arc<Client>> {
        self.in_account(target, [target.lookup_role.as_ref(), None]).await
    }

    pub(super) async fn deployer(&self, target: &Target) -> Result<Arc<Client>> {
        self.check_writable()?;
        self.in_account(target, [target.deploy_role.as_ref(), None]).await
    }

    /// The file-publishing role. Unlike the others, it may be in another account than the stack.
    pub(super) async fn publisher(
        &self,
        target: &Target,
        role: Option<&Role>,
        region: &str,
    ) -> Result<Arc<Client>> {
        self.check_writable()?;
        self.first_of(target, [role, None], region).await
    }

    fn check_writable(&self) -> Result<()> {
        if self.settings().options.read_only {
            return Err(Error::new("this run is read-only, so it cannot use change sets")
                .hint("leave out `--method template`"));
        }
        Ok(())
    }

    async fn in_account(&self, target: &Target, roles: [Option<&Role>; 2]) -> Result<Arc<Client>> {
        let client = self.first_of(target, roles, &target.env.region).await?;
        if client.account != target.env.account {
            let (env, account) = (target.env.name(), &client.account);
            return Err(Error::new(format!("the role for {env} belongs to account {account}"))
                .hint("give the stack's synthesizer roles in the stack's own account"));
        }
        Ok(client)
    }

    /// The first of these roles that can be assumed, else the caller if it is in the right account.
    async fn first_of(
        &self,
        target: &Target,
        roles: [Option<&Role>; 2],
        region: &str,
    ) -> Result<Arc<Client>> {
        let mut refused: Option<(&Role, Failure)> = None;
        for role in roles.into_iter().flatten() {
            match Box::pin(self.client(Some(role), region)).await {
                Ok(client) => {
                    self.warn_of_fallback(target, refused, &role.arn);
                    return Ok(client);
                }
                Err(failure) if failure.is_expired() => return Err(failure.into()),
                Err(failure) => {
                    let is_silent = failure.code.is_none();
                    refused.get_or_insert((role, failure));
                    // STS did not answer, so trying the next role would only double the wait.
                    if is_silent {
                        break;
                    }
                }
            }
        }
        let caller = Box::pin(self.client(None, region)).await?;
        if caller.account != target.env.account {
            return Err(self.out_of_reach(
                target,
                &caller.account,
                refused.map(|(_, failure)| failure),
            ));
        }
        self.warn_of_fallback(
            target,
            refused,
            "your own credentials, which are for the right account",
        );
        Ok(caller)
    }

    async fn client(&self, role: Option<&Role>, region: &str) -> AwsResult<Arc<Client>> {
        let open = async {
            let caller = self.caller().await?;
            let Some(role) = role else {
                return Ok(Arc::new(Client::new(&caller.keys, &caller.identity.account, region)));
            };
            let keys =
                caller.keys.assume(Assumption::of_bootstrap_role(role, region, self.settings())?);
            keys.fresh().await?;
            let account = role.arn.split(':').nth(4).unwrap_or_default();
            Ok(Arc::new(Client::new(&keys, account, region)))
        };
        self.0.clients.get((role.cloned(), region.into()), open).await
    }

    fn warn_of_fallback(&self, target: &Target, refused: Option<(&Role, Failure)>, instead: &str) {
        if let Some((role, failure)) = refused.filter(|_| !target.guessed) {
            let cause = failure.code.unwrap_or(failure.reason);
            self.warn(format!("cannot assume {} ({cause}); using {instead}", role.arn));
        }
    }

    fn out_of_reach(&self, target: &Target, account: &str, refusal: Option<Failure>) -> Error {
        let env = target.env.name();
        let problem = format!("cannot reach {env} with credentials for account {account}");
        let is_fault = refusal.as_ref().is_some_and(|failure| !failure.is_denied());
        let error = match refusal {
            Some(failure) => Error::from(failure).context(problem),
            None => Error::new(problem),
        };
        if is_fault {
            return error;
        }
        if self.settings().options.plugins {
            return error.hint(PLUGIN_HINT);
        }
        error.hint(format!(
            "choose credentials for that account with --profile, or use them once to run \
             `cdk bootstrap {env} --trust {account} --cloudformation-execution-policies POLICY`"
        ))
    }
}

//! Where a stack lives, and the roles that lead there.

use super::{Aws, ssm};
use crate::assembly::stack::{Role, StackArtifact};
use crate::error::{Error, Result};
use crate::model::state::Env;

const DEFAULT_QUALIFIER: &str = "hnb659fds";

/// An environment and its roles, with cdk's placeholders filled. Making one assumes no role.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    pub env: Env,
    pub execution_role_arn: Option<String>,
    pub(super) lookup_role: Option<Role>,
    pub(super) deploy_role: Option<Role>,
    bootstrap_parameter: Option<String>,
    /// No stack named this lookup role, so its absence deserves no warning.
    pub(super) guessed: bool,
}

impl Target {
    /// Fills cdk's `${AWS::AccountId}`, `${AWS::Region}` and `${AWS::Partition}`.
    pub fn fill(&self, text: &str) -> String {
        text.replace("${AWS::AccountId}", &self.env.account)
            .replace("${AWS::Region}", &self.env.region)
            .replace("${AWS::Partition}", &self.env.partition)
    }

    pub fn lookup_role(&self) -> Option<&Role> {
        self.lookup_role.as_ref()
    }

    pub(super) fn fill_role(&self, role: &Role) -> Role {
        Role { arn: self.fill(&role.arn), ..role.clone() }
    }

    fn guess(env: Env, lookup_role: &Role) -> Self {
        let target = Self { env, guessed: true, ..Self::default() };
        Self { lookup_role: Some(target.fill_role(lookup_role)), ..target }
    }

    /// Another environment, taken to be bootstrapped in the same way as this one.
    pub(super) fn counterpart(&self, env: &Env) -> Self {
        let mut role = self.lookup_role.clone().unwrap_or_else(|| standard_lookup_role(None));
        role.arn = role
            .arn
            .replace(&self.env.account, &env.account)
            .replace(&self.env.region, &env.region);
        Self::guess(env.clone(), &role)
    }
}

fn standard_lookup_role(qualifier: Option<&str>) -> Role {
    let arn = "arn:${AWS::Partition}:iam::${AWS::AccountId}:role/\
               cdk-${Qualifier}-lookup-role-${AWS::AccountId}-${AWS::Region}";
    Role {
        arn: arn.replace("${Qualifier}", qualifier.unwrap_or(DEFAULT_QUALIFIER)),
        ..Role::default()
    }
}

impl Aws {
    pub async fn target(&self, stack: &StackArtifact) -> Result<Target> {
        let env = self.env(stack.account.as_deref(), stack.region.as_deref()).await?;
        let bare = Target { env, ..Target::default() };
        Ok(Target {
            execution_role_arn: stack.execution_role_arn.as_deref().map(|arn| bare.fill(arn)),
            lookup_role: stack.lookup_role.as_ref().map(|role| bare.fill_role(role)),
            deploy_role: stack.deploy_role.as_ref().map(|role| bare.fill_role(role)),
            bootstrap_parameter: stack.bootstrap_parameter.as_deref().map(|name| bare.fill(name)),
            ..bare
        })
    }

    /// For reading the caller's account before there is an assembly. `None` is the default.
    pub async fn lookup_target(
        &self,
        region: Option<&str>,
        qualifier: Option<&str>,
    ) -> Result<Target> {
        Ok(Target::guess(self.env(None, region).await?, &standard_lookup_role(qualifier)))
    }

    /// Fails if the target is out of reach or known not to be bootstrapped. A version that merely
    /// cannot be read is left to cdk, which checks it again.
    pub async fn check_bootstrap(&self, target: &Target) -> Result<()> {
        let Some(name) = &target.bootstrap_parameter else { return Ok(()) };
        let check = async {
            let client = self.reader(target).await?;
            if !matches!(ssm::parameter(&client, name).await, Ok(None)) {
                return Ok(());
            }
            let env = target.env.name();
            let qualifier =
                name.strip_prefix("/cdk-bootstrap/").and_then(|rest| rest.strip_suffix("/version"));
            let option = qualifier
                .filter(|qualifier| *qualifier != DEFAULT_QUALIFIER)
                .map(|qualifier| format!(" --qualifier {qualifier}"));
            Err(Error::new(format!("{env} is not bootstrapped: it has no SSM parameter {name}"))
                .hint(format!("run `cdk bootstrap {env}{}`", option.unwrap_or_default())))
        };
        self.0.bootstraps.get((target.env.clone(), name.clone()), check).await
    }

    async fn env(&self, account: Option<&str>, region: Option<&str>) -> Result<Env> {
        let caller = &self.caller().await?.identity;
        Ok(Env {
            account: account.unwrap_or(&caller.account).into(),
            region: region.unwrap_or(&caller.region).into(),
            partition: caller.partition.clone(),
        })
    }
}

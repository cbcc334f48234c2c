//! The caller's own credentials and region, found as cdk finds them.

mod assume;
mod chain;
mod keys;
mod root;

use std::sync::Arc;

pub use self::assume::Assumption;
use self::chain::CredentialChain;
pub use self::keys::CredentialCache;
use super::Aws;
use super::client::Client;
use super::settings::is_ec2_instance;
use crate::error::{Error, Result};

/// The next step when only a cdk plugin may have the credentials.
pub const PLUGIN_HINT: &str = "cdkx cannot load cdk's credential plugins: put the credentials in a \
    profile (`credential_process` can run any tool) and pass --profile, or set CDKX_BYPASS=1 to \
    run cdk unguarded";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub account: String,
    pub partition: String,
    pub arn: String,
    /// The region of stacks that name none.
    pub region: String,
}

/// What a cdk child needs so that it does not ask for an MFA code again. Empty without MFA.
#[derive(Clone, Default)]
pub struct ChildEnvironment {
    /// The temporary keys. Never log them.
    pub variables: Vec<(&'static str, String)>,
    /// cdk ignores key variables when it has a profile, whether from `--profile`, `CDK_PROFILE` or
    /// a settings file. An empty `--profile=` in place of the user's hides all three.
    pub withhold_profile: bool,
}

#[derive(Clone)]
pub struct Caller {
    pub identity: Identity,
    pub keys: Arc<CredentialCache>,
}

impl Aws {
    pub async fn identity(&self) -> Result<Identity> {
        Ok(self.caller().await?.identity.clone())
    }

    /// The region of stacks that name none. It needs no credentials.
    pub async fn default_region(&self) -> &str {
        let settings = self.settings();
        let find = || async {
            let mut region = settings.region().map(str::to_owned);
            if region.is_none() && settings.instance_metadata() != Some(false) && is_ec2_instance()
            {
                region = root::instance_region().await;
            }
            region.unwrap_or_else(|| "us-east-1".into())
        };
        self.0.region.get_or_init(find).await
    }

    /// Call this for each child, since credentials are renewed. Without MFA it makes no AWS call.
    pub async fn child_environment(&self) -> Result<ChildEnvironment> {
        // An app may synthesize without credentials: whatever needs them reports their absence.
        if !self.chain().await.is_ok_and(|chain| chain.needs_mfa()) {
            return Ok(ChildEnvironment::default());
        }
        let Caller { identity, keys } = self.caller().await?;
        let credentials = keys.fresh().await?;
        let mut variables = vec![
            ("AWS_ACCESS_KEY_ID", credentials.access_key_id().to_owned()),
            ("AWS_SECRET_ACCESS_KEY", credentials.secret_access_key().to_owned()),
            ("AWS_SESSION_TOKEN", credentials.session_token().unwrap_or_default().to_owned()),
        ];
        let withhold_profile = self.settings().options.profile.is_some();
        if withhold_profile {
            variables.push(("AWS_REGION", identity.region.clone()));
            let bundle = self.settings().ca_bundle();
            variables.extend(bundle.map(|path| ("AWS_CA_BUNDLE", path.display().to_string())));
        }
        Ok(ChildEnvironment { variables, withhold_profile })
    }

    pub(super) async fn caller(&self) -> Result<&Caller> {
        self.0
            .caller
            .get_or_init(|| Box::pin(self.find_caller()))
            .await
            .as_ref()
            .map_err(Error::clone)
    }

    async fn chain(&self) -> Result<CredentialChain> {
        CredentialChain::find(self.settings(), self.default_region().await, is_ec2_instance())
    }

    async fn find_caller(&self) -> Result<Caller> {
        let CredentialChain { root, roles } = self.chain().await?;
        let region = self.default_region().await;
        let keys = roles
            .into_iter()
            .fold(CredentialCache::root(&self.0.sdk, root), |keys, role| keys.assume(role));
        let client = Client::new(&keys, "", region);
        let request = client.sts().get_caller_identity();
        let answer = client
            .call("sts:GetCallerIdentity", "your credentials", || request.clone().send())
            .await?;
        let arn = answer.arn.unwrap_or_default();
        let (Some(account), Some(partition)) = (answer.account, arn.split(':').nth(1)) else {
            return Err(Error::new("AWS did not say whose credentials these are")
                .hint("check any proxy or AWS_ENDPOINT_URL setting"));
        };
        let identity =
            Identity { account, partition: partition.into(), region: region.into(), arn };
        Ok(Caller { identity, keys })
    }
}

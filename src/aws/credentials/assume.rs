//! One AssumeRole request, for a profile's role or a bootstrap role.

use std::sync::Arc;
use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_sdk_sts::types::{PolicyDescriptorType, ProvidedContext, Tag};
use nix::unistd::{Uid, User};
use serde::Deserialize;

use super::CredentialCache;
use crate::assembly::stack::Role;
use crate::aws::MfaPrompt;
use crate::aws::client::Client;
use crate::aws::failure::{AwsResult, Failure};
use crate::aws::settings::Config;
use crate::error::{Error, Result};

const ACTION: &str = "sts:AssumeRole";

/// Named as in the request, which is how `assumeRoleAdditionalOptions` spells them.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Assumption {
    #[serde(skip)]
    pub(super) role_arn: String,
    #[serde(skip)]
    pub(super) region: String,
    pub(super) role_session_name: Option<String>,
    pub(super) external_id: Option<String>,
    pub(super) duration_seconds: Option<i32>,
    pub(super) serial_number: Option<String>,
    pub(super) token_code: Option<String>,
    pub(super) source_identity: Option<String>,
    pub(super) policy: Option<String>,
    pub(super) policy_arns: Vec<PolicyArn>,
    pub(super) tags: Vec<SessionTag>,
    pub(super) provided_contexts: Vec<Context>,
}

#[derive(Deserialize)]
pub(super) struct PolicyArn {
    arn: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct SessionTag {
    key: String,
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Context {
    provider_arn: String,
    context_assertion: String,
}

impl Assumption {
    pub fn of_bootstrap_role(role: &Role, region: &str, settings: &Config) -> Result<Self> {
        let options =
            role.options.as_ref().map(Self::deserialize).transpose().map_err(|cause| {
                Error::new(format!("cannot read the additional options of {}: {cause}", role.arn))
                    .hint("give the synthesizer options in the form of an AssumeRole request")
            })?;
        let options = options.unwrap_or_default();
        let session_name = settings.variable(&["CDK_ROLE_SESSION_NAME"]).map(str::to_owned);
        Ok(Self {
            role_arn: role.arn.clone(),
            region: region.into(),
            external_id: options.external_id.or(role.external_id.clone()),
            role_session_name: options.role_session_name.or(session_name),
            ..options
        })
    }

    pub(super) async fn perform(&self, source: &Arc<CredentialCache>) -> AwsResult<Credentials> {
        // Fetch the source first, so that nobody types an MFA code in vain.
        source.fresh().await?;
        let code = match (&self.token_code, &self.serial_number) {
            (None, Some(serial)) => {
                Some(ask(source.sdk.settings.options.mfa_prompt.clone(), serial.clone()).await?)
            }
            (code, _) => code.clone(),
        };
        let client = Client::new(source, "", &self.region);
        let mut request = (client.sts().assume_role())
            .role_arn(&self.role_arn)
            .role_session_name(self.role_session_name.clone().unwrap_or_else(default_session_name))
            .set_external_id(self.external_id.clone())
            .set_duration_seconds(self.duration_seconds)
            .set_serial_number(self.serial_number.clone())
            .set_token_code(code)
            .set_source_identity(self.source_identity.clone())
            .set_policy(self.policy.clone());
        for PolicyArn { arn } in &self.policy_arns {
            request = request.policy_arns(PolicyDescriptorType::builder().arn(arn).build());
        }
        for SessionTag { key, value } in &self.tags {
            let tag = Tag::builder().key(key).value(value).build().expect("both fields are set");
            request = request.tags(tag).transitive_tag_keys(key);
        }
        for Context { provider_arn, context_assertion } in &self.provided_contexts {
            let context = ProvidedContext::builder().provider_arn(provider_arn);
            request =
                request.provided_contexts(context.context_assertion(context_assertion).build());
        }
        let answer = client.call(ACTION, &self.role_arn, || request.clone().send()).await?;
        let issued = answer.credentials.ok_or_else(|| {
            Failure::new(ACTION, &self.role_arn, None, "the answer held no credentials")
        })?;
        let expiry = SystemTime::try_from(issued.expiration).ok();
        let token = Some(issued.session_token);
        Ok(Credentials::new(issued.access_key_id, issued.secret_access_key, token, expiry, "cdkx"))
    }
}

/// The session name that cdk uses, since a trust policy may require it.
pub(super) fn default_session_name() -> String {
    let user = User::from_uid(Uid::effective()).ok().flatten();
    let name = user.map_or_else(|| "noname".into(), |user| user.name);
    let is_forbidden = |c: char| !c.is_ascii_alphanumeric() && !"_+=,.@-".contains(c);
    format!("aws-cdk-{}", name.replace(is_forbidden, "@"))
}

async fn ask(prompt: Option<MfaPrompt>, serial: String) -> Result<String> {
    let prompt = prompt.ok_or_else(|| {
        Error::new(format!(
            "an MFA code for {serial} is needed, and there is no terminal to ask on"
        ))
        .hint("run on a terminal, or set the key variables to a session that has passed MFA")
    })?;
    let code = tokio::task::spawn_blocking(move || prompt(&serial))
        .await
        .map_err(|cause| Error::new(format!("cannot ask for an MFA code: {cause}")))??;
    let code = code.trim();
    // Checked here because AWS would quote a malformed code, which may be a mistyped password.
    if code.len() != 6 || !code.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Error::new("an MFA code has six digits").hint("run again with a fresh code"));
    }
    Ok(code.into())
}

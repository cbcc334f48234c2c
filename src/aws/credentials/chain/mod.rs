//! Chooses where the caller's credentials come from, without fetching them.
//!
//! The SDK's own chain is not used: it ranks sources differently from cdk's, which could make the
//! two mean different accounts, and it knows nothing of MFA.

use aws_config::profile::Profile;
use aws_credential_types::Credentials;

use super::PLUGIN_HINT;
use super::assume::{Assumption, default_session_name};
use super::root::Root;
use crate::aws::settings::Config;
use crate::error::{Error, Result};

pub struct CredentialChain {
    pub root: Root,
    /// The roles to assume, in order.
    pub roles: Vec<Assumption>,
}

impl From<Root> for CredentialChain {
    fn from(root: Root) -> Self {
        Self { root, roles: Vec::new() }
    }
}

impl CredentialChain {
    pub fn find(settings: &Config, region: &str, on_ec2: bool) -> Result<Self> {
        let search = Search { settings, region };
        let found = match &settings.options.profile {
            Some(name) => search.profile(name, &[])?,
            None => search.everywhere(on_ec2)?,
        };
        found.ok_or_else(|| search.nothing_found())
    }

    pub fn needs_mfa(&self) -> bool {
        self.roles.iter().any(|role| role.serial_number.is_some())
    }
}

struct Search<'a> {
    settings: &'a Config,
    region: &'a str,
}

impl Search<'_> {
    fn everywhere(&self, on_ec2: bool) -> Result<Option<CredentialChain>> {
        let settings = self.settings;
        if let Some(keys) = self.key_variables() {
            return Ok(Some(keys.into()));
        }
        if let Some(chain) = self.profile(settings.named_profile().unwrap_or("default"), &[])? {
            return Ok(Some(chain));
        }
        let container =
            ["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"];
        let root = self
            .web_identity(|key| settings.variable(&[&format!("AWS_{}", key.to_uppercase())]))
            .or_else(|| settings.variable(&container).map(|_| Root::Container))
            .or_else(|| settings.instance_metadata().unwrap_or(on_ec2).then_some(Root::Instance));
        Ok(root.map(CredentialChain::from))
    }

    fn key_variables(&self) -> Option<Root> {
        let either = |name: &str| {
            self.settings.variable(&[&format!("AWS_{name}"), &format!("AMAZON_{name}")])
        };
        Some(keys(either("ACCESS_KEY_ID")?, either("SECRET_ACCESS_KEY")?, either("SESSION_TOKEN")))
    }

    /// `None` when the profile is missing or has no credentials. `visited` holds the sources so far.
    fn profile(&self, name: &str, visited: &[&str]) -> Result<Option<CredentialChain>> {
        let Some(profile) = self.settings.profiles.get_profile(name) else { return Ok(None) };
        let is_source = !visited.is_empty();
        if let Some(keys) = profile_keys(profile).filter(|_| is_source) {
            return Ok(Some(keys.into()));
        }
        let role_arn = profile.get("role_arn");
        let mut chain =
            match (role_arn, profile.get("source_profile"), profile.get("credential_source")) {
                (Some(_), Some(source), None) => self.source_profile(name, source, visited)?,
                (_, None, Some(source)) if role_arn.is_some() || is_source => {
                    self.credential_source(name, source)?.into()
                }
                _ => return Ok(self.profile_root(profile)?.map(CredentialChain::from)),
            };
        chain.roles.extend(role_arn.map(|arn| Assumption {
            role_arn: arn.into(),
            region: profile.get("region").unwrap_or(self.region).into(),
            role_session_name: profile.get("role_session_name").map(Into::into),
            external_id: profile.get("external_id").map(Into::into),
            duration_seconds: profile.get("duration_seconds").and_then(|n| n.parse().ok()),
            serial_number: profile.get("mfa_serial").map(Into::into),
            ..Assumption::default()
        }));
        Ok(Some(chain))
    }

    fn source_profile(
        &self,
        name: &str,
        source: &str,
        visited: &[&str],
    ) -> Result<CredentialChain> {
        if visited.contains(&source) {
            return Err(broken(name, &format!("its source_profile `{source}` leads back to it")));
        }
        self.profile(source, &[visited, &[source]].concat())?.ok_or_else(|| {
            broken(name, &format!("its source_profile `{source}` has no credentials"))
        })
    }

    fn credential_source(&self, name: &str, source: &str) -> Result<Root> {
        let root = match source {
            "Environment" => self.key_variables(),
            "EcsContainer" => Some(Root::Container),
            "Ec2InstanceMetadata" => Some(Root::Instance),
            _ => None,
        };
        root.ok_or_else(|| {
            broken(name, &format!("its credential_source `{source}` has no credentials"))
        })
    }

    fn profile_root(&self, profile: &Profile) -> Result<Option<Root>> {
        let root =
            profile_keys(profile).or_else(|| self.web_identity(|key| profile.get(key))).or_else(
                || profile.get("credential_process").map(|command| Root::Process(command.into())),
            );
        if root.is_none() && profile.get("sso_session").or(profile.get("sso_start_url")).is_some() {
            return self.sso(profile).map(Some);
        }
        let login = |session: &str| Root::Login {
            profile: profile.name().into(),
            session: session.into(),
            region: profile.get("region").unwrap_or(self.region).into(),
        };
        Ok(root.or_else(|| profile.get("login_session").map(login)))
    }

    fn web_identity<'v>(&self, get: impl Fn(&str) -> Option<&'v str>) -> Option<Root> {
        Some(Root::WebIdentity {
            token_file: self.settings.environment.directory.join(get("web_identity_token_file")?),
            role_arn: get("role_arn")?.into(),
            session_name: get("role_session_name").map_or_else(default_session_name, Into::into),
            region: self.region.into(),
        })
    }

    fn sso(&self, profile: &Profile) -> Result<Root> {
        let session_name = profile.get("sso_session");
        let session = session_name.and_then(|name| self.settings.profiles.sso_session(name));
        let get = |key: &str| {
            let value = profile.get(key).or_else(|| session?.get(key));
            value
                .map(str::to_owned)
                .ok_or_else(|| broken(profile.name(), &format!("it has no {key}")))
        };
        Ok(Root::Sso {
            profile: profile.name().into(),
            session: session_name.map(Into::into),
            start_url: get("sso_start_url")?,
            region: get("sso_region")?,
            account: get("sso_account_id")?,
            role: get("sso_role_name")?,
        })
    }

    fn nothing_found(&self) -> Error {
        let error = Error::new(match self.settings.named_profile() {
            Some(name) if self.settings.profiles.get_profile(name).is_none() => {
                format!("no AWS credentials: there is no profile `{name}`")
            }
            Some(name) => format!("no AWS credentials: profile `{name}` has none"),
            None => "no AWS credentials were found".into(),
        });
        error.hint(match self.settings.options.plugins {
            true => PLUGIN_HINT,
            false => {
                "choose a profile with --profile (`aws configure` makes one), or set \
                 AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            }
        })
    }
}

fn profile_keys(profile: &Profile) -> Option<Root> {
    let (id, secret) = (profile.get("aws_access_key_id")?, profile.get("aws_secret_access_key")?);
    Some(keys(id, secret, profile.get("aws_session_token")))
}

fn keys(id: &str, secret: &str, token: Option<&str>) -> Root {
    let token = token.filter(|token| !token.is_empty()).map(Into::into);
    Root::AccessKeys(Credentials::new(id, secret, token, None, "cdkx"))
}

fn broken(profile: &str, fault: &str) -> Error {
    Error::new(format!("cannot use AWS profile `{profile}`: {fault}"))
        .hint("correct the profile in ~/.aws/config, or choose another with --profile")
}

#[cfg(test)]
mod tests;

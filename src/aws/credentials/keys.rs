//! Credentials that are fetched once, shared, and renewed before they expire.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, future};
use futures::future::BoxFuture;

use super::assume::Assumption;
use super::root::Root;
use crate::aws::client::Sdk;
use crate::aws::failure::{AwsResult, Failure};
use crate::sys::sync::lock;

const RENEWAL_MARGIN: Duration = Duration::from_secs(300);

pub struct CredentialCache {
    pub sdk: Arc<Sdk>,
    origin: Origin,
    lease: Mutex<Option<Lease>>,
    /// Held while fetching. Keeps the last failure for the tasks that were waiting behind it.
    fetching: tokio::sync::Mutex<Option<(Instant, Failure)>>,
}

enum Origin {
    Root(Root),
    Role(Arc<CredentialCache>, Box<Assumption>),
}

struct Lease {
    credentials: Credentials,
    renew_at: Option<SystemTime>,
}

impl CredentialCache {
    pub(super) fn root(sdk: &Arc<Sdk>, root: Root) -> Arc<Self> {
        Self::new(sdk, Origin::Root(root))
    }

    /// The keys of a role, which is assumed when they are first needed.
    pub fn assume(self: &Arc<Self>, role: Assumption) -> Arc<Self> {
        Self::new(&self.sdk, Origin::Role(Arc::clone(self), Box::new(role)))
    }

    fn new(sdk: &Arc<Sdk>, origin: Origin) -> Arc<Self> {
        Arc::new(Self {
            sdk: Arc::clone(sdk),
            origin,
            lease: Mutex::default(),
            fetching: None.into(),
        })
    }

    pub fn is_renewable(&self) -> bool {
        !matches!(self.origin, Origin::Root(Root::AccessKeys(_)))
    }

    /// Boxed because assuming a role needs its source's credentials in turn.
    pub fn fresh(&self) -> BoxFuture<'_, AwsResult<Credentials>> {
        Box::pin(async {
            let asked = Instant::now();
            let mut last_failure = self.fetching.lock().await;
            if let Some(credentials) = self.unexpired() {
                return Ok(credentials);
            }
            if let Some((_, failure)) = last_failure.as_ref().filter(|(when, _)| *when >= asked) {
                return Err(failure.clone());
            }
            let fetched = match &self.origin {
                Origin::Root(root) => root.load(&self.sdk).await.map_err(Failure::from),
                Origin::Role(source, role) => role.perform(source).await,
            };
            match &fetched {
                Ok(credentials) => {
                    let renew_at =
                        credentials.expiry().map(|end| renewal_time(SystemTime::now(), end));
                    *lock(&self.lease) = Some(Lease { credentials: credentials.clone(), renew_at });
                }
                Err(failure) => *last_failure = Some((Instant::now(), failure.clone())),
            }
            fetched
        })
    }

    /// Forces a renewal after AWS called `used` expired, unless another task has renewed them.
    pub fn expire(&self, used: &Credentials) {
        let mut lease = lock(&self.lease);
        let is_used =
            |lease: &&mut Lease| lease.credentials.access_key_id() == used.access_key_id();
        if let Some(lease) = lease.as_mut().filter(is_used) {
            lease.renew_at = Some(SystemTime::UNIX_EPOCH);
        }
    }

    fn unexpired(&self) -> Option<Credentials> {
        let lease = lock(&self.lease);
        let lease = lease.as_ref()?;
        lease
            .renew_at
            .is_none_or(|time| SystemTime::now() < time)
            .then(|| lease.credentials.clone())
    }
}

/// Short-lived credentials get half their life, so that they are not fetched for every call.
fn renewal_time(now: SystemTime, expiry: SystemTime) -> SystemTime {
    let life = expiry.duration_since(now).unwrap_or_default();
    expiry - RENEWAL_MARGIN.min(life / 2)
}

/// Signs with whatever [`CredentialCache::fresh`] fetched last.
impl ProvideCredentials for CredentialCache {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        let credentials = lock(&self.lease).as_ref().map(|lease| lease.credentials.clone());
        future::ProvideCredentials::ready(
            credentials.ok_or_else(CredentialsError::not_loaded_no_source),
        )
    }
}

impl std::fmt::Debug for CredentialCache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Keys").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renewal_comes_early_but_not_at_once() {
        let at = |seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
        assert_eq!(renewal_time(at(1000), at(4600)), at(4300));
        assert_eq!(renewal_time(at(1000), at(1060)), at(1030));
        assert_eq!(renewal_time(at(1000), at(900)), at(900));
    }
}

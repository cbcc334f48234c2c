//! Everything that cdkx asks of AWS, with the credentials and roles that cdk would use.
//!
//! Answers are plain data: no SDK type leaves this module. Nothing here prints.

mod change_set;
mod client;
mod credentials;
mod failure;
mod fetch;
mod http;
mod once;
mod pace;
mod roles;
mod settings;
mod ssm;
mod stacks;
mod target;
pub mod toolkit;
mod upload;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use tokio::sync::{OnceCell, Semaphore};

pub use self::change_set::{ChangeSetSpec, Creation, change_set_name, left_behind};
use self::client::Sdk;
pub use self::credentials::{ChildEnvironment, Identity};
use self::once::Once;
use self::settings::Config;
pub use self::target::Target;
use crate::error::Result;
use crate::sys::environment::Environment;
use crate::sys::sync::lock;

/// Asks the user for a code, given the MFA device's serial. It may block.
pub type MfaPrompt = Arc<dyn Fn(&str) -> Result<String> + Send + Sync>;

#[derive(Clone, Default)]
pub struct Options {
    /// From `--profile`, `CDK_PROFILE` or cdk's settings; not from `AWS_PROFILE`.
    pub profile: Option<String>,
    pub region: Option<String>,
    pub proxy: Option<String>,
    pub ca_bundle: Option<PathBuf>,
    /// Whether cdk loads plugins, which may hold credentials that cdkx cannot reach.
    pub plugins: bool,
    /// `None` when nobody is there to answer.
    pub mfa_prompt: Option<MfaPrompt>,
    /// Never write, and assume no role but the lookup role.
    pub read_only: bool,
}

/// One run's access to AWS. Clones share credentials, roles, connections and pacing.
#[derive(Clone)]
pub struct Aws(Arc<Shared>);

struct Shared {
    sdk: Arc<Sdk>,
    region: OnceCell<String>,
    caller: OnceCell<Result<credentials::Caller>>,
    clients: roles::Clients,
    bootstraps: Once<(crate::model::state::Env, String), Result<()>>,
    uploads: upload::Uploads,
    pollers: Semaphore,
    /// A lock for each change set name, held while the request to create it is under way.
    creations: Once<String, Arc<tokio::sync::Mutex<()>>>,
    /// Each warning, and whether it has been handed out.
    warnings: Mutex<IndexMap<String, bool>>,
}

impl Aws {
    /// Reads the shared AWS files, and nothing from the network.
    pub fn new(environment: &Environment, options: Options) -> Result<Self> {
        Ok(Self(Arc::new(Shared {
            sdk: Arc::new(Sdk::new(Config::load(environment, options)?)),
            region: OnceCell::new(),
            caller: OnceCell::new(),
            clients: Once::default(),
            bootstraps: Once::default(),
            uploads: upload::Uploads::default(),
            pollers: Semaphore::new(change_set::POLLERS),
            creations: Once::default(),
            warnings: Mutex::default(),
        })))
    }

    /// The warnings that arose since the last call. Each is given once in a run.
    pub fn take_warnings(&self) -> Vec<String> {
        let mut warnings = lock(&self.0.warnings);
        let fresh = warnings.iter_mut().filter_map(|(warning, taken)| {
            (!std::mem::replace(taken, true)).then(|| warning.clone())
        });
        fresh.collect()
    }

    fn warn(&self, warning: String) {
        lock(&self.0.warnings).entry(warning).or_default();
    }

    fn settings(&self) -> &Config {
        &self.0.sdk.settings
    }
}

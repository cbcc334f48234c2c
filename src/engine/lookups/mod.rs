//! Synthesizes the app, and finds out meanwhile which of its cached lookups are out of date.
//!
//! Nothing here writes `cdk.context.json` before [`SynthesizedApp::commit`] or one of its siblings.
//! The sensitive values of the context, cached and live, go into the run's secrets.

pub mod audit;
mod build;
mod examine;
mod fetch;
mod preview;
mod save;
#[cfg(test)]
mod tests;
mod usage;

use std::path::PathBuf;

use serde_json::Value as Json;

use self::build::Built;
use self::examine::CachedLookup;
use super::Ui;
use super::runner::Runner;
use crate::assembly::Assembly;
use crate::assembly::stack::StackArtifact;
use crate::cdk::select::Selection;
use crate::cdk::settings::{CONTEXT_FILE, ContextSource, Settings};
use crate::error::{Error, Result};
use crate::lookups::key::Key;
use crate::lookups::{Values, value};
use crate::model::desired::Refresh;
use crate::model::method::Method;
use crate::model::plan::{ContextDecision, ContextEntry, ContextState};
use crate::review::policy::{Policy, StaleContext};
use crate::secrets::Secrets;

/// Whose lookups are of interest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    SelectedStacks,
    /// Even those that change nothing, or that the app no longer asks for.
    WholeApp,
}

/// What the command line decides in advance about stale lookups.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// `--refresh-context`. Pins stay as they are.
    pub refresh_all: bool,
    /// `--keep-context`. It does not lift a `deny`.
    pub keep_all: bool,
    /// The keys that a saved plan refreshes.
    pub refresh_keys: Vec<String>,
}

/// The assembly for the current decisions, locked for reading, and the state of its lookups.
pub struct SynthesizedApp<'a> {
    cdk: Runner<'a>,
    ui: &'a dyn Ui,
    built: Built,
    file: PathBuf,
    /// What the file held when the run began.
    read: Values,
    /// The same, with the lookups that the app made for the first time.
    cache: Values,
    lookups: Vec<CachedLookup>,
    /// The live values that `built` has.
    applied: Values,
}

/// The cached lookups that a plan checks. A pin is left alone unless something names it.
pub fn due_keys(settings: &Settings, policy: &Policy, choices: &Choices) -> Result<Vec<Key>> {
    if choices.refresh_all || !choices.refresh_keys.is_empty() {
        require_lookups(settings)?;
    }
    let is_due = |key: &Key| {
        !key.is_pin()
            || policy.names_context_key(&key.text)
            || choices.refresh_keys.contains(&key.text)
    };
    Ok(cached_keys(settings).filter(|key| !settings.no_lookups && is_due(key)).collect())
}

/// The lookups that the files hold. A value given with `--context` is meant as it is.
fn cached_keys(settings: &Settings) -> impl Iterator<Item = Key> {
    let stored = settings.context.iter();
    let stored = stored.filter(|(_, entry)| entry.source != ContextSource::CommandLine);
    stored.filter_map(|(key, _)| Key::parse(key))
}

fn require_lookups(settings: &Settings) -> Result<()> {
    if !settings.no_lookups {
        return Ok(());
    }
    Err(Error::new("cached lookups cannot be checked or refreshed under --no-lookups")
        .hint("leave out --no-lookups"))
}

fn remember_secrets<'a>(
    secrets: &mut Secrets,
    context: impl IntoIterator<Item = (&'a String, &'a Json)>,
) {
    context.into_iter().for_each(|(key, value)| value::remember_secrets(key, value, secrets));
}

impl Choices {
    fn decision(&self, entry: &ContextEntry, policy: StaleContext) -> ContextDecision {
        let wanted = self.refresh_all || self.refresh_keys.contains(&entry.key);
        let can = can_refresh(entry);
        match policy {
            _ if wanted && can => ContextDecision::Refresh,
            StaleContext::Deny => ContextDecision::Deny,
            _ if self.keep_all => ContextDecision::Keep,
            StaleContext::Keep if !wanted => ContextDecision::Keep,
            StaleContext::Refresh if can => ContextDecision::Refresh,
            _ => ContextDecision::Ask,
        }
    }
}

/// Whether the entry has a live value, and a place in `cdk.context.json` to put it.
pub fn can_refresh(entry: &ContextEntry) -> bool {
    entry.state == ContextState::Stale && entry.pinned_in.is_none()
}

impl<'a> SynthesizedApp<'a> {
    /// Synthesizes with the cached values, and checks `keys`. Every decision is left open.
    pub async fn check(
        cdk: Runner<'a>,
        ui: &'a dyn Ui,
        keys: Vec<Key>,
        scope: Scope,
    ) -> Result<Self> {
        let file = cdk.settings.directory.join(CONTEXT_FILE);
        let read = save::read(&file)?;
        let context = cdk.settings.context.iter().map(|(key, entry)| (key, &entry.value));
        remember_secrets(&mut cdk.secrets.borrow_mut(), context);
        let early = async { Ok(fetch::early(cdk, &keys).await) };
        let (built, early) = futures::try_join!(build::first(cdk, &read), early)?;
        let lookups = Box::pin(examine::lookups(cdk, ui, &built, keys, early, scope)).await;
        ui.idle();
        let cache = built.cache.clone();
        Ok(Self { cdk, ui, built, file, read, cache, lookups: lookups?, applied: Values::new() })
    }

    /// Settles the lookups that the command line or the policy has an answer for.
    pub async fn choose(&mut self, choices: &Choices, policy: &Policy) -> Result<()> {
        for CachedLookup { entry, .. } in &mut self.lookups {
            entry.decision = choices.decision(entry, policy.stale_context(&entry.key));
        }
        self.rebuild().await
    }

    pub fn assembly(&self) -> &Assembly {
        &self.built.assembly
    }

    /// In deploy order.
    pub fn selected(&self) -> &[StackArtifact] {
        &self.built.selection.stacks
    }

    pub fn selection(&self) -> &Selection {
        &self.built.selection
    }

    /// cdk was not needed, so nothing has shown the app's warnings yet.
    pub fn was_ready(&self) -> bool {
        self.built.was_ready
    }

    /// For a plan. Lookups have no bearing on a change set that is already made.
    pub fn entries_for(&self, method: Method) -> Vec<ContextEntry> {
        if method == Method::ExecuteChangeSet { Vec::new() } else { self.entries() }
    }

    /// The lookups that are not known to be fresh, fit to show.
    fn entries(&self) -> Vec<ContextEntry> {
        let entry = |CachedLookup { entry, .. }: &CachedLookup| match entry.decision {
            ContextDecision::Refresh => ContextEntry { preview: Vec::new(), ..entry.clone() },
            _ => entry.clone(),
        };
        self.lookups.iter().map(entry).collect()
    }

    /// Takes the user's answers; only a key that [`can_refresh`] may be in `refresh`. If the
    /// refreshed keys change, the assembly is rewritten in its folder: read its stacks again.
    pub async fn decide(&mut self, refresh: &[String], keep: &[String]) -> Result<()> {
        for CachedLookup { entry, .. } in &mut self.lookups {
            if keep.contains(&entry.key) {
                entry.decision = ContextDecision::Keep;
            } else if refresh.contains(&entry.key) {
                if !can_refresh(entry) {
                    return Err(Error::new(format!("cdkx cannot refresh {}", entry.key))
                        .hint("correct the lookup, or its value in the file that pins it"));
                }
                entry.decision = ContextDecision::Refresh;
            }
        }
        self.rebuild().await
    }

    /// The keys whose live values the assembly has, for `Request::refreshes`.
    pub fn refreshed(&self) -> Vec<Refresh> {
        let entries = self.lookups.iter().map(|lookup| &lookup.entry);
        let refresh = |entry: &ContextEntry| Refresh {
            key: entry.key.clone(),
            addresses: entry.preview.iter().map(|change| change.address.clone()).collect(),
        };
        entries.filter(|entry| self.applied.contains_key(&entry.key)).map(refresh).collect()
    }

    /// For an approved deploy: saves the refreshed keys, and the lookups made for the first time.
    /// Fails, and writes nothing, if someone has edited one of the refreshed keys meanwhile.
    pub fn commit(&self) -> Result<()> {
        self.save(&self.built.cache)
    }

    /// For a `diff` or `destroy` that completes: saves only the lookups made for the first time.
    pub fn save_new_lookups(&self) -> Result<()> {
        self.save(&self.cache)
    }

    /// Saves these keys' live values, with no new synthesis, and the first-time lookups.
    fn save_live_values(&self, keys: &[&str]) -> Result<()> {
        let mut cache = self.cache.clone();
        cache.extend(self.live_values(|entry| keys.contains(&entry.key.as_str())));
        self.save(&cache)
    }

    fn save(&self, cache: &Values) -> Result<()> {
        let mut updates = cache.clone();
        updates.retain(|key, value| self.read.get(key) != Some(value));
        save::update(&self.file, &self.read, &updates)
    }

    fn live_values(&self, wanted: impl Fn(&ContextEntry) -> bool) -> Values {
        let chosen = self.lookups.iter().filter(|lookup| wanted(&lookup.entry));
        let owned = |(key, value): (&String, &Json)| (key.clone(), value.clone());
        chosen.filter_map(CachedLookup::live_entry).map(owned).collect()
    }

    async fn rebuild(&mut self) -> Result<()> {
        let live = self.live_values(|entry| entry.decision == ContextDecision::Refresh);
        if live == self.applied {
            return Ok(());
        }
        self.ui.busy("Synthesizing with the refreshed lookups");
        self.built.lock = None;
        let built = build::again(self.cdk, &self.cache, &live).await;
        self.ui.idle();
        self.built =
            built.map_err(|e| e.context("cannot synthesize with the refreshed lookups"))?;
        self.applied = live;
        Ok(())
    }
}

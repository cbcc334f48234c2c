//! Synthesizes the app, and finds out meanwhile which of its cached lookups are out of date.
//!
//! Nothing here writes `cdk.context.json` before [`SynthesizedApp::commit`] or one of its siblings.
//! The sensitive values of the context, cached and live, go into the session's secrets.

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
use super::session::Session;
use crate::assembly::Assembly;
use crate::assembly::stack::StackArtifact;
use crate::cdk::arguments::Command;
use crate::cdk::select::Selection;
use crate::cdk::settings::{CONTEXT_FILE, ContextSource};
use crate::error::{Error, Result};
use crate::lookups::key::Key;
use crate::lookups::{Values, value};
use crate::model::desired::Refresh;
use crate::model::plan::{ContextDecision, ContextEntry, ContextState};
use crate::review::policy::StaleContext;

/// What was decided in advance.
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
pub struct SynthesizedApp {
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

/// Runs the app, selects the invocation's stacks, and checks their cached lookups. Nothing is
/// checked under `--no-lookups`, or where the app's templates are not to be deployed.
pub async fn synthesize(session: &Session, choices: Choices) -> Result<SynthesizedApp> {
    let Session { invocation, policy, .. } = session;
    if choices.refresh_all || !choices.refresh_keys.is_empty() {
        require_lookups(session)?;
    }
    let checks = makes_lookups(session)
        && matches!(invocation.command, Command::Deploy | Command::Diff | Command::Watch)
        && invocation.value("template").is_none();
    let is_due = |key: &Key| {
        !key.is_pin()
            || policy.names_context_key(&key.text)
            || choices.refresh_keys.contains(&key.text)
    };
    let keys = cached_keys(session).filter(|key| checks && is_due(key)).collect();
    let mut synthesis = SynthesizedApp::check(session, keys).await?;
    for CachedLookup { entry, .. } in &mut synthesis.lookups {
        entry.decision = choices.decision(entry, policy.stale_context(&entry.key));
    }
    synthesis.rebuild(session).await?;
    Ok(synthesis)
}

/// The lookups that the files hold. A value given with `--context` is meant as it is.
pub fn cached_keys(session: &Session) -> impl Iterator<Item = Key> {
    let stored = session.settings.context.iter();
    let stored = stored.filter(|(_, entry)| entry.source != ContextSource::CommandLine);
    stored.filter_map(|(key, _)| Key::parse(key))
}

pub fn require_lookups(session: &Session) -> Result<()> {
    if makes_lookups(session) {
        return Ok(());
    }
    Err(Error::new("cached lookups cannot be checked or refreshed under --no-lookups")
        .hint("leave out --no-lookups"))
}

fn remember_secrets<'a>(
    session: &Session,
    context: impl IntoIterator<Item = (&'a String, &'a Json)>,
) {
    let mut secrets = session.secrets();
    context.into_iter().for_each(|(key, value)| value::remember_secrets(key, value, &mut secrets));
}

fn makes_lookups(session: &Session) -> bool {
    session.invocation.flag("lookups") != Some(false)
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

impl SynthesizedApp {
    /// Synthesizes with the cached values, and checks `keys`. Every decision is left open.
    pub async fn check(session: &Session, keys: Vec<Key>) -> Result<Self> {
        let file = session.settings.directory.join(CONTEXT_FILE);
        let read = save::read(&file)?;
        remember_secrets(session, session.settings.context.iter().map(|(k, e)| (k, &e.value)));
        let early = async { Ok(fetch::early(session, &keys).await) };
        let (built, early) = futures::try_join!(build::first(session, &read), early)?;
        let lookups = Box::pin(examine::lookups(session, &built, keys, early)).await;
        session.console.idle();
        let lookups = lookups?;
        let cache = built.cache.clone();
        Ok(Self { built, file, read, cache, lookups, applied: Values::new() })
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

    /// The lookups that are not known to be fresh, fit to show.
    pub fn entries(&self) -> Vec<ContextEntry> {
        let entry = |CachedLookup { entry, .. }: &CachedLookup| match entry.decision {
            ContextDecision::Refresh => ContextEntry { preview: Vec::new(), ..entry.clone() },
            _ => entry.clone(),
        };
        self.lookups.iter().map(entry).collect()
    }

    /// Takes the user's answers; only a key that [`can_refresh`] may be in `refresh`. If the
    /// refreshed keys change, the assembly is rewritten in its folder: read its stacks again.
    pub async fn decide(
        &mut self,
        session: &Session,
        refresh: &[String],
        keep: &[String],
    ) -> Result<()> {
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
        self.rebuild(session).await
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
    pub fn save_live_values(&self, keys: &[&str]) -> Result<()> {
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

    async fn rebuild(&mut self, session: &Session) -> Result<()> {
        let live = self.live_values(|entry| entry.decision == ContextDecision::Refresh);
        if live == self.applied {
            return Ok(());
        }
        session.console.busy("Synthesizing with the refreshed lookups");
        self.built.lock = None;
        let built = build::again(session, &self.cache, &live).await;
        session.console.idle();
        self.built =
            built.map_err(|e| e.context("cannot synthesize with the refreshed lookups"))?;
        self.applied = live;
        Ok(())
    }
}

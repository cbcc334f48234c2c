//! Decides what each cached lookup is: fresh, stale, gone, unverified or of no concern.

use std::collections::HashMap;

use serde_json::Value as Json;

use super::build::Built;
use super::fetch::{self, LiveValues};
use super::preview::{self, Stacks};
use super::usage::{self, Usage};
use super::{Runner, Scope, Ui, remember_secrets};
use crate::aws::Target;
use crate::cdk::settings::{ContextSource, PROJECT_FILE, Settings};
use crate::error::Result;
use crate::lookups::answer::Answer;
use crate::lookups::key::Key;
use crate::lookups::value;
use crate::model::plan::{ContextDecision, ContextEntry, ContextState};
use crate::predict::diff::values;
use crate::secrets::Secrets;

const WITHOUT_APP: &str =
    "its key alone does not say what to compare, and --app names a ready assembly";
const NEEDS_VALUE: &str = "the app does not synthesize without its cached value";

/// A cached lookup that is not known to be fresh.
pub struct CachedLookup {
    pub entry: ContextEntry,
    pub cached: Json,
    pub live: Option<Json>,
}

/// Those of `keys` that the selected stacks have reason to worry about.
pub async fn lookups(
    cdk: Runner<'_>,
    ui: &dyn Ui,
    built: &Built,
    keys: Vec<Key>,
    early: LiveValues,
    scope: Scope,
) -> Result<Vec<CachedLookup>> {
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    ui.busy("Checking the cached lookups");
    let mut targets = Vec::new();
    for stack in &built.selection.stacks {
        targets.push(cdk.interrupt.cancellable(cdk.aws.target(stack)).await?);
    }
    let whole_app = scope == Scope::WholeApp;
    let is_ready = cdk.settings.ready_assembly().is_some();
    let located: Vec<_> =
        keys.iter().filter_map(|key| Some((key, target_of(key, &targets)?.clone()))).collect();
    let mut answers = answers(cdk, &located, early).await?;

    // Only the app knows whether an absent target has a fallback, and what an unclear key means.
    let is_found = |key: &str| matches!(answers.get(key), Some(Answer::Found(_)));
    let doubtful =
        located.iter().map(|(key, _)| &*key.text).filter(|key| whole_app || !is_found(key));
    let usage = usage::find(cdk, &built.cache, doubtful.filter(|_| !is_ready).collect()).await?;
    let questions = located.iter().filter_map(|(key, _)| match usage.get(&key.text)? {
        Usage::Asked { question, .. } if !is_found(&key.text) => Some(question.clone()),
        _ => None,
    });
    let exact = fetch::through_cdk(cdk, &questions.collect::<Vec<_>>()).await?;
    answers.extend(exact);

    let mut lookups = Vec::new();
    for (key, target) in &located {
        let mut lookup = CachedLookup::new(cdk.settings, key, target);
        let (answer, usage) = (answers.remove(&key.text), usage.get(&key.text));
        if lookup.settle(answer, usage, is_ready) {
            lookups.push(lookup);
        }
    }
    lookups.retain(|lookup| whole_app || lookup.entry.state != ContextState::Unused);
    if lookups.is_empty() {
        return Ok(lookups);
    }

    describe(&mut cdk.secrets.borrow_mut(), &mut lookups);
    let base = Stacks::read(cdk.aws, &built.selection.stacks).await?;
    lookups.retain_mut(|lookup| lookup.find_stacks(usage.get(&lookup.entry.key), &base));
    preview::run(cdk, ui, &built.cache, &base, &mut lookups).await?;
    // `context` cannot tell that a value changes nothing, since it bundles no assets.
    let matters = |entry: &ContextEntry| !entry.stacks.is_empty() || entry.reason.is_some();
    lookups.retain(|l| whole_app || l.entry.state != ContextState::Stale || matters(&l.entry));
    Ok(lookups)
}

/// The selected environment that a key belongs to.
fn target_of<'a>(key: &Key, targets: &'a [Target]) -> Option<&'a Target> {
    targets.iter().find(|Target { env, .. }| {
        key.account.as_ref().is_none_or(|account| *account == env.account)
            && key.region.as_ref().is_none_or(|region| *region == env.region)
    })
}

/// Adds to the early answers what had to wait for the stacks' own roles.
async fn answers(
    cdk: Runner<'_>,
    located: &[(&Key, Target)],
    mut answers: LiveValues,
) -> Result<HashMap<String, Answer>> {
    let is_open = |(key, target): &&(&Key, Target)| match answers.get(&key.text) {
        Some((Answer::Failed(_), role)) => role.as_ref() != target.lookup_role(),
        answer => answer.is_none(),
    };
    let open: Vec<_> = located.iter().filter(is_open).cloned().collect();
    answers.extend(fetch::by_key(cdk, &open).await?);
    Ok(answers.into_iter().map(|(key, (answer, _))| (key, answer)).collect())
}

/// Fills in what moved, and masks what is sensitive.
fn describe(secrets: &mut Secrets, lookups: &mut [CachedLookup]) {
    remember_secrets(secrets, lookups.iter().filter_map(CachedLookup::live_entry));
    for CachedLookup { entry, cached, live } in lookups {
        entry.reason = entry.reason.as_deref().map(|reason| secrets.redact(reason));
        if let Some(live) = live {
            let [cached, live] =
                [cached, live].map(|side| value::marked(&entry.key, side, secrets));
            entry.moved = values::plain(&cached, &live);
        }
    }
}

impl CachedLookup {
    fn new(settings: &Settings, key: &Key, target: &Target) -> Self {
        let stored = &settings.context[&key.text];
        let pinned_in = match stored.source {
            ContextSource::Project => Some(PROJECT_FILE.into()),
            ContextSource::User => Some("~/.cdk.json".into()),
            ContextSource::Cache | ContextSource::CommandLine => None,
        };
        let entry = ContextEntry {
            key: key.text.clone(),
            account: target.env.account.clone(),
            region: target.env.region.clone(),
            state: ContextState::Unverified,
            reason: None,
            pinned_in,
            moved: Vec::new(),
            stacks: Vec::new(),
            preview: Vec::new(),
            decision: ContextDecision::Ask,
        };
        Self { entry, cached: stored.value.clone(), live: None }
    }

    pub fn live_entry(&self) -> Option<(&String, &Json)> {
        Some((&self.entry.key, self.live.as_ref()?))
    }

    /// The strings that a refresh brings in.
    pub fn new_texts(&self) -> Vec<String> {
        self.live.iter().flat_map(|live| value::texts_only_in(live, &self.cached)).collect()
    }

    /// Sets the state from the evidence. False if the lookup is fresh.
    fn settle(&mut self, answer: Option<Answer>, usage: Option<&Usage>, is_ready: bool) -> bool {
        use ContextState::{Gone, Moved, Stale, Unused, Unverified};
        (self.entry.state, self.entry.reason) = match (answer, usage) {
            (_, Some(Usage::Unused)) => (Unused, None),
            (Some(Answer::Found(live)), _) if value::same(&self.cached, &live) => return false,
            (Some(Answer::Found(live)), _) => {
                self.live = Some(live);
                (if is_ready { Moved } else { Stale }, None)
            }
            (Some(Answer::Absent), _) if is_ready => (
                Moved,
                Some("nothing matches it now; an optional lookup caches its fallback".into()),
            ),
            (Some(Answer::Absent), _) => (Gone, None),
            (Some(Answer::Failed(reason)), _) => (Unverified, Some(reason)),
            (None, _) => {
                (Unverified, Some(if is_ready { WITHOUT_APP } else { NEEDS_VALUE }.into()))
            }
        };
        true
    }

    /// Names the selected stacks that depend on a lookup with no live value to try: those that ask
    /// for it or hold its value. False if only stacks that are not selected ask for it.
    fn find_stacks(&mut self, usage: Option<&Usage>, base: &Stacks) -> bool {
        if matches!(self.entry.state, ContextState::Stale | ContextState::Unused) {
            return true;
        }
        let askers = match usage {
            Some(Usage::Asked { stacks, .. }) => &stacks[..],
            _ => &[],
        };
        let texts: Vec<_> = value::texts(&self.cached).into_iter().map(str::to_owned).collect();
        let depends = |id: &&String| askers.contains(id) || base.mentions(id, &texts);
        self.entry.stacks = base.ids().filter(depends).cloned().collect();
        askers.is_empty() || !self.entry.stacks.is_empty()
    }
}

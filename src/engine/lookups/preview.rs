//! Tries the live values out in a scratch folder, to see what a refresh would change.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value as Json, json};

use super::examine::CachedLookup;
use super::{Runner, Ui, build};
use crate::assembly::Assembly;
use crate::assembly::stack::StackArtifact;
use crate::aws::Aws;
use crate::cdk::lookups::Scratch;
use crate::engine::planner::desired;
use crate::error::Result;
use crate::lookups::{Values, effect, value};
use crate::model::desired::DesiredStack;
use crate::model::plan::{Change, ContextState};
use crate::predict::offline;
use crate::secrets::Secrets;
use crate::sys::json_file;

/// Up to this many moved keys get a synthesis each. More share one, and are told apart by their
/// values; one that cannot be is taken to be the cause of everything.
const MOST_TRIALS: usize = 4;

/// The selected stacks of one synthesis, by id.
pub struct Stacks(IndexMap<String, Stack>);

struct Stack {
    /// Its settings and all its templates, as they are written.
    content: Json,
    desired: DesiredStack,
}

/// Gives each stale lookup the stacks that depend on it, and the preview of its refresh.
pub async fn run(
    cdk: Runner<'_>,
    ui: &dyn Ui,
    cache: &Values,
    base: &Stacks,
    lookups: &mut [CachedLookup],
) -> Result<()> {
    let mut moved: Vec<_> =
        lookups.iter_mut().filter(|lookup| lookup.entry.state == ContextState::Stale).collect();
    if moved.is_empty() {
        return Ok(());
    }
    ui.busy("Working out what a refresh would change");
    // One output folder for all, so that assets are bundled once.
    let scratch = Scratch::new(cdk.settings)?;
    let secrets = &cdk.secrets.borrow().clone();
    let mut control = None;
    let size = if moved.len() > MOST_TRIALS { moved.len() } else { 1 };
    for group in moved.chunks_mut(size) {
        let live = group.iter().filter_map(|lookup| lookup.live_entry());
        let live = live.map(|(key, value)| (key.clone(), value.clone())).collect();
        let Some(trial) = synthesize(cdk, &scratch, cache, &live).await? else {
            for lookup in group {
                lookup.entry.reason =
                    Some("the app fails to synthesize with the live value".into());
            }
            continue;
        };
        if base.changed(&trial, base, &[]).is_empty() {
            continue;
        }
        if control.is_none() {
            control = synthesize(cdk, &scratch, cache, &Values::new()).await?;
        }
        let control = control.as_ref().unwrap_or(base);
        let texts: Vec<_> = group.iter().flat_map(|lookup| lookup.new_texts()).collect();
        let mut previews = IndexMap::new();
        for id in base.changed(&trial, control, &texts) {
            let (changes, noise) =
                (base.compare(id, &trial, secrets), base.compare(id, control, secrets));
            previews.insert(id, effect::without_noise(changes, &noise, &texts));
        }
        for lookup in group {
            let own = if size > 1 { lookup.new_texts() } else { Vec::new() };
            let stacks = narrow(previews.keys().copied(), |id| trial.mentions(id, &own));
            let changes = stacks.iter().flat_map(|id| &previews[id]);
            let changes = narrow(changes, |change| effect::brings(change, &own));
            lookup.entry.preview = changes.into_iter().cloned().collect();
            lookup.entry.stacks = stacks.into_iter().cloned().collect();
        }
    }
    Ok(())
}

/// `None` if the app fails.
async fn synthesize(
    cdk: Runner<'_>,
    scratch: &Scratch<'_>,
    cache: &Values,
    live: &Values,
) -> Result<Option<Stacks>> {
    scratch.seed(cache, live)?;
    let output = scratch.path("cdk.out");
    let call = scratch.host_app(build::call(cdk).await?, &output);
    let finished = build::quiet(call).run(cdk.interrupt).await?;
    cdk.interrupt.check()?;
    if finished.code != 0 {
        return Ok(None);
    }
    // A value can decide which stacks there are.
    let selection = cdk.select(&Assembly::read(&output)?.stacks).unwrap_or_default();
    Stacks::read(cdk.aws, &selection.stacks).await.map(Some)
}

/// Those that `fit`, or all if none does.
fn narrow<T>(items: impl Iterator<Item = T>, fit: impl Fn(&T) -> bool) -> Vec<T> {
    let (fitting, others): (Vec<_>, Vec<_>) = items.partition(fit);
    if fitting.is_empty() { others } else { fitting }
}

impl Stacks {
    pub async fn read(aws: &Aws, stacks: &[StackArtifact]) -> Result<Self> {
        let mut read = IndexMap::new();
        for stack in stacks {
            let files = stack.template_assets.iter().map(|asset| &asset.file);
            let mut templates = HashMap::new();
            for file in files.chain([&stack.template_file]).collect::<IndexSet<_>>() {
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                templates.insert(name, json_file::read::<Json>(file)?);
            }
            let content = json!({
                "place": [stack.account, stack.region, stack.name],
                "settings": [stack.tags, stack.termination_protection, stack.notification_arns],
                "templates": templates,
            });
            let desired = desired::load(stack, aws.target(stack).await?.env)?;
            read.insert(stack.id.clone(), Stack { content, desired });
        }
        Ok(Self(read))
    }

    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn mentions(&self, id: &str, texts: &[String]) -> bool {
        value::mentions(&self.content(id)["templates"], texts)
    }

    fn content(&self, id: &str) -> &Json {
        self.0.get(id).map_or(&Json::Null, |stack| &stack.content)
    }

    /// The ids of the stacks that `trial` changes, adds or takes away.
    fn changed<'a>(&'a self, trial: &'a Self, control: &Self, live: &[String]) -> Vec<&'a String> {
        let ids: IndexSet<_> = self.ids().chain(trial.ids()).collect();
        let differs = |id: &&String| {
            effect::matters(self.content(id), trial.content(id), control.content(id), live)
        };
        ids.into_iter().filter(differs).collect()
    }

    /// A preview that cannot be made is left out: the plan reports whatever stands in its way.
    fn compare(&self, id: &str, other: &Self, secrets: &Secrets) -> Vec<Change> {
        let (Some(before), Some(after)) = (self.0.get(id), other.0.get(id)) else {
            return Vec::new();
        };
        let plan = offline::compare(&before.desired, &after.desired, secrets);
        plan.map(|plan| plan.changes).unwrap_or_default()
    }
}

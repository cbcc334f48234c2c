//! Gets the live values of lookups: `ssm` from the SDK, and the others from cdk's providers.

use std::collections::HashMap;
use std::time::Duration;

use futures::future::try_join_all;

use super::{Runner, build};
use crate::assembly::MissingContext;
use crate::assembly::stack::Role;
use crate::aws::{Aws, Target};
use crate::cdk::lookups;
use crate::error::Result;
use crate::lookups::answer::Answer;
use crate::lookups::key::Key;
use crate::model::state::{Query, Snapshot};

const QUALIFIER_KEY: &str = "@aws-cdk/core:bootstrapQualifier";
/// cdk makes its lookups one after another, so many are shared out among a few of its processes.
const LOOKUPS_PER_PROCESS: usize = 15;
const MOST_PROCESSES: usize = 4;
const CDK_TIMEOUT: Duration = Duration::from_secs(120);

/// By key: an answer, and the role that it was asked through.
pub type LiveValues = HashMap<String, (Answer, Option<Role>)>;

/// Asks before there is an assembly, so through the standard lookup role. Other accounts are left
/// alone until a selected stack turns out to be there. A failure here is ignored, since the lookup is tried again with the stack's own role.
pub async fn early(cdk: Runner<'_>, keys: &[Key]) -> LiveValues {
    let ask = async {
        let own = cdk.interrupt.cancellable(cdk.aws.identity()).await?.account;
        let qualifier = cdk.settings.context.get(QUALIFIER_KEY);
        let qualifier = qualifier.and_then(|entry| entry.value.as_str());
        let mut located = Vec::new();
        for key in keys.iter().filter(|key| key.account.as_ref().is_none_or(|id| *id == own)) {
            located.push((key, cdk.aws.lookup_target(key.region.as_deref(), qualifier).await?));
        }
        by_key(cdk, &located).await
    };
    if keys.is_empty() { LiveValues::new() } else { ask.await.unwrap_or_default() }
}

/// Asks what the keys say. One that cannot be asked in this way gets no answer.
pub async fn by_key(cdk: Runner<'_>, keys: &[(&Key, Target)]) -> Result<LiveValues> {
    let (ssm, others): (Vec<_>, Vec<_>) = keys.iter().partition(|(key, _)| key.provider == "ssm");
    let questions: Vec<_> = others
        .iter()
        .filter_map(|(key, target)| lookups::question(key, target.lookup_role()))
        .collect();
    let (mut answers, from_cdk) = futures::try_join!(
        cdk.interrupt.cancellable(parameters(cdk.aws, &ssm)),
        through_cdk(cdk, &questions)
    )?;
    answers.extend(from_cdk);
    let with_role = |(key, target): &(&Key, Target)| {
        Some((key.text.clone(), (answers.remove(&key.text)?, target.lookup_role().cloned())))
    };
    Ok(keys.iter().filter_map(with_role).collect())
}

/// An answer for each question, by key.
pub async fn through_cdk(
    cdk: Runner<'_>,
    questions: &[MissingContext],
) -> Result<HashMap<String, Answer>> {
    let share = LOOKUPS_PER_PROCESS.max(questions.len().div_ceil(MOST_PROCESSES));
    let ask = async |questions: &[MissingContext]| {
        let list = build::list(cdk).await?;
        let asked = lookups::ask(list, questions, cdk.settings, cdk.interrupt);
        tokio::time::timeout(CDK_TIMEOUT, asked).await.unwrap_or_else(|_| {
            Ok(vec![Answer::Failed("cdk got no answer in time".into()); questions.len()])
        })
    };
    let answers = try_join_all(questions.chunks(share).map(ask)).await?;
    let keys = questions.iter().map(|question| question.key.clone());
    Ok(keys.zip(answers.into_iter().flatten()).collect())
}

async fn parameters(aws: &Aws, keys: &[&(&Key, Target)]) -> Result<HashMap<String, Answer>> {
    let named = keys.iter().filter_map(|(key, target)| {
        Some((key, target, (target.env.clone(), key.parameter_name()?.to_owned())))
    });
    let queries =
        named.clone().map(|(_, target, (env, name))| (target.clone(), Query::Ssm(env, name)));
    let mut snapshot = Snapshot::default();
    aws.fetch(queries.collect(), &mut snapshot).await?;
    let answers = named.filter_map(|(key, _, name)| {
        let answer = match snapshot.ssm.get(&name)? {
            // Of a SecureString, cdk caches the ciphertext, which is left for cdk to read.
            Ok(Some(parameter)) => Answer::Found(parameter.value.clone()?.into()),
            Ok(None) => Answer::Absent,
            Err(reason) => Answer::Failed(reason.clone()),
        };
        Some((key.text.clone(), answer))
    });
    Ok(answers.collect())
}

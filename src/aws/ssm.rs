//! Reads Parameter Store. Nothing is ever decrypted.

use aws_sdk_ssm::types::ParameterType;
use aws_smithy_types::DateTime;
use futures::future::join_all;

use super::client::{Client, pages};
use super::failure::{AwsResult, Failure};
use crate::model::state::SsmParameter;

const ACTION: &str = "ssm:GetParameters";
const BATCH_SIZE: usize = 10;

type Found = AwsResult<Option<SsmParameter>>;

/// Groups names into requests. An ARN or a `name:version` goes alone, since the answer names it
/// differently.
pub fn batches(names: impl IntoIterator<Item = String>) -> Vec<Vec<String>> {
    let (alone, plain): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| name.contains(':'));
    plain.chunks(BATCH_SIZE).chain(alone.chunks(1)).map(<[String]>::to_vec).collect()
}

/// One answer for each name of a batch, in order.
pub async fn parameters(client: &Client, names: &[String]) -> Vec<Found> {
    let answers = match ask(client, names).await {
        Ok(answers) => answers,
        // One forbidden or malformed name fails its whole batch.
        Err(failure)
            if names.len() > 1 && (failure.is_denied() || failure.is("ValidationException")) =>
        {
            vec![None; names.len()]
        }
        Err(failure) => return vec![Err(failure); names.len()],
    };
    let settle = |(name, answer): (&String, Option<_>)| {
        let name = name.clone();
        async move {
            match answer {
                Some(found) => Ok(found),
                None => parameter(client, &name).await,
            }
        }
    };
    join_all(names.iter().zip(answers).map(settle).collect::<Vec<_>>()).await
}

pub async fn parameter(client: &Client, name: &str) -> Found {
    let answer = ask(client, &[name.into()]).await?.pop().flatten();
    answer.ok_or_else(|| Failure::new(ACTION, name, None, "the answer left it out"))
}

/// The outer `None` is a name that the answer neither holds nor calls invalid.
async fn ask(client: &Client, names: &[String]) -> AwsResult<Vec<Option<Option<SsmParameter>>>> {
    let request =
        client.ssm().get_parameters().set_names(Some(names.into())).with_decryption(false);
    let answer = client.call(ACTION, &names.join(", "), || request.clone().send()).await?;
    let find = |name: &String| {
        let mut held = answer.parameters().iter();
        match held.find(|found| names.len() == 1 || found.name() == Some(name)) {
            Some(found) => Some(Some(plain(
                found.r#type(),
                found.value(),
                found.version,
                found.last_modified_date,
            ))),
            None => answer.invalid_parameters().contains(name).then_some(None),
        }
    };
    Ok(names.iter().map(find).collect())
}

/// Oldest first. Empty for a parameter that does not exist.
pub async fn history(client: &Client, name: &str) -> AwsResult<Vec<SsmParameter>> {
    let name = without_selector(name);
    let request =
        client.ssm().get_parameter_history().name(name).with_decryption(false).max_results(50);
    let pages = match pages!(client, "ssm:GetParameterHistory", name, request).await {
        Err(failure) if failure.is("ParameterNotFound") => Vec::new(),
        other => other?,
    };
    let mut versions: Vec<_> = (pages.iter().flat_map(|page| page.parameters()))
        .map(|old| plain(old.r#type(), old.value(), old.version, old.last_modified_date))
        .collect();
    versions.sort_by_key(|parameter| parameter.version);
    Ok(versions)
}

fn without_selector(name: &str) -> &str {
    let own_colons = if name.starts_with("arn:") { 5 } else { 0 };
    name.match_indices(':').nth(own_colons).map_or(name, |(at, _)| &name[..at])
}

fn plain(
    kind: Option<&ParameterType>,
    value: Option<&str>,
    version: i64,
    modified: Option<DateTime>,
) -> SsmParameter {
    SsmParameter {
        value: value.filter(|_| kind != Some(&ParameterType::SecureString)).map(Into::into),
        version,
        modified: modified.and_then(|time| time.to_millis().ok()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_or_label_is_not_part_of_the_name() {
        let arn = "arn:aws:ssm:us-east-1:111111111111:parameter/a";
        assert_eq!(without_selector("/a:3"), "/a");
        assert_eq!(without_selector(arn), arn);
        assert_eq!(without_selector(&format!("{arn}:live")), arn);
    }
}

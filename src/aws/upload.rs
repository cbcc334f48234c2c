//! Puts a stack's templates where CloudFormation will look for them, as cdk would.

use std::path::Path;

use aws_sdk_s3::config::endpoint::{DefaultResolver, Params, ResolveEndpoint};
use aws_sdk_s3::types::{ServerSideEncryption, ServerSideEncryptionByDefault};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::future::try_join_all;
use sha2::{Digest, Sha256};

use super::client::Client;
use super::failure::{AwsResult, causes};
use super::once::Once;
use super::{Aws, Target, stacks};
use crate::assembly::stack::{StackArtifact, TemplateAsset};
use crate::error::{Error, Result};
use crate::model::state::DeployedStack;
use crate::template::Template;

const MAX_BODY_BYTES: usize = 51_200;
/// cdk takes an object no larger than an empty zip file for a failed upload.
const EMPTY_OBJECT_BYTES: i64 = 22;
/// From this version on, the publishing role can write to its own account's buckets only.
const OWNER_CHECKING_BOOTSTRAP: u32 = 21;

#[derive(Default)]
pub struct Uploads {
    owners: Once<String, Result<()>>,
    encryptions: Once<String, Option<ServerSideEncryptionByDefault>>,
    objects: Once<(String, String), Result<()>>,
}

pub enum TemplateSource {
    Body(String),
    Url(String),
}

pub struct Publisher<'a> {
    pub aws: &'a Aws,
    pub target: &'a Target,
    pub toolkit_stack: &'a str,
}

impl Publisher<'_> {
    pub async fn publish(&self, stack: &StackArtifact) -> Result<TemplateSource> {
        let uploads: Vec<_> =
            stack.template_assets.iter().map(|asset| self.upload(asset)).collect();
        try_join_all(uploads).await?;
        let url = match &stack.template_url {
            Some(url) => self.target.fill(url),
            None => {
                let text = String::from_utf8_lossy(&read(&stack.template_file)?).into_owned();
                let body =
                    serde_json::Value::Object(Template::parse(&text)?.root().clone()).to_string();
                if body.len() <= MAX_BODY_BYTES {
                    return Ok(TemplateSource::Body(body));
                }
                self.upload_to_toolkit_bucket(stack, &text).await?
            }
        };
        Ok(TemplateSource::Url(match url.strip_prefix("s3://") {
            Some(object) => format!("{}/{object}", self.s3_origin().await?),
            None => url,
        }))
    }

    /// For a large template whose synthesizer does not publish it.
    async fn upload_to_toolkit_bucket(&self, stack: &StackArtifact, text: &str) -> Result<String> {
        let who_needs = format!("the template of {} needs", stack.id);
        let bucket = super::toolkit::bucket(self.toolkit().await?, &self.target.env, &who_needs)?;
        let key = format!("cdk/{}/{}.json", stack.name, hex::encode(Sha256::digest(text)));
        let url = format!("s3://{bucket}/{key}");
        let file = stack.template_file.clone();
        self.upload(&TemplateAsset { file, bucket, key, region: None, role: None }).await?;
        Ok(url)
    }

    async fn toolkit(&self) -> AwsResult<Option<DeployedStack>> {
        stacks::stack(&*self.aws.reader(self.target).await?, self.toolkit_stack).await
    }

    /// The S3 endpoint for a template's URL. CloudFormation reads that URL, so the caller's
    /// `AWS_ENDPOINT_URL_S3` does not apply.
    async fn s3_origin(&self) -> Result<String> {
        let settings = self.aws.settings();
        let chosen = settings.variable(&["AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION"]).map(Into::into);
        if let Some(url) = chosen.or_else(|| settings.endpoint(None)) {
            return Ok(url.split('/').take(3).collect::<Vec<_>>().join("/"));
        }
        regional_s3(&self.target.env.region, settings.client_flag("use_fips_endpoint")).await
    }

    async fn upload(&self, asset: &TemplateAsset) -> Result<()> {
        let (bucket, key) = (self.target.fill(&asset.bucket), self.target.fill(&asset.key));
        let uploads = &self.aws.0.uploads;
        let upload = async {
            let role = asset.role.as_ref().map(|role| self.target.fill_role(role));
            let region = self.target.fill(asset.region.as_ref().unwrap_or(&self.target.env.region));
            let client = self.aws.publisher(self.target, role.as_ref(), &region).await?;
            let (owner, present, encryption) = tokio::join!(
                uploads.owners.get(bucket.clone(), self.check_owner(&client, &bucket)),
                is_present(&client, &bucket, &key),
                uploads.encryptions.get(bucket.clone(), encryption(&client, &bucket)),
            );
            owner?;
            if !present? {
                put(&client, &bucket, &key, read(&asset.file)?, encryption).await?;
            }
            Ok(())
        };
        uploads.objects.get((bucket.clone(), key.clone()), Box::pin(upload)).await
    }

    /// Bucket names are predictable, so a deleted staging bucket can turn up in a stranger's hands.
    async fn check_owner(&self, client: &Client, bucket: &str) -> Result<()> {
        let env = self.target.env.name();
        match locate(client, bucket, Some(&client.account)).await {
            Ok(()) => return Ok(()),
            Err(failure) if failure.is_denied() => locate(client, bucket, None).await?,
            Err(failure) if failure.is("NoSuchBucket") => {
                return Err(Error::new(format!("the staging bucket {bucket} does not exist"))
                    .hint(format!("run `cdk bootstrap {env}`")));
            }
            Err(failure) => return Err(failure.into()),
        }
        if self.toolkit().await?.is_some_and(|toolkit| expects_own_bucket(&toolkit)) {
            let account = &client.account;
            return Err(Error::new(format!(
                "the staging bucket {bucket} is not in account {account}"
            ))
            .hint(format!("find out who owns it, then run `cdk bootstrap {env}`")));
        }
        Ok(())
    }
}

fn expects_own_bucket(toolkit: &DeployedStack) -> bool {
    let version = toolkit.outputs.get("BootstrapVersion").and_then(|text| text.parse::<u32>().ok());
    let is_name = |name: &String| name.starts_with(|c: char| c.is_ascii_alphanumeric());
    toolkit.outputs.get("BucketName").is_some_and(is_name)
        && version.is_some_and(|version| version < OWNER_CHECKING_BOOTSTRAP)
}

async fn regional_s3(region: &str, fips: bool) -> Result<String> {
    let unknown = |cause: &(dyn std::error::Error + 'static)| {
        Error::new(format!("cannot find S3 in {region}: {}", causes(cause)))
            .hint("check the region")
    };
    let params =
        Params::builder().region(region).use_fips(fips).build().map_err(|e| unknown(&e))?;
    let resolver = DefaultResolver::new();
    let endpoint = resolver.resolve_endpoint(&params).await.map_err(|e| unknown(&*e))?;
    Ok(endpoint.url().into())
}

async fn locate(client: &Client, bucket: &str, owner: Option<&str>) -> AwsResult<()> {
    let request = client
        .s3()
        .get_bucket_location()
        .bucket(bucket)
        .set_expected_bucket_owner(owner.map(Into::into));
    client.call("s3:GetBucketLocation", bucket, || request.clone().send()).await.map(drop)
}

/// Lists the key, since asking for a missing object can make S3 remember that it is missing.
async fn is_present(client: &Client, bucket: &str, key: &str) -> AwsResult<bool> {
    let request = client.s3().list_objects_v2().bucket(bucket).prefix(key).max_keys(1);
    let answer = client.call("s3:ListBucket", bucket, || request.clone().send()).await?;
    let mut objects = answer.contents().iter();
    Ok(objects.any(|object| object.key() == Some(key) && object.size > Some(EMPTY_OBJECT_BYTES)))
}

/// Some organizations refuse an upload that does not repeat the bucket's own encryption.
async fn encryption(client: &Client, bucket: &str) -> Option<ServerSideEncryptionByDefault> {
    let request = client.s3().get_bucket_encryption().bucket(bucket);
    let answer =
        client.call("s3:GetEncryptionConfiguration", bucket, || request.clone().send()).await;
    let rule = answer.ok()?.server_side_encryption_configuration?.rules.into_iter().next()?;
    rule.apply_server_side_encryption_by_default.filter(|default| {
        matches!(default.sse_algorithm, ServerSideEncryption::Aes256 | ServerSideEncryption::AwsKms)
    })
}

async fn put(
    client: &Client,
    bucket: &str,
    key: &str,
    bytes: Vec<u8>,
    encryption: Option<ServerSideEncryptionByDefault>,
) -> AwsResult<()> {
    let checksum = BASE64_STANDARD.encode(Sha256::digest(&bytes));
    let send = || {
        (client.s3().put_object().bucket(bucket).key(key))
            .body(bytes.clone().into())
            .content_type("application/json")
            .checksum_sha256(&checksum)
            .set_server_side_encryption(encryption.as_ref().map(|e| e.sse_algorithm.clone()))
            .set_ssekms_key_id(encryption.as_ref().and_then(|e| e.kms_master_key_id.clone()))
            .send()
    };
    client.call("s3:PutObject", &format!("s3://{bucket}/{key}"), send).await.map(drop)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|cause| {
        Error::new(format!("cannot read {}: {cause}", path.display()))
            .hint("synthesize the app again")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn each_partition_has_its_own_s3() {
        for (region, origin) in [
            ("us-east-1", "https://s3.us-east-1.amazonaws.com"),
            ("cn-north-1", "https://s3.cn-north-1.amazonaws.com.cn"),
            ("us-gov-west-1", "https://s3.us-gov-west-1.amazonaws.com"),
        ] {
            assert_eq!(regional_s3(region, false).await.unwrap(), origin);
        }
    }
}

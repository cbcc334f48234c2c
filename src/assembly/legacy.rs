//! The legacy synthesizer's file assets, whose places cdk passes to the stack as parameters.

use std::path::Path;

use serde::Deserialize;

use super::stack::{StackArtifact, TemplateAsset};

/// The data of an `aws:cdk:asset` entry. That of an image has other fields, and no parameters.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LegacyAsset {
    id: String,
    path: String,
    packaging: String,
    source_hash: String,
    s3_bucket_parameter: String,
    s3_key_parameter: String,
    artifact_hash_parameter: String,
}

impl StackArtifact {
    /// Gives each legacy asset its place in the toolkit stack's bucket, as cdk does. One that is
    /// `reused` keeps its deployed place.
    pub fn place_legacy_assets(&mut self, bucket: &str, reused: &[&str]) {
        for asset in self.legacy_assets.iter().filter(|asset| !reused.contains(&&*asset.id)) {
            let (folder, name) = asset.key();
            self.asset_parameters.extend([
                (asset.s3_bucket_parameter.clone(), bucket.to_owned()),
                (asset.s3_key_parameter.clone(), format!("{folder}||{name}")),
                (asset.artifact_hash_parameter.clone(), asset.source_hash.clone()),
            ]);
            if asset.path.ends_with(".template.json") {
                self.template_assets.push(TemplateAsset {
                    file: self.directory.join(&asset.path),
                    bucket: bucket.to_owned(),
                    key: folder + &name,
                    region: None,
                    role: None,
                });
            }
        }
    }
}

impl LegacyAsset {
    fn key(&self) -> (String, String) {
        let Self { id, source_hash: hash, .. } = self;
        let folder = if id == hash { "assets/".to_owned() } else { format!("assets/{id}/") };
        let name = match Path::new(&self.path).extension() {
            _ if self.packaging == "zip" => format!("{hash}.zip"),
            Some(extension) => format!("{hash}.{}", extension.display()),
            None => hash.clone(),
        };
        (folder, name)
    }
}

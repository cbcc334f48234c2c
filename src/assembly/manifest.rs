//! The parts of the cloud assembly schema that cdkx reads.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

pub type Metadata = IndexMap<String, Vec<MetadataEntry>>;

#[derive(Deserialize)]
pub struct Manifest {
    #[serde(default)]
    pub artifacts: IndexMap<String, Artifact>,
    #[serde(default)]
    pub missing: Vec<MissingContext>,
}

/// A lookup that the app asked for and the context did not have.
#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct MissingContext {
    pub key: String,
    pub provider: String,
    #[serde(default)]
    pub props: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Artifact {
    #[serde(rename = "type")]
    pub kind: String,
    pub display_name: Option<String>,
    pub environment: Option<String>,
    pub dependencies: Vec<String>,
    pub metadata: Metadata,
    pub additional_metadata_file: Option<String>,
    pub properties: Properties,
}

/// The properties of stacks, stages and asset manifests together.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Properties {
    pub template_file: Option<String>,
    pub stack_name: Option<String>,
    pub stack_template_asset_object_url: Option<String>,
    pub tags: BTreeMap<String, String>,
    pub termination_protection: bool,
    pub notification_arns: Option<Vec<String>>,
    pub lookup_role: Option<RoleFields>,
    pub assume_role_arn: Option<String>,
    pub assume_role_external_id: Option<String>,
    pub assume_role_additional_options: Option<Value>,
    pub cloud_formation_execution_role_arn: Option<String>,
    pub bootstrap_stack_version_ssm_parameter: Option<String>,
    pub directory_name: Option<String>,
    pub file: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RoleFields {
    pub arn: Option<String>,
    pub assume_role_external_id: Option<String>,
    pub assume_role_additional_options: Option<Value>,
}

#[derive(Clone, Deserialize)]
pub struct MetadataEntry {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub data: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AssetManifest {
    pub files: IndexMap<String, FileAsset>,
    pub docker_images: IndexMap<String, serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
pub struct FileAsset {
    pub source: FileSource,
    pub destinations: IndexMap<String, Destination>,
}

#[derive(Deserialize)]
pub struct FileSource {
    pub path: Option<String>,
    pub packaging: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Destination {
    pub bucket_name: String,
    pub object_key: String,
    pub region: Option<String>,
    pub assume_role_arn: Option<String>,
    pub assume_role_external_id: Option<String>,
    pub assume_role_additional_options: Option<Value>,
}

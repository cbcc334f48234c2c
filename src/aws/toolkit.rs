//! The stack that `cdk bootstrap` makes, and its staging bucket.

use crate::error::{Error, Result};
use crate::model::state::{DeployedStack, Env};

pub fn stack_name(configured: Option<&str>) -> &str {
    configured.unwrap_or("CDKToolkit")
}

/// `who_needs` starts the error if there is no bucket: "the template of Orders needs".
pub fn bucket(toolkit: Option<DeployedStack>, env: &Env, who_needs: &str) -> Result<String> {
    toolkit.and_then(|mut toolkit| toolkit.outputs.remove("BucketName")).ok_or_else(|| {
        let env = env.name();
        Error::new(format!("{who_needs} a staging bucket, and {env} has none"))
            .hint(format!("run `cdk bootstrap {env}`"))
    })
}

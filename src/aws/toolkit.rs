//! The stack that `cdk bootstrap` makes, and its staging bucket.

use crate::error::{Error, Result};
use crate::model::state::{DeployedStack, Env};

pub fn stack_name(configured: Option<&str>) -> &str {
    configured.unwrap_or("CDKToolkit")
}

/// `need` says what wants the bucket, for the error if there is none.
pub fn bucket(toolkit: Option<DeployedStack>, env: &Env, need: &str) -> Result<String> {
    toolkit.and_then(|mut toolkit| toolkit.outputs.remove("BucketName")).ok_or_else(|| {
        let env = env.name();
        Error::new(format!("{need} a staging bucket, and {env} has none"))
            .hint(format!("run `cdk bootstrap {env}`"))
    })
}

//! The construct library's custom resources whose handlers answer an update with a new resource.

use super::{Entry, in_place_if};
use crate::resources::Impact::Replaces;
use crate::value::Value;

pub(super) const RULES: &[Entry] = &[
    (
        "Custom::AWSCDK-EKS-Cluster",
        "Config.name Config.roleArn Config.bootstrapSelfManagedAddons \
         Config.accessConfig.bootstrapClusterCreatorAdminPermissions",
        |case| {
            // Left out, both switches are on.
            let is_on = |value: &Value| value.is_absent() || value.is_true();
            in_place_if(
                is_on(case.before) && is_on(case.after),
                "its handler makes a new cluster for a new value",
            )
        },
    ),
    ("Custom::DynamoDBReplica", "TableName Region", |_| {
        Replaces.because("its handler makes a new replica")
    }),
];

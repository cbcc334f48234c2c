//! Which custom resources may write SSM parameters that no template names.

use crate::model::plan::{Action, Change, Resource};
use crate::predict::sdk_call::SdkCall;
use crate::resources;
use crate::value::address::Address;

/// How the names of SDK calls start that set other code going, as a function or a build.
const RUNS_CODE: [&str; 4] = ["invoke", "start", "run", "sendcommand"];

/// The address of the first such custom resource that these changes create or update.
pub fn unseen_writer(changes: &[Change]) -> Option<Address> {
    let runs = |it: &&Change| it.action != Action::Update || !it.properties.is_empty();
    let mut resources = changes.iter().filter(runs).filter_map(|it| it.after.as_deref());
    resources.find(|it| may_write_unseen(it)).map(|it| it.address.clone())
}

fn may_write_unseen(resource: &Resource) -> bool {
    let Resource { resource_type, properties, .. } = resource;
    if resource_type != resources::AWS_CUSTOM_RESOURCE {
        return resources::is_custom(resource_type) && !resources::of(resource_type).writes_no_ssm;
    }
    let payloads = ["Create", "Update"].map(|event| properties.get(event));
    payloads.into_iter().filter(|it| !it.is_absent()).any(|payload| {
        let Some(call) = SdkCall::parse(payload) else { return true };
        // A `PutParameter` with a known name is followed as a write to that parameter alone.
        (call.puts_parameter() && call.known_parameter("Name").is_none())
            || RUNS_CODE.iter().any(|verb| call.action.starts_with(verb))
    })
}

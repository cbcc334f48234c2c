//! `cdkx watch`. Its deploys cannot be guarded, so it runs only where no `deny` rule applies.

use super::lookups::Choices;
use super::synth::Synthesizer;
use crate::cdk::process::{Call, Filter};
use crate::cdk::settings::Settings;
use crate::error::{Error, Result};
use crate::lookups::value::remember_secrets;
use crate::review::policy::Destination;
use crate::secrets::Secrets;

/// `call` is the user's `cdk watch` or `cdk deploy --watch`. Gives cdk's exit code.
pub async fn run(synthesizer: &Synthesizer<'_>, mut call: Call) -> Result<u8> {
    let Synthesizer { cdk, policy, ui, .. } = synthesizer;
    if policy.has_deny_rule() {
        let app = synthesizer.run_app(&Choices { keep_all: true, ..Choices::default() }).await?;
        synthesizer.warn_of_idle_rules(app.assembly());
        for stack in app.selected() {
            let env = cdk.interrupt.cancellable(cdk.aws.target(stack)).await?.env;
            if stack.region.is_none() {
                call = call.variable("AWS_REGION", &env.region);
            }
            let destination = Destination {
                stack: stack.names(),
                account: Some(&env.account),
                region: Some(&env.region),
            };
            if let Some(rule) = policy.deny_rule_covering(destination) {
                return Err(Error::stopped(format!(
                    "watch deploys without a plan, and the deny rule at {rule} covers {}",
                    stack.id
                ))
                .hint("watch other stacks, or run `cdkx deploy` after each change"));
            }
        }
    }
    ui.warn("watch is unguarded: cdk deploys each change without a plan");
    remember_inputs(cdk.settings, &mut cdk.secrets.borrow_mut());
    if !cdk.secrets.borrow().is_empty() {
        // The filter says which stream has the log.
        call = call.filter(Filter { ci: cdk.settings.ci, omit: |_| false });
    }
    Ok(cdk.run(call).await?.code)
}

/// Every parameter's value counts as a secret, since any edit can make it NoEcho.
fn remember_inputs(settings: &Settings, secrets: &mut Secrets) {
    for (key, entry) in &settings.context {
        remember_secrets(key, &entry.value, secrets);
    }
    settings.parameters.all().for_each(|(_, value)| secrets.remember(value));
}

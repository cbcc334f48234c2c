//! `cdkx watch`. Its deploys cannot be guarded, so it runs only where that is acceptable.

use crate::cdk::process::Filter;
use crate::engine::lookups::{self, Choices};
use crate::engine::session::Session;
use crate::engine::synth;
use crate::error::{Error, Result};
use crate::lookups::value::remember_secrets;
use crate::review::policy::Destination;
use crate::secrets::Secrets;

pub async fn run(session: &Session) -> Result<u8> {
    if session.is_safe() {
        return Err(Error::stopped(
            "watch deploys without a plan, which --safe and `safe = true` rule out",
        )
        .hint("run `cdkx deploy` after each change"));
    }
    if session.flags.plan.is_some() {
        return Err(Error::stopped("watch deploys every change, so it cannot keep to --plan")
            .hint("deploy without --watch"));
    }
    let mut call = session
        .cdk
        .forward(&session.invocation, session.invocation.command.name())
        .words(&session.invocation.patterns);
    if session.policy.has_deny_rule() {
        let synthesis =
            lookups::synthesize(session, Choices { keep_all: true, ..Choices::default() }).await?;
        synth::warn_of_idle_rules(session, synthesis.assembly());
        for stack in synthesis.selected() {
            let env = session.unless_interrupted(session.aws.target(stack)).await?.env;
            if stack.region.is_none() {
                call = call.variable("AWS_REGION", &env.region);
            }
            let place = Destination {
                stack: stack.names(),
                account: Some(&env.account),
                region: Some(&env.region),
            };
            if let Some(rule) = session.policy.deny_rule_covering(place) {
                return Err(Error::stopped(format!(
                    "watch deploys without a plan, and the deny rule at {rule} covers {}",
                    stack.id
                ))
                .hint("watch other stacks, or run `cdkx deploy` after each change"));
            }
        }
    }
    session.console.warn("watch is unguarded: cdk deploys each change without a plan");
    let secrets = secrets(session);
    let call = if secrets.is_empty() {
        call
    } else {
        // The filter says which stream has the log.
        call.masking(secrets).filter(Filter { ci: session.settings.ci, omit: |_| false })
    };
    Ok(session.with_credentials(call).await?.run(&session.interrupt).await?.code)
}

/// Every parameter's value is among them, since any edit can make it NoEcho.
fn secrets(session: &Session) -> Secrets {
    let mut secrets = session.secrets().clone();
    for (key, entry) in &session.settings.context {
        remember_secrets(key, &entry.value, &mut secrets);
    }
    session.settings.parameters.all().for_each(|(_, value)| secrets.remember(value));
    secrets
}

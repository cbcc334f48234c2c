//! `cdkx watch`. Its deploys cannot be guarded, so it runs only where that is acceptable.

use super::freshness::{self, Choices};
use super::session::Session;
use crate::error::{Error, Result};
use crate::policy::Place;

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
    if session.policy.has_deny_rule() {
        let synthesis =
            freshness::synthesize(session, Choices { keep_all: true, ..Choices::default() })
                .await?;
        for stack in synthesis.selected() {
            let env = session.unless_interrupted(session.aws.target(stack)).await?.env;
            let place = Place { stack: &stack.id, account: &env.account, region: &env.region };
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
    let call = session
        .cdk
        .forward(&session.invocation, session.invocation.command.name())
        .words(&session.invocation.patterns);
    Ok(session.with_credentials(call).await?.run(&session.interrupt).await?.code)
}

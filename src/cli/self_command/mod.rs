//! `cdkx self`: the commands that are about cdkx rather than about stacks.

mod check;
mod completions;
mod init;
mod scripts;

use clap::{Parser, Subcommand};

use super::console::print;
use crate::cdk::arguments::Invocation;
use crate::error::{EXIT_ERROR, Error, Result};
use crate::review::policy;
use crate::sys::environment::Environment;

/// Set cdkx up, and ask about it
#[derive(Parser)]
#[command(name = "self", bin_name = "cdkx self", no_binary_name = true)]
struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Write a commented cdkx.toml, and offer to point the npm scripts at cdkx
    Init {
        /// Change the npm scripts without asking
        #[arg(short, long)]
        yes: bool,
    },
    /// Show which cdk is used, which ways of calling it are guarded, the policy and the identity
    Check {
        /// cdk's global options, such as --profile and --region
        #[arg(allow_hyphen_values = true, value_name = "CDK_OPTION")]
        options: Vec<String>,
    },
    /// Say what a finding means, and what to do about it
    Explain {
        /// Such as data-loss
        finding: String,
    },
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
}

pub async fn run(invocation: &Invocation, environment: &Environment) -> Result<()> {
    let action = match Arguments::try_parse_from(invocation.own_words()) {
        Ok(arguments) => arguments.action,
        Err(help) if !help.use_stderr() => return print(&help.to_string()),
        Err(usage) => {
            let _ = usage.print();
            return Err(Error::new("").exit_code(EXIT_ERROR));
        }
    };
    match action {
        Action::Init { yes } => init::run(environment, yes),
        Action::Check { .. } => check::run(invocation, environment).await,
        Action::Explain { finding } => print(&policy::explain(policy::finding_named(&finding)?)),
        Action::Completions { shell } => print(&completions::script(shell)),
    }
}

pub fn check_words(invocation: &Invocation) -> Result<()> {
    match Arguments::try_parse_from(invocation.own_words()) {
        Err(usage) if usage.use_stderr() => Err(Error::new(usage.to_string())),
        _ => Ok(()),
    }
}

//! Carries a command out: fetches what the core asks for, and runs the real cdk.
//!
//! `deploy`, `diff`, `destroy`, `import`, `orphan`, `refactor` and `watch` are the commands. The
//! other modules are the parts that they are made of.

pub mod change_sets;
pub mod deploy;
pub mod destroy;
pub mod diff;
pub mod gate;
pub mod import;
pub mod lookups;
pub mod orphan;
pub mod planner;
pub mod refactor;
pub mod runner;
mod stack_status;
pub mod synth;
pub mod watch;

use futures::future::LocalBoxFuture;

use self::gate::Gate;
use self::planner::Planner;
use self::runner::Runner;
use self::synth::Synthesizer;
use crate::error::Result;
use crate::report;

/// The parts of a command that plans, in the order in which it uses them.
pub struct Engine<'a> {
    pub synthesizer: Synthesizer<'a>,
    pub planner: Planner<'a>,
    pub gate: Gate<'a>,
    pub cdk: Runner<'a>,
    pub ui: &'a dyn Ui,
}

/// What the engine needs of the terminal.
pub trait Ui {
    /// Whether somebody is there to answer.
    fn is_interactive(&self) -> bool;

    fn report_options(&self) -> report::Options;

    /// Writes a report to the log. A plan that cannot be shown must not be deployed.
    fn show(&self, report: &str) -> Result<()>;

    /// Writes to stdout, which scripts read.
    fn print(&self, result: &str) -> Result<()>;

    /// Writes a remark to the log, and ignores a failure to do so.
    fn say(&self, remark: &str);

    fn warn(&self, remark: &str) {
        self.say(&format!("warning: {remark}"));
    }

    /// Shows a spinner on a terminal until the next output.
    fn busy(&self, activity: &str);

    fn idle(&self);

    /// Gives one typed line, trimmed.
    fn ask(&self, question: String) -> LocalBoxFuture<'_, Result<String>>;
}

/// Asks a question that `y` or `yes` agrees to.
pub async fn agrees(ui: &dyn Ui, question: &str) -> Result<bool> {
    Ok(is_yes(&ui.ask(format!("{question} (y/n)")).await?))
}

pub fn is_yes(answer: &str) -> bool {
    matches!(answer.to_lowercase().as_str(), "y" | "yes")
}

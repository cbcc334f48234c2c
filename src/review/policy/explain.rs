//! What each finding means. `findings.md` is the one source of `cdkx self explain` and of the
//! manual's page.

use super::source::suggest;
use crate::error::{Error, Result};
use crate::review::Code;

pub(super) const PAGE: &str = include_str!("findings.md");

/// The finding's section of the manual, as Markdown that reads well on a terminal.
pub fn explain(code: Code) -> String {
    let heading = format!("{code}\n");
    let section = PAGE.split("\n## ").find(|section| section.starts_with(&heading));
    format!("{}\n", section.unwrap_or_default().trim_end())
}

/// The finding that a user named.
pub fn finding_named(name: &str) -> Result<Code> {
    Code::ALL.into_iter().find(|code| code.to_string() == name).ok_or_else(|| {
        Error::new(format!("unknown finding `{name}`"))
            .hint(suggest(name, &Code::ALL.map(|code| code.to_string())))
    })
}

//! An export that changes or goes while it is imported, and the order of deploys that works.

use crate::model::diagnostic::Importer;
use crate::model::plan::StackAction;
use crate::review::checks::scope::StackContext;
use crate::review::checks::words::listed;
use crate::review::{Code, Finding};
use crate::text::quoted;

pub fn in_use(
    scope: StackContext,
    export: &str,
    removed: bool,
    certain: bool,
    importers: &[Importer],
) -> Finding {
    let event = match (removed, certain) {
        (true, true) => "is removed",
        (true, false) => "may be removed",
        (false, true) => "changes",
        (false, false) => "may change",
    };
    let names = listed(importers.iter().map(|it| match it.in_app {
        true => it.stack.clone(),
        false => format!("{} (outside this app)", it.stack),
    }));
    let message = format!("the export {export} {event} while it is imported by {names}");
    // The worst that comes of a doubt is a rollback.
    let code = if certain { Code::WillFail } else { Code::Unverified };
    scope.about_stack(code, message).next(way_out(scope, removed, importers))
}

fn way_out(scope: StackContext, removed: bool, importers: &[Importer]) -> String {
    let those = |wanted: fn(&Importer) -> bool| -> Vec<_> {
        importers.iter().filter(|it| wanted(it)).map(|it| it.stack.as_str()).collect()
    };
    let holding = those(|it| !it.lets_go);
    let waiting = those(|it| it.needs_producer_first);
    let keep = if removed {
        "keep the export for one deploy with exportValue()"
    } else {
        "keep the export's old value for one deploy, and export the new one under another name"
    };
    if scope.stack.action == StackAction::Delete {
        format!("first destroy {}, or deploy without the import", listed(those(|_| true)))
    } else if !holding.is_empty() {
        format!("first deploy {} without the import; until then, {keep}", listed(holding))
    } else if !waiting.is_empty() {
        format!("{keep}: {} cannot go first, needing a new export of this stack", listed(waiting))
    } else {
        let ids: Vec<_> = those(|_| true).into_iter().map(quoted).collect();
        format!("first run `cdkx deploy --exclusively {}`, or {keep}", ids.join(" "))
    }
}

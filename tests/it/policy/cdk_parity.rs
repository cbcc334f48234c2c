//! Whatever the real CLI calls broadening widens for us, over the edits of `cdk_parity.js`.

use std::process::Command;
use std::sync::Arc;

use cdkx::model::desired::DesiredStack;
use cdkx::model::plan::SecurityChange;
use cdkx::predict::offline;
use cdkx::secrets::Secrets;
use cdkx::template::Template;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::support::{Running, tools};

#[derive(Deserialize)]
struct Edit {
    name: String,
    before: Json,
    after: Json,
    /// `None` where the CLI crashes.
    broadens: Option<bool>,
}

fn widening(edit: &Edit) -> Vec<SecurityChange> {
    let [before, after] = [&edit.before, &edit.after].map(|template| DesiredStack {
        id: "Stack".into(),
        name: "Stack".into(),
        template: Arc::new(Template::from_json(template.clone()).unwrap()),
        ..DesiredStack::default()
    });
    let plan = offline::compare(&before, &after, &Secrets::default()).unwrap();
    plan.security.into_iter().filter(|row| row.widens).collect()
}

#[test]
fn whatever_cdk_flags_widens_and_harmless_edits_do_not() {
    let mut oracle = Command::new("node");
    oracle.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/policy/cdk_parity.js")).arg(tools());
    let edits = Running::start(oracle).finish().succeeds().json();
    let edits: Vec<Edit> = serde_json::from_value(edits).unwrap();

    let (mut missed, mut noisy, mut stricter) = (Vec::new(), Vec::new(), Vec::new());
    for edit in &edits {
        let rows = widening(edit);
        let changes_no_access = [" reordered", "Description", "PolicyName", ".Sid", "same access"]
            .iter()
            .any(|part| edit.name.contains(part) && !edit.name.contains(" added"));
        // A data protection policy's statements have no effect by which to compare them.
        let changes_no_access = changes_no_access && !edit.name.contains("DataProtectionPolicy");
        let is_flagged = edit.broadens == Some(true);
        if is_flagged && rows.is_empty() {
            missed.push(&edit.name);
        } else if changes_no_access {
            noisy.extend(
                rows.iter().find(|row| !is_flagged || row.harmless.is_none()).map(|_| &edit.name),
            );
        } else if edit.broadens == Some(false) && !rows.is_empty() {
            stricter.push(&edit.name);
        }
    }
    let flagged = edits.iter().filter(|edit| edit.broadens == Some(true)).count();
    println!("{} edits, {flagged} flagged by cdk; only by us: {stricter:#?}", edits.len());
    assert!(flagged > 500, "the oracle flagged only {flagged} edits");
    assert!(missed.is_empty(), "cdk flags these and we do not: {missed:#?}");
    assert!(noisy.is_empty(), "these change no access: {noisy:#?}");
}

//! The committed resource table is what its script generates.

use std::process::Command;

use crate::support::{Running, tools};

#[test]
fn the_resource_table_is_up_to_date() {
    let mut script = Command::new(tools().join("node_modules/.bin/tsx"));
    script.args(["scripts/resource-table.ts", "--check"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    Running::start(script).finish().succeeds();
}

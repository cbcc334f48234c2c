//! Knowledge of resource types has one home, whose table is what its script generates.

use std::fs;
use std::path::Path;
use std::process::Command;

use cdkx::resources;

use crate::support::{Running, tools};

#[test]
fn the_resource_table_is_up_to_date() {
    let mut script = Command::new(tools().join("node_modules/.bin/tsx"));
    script.args(["scripts/resource-table.ts", "--check"]).current_dir(env!("CARGO_MANIFEST_DIR"));
    Running::start(script).finish().succeeds();
}

#[test]
fn only_the_resources_module_spells_out_a_type() {
    let mut found = Vec::new();
    let mut paths = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("src")];
    while let Some(path) = paths.pop() {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let is_test = name.ends_with("tests") || ["corpus", "fixture"].contains(&name);
        if is_test || path.ends_with("src/resources") {
            continue;
        }
        if path.is_dir() {
            paths.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "rs") {
            let source = fs::read_to_string(&path).unwrap();
            let code =
                without_tests(&source).lines().filter(|line| !line.trim_start().starts_with("//"));
            let types = code.flat_map(|line| line.split('"').skip(1)).filter(|it| is_type(it));
            found.extend(types.map(|name| format!("{}: {name}", path.display())));
        }
    }
    assert!(found.is_empty(), "add a fact or a constant to src/resources instead: {found:#?}");
}

/// Code for tests stands last in a file, except for a declaration such as `mod tests;`.
fn without_tests(source: &str) -> &str {
    let mut starts = source.match_indices("\n#[cfg(test)]\n").map(|(at, it)| (at, at + it.len()));
    let is_declaration = |at: usize| source[at..].lines().next().unwrap().ends_with(';');
    starts.find(|(_, next)| !is_declaration(*next)).map_or(source, |(at, _)| &source[..at])
}

/// `AWS::S3::Bucket`, `AWS::S3::` or `S3::Bucket`, but not the pseudo parameter `AWS::Region`.
fn is_type(text: &str) -> bool {
    (text.starts_with("AWS::") && text.matches("::").count() == 2)
        || resources::of(text).is_known
        || resources::of(&format!("AWS::{text}")).is_known
}

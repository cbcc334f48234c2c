//! install.sh, the shim and aliases, the npm package, and `cdkx self`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::{Project, Run};

const CDKX: &str = env!("CARGO_BIN_EXE_cdkx");
const PREFIX: &str = "Zoë's $tools";

fn checkout(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

fn install(p: &Project, arguments: &[&str]) -> Run {
    p.run(checkout("install.sh"), &[&["--prefix", PREFIX], arguments].concat())
}

fn files_under(p: &Project, folder: &str) -> String {
    p.run("find", &[folder, "-type", "f"]).succeeds().stdout
}

#[test]
fn installing_twice_and_uninstalling_leaves_the_home_folder_as_it_was() {
    let p = Project::unbootstrapped();
    p.write("../home/.bashrc", "export EDITOR=vi");
    install(&p, &["--binary", CDKX]).succeeds();
    let after_one = p.read("../home/.bashrc");
    install(&p, &["--binary", CDKX]).succeeds();
    assert_eq!(p.read("../home/.bashrc"), after_one);

    let script =
        r#". ~/.bashrc; once=$PATH; . ~/.profile; [ "$once" = "$PATH" ] && command -v cdk cdkx"#;
    let found = p.run("bash", &["-c", script]).succeeds();
    found.says(&format!("{PREFIX}/share/cdkx/shims/cdk\n")).says(&format!("{PREFIX}/bin/cdkx\n"));
    let shim = p.path(PREFIX).join("share/cdkx/shims/cdk");
    p.run(shim, &["deploy", "--saef"]).exits(1).says("cdkx has --safe");

    install(&p, &["--uninstall"]).succeeds();
    assert_eq!(p.read("../home/.bashrc"), "export EDITOR=vi\n");
    assert_eq!(p.read("../home/.profile"), "");
    assert_eq!(files_under(&p, PREFIX), "");
}

#[test]
fn completions_and_the_alias_work_in_bash() {
    let p = Project::unbootstrapped();
    install(&p, &["--binary", CDKX, "--no-modify-path"]).succeeds();
    assert_eq!(files_under(&p, "../home"), "");
    let script = r#"
        . "$1/share/bash-completion/completions/cdkx"
        COMP_WORDS=(cdkx deploy --re) COMP_CWORD=2
        _cdkx cdkx --re deploy
        echo "${COMPREPLY[*]}"
        PATH=$PWD/$1/bin:$PATH
        shopt -s expand_aliases
        . "$1/share/cdkx/alias.bash"
        cdk self explain data-loss"#;
    let run = p.run("bash", &["-c", script, "bash", PREFIX]).succeeds();
    run.says("--require-approval").says("--refresh-context").says("data-loss");
}

#[test]
fn a_bad_binary_does_not_replace_a_good_one() {
    let p = Project::unbootstrapped();
    p.write(&format!("{PREFIX}/bin/cdkx"), "the old one");
    p.write("other", "#!/bin/sh\n");
    install(&p, &["--binary", "other"]).exits(1).says("not a cdkx that runs");
    install(&p, &["--binary", "missing"]).exits(1).says("not a file");
    install(&p, &["--binary"]).exits(1).says("needs a value");
    assert_eq!(files_under(&p, PREFIX), format!("{PREFIX}/bin/cdkx\n"));
    assert_eq!(p.read(&format!("{PREFIX}/bin/cdkx")), "the old one");
}

#[test]
fn the_npm_package_gives_a_project_cdkx() {
    let mut p = Project::unbootstrapped();
    for file in ["npm/package.json", "npm/prepack.sh", "LICENSE", "NOTICE"] {
        p.write(file, fs::read(checkout(file)).unwrap());
    }
    assert_eq!(p.read_json("npm/package.json")["version"], env!("CARGO_PKG_VERSION"));
    p.write("../user/package.json", json!({"scripts": {"cdk": "cdkx"}}).to_string());
    p.set_env("PATH", std::env::var_os("PATH").unwrap());
    p.set_env("CDKX_BINARY", CDKX);
    p.set_env("npm_config_offline", "true");
    p.set_env("npm_config_update_notifier", "false");
    let script = "cd npm && npm pack && cd ../../user && npm install --no-audit ../app/npm/cdkx-*.tgz \
        && npm run cdk -- self explain data-loss";
    p.run("sh", &["-c", script]).succeeds().says("dist/LICENSE").says("\ndata-loss\n");
}

#[test]
fn init_writes_a_policy_and_changes_scripts_only_when_told() {
    let p = Project::unbootstrapped();
    let package = "\u{feff}{\r\n\t\"scripts\": {\"cdk\" : \"cdk\", \"s\": \"cdk synth\",\r\n\t\"d\": \"npx cdk deploy \\\"*\\\"\"}}";
    p.write("package.json", package);
    p.cdkx(&["self", "init"]).succeeds().says("Wrote cdkx.toml").says("cdkx self init --yes");
    assert_eq!(p.read("package.json"), package);
    p.cdkx(&["self", "check"]).succeeds().says("not guarded  npm run d");

    p.write("cdkx.toml", "safe = true");
    p.terminal(&["self", "init"]).wait_for("Point them").send_line("y").finish().succeeds();
    let expected = package.replace(": \"cdk\",", ": \"cdkx\",").replace("npx cdk", "cdkx");
    assert_eq!((p.read("package.json"), p.read("cdkx.toml")), (expected, "safe = true".into()));
}

#[test]
fn check_shows_cdk_routes_policy_and_identity() {
    let p = Project::unbootstrapped();
    p.write("cdkx.toml", "safe = true");
    p.write_script("../bin/cdk", include_str!("../../../shims/cdk"));
    let run = p.cdkx(&["self", "check", "--region", "eu-west-3"]).succeeds();
    let run = run.says("node_modules/.bin/cdk, installed in the project");
    let run = run.says("guarded      cdk\n").says("not guarded  npx cdk").says("safe = true");
    run.says(&p.account.id).says("eu-west-3");

    p.write("cdkx.toml", "saef = true");
    p.cdkx(&["self", "check"]).exits(1).says("saef").says(&p.account.id);
}

#[test]
fn mistakes_in_self_commands_exit_1() {
    let p = Project::unbootstrapped();
    p.cdkx(&["self", "--help"]).succeeds().says("completions");
    p.cdkx(&["self", "upgrade"]).exits(1).says("upgrade");
    p.cdkx(&["self", "explain", "dataloss"]).exits(1).says("data-loss");
    fs::remove_file(p.path("cdk.json")).unwrap();
    p.cdkx(&["self", "init"]).exits(1).says("no cdk.json");
}

//! The installed tools, and the one emulator that all tests of a process share.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The folder of pinned tools, which are installed first if need be.
pub fn tools() -> &'static Path {
    static TOOLS: LazyLock<PathBuf> = LazyLock::new(|| {
        let status = Command::new(repository().join("tests/tools/install")).status();
        assert!(status.unwrap().success(), "tests/tools/install failed");
        repository().join(".tools")
    });
    &TOOLS
}

/// The Node program itself: a version manager's shim would not work with an empty `HOME`.
pub fn node() -> &'static Path {
    static NODE: LazyLock<PathBuf> = LazyLock::new(|| {
        let mut node = Command::new("node");
        let output = node.args(["-p", "process.execPath"]).output();
        let path = String::from_utf8(output.expect("node is on PATH").stdout).unwrap();
        path.trim_end().into()
    });
    &NODE
}

/// The emulator's `host:port`.
pub fn address() -> &'static str {
    // The emulator exits when its standard input closes, so the child is kept, and never dropped.
    static SERVER: LazyLock<(Child, String)> = LazyLock::new(|| {
        let mut child = Command::new(tools().join("venv/bin/python"))
            .args(["-m", "emulator"])
            .current_dir(repository().join("tests"))
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("the emulator starts");
        let mut urls = String::new();
        let mut stdout = BufReader::new(child.stdout.as_mut().unwrap());
        stdout.read_line(&mut urls).unwrap();
        let (direct, _) = urls.split_once(' ').expect("the emulator prints its URLs");
        (child, direct.trim_start_matches("http://").to_owned())
    });
    &SERVER.1
}

//! Keeps the committed copies of generated pages and schemas current.

use std::path::Path;

/// Fails unless the file at `path`, from the repository's root, holds `expected`.
/// With `UPDATE_GENERATED=1` it writes the file first.
pub fn assert_committed(path: &str, expected: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&file, expected).unwrap();
    }
    assert!(
        std::fs::read_to_string(&file).is_ok_and(|committed| committed == expected),
        "{path} is out of date: run `UPDATE_GENERATED=1 cargo test --lib`"
    );
}

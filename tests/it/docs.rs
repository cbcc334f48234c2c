//! The manual's command lines and policies parse, and its links lead somewhere.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cdkx::cdk::arguments::{Command, Route, route};
use cdkx::review::policy::Policy;
use cdkx::sys::environment::Environment;
use fancy_regex::Regex;

/// Lines under this heading are shown because they are wrong.
const REFUSED: &str = "## Command lines that cdkx refuses";

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (mut waiting, mut pages) = (vec![root.join("README.md"), root.join("docs")], Vec::new());
    while let Some(path) = waiting.pop() {
        if let Ok(entries) = path.read_dir() {
            waiting.extend(entries.map(|entry| entry.unwrap().path()));
        } else if path.exists() && path.extension().is_some_and(|extension| extension == "md") {
            pages.push((path.clone(), std::fs::read_to_string(path).unwrap()));
        }
    }
    pages
}

/// The first group of each match.
fn matches<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    let regex = Regex::new(pattern).unwrap();
    regex.captures_iter(text).map(|found| found.unwrap().get(1).unwrap().as_str()).collect()
}

/// The fenced blocks with their languages, and the text around them.
fn split(page: &str) -> (Vec<(&str, &str)>, String) {
    let parts: Vec<_> = page.split("```").collect();
    let blocks = parts.iter().skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    (blocks.collect(), parts.iter().step_by(2).copied().collect())
}

/// What follows `cdkx` in code, up to the shell's next operator.
fn command_lines(page: &str) -> Vec<String> {
    let (blocks, prose) = split(page.split(REFUSED).next().unwrap());
    let is_script = |language: &str| matches!(language, "sh" | "bash" | "console" | "yaml");
    let scripts = blocks.iter().filter(|(language, _)| is_script(language));
    let mut code: Vec<_> = scripts.map(|(_, script)| script.replace("\\\n", " ")).collect();
    code.extend(matches("`([^`]+)`", &prose).iter().map(|span| span.replace('\n', " ")));
    let command = r"(?m)(?:^\s*|\$ |&& |\$\(|run: |npx |=\S+ )cdkx ((?:\$\{\{.*?\}\}|'[^'\n]*'|[^\n#|&;<>)\\])+)";
    let lines = code.iter().flat_map(|code| matches(command, code));
    // A synopsis has optional parts, and a version is the program's output.
    let is_typed = |line: &&str| {
        !line.contains('[') && !line.contains("...") && !line.starts_with(char::is_numeric)
    };
    lines.filter(is_typed).map(|line| line.trim_end_matches(" 2").to_owned()).collect()
}

fn check(line: &str) -> Result<(), String> {
    if line == "self" {
        return Ok(());
    }
    let words = shlex::split(line).ok_or("its quotes do not pair up")?;
    let words: Vec<OsString> = words.into_iter().map(Into::into).collect();
    let routed = route(&words, &Environment::default(), || None).map_err(|error| error.message)?;
    let Route::Guarded(invocation) = routed else { return Ok(()) };
    match invocation.unfamiliar_options().first() {
        Some(option) if invocation.command != Command::SelfCommand => {
            Err(format!("--{option} is unknown"))
        }
        _ => cdkx::cli::check_own_words(&invocation).map_err(|error| error.message),
    }
}

#[test]
fn every_command_line_parses() {
    let (mut count, mut wrong) = (0, Vec::new());
    for (file, page) in pages() {
        for line in command_lines(&page) {
            count += 1;
            wrong.extend(check(&line).err().map(|why| format!("{file:?}: cdkx {line}: {why}")));
        }
    }
    assert!(count > 0 && wrong.is_empty(), "{}", wrong.join("\n"));
    for line in ["deploy --sfae", "deploy --format json", "diff --format=xml", "self chekc"] {
        assert!(check(line).is_err(), "{line}");
    }
}

#[test]
fn every_toml_block_is_a_policy() {
    let mut count = 0;
    for (file, page) in pages() {
        for (_, block) in split(&page).0.into_iter().filter(|(language, _)| *language == "toml") {
            count += 1;
            if let Err(error) = Policy::parse(&[(file.display().to_string(), block)]) {
                panic!("{error}");
            }
        }
    }
    assert!(count > 0);
}

#[test]
fn every_relative_link_resolves() {
    let anchor = |heading: &str| {
        let heading = heading.to_lowercase().replace(' ', "-");
        heading.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    };
    let mut broken = Vec::new();
    for (file, page) in pages() {
        for link in matches(r"\]\(([^):\s]+)\)", &split(&page).1) {
            let (path, fragment) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() { file.clone() } else { file.with_file_name(path) };
            let text = std::fs::read_to_string(&target).unwrap_or_default();
            let has_heading = matches("(?m)^#+ (.+)", &text).iter().any(|h| anchor(h) == fragment);
            if !target.exists() || !(fragment.is_empty() || has_heading) {
                broken.push(format!("{}: {link}", file.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

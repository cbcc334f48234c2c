//! Whatever a value holds, it stays text in every format.

use fancy_regex::Regex;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value as Json;

use super::sample::sample_of;
use super::{OPTIONS, json};
use crate::report::{Options, markdown, sanitize_line, text};

const FRAGMENTS: &[&str] = &[
    "\u{1b}[2J",
    "\u{9b}",
    "\u{7}",
    "\0",
    "\r",
    "\n",
    "\n",
    "\u{85}",
    "\u{2028}",
    "\u{202e}",
    "\u{2066}",
    "\u{e0041}",
    "::error::",
    "#",
    "##",
    "[",
    "vso[",
    "##[group]",
    "##teamcity[",
    "`",
    "```",
    "\\",
    " ",
    "<img>",
    "</code>",
    "@someone",
    "[a](https://b)",
    "**",
    "|",
    "é",
    "界",
    "word",
];

fn hostile() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(FRAGMENTS), 0..7).prop_map(|parts| parts.concat())
}

fn holds(document: &Json, text: &str) -> bool {
    match document {
        Json::Array(items) => items.iter().any(|item| holds(item, text)),
        Json::Object(fields) => fields.values().any(|field| holds(field, text)),
        other => other == text,
    }
}

fn assert_absent(pattern: &Regex, output: &str) {
    let found = pattern.find(output).unwrap().map(|found| found.as_str());
    assert_eq!(found, None, "in {output}");
}

thread_local! {
    static ACTIVE: Regex = Regex::new(r"(?m)[\p{Cc}&&[^\n]]|[\p{Cf}\p{Zl}]|^\s*::|##(vso|teamcity)?\[").unwrap();
    static MARKUP: Regex = Regex::new(r"<img|</code|@|\]\(|https:|\||`|\\").unwrap();
    static CODE: Regex =
        Regex::new(r"(?ms)^(`{3,})\w+\n.*?^ {0,3}\1`* *$|<code>[^<\n]*</code>|(?<!`)(`+)(?!`)[^\n]*?(?<!`)\2(?!`)").unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn plain_gives_one_inert_line(texts in prop::collection::vec(hostile(), 20)) {
        for line in texts.iter().map(|text| sanitize_line(text)) {
            ACTIVE.with(|active| assert_absent(active, &line));
            prop_assert!(!line.contains('\n'));
            prop_assert_eq!(sanitize_line(&line), line);
        }
    }

    #[test]
    fn no_report_acts_on_its_reader(texts in prop::collection::vec(hostile(), 1..24)) {
        let review = sample_of(&texts);
        let (comment, document) = (markdown(&review, &OPTIONS), json(&review));
        let narrow = text(&review, &Options { width: Some(40), ..OPTIONS });
        for output in [&narrow, &comment, &document] {
            ACTIVE.with(|active| assert_absent(active, output));
        }
        let outside_code = CODE.with(|code| code.replace_all(&comment, "").into_owned());
        MARKUP.with(|markup| assert_absent(markup, &outside_code));

        prop_assert!(!document.contains(['<', '@', '`']) && !document.contains("]("));
        let read_back: Json = serde_json::from_str(&document).unwrap();
        prop_assert!(texts.iter().all(|text| holds(&read_back, text)));
    }
}

#[test]
fn ordinary_text_is_left_alone() {
    let text = r"AWS::SQS::Queue ## größer [1] C:\dir 日本語 <a@b>";
    assert_eq!(sanitize_line(text), text);
    assert_eq!(sanitize_line("::x::\n##vso[a]"), r"\::x::\n##vso\[a]");
}

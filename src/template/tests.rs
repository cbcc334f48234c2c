//! The parsers: templates, YAML, `Fn::Sub` and dynamic references.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use super::Template;
use super::placeholders::{DynamicReference, Token, dynamic_references, substitutions};

/// The same cases on every run. `PROPTEST_CASES` asks for that many new ones instead.
pub fn seeded() -> ProptestConfig {
    let config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    match std::env::var_os("PROPTEST_CASES") {
        Some(_) => config,
        None => ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), ..config },
    }
}

fn parsed(text: &str) -> Json {
    Template::parse(text).unwrap().root.into()
}

fn refusal(text: &str) -> String {
    Template::parse(text).unwrap_err().message
}

#[test]
fn short_tags_become_long_form() {
    let yaml = "a: !Ref B\nb: !GetAtt Db.Endpoint.Address\nc: !Join ['', [!Sub x]]\nd: !Condition C\ne: !GetAZs\nf: !!str true";
    let expected = json!({
        "a": {"Ref": "B"},
        "b": {"Fn::GetAtt": ["Db", "Endpoint.Address"]},
        "c": {"Fn::Join": ["", [{"Fn::Sub": "x"}]]},
        "d": {"Condition": "C"},
        "e": {"Fn::GetAZs": ""},
        "f": "true",
    });
    assert_eq!(parsed(yaml), expected);
}

#[test]
fn scalars_keep_their_spelling() {
    let expected = json!({"a": ["1.10", "012", "2010-09-09", "1e3", true, null, "null"]});
    assert_eq!(parsed("a: [1.10, 012, 2010-09-09, 1e3, true, ~, 'null']"), expected);
    assert_eq!(parsed(r#"{"a": 1.10}"#)["a"].to_string(), "1.10");
}

#[test]
fn aliases_and_merges_are_expanded() {
    assert_eq!(parsed("a: &x {p: q, r: s}\nb: {r: t, <<: *x}")["b"], json!({"p": "q", "r": "t"}));
}

#[test]
fn a_template_is_the_same_however_it_was_saved() {
    let clean = Template::parse("a: |\n  one\n  two\nb: 1\n").unwrap();
    for text in [
        "\u{feff}b: 1\r\na: |\r\n  one\r\n  two\r\n",
        "\u{feff}{\r\n\"b\": 1, \"a\": \"one\\ntwo\\n\"}",
    ] {
        assert_eq!(Template::parse(text).unwrap().digest(), clean.digest(), "{text}");
    }
}

#[test]
fn what_is_no_template_is_refused_with_its_position() {
    for (text, expected) in [
        ("", "a template is a JSON or YAML map"),
        ("{\"a\": [}", "invalid JSON: expected value at line 1 column 8"),
        ("a: b\n c: [", "invalid YAML at line 2"),
        ("a: b\n---\nc: d", "one document"),
        ("Resources: [a]", "Resources section is not a map"),
        ("a: &x [*x]", "inside its own anchor"),
    ] {
        assert!(refusal(text).contains(expected), "{text}: {}", refusal(text));
    }
}

#[test]
fn size_nesting_and_aliases_have_limits() {
    assert!(refusal(&" ".repeat(17 << 20)).contains("limit of 16 MB"));
    for text in [
        "{\"a\":".repeat(100_000),
        format!("a:\n  {}", "- ".repeat(100_000)),
        format!("a: {}", "[".repeat(100_000)),
    ] {
        assert!(refusal(&text).contains("limit"), "{}", refusal(&text));
    }
    let doubling: String =
        (1..40).map(|at| format!("a{at}: &a{at} [*a{0}, *a{0}]\n", at - 1)).collect();
    assert!(refusal(&format!("a0: &a0 x\n{doubling}")).contains("limit of 32 MB"));
}

#[test]
fn a_dynamic_reference_is_read_again_only_without_a_version() {
    use DynamicReference::{Fixed, Latest, Secret};
    let arn = "arn:aws:ssm:us-east-1:123456789012:parameter/a";
    assert_eq!(DynamicReference::parse("ssm:/a"), Latest { name: "/a", secure: false });
    assert_eq!(DynamicReference::parse("ssm-secure:a"), Latest { name: "a", secure: true });
    assert_eq!(DynamicReference::parse(&format!("ssm:{arn}")), Latest { name: arn, secure: false });
    assert_eq!(
        DynamicReference::parse("secretsmanager:db:SecretString:key::"),
        Secret { id: "db" }
    );
    for body in ["ssm:/a:3", &format!("ssm:{arn}:3"), "ssm:", "other:a", ""] {
        assert_eq!(DynamicReference::parse(body), Fixed, "{body}");
    }
}

fn soup(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    let piece = prop_oneof![9 => prop::sample::select(pieces).prop_map(str::to_owned), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat())
}

const SYNTAX: &[&str] = &[
    "a",
    "Resources",
    ": ",
    ":",
    "\n",
    "\r\n",
    "  ",
    "\t",
    "- ",
    "? ",
    "[",
    "]",
    "{",
    "}",
    ",",
    "\"",
    "'",
    "\\",
    "&x ",
    "*x",
    "<<",
    "!Ref ",
    "!GetAtt ",
    "!",
    "!!",
    "a.b",
    "|",
    ">",
    "#",
    "---",
    "...",
    "%YAML",
    "1e999",
    "\\ud800",
    "é",
];
const PLACEHOLDERS: &[&str] =
    &["${", "}", "$", "!", "{{resolve:", "}}", "ssm", "secretsmanager", "arn:", ":", "é"];

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_is_refused_or_is_a_template_that_survives_as_json(text in soup(SYNTAX)) {
        match Template::parse(&text) {
            Ok(template) => {
                let again = Template::parse(&Json::from(template.root.clone()).to_string()).unwrap();
                prop_assert_eq!(again.digest(), template.digest());
            }
            Err(error) => prop_assert!(!error.message.is_empty()),
        }
    }

    #[test]
    fn splitting_at_placeholders_loses_nothing(text in soup(PLACEHOLDERS)) {
        let mut joined = String::new();
        for token in dynamic_references(&text) {
            match token {
                Token::Text(text) => joined += text,
                Token::Placeholder(body) => {
                    if let DynamicReference::Latest { name, .. } = DynamicReference::parse(body) {
                        prop_assert!(!name.is_empty() && body.contains(name));
                    }
                    joined += &format!("{{{{resolve:{body}}}}}");
                }
            }
        }
        prop_assert_eq!(&joined, &text);
        for token in substitutions(&text) {
            prop_assert!(matches!(token, Token::Text(part) | Token::Placeholder(part) if text.contains(part)));
        }
    }
}

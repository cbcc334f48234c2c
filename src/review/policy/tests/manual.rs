use crate::generated::assert_committed;
use crate::review::Code;
use crate::review::policy::evaluate::usual_verdict;
use crate::review::policy::explain::{PAGE, explain};
use crate::review::policy::{finding_named, schema};

#[test]
fn the_committed_schema_and_findings_page_are_current() {
    assert_committed("docs/schemas/cdkx.schema.json", &schema());
    assert_committed("docs/findings.md", PAGE);
}

#[test]
fn every_finding_is_explained_with_its_real_default() {
    for code in Code::ALL {
        let verdict = usual_verdict(code);
        let text = explain(code);
        assert!(text.starts_with(&format!("{code}\n\nDefault verdict: {verdict}")), "{text}");
        let row = PAGE.lines().find(|line| line.starts_with(&format!("| [`{code}`](#{code})")));
        assert!(row.unwrap().ends_with(&format!("| {verdict} |")), "{code}");
        assert_eq!(finding_named(&code.to_string()), Ok(code));
    }
    assert_eq!(finding_named("data_loss").unwrap_err().hint.unwrap(), "did you mean `data-loss`?");
}

#[test]
fn every_example_in_the_manual_parses() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/policy.md"));
    let page = page.unwrap();
    let examples: Vec<_> =
        page.split("```").filter_map(|part| part.strip_prefix("toml\n")).collect();
    assert!(!examples.is_empty());
    for example in examples {
        assert_ne!(super::policy(example).summary(), super::policy("").summary());
    }
}

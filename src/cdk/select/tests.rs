use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn stack(id: &str, dependencies: &[&str]) -> StackArtifact {
    let dependencies = dependencies.iter().map(|&id| id.into()).collect();
    StackArtifact {
        id: id.into(),
        top_level: !id.contains('/'),
        dependencies,
        ..Default::default()
    }
}

fn selection(line: &str) -> Result<Selection> {
    let stacks =
        [stack("Web", &["Api"]), stack("Api", &["Db"]), stack("Db", &[]), stack("Prod/Api", &[])];
    select(&stacks, &Invocation::of(line, &[]))
}

#[test]
fn stacks_come_in_dependency_order() {
    for (line, expected) in [
        ("deploy Web", "Db Api Web"),
        ("deploy -e Web Db", "Db Web"),
        ("deploy --all", "Db Api Web"),
        ("deploy '**' '!Db'", "Db Api Web Prod/Api"),
        ("deploy '*/Api'", "Prod/Api"),
        ("deploy Web --method execute-change-set", "Web"),
        ("diff", "Db Api Web"),
        ("destroy Api", "Api Web"),
        ("destroy Prod", ""),
    ] {
        let ids: Vec<_> =
            selection(line).unwrap().stacks.into_iter().map(|stack| stack.id).collect();
        assert_eq!(ids.join(" "), expected, "{line}");
    }
}

#[test]
fn it_says_what_was_added_and_what_named_nothing() {
    let Selection { added, unmatched, .. } = selection("deploy Api Wbe").unwrap();
    assert_eq!((added, unmatched), (vec!["Db".into()], vec!["Wbe".into()]));
}

#[test]
fn an_unclear_selection_is_an_error() {
    for (line, expected) in [
        ("deploy", "more than a single stack"),
        ("deploy Prod", "no stacks match"),
        ("deploy '{Api,Db'", "cannot tell"),
        ("deploy '*' --method execute-change-set", "exactly one"),
    ] {
        assert!(selection(line).unwrap_err().message.contains(expected), "{line}");
    }
    let cycle = [stack("A", &["B"]), stack("B", &["A"])];
    assert!(
        select(&cycle, &Invocation::of("diff", &[]))
            .unwrap_err()
            .message
            .contains("cycle among A, B")
    );
    for line in ["deploy", "import --ignore-no-stacks", "orphan A/B --ignore-no-stacks"] {
        assert!(select(&[], &Invocation::of(line, &[])).is_err(), "{line}");
    }
    assert!(
        select(&[], &Invocation::of("deploy --ignore-no-stacks", &[])).unwrap().stacks.is_empty()
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_pattern_names_the_stack_spelled_like_it(text in r#"[aé1*?+@!(){}\[\]|,./\\"^:-]{1,10}"#) {
        let pattern = StackPattern::new(&text);
        prop_assert_eq!(pattern.names(&text), Ok(!pattern.negated));
    }
}

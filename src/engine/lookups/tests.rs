use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

#[test]
fn flags_beat_the_policy_except_to_keep_what_it_denies() {
    use ContextDecision::{Ask, Deny, Keep, Refresh};
    let entry = |state, pinned_in: Option<&str>| ContextEntry {
        key: "k".into(),
        account: String::new(),
        region: String::new(),
        state,
        reason: None,
        pinned_in: pinned_in.map(Into::into),
        moved: Vec::new(),
        stacks: Vec::new(),
        preview: Vec::new(),
        decision: Ask,
    };
    let policies =
        [StaleContext::Ask, StaleContext::Refresh, StaleContext::Keep, StaleContext::Deny];
    let decide = |choices: &Choices, entry| policies.map(|policy| choices.decision(&entry, policy));
    let none = Choices::default();
    let refresh = Choices { refresh_all: true, ..none.clone() };
    let keep = Choices { keep_all: true, ..none.clone() };
    let saved = Choices { refresh_keys: vec!["k".into()], ..keep.clone() };
    assert_eq!(decide(&none, entry(ContextState::Stale, None)), [Ask, Refresh, Keep, Deny]);
    assert_eq!(decide(&refresh, entry(ContextState::Stale, None)), [Refresh; 4]);
    assert_eq!(decide(&saved, entry(ContextState::Stale, None)), [Refresh; 4]);
    assert_eq!(decide(&keep, entry(ContextState::Stale, None)), [Keep, Keep, Keep, Deny]);
    assert_eq!(decide(&refresh, entry(ContextState::Gone, None)), [Ask, Ask, Ask, Deny]);
    assert_eq!(decide(&none, entry(ContextState::Stale, Some("cdk.json"))), [Ask, Ask, Keep, Deny]);
}

#[test]
fn an_update_goes_through_a_link_and_keeps_the_permissions() {
    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("real.json"), folder.path().join(CONTEXT_FILE));
    std::fs::write(&real, "\u{feff}{\r\n\"k\": \"old\", \"n\": 1.10}\r\n").unwrap();
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();
    let updates = Values::from_iter([("k".into(), "live".into())]);
    save::update(&link, &save::read(&link).unwrap(), &updates).unwrap();
    assert_eq!(
        std::fs::read_to_string(&real).unwrap(),
        "{\n  \"k\": \"live\",\n  \"n\": 1.10\n}\n"
    );
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(link.is_symlink());
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

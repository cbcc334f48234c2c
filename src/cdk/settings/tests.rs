use serde_json::json;

use super::*;

/// Loads the settings with `files` in a folder that is also the home folder.
fn load(line: &str, variables: &[(&str, &str)], files: &[(&str, &str)]) -> Result<Settings> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let environment = Environment {
        variables: variables.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
        directory: folder.path().into(),
        home: Some(folder.path().into()),
    };
    Settings::load(&Invocation::of(line, variables), &environment)
}

#[test]
fn the_strongest_place_wins() {
    let files = [
        (".cdk.json", r#"{"profile": "user", "region": "user", "proxy": "user", "app": "user"}"#),
        (
            "cdk.json",
            r#"{"profile": "project", "region": "project", "proxy": "project", "build": "make"}"#,
        ),
    ];
    let variables = [("CDK_PROFILE", "variable"), ("CDK_REGION", "variable")];
    let settings = load("deploy --profile typed --build ''", &variables, &files).unwrap();
    let found =
        [settings.profile, settings.region, settings.proxy, settings.app].map(Option::unwrap);
    assert_eq!(found, ["typed", "variable", "project", "user"]);
    assert_eq!(settings.build, None);
    assert_eq!(settings.output, settings.directory.join("cdk.out"));
}

#[test]
fn context_merges_deeply_and_remembers_its_source() {
    let files = [
        (".cdk.json", r#"{"context": {"a": {"x": 1, "y": 1}, "user": 1}}"#),
        ("cdk.context.json", r#"{"a": {"y": 2}, "pinned": "cache"}"#),
        ("cdk.json", r#"{"context": {"pinned": "project", "b": 1}}"#),
    ];
    let context = load("deploy -c b=x=y -c bare", &[], &files).unwrap().context;
    let entries: Vec<_> =
        context.iter().map(|(key, entry)| (&**key, entry.value.clone(), entry.source)).collect();
    assert_eq!(
        entries,
        [
            ("a", json!({"x": 1, "y": 2}), ContextSource::Cache),
            ("user", json!(1), ContextSource::User),
            ("pinned", json!("project"), ContextSource::Project),
            ("b", json!("x=y"), ContextSource::CommandLine),
        ]
    );
}

#[test]
fn files_are_read_as_people_save_them() {
    let saved = "\u{feff}{\r\n\"app\": [\"node\", \"app.js\"], \"watch\": {}\r\n}\r\n";
    assert_eq!(load("deploy", &[], &[("cdk.json", saved)]).unwrap().app.unwrap(), "node app.js");
    for (name, text, expected) in [
        ("cdk.json", "{\"app\": 1,}", "line 1 column"),
        ("cdk.context.json", "[]", "JSON object"),
        (".cdk.json", r#"{"build": "make"}"#, "`build` cannot"),
    ] {
        let message = load("deploy", &[], &[(name, text)]).err().unwrap().message;
        assert!(message.contains(name) && message.contains(expected), "{message}");
    }
}

#[test]
fn typed_tags_replace_those_of_the_files() {
    let files = [("cdk.json", r#"{"tags": [{"Key": "team", "Value": "orders"}]}"#)];
    for (words, expected) in [
        ("", json!({"team": "orders"})),
        ("-t a=b=c", json!({"a": "b=c"})),
        ("-t malformed", json!({"team": "orders"})),
        ("-t ''", json!({})),
    ] {
        assert_eq!(json!(load(&format!("deploy {words}"), &[], &files).unwrap().tags), expected);
    }
}

#[test]
fn a_stacks_own_parameter_beats_a_general_one() {
    let parameters = Parameters::parse(&["A:Size=1", "Size=2", "Url=a:b=c", "Empty", "*:Star=s"]);
    let expected = |size| json!({"Size": size, "Url": "a:b=c", "Empty": "", "Star": "s"});
    assert_eq!(json!(parameters.for_stack("A")), expected("1"));
    assert_eq!(json!(parameters.for_stack("B")), expected("2"));
    assert_eq!(parameters.stack_names().collect::<Vec<_>>(), ["A"]);
}

#[test]
fn ci_and_colour_follow_cdk() {
    let of = |line, variables| load(line, variables, &[]).map(|s| (s.ci, s.colour)).unwrap();
    assert_eq!(of("diff", &[]), (false, None));
    assert_eq!(of("diff --no-color", &[("CI", "")]), (true, Some(false)));
    assert_eq!(
        of("diff", &[("CI", "0"), ("TRAVIS", "1"), ("NO_COLOR", "1")]),
        (false, Some(false))
    );
    assert_eq!(of("diff --color", &[("TRAVIS", "1"), ("NO_COLOR", "1")]), (true, Some(true)));
    assert_eq!(of("diff --no-ci", &[("CI", "true")]), (false, None));
}

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

fn route_with(line: &str, variables: &[(&str, &str)], installed: Option<Table>) -> Result<Route> {
    let words: Vec<OsString> = shlex::split(line).unwrap().into_iter().map(Into::into).collect();
    let variables = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    route(&words, &Environment { variables, ..Default::default() }, || installed)
}

impl Invocation {
    pub(crate) fn of(line: &str, variables: &[(&str, &str)]) -> Self {
        match route_with(line, variables, Some(Table::built_in())) {
            Ok(Route::Guarded(invocation)) => *invocation,
            other => panic!("`{line}` gave {other:?}"),
        }
    }
}

fn read(line: &str) -> Invocation {
    Invocation::of(line, &[])
}

fn refusal(line: &str) -> String {
    route_with(line, &[], Some(Table::built_in())).expect_err(line).message
}

fn forwarded(invocation: &Invocation, command: &str) -> Vec<String> {
    invocation.options_for(command).into_iter().flat_map(|(_, words)| words).collect()
}

#[test]
fn booleans_have_many_spellings() {
    for (words, expected) in [
        ("", None),
        ("--previous-parameters", Some(true)),
        ("--previousParameters=true", Some(true)),
        ("--previous-parameters=1", Some(false)),
        ("--previous-parameters=TRUE", Some(false)),
        ("--previous-parameters false", Some(false)),
        ("--no-previousParameters", Some(false)),
        ("--no-previous-parameters --previous-parameters", Some(true)),
        ("--noPreviousParameters", None),
        ("--no-previous-parameters=true", None),
    ] {
        let invocation = read(&format!("deploy {words}"));
        assert_eq!(invocation.flag("previous-parameters"), expected, "{words}");
        assert!(invocation.patterns.is_empty(), "{words}");
    }
    assert_eq!(read("deploy -R --rollback").flag("rollback"), Some(false));
    assert_eq!(read("deploy -vv -v").count("verbose"), 3);
}

#[test]
fn stacks_are_the_words_that_no_option_takes() {
    for (line, patterns) in [
        ("deploy --force A", vec!["A"]),
        ("deploy --no-force false", vec!["false"]),
        ("deploy --parameters a=1 b=2", vec!["b=2"]),
        ("--require-approval never deploy -fe A B", vec!["A", "B"]),
        ("deploy --unheard-of A B", vec!["B"]),
        ("deploy A -- B", vec!["A"]),
        ("deploy \"'*'\"", vec!["*"]),
        ("deploy --allow A/Queue --safe B", vec!["B"]),
    ] {
        assert_eq!(read(line).patterns, patterns, "{line}");
    }
    assert!(read("deploy A help").wants_help());
}

#[test]
fn short_options_take_values_as_in_yargs() {
    assert_eq!(read("deploy -c=a=1").values("context"), ["a=1"]);
    assert_eq!(read("deploy -fO out.json").value("outputs-file"), Some("out.json"));
    assert_eq!(read("deploy --profile '\"dev\"'").value("profile"), Some("dev"));
}

#[test]
fn variables_are_options_that_the_command_line_replaces() {
    let variables =
        [("CDK_FORCE", "1"), ("CDK_E", "true"), ("CDK_PARAMETERS", "a=1"), ("CDK_ROLE_ARN", "r")];
    let inherited = Invocation::of("deploy", &variables);
    assert_eq!((inherited.flag("force"), inherited.flag("exclusively")), (Some(false), Some(true)));
    assert_eq!(
        (inherited.values("parameters"), inherited.value("role-arn")),
        (vec!["a=1"], Some("r"))
    );
    assert_eq!(Invocation::of("deploy --parameters b=2", &variables).values("parameters"), ["b=2"]);
}

#[test]
fn own_flags_are_found_wherever_they_stand() {
    let invocation = read("--safe deploy --allow 'A/*' A --refreshContext -- --plan p.json");
    assert_eq!(
        invocation.own_words(),
        ["--safe", "--allow=A/*", "--refresh-context", "--plan=p.json"]
    );
    assert!(forwarded(&invocation, "deploy").is_empty());
    assert_eq!(read("context a --refresh b --profile p").own_words(), ["--refresh", "a", "b"]);
    assert_eq!(read("self explain data-loss -h").own_words(), ["explain", "data-loss", "-h"]);
}

#[test]
fn other_commands_keep_their_words() {
    for (line, kept) in [
        ("synth deploy --safe", "synth deploy"),
        ("--safe flags --safe", "flags --safe"),
        ("--safe gc --help", "gc --help"),
        ("--profile deploy ls", "--profile deploy ls"),
        ("context --reset 1", "context --reset 1"),
        ("--safe ls -l", "ls -l"),
        ("something-new --x", "something-new --x"),
    ] {
        let Ok(Route::Cdk(words)) = route_with(line, &[], None) else { panic!("{line}") };
        assert_eq!(words.join(" ".as_ref()), kept);
    }
}

#[test]
fn each_command_gets_only_its_own_options() {
    let invocation = read("deploy -f -e -c a=1 --tags '' --no-rollback --shiny");
    assert_eq!(forwarded(&invocation, "synth"), ["--exclusively=true", "--context=a=1"]);
    let all = [
        "--force=true",
        "--exclusively=true",
        "--context=a=1",
        "--tags",
        "",
        "--no-rollback",
        "--shiny=true",
    ];
    assert_eq!(forwarded(&invocation, "deploy"), all);
    assert_eq!(invocation.unfamiliar_options(), ["shiny"]);
}

#[test]
fn diff_takes_the_options_that_shape_a_change_set() {
    let invocation = read("diff --no-previous-parameters -t a=b --revert-drift A");
    assert_eq!(
        (invocation.values("tags"), &invocation.patterns[..]),
        (vec!["a=b"], &["A".into()][..])
    );
    assert!(forwarded(&invocation, "diff").is_empty());
}

#[test]
fn a_newer_cli_says_what_its_options_take() {
    let newer = json!({
        "globalOptions": {"loud": {"type": "boolean"}},
        "commands": {"deploy": {"aliases": ["up"], "options": {"shiny": {"type": "boolean"}}}},
    });
    let newer = serde_json::from_value(newer).ok();
    let Ok(Route::Guarded(invocation)) = route_with("--loud up --shiny A", &[], newer) else {
        panic!()
    };
    assert_eq!(
        (invocation.command, &invocation.patterns[..]),
        (Command::Deploy, &["A".into()][..])
    );
    assert_eq!(forwarded(&invocation, "synth"), ["--loud=true"]);
    assert!(route_with("deploy --shiny A", &[], None).unwrap_err().message.contains("cannot tell"));
    assert!(route_with("deploy A --shiny", &[], None).is_ok());
}

#[test]
fn what_is_unclear_or_invalid_is_refused() {
    for (line, expected) in [
        ("--force deploy A", "is the command or the value"),
        ("--force A deploy", "words before"),
        ("--force -- destroy", "stands after"),
        ("--_=destroy", "not an option"),
        ("deploy --STACKS A", "not an option"),
        ("deploy --saef", "unknown option --saef"),
        ("deploy --no-safe", "unknown option --no-safe"),
        ("deploy --hotswap.x", "misspelling"),
        ("deploy --profile --force", "needs a value"),
        ("deploy -ca=1", "needs a value"),
        ("deploy -m direct --method direct", "only be specified once"),
        ("deploy --require-approval sometimes", "must be one of"),
        ("deploy --all A", "not both"),
    ] {
        assert!(refusal(line).contains(expected), "{line}: {}", refusal(line));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(500) })]

    #[test]
    fn no_words_make_it_panic(
        words in prop::collection::vec("deploy|diff|self|help|--safe|--allow|-{0,3}(no-)?[a-cefR1é=.'\"_ -]{0,4}|.{0,6}", 0..7),
        variable in "CDK.{0,4}",
    ) {
        let words: Vec<OsString> = words.into_iter().map(Into::into).collect();
        let environment = Environment { variables: [(variable, "x".into())].into(), ..Default::default() };
        if let Ok(Route::Cdk(kept)) = route(&words, &environment, || None) {
            prop_assert!(kept.iter().all(|word| words.contains(word)));
            prop_assert!(words.first().is_none_or(|first| first != "deploy"));
        }
    }
}

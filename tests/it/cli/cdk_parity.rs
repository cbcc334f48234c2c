//! cdkx's reading of options and stack patterns, against the real CLI's own code.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use cdkx::assembly::Assembly;
use cdkx::cdk::arguments::{Invocation, Route, route};
use cdkx::cdk::options::{Kind, Table, camel_case};
use cdkx::cdk::select::{exact_pattern, select};
use cdkx::error::Result;
use cdkx::sys::environment::Environment;
use cdkx::sys::json_file;
use fastrand::Rng;
use serde::Serialize;
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

use crate::support::{Running, tools};

const GUARDED: [&str; 4] = ["deploy", "destroy", "diff", "watch"];

#[derive(Clone, Debug, Default, Serialize)]
struct Question {
    words: Vec<String>,
    variables: BTreeMap<String, String>,
    assembly: Option<String>,
}

impl Question {
    fn route(&self) -> Result<Route> {
        let words: Vec<OsString> = self.words.iter().map(Into::into).collect();
        let environment = Environment { variables: self.variables.clone(), ..Default::default() };
        route(&words, &environment, || Some(Table::built_in()))
    }
}

fn ask(questions: &[Question]) -> Vec<Value> {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, json!(questions).to_string()).unwrap();
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/cli/cdk_parity.js"));
    node.arg(tools().join("node_modules/aws-cdk/lib/index.js")).arg(file.path());
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("CDK")) {
        node.env_remove(name);
    }
    serde_json::from_value(Running::start(node).finish().succeeds().json()).unwrap()
}

fn pick<'a>(rng: &mut Rng, choices: &'a str) -> &'a str {
    rng.choice(choices.split_whitespace().collect::<Vec<_>>()).unwrap()
}

#[test]
fn the_option_table_is_the_clis() {
    let registry = tools().join("node_modules/aws-cdk/lib/cli/cli-type-registry.json");
    let theirs: Table = json_file::read(&registry).unwrap();
    let mut ours = Table::built_in();
    // yargs adds these two itself.
    ours.global_options.retain(|name, _| name != "help" && name != "version");
    assert_eq!(ours.global_options, theirs.global_options);
    assert_eq!(ours.commands, theirs.commands);
}

/// Every option of every guarded command, in each spelling, before a stack's name.
fn every_spelling() -> Vec<Question> {
    let table = Table::built_in();
    let mut questions = Vec::new();
    for command in GUARDED {
        let globals = table
            .global_options
            .iter()
            .filter(|(name, _)| command == "deploy" && *name != "help" && *name != "version");
        for (name, spec) in table.commands[command].options.iter().chain(globals) {
            let is_flag = matches!(spec.kind(), Kind::Flag | Kind::Count);
            let value =
                spec.choices.last().map_or(if is_flag { "false" } else { "7" }, String::as_str);
            let mut spellings =
                vec![format!("--{name} {value}"), format!("--{}={value}", camel_case(name))];
            spellings.extend(spec.aliases().iter().map(|alias| format!("--{alias} {value}")));
            spellings.extend(
                is_flag
                    .then(|| [format!("--{name}"), format!("--no-{name}")])
                    .into_iter()
                    .flatten(),
            );
            let words = |option: &str| {
                format!("{command} {option} A").split_whitespace().map(Into::into).collect()
            };
            questions.extend(
                spellings.iter().map(|s| Question { words: words(s), ..Default::default() }),
            );
            // No variable can spell a name with a digit inside it.
            if name != "ec2creds" {
                let variable = format!("CDK_{}", name.to_uppercase().replace('-', "_"));
                questions.push(Question {
                    words: words(""),
                    variables: [(variable, value.into())].into(),
                    assembly: None,
                });
            }
        }
    }
    questions
}

fn odd_lines(count: usize) -> Vec<Question> {
    const WORDS: &str = r#"A B Stage/* true false a=1 "quoted" -- -x/y deploy destroy ls
        --force -f -fe -ef=true --force=1 --no-force --no-force=true --exclusively -e -vv -R --rollback
        --profile --profile=p --profile="p" -c -c=a=1 -ca=1 --context=b=2 --parameters --parameters=k=v
        --build --change-set-name --changeSetName=n -m=direct --concurrency=2 -O/tmp/o -o5 -r --new
        --new=1 -z --no-new --hotswap --noHotswap --_ --color --no-color --yes -y"#;
    let mut rng = Rng::with_seed(1);
    let line = |_| {
        let mut words: Vec<String> =
            (0..rng.usize(1..5)).map(|_| pick(&mut rng, WORDS).into()).collect();
        let at = if rng.bool() { 0 } else { rng.usize(..=words.len()) };
        words.insert(at, pick(&mut rng, "deploy deploy destroy watch").into());
        Question { words, ..Default::default() }
    };
    (0..count).map(line).collect()
}

#[track_caller]
fn assert_same_reading(invocation: &Invocation, argv: &Value, about: &Question) {
    let command = invocation.command.name();
    assert_eq!(argv["_"][0], command, "{about:?}");
    assert_eq!(argv.get("STACKS").unwrap_or(&json!([])), &json!(invocation.patterns), "{about:?}");
    let text = |value: &Value| match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let table = Table::built_in();
    for (name, spec) in table.commands[command].options.iter().chain(&table.global_options) {
        let theirs = &argv[name];
        let same = match spec.kind() {
            Kind::Flag => invocation.flag(name).is_none_or(|ours| *theirs == ours),
            Kind::Count => theirs.as_u64().unwrap_or(0) == invocation.count(name) as u64,
            Kind::List => {
                let items =
                    theirs.as_array().into_iter().flatten().filter(|item| !item.is_object());
                items.map(text).eq(invocation.values(name))
            }
            _ => invocation.value(name).is_none_or(|ours| text(theirs) == ours),
        };
        assert!(same, "--{name} is {theirs} to cdk: {about:?}");
    }
}

#[test]
fn words_mean_what_they_mean_to_cdk_and_forwarding_keeps_that() {
    let spellings = every_spelling();
    let questions = [spellings.clone(), odd_lines(700)].concat();
    let (mut forwarded, mut originals) = (Vec::new(), Vec::new());
    for (index, (question, answer)) in questions.iter().zip(ask(&questions)).enumerate() {
        let argv = &answer["argv"];
        match question.route() {
            Ok(Route::Guarded(invocation)) => {
                assert!(answer["error"].is_null(), "{question:?}: {answer}");
                assert_same_reading(&invocation, argv, question);
                let command = invocation.command.name();
                let options =
                    invocation.options_for(command).into_iter().flat_map(|(_, words)| words);
                let words =
                    [command.into()].into_iter().chain(invocation.patterns.clone()).chain(options);
                forwarded.push(Question { words: words.collect(), ..question.clone() });
                originals.push((question, argv.clone()));
            }
            Ok(_) => {
                assert!(!GUARDED.iter().any(|name| argv["_"][0] == *name), "{question:?} escapes")
            }
            // cdk refuses `--all` beside a stack only after parsing.
            Err(error) => {
                assert!(index >= spellings.len() || argv["all"] == true, "{question:?}: {error}")
            }
        }
    }
    assert!(
        forwarded.len() > spellings.len() + 300,
        "only {} lines were accepted",
        forwarded.len()
    );
    // This also shows that no option that cdk saw was missed above.
    let table = Table::built_in();
    for (again, (question, argv)) in ask(&forwarded).iter().zip(originals) {
        let options = table.commands[argv["_"][0].as_str().unwrap()].options.keys();
        for name in options.chain(table.global_options.keys()).map(String::as_str).chain(["STACKS"])
        {
            assert_eq!(again["argv"][name], argv[name], "{name} in {question:?}");
        }
    }
}

/// Writes an assembly in which a stack may depend on any later one of its stage.
fn write_assembly(folder: &Path, stage: &str, ids: &[&str], rng: &mut Rng) {
    let mut artifacts = json!({});
    let below: Vec<_> = ids.iter().filter_map(|id| id.strip_prefix(stage)).collect();
    for (at, rest) in below.iter().enumerate() {
        if let Some((name, _)) = rest.split_once('/') {
            artifacts[name] =
                json!({"type": "cdk:cloud-assembly", "properties": {"directoryName": name}});
            write_assembly(&folder.join(name), &format!("{stage}{name}/"), ids, rng);
            continue;
        }
        let later =
            (at + 1..below.len()).filter(|&other| !below[other].contains('/') && rng.u8(..4) == 0);
        artifacts[format!("Stack{at}")] = json!({
            "type": "aws:cloudformation:stack",
            "displayName": format!("{stage}{rest}"),
            "environment": "aws://unknown-account/unknown-region",
            "dependencies": later.map(|other| format!("Stack{other}")).collect::<Vec<_>>(),
            "properties": {"templateFile": "template.json"},
        });
    }
    fs::create_dir_all(folder).unwrap();
    let manifest = json!({"version": "36.0.0", "artifacts": artifacts});
    fs::write(folder.join("manifest.json"), manifest.to_string()).unwrap();
}

#[test]
fn patterns_select_what_they_select_in_cdk() {
    const IDS: &str = "Api Api1 Api2 Db Web Web-Api Web.v2 Prod/Api Prod/Db Prod/Eu/Api Prod/Eu/Web Dev/Api Dev/Db .Hidden/Api";
    const SEGMENTS: &str = "* * * ** ** *** Prod Prod Api Api Db Eu A* *i *Api* **i A** Api? ??? D? Web.* *.v2 Web-* api
        {Api,Db} {Prod,Dev} {A*,Web} {Api} Api{1..2} Api{,1} {Api,{Db,Web}} {Prod/*,Db} {**,Db} Api[12] Api[^1]
        Api[!1] [A-D]* Api[[:digit:]] (Api|Db) @(Api|Web) !(Api) !(Api|Db) !(A*) !(Prod/Api) !(Web)-Api Api?(1)
        Api+(1|2) Api*(1) Api|Db Web\\.v2 .*";
    let (root, mut rng) = (TempDir::new().unwrap(), Rng::with_seed(1));
    let mut questions = Vec::new();
    for app in 0..10 {
        let mut ids: Vec<_> = IDS.split(' ').filter(|_| app > 5 || rng.usize(..7) <= app).collect();
        rng.shuffle(&mut ids);
        let folder = root.path().join(app.to_string());
        write_assembly(&folder, "", &ids, &mut rng);
        for _ in 0..100 {
            let mut words = vec![pick(&mut rng, "deploy diff destroy").to_owned()];
            for _ in 0..*rng.choice(&[0, 1, 1, 1, 1, 2, 3]).unwrap() {
                let segments: Vec<_> = (0..*rng.choice(&[1, 1, 2, 2, 3]).unwrap())
                    .map(|_| pick(&mut rng, SEGMENTS))
                    .collect();
                words.push(format!(
                    "{}{}",
                    if rng.u8(..6) == 0 { "!" } else { "" },
                    segments.join("/")
                ));
            }
            words.extend((words.len() == 1 && rng.bool()).then(|| "--all".into()));
            words.extend(rng.bool().then(|| "-e".into()));
            questions.push(Question {
                words,
                assembly: folder.to_str().map(Into::into),
                ..Default::default()
            });
        }
    }
    let mut not_empty = 0;
    for (question, answer) in questions.iter().zip(ask(&questions)) {
        let Ok(Route::Guarded(invocation)) = question.route() else { panic!("{question:?}") };
        let assembly = Assembly::read(question.assembly.as_ref().unwrap().as_ref()).unwrap();
        let ours = select(&assembly.stacks, &invocation).ok().map(|selection| {
            let ids = assembly.stacks.iter().map(|stack| &stack.id);
            json!(
                ids.filter(|id| selection.stacks.iter().any(|stack| stack.id == **id))
                    .collect::<Vec<_>>()
            )
        });
        assert_eq!(ours.as_ref(), answer.get("stacks"), "{:?}: {answer}", question.words);
        not_empty += usize::from(answer["stacks"][0].is_string());
    }
    assert!(not_empty > 400, "only {not_empty} lines selected anything");
}

#[test]
fn an_exact_pattern_selects_one_stack_in_cdk() {
    let ids = [
        "Api",
        "A*",
        "A?i",
        "!Api",
        "{Api,Db}",
        "Api (old)",
        "[A]pi",
        "Api|Db",
        "a.b",
        "a..b",
        "a+b",
        "$a^",
        "1e3",
        "-a",
        "help",
        "true",
        "\"Api\"",
        "a\\\\\\b",
        "é;è",
        "Prod/*",
        "Prod/Api",
        "Prod v2/Api",
    ];
    let folder = TempDir::new().unwrap();
    write_assembly(folder.path(), "", &ids, &mut Rng::with_seed(1));
    let questions = ids.map(|id| Question {
        words: vec!["deploy".into(), "-e".into(), exact_pattern(id)],
        assembly: folder.path().to_str().map(Into::into),
        ..Default::default()
    });
    assert_eq!(ask(&questions), ids.map(|id| json!({"stacks": [id]})));
}

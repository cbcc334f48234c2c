use super::policy;
use crate::model::desired::{PreviousParameters, StackNames};
use crate::review::policy::{Destination, Policy, StaleContext, TEMPLATE};

const RELEASE: &str = "ssm:account=1:parameterName=/app/release/tag:region=us-east-1";

const OURS: &str = "111111111111";

fn stack(id: &str) -> StackNames<'_> {
    StackNames { id, ..StackNames::default() }
}

fn uncommented_template() -> String {
    let settings = TEMPLATE.lines().filter(|line| !line.starts_with("# "));
    settings.map(|line| format!("{}\n", line.trim_start_matches('#'))).collect()
}

fn complaint(text: &str) -> (String, String) {
    let error = Policy::parse(&[("cdkx.toml", text)]).unwrap_err();
    (error.message, error.hint.unwrap())
}

#[test]
fn the_template_changes_nothing_until_it_is_uncommented() {
    assert_eq!(policy(TEMPLATE).summary(), Policy::default().summary());
    assert_eq!(
        Policy::default().summary(),
        [
            "safe = false (default)",
            "previous-parameters = reconcile (default)",
            "stale-context = ask (default)"
        ]
    );
    assert_eq!(
        policy(&uncommented_template()).summary(),
        [
            "safe = true (cdkx.toml:2)",
            "previous-parameters = reconcile (cdkx.toml:4)",
            "previous-parameters = keep for stack Prod/*, name InstanceType (cdkx.toml:16)",
            "stale-context = ask (cdkx.toml:6)",
            "stale-context = refresh for key ssm:*/release/* (cdkx.toml:12)",
            "stateful Custom::Ledger",
            "mask */ApiKey",
            "deny data-loss for stack Prod/** (cdkx.toml:21)",
        ]
    );
}

#[test]
fn entries_select_what_they_name() {
    let policy = policy(&uncommented_template());
    assert!(policy.safe());
    assert_eq!(
        policy.previous_parameters(stack("Prod/Web"), "InstanceType"),
        PreviousParameters::Keep
    );
    assert_eq!(
        policy.previous_parameters(stack("Prod/Web"), "Size"),
        PreviousParameters::Reconcile
    );
    assert_eq!(
        policy.previous_parameters(stack("Dev/Web"), "InstanceType"),
        PreviousParameters::Reconcile
    );
    assert_eq!(policy.previous_parameters(stack("Any"), "Any"), PreviousParameters::Reconcile);
    assert_eq!(policy.stale_context(RELEASE), StaleContext::Refresh);
    assert!(policy.names_context_key(RELEASE));
    assert_eq!(policy.stale_context("ami:account=1"), StaleContext::Ask);
    assert!(!policy.names_context_key("ami:account=1"));
    assert!(policy.stateful().is_match("Custom::Ledger"));
    assert!(!policy.stateful().is_match("Custom::LedgerView"));
    assert!(policy.masks().is_match("/prod/app/ApiKey"));
    assert!(policy.masks().is_match("Stack/Fn/ApiKey"));
    assert!(!policy.masks().is_match("Stack/Fn/ApiKeyCount"));
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let text = uncommented_template();
    assert_eq!(policy(&windows(&text)).summary(), policy(&text).summary());
    for broken in ["saef = true\n", "safe = true\n\n  saef = true\n"] {
        assert_eq!(complaint(&windows(broken)), complaint(broken));
    }
}

#[test]
fn the_project_overrides_the_user_and_lists_add_up() {
    let user = "safe = true\nprevious-parameters = 'keep'\nmask = ['a']\n\
                [[context]]\nkey = 'ssm:*'\nstale = 'keep'";
    let both = |project| Policy::parse(&[("user", user), ("project", project)]).unwrap();

    let silent = both("mask = ['b']");
    assert!(silent.safe());
    assert_eq!(silent.previous_parameters(stack("Any"), "Any"), PreviousParameters::Keep);
    assert_eq!(silent.stale_context(RELEASE), StaleContext::Keep);
    assert!(silent.masks().is_match("a") && silent.masks().is_match("b"));

    let decided = both("safe = false\nprevious-parameters = 'reset'\nstale-context = 'deny'");
    assert!(!decided.safe());
    assert_eq!(decided.previous_parameters(stack("A"), "B"), PreviousParameters::Reset);
    assert_eq!(decided.stale_context(RELEASE), StaleContext::Deny);
}

#[test]
fn a_mistake_is_located_and_has_a_next_step() {
    for (text, message, hint) in [
        ("\n  saef = true", "2:3: unknown key `saef`", "did you mean `safe`?"),
        ("staleContext = 'ask'", "1:1: unknown key `staleContext`", "`stale-context`?"),
        ("[[rules]]\nverdict = 'deny'", "1:3: unknown key `rules`", "`rule`?"),
        ("[[rule]]\nadress = 'A'\nverdict = 'deny'", "2:1: unknown key `adress`", "`address`?"),
        ("[[rule]]\nfinding = 'dataloss'", "2:11: unknown value `dataloss`", "`data-loss`?"),
        ("[[rule]]\nverdict = 'Deny'", "2:11: unknown value `Deny`", "`deny`?"),
        ("[[rule]]\nverdict = 'block'", "2:11: unknown value", "allow, warn, ask, confirm, deny"),
        ("[[context]]\nstael = 'keep'", "2:1: unknown key `stael`", "`stale`?"),
        ("[[rule]]\nverdict = 'ask'\nsafe = true", "3:1: unknown key `safe`", "move `safe` above"),
        ("\n[[rule]]\nstack = 'A'", "2:1: missing key `verdict`", "correct the file"),
        ("[rule]\nverdict = 'deny'", "1:1: invalid type", "[[rule]]"),
        ("[[rule]]\naccount = 123456789012", "2:11: invalid type", "in quotes"),
        ("[[rule]]\nstack = ['A', 'B']", "2:9: invalid type", "give one value"),
        (
            "[[rule]]\naccount = '0000-0000-0000'",
            "2:11: `0000-0000-0000` is no account",
            "12 digits",
        ),
        ("[[rule]]\naccount = '{123456789012,12345}'", "2:11: `12345` is no account", "12 digits"),
        ("[[rule]]\naccount = 'prod*'", "2:11: `prod*` is no account", "12 digits"),
        ("[[rule]]\nregion = 'US-EAST-1'", "2:10: `US-EAST-1` is no region", "lower case"),
        ("[[rule]]\nregion = 'us-east-1a'", "2:10: `us-east-1a` is no region", "eu-west-1"),
        ("[[rule]]\nregion = 'us-east-11'", "2:10: `us-east-11` is no region", "eu-west-1"),
        ("[[rule]]\nregion = 'us-east-0'", "2:10: `us-east-0` is no region", "eu-west-1"),
        ("[[rule]]\nregion = 'eu-wset-1'", "2:10: `eu-wset-1` is no region", "eu-west-1"),
        ("[[rule]]\nregion = 'EU-*'", "2:10: `EU-*` is no region", "lower case"),
        ("mask = ['é', 'a[']", "1:8: error parsing glob 'a['", "correct the file"),
        ("mask = ['é'] x", "1:14: ", "correct the file"),
        ("safe = ", "1:8: ", "correct the file"),
    ] {
        let found = complaint(text);
        assert!(found.0.starts_with(&format!("cdkx.toml:{message}")), "{text}: {found:?}");
        assert!(found.1.contains(hint), "{text}: {found:?}");
    }
}

#[test]
fn a_deny_rule_covers_the_stacks_that_it_could_stop() {
    let covers = |rules: &str, id, account| {
        let destination =
            Destination { stack: stack(id), account: Some(account), region: Some("eu-west-1") };
        policy(&format!("rule = [{rules}]")).deny_rule_covering(destination).is_some()
    };
    let prod = "{stack = 'Prod/**', finding = 'data-loss', verdict = 'deny'}";
    assert!(covers(prod, "Prod/Web", OURS));
    assert!(!covers(prod, "Dev/Web", OURS));
    assert!(!covers("{verdict = 'confirm'}", "Prod/Web", OURS));

    let account = "{account = '111111111111', verdict = 'deny'}";
    assert!(covers(account, "Web", OURS));
    assert!(!covers(account, "Web", "222222222222"));

    for (address, expected) in [
        ("Web/Table", true),
        ("We*/Table", true),
        ("**/Table", true),
        ("Web", true),
        ("Webshop/*", false),
        ("We", false),
    ] {
        let rule = format!("{{address = '{address}', verdict = 'deny'}}");
        assert_eq!(covers(&rule, "Web", OURS), expected, "{address}");
    }

    let lifted = format!("{prod}, {{stack = 'Prod/Web', finding = 'data-loss', verdict = 'ask'}}");
    assert!(!covers(&lifted, "Prod/Web", OURS));
    assert!(covers(&lifted, "Prod/Db", OURS));
    let partly = format!("{prod}, {{type = 'AWS::SQS::Queue', verdict = 'ask'}}");
    assert!(covers(&partly, "Prod/Web", OURS));

    for (address, is_lifted) in [("Prod", false), ("Prod/Web", false), ("Prod/**", true)] {
        let rule = |verdict| format!("{{address = '{address}', verdict = '{verdict}'}}");
        let rules = format!("{}, {}", rule("deny"), rule("warn"));
        assert_eq!(covers(&rules, "Prod/Web", OURS), !is_lifted, "{address}");
    }
}

#[test]
fn an_account_or_region_that_can_exist_is_taken() {
    let accounts = ["123456789012", "*", "1234*", "12345678901?", "[0-4]*", "1{1,2}3456789012"];
    let regions =
        ["us-gov-west-1", "eusc-de-east-1", "ap-southeast-7", "eu-*", "{eu,us}-west-[12]"];
    let selectors =
        accounts.map(|it| ("account", it)).into_iter().chain(regions.map(|it| ("region", it)));
    for (selector, glob) in selectors {
        let text = format!("rule = [{{{selector} = '{glob}', verdict = 'deny'}}]");
        assert!(Policy::parse(&[("cdkx.toml", text)]).is_ok(), "{glob}");
    }
}

#[test]
fn a_rule_that_guards_nothing_is_named() {
    let places = [
        Destination { stack: stack("Prod/Web"), account: Some(OURS), region: Some("eu-west-1") },
        Destination { stack: stack("Anywhere"), account: None, region: None },
    ];
    let constructs = [
        ("Prod/Web/Table/Resource", "Table1"),
        ("Prod/Web/Fleet/Size", "FleetSize2"),
        ("Prod/Web/Child/Queue/Resource", "Queue3"),
        ("Prod/Web/Child.NestedStack/Child.NestedStackResource", "Child4"),
    ]
    .map(|(path, logical_id)| (path.to_owned(), logical_id.to_owned()));
    for (selectors, verdict, is_idle) in [
        ("stack = 'Production'", "deny", true),
        ("stack = 'Production'", "confirm", true),
        ("stack = 'Production'", "warn", false),
        ("stack = 'Prod'", "deny", false),
        ("stack = 'Prod', account = '222222222222'", "deny", true),
        ("stack = 'Prod', region = 'us-*'", "deny", true),
        ("account = '222222222222'", "deny", false),
        ("address = 'Prod-Web/Table'", "deny", true),
        ("address = 'Prod/Web/Table'", "deny", false),
        ("address = 'ssm:*'", "deny", false),
        ("address = 'Prod/Web/Tabel'", "deny", true),
        ("address = 'Prod/*/Tabel'", "deny", true),
        ("address = 'Prod/Web/Table1'", "deny", true),
        ("address = 'Prod/Web/Child/Qeue'", "deny", true),
        ("address = 'Prod/Web/Table/Resource'", "deny", false),
        ("address = 'Prod'", "deny", false),
        ("address = 'Prod/Web/FleetSize2'", "deny", false),
        ("address = 'Prod/Web/Child/Queue'", "deny", false),
        ("address = 'Prod/Web/Child.NestedStack/Child.NestedStackResource/Size'", "deny", false),
        ("address = 'Anywhere/Unlisted'", "deny", false),
        ("address = '*parameterName=/app/*'", "deny", false),
        ("type = 'AWS::RDS::DbInstance'", "deny", true),
        ("type = '{AWS::RDS::*,Custom::Ledger,AWS::S3::Bucket}'", "deny", false),
    ] {
        let policy = policy(&format!("rule = [{{{selectors}, verdict = '{verdict}'}}]"));
        assert_eq!(
            policy.idle_rules(&places, &constructs).len(),
            usize::from(is_idle),
            "{selectors} {verdict}"
        );
    }
}

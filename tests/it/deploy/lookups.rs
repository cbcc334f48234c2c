//! Cached lookups: what is stale, what is no cause for alarm, and when the file is written.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::templates::{queue, queue_resource, queue_with};
use crate::support::{Account, Fault, Project, When};

pub(super) const FILE: &str = "cdk.context.json";

fn lookup(name: &str) -> Value {
    json!({"App::SsmLookup": name})
}

/// A template with an output for each of these SSM parameters.
fn reads(names: &[&str]) -> Value {
    let output = |(at, name): (usize, &&str)| (format!("Out{at}"), json!({"Value": lookup(name)}));
    let outputs: Value = names.iter().enumerate().map(output).collect();
    json!({"Resources": {"Queue": queue_with(json!({}))}, "Outputs": outputs})
}

/// Writes the file in a layout that cdk never would, and returns its text.
fn cache(p: &Project, entries: &[(&str, Value)]) -> String {
    let key = |name: &str| if name.starts_with('/') { p.ssm_key(name) } else { name.to_owned() };
    let entries: Value = entries.iter().map(|(name, value)| (key(name), value.clone())).collect();
    p.write(FILE, entries.to_string());
    entries.to_string()
}

/// Makes each run of the app add a line to a file, and returns how many there were since.
pub(super) fn count_runs(p: &Project, mut settings: Value) -> impl Fn() -> usize {
    settings["app"] = "echo >> runs && node app.js".into();
    p.settings(settings);
    p.write("runs", "");
    move || {
        let runs = p.read("runs").len();
        p.write("runs", "");
        runs
    }
}

#[track_caller]
pub(super) fn entry<'a>(report: &'a Value, part_of_key: &str) -> &'a Value {
    let mut entries = report["context"].as_array().unwrap().iter();
    let found = entries.find(|entry| entry["key"].as_str().unwrap().contains(part_of_key));
    found.unwrap_or_else(|| panic!("no entry for {part_of_key} in {report:#}"))
}

pub(super) fn states(report: &Value) -> Vec<&str> {
    report["context"].as_array().unwrap().iter().map(|e| e["state"].as_str().unwrap()).collect()
}

pub(super) fn diff(p: &Project, more: &[&str]) -> Value {
    let args = [&["diff", "--method", "template", "--format", "json"], more].concat();
    p.cdkx(&args).succeeds().json()
}

#[track_caller]
fn assert_no_scratch_left(p: &Project) {
    let names = p.path("../tmp").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let ours: Vec<_> = names.filter(|name| name.to_string_lossy().starts_with("cdkx-")).collect();
    assert!(ours.is_empty(), "{ours:?}");
}

#[test]
fn a_stale_key_stops_a_deploy_until_it_is_refreshed_and_approved() {
    let p = Project::light(json!({"Orders": {"Resources": {
        "Queue": queue_resource(lookup("/name")),
        "Other": queue_with(json!({"QueueName": "other", "DelaySeconds": lookup("/delay")})),
    }}}));
    p.account.put_ssm("/name", "orders-2");
    p.account.put_ssm("/delay", "5");
    let before =
        cache(&p, &[("/name", "orders-1".into()), ("mine", json!([1])), ("/delay", "5".into())]);
    p.deploy_directly();

    let run = p.cdkx(&["deploy", "--safe"]).exits(3).says(&p.ssm_key("/name"));
    run.says("orders-1 → orders-2").says("a refresh would change").never_says("/delay");
    p.cdkx(&["deploy", "--refresh-context"]).exits(3).says("data-loss");
    assert_eq!(p.read(FILE), before);
    assert_eq!(p.account.queues(), ["orders-1", "other"]);

    // Someone edits another key while cdkx runs.
    let (file, edited) = (p.path(FILE), before.replace("[1]", "[2]"));
    let edit = move || std::fs::write(&file, &edited).unwrap();
    p.proxy.before(When::cdkx("GetTemplate").times(1), edit);
    p.cdkx(&["deploy", "--refresh-context", "--allow", "Orders/Queue"]).succeeds();
    assert_eq!(p.account.queues(), ["orders-2", "other"]);
    let after = json!({p.ssm_key("/name"): "orders-2", "mine": [2], p.ssm_key("/delay"): "5"});
    assert_eq!(p.read(FILE), format!("{after:#}\n"));
    assert_no_scratch_left(&p);
}

#[test]
fn a_new_lookup_is_saved_only_by_a_run_that_goes_through() {
    let mut p = Project::light(json!({"Orders": {"Resources": {"Queue": queue_resource("old")}}}));
    p.deploy_directly();
    p.light_app(json!({"Orders": {"Resources": {"Queue": queue_resource(lookup("/name"))}}}));
    p.account.put_ssm("/name", "new");
    p.settings(json!({"app": "app.js"}));
    p.set_env("CI", "true");

    p.cdkx(&["deploy"]).exits(3).says("old → new").never_says("lookups have been disabled");
    p.cdkx(&["deploy", "--no-lookups"]).exits(1).says("lookups have been disabled");
    p.proxy.inject(When::cdkx("GetTemplate"), Fault::NoAnswer);
    let earlier = p.proxy.calls(When::cdkx("GetTemplate")).len();
    let running = p.spawn(&["deploy"]);
    p.proxy.wait_for(When::cdkx("GetTemplate").skip(earlier));
    running.signal(Signal::SIGTERM).finish().exits(143);
    assert!(!p.path(FILE).exists());

    p.proxy.reset();
    diff(&p, &[]);
    assert_eq!(p.read_json(FILE), json!({p.ssm_key("/name"): "new"}));
    assert_no_scratch_left(&p);
}

#[test]
fn fresh_lookups_cost_no_synthesis_and_few_calls() {
    let names: Vec<_> = (0..25).map(|n| format!("/p/{n}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let p = Project::light(json!({"Orders": reads(&names)}));
    names.iter().for_each(|name| p.account.put_ssm(name, "a:b=c/d"));
    let mut entries: Vec<_> = names.iter().map(|&name| (name, json!("a:b=c/d"))).collect();
    let zones = format!("availability-zones:account={}:region=us-east-1", p.account.id);
    entries.extend([
        (&*zones, json!(["pinned"])),
        ("/aws/service/image", json!("ami-1")),
        ("ssm:account=999999999999:parameterName=/p/0:region=us-east-1", json!("theirs")),
        ("ssm:prefix", json!("mine")),
    ]);
    let before = cache(&p, &entries);
    let runs = count_runs(&p, json!({}));

    assert_eq!(states(&diff(&p, &[])), [""; 0]);
    assert_eq!((runs(), p.read(FILE)), (1, before));
    let reads = p.proxy.calls(When::cdkx("GetParameters").mentioning("/p/"));
    assert_eq!(
        reads.iter().map(|call| call.bootstrap_role()).collect::<Vec<_>>(),
        [Some("lookup"); 3]
    );
    assert!(p.proxy.calls(When::anyone("*").mentioning("999999999999")).is_empty());

    p.proxy.reset();
    p.account.put_ssm("/p/0", "moved");
    assert_eq!(states(&diff(&p, &["--no-lookups"])), [""; 0]);
    assert!(p.proxy.calls(When::anyone("*").mentioning("/p/")).is_empty());
}

#[test]
fn only_what_would_change_a_selected_stack_is_stale() {
    let noisy = |delay| json!({"DelaySeconds": delay, "Tags": [{"Key": "at", "Value": {"App::Now": null}}]});
    let child = json!({"Resources": {"Queue": queue_with(noisy(lookup("/delay")))}});
    let p = Project::light(json!({
        "Orders": {"Resources": {
            "Noisy": queue_with(noisy(json!(1))),
            "Child": {"Type": "AWS::CloudFormation::Stack", "Template": child},
        }},
        "Billing": reads(&["/billing", "/billing/gone"]),
    }));
    let names = ["/delay", "/billing", "/unused", "/billing/gone", "/unused/gone"];
    names[..3].iter().for_each(|name| p.account.put_ssm(name, "200"));
    cache(&p, &names.map(|name| (name, json!(if name == "/delay" { "100" } else { "old" }))));

    let report = diff(&p, &["Orders"]);
    assert_eq!(states(&report), ["stale"]);
    let stale = entry(&report, "/delay");
    assert_eq!(stale["stacks"], json!(["Orders"]));
    let preview = stale["preview"].as_array().unwrap();
    let properties = preview.iter().flat_map(|change| change["properties"].as_array().unwrap());
    assert_eq!(properties.map(|p| &p["path"]).collect::<Vec<_>>(), ["DelaySeconds"]);
}

#[test]
fn a_target_is_gone_only_when_the_lookup_says_so() {
    let p =
        Project::light(json!({"Orders": reads(&["/gone", "/denied", "/pinned", "/db/password"])}));
    for name in ["/denied", "/pinned"] {
        p.account.put_ssm(name, "live");
    }
    p.account.put_ssm("/db/password", "hunter-new");
    cache(
        &p,
        &[("/gone", "a".into()), ("/denied", "live".into()), ("/db/password", "hunter-old".into())],
    );
    p.settings(json!({"context": {p.ssm_key("/pinned"): "old"}}));
    p.proxy.inject(When::anyone("*").mentioning("/denied"), Fault::AccessDenied);

    let report = diff(&p, &["--refresh-context"]);
    assert_eq!(entry(&report, "/gone")["state"], "gone");
    assert_eq!(entry(&report, "/gone")["stacks"], json!(["Orders"]));
    assert_eq!(entry(&report, "/denied")["state"], "unverified");
    let pinned = entry(&report, "/pinned");
    assert_eq!(
        [&pinned["state"], &pinned["pinned_in"], &pinned["decision"]],
        ["stale", "cdk.json", "ask"]
    );
    assert_eq!(entry(&report, "/db/password")["decision"], "refresh");
    assert!(!report.to_string().contains("hunter"), "{report:#}");
    assert!(p.read(FILE).contains("hunter-old"));

    let report = diff(&p, &["--app", "cdk.out"]);
    assert_eq!(entry(&report, "/pinned")["state"], "moved");
    assert_eq!(entry(&report, "/denied")["state"], "unverified");
}

#[test]
fn context_checks_the_whole_app_and_refreshes_what_it_may() {
    let mut template = reads(&["/a", "/b", "/c", "/d", "/aws/service/image"]);
    template["Outputs"]["Chained"] = json!({"Value": {"App::SsmLookup": lookup("/pointer")}});
    let p = Project::light(json!({"Prod/Api": template}));
    let moved = ["/a", "/b", "/c", "/d", "/chained", "/unused"];
    moved.iter().for_each(|name| p.account.put_ssm(name, &format!("new{name}")));
    p.account.put_ssm("/pointer", "/chained");
    let image =
        r#"{"Parameters": [{"Name": "/aws/service/image", "Value": "ami-2", "Version": 2}]}"#;
    p.proxy.on(When::cdkx("GetParameters").mentioning("/aws/service/"), |call| {
        let found = &serde_json::from_str::<Value>(image).unwrap()["Parameters"][0];
        call.forward().edit(|body| {
            let mut body: Value = serde_json::from_str(&body).unwrap();
            body["Parameters"].as_array_mut().unwrap().push(found.clone());
            body.to_string()
        })
    });
    let mut entries = moved.map(|name| (name, json!("old"))).to_vec();
    entries.extend([("/pointer", json!("/chained")), ("/aws/service/image", json!("ami-1"))]);
    let before = cache(&p, &entries);

    let report = p.cdkx(&["context", "--check", "--format", "json"]).exits(3).json();
    assert_eq!(states(&report), ["stale", "stale", "stale", "stale", "stale", "unused", "stale"]);
    assert_eq!(entry(&report, "/chained")["stacks"], json!(["Prod/Api"]));
    assert_eq!(p.read(FILE), before);
    p.cdkx(&["context", "--refresh", "nothing"]).exits(1).says("nothing");

    p.write("cdkx.toml", "[[context]]\nkey = \"*=/b:*\"\nstale = \"keep\"\n");
    let run = p.cdkx(&["context", "--refresh"]).succeeds();
    run.says(&format!("Refreshed {}\n", p.ssm_key("/a"))).says("Kept: 2");
    let values = || p.read_json(FILE).as_object().unwrap().values().cloned().collect::<Vec<_>>();
    assert_eq!(
        values(),
        ["new/a", "old", "new/c", "new/d", "new/chained", "old", "/chained", "ami-1"]
    );
    p.cdkx(&["context", "--refresh", "ssm:*/aws/service/*"]).succeeds().says("ami-1 → ami-2");
    assert_eq!(values()[7], "ami-2");
    assert_no_scratch_left(&p);
}

#[test]
fn the_prompt_refreshes_one_key_and_keeps_another() {
    let p = Project::light(json!({}));
    let mut stacks = json!({"Orders": {"Resources": {
        "One": queue_with(json!({"QueueName": "one", "DelaySeconds": lookup("/one")})),
        "Two": queue_with(json!({"QueueName": "two", "DelaySeconds": lookup("/two")})),
    }}});
    p.light_app(stacks.clone());
    cache(&p, &[("/one", "10".into()), ("/two", "20".into())]);
    p.deploy_directly();
    p.account.put_ssm("/one", "11");
    p.account.put_ssm("/two", "21");
    stacks["Broken"] = reads(&["/never"]);
    p.light_app(stacks);

    let asked = p.terminal(&["deploy", "Orders"]).wait_for("(r/k/s)").send_line("r");
    asked.wait_for("(r/k/s)").send_line("k").finish().succeeds().says("10 → 11");
    let deployed = &p.account.template("Orders")["Resources"];
    assert_eq!(["One", "Two"].map(|id| &deployed[id]["Properties"]["DelaySeconds"]), ["11", "20"]);
    assert_eq!(p.read_json(FILE), json!({p.ssm_key("/one"): "11", p.ssm_key("/two"): "20"}));
    // The cdk that deploys has no lookup left to make, and so no reason to write the file.
    assert!(p.read_json("cdk.out/manifest.json").get("missing").is_none());
    p.cdkx(&["deploy", "Broken", "--app", "cdk.out"]).exits(1).says("/never");
}

#[test]
fn another_account_is_read_through_its_stacks_own_role() {
    let other = Account::fresh();
    other.bootstrap();
    other.put_ssm("/name", "new");
    let role = format!("arn:aws:iam::{}:role/reader", other.id);
    let mut template = reads(&["/name"]);
    template["Stack"] = json!({"account": other.id, "lookupRole": {"arn": role}});
    let p = Project::light(json!({"Far": template}));
    let key = p.ssm_key("/name").replace(&p.account.id, &other.id);
    cache(&p, &[(&key, "old".into())]);

    assert_eq!(entry(&diff(&p, &[]), &key)["moved"][0]["after"], "new");
    let reads = p.proxy.calls(When::anyone("*").mentioning("/name"));
    assert_eq!(reads.into_iter().map(|call| call.role).collect::<Vec<_>>(), [Some(role)]);
}

#[test]
fn a_cached_lookup_is_stale_only_if_the_app_still_uses_it() {
    let p = Project::light(json!({"A": queue(json!({"App::SsmLookup": "/used"}))}));
    let [used, unused] = ["/used", "/unused"].map(|name| p.ssm_key(name));
    p.write("cdk.context.json", json!({&used: "old", unused: "old"}).to_string());
    for name in ["/used", "/unused"] {
        p.account.put_ssm(name, "new");
    }
    let plan = p.cdkx(&["diff", "--format", "json"]).succeeds().json();
    let findings = plan["findings"].as_array().unwrap().iter();
    let stale = findings.filter(|finding| finding["code"] == "stale-context");
    assert_eq!(stale.map(|finding| &finding["address"]).collect::<Vec<_>>(), [&json!(used)]);
}

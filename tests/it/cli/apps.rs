//! The kinds of app that people have: languages, environments, stack names and synthesizers.

use serde_json::json;

use crate::support::templates::{merged, queue};
use crate::support::{Account, Project, When, tools};

/// Deploys an app whose stack `Site` has the asset `page é.txt`, and outputs its place.
fn deploys_its_asset(p: &Project) {
    p.write("page é.txt", "a page that is long enough not to count as empty");
    let run = p.cdkx(&["deploy", "--safe"]).succeeds();
    assert_eq!(run.text().matches("mind the gap").count(), 1, "{}", run.text());
    let key = &p.account.outputs("Site")["Key"];
    let uploads = p.proxy.calls(When::cdk("PutObject"));
    assert!(uploads.iter().any(|call| call.body().contains("long enough")), "{key} is missing");
    p.cdkx(&["diff", "--app", "cdk.out", "--fail"]).succeeds().says("There were no differences");
}

#[test]
fn a_typescript_app_deploys_with_its_asset() {
    let p = Project::new("");
    let flags = json!({"@aws-cdk/core:annotationsInValidationReport": true});
    p.settings(json!({"app": "node_modules/.bin/tsx app.ts", "context": flags}));
    p.write(
        "app.ts",
        "import { Annotations, App, CfnOutput, Stack } from 'aws-cdk-lib';
         import { Asset } from 'aws-cdk-lib/aws-s3-assets';
         const site: Stack = new Stack(new App(), 'Site');
         const page = new Asset(site, 'Page', { path: 'page é.txt' });
         Annotations.of(page).addWarningV2('gap', 'mind the gap');
         new CfnOutput(site, 'Key', { value: page.s3ObjectKey });",
    );
    deploys_its_asset(&p);
}

#[test]
fn a_python_app_deploys_with_its_asset() {
    let p = Project::new("");
    p.settings(json!({"app": format!("'{}' app.py", tools().join("venv/bin/python").display())}));
    let lines = [
        "import aws_cdk as cdk",
        "from aws_cdk.aws_s3_assets import Asset",
        "app = cdk.App()",
        "site = cdk.Stack(app, 'Site')",
        "page = Asset(site, 'Page', path='page é.txt')",
        "cdk.Annotations.of(page).add_warning_v2('gap', 'mind the gap')",
        "cdk.CfnOutput(site, 'Key', value=page.s3_object_key)",
        "app.synth()",
    ];
    p.write("app.py", lines.join("\n"));
    deploys_its_asset(&p);
}

#[test]
fn addresses_and_the_policy_go_by_construct_path_not_by_stack_name() {
    let app = |name: &str| {
        format!(
            "const api = stack('Api', {{ stackName: 'live' }}, new cdk.Stage(app, 'Prod'));
             const size = new cdk.CfnParameter(api, 'Size', {{ default: '{name}' }});
             new cdk.CfnOutput(api, 'Chosen', {{ value: size.valueAsString }});
             new sqs.Queue(api, 'Jobs', {{ queueName: '{name}' }});"
        )
    };
    let p = Project::new(&app("one"));
    p.deploy_directly();
    p.app(&app("two"));
    p.write("cdkx.toml", "[[rule]]\nstack = 'Prod/*'\nfinding = 'data-loss'\nverdict = 'deny'\n");
    let plan = p.cdkx(&["diff", "Prod/Api", "--format", "json"]).succeeds().json();
    let (stack, finding) = (&plan["stacks"][0], &plan["findings"][0]);
    assert_eq!([&stack["id"], &stack["name"]], ["Prod/Api", "live"]);
    assert_eq!([&finding["address"], &finding["verdict"]], ["Prod/Api/Jobs", "deny"]);

    p.write("cdkx.toml", "[[parameter]]\nstack = 'Prod/Api'\nname = 'Size'\nprevious = 'keep'\n");
    p.cdkx(&["deploy", "--app", "cdk.out", "Prod/*", "--allow", "Prod/Api/Jobs"]).succeeds();
    assert_eq!(p.account.queues(), ["two"]);
    assert_eq!(p.account.outputs("live")["Chosen"], "one");
}

#[test]
fn one_run_covers_several_accounts_and_regions() {
    let (p, far) = (Project::light(json!({})), Account::fresh().in_region("eu-west-1"));
    let near = p.account.in_region("us-west-2");
    far.bootstrap();
    near.bootstrap();
    let app = |far_queue: &str| {
        let at = |account: &str, region: &str| json!({"Stack": {"account": account, "region": region, "stackName": "Orders"}});
        json!({
            "Anywhere": merged(at("unknown-account", "unknown-region"), queue("home")),
            "Near": merged(at(&near.id, &near.region), queue("near")),
            "Far": merged(at(&far.id, &far.region), queue(far_queue)),
        })
    };
    p.light_app(app("far"));
    p.cdkx(&["deploy", "--all"]).succeeds();
    assert_eq!([p.account.queues(), near.queues(), far.queues()], [["home"], ["near"], ["far"]]);
    p.light_app(app("further"));
    let plan = p.cdkx(&["diff", "--safe", "--format", "json"]).exits(3).json();
    assert_eq!(plan["findings"].as_array().unwrap().len(), 1, "{plan:#}");
    assert_eq!(plan["findings"][0]["address"], "Far/Queue");
}

#[test]
fn every_synthesizer_is_planned_and_deployed() {
    let app = |name: &str| {
        format!(
            "const synthesizers = {{
               Legacy: new cdk.LegacyStackSynthesizer(),
               Cli: new cdk.CliCredentialsStackSynthesizer(),
               Custom: new cdk.DefaultStackSynthesizer({{ qualifier: 'custom' }}),
             }};
             for (const [id, synthesizer] of Object.entries(synthesizers)) {{
               const parent = stack(id, {{ synthesizer }});
               const page = new cdk.aws_s3_assets.Asset(parent, 'Page', {{ path: 'site' }});
               cdk.Annotations.of(page).addInfo('a remark');
               new cdk.CfnOutput(parent, 'Key', {{ value: page.s3ObjectKey }});
               new sqs.Queue(new cdk.NestedStack(parent, 'Child'), 'Jobs', {{ queueName: id + '-{name}' }});
             }}"
        )
    };
    let p = Project::new(&app("1"));
    let bootstrap = "node_modules/aws-cdk/lib/api/bootstrap/bootstrap-template.yaml";
    let mut form = vec![("StackName", "Second"), ("Capabilities.member.1", "CAPABILITY_NAMED_IAM")];
    let template = p.read(bootstrap);
    form.extend([
        ("TemplateBody", &*template),
        ("Parameters.member.1.ParameterKey", "Qualifier"),
        ("Parameters.member.1.ParameterValue", "custom"),
    ]);
    p.account.query("cloudformation", "CreateStack", &form);
    assert_eq!(p.account.settled_status("Second"), "CREATE_COMPLETE");
    p.write("site/index.html", "one");
    p.cdkx(&["deploy", "--all", "--safe"]).succeeds();
    assert_eq!(p.account.queues(), ["Cli-1", "Custom-1", "Legacy-1"]);
    p.cdkx(&["diff", "--app", "cdk.out", "--safe", "--fail"]).succeeds();

    p.app(&app("2"));
    p.write("site/index.html", "two");
    let plan = p.cdkx(&["diff", "--format", "json"]).succeeds().json();
    let findings = plan["findings"].as_array().unwrap().iter();
    let mut found: Vec<_> = findings.map(|f| format!("{} {}", f["code"], f["address"])).collect();
    found.sort();
    let lost = ["Cli", "Custom", "Legacy"].map(|id| format!(r#""data-loss" "{id}/Child/Jobs""#));
    assert_eq!(found, lost, "{plan:#}");
}

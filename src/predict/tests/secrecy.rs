use serde_json::{Value as Json, json};

use crate::model::plan::{Action, StackPlan};
use crate::predict::fixture::World;
use crate::review::{Review, checks};

fn function(variables: Json) -> Json {
    json!({"Type": "AWS::Lambda::Function", "Properties": {"Environment": {"Variables": variables}}})
}

fn queue(name: Json) -> Json {
    json!({"Type": "AWS::SQS::Queue", "Properties": {"QueueName": name}})
}

fn stack(resources: Json) -> Json {
    json!({"Resources": resources})
}

fn updated(before: Json, after: Json) -> World {
    let mut world = World::default();
    world.deploy("App", before);
    world.want("App", after);
    world
}

fn everything_shown(world: &World) -> String {
    let plan = world.plan();
    let findings = checks::findings(&plan, &globset::GlobSet::empty(), &Default::default());
    let review = Review { plan, ..Review::default() };
    format!("{}{findings:?}{review:?}", crate::plan_file::tests::report(&review))
}

fn afters(plan: &StackPlan) -> Json {
    let properties = plan.changes.iter().flat_map(|change| &change.properties);
    properties.map(|it| (it.path.to_string(), it.after.as_ref().map(|it| it.to_json()))).collect()
}

#[test]
fn a_value_hidden_in_a_later_unchanged_stack_is_hidden_in_an_earlier_one() {
    let mut first = stack(json!({"Queue": queue(json!("q-sunshine"))}));
    first["Outputs"] = json!({
        "Encoded": {"Value": "dXNlcjpzdW5zaGluZQ==", "Export": {"Name": "of-sunshine"}},
        "Import": {"Value": {"Fn::ImportValue": "from-sunshine"}},
    });
    let mut world = updated(stack(json!({"Queue": queue(json!("old"))})), first);
    assert!(everything_shown(&world).contains("q-sunshine"));

    let later = stack(json!({"Fn": function(json!({"STRIPE_KEY": "sunshine"}))}));
    world.deploy("Later", later.clone());
    world.want("Later", later);
    let shown = everything_shown(&world);
    assert!(!shown.contains("sunshine") && !shown.contains("zdW5zaGluZ"), "{shown}");
    let change = &world.plan().steps[0].changes[0];
    assert_eq!((change.action, change.certain), (Action::Replace, true));
    assert_eq!(change.properties[0].after, Some("q-(sensitive)".into()));
}

#[test]
fn an_export_in_use_is_named_without_its_secret() {
    let resources = json!({"Fn": function(json!({"DB_PASSWORD": "sunshine"}))});
    let mut before = stack(resources.clone());
    before["Outputs"] = json!({"Out": {"Value": "v", "Export": {"Name": "of-sunshine"}}});
    for importers in [Ok(vec!["Other".to_owned()]), Err("denied".to_owned())] {
        let mut world = updated(before.clone(), stack(resources.clone()));
        world
            .snapshot
            .importers
            .insert((crate::predict::fixture::env(), "of-sunshine".into()), importers);
        let diagnostics = format!("{:?}", world.last().diagnostics);
        assert!(
            diagnostics.contains("of-(sensitive)")
                && !everything_shown(&world).contains("sunshine")
        );
    }
}

#[test]
fn only_the_smallest_part_is_hidden() {
    let app = |password: &str, pool: u8| {
        let url = json!({"Fn::Sub": format!("db://app:{password}@${{Queue.Arn}}/{pool}")});
        let config = json!({"db": {"password": password, "pool": pool}}).to_string();
        stack(
            json!({"Queue": queue(json!("q")), "Fn": function(json!({"URL": url, "CONFIG": config}))}),
        )
    };
    assert_eq!(
        afters(&updated(app("sunshine", 1), app("moonlight", 2)).last()),
        json!({
            "Environment.Variables.CONFIG.db.password": "(sensitive)",
            "Environment.Variables.CONFIG.db.pool": "2",
            "Environment.Variables.URL": "db://app:(sensitive)@${Queue.Arn}/2",
        })
    );
}

#[test]
fn a_mask_follows_its_text_through_intrinsics() {
    let app = |value: Json| {
        let mut app = stack(json!({"Queue": queue(value)}));
        app["Parameters"] = json!({"P": {"Type": "String", "Default": "fAkE7Qm2-Lp9Zr5uI"}});
        app
    };
    let p = json!({"Ref": "P"});
    for (value, shown) in [
        (json!({"Fn::Sub": "a-${P}"}), "a-(sensitive)"),
        (json!({"Fn::Base64": p}), "${Base64}(sensitive)"),
        (json!({"Fn::Join": ["", [{"Fn::Base64": p}]]}), "(sensitive)"),
        (json!({"Fn::Select": [1, {"Fn::Split": ["-", p]}]}), "(sensitive)"),
    ] {
        assert_eq!(afters(&updated(app(json!("old")), app(value)).last())["QueueName"], shown);
    }
}

#[test]
fn a_statement_stays_readable_beside_a_secret_that_is_a_services_name() {
    let statement = json!({"Effect": "Allow", "Action": "dynamodb:GetItem", "Resource": "arn:aws:dynamodb:::table/t"});
    let policy = json!({"PolicyDocument": {"Statement": [statement]}, "Roles": ["r"]});
    let mut world = World::default();
    world.want(
        "App",
        stack(json!({
            "Fn": function(json!({"DB_PASSWORD": "dynamodb"})),
            "Policy": {"Type": "AWS::IAM::Policy", "Properties": policy},
        })),
    );
    let rows = format!("{:?}", world.last().security);
    assert!(
        rows.contains("dynamodb:GetItem") && rows.contains("arn:aws:dynamodb:::table/t"),
        "{rows}"
    );
}

#[test]
fn a_resources_own_id_is_harmless_however_it_looks() {
    let app = |variables| {
        stack(json!({"Api": {"Type": "AWS::ApiGateway::RestApi"}, "Fn": function(variables)}))
    };
    let mut world = updated(app(json!({})), app(json!({"API": {"Ref": "Api"}})));
    world.physical_id("App", "Api", "x7qm2lp9zr");
    assert_eq!(afters(&world.last())["Environment.Variables.API"], "x7qm2lp9zr");
}

#[test]
fn cdks_log_is_masked_only_for_secrets_that_the_run_sends() {
    let app = |name: &str, mode: &str| {
        let variables = json!({"UPSTREAM": "fAkE7Qm2Lp9Zr", "MODE": mode});
        stack(json!({"Queue": queue(json!(name)), "Fn": function(variables)}))
    };
    let secrets = |after| updated(app("a", "a"), after).outcome().unwrap().secrets;
    assert!(secrets(app("b", "a")).is_empty());
    let sent = secrets(app("a", "b"));
    assert!(!sent.is_empty());
    assert_eq!(sent.redact("too long: fAkE7Qm2Lp9Zr"), "too long: (sensitive)");
}

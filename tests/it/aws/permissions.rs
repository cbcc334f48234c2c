//! The manual's table of permissions, held against the calls that each mode makes.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::templates::{echo, from_ssm, queue_resource};
use crate::support::{Call, Project, Sender, When};

const MANUAL: &str = include_str!("../../../docs/ci.md");

/// A role, and an IAM action.
type Grant = (String, String);

/// The rows of these modes: the grants that are always used, and those used on occasion too.
fn documented(modes: &[&str]) -> [BTreeSet<Grant>; 2] {
    let rows = MANUAL.lines().map(|line| line.split('|').map(str::trim).collect::<Vec<_>>());
    let (mut always, mut all) = (BTreeSet::new(), BTreeSet::new());
    for row in rows.filter(|row| row.len() == 6 && modes.contains(&row[1])) {
        let grants = |cell: &str| -> Vec<Grant> {
            cell.split('`')
                .skip(1)
                .step_by(2)
                .map(|action| (row[2].into(), action.into()))
                .collect()
        };
        always.extend(grants(row[3]));
        all.extend(grants(row[3]).into_iter().chain(grants(row[4])));
    }
    [always, all]
}

fn grant(call: &Call) -> Grant {
    let action = match call.action.as_str() {
        "ListObjectsV2" | "HeadBucket" => "ListBucket",
        "GetBucketEncryption" => "GetEncryptionConfiguration",
        action => action,
    };
    (call.bootstrap_role().unwrap_or("the job's").into(), format!("{}:{action}", call.service))
}

#[test]
fn each_mode_needs_what_the_manual_lists_and_no_more() {
    let app = |import| {
        json!({
            "Data": {
                "Parameters": {"Name": from_ssm("/name")},
                "Resources": {"Queue": queue_resource(json!({"Ref": "Name"})), "Echo": echo("/a", json!("{{resolve:ssm:/name}}"))},
                "Outputs": {"Url": {"Value": {"Ref": "Queue"}, "Export": {"Name": "url"}}},
            },
            "Web": {"Stack": {"dependsOn": ["Data"]}, "Resources": {"Echo": echo("/b", import)}},
        })
    };
    let p = Project::light(app(json!("none")));
    p.account.put_ssm("/name", "orders-1");
    p.deploy_directly();
    p.account.put_ssm("/name", "orders-2");
    p.light_app(app(json!({"Fn::ImportValue": "url"})));

    let runs: [(&[&str], &[&str]); 3] = [
        (&["diff", "--method", "template"], &["Read"]),
        (&["diff"], &["Read", "Preview"]),
        (&["deploy", "--all", "--allow", "**"], &["Read", "Preview"]),
    ];
    for (command, modes) in runs {
        p.proxy.reset();
        p.cdkx(command).succeeds();
        // Anyone may ask who they are. A deploy's real cdk needs what it always has.
        let counts = |call: &&Call| {
            call.action != "GetCallerIdentity"
                && (command[0] == "diff" || call.sender == Sender::Cdkx)
        };
        let used: BTreeSet<_> =
            p.proxy.calls(When::anyone("*")).iter().filter(counts).map(grant).collect();
        let [always, all] = documented(modes);
        assert_eq!(
            used.difference(&all).collect::<Vec<_>>(),
            [] as [&Grant; 0],
            "{command:?} used"
        );
        if command[0] == "diff" {
            assert_eq!(
                always.difference(&used).collect::<Vec<_>>(),
                [] as [&Grant; 0],
                "{command:?} spared"
            );
        }
    }
}

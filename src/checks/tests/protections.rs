//! Weakened safeguards and wider permissions.

use super::*;
use crate::plan::fixture::World;

#[test]
fn termination_protection_matters_only_when_it_goes_off() {
    for (before, expected) in [(true, ["safeguard Orders"].as_slice()), (false, &[])] {
        let mut world = World::default();
        world.deploy("Orders", template(json!({}))).termination_protection = Some(before);
        world.want("Orders", template(json!({}))).termination_protection = !before;
        Found::of(&world.plan()).are(expected);
    }
}

#[test]
fn deletion_protection_matters_only_when_it_goes_off() {
    let attribute = |key, on| json!({"LoadBalancerAttributes": [{"Key": key, "Value": on}]});
    let replica = |on| json!({"Replicas": [{"Region": "a", "DeletionProtectionEnabled": on}]});
    let balancer = "ElasticLoadBalancingV2::LoadBalancer";
    for (kind, on, off) in [
        ("RDS::DBCluster", json!({"DeletionProtection": true}), json!({})),
        (
            "Cognito::UserPool",
            json!({"DeletionProtection": "ACTIVE"}),
            json!({"DeletionProtection": "INACTIVE"}),
        ),
        ("DynamoDB::GlobalTable", replica(true), replica(false)),
        (balancer, attribute("deletion_protection.enabled", true), json!({})),
    ] {
        edit(kind, on.clone(), off.clone()).are(&["safeguard Orders/It"]).say("is switched off");
        edit(kind, off, on).are(&[]);
    }
    let http2 = |on| attribute("routing.http2.enabled", on);
    edit(balancer, http2(true), http2(false)).are(&[]);
}

#[test]
fn a_removal_policy_matters_only_when_it_keeps_less() {
    let cluster =
        |policy| json!({"It": with_policy(policy, resource("RDS::DBCluster", json!({})))});
    for (stronger, weaker) in [("Retain", "Snapshot"), ("Snapshot", "Delete")] {
        check(cluster(stronger), cluster(weaker))
            .are(&["safeguard Orders/It"])
            .say(&format!("DeletionPolicy is weakened from {stronger} to {weaker}"));
        check(cluster(weaker), cluster(stronger)).are(&[]);
    }
    let unstated = json!({"It": resource("RDS::DBCluster", json!({}))});
    check(unstated, cluster("Delete"))
        .say("from Snapshot to Delete")
        .never_say("UpdateReplacePolicy");
}

#[test]
fn what_widens_is_one_finding_for_each_resource() {
    let granting = |actions: &[&str]| {
        let allow = |action| json!({"Effect": "Allow", "Action": action, "Resource": format!("arn:{action}")});
        let statements: Vec<_> = actions.iter().map(allow).collect();
        json!({"Roles": ["worker"], "PolicyDocument": {"Statement": statements}})
    };
    let (narrow, wide) = (granting(&["a:Get"]), granting(&["a:Get", "b:Put", "c:Put", "d:Put"]));
    edit("IAM::Policy", narrow.clone(), wide.clone())
        .are(&["security Orders/It"])
        .say("allows b:Put on arn:b:Put")
        .say("; and 1 more");
    edit("IAM::Policy", wide, narrow).are(&[]);
}

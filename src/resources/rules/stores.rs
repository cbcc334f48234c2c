//! Tables, caches, search domains and the other stores outside RDS.

use super::{Case, EVERY_CONDITIONAL, Entry, in_place_if};
use crate::resources::Effect;
use crate::resources::Impact::{InPlace, MayReplace, Replaces};
use crate::value::Value;
use crate::value::compare::compare;

const TABLE: &str = "AWS::DynamoDB::Table";
const GLOBAL_TABLE: &str = "AWS::DynamoDB::GlobalTable";
const CACHE: &str = "AWS::ElastiCache::CacheCluster";
const CACHE_GROUP: &str = "AWS::ElastiCache::ReplicationGroup";
const ELASTICSEARCH: &str = "AWS::Elasticsearch::Domain";
const OPENSEARCH: &str = "AWS::OpenSearchService::Domain";

pub(super) const RULES: &[Entry] = &[
    (TABLE, "AttributeDefinitions", attribute_definitions),
    (GLOBAL_TABLE, "AttributeDefinitions", attribute_definitions),
    (TABLE, "LocalSecondaryIndexes", |_| {
        MayReplace.because("DynamoDB makes local indexes only with a new table")
    }),
    (GLOBAL_TABLE, EVERY_CONDITIONAL, |_| {
        InPlace.because("DynamoDB adds and removes indexes in place")
    }),
    (GLOBAL_TABLE, "GlobalTableSourceArn", |_| MayReplace.plain()),
    (CACHE, "NumCacheNodes", |case| {
        let placed = ["PreferredAvailabilityZone", "PreferredAvailabilityZones"]
            .iter()
            .any(|zones| case.deployed(zones).is_set() || case.desired(zones).is_set());
        in_place_if(placed, "ElastiCache resizes in place only with preferred zones")
    }),
    (CACHE, "AZMode PreferredAvailabilityZone PreferredAvailabilityZones", |_| {
        MayReplace.because("ElastiCache can place new nodes, but not move those that it has")
    }),
    (CACHE_GROUP, "AuthToken", |case| {
        in_place_if(!case.added(), "ElastiCache can rotate a token in place, but not add one")
    }),
    (CACHE_GROUP, "NodeGroupConfiguration NumNodeGroups", |case| {
        let online = case.edit.update_policy.get("UseOnlineResharding").is_true();
        in_place_if(online, "resharding is in place only with UpdatePolicy UseOnlineResharding")
    }),
    (CACHE_GROUP, "Engine", |case| {
        if case.moves(&[("redis", "valkey")]) {
            InPlace.because("may interrupt: ElastiCache upgrades Redis to Valkey in place")
        } else {
            MayReplace.because("only Redis to Valkey is documented to be in place")
        }
    }),
    (ELASTICSEARCH, "ElasticsearchVersion", search_version),
    (OPENSEARCH, "EngineVersion", search_version),
    (ELASTICSEARCH, "EncryptionAtRestOptions NodeToNodeEncryptionOptions", search_encryption),
    (OPENSEARCH, "EncryptionAtRestOptions", search_encryption),
    (ELASTICSEARCH, "AdvancedSecurityOptions", search_access_control),
    (OPENSEARCH, "AdvancedSecurityOptions", search_access_control),
    (ELASTICSEARCH, "VPCOptions", search_network),
    (OPENSEARCH, "VPCOptions", search_network),
    ("AWS::Cassandra::Table", "RegularColumns", |case| {
        let kept = |old| case.after.items().iter().any(|new| !compare(old, new).may_differ());
        let impact = if case.before.items().iter().all(kept) { InPlace } else { MayReplace };
        impact.because("Keyspaces can add a column in place, but not change or drop one")
    }),
    ("AWS::DSQL::Cluster", "Source", |_| Replaces.plain()),
    ("AWS::CodeCommit::Repository", "Triggers", |_| {
        InPlace.because("CodeCommit sets triggers in place")
    }),
];

fn attribute_definitions(case: &Case) -> Effect {
    let same =
        |one: &Value, other: &Value, key| !compare(one.get(key), other.get(key)).may_differ();
    let retyped = |old: &&Value| {
        let differs = |new| same(old, new, "AttributeName") && !same(old, new, "AttributeType");
        case.after.items().iter().any(differs)
    };
    let is_key =
        |old| case.deployed("KeySchema").items().iter().any(|key| same(old, key, "AttributeName"));
    let impacts = case.before.items().iter().filter(retyped);
    match impacts.map(|old| if is_key(old) { Replaces } else { MayReplace }).max() {
        Some(impact) => impact.because("DynamoDB cannot change the type of a key"),
        None => InPlace.plain(),
    }
}

fn search_version(case: &Case) -> Effect {
    let upgrades = case.edit.update_policy.get("EnableVersionUpgrade").is_true();
    in_place_if(upgrades, "an upgrade is in place only with UpdatePolicy EnableVersionUpgrade")
}

fn search_encryption(case: &Case) -> Effect {
    let impact = match case.before.get("Enabled") {
        _ if case.added() => InPlace,
        enabled if enabled.is_true() => Replaces,
        _ => MayReplace,
    };
    impact.because("encryption can be added in place, but not changed once the template sets it")
}

fn search_access_control(case: &Case) -> Effect {
    if case.before.get("Enabled").is_true() == case.after.get("Enabled").is_true() {
        InPlace.because("may interrupt: access control settings change in place")
    } else {
        MayReplace.because("only some versions switch on access control in place, and none off")
    }
}

fn search_network(case: &Case) -> Effect {
    let stays_private = !case.added() && !case.removed();
    in_place_if(stays_private, "a domain can change subnets in place, but not enter or leave a VPC")
}

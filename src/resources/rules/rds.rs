//! RDS and its relatives. The conditions are those of RDS's own update handlers.

use super::{Case, Entry, in_place_if};
use crate::resources::Effect;
use crate::resources::Impact::{InPlace, MayReplace, Replaces};

const INSTANCE: &str = "AWS::RDS::DBInstance";
const CLUSTER: &str = "AWS::RDS::DBCluster";

pub(super) const RULES: &[Entry] = &[
    (INSTANCE, "BackupRetentionPeriod", |_| {
        InPlace.because("may interrupt: RDS restarts the database when backups go on or off")
    }),
    (INSTANCE, "MultiAZ", |_| {
        InPlace.because("may interrupt: RDS adds or removes the standby in place")
    }),
    (INSTANCE, "PreferredMaintenanceWindow AutoMinorVersionUpgrade", pending_maintenance),
    (INSTANCE, "DBParameterGroupName Port", restart),
    (INSTANCE, "StorageType", |_| InPlace.because("may interrupt: RDS converts storage in place")),
    (INSTANCE, "Engine", engine),
    (INSTANCE, "PerformanceInsightsKMSKeyId", |case| {
        in_place_if(case.added(), "RDS can set this key in place, but not change it")
    }),
    (INSTANCE, "AvailabilityZone", |case| {
        let spreads = case.removed() && case.desired("MultiAZ").is_true();
        in_place_if(spreads, "RDS can drop the zone in place only for Multi-AZ")
    }),
    (INSTANCE, "SourceDBInstanceIdentifier SourceDBClusterIdentifier", |case| {
        if case.removed() {
            InPlace.because("may interrupt: RDS promotes the replica")
        } else {
            Replaces.because("RDS makes a replica only as a new instance")
        }
    }),
    (
        INSTANCE,
        "DBSnapshotIdentifier DBClusterSnapshotIdentifier RestoreTime SourceDbiResourceId \
         SourceDBInstanceAutomatedBackupsArn",
        |case| restore(!case.removed()),
    ),
    (INSTANCE, "UseLatestRestorableTime", |case| {
        restore(case.after.is_true() || !case.after.is_known())
    }),
    (INSTANCE, "StorageEncrypted", encryption),
    (CLUSTER, "StorageEncrypted", encryption),
    (CLUSTER, "Engine", engine),
    (CLUSTER, "GlobalClusterIdentifier", |case| {
        in_place_if(case.removed(), "a cluster can leave a global database in place, not join one")
    }),
    (CLUSTER, "MasterUsername", |case| {
        let impact = if case.added() || case.removed() { MayReplace } else { Replaces };
        impact.because("RDS cannot rename the master user")
    }),
    (CLUSTER, "AvailabilityZones", |_| {
        MayReplace.because("depends on the zones that the cluster is in")
    }),
    ("AWS::DocDB::DBCluster", "EngineVersion", |_| {
        InPlace.because("may interrupt: DocumentDB upgrades in place")
    }),
    ("AWS::Neptune::DBInstance", "DBParameterGroupName", restart),
    (
        "AWS::Neptune::DBInstance",
        "PreferredMaintenanceWindow AutoMinorVersionUpgrade",
        pending_maintenance,
    ),
];

fn restart(_: &Case) -> Effect {
    InPlace.because("may interrupt: the database restarts to apply it")
}

fn pending_maintenance(_: &Case) -> Effect {
    InPlace.because("may interrupt: pending maintenance can start at once")
}

fn engine(case: &Case) -> Effect {
    const CONVERSIONS: &[(&str, &str)] = &[
        ("aurora", "aurora-mysql"),
        ("oracle-se", "oracle-se2"),
        ("oracle-se1", "oracle-se2"),
        ("oracle-ee", "oracle-ee-cdb"),
        ("oracle-se2", "oracle-se2-cdb"),
    ];
    if case.moves(CONVERSIONS) {
        InPlace.because("may interrupt: RDS converts between these two engines in place")
    } else {
        Replaces.plain()
    }
}

fn restore(wanted: bool) -> Effect {
    in_place_if(!wanted, "RDS restores into a new instance; dropping the source changes nothing")
}

fn encryption(case: &Case) -> Effect {
    if case.added() && case.after.as_text() == Some("false") {
        Replaces.because("spelling out the default counts as a change: leave the property out")
    } else {
        Replaces.plain()
    }
}

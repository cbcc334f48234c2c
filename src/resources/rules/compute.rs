//! Instances, containers, functions and the network around them.

use super::{Case, EVERY_CONDITIONAL, Entry, in_place_if};
use crate::resources::Effect;
use crate::resources::Impact::{InPlace, MayReplace, Replaces};
use crate::value::Value;
use crate::value::compare::compare;

const INSTANCE: &str = "AWS::EC2::Instance";
const EKS: &str = "AWS::EKS::Cluster";

pub(super) const RULES: &[Entry] = &[
    // A template does not say what backs an image, and instance-store images are all but gone.
    (INSTANCE, "InstanceType UserData EbsOptimized KernelId RamdiskId AdditionalInfo", |_| {
        InPlace.because("may interrupt: EC2 stops and starts an EBS-backed instance")
    }),
    (INSTANCE, "Affinity HostId", |_| {
        InPlace.because("may interrupt: EC2 moves an instance between hosts in place")
    }),
    (INSTANCE, "SecurityGroupIds", |_| {
        InPlace.because("an instance in a VPC changes its groups in place")
    }),
    (INSTANCE, "Tenancy", |case| {
        let stays_dedicated = case.moves(&[("dedicated", "host"), ("host", "dedicated")]);
        let impact = if stays_dedicated { InPlace } else { MayReplace };
        impact.because("only a move between dedicated and host is documented to be in place")
    }),
    (INSTANCE, "BlockDeviceMappings", |case| {
        let harmless = case.differs_only_in(&["DeleteOnTermination"]);
        in_place_if(harmless, "of a mapping, only DeleteOnTermination changes in place")
    }),
    (INSTANCE, "PrivateDnsNameOptions", |_| {
        MayReplace.because("AWS does not document when this changes in place")
    }),
    (INSTANCE, "AvailabilityZoneId", |_| Replaces.plain()),
    ("AWS::EC2::NetworkInterface", "PrivateIpAddresses", |case| {
        let same = !compare(primary_address(case.before), primary_address(case.after)).may_differ();
        in_place_if(same, "only secondary addresses change in place")
    }),
    ("AWS::EC2::Subnet", "Ipv6CidrBlock", |case| {
        in_place_if(case.added(), "a subnet can gain an IPv6 block in place, but not change it")
    }),
    ("AWS::EC2::VPC", "InstanceTenancy", |case| {
        let shared = case.removed() || case.after.as_text() == Some("default");
        in_place_if(shared, "tenancy changes in place only to default")
    }),
    (
        "AWS::AutoScaling::AutoScalingGroup",
        "LaunchConfigurationName LaunchTemplate MixedInstancesPolicy VPCZoneIdentifier",
        |case| {
            if case
                .edit
                .update_policy
                .get("AutoScalingReplacingUpdate")
                .get("WillReplace")
                .is_true()
            {
                Replaces.because("its UpdatePolicy asks for a new group")
            } else {
                InPlace.because("the group stays; its UpdatePolicy may roll the instances")
            }
        },
    ),
    ("AWS::ElasticLoadBalancing::LoadBalancer", "AvailabilityZones HealthCheck Subnets", |case| {
        let edited = !case.added() && !case.removed();
        in_place_if(edited, "this can be edited in place, but not added or removed")
    }),
    ("AWS::ECS::Service", "LaunchType", |_| {
        MayReplace.because("ECS moves a service in place only between some launch types")
    }),
    (EKS, "KubernetesNetworkConfig", |case| {
        let same_addresses = ["IpFamily", "ServiceIpv4Cidr"]
            .iter()
            .all(|key| !compare(case.before.get(key), case.after.get(key)).may_differ());
        in_place_if(same_addresses, "the address family and service range are fixed at creation")
    }),
    ("AWS::Batch::ComputeEnvironment", EVERY_CONDITIONAL, |case| {
        let kind = case.desired("ComputeResources").get("Type").as_text();
        let updates = kind.is_some_and(|kind| kind.starts_with("FARGATE"))
            || case.desired("ReplaceComputeEnvironment").as_text() == Some("false");
        in_place_if(updates, "in place only on Fargate, or with ReplaceComputeEnvironment false")
    }),
    ("AWS::EMR::Cluster", "Instances", emr_instances),
    ("AWS::Lambda::Function", "DurableConfig", |case| {
        let impact = if case.added() || case.removed() { MayReplace } else { InPlace };
        impact.because("a function is durable, or not, from its creation")
    }),
    ("AWS::Events::Rule", "EventBusName", |case| match (bus(case.before), bus(case.after)) {
        (Some(old), Some(new)) if old == new => MayReplace.because("both name the same bus"),
        _ => Replaces.plain(),
    }),
    ("AWS::SSM::Document", EVERY_CONDITIONAL, |case| {
        let versioned = case.desired("UpdateMethod").as_text() == Some("NewVersion");
        in_place_if(versioned, "in place only with UpdateMethod NewVersion")
    }),
    ("AWS::WorkSpaces::Workspace", EVERY_CONDITIONAL, |_| {
        MayReplace.because("WorkSpaces applies this only along with a replacement")
    }),
];

fn primary_address(addresses: &Value) -> &Value {
    let primary = addresses.items().iter().find(|address| address.get("Primary").is_true());
    primary.unwrap_or(Value::absent()).get("PrivateIpAddress")
}

/// The name of a bus that is given by name, by ARN or not at all.
fn bus(name: &Value) -> Option<&str> {
    if name.is_absent() { Some("default") } else { name.as_text()?.rsplit(":event-bus/").next() }
}

fn emr_instances(case: &Case) -> Effect {
    const ADJUSTABLE: &[&str] = &[
        "AutoScalingPolicy",
        "InstanceCount",
        "TargetOnDemandCapacity",
        "TargetSpotCapacity",
        "TerminationProtected",
        "UnhealthyNodeReplacement",
    ];
    if case.differs_only_in(ADJUSTABLE) {
        InPlace.because("EMR resizes a cluster in place")
    } else if case
        .differs_only_in(&[ADJUSTABLE, &["TaskInstanceFleets", "TaskInstanceGroups"]].concat())
    {
        MayReplace.because("EMR can add task nodes in place, but not redefine them")
    } else {
        Replaces.plain()
    }
}

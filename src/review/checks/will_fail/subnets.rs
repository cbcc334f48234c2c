//! New subnets whose ranges are still taken: the old ones are deleted only in the clean-up.

use std::collections::HashMap;

use ipnet::IpNet;

use crate::model::plan::{Action, Change};
use crate::review::checks::scope::StackContext;
use crate::review::checks::values::ValueKey;
use crate::review::{Code, Finding};
use crate::value::Value;

const SUBNET: &str = "AWS::EC2::Subnet";

pub fn check(scope: StackContext) -> Vec<Finding> {
    let mut taken: HashMap<_, Vec<_>> = HashMap::new();
    for (subnet, change) in scope.deployed().filter(|(it, _)| it.resource_type == SUBNET) {
        if !scope.is_recreated() || change.is_some_and(Change::is_retained) {
            let in_vpc = taken.entry(ValueKey::of(subnet.properties.get("VpcId"))).or_default();
            in_vpc.extend(ranges(&subnet.properties).map(|range| (range, subnet, change)));
        }
    }
    let judge = |change: &Change| {
        let in_vpc = taken.get(&ValueKey::of(change.new_properties().get("VpcId")))?;
        let (shown, ((_, old_shown), old, old_change)) =
            ranges(change.new_properties()).find_map(|(new, shown)| {
                let overlaps = |old: &IpNet| old.contains(&new) || new.contains(old);
                Some((shown, in_vpc.iter().find(|((old, _), ..)| overlaps(old))?))
            })?;
        let (fate, other_way) = match old_change {
            Some(it) if it.lets_one_go() && !it.is_retained() => (
                "is deleted only afterwards",
                ", or remove the old subnet in one deploy and add the new one in the next",
            ),
            _ => ("stays", ""),
        };
        let message =
            format!("its range {shown} overlaps {old_shown} of {}, which {fate}", old.address);
        Some(scope.about(change, Code::WillFail, message).next(format!(
            "keep the deployed subnets' ranges and give new subnets free ones{other_way}"
        )))
    };
    scope
        .changes(&[Action::Create, Action::Replace])
        .filter(|change| change.resource_type == SUBNET && change.makes_one())
        .filter_map(judge)
        .collect()
}

fn ranges(subnet: &Value) -> impl Iterator<Item = (IpNet, &Value)> {
    ["CidrBlock", "Ipv6CidrBlock"].into_iter().filter_map(|name| {
        let range = subnet.get(name);
        Some((range.as_text()?.parse().ok()?, range))
    })
}

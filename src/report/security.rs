//! Permission and network changes, in cdk's tables.

use super::Options;
use super::line::{Line, section};
use super::table::{self, Row};
use crate::model::plan::{SecurityChange, SecurityRule};

const TABLES: [(&str, &[&str]); 4] = [
    ("IAM Statement Changes", &["Resource", "Effect", "Action", "Principal", "Condition"]),
    ("IAM Policy Changes", &["Resource", "Managed Policy ARN"]),
    ("Security Group Changes", &["Group", "Dir", "Protocol", "Peer"]),
    ("Other Security Changes", &["Resource", "Change"]),
];

pub fn lines(changes: &[SecurityChange], options: &Options) -> Vec<Line> {
    let mut tables: [Vec<Row>; TABLES.len()] = Default::default();
    for change in changes {
        let (table, cells) = cells(change);
        tables[table].push(Row { added: change.added, cells });
    }
    (TABLES.iter().zip(tables))
        .filter(|(_, rows)| !rows.is_empty())
        .flat_map(|((title, columns), rows)| {
            section(title, table::lines(columns, &rows, options.width))
        })
        .collect()
}

/// The index of the change's table, and its cells.
fn cells(change: &SecurityChange) -> (usize, Vec<Vec<&str>>) {
    fn list(items: &[String]) -> Vec<&str> {
        items.iter().map(String::as_str).collect()
    }
    match &change.rule {
        SecurityRule::Statement { effect, actions, resources, principals, condition } => {
            let condition = condition.iter().flat_map(|text| text.lines()).collect();
            (0, vec![list(resources), vec![effect], list(actions), list(principals), condition])
        }
        SecurityRule::ManagedPolicy { identity, policy } => (1, vec![vec![identity], vec![policy]]),
        SecurityRule::Network { group, inbound, protocol, peer } => {
            let direction = if *inbound { "In" } else { "Out" };
            (2, vec![vec![group], vec![direction], vec![protocol], vec![peer]])
        }
        SecurityRule::Other { description } => (3, vec![vec![&change.address], vec![description]]),
    }
}

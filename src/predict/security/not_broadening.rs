//! Why a grant that cdk calls broadening gives no more access than before. Each reason is a proof.

use super::attachments::Attachment;
use super::cover::{statement_is_within, traffic_is_within};
use super::equivalence::GrantEquivalence;
use super::grants::{Grant, GrantKind};
use super::rows::has_effect;
use crate::model::plan::{Action, Change, PolicyAction};
use crate::value::compare::compare;

pub(super) struct NotBroadening<'a> {
    changes: &'a [Change],
    old: &'a [Grant<'a>],
    new: &'a [Grant<'a>],
    equivalence: GrantEquivalence<'a>,
}

impl<'a> NotBroadening<'a> {
    pub fn new(changes: &'a [Change], old: &'a [Grant], new: &'a [Grant]) -> Self {
        Self { changes, old, new, equivalence: GrantEquivalence::across_versions(changes) }
    }

    pub fn of(&self, grant: &Grant, added: bool) -> Option<&'static str> {
        if added { self.of_addition(grant) } else { self.of_removal(grant) }
    }

    fn of_addition(&self, new: &Grant) -> Option<&'static str> {
        let before = self.old.iter().filter(|old| self.equivalence.has_one_attachment(old, new));
        let before: Vec<_> = before.map(|old| &old.body).collect();
        if before.iter().any(|old| self.equivalence.holds(old, &new.body)) {
            return Some("it only follows a new version");
        }
        let was_allowed = match new.kind {
            GrantKind::Network { inbound: false } if is_placeholder(new) => {
                return Some("it is cdk's placeholder rule, which matches no traffic");
            }
            GrantKind::Network { .. } => before.iter().any(|old| traffic_is_within(&new.body, old)),
            GrantKind::IdentityStatement | GrantKind::ResourceStatement => {
                let same = |new: &_, old: &_| self.equivalence.holds(old, new);
                has_effect(&new.body, "Allow") && statement_is_within(&new.body, &before, &same)
            }
            GrantKind::ManagedPolicy | GrantKind::Boundary | GrantKind::Other(_) => false,
        };
        was_allowed.then_some("all of it was allowed before")
    }

    fn of_removal(&self, old: &Grant) -> Option<&'static str> {
        if self.is_deleted(&old.attachment) {
            return Some("what it applied to is deleted");
        }
        let after = self.new.iter().filter(|new| self.equivalence.has_one_attachment(old, new));
        let after: Vec<_> = after.map(|new| &new.body).collect();
        let same = |old: &_, new: &_| self.equivalence.holds(old, new);
        (has_effect(&old.body, "Deny") && statement_is_within(&old.body, &after, &same))
            .then_some("all of it is still denied")
    }

    fn is_deleted(&self, attachment: &Attachment) -> bool {
        let deleted = self.changes.iter().filter(|change| {
            change.action == Action::Delete
                && change.certain
                && change.policy_action == Some(PolicyAction::Deleted)
        });
        deleted.filter_map(|change| change.before.as_deref()).any(|resource| {
            attachment.is(resource)
                || attachment
                    .key
                    .children()
                    .any(|name| name.is_set() && !compare(name, &resource.reference).may_differ())
        })
    }
}

/// What the construct library puts in a group that may send nothing: without any outbound rule,
/// EC2 would allow everything.
fn is_placeholder(rule: &Grant) -> bool {
    [("CidrIp", "255.255.255.255/32"), ("IpProtocol", "icmp"), ("FromPort", "252")]
        .iter()
        .all(|(key, text)| rule.body.get(key).as_text() == Some(text))
}

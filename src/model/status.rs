//! A stack's status in CloudFormation, and what it means for a deploy.

use std::fmt;

/// Such as `UPDATE_ROLLBACK_COMPLETE`. It keeps AWS's word, since AWS adds to them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StackStatus(String);

impl StackStatus {
    /// The stack so far holds only change sets.
    pub fn is_in_review(&self) -> bool {
        self.0 == "REVIEW_IN_PROGRESS"
    }

    /// CloudFormation is working on the stack.
    pub fn is_busy(&self) -> bool {
        self.0.ends_with("_IN_PROGRESS") && !self.is_in_review()
    }

    pub fn is_being_deleted(&self) -> bool {
        self.0 == "DELETE_IN_PROGRESS"
    }

    pub fn deletion_failed(&self) -> bool {
        self.0 == "DELETE_FAILED"
    }

    /// The first deploy failed and was rolled back. Such a stack can only be deleted.
    pub fn creation_rolled_back(&self) -> bool {
        matches!(&*self.0, "ROLLBACK_COMPLETE" | "ROLLBACK_FAILED")
    }

    /// A deploy failed without a rollback, and another deploy without rollback can finish it.
    pub fn can_be_fixed_forward(&self) -> bool {
        matches!(&*self.0, "CREATE_FAILED" | "UPDATE_FAILED")
    }

    /// A failure has left the stack halfway, and cdk would roll it back before it deploys.
    pub fn is_paused(&self) -> bool {
        self.can_be_fixed_forward() || self.0 == "UPDATE_ROLLBACK_FAILED"
    }

    /// The last operation has ended, in a success or in a whole rollback.
    pub fn is_complete(&self) -> bool {
        self.0.ends_with("_COMPLETE")
    }

    /// The stack has every resource that its template declares.
    pub fn has_all_resources(&self) -> bool {
        !self.0.ends_with("FAILED")
            && !["ROLLBACK", "DELETE"].iter().any(|it| self.0.starts_with(it))
    }

    /// The last update is the one in force: it neither failed nor was rolled back.
    pub fn last_update_holds(&self) -> bool {
        !self.0.contains("ROLLBACK") && !self.0.contains("FAILED")
    }
}

impl From<&str> for StackStatus {
    fn from(word: &str) -> Self {
        Self(word.to_owned())
    }
}

impl fmt::Display for StackStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

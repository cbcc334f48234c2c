//! The change sets that this run has made and must delete again, however it ends.

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::join_all;

use super::Ui;
use crate::aws::{Aws, Target, change_set_name, left_behind};

pub struct ChangeSets {
    aws: Aws,
    ui: Rc<dyn Ui>,
    open: RefCell<Vec<OpenChangeSet>>,
}

#[derive(Clone)]
struct OpenChangeSet {
    target: Target,
    stack: String,
    name: String,
    creates_stack: bool,
}

impl ChangeSets {
    pub fn new(aws: Aws, ui: Rc<dyn Ui>) -> Self {
        Self { aws, ui, open: RefCell::default() }
    }

    /// Gives the name for a change set that is about to be made.
    pub fn begin(&self, target: &Target, stack: &str, creates_stack: bool) -> String {
        let name = change_set_name();
        self.open.borrow_mut().push(OpenChangeSet {
            target: target.clone(),
            stack: stack.to_owned(),
            name: name.clone(),
            creates_stack,
        });
        name
    }

    /// For a change set that has been executed.
    pub fn forget(&self, name: &str) {
        self.open.borrow_mut().retain(|open| open.name != name);
    }

    /// The change set stays listed until it is gone, in case this future is dropped.
    pub async fn discard(&self, name: &str) {
        let found = self.open.borrow().iter().find(|open| open.name == name).cloned();
        let Some(OpenChangeSet { target, stack, creates_stack, .. }) = found else { return };
        if let Err(error) = Box::pin(self.aws.discard(&target, &stack, name, creates_stack)).await {
            self.ui.warn(&error.message);
        }
        self.forget(name);
    }

    pub async fn discard_all(&self) {
        let open = self.open.borrow().clone();
        if !open.is_empty() {
            self.ui.busy("Deleting this run's change sets");
        }
        join_all(open.iter().map(|open| self.discard(&open.name))).await;
    }

    /// Names the change sets that there was no time to delete.
    pub fn abandon_all(&self) {
        for OpenChangeSet { stack, name, .. } in self.open.take() {
            self.ui.warn(&left_behind(&stack, &name));
        }
    }
}

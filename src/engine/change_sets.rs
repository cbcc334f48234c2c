//! The change sets that this run has made and must delete again, however it ends.

use std::sync::{Mutex, MutexGuard};

use futures::future::join_all;

use super::session::Session;
use crate::aws::{Target, change_set_name, left_behind};
use crate::sys::sync::lock;

#[derive(Default)]
pub struct ChangeSets(Mutex<Vec<Preview>>);

struct Preview {
    target: Target,
    stack: String,
    name: String,
    creates_stack: bool,
}

impl ChangeSets {
    /// Gives the name for a change set that is about to be made.
    pub fn begin(&self, target: &Target, stack: &str, creates_stack: bool) -> String {
        let name = change_set_name();
        self.list().push(Preview {
            target: target.clone(),
            stack: stack.to_owned(),
            name: name.clone(),
            creates_stack,
        });
        name
    }

    /// For a change set that has been executed.
    pub fn forget(&self, name: &str) {
        self.list().retain(|preview| preview.name != name);
    }

    /// It stays listed until it is gone, in case this future is dropped.
    pub async fn discard(&self, session: &Session, name: &str) {
        let found =
            self.list().iter().find(|preview| preview.name == name).map(|preview| {
                (preview.target.clone(), preview.stack.clone(), preview.creates_stack)
            });
        let Some((target, stack, creates_stack)) = found else { return };
        if let Err(error) = session.aws.discard(&target, &stack, name, creates_stack).await {
            session.console.warn(&error.message);
        }
        self.forget(name);
    }

    pub async fn discard_all(&self, session: &Session) {
        let names: Vec<_> = self.list().iter().map(|preview| preview.name.clone()).collect();
        if !names.is_empty() {
            session.console.busy("Deleting this run's change sets");
        }
        join_all(names.iter().map(|name| self.discard(session, name))).await;
    }

    /// Names those that there was no time to delete.
    pub fn abandon_all(&self, session: &Session) {
        for Preview { stack, name, .. } in self.list().drain(..) {
            session.console.warn(&left_behind(&stack, &name));
        }
    }

    fn list(&self) -> MutexGuard<'_, Vec<Preview>> {
        lock(&self.0)
    }
}

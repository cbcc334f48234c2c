//! Collects what one pass over a stack runs into, and what it cannot prove equal.

use std::cell::RefCell;

use super::context::Context;
use super::unchanged::NotProven;
use crate::model::diagnostic::Diagnostic;

pub struct Diagnostics<'a> {
    ctx: Context<'a>,
    found: RefCell<Vec<Diagnostic>>,
    not_proven: RefCell<Vec<NotProven>>,
}

impl<'a> Diagnostics<'a> {
    pub fn new(ctx: Context<'a>) -> Self {
        Self { ctx, found: RefCell::default(), not_proven: RefCell::default() }
    }

    pub fn take(&self) -> (Vec<Diagnostic>, Vec<NotProven>) {
        (self.found.take(), self.not_proven.take())
    }

    pub fn add(&self, mut diagnostic: Diagnostic) {
        if let Diagnostic::SsmMissing { name, .. }
        | Diagnostic::SsmSecure { name, .. }
        | Diagnostic::ImportMissing { export: name }
        | Diagnostic::OutputMissing { output: name, .. }
        | Diagnostic::Unverified { what: name, .. } = &mut diagnostic
        {
            *name = self.ctx.masked(name);
        }
        add_once(&self.found, diagnostic);
    }

    pub fn not_proven(&self, reason: NotProven) {
        add_once(&self.not_proven, reason);
    }

    /// For an input that could not be read. Its value is unknown, so the plan shows what it may do.
    pub fn unverified_input(&self, address: &str, what: &str, why: &str) {
        self.not_proven(NotProven::Unverified(self.ctx.masked(what)));
        self.add(self.ctx.unverified(address, what, why));
    }

    /// For resources whose changes the plan cannot show.
    pub fn unverified_changes(&self, address: &str, what: &str, why: &str) {
        self.not_proven(NotProven::Unverified(self.ctx.masked(what)));
        let (address, what, why) = (address.into(), what.into(), self.ctx.secrets.redact(why));
        self.add(Diagnostic::Unverified { address, what, why, may_hide_loss: true });
    }
}

fn add_once<T: PartialEq>(list: &RefCell<Vec<T>>, item: T) {
    let mut list = list.borrow_mut();
    if !list.contains(&item) {
        list.push(item);
    }
}

//! Weighs the evaluator's answer against a change set's.

pub mod change_set_view;
pub mod replacement;

//! Weighs the evaluator's answer against the change set's, as the table "Merging the two" in
//! docs/prediction.md says: first for each field, then for the resource. Both are pure functions.

pub mod change_set_view;
pub mod field;
pub mod resource;

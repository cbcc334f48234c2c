//! The life of a change set that cdkx makes: named, created, read, deleted.

mod cleanup;
mod create;
mod name;
mod read;
mod wait;

pub use self::cleanup::left_behind;
pub use self::create::{ChangeSetSpec, Creation};
pub use self::name::change_set_name;
pub use self::wait::POLLERS;

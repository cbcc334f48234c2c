//! Has the real CLI make lookups, and synthesize with other context, away from the user's files.
//!
//! cdk reads and rewrites `cdk.context.json` in its working directory, and no option moves it.

mod scratch;
mod stub;

pub use self::scratch::Scratch;
pub use self::stub::{ask, question};

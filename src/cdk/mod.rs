//! The real CDK CLI: find it, read its options and settings, run it, and read what it synthesizes.

pub mod artifact;

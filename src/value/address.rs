//! How a plan, a rule and `--allow` name a thing.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

/// A construct path without a final `/Resource`, such as `Prod/Orders/Table`. A stack's address is
/// its id, a parameter's is its stack's and its name, and a lookup's is its context key.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(String);

impl Address {
    pub fn child(&self, name: &str) -> Self {
        Self(format!("{self}/{name}"))
    }

    /// The last part, which is the construct's own id.
    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// Empty for a top-level stack.
    pub fn parent(&self) -> &str {
        self.0.rsplit_once('/').map_or("", |(parent, _)| parent)
    }

    /// The rest of the path, if it is inside `ancestor`.
    pub fn relative_to(&self, ancestor: &str) -> Option<&str> {
        relative(self, ancestor)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Whether a construct path lies below `ancestor`. `Orders2/Queue` is not inside `Orders`.
pub fn is_inside(path: &str, ancestor: &str) -> bool {
    relative(path, ancestor).is_some()
}

fn relative<'a>(path: &'a str, ancestor: &str) -> Option<&'a str> {
    path.strip_prefix(ancestor)?.strip_prefix('/')
}

impl Deref for Address {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Address {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Address {
    fn from(path: T) -> Self {
        Self(path.into())
    }
}

impl AsRef<str> for Address {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl PartialEq<&str> for Address {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

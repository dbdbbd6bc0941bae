//! The variables of one process, kept so that another process can act for it.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Environment variables. They hold secrets, so they are never stored or printed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Environment(Arc<BTreeSet<(String, String)>>);

impl Environment {
    /// The variables of this process.
    pub fn current() -> Self {
        std::env::vars_os()
            .map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
            .collect()
    }

    /// The value of `name` without the space around it, unless it is unset or blank.
    pub fn get(&self, name: &str) -> Option<&str> {
        let (_, value) = self.iter().find(|&(own, _)| own == name)?;
        Some(value.trim()).filter(|value| !value.is_empty())
    }

    /// Whether `name` is set to a word that Claude Code takes for yes.
    pub fn is_on(&self, name: &str) -> bool {
        let is_yes =
            |value: &str| ["1", "true", "yes", "on"].contains(&&*value.to_ascii_lowercase());
        self.get(name).is_some_and(is_yes)
    }

    /// Each name with its value. After a merge, a name can come more than once.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The variables that `other` lacks, or has another value for.
    pub(crate) fn beyond<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = &'a (String, String)> {
        self.0.difference(&other.0)
    }
}

impl FromIterator<(String, String)> for Environment {
    fn from_iter<I: IntoIterator<Item = (String, String)>>(variables: I) -> Self {
        Self(Arc::new(variables.into_iter().collect()))
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Environment({} variables)", self.0.len())
    }
}

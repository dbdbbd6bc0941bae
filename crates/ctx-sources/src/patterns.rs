//! Paths, folders and globs, as recipes and options give them.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::SourceError;

/// Matches the paths that some patterns name, and everything under them.
pub(crate) struct Patterns(GlobSet);

impl Patterns {
    /// Compiles `patterns`. `names` are the paths to choose from. A component of a pattern, such as
    /// `[id]`, is taken literally and not as a glob if one of `names` has it or if it exists under
    /// `root`.
    pub(crate) fn including(
        root: &Path,
        patterns: &[String],
        names: &[impl AsRef<str>],
    ) -> Result<Self, SourceError> {
        let exists = |part: &str| {
            names.iter().any(|name| name.as_ref().split('/').any(|component| component == part))
        };
        let literal = |path: &mut PathBuf, part: &str| {
            path.push(part);
            let is_name =
                part.contains(['[', '{', '?']) && (path.symlink_metadata().is_ok() || exists(part));
            Some(if is_name { globset::escape(part) } else { part.into() })
        };
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let pattern = relative(pattern)?
                .split('/')
                .scan(root.into(), literal)
                .collect::<Vec<_>>()
                .join("/");
            let under = if pattern.is_empty() { "**".into() } else { format!("{pattern}/**") };
            for glob in [under, pattern] {
                set.add(
                    GlobBuilder::new(&glob)
                        .literal_separator(true)
                        .allow_unclosed_class(true)
                        .build()?,
                );
            }
        }
        Ok(Self(set.build()?))
    }

    /// As in an ignore file, a pattern without a folder excludes at any depth.
    pub(crate) fn excluding(
        root: &Path,
        patterns: &[String],
        names: &[impl AsRef<str>],
    ) -> Result<Self, SourceError> {
        let anywhere = |pattern: &String| {
            if pattern.trim_end_matches('/').contains(['/', '\\']) {
                pattern.clone()
            } else {
                format!("**/{pattern}")
            }
        };
        Self::including(root, &patterns.iter().map(anywhere).collect::<Vec<_>>(), names)
    }

    pub(crate) fn matches(&self, name: &str) -> bool {
        self.0.is_match(name)
    }
}

/// A recipe's path with `/` and without `./`, if it stays inside the workspace.
pub(crate) fn relative(pattern: &str) -> Result<String, SourceError> {
    let slashed = pattern.trim().replace('\\', "/");
    let parts: Vec<&str> = slashed.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if slashed.starts_with('/') || slashed.get(1..2) == Some(":") || parts.contains(&"..") {
        return Err(SourceError::Outside(pattern.into()));
    }
    Ok(parts.join("/"))
}

//! Paths as git and the diagram's configuration write them: relative, and with `/`.

use std::path::{Component, Path, PathBuf};

/// Whether `path` names a test, judged by the customs of the common languages.
pub fn is_test(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    folders.split('/').any(|folder| ["test", "tests", "__tests__", "__mocks__"].contains(&folder))
        || [".test", ".spec", "_test", "_spec"].iter().any(|end| stem.ends_with(end))
        || (stem.starts_with("test_") && name[stem.len()..] == *".py")
}

/// `typed` without `.` and empty parts, unless it is absolute or has `..` in it.
pub(crate) fn relative(typed: &str) -> Option<String> {
    let parts: Vec<&str> =
        typed.split(['/', '\\']).filter(|p| !p.is_empty() && *p != ".").collect();
    let is_absolute = typed.starts_with(['/', '\\', '~']) || typed.get(1..2) == Some(":");
    (!is_absolute && !parts.contains(&"..")).then(|| parts.join("/"))
}

/// The name of `path` within `folder`.
pub(crate) fn within(folder: &Path, path: &Path) -> Option<String> {
    let parts = path.strip_prefix(folder).ok()?.iter().map(|part| part.to_string_lossy());
    Some(parts.collect::<Vec<_>>().join("/"))
}

/// `path` with each `..` applied, without asking the disk.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(tidy.pop()),
            part => tidy.push(part),
        }
    }
    tidy
}

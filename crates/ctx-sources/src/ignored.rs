//! Ignore files, for paths that a walk does not come by: those from git, and links' targets.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ignore::gitignore::Gitignore;

/// The name of ctx's own ignore file.
pub(crate) const OWN: &str = ".ctxignore";
/// Every ignore file that a walk honours, the strongest first.
pub(crate) const ALL: &[&str] = &[OWN, ".ignore", ".gitignore"];

/// The ignore files that have been read so far.
#[derive(Debug, Default)]
pub(crate) struct Ignored(Mutex<HashMap<PathBuf, Gitignore>>);

impl Ignored {
    /// Whether the nearest file called one of `names` that speaks of `path` ignores it.
    pub(crate) fn by(&self, names: &[&str], path: &Path) -> bool {
        let mut files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut candidates =
            path.ancestors().skip(1).flat_map(|folder| names.iter().map(|name| folder.join(name)));
        let verdict = candidates.find_map(|file| {
            let rules = files.entry(file).or_insert_with_key(|file| Gitignore::new(file).0);
            let found = rules.matched_path_or_any_parents(path, false);
            (!found.is_none()).then(|| found.is_ignore())
        });
        verdict == Some(true)
    }
}

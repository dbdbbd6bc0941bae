//! The report files that a command writes, named by a path, a folder or a glob.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use globset::GlobBuilder;
use walkdir::WalkDir;

use crate::EvidenceError;

const MAX_FILES: usize = 50_000;

/// The files that fit a pattern, as they were before a command ran.
pub(crate) struct Watched {
    /// The pattern, joined to the folder that it starts from.
    pub(crate) path: PathBuf,
    /// The part of `path` before the first wildcard.
    start: PathBuf,
    glob: Option<Glob>,
    /// The endings of the files that count in a folder.
    extensions: &'static [&'static str],
    before: BTreeMap<PathBuf, Option<SystemTime>>,
}

struct Glob {
    matcher: globset::GlobMatcher,
    /// How deep a match can be, unless the glob has `**`.
    depth: Option<usize>,
}

impl Watched {
    pub(crate) fn new(
        folder: &Path,
        pattern: &Path,
        extensions: &'static [&'static str],
    ) -> Result<Self, EvidenceError> {
        let is_literal =
            |part: &&std::ffi::OsStr| !part.to_string_lossy().contains(['*', '?', '[', '{']);
        let literal: PathBuf = pattern.iter().take_while(is_literal).collect();
        let rest: Vec<_> =
            pattern.iter().skip_while(is_literal).map(|part| part.to_string_lossy()).collect();
        let invalid = |why: String| EvidenceError::Pattern { pattern: pattern.into(), why };
        let glob = if rest.is_empty() {
            None
        } else {
            let text = rest.join("/");
            let glob = GlobBuilder::new(&text).literal_separator(true).build();
            let matcher =
                glob.map_err(|error| invalid(error.kind().to_string()))?.compile_matcher();
            Some(Glob { matcher, depth: (!text.contains("**")).then_some(rest.len()) })
        };
        let path = folder.join(pattern);
        let start = folder.join(literal);
        let mut watched = Self { path, start, glob, extensions, before: BTreeMap::new() };
        let files = watched.files().map_err(invalid)?;
        watched.before = files.into_iter().map(|file| (file.clone(), modified(&file))).collect();
        Ok(watched)
    }

    /// Whether the pattern names exactly `file`, which then has to be a report.
    pub(crate) fn names(&self, file: &Path) -> bool {
        self.path == file
    }

    /// The files that have been written since watching began. Build tools leave the reports of
    /// earlier runs in place.
    pub(crate) fn written(&self) -> Result<Vec<PathBuf>, String> {
        let mut files = self.files()?;
        files.retain(|file| self.before.get(file) != Some(&modified(file)));
        Ok(files)
    }

    fn files(&self) -> Result<Vec<PathBuf>, String> {
        // A real name may have brackets in it.
        let found = match &self.glob {
            Some(glob) if !self.path.exists() => self.matches(glob),
            _ => vec![self.path.clone()],
        };
        let mut files = Vec::new();
        for path in found {
            if path.is_dir() {
                files.extend(walk(&path, usize::MAX).filter(|file| self.counts(file)));
            } else if path.exists() {
                files.push(path);
            }
            if files.len() > MAX_FILES {
                return Err("it is over the limit of 50,000 files".into());
            }
        }
        files.sort();
        files.dedup();
        Ok(files)
    }

    fn matches(&self, glob: &Glob) -> Vec<PathBuf> {
        let fits = |path: &PathBuf| {
            path.strip_prefix(&self.start).is_ok_and(|inside| glob.matcher.is_match(inside))
        };
        walk(&self.start, glob.depth.unwrap_or(usize::MAX)).filter(fits).collect()
    }

    fn counts(&self, file: &Path) -> bool {
        let ending = file.extension().unwrap_or_default();
        self.extensions.iter().any(|wanted| ending.eq_ignore_ascii_case(wanted)) && file.is_file()
    }
}

fn walk(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(folder).min_depth(1).max_depth(depth).into_iter();
    entries
        .filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != "node_modules")
        .flatten()
        .map(walkdir::DirEntry::into_path)
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

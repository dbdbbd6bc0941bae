//! Finding the files under a folder, or those that a glob names.

use std::path::{Path, PathBuf};

use ctx_core::read_text_within;

use crate::ignored::Verdict;
use crate::patterns::{Patterns, relative};
use crate::workspace::start_of;
use crate::{SourceError, Workspace};

const MAX_FILES: usize = 500_000;
const VERSION_CONTROL_FOLDERS: [&str; 4] = [".git", ".hg", ".jj", ".svn"];

impl Workspace {
    /// The files at or under `path`, less the ignored ones. A file that is named is never ignored.
    pub(crate) fn walk(&self, path: &Path) -> Result<Vec<PathBuf>, SourceError> {
        let real = path.canonicalize().ok();
        if self.is_private(real.as_deref().unwrap_or(path)) {
            return Ok(Vec::new());
        } else if !(path.is_dir() && real.is_some_and(|real| real.starts_with(&self.root))) {
            return Ok(path.symlink_metadata().is_ok().then(|| path.into()).into_iter().collect());
        }
        // Each folder comes with whether git ignores it. If so, all that is untracked in it is
        // ignored too.
        let mut files = Vec::new();
        let mut folders = vec![(path.to_owned(), false)];
        while let Some((folder, is_ignored)) = folders.pop() {
            let Ok(entries) = folder.read_dir() else {
                // The folder is returned as a file, so that it is reported as unreadable.
                files.push(folder);
                continue;
            };
            let rules = self.ignored.rules_in(&folder)?;
            for entry in entries.flatten() {
                let path = entry.path();
                let kind = entry.file_type().ok();
                let is_folder = kind.is_some_and(|kind| kind.is_dir());
                let is_wanted =
                    !VERSION_CONTROL_FOLDERS.iter().any(|name| entry.file_name() == *name)
                        && !self.excluded.contains(&path)
                        && !self.is_private(&path);
                match rules.verdict(&path, is_folder, is_ignored) {
                    _ if !is_wanted => {}
                    Verdict::Ignored => {}
                    _ if is_folder && (is_packet(&path) || is_worktree(&path)) => {}
                    verdict if is_folder => folders.push((path, verdict == Verdict::Tracked)),
                    _ if kind.is_some_and(|kind| kind.is_file()) && is_printed_packet(&path) => {}
                    _ if files.len() == MAX_FILES => return Err(SourceError::TooMuch),
                    _ => files.push(path),
                }
            }
        }
        files.sort_unstable();
        Ok(files)
    }

    /// Whether the file with this `name` must be left out, even when git or a list of files offers
    /// it.
    pub(crate) fn hides(&self, name: &str) -> Result<bool, SourceError> {
        let path = self.root.join(name);
        Ok(self.is_private(&path)
            || self.is_passed_over(&path)
            || self.ignored.is_listed_for_ctx(&path)?)
    }

    /// Whether `path` is, or is in, git's own folder, an earlier packet or something that is
    /// excluded.
    fn is_passed_over(&self, path: &Path) -> bool {
        let is_out = |ancestor: &Path| {
            VERSION_CONTROL_FOLDERS.iter().any(|name| ancestor.ends_with(name))
                || self.excluded.iter().any(|path| path == ancestor)
                || is_packet(ancestor)
        };
        (path.is_file() && is_printed_packet(path))
            || path.ancestors().take_while(|ancestor| *ancestor != self.root).any(is_out)
    }

    /// The files that a path, a folder or a glob names.
    pub(crate) fn find(&self, pattern: &str) -> Result<Vec<PathBuf>, SourceError> {
        let pattern = relative(pattern)?;
        let exists = |path: &&Path| path.symlink_metadata().is_ok();
        let whole = self.root.join(&pattern);
        let start = whole.ancestors().find(exists).unwrap_or(&self.root);
        if start == whole {
            return self.walk(&whole);
        } else if !pattern.contains(['*', '?', '[', '{']) {
            return Ok(Vec::new());
        }
        let mut files = self.walk(start)?;
        let names: Vec<String> = files.iter().map(|path| self.name_of(path)).collect();
        let glob = Patterns::including(&self.root, &[pattern], &names)?;
        // The walk has started inside a folder, which may itself be ignored.
        files.retain(|path| {
            glob.matches(&self.name_of(path)) && !self.ignored.is_ignored(path).unwrap_or(true)
        });
        Ok(files)
    }
}

/// Whether `folder` is a git worktree, which is a second copy of the code at another commit. A
/// submodule has a `.git` file too, but only a worktree's leads to a folder with a `commondir`.
fn is_worktree(folder: &Path) -> bool {
    let pointer = String::from_utf8_lossy(&start_of(&folder.join(".git"), 4_096)).into_owned();
    let Some(target) = pointer.strip_prefix("gitdir:").map(|target| folder.join(target.trim()))
    else {
        return false;
    };
    // A worktree whose repository has moved or forgotten it is still a copy.
    target.join("commondir").is_file()
        || target.parent().is_some_and(|above| above.ends_with("worktrees"))
}

/// No manifest that ctx can open is larger.
const MAX_MANIFEST_BYTES: u64 = 2 << 30;

/// Whether `folder` holds an earlier packet. Reading one would bring back text that has since been
/// changed or ignored.
fn is_packet(folder: &Path) -> bool {
    folder.join("packet.md").is_file()
        && read_text_within(&folder.join("manifest.json"), MAX_MANIFEST_BYTES)
            .is_ok_and(|json| json.contains("vnd.ctx.manifest"))
}

/// Whether `file` is an earlier packet that was printed and saved.
fn is_printed_packet(file: &Path) -> bool {
    let is_likely =
        ["md", "xml", "json", "txt"].iter().any(|end| file.extension() == Some(end.as_ref()));
    is_likely && ctx_packet::starts_packet(&String::from_utf8_lossy(&start_of(file, 256)))
}

//! What a check asks of the git repository that it runs in.

use std::path::{Path, PathBuf};

use ctx_git::Git;

use crate::ScanError;

/// The name of the list of false alarms, at the top of a repository.
pub const FALSE_ALARMS_FILE: &str = ".ctx-false-alarms";

/// The arguments that print the staged diff. They override each setting of the user's that changes
/// a diff's form, or runs a program.
const STAGED_DIFF: &[&str] = &[
    "diff",
    "--cached",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-relative",
    "--full-index",
    "--find-renames",
    "--submodule=short",
    "--unified=0",
    "--src-prefix=a/",
    "--dst-prefix=b/",
];

/// The checkout that a folder is in. Outside git it is only a folder, and has no objects.
pub struct Repository {
    root: PathBuf,
    git: Git,
}

/// The id of a blob that git has stored, and its size in bytes.
pub(crate) struct Object {
    pub(crate) id: String,
    pub(crate) bytes: u64,
}

impl Repository {
    /// The checkout that holds `folder`. It needs no git until it is asked for git's data.
    pub fn around(folder: &Path) -> Result<Self, ScanError> {
        let folder = folder.canonicalize().map_err(ScanError::reading(folder.display()))?;
        let nearest = |name: &str| folder.ancestors().find(|above| above.join(name).exists());
        let root = nearest(".git").or_else(|| nearest(FALSE_ALARMS_FILE)).unwrap_or(&folder);
        // A hook's GIT_INDEX_FILE can be relative to the folder, so git must run there.
        Ok(Self { root: root.into(), git: Git::at(&folder) })
    }

    /// Where the repository's list of false alarms is, or would be.
    pub fn false_alarms_path(&self) -> PathBuf {
        self.root.join(FALSE_ALARMS_FILE)
    }

    /// `path` as git would name it. A path outside the repository is returned as it is.
    pub(crate) fn path_from_root(&self, path: &Path) -> String {
        let inside = || {
            // The last part is not resolved, since git names a link and not its target.
            let folder = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
            let inside = folder.strip_prefix(&self.root).ok()?.join(path.file_name()?);
            let parts: Vec<_> = inside.iter().map(|part| part.to_string_lossy()).collect();
            Some(parts.join("/"))
        };
        inside().unwrap_or_else(|| path.display().to_string())
    }

    /// Whether the next commit changes any file.
    pub fn has_staged_changes(&self) -> Result<bool, ScanError> {
        Ok(!self.staged_diff()?.is_empty())
    }

    /// What the next commit changes.
    pub(crate) fn staged_diff(&self) -> Result<Vec<u8>, ScanError> {
        // `git ls-files` also fails outside a repository, where `git diff` would only print its
        // usage.
        let unmerged = self.git.text(&["ls-files", "--unmerged", "--full-name", "-z", ":/"])?;
        if let Some((_, paths)) = unmerged.split_once('\t') {
            return Err(ScanError::Unmerged(paths.split('\0').next().unwrap_or_default().into()));
        }
        Ok(self.git.output(STAGED_DIFF, b"")?)
    }

    /// The staged content of the file at `path`, if there is any.
    pub(crate) fn staged_file(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>, ScanError> {
        let Some(object) = self.look_up(&[&format!(":0:{path}")])?.pop().flatten() else {
            return Ok(None);
        };
        let content = self.read(&[&object.id])?.concat();
        let within = ctx_core::take_within(&content[..], limit);
        within.map(Some).map_err(ScanError::reading(path))
    }

    /// For each of `names`, such as the start of an id, the id and size of the blob that it names,
    /// or `None` if it names no blob.
    pub(crate) fn look_up(&self, names: &[&str]) -> Result<Vec<Option<Object>>, ScanError> {
        let input: String = names.iter().flat_map(|name| [name, "\n"]).collect();
        let output = self.git.output(&["cat-file", "--batch-check"], input.as_bytes())?;
        let object = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            [id, "blob", bytes] => Some(Object { id: id.into(), bytes: bytes.parse().ok()? }),
            _ => None,
        };
        Ok(String::from_utf8_lossy(&output).lines().map(object).collect())
    }

    /// The content of each object in `ids`.
    pub(crate) fn read(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>, ScanError> {
        if ids.is_empty() { Ok(Vec::new()) } else { Ok(self.git.blobs(ids)?) }
    }
}

//! Which files of the workspace a value may go into unasked, by what git does with them.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use ctx_egress::is_settings_file;
use ctx_git::Git;

use super::file::text_of;

/// Folders whose files are shipped or served, whatever git does with them.
const OUTPUT_FOLDERS: &[&str] = &[
    "dist",
    "build",
    "out",
    "output",
    "target",
    "public",
    "static",
    "www",
    "bin",
    "node_modules",
    "vendor",
];
/// A folder that git ignores as a whole is mostly one that a tool writes. These are people's own.
const PRIVATE_FOLDERS: &[&str] = &[
    "secret",
    "secrets",
    "private",
    "config",
    "conf",
    "env",
    "envs",
    "local",
    "credentials",
    "instance",
];
/// Files that look like settings, and hold commands to run.
const SCRIPTS: &[&str] = &[".envrc", "package.json", "composer.json", "tasks.json"];

/// The working folder, and the repository that it is in.
pub(super) struct Workspace {
    folder: PathBuf,
    root: OnceCell<Option<PathBuf>>,
}

fn root_of(folder: &Path) -> Option<PathBuf> {
    Path::new(&Git::at(folder).text(&["rev-parse", "--show-toplevel"]).ok()?).canonicalize().ok()
}

/// Where writing to `path` would really write, with its links followed. A link to nowhere has no answer.
fn followed(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok())?;
    let mut real = existing.canonicalize().ok()?;
    real.extend(path.strip_prefix(existing).ok()?);
    Some(real)
}

impl Workspace {
    pub(super) fn at(cwd: &str) -> Self {
        Self {
            folder: Path::new(cwd).canonicalize().unwrap_or_else(|_| cwd.into()),
            root: OnceCell::new(),
        }
    }

    fn root(&self) -> Option<&Path> {
        self.root.get_or_init(|| root_of(&self.folder)).as_deref()
    }

    /// Whether `value` gains no readers by going into the file at `path`. `sources` gives the files
    /// that it may have come from. Outside a repository nothing says who reads a file.
    pub(super) fn may_hold(
        &self,
        path: &Path,
        value: &str,
        sources: impl FnOnce() -> Vec<String>,
    ) -> bool {
        let Some((root, path)) = self.root().zip(followed(path)) else { return false };
        let folder = path.ancestors().skip(1).find(|folder| folder.is_dir());
        // This also leaves out `.git`, and another repository inside this one.
        let is_own = path.starts_with(&self.folder)
            && !path.components().any(|part| part.as_os_str().eq_ignore_ascii_case(".git"))
            && folder.and_then(root_of).as_deref() == Some(root);
        is_own
            && (is_private_settings(root, &path)
                || sources()
                    .iter()
                    .flat_map(|file| self.spellings(file))
                    .any(|file| tracks(root, &file, value)))
    }

    /// The files that a tool may mean by `file`. A diff's paths start at the repository's root.
    fn spellings(&self, file: &str) -> impl Iterator<Item = PathBuf> {
        let starts = std::iter::once(self.folder.as_path()).chain(self.root());
        let file = crate::folders::expand(Path::new(file)).unwrap_or_default();
        starts.filter_map(move |start| followed(&start.join(&file)))
    }

    /// The first of `files` that holds `value`, as the user would name it.
    pub(super) fn holder(&self, files: &[String], value: &str) -> Option<String> {
        let file = files
            .iter()
            .flat_map(|file| self.spellings(file))
            .find(|file| text_of(file).contains(value))?;
        Some(file.strip_prefix(&self.folder).unwrap_or(&file).display().to_string())
    }
}

/// Whether git tracks `file`, and it holds `value`, or did when it was last staged.
fn tracks(root: &Path, file: &Path, value: &str) -> bool {
    let Ok(name) = file.strip_prefix(root) else { return false };
    let entry = format!(":0:{}", name.to_string_lossy().replace('\\', "/"));
    let staged = Git::at(root).text(&["cat-file", "blob", &entry]);
    staged.is_ok_and(|staged| staged.contains(value) || text_of(file).contains(value))
}

/// Whether `file` holds settings, git ignores it, and it is neither a script nor build output.
fn is_private_settings(root: &Path, file: &Path) -> bool {
    let Ok(inside) = file.strip_prefix(root) else { return false };
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    // A tracked file is not ignored, whatever the patterns say.
    let is_ignored = |path: &Path| {
        let input = format!("./{}", path.display());
        Git::at(root).output(&["check-ignore", "--stdin", "-z"], input.as_bytes()).is_ok()
    };
    let folders: Vec<&Path> =
        inside.ancestors().skip(1).filter(|folder| folder.parent().is_some()).collect();
    let outermost_ignored = || folders.iter().rfind(|folder| is_ignored(&folder.join("")));
    is_settings_file(&name(file))
        && !SCRIPTS.contains(&name(file).as_str())
        && !text_of(file).starts_with("#!")
        && !folders.iter().any(|folder| OUTPUT_FOLDERS.contains(&name(folder).as_str()))
        && is_ignored(inside)
        && outermost_ignored()
            .is_none_or(|folder| PRIVATE_FOLDERS.contains(&name(folder).trim_start_matches('.')))
}

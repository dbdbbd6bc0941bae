//! Decides which files of the workspace a value may be written to without consent, by whether git
//! tracks or ignores them.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use ctx_egress::{Vault, is_settings_file};
use ctx_git::Git;

use super::file::{text_of, values_of};

/// Folders whose files are shipped or served, whatever git does with them.
const OUTPUT_FOLDERS: &str = "dist build out output target bin obj coverage node_modules vendor public static assets www wwwroot htdocs _site";
/// The names of ignored folders that people maintain themselves. Any other folder that git ignores
/// as a whole is usually a tool's output.
const PRIVATE_FOLDERS: &str =
    "secret secrets private config conf env envs local credentials instance";
/// Tools write JSON, XML and YAML too, so such a file counts as settings only if its name has one
/// of these words.
const SETTINGS_WORDS: &str = "env local config conf settings appsettings application database db secret secrets \
    credentials auth keys private override vars values dev development test staging prod production";
const DATA_ENDINGS: &str = "json jsonc json5 xml yaml yml plist tfstate";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The working folder, and the repository that it is in.
pub(super) struct Workspace {
    folder: PathBuf,
    root: OnceCell<Option<PathBuf>>,
}

fn root_of(folder: &Path) -> Option<PathBuf> {
    Path::new(&Git::at(folder).text(&["rev-parse", "--show-toplevel"]).ok()?).canonicalize().ok()
}

/// Where writing to `path` would really write, with its links followed. Returns `None` for a
/// dangling link.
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

    /// Whether the value of `stand_in` gains no readers by going into the file at `path`. Outside a
    /// repository nothing says who reads a file.
    pub(super) fn may_hold(&self, path: &Path, vault: &Vault, stand_in: &str) -> bool {
        let Some((root, path)) = self.root().zip(followed(path)) else { return false };
        let folder = path.ancestors().skip(1).find(|folder| folder.is_dir());
        // Another repository inside this one has other readers.
        let is_own = path.starts_with(&self.folder)
            && !path.components().any(|part| part.as_os_str().eq_ignore_ascii_case(".git"))
            && folder.and_then(root_of).as_deref() == Some(root);
        is_own
            && (is_private_settings(root, &path)
                || self.is_from_tracked_file(root, vault, stand_in))
    }

    /// Whether git already has the value of `stand_in`, or the value was first seen in a file that
    /// git tracks. A value that was only put into a tracked file later is still private.
    fn is_from_tracked_file(&self, root: &Path, vault: &Vault, stand_in: &str) -> bool {
        let value = String::from_utf8_lossy(vault.value(stand_in).unwrap_or_default());
        let holds = |file: &Path, text: &str| {
            text.contains(&*value)
                && values_of(vault.masker(), file, text).values().any(|held| *held == value)
        };
        let mut is_first = true;
        for file in vault.origin(stand_in).files.iter().flat_map(|file| self.spellings(file)) {
            let staged = staged(root, &file);
            let is_there = holds(&file, &text_of(&file));
            if staged.is_some_and(|staged| (is_first && is_there) || holds(&file, &staged)) {
                return true;
            }
            is_first &= !is_there;
        }
        false
    }

    /// The files that a tool may mean by `file`. A diff's paths start at the repository's root.
    fn spellings(&self, file: &str) -> impl Iterator<Item = PathBuf> {
        let starts = std::iter::once(self.folder.as_path()).chain(self.root());
        let file = ctx_home::expand_tilde(Path::new(file)).unwrap_or_default();
        starts.filter_map(move |start| followed(&start.join(&file)))
    }

    /// The first of `files` that holds `value`, or the only one, as the user would name it.
    pub(super) fn holder(&self, files: &[String], value: &str) -> Option<String> {
        let mut all = files.iter().flat_map(|file| self.spellings(file)).peekable();
        let only = all.peek().filter(|_| files.len() == 1).cloned();
        let file = all.find(|file| text_of(file).contains(value)).or(only)?;
        Some(file.strip_prefix(&self.folder).unwrap_or(&file).display().to_string())
    }
}

/// The text that git has of `file`, if it tracks it.
fn staged(root: &Path, file: &Path) -> Option<String> {
    let name = file.strip_prefix(root).ok()?.to_string_lossy().replace('\\', "/");
    Git::at(root).text(&["cat-file", "blob", &format!(":0:{name}")]).ok()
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
    let is_private =
        |folder: &Path| is_among(PRIVATE_FOLDERS, name(folder).trim_start_matches('.'));
    let own = name(file);
    let is_data = own.rsplit('.').next().is_some_and(|ending| is_among(DATA_ENDINGS, ending));
    let is_named = own.split(['.', '-', '_']).any(|word| is_among(SETTINGS_WORDS, word));
    is_settings_file(&own)
        && (!is_data || is_named || folders.iter().any(|folder| is_private(folder)))
        && !text_of(file).starts_with("#!")
        && !folders.iter().any(|folder| is_among(OUTPUT_FOLDERS, &name(folder)))
        && is_ignored(inside)
        && outermost_ignored().is_none_or(|folder| is_private(folder))
}

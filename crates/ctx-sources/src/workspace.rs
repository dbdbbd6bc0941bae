//! The files under one folder, and nothing outside it.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::UNIX_EPOCH;
use std::{fs, io};

use ctx_core::{Fragment, Reason};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use ignore::WalkBuilder;
use rayon::prelude::*;

use crate::ignored::{self, Ignored};

/// A larger file is omitted as `too-large`.
pub const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_FILES: usize = 500_000;
const MAX_TEXT_BYTES: u64 = 1 << 30;

/// A folder that sources are read from.
#[derive(Debug)]
pub struct Workspace {
    /// Its real path.
    pub root: PathBuf,
    /// The name that manifests know it by: the folder's, unless that is changed.
    pub name: String,
    /// Real paths that are never read, such as the folder that the packet goes to.
    pub excluded: Vec<PathBuf>,
    /// Whether a recipe's commands may run.
    pub allows_commands: bool,
    ignored: Ignored,
    text_bytes: AtomicU64,
}

/// Sources that cannot be gathered at all.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum SourceError {
    #[error("cannot read {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{0:?} is outside the workspace, which is the recipe's folder or --root")]
    Outside(String),
    #[error(transparent)]
    Glob(#[from] globset::Error),
    #[error(
        "the sources are over the limit of 500,000 files or 1 GiB of text; name fewer, or list some in .ctxignore"
    )]
    TooMuch,
}

impl Workspace {
    /// The workspace at `folder`.
    pub fn new(folder: &Path) -> Result<Self, SourceError> {
        let root = folder
            .canonicalize()
            .map_err(|cause| SourceError::Io { path: folder.into(), cause })?;
        let name = root.file_name().unwrap_or("root".as_ref()).to_string_lossy().into();
        Ok(Self {
            root,
            name,
            excluded: Vec::new(),
            allows_commands: false,
            ignored: Ignored::default(),
            text_bytes: 0.into(),
        })
    }

    /// The files at or under `path`, less the ignored ones. A file that is named is never ignored.
    pub(crate) fn walk(&self, path: &Path) -> Result<Vec<PathBuf>, SourceError> {
        let is_inside =
            |path: &Path| path.canonicalize().is_ok_and(|real| real.starts_with(&self.root));
        if !path.is_dir() || !is_inside(path) {
            return Ok(path.symlink_metadata().is_ok().then(|| path.into()).into_iter().collect());
        }
        let excluded = self.excluded.clone();
        let mut walk = WalkBuilder::new(path);
        // The user's own global ignore file would make one tree give two packets.
        walk.hidden(false)
            .require_git(false)
            .git_global(false)
            .add_custom_ignore_filename(ignored::OWN);
        walk.parents(
            self.root.ancestors().any(|folder| folder.join(".git").exists()) || path != self.root,
        );
        walk.filter_entry(move |entry| {
            let is_history =
                [".git", ".hg", ".jj", ".svn"].iter().any(|name| entry.file_name() == *name);
            let is_output = entry.file_type().is_some_and(|kind| {
                if kind.is_dir() {
                    is_packet(entry.path())
                } else {
                    kind.is_file() && is_printed_packet(entry.path())
                }
            });
            !(is_history || is_output || excluded.iter().any(|path| path == entry.path()))
        });
        let files = walk.build().filter_map(|entry| match entry {
            Ok(entry) => {
                entry.file_type().is_some_and(|kind| !kind.is_dir()).then(|| entry.into_path())
            }
            Err(ignore::Error::WithPath { path, .. }) => Some(path),
            Err(_) => None,
        });
        let files: Vec<PathBuf> = files.take(MAX_FILES + 1).collect();
        if files.len() > MAX_FILES { Err(SourceError::TooMuch) } else { Ok(files) }
    }

    /// The files that a recipe's path, folder or glob names.
    pub(crate) fn find(&self, pattern: &str) -> Result<Vec<PathBuf>, SourceError> {
        let pattern = relative(pattern)?;
        if self.root.join(&pattern).symlink_metadata().is_ok() {
            return self.walk(&self.root.join(&pattern));
        }
        let literal = pattern.split('/').take_while(|part| !part.contains(['*', '?', '[', '{']));
        let mut files = self.walk(&self.root.join(literal.collect::<PathBuf>()))?;
        let glob = globs(std::slice::from_ref(&pattern))?;
        files.retain(|path| glob.is_match(self.name_of(path)));
        Ok(files)
    }

    /// Whether `.ctxignore` lists the file with this name.
    pub(crate) fn hides(&self, name: &str) -> bool {
        self.ignored.by(&[ignored::OWN], &self.root.join(name))
    }

    fn is_kept_back(&self, real: &Path) -> bool {
        self.excluded.iter().any(|path| real.starts_with(path))
            || self.ignored.by(ignored::ALL, real)
    }

    pub(crate) fn name_of(&self, path: &Path) -> String {
        let parts = path.strip_prefix(&self.root).unwrap_or(path).components();
        let name = |part: Component| match part.as_os_str().to_str() {
            Some(name) => name.to_owned(),
            // Escaping, unlike replacing, keeps two such names apart.
            None => part.as_os_str().as_encoded_bytes().escape_ascii().to_string(),
        };
        parts.map(name).collect::<Vec<_>>().join("/")
    }

    pub(crate) fn read_all(
        &self,
        files: impl IntoIterator<Item = PathBuf>,
    ) -> Result<Vec<Fragment>, SourceError> {
        let files: Vec<PathBuf> = files.into_iter().collect::<BTreeSet<_>>().into_iter().collect();
        refuse_early(&files)?;
        files.par_iter().map(|path| self.counted(self.read_path(path))).collect()
    }

    pub(crate) fn counted(&self, fragment: Fragment) -> Result<Fragment, SourceError> {
        let bytes = if fragment.text.is_ok() { fragment.bytes } else { 0 };
        let total = self.text_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes;
        if total > MAX_TEXT_BYTES { Err(SourceError::TooMuch) } else { Ok(fragment) }
    }

    /// The file with this name, as it is now.
    pub fn read(&self, name: &str) -> Fragment {
        self.read_path(&self.root.join(name))
    }

    fn read_path(&self, path: &Path) -> Fragment {
        let name = self.name_of(path);
        let without = |reason| Fragment::without_text(&self.name, &name, b"", reason);
        let found = path.canonicalize().and_then(|real| Ok((real.metadata()?, real)));
        let (file, real) = match found {
            Ok((file, real))
                if real.starts_with(&self.root)
                    && (real == path || !(file.is_dir() || self.is_kept_back(&real))) =>
            {
                (file, real)
            }
            Ok(_) => return without(Reason::Link),
            Err(_) if path.is_symlink() => return without(Reason::Link),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return without(Reason::Missing);
            }
            Err(_) => return without(Reason::Unreadable),
        };
        if file.len() > MAX_FILE_BYTES {
            return Fragment { bytes: file.len(), ..without(Reason::TooLarge) };
        }
        // Reading a pipe or a device may never end.
        let Some(bytes) = file.is_file().then(|| fs::read(real).ok()).flatten() else {
            return without(Reason::Unreadable);
        };
        let modified = file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Fragment {
            observed_at: modified.map(|age| age.as_secs().cast_signed()),
            ..self.fragment(&name, &bytes)
        }
    }

    pub(crate) fn fragment(&self, name: &str, bytes: &[u8]) -> Fragment {
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Fragment::without_text(&self.name, name, bytes, Reason::TooLarge);
        }
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        if text.contains('\0') {
            return Fragment::without_text(&self.name, name, bytes, Reason::Binary);
        }
        Fragment::of_text(&self.name, name, &text)
    }
}

/// An earlier packet would bring back text that has since been changed or ignored.
fn is_packet(folder: &Path) -> bool {
    folder.join("packet.md").is_file()
        && fs::read_to_string(folder.join("manifest.json"))
            .is_ok_and(|json| json.contains("vnd.ctx.manifest"))
}

/// A recipe's path with `/` and without `./`, if it stays inside the workspace.
fn relative(pattern: &str) -> Result<String, SourceError> {
    let slashed = pattern.trim().replace('\\', "/");
    let parts: Vec<&str> = slashed.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if slashed.starts_with('/') || slashed.get(1..2) == Some(":") || parts.contains(&"..") {
        return Err(SourceError::Outside(pattern.into()));
    }
    Ok(parts.join("/"))
}

/// Matches the paths that `patterns` name, and everything under them.
pub(crate) fn globs(patterns: &[String]) -> Result<GlobSet, SourceError> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let pattern = relative(pattern)?;
        for glob in if pattern.is_empty() {
            ["**".into(), pattern]
        } else {
            [format!("{pattern}/**"), pattern]
        } {
            set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
        }
    }
    Ok(set.build()?)
}

/// The same, for one that was printed and saved.
fn is_printed_packet(file: &Path) -> bool {
    let is_likely =
        ["md", "xml", "json", "txt"].iter().any(|end| file.extension() == Some(end.as_ref()));
    is_likely && ctx_packet::starts_packet(&String::from_utf8_lossy(&start_of(file, 256)))
}

/// Refuses too much text by the sizes of its files, before any of it is in memory.
fn refuse_early(files: &[PathBuf]) -> Result<(), SourceError> {
    let size = |path: &PathBuf| {
        let file =
            path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_FILE_BYTES);
        file.map_or(0, |file| file.len())
    };
    let is_text = |path: &&PathBuf| size(path) > 0 && !start_of(path, 8_192).contains(&0);
    let is_over = |total: u64| total > MAX_TEXT_BYTES;
    if is_over(files.par_iter().map(size).sum())
        && is_over(files.par_iter().filter(is_text).map(size).sum())
    {
        return Err(SourceError::TooMuch);
    }
    Ok(())
}

fn start_of(file: &Path, size: u64) -> Vec<u8> {
    let mut start = Vec::new();
    // What cannot be read is reported when it is read in full.
    let _ = fs::File::open(file).and_then(|file| file.take(size).read_to_end(&mut start));
    start
}

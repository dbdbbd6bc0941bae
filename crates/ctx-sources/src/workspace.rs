//! The files under one folder, and nothing outside it.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::UNIX_EPOCH;
use std::{fs, io};

use ctx_core::{Conversion, Fragment, Reason, read_within};
use rayon::prelude::*;

use crate::ignored::IgnoreRules;
use crate::{SourceError, notebook};

/// A larger file is omitted as `too-large`.
pub const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_TEXT_BYTES: u64 = 1 << 30;

/// A folder that sources are read from.
#[derive(Debug)]
pub struct Workspace {
    /// The folder's real path, with links resolved.
    pub root: PathBuf,
    /// The workspace's name in manifests. The default is the folder's name.
    pub name: String,
    /// Real paths that folders and globs pass over, such as the folder that the packet goes to.
    pub excluded: Vec<PathBuf>,
    /// Real paths that are not read even where they are named: ctx's own files.
    pub private: Vec<PathBuf>,
    /// Whether a recipe's commands may run.
    pub allows_commands: bool,
    pub(crate) ignored: IgnoreRules,
    text_bytes: AtomicU64,
}

impl Workspace {
    /// The workspace at `folder`.
    pub fn new(folder: &Path) -> Result<Self, SourceError> {
        let root = folder
            .canonicalize()
            .map_err(|cause| SourceError::Io { path: folder.into(), cause })?;
        let name = root.file_name().unwrap_or("root".as_ref()).to_string_lossy().into();
        Ok(Self {
            ignored: IgnoreRules::new(&root),
            root,
            name,
            private: Vec::new(),
            excluded: Vec::new(),
            allows_commands: false,
            text_bytes: 0.into(),
        })
    }

    /// Whether `path` is one of ctx's own, or is in a folder of ctx's.
    pub(crate) fn is_private(&self, path: &Path) -> bool {
        let inside = path.strip_prefix(&self.root).unwrap_or(path);
        inside.iter().any(|name| name == ".ctx")
            || self.private.iter().any(|private| path.starts_with(private))
    }

    /// Whether a link to `real` must not be followed, because `real` is excluded or ignored.
    fn is_excluded_or_ignored(&self, real: &Path) -> bool {
        self.excluded.iter().any(|path| real.starts_with(path))
            || self.ignored.is_ignored(real).unwrap_or(true)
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

    /// Adds `fragment` to the total of text that has been read, and fails if that is over the
    /// limit.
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
                    && !self.is_private(&real)
                    && (real == path || !(file.is_dir() || self.is_excluded_or_ignored(&real))) =>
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
            // The file is not read, so its size and modification time are hashed in place of its
            // bytes.
            let modified =
                file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            let read_from = Fragment::digest_of(format!("{} {modified:?}", file.len()).as_bytes());
            return Fragment { bytes: file.len(), read_from, ..without(Reason::TooLarge) };
        }
        // Reading a pipe or a device may never end.
        let Some(bytes) = file.is_file().then(|| read_within(&real, MAX_FILE_BYTES).ok()).flatten()
        else {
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
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        if text.contains('\0') {
            return Fragment::without_text(&self.name, name, bytes, Reason::Binary);
        }
        let is_notebook = Path::new(name)
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("ipynb"));
        let cells = if is_notebook { notebook::source(&text) } else { None };
        let conversion = cells
            .as_ref()
            .map(|_| Conversion::Notebook)
            .or(is_malformed.then_some(Conversion::NotUtf8));
        let fragment = Fragment::of_text(&self.name, name, cells.as_deref().unwrap_or(&text));
        let is_verbatim = fragment.text.as_ref().is_ok_and(|text| text.as_bytes() == bytes);
        let read_from = if is_verbatim { fragment.digest } else { Fragment::digest_of(bytes) };
        Fragment { read_from, conversion, ..fragment }
    }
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

pub(crate) fn start_of(file: &Path, size: u64) -> Vec<u8> {
    let mut start = Vec::new();
    // An unreadable file is reported later, when it is read in full.
    let _ = fs::File::open(file).and_then(|file| file.take(size).read_to_end(&mut start));
    start
}

//! The content of a working tree at one moment.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use bstr::ByteSlice;
use ctx_core::Digest;
use rayon::prelude::*;

use crate::{Repository, RepositoryError};

/// The digest of each file that git does not ignore. Staging and committing do not change it.
#[derive(Clone, Debug)]
pub struct Snapshot(BTreeMap<Vec<u8>, Digest>);

impl Snapshot {
    /// One digest of all names and contents.
    pub fn fingerprint(&self) -> Digest {
        let parts = self.0.iter().flat_map(|(name, digest)| [name, &b"\0"[..], digest.as_bytes()]);
        Digest::of_bytes("tree", &parts.collect::<Vec<_>>().concat())
    }

    /// The digest of the file `name`.
    pub fn get(&self, name: &str) -> Option<Digest> {
        self.0.get(name.as_bytes()).copied()
    }

    /// Adds a file.
    pub fn insert(&mut self, name: &str, digest: Digest) {
        self.0.insert(name.into(), digest);
    }

    /// Takes a file out, and returns its digest.
    pub fn remove(&mut self, name: &str) -> Option<Digest> {
        self.0.remove(name.as_bytes())
    }

    /// The names of the snapshot's files.
    pub fn names(&self) -> Vec<String> {
        self.0.keys().map(|name| name.to_str_lossy().into()).collect()
    }

    /// The first of the snapshot's files that `later` has changed or lacks. New files do not count.
    pub fn first_change(&self, later: &Self) -> Option<String> {
        let changed = self.0.iter().find(|&(name, digest)| later.0.get(name) != Some(digest));
        changed.map(|(name, _)| name.to_str_lossy().into())
    }
}

impl Repository {
    /// Reads every file. The index is not trusted, since it can be told to overlook a change.
    pub fn snapshot(&self) -> Result<Snapshot, RepositoryError> {
        self.check_readable()?;
        let arguments = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
        let listed = self.git.output(&arguments, b"")?;
        let names = listed.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        let names: BTreeSet<_> =
            names.map(|name| name.strip_suffix(b"/").unwrap_or(name)).collect();
        let names = names.into_par_iter().filter(|name| !self.is_report(&name.to_str_lossy()));
        let files = names.filter_map(|name| {
            let digest = digest(&self.root().join(name.to_path_lossy())).transpose()?;
            Some(digest.map(|digest| (name.to_vec(), digest)))
        });
        Ok(Snapshot(files.collect::<Result<_, _>>()?))
    }
}

fn digest(path: &Path) -> Result<Option<Digest>, RepositoryError> {
    if !path.is_symlink() && path.join(".git").exists() {
        return Ok(Some(Repository::containing(path)?.snapshot()?.fingerprint()));
    }
    match digest_file(path) {
        Err(gone) if matches!(gone.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        digest => digest.map_err(RepositoryError::reading(path)),
    }
}

fn digest_file(path: &Path) -> io::Result<Option<Digest>> {
    let file = path.symlink_metadata()?;
    if file.is_symlink() {
        let target = fs::read_link(path)?;
        return Ok(Some(Digest::of_bytes("link", target.as_os_str().as_encoded_bytes())));
    }
    #[cfg(unix)]
    let is_program = std::os::unix::fs::MetadataExt::mode(&file) & 0o100 != 0;
    #[cfg(not(unix))]
    let is_program = false;
    let tag = if is_program { "program" } else { "file" };
    file.is_file().then(|| Digest::of_reader(tag, File::open(path)?)).transpose()
}

//! A copy of a bundle in a folder of the user's choice, as a CI job needs to upload it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use ctx_home::FileError;

use crate::bundle::is_own_file;
use crate::run::{ARTIFACTS, LOG, MANIFEST};
use crate::{Desk, EvidenceError, Run};

/// An empty folder that a bundle can be copied to.
pub struct OutputFolder(PathBuf);

impl OutputFolder {
    /// Makes `folder`, or empties it if it holds a bundle, so that a run which breaks off leaves no
    /// older verdict there. A folder with anything else in it is refused.
    pub fn prepare(desk: &Desk, folder: &Path) -> Result<Self, EvidenceError> {
        let refused = |why: String| EvidenceError::Output { folder: folder.into(), why };
        // The code under test may have put a link there.
        if folder.is_symlink() {
            return Err(refused("it is a link".into()));
        }
        let made = fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
        let folder = made.map_err(FileError::to("create", folder))?;
        if folder.starts_with(desk.folder()) || folder == desk.repository.root() {
            return Err(refused("name a folder of its own".into()));
        }
        let names = visible_names(&folder).map_err(FileError::to("read", &folder))?;
        let has_bundle = [LOG, MANIFEST].iter().all(|own| names.iter().any(|name| name == own));
        if let Some(other) = names.iter().find(|name| !has_bundle || !is_own_file(name.as_ref())) {
            return Err(refused(format!("it holds {other}; name a new or empty folder")));
        }
        for path in names.iter().map(|name| folder.join(name)) {
            let removed =
                if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
            removed.map_err(FileError::to("delete", &path))?;
        }
        // Untracked files would make this bundle stale, and fail the next run.
        let ignore = folder.join(".gitignore");
        if desk.repository.would_be_untracked(&folder.join(MANIFEST))
            && ignore.symlink_metadata().is_err()
        {
            fs::write(&ignore, "*\n").map_err(FileError::to("write", &ignore))?;
        }
        Ok(Self(folder))
    }

    /// Copies the finished `run` into the folder, and returns the folder's path.
    pub fn fill(self, run: &Run) -> Result<PathBuf, EvidenceError> {
        let _lock = run.lock()?;
        let copy = |from: &Path, to: &Path| -> io::Result<()> {
            fs::create_dir_all(to)?;
            for name in visible_names(from)?.iter().filter(|&name| name != ARTIFACTS) {
                io::copy(
                    &mut fs::File::open(from.join(name))?,
                    &mut fs::File::create_new(to.join(name))?,
                )?;
            }
            Ok(())
        };
        copy(&run.0.join(ARTIFACTS), &self.0.join(ARTIFACTS))
            .and_then(|()| copy(&run.0, &self.0))
            .map_err(FileError::to("copy the bundle to", &self.0))?;
        Ok(self.0)
    }
}

fn visible_names(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in folder.read_dir()? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    Ok(names)
}

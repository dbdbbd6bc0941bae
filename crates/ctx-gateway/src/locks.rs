//! The two locks in a gateway's folder. The system frees a lock when its holder dies.

use std::fs::File;
use std::path::Path;

use ctx_home::FileError;

const RUNNING: &str = "running";
const LEASE: &str = "lease";

/// Says that the gateway of `folder` has its port, for as long as the file is held.
pub(crate) fn mark_running(folder: &Path) -> Result<File, FileError> {
    hold(&folder.join(RUNNING))
}

pub(crate) fn is_running_in(folder: &Path) -> bool {
    File::open(folder.join(RUNNING)).is_ok_and(|file| is_held(&file))
}

/// Keeps the gateway of `folder` from ending, for as long as the file is held.
pub(crate) fn lease(folder: &Path) -> Result<File, FileError> {
    hold(&folder.join(LEASE))
}

/// A gateway's handle on its lease file. The file stays open, so leases can still be seen after the
/// folder has been removed.
pub(crate) struct Leases(File);

impl Leases {
    pub(crate) fn open(folder: &Path) -> Result<Self, FileError> {
        let path = folder.join(LEASE);
        File::create(&path).map(Self).map_err(FileError::to("create", &path))
    }

    pub(crate) fn any(&self) -> bool {
        is_held(&self.0)
    }
}

fn hold(path: &Path) -> Result<File, FileError> {
    File::create(path)
        .and_then(|file| file.lock_shared().map(|()| file))
        .map_err(FileError::to("lock", path))
}

/// Whether another process holds a lock on `file`. Two processes that test at once can take each
/// other for the holder, so the lock must be found taken twice.
fn is_held(file: &File) -> bool {
    let is_taken = || {
        file.try_lock().and_then(|()| file.unlock().map_err(std::fs::TryLockError::Error)).is_err()
    };
    is_taken() && is_taken()
}

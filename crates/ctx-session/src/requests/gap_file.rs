//! A small file beside the log that counts the requests which a writer still has in memory.
//!
//! The writer keeps it locked, and deletes it once it has caught up. If the writer ends first, the
//! lock goes, and the next writer moves the count into the log as a gap.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use ctx_core::Format;
use tempfile::NamedTempFile;

use super::event::Gap;
use super::files::{listed, log_names};

const EXTENSION: &str = "gap";
const MAX_BYTES: u64 = 4_096;

/// A gap file that this process has locked.
#[derive(Debug)]
pub(super) struct GapFile {
    file: File,
    path: PathBuf,
}

impl GapFile {
    pub(super) fn create(folder: &Path, gap: Gap) -> io::Result<Self> {
        // The file gets its real name only once it is locked and filled.
        let mut new = NamedTempFile::with_prefix_in("waiting-", folder)?;
        new.as_file().lock()?;
        write(new.as_file_mut(), gap)?;
        let path = new.path().with_extension(EXTENSION);
        Ok(Self { file: new.persist_noclobber(&path)?, path })
    }

    pub(super) fn update(&mut self, gap: Gap) -> io::Result<()> {
        write(&mut self.file, gap)
    }

    pub(super) fn remove(self) {
        // If removal fails, the log later records a gap that never happened, which is the safe
        // mistake.
        let _ = fs::remove_file(&self.path);
    }

    /// The gap files in `folder` whose writers have ended.
    pub(super) fn abandoned(folder: &Path) -> impl Iterator<Item = (Self, Gap)> {
        listed(folder, EXTENSION).into_iter().filter_map(|path| {
            let file = File::open(&path).ok()?;
            // A writer deletes its file before unlocking it. Locking first and then checking that
            // the file exists therefore never counts a gap twice.
            let is_abandoned = file.try_lock().is_ok() && path.exists();
            let gap = is_abandoned.then(|| read(&file)).flatten()?;
            Some((Self { file, path }, gap))
        })
    }
}

/// The gaps that gap files report for `log`: requests that are not in it yet, even as a gap.
pub fn unwritten(log: &Path) -> Vec<Gap> {
    let folder = log.parent().filter(|folder| folder.is_dir()).unwrap_or(Path::new("."));
    let gaps =
        listed(folder, EXTENSION).into_iter().filter_map(|path| read(&File::open(path).ok()?));
    gaps.filter(|gap| log_names(gap.from, gap.to).iter().any(|name| log.ends_with(name))).collect()
}

fn write(file: &mut File, gap: Gap) -> io::Result<()> {
    // Always one write of the same length, so that neither a reader nor a kill sees half a record.
    file.rewind()?;
    file.write_all(format!("{:127}\n", serde_json::to_string(&gap.to_stored())?).as_bytes())
}

fn read(file: &File) -> Option<Gap> {
    Gap::from_stored(serde_json::from_reader(io::BufReader::new(file.take(MAX_BYTES))).ok()?).ok()
}

//! Clears old data. An item is removed only after several daily sweeps have found it expired; see
//! [`Store::note_sweep`].

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ctx_home::Home;
use ctx_session::requests;
use ctx_store::{Listed, Store, StoreError};
use walkdir::WalkDir;

use crate::clock::{DAY, now};
use crate::folders::RUNS;
use crate::locks::is_running_in;

const MAX_UNUSED_MS: i64 = 30 * DAY;
const REQUEST_LOG_DAYS: i64 = 400;

pub(crate) fn sweep(home: &Home) {
    if sweep_at(home, now()).is_err() {
        tracing::warn!("could not clear old data");
    }
}

/// Sweeps as at the time `now`, unless there has been a sweep in the day before.
fn sweep_at(home: &Home, now: i64) -> Result<(), StoreError> {
    let store = Store::at(home);
    if !store.is_sweep_due(now)? {
        return Ok(());
    }
    let mut conversations = expired_conversations(store.conversations()?, now);
    let paths = expired_files(home, now);
    let name_of = |path: &PathBuf| path.display().to_string();
    let expired = conversations.iter().cloned().chain(paths.iter().map(name_of)).collect();
    let due = store.note_sweep(now, expired)?;
    for path in paths.iter().filter(|path| due.contains(&name_of(path))) {
        // What cannot be removed is found again by the next sweep.
        let _ = remove(path);
        store.forget_log(&requests::name_of_log(path))?;
    }
    if paths.iter().any(|path| due.contains(&name_of(path))) {
        store.forget_figures_before(now - REQUEST_LOG_DAYS * DAY)?;
    }
    conversations.retain(|name| due.contains(name));
    store.remove_conversations(&conversations)
}

/// The names of the conversations that have not been used for 30 days, and whose host has no log of
/// them any more.
fn expired_conversations(conversations: Vec<Listed>, now: i64) -> Vec<String> {
    let mut logs_by_folder = BTreeMap::new();
    let is_expired = |conversation: &Listed| {
        let session = conversation.name.split('.').nth(1).unwrap_or_default();
        let may_hold_it = |folder: &PathBuf| {
            let logs = logs_by_folder.entry(folder.clone()).or_insert_with(|| names_in(folder));
            logs.as_ref().is_none_or(|logs| logs.iter().any(|name| name.contains(session)))
        };
        conversation.used_at < now - MAX_UNUSED_MS
            && conversation
                .header
                .as_ref()
                .is_some_and(|header| !header.log_folders.iter().any(may_hold_it))
    };
    conversations.into_iter().filter(is_expired).map(|conversation| conversation.name).collect()
}

/// The unused folders of gateways that have ended, and the request logs of over 400 days ago.
fn expired_files(home: &Home, now: i64) -> Vec<PathBuf> {
    let is_unused = |path: &PathBuf| {
        let modified = fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
        let modified = modified.and_then(|time| jiff::Timestamp::try_from(time).ok());
        modified.is_some_and(|time| time.as_millisecond() < now - MAX_UNUSED_MS)
    };
    let runs =
        home.data_path(RUNS).read_dir().into_iter().flatten().flatten().map(|run| run.path());
    let ended = runs.filter(|run| is_unused(run) && !is_running_in(run));
    ended.chain(requests::files_before(home, now - REQUEST_LOG_DAYS * DAY)).collect()
}

/// The names of the files under `folder`, unless some of it cannot be read.
fn names_in(folder: &Path) -> Option<Vec<String>> {
    if folder.read_dir().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        return Some(Vec::new());
    }
    let files = WalkDir::new(folder).follow_links(true).into_iter();
    files.map(|file| Some(file.ok()?.file_name().to_string_lossy().into())).collect()
}

/// Removes a file, or a folder with all that is in it.
pub(crate) fn remove(path: &Path) -> std::io::Result<()> {
    if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}

#[cfg(test)]
mod tests {
    use ctx_store::{Entry, Header, Journal};

    use super::*;
    use crate::locks::mark_running;

    /// A home with two conversations, two runs and an old request log.
    fn home_in(folder: &Path) -> (Home, [PathBuf; 3]) {
        let home = Home::at(folder);
        let logs = home.data_folder("logs").unwrap();
        fs::write(logs.join("rollout-resumable.jsonl"), "").unwrap();
        for name in ["codex.resumable", "codex.gone"] {
            let header = Header { log_folders: vec![logs.clone()], ..Header::default() };
            Journal::open_or_new(&Store::at(&home), name, header)
                .commit(&[Entry::Compacted])
                .unwrap();
        }
        let run = |name| home.data_folder(&format!("{RUNS}/{name}")).unwrap();
        let log = home.data_folder("requests").unwrap().join("2020-01.jsonl");
        fs::write(&log, "").unwrap();
        let paths = [run("live"), run("ended"), log];
        (home, paths)
    }

    /// Whether each conversation and each path is still there.
    fn left(home: &Home, paths: &[PathBuf]) -> Vec<bool> {
        let is_stored = |name| Journal::open(&Store::at(home), name).unwrap().is_some();
        let conversations = ["codex.resumable", "codex.gone"].map(is_stored);
        conversations.into_iter().chain(paths.iter().map(|path| path.exists())).collect()
    }

    #[test]
    fn what_nothing_needs_goes_at_the_sweep_of_the_seventh_day() {
        let folder = tempfile::tempdir().unwrap();
        let (home, paths) = home_in(folder.path());
        let _running = mark_running(&paths[0]).unwrap();
        let start = now() + 2 * MAX_UNUSED_MS;
        for half_days in 0..12 {
            sweep_at(&home, start + half_days * DAY / 2).unwrap();
        }
        assert_eq!(left(&home, &paths), [true; 5]);
        sweep_at(&home, start + 6 * DAY).unwrap();
        assert_eq!(left(&home, &paths), [true, false, true, false, false]);
    }

    #[test]
    fn what_has_been_used_lately_stays() {
        let folder = tempfile::tempdir().unwrap();
        let (home, paths) = home_in(folder.path());
        for day in 0..20 {
            sweep_at(&home, now() + day * DAY).unwrap();
        }
        assert_eq!(left(&home, &paths), [true, true, true, true, false]);
    }

    #[test]
    fn a_clock_that_jumps_back_and_forth_by_years_removes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (home, paths) = home_in(folder.path());
        for jump in 0..20 {
            sweep_at(&home, now() + (jump % 2) * 3_650 * DAY).unwrap();
        }
        assert_eq!(left(&home, &paths), [true; 5]);
    }
}

//! Clears old data.
//!
//! A wrong clock makes everything look old, so age alone removes nothing. A file goes only once
//! the sweeps of seven different days have each found it expired.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ctx_core::Format;
use ctx_home::{Home, write_private};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::forks::HISTORIES;
use super::journal::threads;
use super::lines::lines;
use super::locks::is_running_in;
use super::{GATEWAY, RUNS};
use crate::clock::{DAY, now};

const UNUSED: Duration = Duration::from_hours(30 * 24);
const REQUEST_LOG_DAYS: i64 = 400;
const SWEEPS_BEFORE_REMOVAL: u32 = 7;

/// What the latest sweep found.
#[derive(Default, Serialize, Deserialize)]
struct Sweep {
    /// When it ran, in Unix milliseconds.
    at: i64,
    /// Each expired file or folder, and how many sweeps in a row have found it so.
    expired: BTreeMap<PathBuf, u32>,
}

impl Format for Sweep {
    const NAME: &'static str = "record of the last sweep";
    const VERSION: u64 = 1;
}

pub(crate) fn sweep(home: &Home) {
    sweep_at(home, now());
}

/// It does nothing if it has run in the day before `now`.
fn sweep_at(home: &Home, now: i64) {
    let record = home.data_path(GATEWAY).join("swept");
    let stored = serde_json::from_slice(&fs::read(&record).unwrap_or_default());
    let last = Sweep::from_stored(stored.unwrap_or_default()).unwrap_or_default();
    if (last.at..last.at + DAY).contains(&now) {
        return;
    }
    let has_clock_gone_back = now < last.at;
    let mut next = Sweep { at: now, expired: BTreeMap::new() };
    for path in expired(home, now) {
        let earlier = last.expired.get(&path).filter(|_| !has_clock_gone_back);
        let count = earlier.unwrap_or(&0) + 1;
        if count < SWEEPS_BEFORE_REMOVAL || remove(&path).is_err() {
            next.expired.insert(path, count);
        }
    }
    // Without the record, the count starts again.
    if let Ok(json) = serde_json::to_vec(&next.to_stored()) {
        let _ = write_private(&record, &json);
    }
}

/// The conversations that have not been used for 30 days and whose host has no log of them any
/// more, what gateways that have ended have left, and the request logs of over 400 days ago.
fn expired(home: &Home, now: i64) -> Vec<PathBuf> {
    let (mut expired, mut kept) = (Vec::new(), BTreeSet::new());
    let mut logs = BTreeMap::new();
    for thread in threads(home) {
        let session = thread.name.split('.').nth(1).unwrap_or_default();
        let may_hold_it = |folder: PathBuf| {
            let names = logs.entry(folder).or_insert_with_key(|folder| names_in(folder));
            names.as_ref().is_none_or(|names| names.iter().any(|name| name.contains(session)))
        };
        let is_wanted = !is_unused(&thread.path)
            || thread.header().is_none_or(|header| header.log_folders.into_iter().any(may_hold_it));
        if is_wanted {
            kept.insert(thread.name);
        } else {
            expired.push(thread.path);
        }
    }
    let names_a_thread = |path: &Path| lines(path).iter().any(|name| kept.contains(name));
    expired.extend(unused_in(&home.data_path(HISTORIES)).filter(|path| !names_a_thread(path)));
    expired.extend(unused_in(&home.data_path(RUNS)).filter(|run| !is_running_in(run)));
    expired.extend(ctx_session::requests::files_before(home, now - REQUEST_LOG_DAYS * DAY));
    expired
}

/// The names of the files under `folder`, unless some of it cannot be read.
fn names_in(folder: &Path) -> Option<Vec<String>> {
    if folder.read_dir().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        return Some(Vec::new());
    }
    let files = WalkDir::new(folder).follow_links(true).into_iter();
    files.map(|file| Some(file.ok()?.file_name().to_string_lossy().into())).collect()
}

fn unused_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let files = folder.read_dir().into_iter().flatten().flatten();
    files.map(|file| file.path()).filter(|path| is_unused(path))
}

fn is_unused(path: &Path) -> bool {
    let modified = fs::metadata(path).and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > UNUSED))
}

/// Removes a file, or a folder with all that is in it.
pub(crate) fn remove(path: &Path) -> std::io::Result<()> {
    if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::time::SystemTime;

    use super::*;
    use crate::agent::Agent;
    use crate::store::{Header, Journal, mark_running};

    /// A home in which three conversations, two runs and a request log look old, and one does not.
    fn old_home(folder: &Path) -> (Home, [PathBuf; 6]) {
        let home = Home::at(folder);
        let logs = home.data_folder("logs").unwrap();
        fs::write(logs.join("rollout-resumable.jsonl"), "").unwrap();
        for id in ["resumable", "gone", "recent"] {
            let (cwd, log_folders) = (String::new(), vec![logs.clone()]);
            let header = Header { agent: Agent::Codex, cwd, parent: None, log_folders };
            Journal::new(&home, &format!("codex.{id}"), header).save().unwrap();
        }
        let journal = |id| home.data_path(&format!("conversations/codex.{id}.jsonl"));
        let run = |name| home.data_folder(&format!("{RUNS}/{name}")).unwrap();
        let log = home.data_folder("requests").unwrap().join("2020-01.jsonl");
        fs::write(&log, "").unwrap();
        let paths = [
            journal("recent"),
            journal("resumable"),
            run("live"),
            journal("gone"),
            run("ended"),
            log,
        ];
        (home, paths)
    }

    fn make_old(paths: &[PathBuf]) {
        for path in paths {
            File::open(path).unwrap().set_modified(SystemTime::now() - 2 * UNUSED).unwrap();
        }
    }

    #[test]
    fn what_nothing_needs_goes_at_the_sweep_of_the_seventh_day() {
        let folder = tempfile::tempdir().unwrap();
        let (home, paths) = old_home(folder.path());
        let _running = mark_running(&paths[2]).unwrap();
        make_old(&paths[1..]);
        let start = now();
        for half_days in 0..12 {
            sweep_at(&home, start + half_days * DAY / 2);
        }
        assert!(paths.iter().all(|path| path.exists()));
        sweep_at(&home, start + 6 * DAY);
        assert_eq!(paths.map(|path| path.exists()), [true, true, true, false, false, false]);
    }

    #[test]
    fn a_clock_that_jumps_back_and_forth_by_years_removes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let (home, paths) = old_home(folder.path());
        make_old(&paths);
        for jump in 0..20 {
            sweep_at(&home, now() + (jump % 2) * 3_650 * DAY);
        }
        assert!(paths.iter().all(|path| path.exists()));
    }
}

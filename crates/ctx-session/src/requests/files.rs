//! Where the request logs are. There is one for each month, so old ones can simply be deleted.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ctx_home::Home;

pub(super) const FOLDER: &str = "requests";

/// The name of the log for the month of `at`.
pub(super) fn log_name(at: i64) -> String {
    jiff::Timestamp::from_millisecond(at).unwrap_or_default().strftime("%Y-%m.jsonl").to_string()
}

/// The names of the logs for the months from `from` to `to`.
pub(super) fn log_names(from: i64, to: i64) -> BTreeSet<String> {
    const SHORTEST_MONTH_MS: usize = 28 * 24 * 3_600_000;
    const MOST_MONTHS: usize = 120;
    (from..to).step_by(SHORTEST_MONTH_MS).take(MOST_MONTHS).chain([to]).map(log_name).collect()
}

/// The name under which the store knows the log at `path`.
pub fn name_of_log(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// The files in `folder` whose names end in `extension`, in order.
pub(super) fn listed(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<_> =
        paths.filter(|path| path.extension() == Some(extension.as_ref())).collect();
    paths.sort();
    paths
}

/// The latest month's log, if there is any.
pub fn latest(home: &Home) -> Option<PathBuf> {
    listed(&home.data_path(FOLDER), "jsonl").pop()
}

/// The logs from the month of the time `from` on.
pub fn logs_since(home: &Home, from: i64) -> Vec<PathBuf> {
    let mut logs = listed(&home.data_path(FOLDER), "jsonl");
    logs.retain(|log| is_log_name(&name_of_log(log)) && name_of_log(log) >= log_name(from));
    logs
}

/// The logs of the months before that of `at`, and the files that belong to them.
pub fn files_before(home: &Home, at: i64) -> Vec<PathBuf> {
    let month = |name: &str| name.get(..7).filter(|_| is_log_name(name)).map(String::from);
    let first = month(&log_name(at));
    let files = home.data_path(FOLDER).read_dir().into_iter().flatten().flatten();
    files
        .filter(|file| {
            month(&file.file_name().to_string_lossy()).is_some_and(|own| Some(own) < first)
        })
        .map(|file| file.path())
        .collect()
}

fn is_log_name(name: &str) -> bool {
    let (month, rest) = name.split_once('.').unwrap_or_default();
    rest.starts_with("jsonl") && format!("{month}-01").parse::<jiff::civil::Date>().is_ok()
}

//! Lists the files that the check looks at.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use ctx_git::Git;

use super::{CheckError, cargo};
use crate::paths;

const MAX_FILES: usize = 500_000;

/// The files under `root` that are neither ignored nor tests, keyed by their paths from `project`.
pub(super) fn files(project: &Path, root: &Path) -> Result<BTreeMap<String, PathBuf>, CheckError> {
    let shown = paths::within(project, root).unwrap_or_default();
    root.read_dir()
        .map_err(|cause| CheckError::unreadable(&format!("the root {shown}"), &cause))?;
    let mut walk = ignore::WalkBuilder::new(root);
    walk.git_global(false)
        .ignore(false)
        .filter_entry(|entry| entry.depth() == 0 || !is_skipped(entry.path()));
    let mut found = Vec::new();
    for entry in walk.build() {
        let entry = entry.map_err(|cause| CheckError::unreadable(&shown, &cause))?;
        if entry.file_type().is_some_and(|kind| kind.is_file()) {
            found.push(entry.into_path());
        }
        if found.len() > MAX_FILES {
            return Err(CheckError::unreadable(&shown, &"it is over the limit of 500,000 files"));
        }
    }
    // Git's ignore rules do not apply to tracked files, so those are added back. Outside a
    // repository the command fails, and adds nothing.
    let tracked =
        Git::at(root).text(&["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]);
    // Judging a `dist` reads all of it, so each path is judged only once.
    let mut judged = HashMap::new();
    let mut is_known_skipped =
        |path: &Path| *judged.entry(path.to_owned()).or_insert_with(|| is_skipped(path));
    for name in tracked.unwrap_or_default().split('\0') {
        let path = root.join(name);
        let mut way = path.ancestors().take_while(|&above| above != root);
        if path.is_file() && !way.any(&mut is_known_skipped) {
            found.push(path);
        }
    }
    let is_left_out = |path: &Path| paths::within(root, path).is_some_and(|name| is_test(&name));
    found.retain(|path| !is_left_out(path) || path.ends_with(cargo::MANIFEST));
    Ok(found.into_iter().filter_map(|path| Some((paths::within(project, &path)?, path))).collect())
}

fn is_skipped(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let is_built = name == b"dist" && !holds_sources(path);
    is_built || name == b"node_modules" || name.starts_with(b".")
}

/// Whether a file under `folder` is of a kind that no build puts into `dist`. The folder is then
/// written by hand.
fn holds_sources(folder: &Path) -> bool {
    const ENDINGS: [&str; 7] = [".go", ".rs", ".py", ".ts", ".tsx", ".mts", ".cts"];
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).filter_entry(|entry| entry.file_name() != "node_modules");
    walk.build().flatten().any(|entry| {
        let name = entry.file_name().to_string_lossy();
        let is_source = ENDINGS.iter().any(|end| name.ends_with(end));
        name == cargo::MANIFEST || (is_source && !name.contains(".d.") && !is_test(&name))
    })
}

/// In Go and Rust, a name such as `api_spec.go` is ordinary code.
fn is_test(name: &str) -> bool {
    let ordinary = name.strip_suffix("_spec.go").or_else(|| name.strip_suffix("_spec.rs"));
    paths::is_test(ordinary.unwrap_or(name))
}

//! Which threads have a history, by its first call or its summary. A fork finds its parent by this.

use std::path::PathBuf;

use ctx_core::Digest;
use ctx_home::Home;

use super::lines::{add_line, lines};

pub(super) const HISTORIES: &str = "gateway/histories";

pub(crate) fn note_history(home: &Home, mark: &str, thread: &str) {
    if threads_with_history(home, mark).last().is_none_or(|last| last != thread) {
        add_line(&path_of(home, mark), thread);
    }
}

/// The oldest comes first.
pub(crate) fn threads_with_history(home: &Home, mark: &str) -> Vec<String> {
    lines(&path_of(home, mark))
}

fn path_of(home: &Home, mark: &str) -> PathBuf {
    home.data_path(HISTORIES).join(&Digest::of_bytes("sign", mark.as_bytes()).to_string()[..32])
}

//! What ctx needs to know of Codex: its tools and its folders.

use std::path::PathBuf;

use ctx_home::path_from_env;
use ctx_prune::{Profile, RECALL_TOOL};

pub(super) const LOG_FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];

pub(crate) fn profile() -> Profile {
    Profile {
        recall_tool: RECALL_TOOL.into(),
        // A command can still be running when its result comes, so none is ever called a success.
        shells_that_flag_failure: Vec::new(),
        // A patch quotes the lines that it changes, so the model need not have seen the file.
        edit_tools: Vec::new(),
        guidance_tools: vec!["request_user_input".into()],
        replaceable_notes: ["<collaboration_mode>", "<permissions instructions>"]
            .map(String::from)
            .into(),
        silent_read_limit: None,
        left_by_compaction: 10_000,
    }
}

/// Codex's configuration folder: `CODEX_HOME`, or `~/.codex`.
pub fn config_folder() -> Option<PathBuf> {
    path_from_env("CODEX_HOME").or_else(|| Some(std::env::home_dir()?.join(".codex")))
}

pub(crate) fn log_folders() -> Vec<PathBuf> {
    config_folder().iter().flat_map(|home| LOG_FOLDERS.map(|name| home.join(name))).collect()
}

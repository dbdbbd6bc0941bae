//! What ctx needs to know of Claude Code: its tools and its folders.

use std::path::PathBuf;

use ctx_home::path_from_env;
use ctx_prune::Profile;

/// The recall tool's name in Claude Code, which prefixes a plugin's tool with the names of the
/// plugin and the server.
pub(super) const RECALL_TOOL: &str = "mcp__plugin_ctx_ctx__ctx_recall";

pub(crate) fn profile() -> Profile {
    Profile {
        recall_tool: RECALL_TOOL.into(),
        shells_that_flag_failure: vec!["Bash".into()],
        edit_tools: ["Edit", "MultiEdit"].map(String::from).into(),
        // These tools keep Claude Code's to-do list.
        guidance_tools: ["TaskCreate", "TaskUpdate", "TaskList", "TaskGet"]
            .map(String::from)
            .into(),
        replaceable_notes: [
            "The task tools haven't been used recently",
            "The TodoWrite tool hasn't been used recently",
            "The user hasn't heard from you in a while",
            "Plan mode still active",
        ]
        .map(String::from)
        .into(),
        // Older versions stop at 2,000 lines, and newer ones at 25,000 tokens.
        silent_read_limit: Some((2_000, 50_000)),
        left_by_compaction: 15_000,
    }
}

/// Claude Code's configuration folder: `CLAUDE_CONFIG_DIR`, or `~/.claude`.
pub fn config_folder() -> Option<PathBuf> {
    path_from_env("CLAUDE_CONFIG_DIR").or_else(|| Some(std::env::home_dir()?.join(".claude")))
}

/// `projects` in `CLAUDE_CONFIG_DIR`, or else in both places that have been its default.
pub(crate) fn log_folders() -> Vec<PathBuf> {
    let defaults = || {
        let homes = std::env::home_dir().into_iter();
        homes.flat_map(|home| [home.join(".claude"), home.join(".config/claude")]).collect()
    };
    let folders = path_from_env("CLAUDE_CONFIG_DIR").map_or_else(defaults, |folder| vec![folder]);
    folders.iter().map(|folder| folder.join("projects")).collect()
}

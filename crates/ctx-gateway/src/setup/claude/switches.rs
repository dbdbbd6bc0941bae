//! Finds out which of ctx's variables in Claude Code were set by the user.
//!
//! A repository's settings can set any variable, and a background session has those of whichever
//! terminal started the background service. Neither may switch masking off or give out a value.

use std::path::Path;

use ctx_git::Git;
use ctx_home::Home;

use super::environment::settings_at;

const SHARED_SETTINGS: &str = ".claude/settings.json";
const LOCAL_SETTINGS: &str = ".claude/settings.local.json";
/// Claude Code sets this in a background session.
const JOB_FOLDER: &str = "CLAUDE_JOB_DIR";
/// These variables can only make requests longer, so a repository may set them.
const HARMLESS: [&str; 2] = ["CTX_PRUNE", "CTX_FOLD"];

pub(crate) struct Switches {
    /// The home with only the user's own variables.
    pub(crate) home: Home,
    /// The names of the variables that someone else has set.
    pub(crate) ignored: Vec<String>,
    /// What is ignored, in words for the user.
    pub(crate) notice: Option<String>,
}

impl Switches {
    /// Sorts the variables of a hook whose `home` has Claude Code's environment, in the project at
    /// `root`.
    pub(crate) fn of(home: &Home, root: &Path) -> Self {
        let user_settings = ctx_logs::claude_folder().map(|folder| folder.join("settings.json"));
        let is_background = home.environment().get(JOB_FOLDER).is_some();
        let is_foreign = |&(name, value): &(&str, &str)| {
            let is_from_service = is_background && home.switches().any(|(own, _)| own == name);
            let is_local = sets(&root.join(LOCAL_SETTINGS), name, value);
            let is_committed = is_local && is_tracked(root, LOCAL_SETTINGS);
            let is_from_repository = !HARMLESS.contains(&name)
                && (is_committed || sets(&root.join(SHARED_SETTINGS), name, value));
            let is_users = (is_local && !is_committed)
                || user_settings.as_ref().is_some_and(|file| sets(file, name, value));
            (is_from_service || is_from_repository) && !is_users
        };
        let ignored: Vec<&str> =
            home.overrides().filter(is_foreign).map(|(name, _)| name).collect();
        let cause = if is_background {
            "a background session does not get its variables from you"
        } else {
            "this repository's settings set it"
        };
        let notice = format!(
            "{} is ignored, since {cause}. If you want it, set it under `env` in your own settings.json, or in an uncommitted {LOCAL_SETTINGS}.",
            ignored.join(" and ")
        );
        Self {
            home: home.without(&ignored),
            notice: (!ignored.is_empty()).then_some(notice),
            ignored: ignored.into_iter().map(String::from).collect(),
        }
    }

    /// Whether the repository has chosen ctx's folder, which then lacks the user's settings.
    pub(crate) fn has_foreign_folder(&self) -> bool {
        self.home.environment().get("CTX_HOME").is_some()
            && self.home.variable("CTX_HOME").is_none()
    }
}

fn is_tracked(root: &Path, file: &str) -> bool {
    Git::at(root).text(&["ls-files", "--", file]).is_ok_and(|listed| !listed.trim().is_empty())
}

fn sets(file: &Path, name: &str, value: &str) -> bool {
    let settings = settings_at(file).ok().flatten().unwrap_or_default();
    let set = settings.get("env").and_then(|variables| variables.get(name));
    set.is_some_and(|set| {
        set.as_str().map_or_else(|| set.to_string(), String::from).trim() == value
    })
}

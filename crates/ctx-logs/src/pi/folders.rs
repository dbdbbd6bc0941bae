//! Where Pi keeps its files, according to the rules that Pi itself follows.

use std::env;
use std::path::{Path, PathBuf};

use ctx_core::{MAX_STATE_BYTES, read_within};
use ctx_home::{expand_tilde, path_from_env};
use serde_json::Value;

/// Pi's configuration folder: `PI_CODING_AGENT_DIR`, or `~/.pi/agent`.
pub fn agent_folder() -> Option<PathBuf> {
    path_from_env("PI_CODING_AGENT_DIR")
        .or_else(|| Some(env::home_dir()?.join(".pi").join("agent")))
}

/// Pi's logs: `PI_CODING_AGENT_SESSION_DIR`, the `sessionDir` setting of the project or the user,
/// or `sessions` in the [`agent_folder`].
pub fn session_folder() -> Option<PathBuf> {
    path_from_env("PI_CODING_AGENT_SESSION_DIR")
        .or_else(|| session_setting(Path::new(".pi")))
        .or_else(|| session_setting(&agent_folder()?))
        .or_else(|| Some(agent_folder()?.join("sessions")))
}

/// Pi's own settings in `folder`, if it has any that can be read.
pub fn settings_in(folder: &Path) -> Option<Value> {
    let bytes = read_within(&folder.join("settings.json"), MAX_STATE_BYTES).ok()?;
    serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).ok()
}

fn session_setting(folder: &Path) -> Option<PathBuf> {
    expand_tilde(Path::new(settings_in(folder)?["sessionDir"].as_str()?))
}

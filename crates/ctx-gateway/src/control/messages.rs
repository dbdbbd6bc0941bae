//! The messages between a hook and its gateway. Both ends are the same program, so the messages
//! need no version.

use std::path::PathBuf;

use ctx_home::Home;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The header that holds the address's key for hooks.
pub(crate) const HOOK_KEY: &str = "x-ctx-hook-key";
pub(crate) const REPORT_PATH: &str = "/report";
pub(crate) const LISTEN_PATH: &str = "/listen";
pub(crate) const RECALL_PATH: &str = "/recall";
/// A message to this path holds the id of a check. The answer says whether the hook has reported
/// that check.
pub(crate) const CHECKED_PATH: &str = "/checked";

/// One run of a hook.
#[derive(Serialize, Deserialize)]
pub(crate) struct Report {
    /// The host's folders, switches and environment.
    pub(crate) home: Home,
    pub(crate) thread: String,
    pub(crate) main_thread: String,
    /// The thread's working folder.
    pub(crate) folder: String,
    /// Other folders whose projects apply, such as the one that the shell has moved to.
    pub(crate) other_folders: Vec<PathBuf>,
    /// Codex's id for the turn.
    pub(crate) turn: Option<String>,
    /// Codex's process, if it has been found.
    pub(crate) process: Option<u32>,
    /// Codex's process shows notices only when they come from its recall server.
    pub(crate) is_headless: bool,
    /// Codex keeps no log of the thread.
    pub(crate) is_unrecorded: bool,
    /// What the hook has to tell the user. It is shown once.
    pub(crate) notice: Option<String>,
    /// The id of the gateway's check of the hook, if the call is one.
    pub(crate) check: Option<String>,
    pub(crate) occasion: Occasion,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Occasion {
    /// The session has started, and has nowhere to show a notice yet.
    Start,
    /// The user has sent a prompt.
    Prompt,
    /// The user has typed one of ctx's own commands as a prompt.
    Command,
    /// The thread is about to make a request, or is making it.
    Request,
    /// A tool is about to run. `arguments` are left out if they hold no marker of ctx's.
    Call {
        tool: String,
        arguments: Option<Value>,
        granted: Vec<String>,
    },
    /// The user has said that the values of these stand-ins are not secrets.
    NotSecret(Vec<String>),
    TurnEnd,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub(crate) notices: Vec<String>,
    /// Lines that only a user who is watching needs. A gateway from before an upgrade gives none.
    #[serde(default)]
    pub(crate) news: Vec<String>,
    pub(crate) ruling: Ruling,
    /// For a command: the turn that it was typed in has made a request.
    #[serde(default)]
    pub(crate) is_in_mid_turn: bool,
}

/// What becomes of the call or the prompt.
#[derive(Default, Serialize, Deserialize)]
pub(crate) enum Ruling {
    #[default]
    Pass,
    /// The call runs with these arguments.
    Restore(Value),
    Ask(Dialog),
    /// The call or the prompt does not go ahead, for this reason.
    Deny(String),
}

/// A question for the user, before a call may have a real value.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Dialog {
    pub(crate) text: String,
    /// What the grants cover, such as `any Bash command`.
    pub(crate) scope: String,
    pub(crate) grants: Vec<String>,
    pub(crate) stand_ins: Vec<String>,
    /// What the model is told if the user does not agree.
    pub(crate) refusal: String,
    /// What the user is told where they cannot be asked.
    pub(crate) unattended: String,
}

/// A recall server's request for the notices of its host. The answer is a list of them.
#[derive(Serialize, Deserialize)]
pub(crate) struct Listen {
    pub(crate) host: u32,
}

/// A call of the recall tool. The answer is the recalled text or an error, or `None` if the gateway
/// does not have the thread in memory.
#[derive(Serialize, Deserialize)]
pub(crate) struct Recall {
    pub(crate) thread: String,
    pub(crate) arguments: Value,
}

impl Report {
    /// The folder that the thread's next command starts in.
    pub(crate) fn shell_folder(&self) -> std::borrow::Cow<'_, str> {
        self.other_folders
            .first()
            .map_or(self.folder.as_str().into(), |shell| shell.to_string_lossy())
    }
}

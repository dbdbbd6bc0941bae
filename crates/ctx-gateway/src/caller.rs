//! Reads from a request's headers which thread has sent it, and for what purpose.

use axum::http::{HeaderMap, HeaderValue, header};
use ctx_core::Digest;
use ctx_session::thread::Purpose;
use serde_json::Value;

use crate::agent::Agent;

/// Codex describes each turn in this header, with the names of folders and git remotes.
pub(crate) const TURN_METADATA: &str = "x-codex-turn-metadata";

#[derive(Clone, Debug)]
pub(crate) struct Caller {
    /// The name of the request's thread.
    pub(crate) thread: String,
    /// The session's main thread. It differs from `thread` only for a subagent.
    pub(crate) main_thread: String,
    pub(crate) purpose: Purpose,
    /// In Codex, the ids of the request's own turn and of the turn that the user began.
    pub(crate) turns: Vec<String>,
    /// In Codex, the repository that the request was made in.
    pub(crate) folder: Option<String>,
    /// Codex marks the request as a subagent's. The session id cannot tell that, since a fork in
    /// another process can have its parent's session too.
    pub(crate) is_subagent: bool,
    /// The host makes the request by itself, as for a title or a memory, and may run no hook for
    /// it.
    pub(crate) is_hosts_own: bool,
}

impl Caller {
    pub(crate) fn of(agent: Agent, path: &str, headers: &HeaderMap) -> Self {
        let header = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
        let metadata =
            header(TURN_METADATA).and_then(|json| json.parse::<Value>().ok()).unwrap_or_default();
        let (session, own, class) = match agent {
            Agent::Claude => {
                let class = header("x-claude-code-request-class");
                (header("x-claude-code-session-id"), header("x-claude-code-agent-id"), class)
            }
            Agent::Codex => {
                let is_title = metadata["thread_source"] == "thread_title";
                let class =
                    if is_title { Some("title") } else { metadata["request_kind"].as_str() };
                (header("session-id").or(header("session_id")), header("thread-id"), class)
            }
        };
        let purpose = match (path.rsplit('/').next(), class) {
            _ if session.or(own).is_none() => Purpose::Aside,
            (
                Some("messages" | "responses"),
                None | Some("main" | "subagent" | "workflow" | "turn"),
            ) => Purpose::Turn,
            (Some("messages" | "responses"), Some("compaction")) | (Some("compact"), _) => {
                Purpose::Compaction
            }
            _ => Purpose::Aside,
        };
        let turns = ["turn_id", "root_turn_id"]
            .iter()
            .filter_map(|key| metadata[key].as_str())
            .map(String::from)
            .collect();
        let folder =
            metadata["workspaces"].as_object().and_then(|folders| folders.keys().next().cloned());
        let session = session.or(own).unwrap_or("unnamed");
        let thread = thread_name(agent, session, own);
        let main_thread = thread_name(agent, session, None);
        let source = metadata["thread_source"].as_str().unwrap_or_default();
        let is_hosts_own = purpose == Purpose::Aside || source.starts_with("memory");
        let is_subagent = header("x-openai-subagent").is_some();
        Self { thread, main_thread, purpose, turns, folder, is_subagent, is_hosts_own }
    }
}

/// Whether a request is from a program that has only inherited the base URL, such as a script that
/// Claude Code has run. Any one sign of the host is enough to have a request screened.
pub(crate) fn is_from_another_program(agent: Agent, headers: &HeaderMap) -> bool {
    let names_claude = |value: &HeaderValue| value.as_bytes().starts_with(b"claude-");
    let is_claudes = headers.contains_key("x-app")
        || headers.keys().any(|name| name.as_str().starts_with("x-claude-"))
        || headers.get(header::USER_AGENT).is_some_and(names_claude);
    // Codex keeps its base URL in its settings, where no command inherits it.
    agent == Agent::Claude && !is_claudes
}

/// What a thread is called in the store. `own` is a subagent's id. Codex gives each thread an id
/// that is enough by itself, and Claude Code keeps a subagent's log under its session's.
pub(crate) fn thread_name(agent: Agent, session: &str, own: Option<&str>) -> String {
    match (agent, own) {
        (Agent::Claude, Some(own)) => format!("claude.{}.{}", safe_id(session), safe_id(own)),
        (_, own) => format!("{}.{}", agent.name(), safe_id(own.unwrap_or(session))),
    }
}

/// `id` itself if it is short and plain enough for a thread's name, or else its digest.
fn safe_id(id: &str) -> String {
    let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if is_plain && id.len() <= 80 {
        id.into()
    } else {
        Digest::of_bytes("id", id.as_bytes()).to_string()
    }
}

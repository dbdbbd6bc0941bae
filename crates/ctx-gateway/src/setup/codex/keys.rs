//! What ctx adds to Codex's configuration, beside the base URLs.

use std::path::Path;

use toml_edit::{Array, DocumentMut, InlineTable, Value};

use super::config::lookup;
use crate::address::INSTALLED;
use crate::network::{EXCEPTIONS, PROXIES};

pub(super) const EVENTS: [&str; 4] = ["UserPromptSubmit", "PreModelRequest", "PreToolUse", "Stop"];
/// The events at which a hook that fails must stop what was about to happen.
const GUARDS: [&str; 2] = ["UserPromptSubmit", "PreToolUse"];
pub(super) const SERVER: [&str; 2] = ["mcp_servers", "ctx"];
const TIMEOUT_SECONDS: i64 = 60;

/// Codex gives an MCP server only the variables that it is told to.
const VARIABLES: [&str; 6] =
    ["CODEX_HOME", "CTX_HOME", "CTX_MASK", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "APPDATA"];

/// What the shell says in ctx's place when its program is gone, as on a machine that the settings
/// were copied to.
const NO_PROGRAM: &str = "ctx sent nothing: its program is missing or damaged. Run ctx install codex \
    or ctx uninstall codex, and start Codex again.";

/// Builds ctx's entries in Codex's configuration, for one `ctx` program and one gateway.
pub(super) struct Keys<'a> {
    pub(super) ctx: &'a Path,
    /// The name of the gateway's address.
    pub(super) gateway: &'a str,
}

/// Whether `command` is that of a hook that `ctx install codex` has added, in any version.
pub(super) fn is_installed_hook(command: &str) -> bool {
    command.contains(&format!(" hook codex --gateway={INSTALLED}"))
}

/// Whether `mcp_servers.ctx` is the one that `ctx install codex` has added.
pub(super) fn has_installed_server(document: &DocumentMut) -> bool {
    let server = lookup(document, &SERVER).and_then(|server| server.get("args")?.as_array());
    let own = format!("--gateway={INSTALLED}");
    server.is_some_and(|arguments| arguments.iter().any(|argument| argument.as_str() == Some(&own)))
}

impl Keys<'_> {
    /// The shell command of the hook for `event`.
    pub(super) fn hook_command(&self, event: &str) -> String {
        let path = self.ctx.to_string_lossy();
        let gateway = self.gateway;
        if cfg!(windows) {
            return format!("\"{path}\" hook codex --gateway={gateway}");
        }
        // Status 2 blocks a prompt or a call, with a reason. At the end of a turn it would start
        // another.
        let otherwise = if GUARDS.contains(&event) {
            format!("sh -c 'echo {NO_PROGRAM} >&2; exit 2'")
        } else {
            "true".into()
        };
        let program = shlex::try_quote(&path).unwrap_or_default();
        format!("{program} hook codex --gateway={gateway} || {otherwise}")
    }

    /// One entry of `hooks.EVENT`.
    pub(super) fn hook_group(&self, event: &str) -> InlineTable {
        let command = self.hook_command(event);
        let mut hook = InlineTable::from_iter([("type", "command"), ("command", &command)]);
        hook.insert("timeout", TIMEOUT_SECONDS.into());
        if GUARDS.contains(&event) {
            hook.insert("onFailure", "block".into());
        }
        InlineTable::from_iter([("hooks", Array::from_iter([hook]))])
    }

    /// `mcp_servers.ctx`: a plain function that is always loaded, and needs no approval. The server
    /// is required, since only its refusal makes `codex exec` print a reason and fail.
    pub(super) fn recall_server(&self) -> InlineTable {
        let mut words = vec![
            self.ctx.to_string_lossy().into_owned(),
            "mcp".into(),
            format!("--gateway={}", self.gateway),
        ];
        if cfg!(unix) {
            words.splice(..0, ["/bin/sh".into(), "-c".into(), run_or_refuse()]);
        }
        let variables = VARIABLES.into_iter().chain(PROXIES).chain(EXCEPTIONS);
        InlineTable::from_iter([
            ("command", Value::from(&words[0])),
            ("args", Value::from_iter(&words[1..])),
            ("env_vars", variables.collect()),
            ("enabled", true.into()),
            ("required", true.into()),
            ("startup_timeout_sec", TIMEOUT_SECONDS.into()),
            ("omit_tools_from", Value::from_iter(["deferred", "code_mode"])),
            ("default_tools_approval_mode", "approve".into()),
        ])
    }
}

/// A script that runs its arguments and, if they leave requests unanswered, refuses each with
/// [`NO_PROGRAM`].
fn run_or_refuse() -> String {
    let reply = format!(
        r#"{{"jsonrpc":"2.0","id":%s,"error":{{"code":-32601,"message":"{NO_PROGRAM}"}}}}\n"#
    );
    format!(
        r#""$0" "$@"; while read -r line; do id=${{line#*\"id\":}}; printf '{reply}' "${{id%%,*}}"; done"#
    )
}

/// An entry of `hooks.state`.
pub(super) fn trusted(hash: &str) -> InlineTable {
    InlineTable::from_iter([("trusted_hash", hash)])
}

//! Asks Codex for its hooks. Codex skips a hook that has not been trusted, and only Codex knows the
//! hash by which to trust one.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use ctx_core::MAX_STATE_BYTES;
use serde::Deserialize;
use serde_json::{Value, json};

use super::keys::is_installed_hook;

const DEADLINE: Duration = Duration::from_secs(20);

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Hook {
    pub(super) key: String,
    pub(super) current_hash: String,
    #[serde(default)]
    pub(super) command: String,
    event_name: String,
    /// Codex does not wait for the hook, or read its answer.
    #[serde(default, rename = "async")]
    is_async: bool,
    enabled: bool,
    trust_status: String,
}

impl Hook {
    pub(super) fn is_active(&self) -> bool {
        self.enabled && self.trust_status == "trusted"
    }

    /// Whether the hook is not ctx's, and can give a call other arguments. Its trust is not
    /// checked, since an option of Codex's can waive that.
    pub(super) fn is_foreign_rewriter(&self) -> bool {
        let is_own = self.command.contains(" hook codex --gateway=");
        self.event_name == "preToolUse" && self.enabled && !self.is_async && !is_own
    }
}

/// The hooks that `ctx install codex` has added, as `codex` sees them.
pub(super) fn installed_hooks(codex: &Path) -> io::Result<Vec<Hook>> {
    let mut hooks = hooks(codex, &[])?;
    hooks.retain(|hook| is_installed_hook(&hook.command));
    Ok(hooks)
}

/// `hooks`, and a copy of each for the other `paths` of its file. A hook's TOML key holds that
/// path, and Codex resolves a linked folder only when `CODEX_HOME` is set.
pub(super) fn under_each_spelling(mut hooks: Vec<Hook>, paths: &[PathBuf]) -> Vec<Hook> {
    let paths: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
    for hook in hooks.clone() {
        let Some(place) = paths.iter().find_map(|path| hook.key.strip_prefix(path)) else {
            continue;
        };
        let keys = paths.iter().map(|path| format!("{path}{place}")).filter(|key| *key != hook.key);
        hooks.extend(keys.map(|key| Hook { key, enabled: false, ..hook.clone() }));
    }
    hooks
}

/// Every hook, as `codex` sees them with these `overrides`.
pub(super) fn hooks(codex: &Path, overrides: &[String]) -> io::Result<Vec<Hook>> {
    let mut server = Command::new(codex);
    server.args(overrides.iter().flat_map(|text| ["-c", text])).arg("app-server");
    let mut server =
        server.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let pipes = server.stdin.take().zip(server.stdout.take());
    let (done, listed) = mpsc::channel();
    std::thread::spawn(move || done.send(pipes.map(|(input, output)| list(input, output))));
    let listed = listed.recv_timeout(DEADLINE);
    // The app server may have ended already, since its input has been closed.
    let _ = server.kill().and_then(|()| server.wait());
    let mut listed =
        listed.ok().flatten().ok_or(io::Error::other("its app server did not answer"))??;
    let hooks = listed.pointer_mut("/result/data/0/hooks").map(Value::take).unwrap_or_default();
    serde_json::from_value(hooks)
        .map_err(|_| io::Error::other("its app server does not list hooks"))
}

fn list(mut input: ChildStdin, output: ChildStdout) -> io::Result<Value> {
    let mut lines = BufReader::new(output.take(MAX_STATE_BYTES)).lines().map_while(Result::ok);
    let mut answer = |id: u8| {
        lines
            .find_map(|line| line.parse::<Value>().ok().filter(|message| message["id"] == id))
            .unwrap_or_default()
    };
    let client = json!({"name": "ctx", "version": env!("CARGO_PKG_VERSION")});
    writeln!(
        input,
        "{}",
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": client, "capabilities": {"experimentalApi": true}}})
    )?;
    answer(1);
    writeln!(
        input,
        "{}\n{}",
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {}})
    )?;
    Ok(answer(2))
}

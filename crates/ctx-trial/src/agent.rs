//! The user's agent, run without a terminal. Its sign-in, model and permissions are the user's own.

use std::path::PathBuf;
use std::process::Command;

use ctx_core::{MAX_STATE_BYTES, read_text_within};
use ctx_home::Home;
use ctx_logs::Host;
use ctx_process::Output;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::TrialError;
use crate::workspace::{MOST_OUTPUT, Workspace};
use crate::{interruption, measure};

/// How an agent is started.
#[derive(Clone, Debug)]
pub struct Agent {
    /// Which agent is started.
    pub host: Host,
    /// The user's arguments for the agent, such as those that give it permissions.
    pub arguments: Vec<String>,
    /// The `ctx` program.
    pub ctx: PathBuf,
    /// The user's home, whose settings hold in every run.
    pub home: Home,
}

/// One side of a trial. Secrets are masked on both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Arm {
    /// With ctx's cuts and cache marks.
    With,
    /// With neither cuts nor cache marks from ctx.
    Without,
}

impl Agent {
    /// Sends `prompt` in the conversation of `workspace`, or begins one. The agent is stopped once
    /// the workspace's requests have cost so many `dollars`.
    pub(crate) fn ask(
        &self,
        workspace: &Workspace,
        arm: Arm,
        prompt: &str,
        dollars: f64,
    ) -> Result<Output, TrialError> {
        interruption::check()?;
        let command = self.command(workspace, arm, prompt)?;
        let home = workspace.home();
        let is_enough = || measure::spent(&home) >= dollars;
        Ok(ctx_process::run_until(command, workspace.time, MOST_OUTPUT, is_enough)?)
    }

    /// Has ctx cut all that is old in the conversation of `workspace`.
    pub(crate) fn cut(&self, workspace: &Workspace) -> Result<Output, TrialError> {
        let command = match self.host {
            Host::Pi => self.command(workspace, Arm::With, "/ctx cut")?,
            Host::Claude | Host::Codex => {
                let mut command = Self::in_workspace(self.ctx.clone(), workspace);
                command.arg("cut");
                command
            }
        };
        Ok(ctx_process::run_until(command, workspace.time, MOST_OUTPUT, || false)?)
    }

    fn command(
        &self,
        workspace: &Workspace,
        arm: Arm,
        prompt: &str,
    ) -> Result<Command, TrialError> {
        let earlier = measure::main_conversation(&workspace.home());
        let program = if self.host == Host::Pi { "pi".into() } else { self.ctx.clone() };
        let mut command = Self::in_workspace(program, workspace);
        let cuts = if arm == Arm::With { "on" } else { "off" };
        command.env("CTX_PRUNE", cuts);
        // With `--attended`, the agent ends if the trial is killed, and so spends no more.
        let through_ctx = ["run", "--attended", self.host.name(), "--"];
        // An option that takes several values would take a prompt that came after it.
        match self.host {
            Host::Claude => {
                command.args(through_ctx).args(["--print", prompt]).args(&self.arguments);
                command.arg("--settings").arg(self.settings_for_claude(workspace, cuts)?);
                command.args(earlier.iter().flat_map(|id| ["--resume", id]));
            }
            Host::Codex => {
                command
                    .args(through_ctx)
                    .args(["exec", "--skip-git-repo-check"])
                    .args(&self.arguments);
                command.args(earlier.iter().flat_map(|id| ["resume", id])).args(["--", prompt]);
            }
            Host::Pi => {
                let folder = workspace.path("pi");
                ctx_pi::install::install(&folder, &self.ctx).map_err(std::io::Error::other)?;
                command.arg("-e").arg(ctx_pi::install::folder(&folder));
                command.arg("--session-dir").arg(workspace.path("sessions"));
                command
                    .args(earlier.map(|_| "--continue"))
                    .args(&self.arguments)
                    .args(["--print", prompt]);
            }
        }
        Ok(command)
    }

    /// Writes a settings file with the trial's variables, since those in Claude Code's own settings
    /// would win over its environment. Only the last `--settings` counts, so the file includes the
    /// settings that the user gave.
    fn settings_for_claude(
        &self,
        workspace: &Workspace,
        cuts: &str,
    ) -> Result<PathBuf, TrialError> {
        let given = self.given_settings().unwrap_or("{}");
        let text = match read_text_within(given.as_ref(), MAX_STATE_BYTES) {
            Err(error) if error.kind() == std::io::ErrorKind::FileTooLarge => {
                return Err(TrialError::Invalid("--settings".into(), error.to_string()));
            }
            // A value that names no file is the JSON itself.
            read => read.unwrap_or_else(|_| given.into()),
        };
        let mut settings: Map<String, Value> =
            serde_json::from_str(text.trim_start_matches('\u{feff}'))
                .map_err(|error| TrialError::Invalid("--settings".into(), error.to_string()))?;
        let mut variables =
            settings.get("env").and_then(Value::as_object).cloned().unwrap_or_default();
        let home = workspace.path("ctx").display().to_string();
        for (name, value) in [("CTX_HOME", &*home), ("CTX_PRUNE", cuts), ("CTX_MASK", "on")] {
            variables.insert(name.into(), value.into());
        }
        settings.insert("env".into(), variables.into());
        let path = workspace.path("settings.json");
        ctx_home::write_private(&path, Value::from(settings).to_string().as_bytes())?;
        Ok(path)
    }

    /// The user's last `--settings`, which is a file or JSON.
    fn given_settings(&self) -> Option<&str> {
        let at =
            self.arguments.iter().rposition(|word| word.split('=').next() == Some("--settings"))?;
        let joined = self.arguments[at].split_once('=').map(|(_, value)| value);
        joined.or(self.arguments.get(at + 1).map(String::as_str))
    }

    fn in_workspace(program: PathBuf, workspace: &Workspace) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&workspace.work).env("CTX_HOME", workspace.path("ctx"));
        // The run must inherit neither ctx's switches nor the id of a conversation that the trial
        // itself is run in.
        for name in [
            "CTX_MASK",
            "CTX_OFF",
            "CTX_PRUNE",
            "CODEX_THREAD_ID",
            "CLAUDE_CODE_SESSION_ID",
            "PI_SESSION_ID",
        ] {
            command.env_remove(name);
        }
        command
    }
}

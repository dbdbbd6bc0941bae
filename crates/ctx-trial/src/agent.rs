//! The user's agent, run without a terminal. Its sign-in, model and permissions are the user's own.

use std::path::PathBuf;
use std::process::Command;

use ctx_home::Home;
use ctx_logs::Host;
use ctx_process::Output;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::TrialError;
use crate::measure;
use crate::workspace::{MOST_OUTPUT, Workspace};

/// How an agent is started.
#[derive(Clone, Debug)]
pub struct Agent {
    /// Which it is.
    pub host: Host,
    /// The user's arguments for it, such as those that give it permissions.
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
    /// With neither.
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
        let mut command = self.command(workspace, prompt)?;
        command.env("CTX_PRUNE", if arm == Arm::With { "on" } else { "off" });
        let home = workspace.home();
        let is_enough = || measure::spent(&home) >= dollars;
        Ok(ctx_process::run_until(command, workspace.time, MOST_OUTPUT, is_enough)?)
    }

    /// Has ctx cut all that is old in the conversation of `workspace`.
    pub(crate) fn cut(&self, workspace: &Workspace) -> Result<Output, TrialError> {
        let command = match self.host {
            Host::Pi => self.command(workspace, "/ctx cut")?,
            Host::Claude | Host::Codex => {
                let mut command = Self::in_workspace(self.ctx.clone(), workspace);
                command.arg("cut");
                command
            }
        };
        Ok(ctx_process::run_until(command, workspace.time, MOST_OUTPUT, || false)?)
    }

    fn command(&self, workspace: &Workspace, prompt: &str) -> Result<Command, TrialError> {
        let earlier = measure::main_conversation(&workspace.home());
        let program = if self.host == Host::Pi { "pi".into() } else { self.ctx.clone() };
        let mut command = Self::in_workspace(program, workspace);
        let through_ctx = ["run", "--no-receipt", self.host.name(), "--"];
        // An option that takes several values would take a prompt that came after it.
        match self.host {
            Host::Claude => {
                command.args(through_ctx).args(["--print", prompt]).args(&self.arguments);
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

    fn in_workspace(program: PathBuf, workspace: &Workspace) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&workspace.work).env("CTX_HOME", workspace.path("ctx"));
        // The switches, and the names of a conversation that the trial itself may be run in.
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

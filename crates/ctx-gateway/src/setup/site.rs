//! Runs, installs, uninstalls and checks ctx in either host.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use ctx_home::Home;
use ctx_home::install::Changes;
use schemars::JsonSchema;
use serde::Serialize;

use super::context::Context;
use super::error::SetupError;
use super::rehearsal::{self, ProbeFolders};
use super::{checks, claude, codex};
use crate::agent::Agent;
use crate::notices;

/// The setup of one host on this machine.
pub struct Setup(Context);

/// Whether ctx is installed in a host, and works there.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Health {
    /// Whether `ctx install` has been run for the host.
    pub installed: bool,
    /// What is wrong, each with its fix.
    pub problems: Vec<String>,
    /// What the gateway has yet to tell the user.
    pub notices: Vec<String>,
}

impl Setup {
    /// The setup of `agent`. `ctx` is the program that will serve as gateway, hooks and recall
    /// tool.
    pub fn new(agent: Agent, home: Home, ctx: PathBuf) -> Self {
        Self(Context { agent, home, ctx })
    }

    /// Starts a gateway that lasts as long as this process, and gives the command that runs the
    /// host through it with these `arguments`. None of the host's settings is changed.
    pub fn command(&self, arguments: Vec<OsString>) -> Result<Command, SetupError> {
        match self.0.agent {
            Agent::Claude => claude::command(&self.0, arguments),
            Agent::Codex => codex::command(&self.0, arguments),
        }
    }

    /// The command that runs the host with these `arguments` as if ctx were not installed.
    pub fn command_without_ctx(&self, arguments: Vec<OsString>) -> Result<Command, SetupError> {
        match self.0.agent {
            Agent::Claude => claude::command_without_ctx(&self.0, arguments),
            Agent::Codex => codex::command_without_ctx(&self.0, arguments),
        }
    }

    /// Has the host use ctx from now on, however it is started. It is safe to repeat.
    pub fn install(&self) -> Result<Changes, SetupError> {
        match self.0.agent {
            Agent::Claude => claude::install(&self.0),
            Agent::Codex => codex::install(&self.0),
        }
    }

    /// Takes out what [`Self::install`] put in.
    pub fn uninstall(&self) -> Result<Changes, SetupError> {
        match self.0.agent {
            Agent::Claude => claude::uninstall(),
            Agent::Codex => codex::uninstall(&self.0),
        }
    }

    /// Whether the host has any part of ctx in its settings, working or not.
    pub fn is_installed(&self) -> bool {
        match self.0.agent {
            Agent::Claude => claude::is_installed(),
            Agent::Codex => codex::is_installed(),
        }
    }

    /// Copies the user's settings, and their installation if they have one, to `stage`.
    pub fn copy_to(&self, stage: &ProbeFolders) -> Result<(), SetupError> {
        rehearsal::copy_own_settings(&self.0.home, stage)?;
        match self.0.agent {
            Agent::Claude => claude::copy_to(stage),
            Agent::Codex => codex::copy_to(&self.0, stage),
        }
    }

    /// Tries each part of the installation, and changes nothing.
    pub fn health(&self) -> Health {
        let problems = match self.0.agent {
            Agent::Claude => claude::problems(&self.0),
            Agent::Codex => codex::problems(&self.0),
        };
        let mut problems = problems.unwrap_or_else(|error| Some(vec![error.to_string()]));
        if let Some(problems) = &mut problems {
            problems.extend(checks::storage(&self.0.home));
        }
        let notices = notices::peek(&self.0.home, self.0.agent);
        Health { installed: problems.is_some(), problems: problems.unwrap_or_default(), notices }
    }
}

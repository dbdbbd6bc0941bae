//! The Pi under audit, and how it is started.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use ctx_core::text::clip;
use ctx_pi::{capabilities, install};

use crate::process::Process;
use crate::{Limits, Pi, RunError, Sandbox};

/// The folder of ctx's extension in a sandbox.
pub(crate) const EXTENSION: &str = "extension";

/// A Pi to audit.
#[derive(Clone, Debug)]
pub struct Host {
    /// Pi's program: a path, or a name on `PATH`.
    pub program: PathBuf,
    /// The `ctx` binary that the extension is to start.
    pub ctx: PathBuf,
    /// How long each start of Pi may last.
    pub deadline: Duration,
}

impl Host {
    /// What `--version` prints. Nothing verifies it.
    pub(crate) async fn version(&self) -> Result<String, RunError> {
        let sandbox = Sandbox::new()?;
        let mut command = self.command(&sandbox)?;
        command.arg("--version");
        let mut process = Process::start(command, Limits { time: self.deadline, bytes: 4_000 })?;
        process.close_input();
        let mut printed = Vec::new();
        while let Some(line) = process.line().await? {
            printed.push(line);
        }
        process.finish().await?;
        let printed = printed.join("\n");
        capabilities::version(&printed).ok_or(RunError::NoVersion(clip(&printed, 80).into()))
    }

    /// Starts Pi with ctx's extension, and allows it `bytes` of output.
    pub(crate) fn start_with_ctx(&self, sandbox: &Sandbox, bytes: u64) -> Result<Pi, RunError> {
        for (name, text) in install::FILES {
            sandbox.write(&format!("{EXTENSION}/{name}"), text)?;
        }
        self.start(sandbox, &[EXTENSION], bytes)
    }

    /// Starts Pi with these extensions from the sandbox.
    pub(crate) fn start(
        &self,
        sandbox: &Sandbox,
        extensions: &[&str],
        bytes: u64,
    ) -> Result<Pi, RunError> {
        let mut command = self.command(sandbox)?;
        // Pi looks for skills and context files in the folders above its own, which may be the
        // user's.
        command.args(["--no-session", "--no-skills", "--no-context-files"]);
        for name in extensions {
            command.arg("-e").arg(sandbox.path(name));
        }
        command.env("CTX_BINARY", &self.ctx);
        Pi::start_within(command, Limits { time: self.deadline, bytes })
    }

    fn command(&self, sandbox: &Sandbox) -> Result<Command, RunError> {
        Ok(sandbox.command(&locate(&self.program)?))
    }
}

/// An absolute path, since the program runs in another folder.
fn locate(program: &Path) -> Result<PathBuf, RunError> {
    let found = which::which(program).map_err(|_| RunError::NotFound(program.into()))?;
    Ok(std::path::absolute(found)?)
}

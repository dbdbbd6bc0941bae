//! A real Claude Code or Codex in a sandbox, with a scripted provider.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;
use std::time::Duration;

use ctx_core::text::clip;
use ctx_gateway::Agent;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::{Answer, Provider, Received, RunError, Sandbox};

/// The most that one start of the agent may print to each of its two outputs.
const MOST_PRINTED_BYTES: u64 = 64 << 20;

/// What keeps Codex from contacting anyone but its provider.
const CODEX_OFFLINE: &str = "check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
cli_auth_credentials_store = 'file'
";

/// Claude Code or Codex. Each turn starts the program anew, with a made-up key.
pub struct Client {
    /// Which agent the client is.
    pub agent: Agent,
    /// The agent's folders.
    pub sandbox: Sandbox,
    /// The scripted provider that the agent calls.
    pub provider: Provider,
    /// The `ctx` binary that starts the agent through `ctx run`. With none, the agent is started
    /// directly.
    pub through: Option<PathBuf>,
    /// How long each turn may last.
    pub deadline: Duration,
    /// More environment variables for the agent.
    pub variables: Vec<(String, String)>,
    program: PathBuf,
}

/// One prompt, and all that the agent did until it ended.
#[derive(Debug)]
pub struct Turn {
    /// The id of the turn's session or thread.
    pub id: String,
    /// Whether the agent exited with status 0.
    pub succeeded: bool,
    /// The agent's standard output, and then its standard error.
    pub printed: String,
    /// What the provider received.
    pub requests: Vec<Arc<Received>>,
}

impl Client {
    /// A client in a new sandbox. `program` is the agent's binary, under its usual name.
    pub fn new(agent: Agent, program: &Path, provider: Provider) -> io::Result<Self> {
        let sandbox = Sandbox::new()?;
        if agent == Agent::Codex {
            let config = format!("openai_base_url = '{}/openai'\n{CODEX_OFFLINE}", provider.url());
            sandbox.write("home/.codex/config.toml", config)?;
        }
        let deadline = Duration::from_mins(3);
        let program = std::path::absolute(program)?;
        Ok(Self {
            agent,
            sandbox,
            provider,
            through: None,
            deadline,
            variables: Vec::new(),
            program,
        })
    }

    /// `program` in the agent's environment, with the agent on its `PATH`.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = self.sandbox.command(program);
        let path = command.get_envs().find_map(|(name, value)| value.filter(|_| name == "PATH"));
        let folders = std::env::split_paths(path.unwrap_or_default());
        let path = std::env::join_paths(
            self.program.parent().map(PathBuf::from).into_iter().chain(folders),
        );
        command.env("PATH", path.unwrap_or_default());
        match self.agent {
            Agent::Claude => command
                .env("ANTHROPIC_BASE_URL", format!("{}/anthropic", self.provider.url()))
                .env("ANTHROPIC_API_KEY", "made-up")
                .env("CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1")
                .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            Agent::Codex => command.env("CODEX_API_KEY", "made-up"),
        };
        command.envs(self.variables.clone());
        command
    }

    /// The agent with these `arguments` and no others.
    pub fn with_arguments(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(self.through.as_ref().unwrap_or(&self.program));
        if self.through.is_some() {
            command.args(["run", self.agent.name(), "--"]);
        }
        command.args(arguments.iter().map(OsString::from));
        command
    }

    /// Runs the agent without a terminal. The last of `arguments` is the prompt.
    pub async fn run(
        &self,
        arguments: &[&str],
        answers: impl IntoIterator<Item = Answer>,
    ) -> Result<Turn, RunError> {
        let (own, key) = match self.agent {
            Agent::Claude => (
                "--allowedTools Read,Edit,Write,Bash,Agent --permission-mode dontAsk --output-format json --print",
                "session_id",
            ),
            Agent::Codex => {
                ("exec --json --skip-git-repo-check --sandbox danger-full-access", "thread_id")
            }
        };
        self.provider.reset(answers);
        let words: Vec<&str> = own.split(' ').chain(arguments.iter().copied()).collect();
        let output = self.output_of(&words).await?;
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let first: Value =
            printed.lines().next().and_then(|line| line.parse().ok()).unwrap_or_default();
        Ok(Turn {
            id: first[key].as_str().unwrap_or_default().into(),
            succeeded: output.status.success(),
            printed,
            requests: self.provider.take_requests(),
        })
    }

    /// Runs the agent with `arguments`, within the deadline and the limit on what it prints.
    pub(crate) async fn output_of(&self, arguments: &[&str]) -> Result<Output, RunError> {
        let mut command = tokio::process::Command::from(self.with_arguments(arguments));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.kill_on_drop(true).spawn()?;
        let stdout = self.printed_to(child.stdout.take());
        let stderr = self.printed_to(child.stderr.take());
        let output = async {
            let (stdout, stderr) = tokio::try_join!(stdout, stderr)?;
            Ok(Output { status: child.wait().await?, stdout, stderr })
        };
        let late = |_| RunError::Turn(self.agent, "it ran out of time".into());
        tokio::time::timeout(self.deadline, output).await.map_err(late)?
    }

    async fn printed_to(&self, pipe: Option<impl AsyncRead + Unpin>) -> Result<Vec<u8>, RunError> {
        let mut bytes = Vec::new();
        if let Some(pipe) = pipe {
            pipe.take(MOST_PRINTED_BYTES + 1).read_to_end(&mut bytes).await?;
        }
        if bytes.len() as u64 > MOST_PRINTED_BYTES {
            let why = format!("it printed more than the limit of {} MiB", MOST_PRINTED_BYTES >> 20);
            return Err(RunError::Turn(self.agent, why));
        }
        Ok(bytes)
    }

    /// Sends `prompt` in the conversation `id`, or in a new one. The agent must exit with status 0.
    pub async fn turn(
        &self,
        id: Option<&str>,
        prompt: &str,
        answers: impl IntoIterator<Item = Answer>,
    ) -> Result<Turn, RunError> {
        let resume = if self.agent == Agent::Claude { "--resume" } else { "resume" };
        let words: Vec<&str> = id.into_iter().flat_map(|id| [resume, id]).chain([prompt]).collect();
        let turn = self.run(&words, answers).await?;
        let failed = || RunError::Turn(self.agent, clip(turn.printed.trim(), 2_000).into());
        if turn.succeeded { Ok(turn) } else { Err(failed()) }
    }

    /// The answer that has this agent run a shell command.
    pub fn shell(&self, command: &str) -> Answer {
        match self.agent {
            Agent::Claude => Answer::call("Bash", json!({"command": command})),
            Agent::Codex => Answer::in_codex("exec_command", json!({"cmd": command})),
        }
    }

    /// The answers that run these shell commands, and end the turn once something has been cut.
    pub fn until_cut(&self, commands: impl Iterator<Item = String>) -> Vec<Answer> {
        let unless_cut = |run| {
            Answer::with(
                |request| if request.omissions().is_empty() { run } else { Answer::text("Done.") },
            )
        };
        commands.map(|command| unless_cut(self.shell(&command))).collect()
    }

    /// The answer that calls ctx's recall tool.
    pub fn recall(&self, arguments: Value) -> Answer {
        match self.agent {
            Agent::Claude => Answer::call("mcp__plugin_ctx_ctx__ctx_recall", arguments),
            Agent::Codex => Answer::call("mcp__ctx.ctx_recall", arguments),
        }
    }
}

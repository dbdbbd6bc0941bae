//! A whole log.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use ctx_prune::{Config, Role, Step};

use crate::error::LogError;
use crate::host::Host;
use crate::lines::{Lines, MAX_LOG_BYTES};
use crate::notes::{Note, Notes};
use crate::transcript::Transcript;
use crate::{claude, codex, pi};

/// The active branch of a session.
#[derive(Debug)]
pub struct Log {
    /// The host that wrote it.
    pub host: Host,
    /// The folder that the agent ran in.
    pub cwd: String,
    /// When the session began, in Unix milliseconds, if the log says.
    pub started: Option<i64>,
    /// What happened on the branch. Each message's origin is its line, from 1, or 0 if it is in an
    /// earlier log that this one points to.
    pub steps: Vec<Step>,
    /// How many of the first requests are known to have been made by the session that this one was
    /// forked from.
    pub inherited: usize,
    /// How many of Claude Code's requests a rewind has left behind. They are not among the steps.
    pub rewound: usize,
    /// Subagents' conversations in the same file, which is where Claude Code used to keep them.
    pub subagents: Vec<Self>,
    /// What was skipped, in line order.
    pub notes: Vec<Note>,
}

impl Log {
    /// Reads the log at `path`, and any earlier log that holds the start of its history.
    pub fn open(path: &Path) -> Result<Self, LogError> {
        Self::open_if(path, |_| true)?.ok_or(LogError::NoHeader)
    }

    /// As [`Self::open`], but returns `None` after the first lines if `is_wanted` rejects the log's
    /// host.
    pub fn open_if(
        path: &Path,
        is_wanted: impl Fn(Host) -> bool,
    ) -> Result<Option<Self>, LogError> {
        let file = File::open(path)?;
        if file.metadata()?.len() > MAX_LOG_BYTES {
            return Err(LogError::TooLarge);
        }
        Self::read(file, Some(path), is_wanted)
    }

    /// Reads a log from its bytes.
    pub fn parse(bytes: &[u8]) -> Result<Self, LogError> {
        Self::read(bytes, None, |_| true)?.ok_or(LogError::NoHeader)
    }

    /// The engine's configuration for these steps.
    pub fn config(&self) -> Config {
        Config { profile: self.host.profile(), ..Config::new(&self.cwd) }
    }

    /// The first thing that the user asked of the model in this log itself. A command that only the
    /// host answers, such as `/clear`, is followed by another prompt, and is passed over.
    pub fn first_prompt(&self) -> Option<&str> {
        let mut first: Option<&str> = None;
        // Steps that were not read from a file have no line numbers, and all count as this log's
        // own.
        let has_lines =
            self.steps.iter().any(|step| matches!(step, Step::Message(own) if own.origin > 0));
        for step in &self.steps {
            let Step::Message(message) = step else { continue };
            let text = message.content.text().trim();
            let is_open = first.is_none_or(|first| first.starts_with("<command-"));
            match message.role {
                Role::User if is_open && (message.origin > 0 || !has_lines) && !text.is_empty() => {
                    first = Some(text)
                }
                Role::Reply(_) if first.is_some() => break,
                _ => {}
            }
        }
        first
    }

    fn read(
        source: impl Read,
        path: Option<&Path>,
        is_wanted: impl Fn(Host) -> bool,
    ) -> Result<Option<Self>, LogError> {
        let mut lines = Lines::of(source)?;
        let mut first = Vec::new();
        let mut host = None;
        for line in lines.by_ref().take(pi::LINES_BEFORE_HEADER) {
            host = Host::of_line(&line);
            first.push(line);
            if host.is_some() {
                break;
            }
        }
        let Some(host) = host else {
            lines.finish()?;
            return Err(if first.is_empty() { LogError::Empty } else { LogError::NoHeader });
        };
        if !is_wanted(host) {
            return Ok(None);
        }
        let all = first.into_iter().chain(lines.by_ref());
        let mut notes = Notes::default();
        let transcript = match host {
            Host::Pi => pi::read(all, &mut notes)?,
            Host::Claude => claude::read(all, &mut notes),
            Host::Codex => codex::read(all, path, &mut notes),
        };
        if let Some(line) = lines.finish()? {
            notes.add(line, "skipped the rest, since the compressed file breaks off here");
        }
        Ok(Some(Self { notes: notes.finish(), ..Self::of(host, transcript) }))
    }

    fn of(host: Host, transcript: Transcript) -> Self {
        let Transcript { cwd, started, steps, inherited, rewound, subagents } = transcript;
        let subagents = subagents.into_iter().map(|subagent| Self::of(host, subagent)).collect();
        let cwd = cwd.unwrap_or_else(|| "/".into());
        Self { host, cwd, started, steps, inherited, rewound, subagents, notes: Vec::new() }
    }
}

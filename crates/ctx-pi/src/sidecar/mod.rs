//! The child process behind the extension. It holds all the policy, and no state that it cannot
//! rebuild from Pi's branch.

mod commands;
mod gate;
mod host;
mod journal;
mod protocol;
mod pruning;
mod restore;
mod scoring;
mod secrets;
mod settings;
mod status;
mod tools;
mod values;

use std::io::{self, BufRead, Write};

use ctx_core::FormatError;
use ctx_home::{Home, Watch};
use ctx_prune::{Engine, Position};
use serde_json::{Value, json};

use self::protocol::{Action, Host, HostEvent};
pub use self::protocol::{Call, LedgerEntry, MarksEntry, PROTOCOL, Reply};
use self::scoring::Scoring;
use self::secrets::Secrets;
pub use self::secrets::{LogMasking, masker_for_log};
use crate::branch::Branch;
use crate::entry::Entry;
use crate::json;

/// The longest line that is read. The extension sends a long branch in parts.
const MAX_LINE_BYTES: u64 = 256 << 20;

/// Greets the extension, then answers each line of `input` until it ends, as it does with Pi.
pub fn serve(home: Home, mut input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    let mut say = |line: Value| writeln!(output, "{line}").and_then(|()| output.flush());
    say(json!({"id": 0, "protocol": PROTOCOL, "version": env!("CARGO_PKG_VERSION")}))?;
    let mut sidecar = Sidecar::new(home);
    loop {
        let mut line = Vec::new();
        match io::Read::take(&mut input, MAX_LINE_BYTES).read_until(b'\n', &mut line)? as u64 {
            0 => return Ok(()),
            MAX_LINE_BYTES => return Err(io::Error::other("a line is over the limit of 256 MiB")),
            _ => say(json!(sidecar.answer(&String::from_utf8_lossy(&line))))?,
        }
    }
}

struct Sidecar {
    home: Home,
    settings: Watch,
    secrets: Secrets,
    scoring: Scoring,
    host: Host,
    branch: Branch,
    engine: Engine,
    /// The branch has a ledger entry from a newer ctx.
    newer_ledger: Option<FormatError>,
    last_error: Option<String>,
    /// The request that is being repeated without its cut.
    retried: Option<Position>,
    /// The last reason for not pruning that the user was told, so that they are told once.
    told: Option<String>,
    has_offered_to_reveal: bool,
}

impl Sidecar {
    fn new(home: Home) -> Self {
        Self {
            settings: Watch::new(home.clone()),
            secrets: Secrets::unset(),
            scoring: Scoring::default(),
            home,
            host: Host::default(),
            branch: Branch::default(),
            engine: Engine::new("/"),
            newer_ledger: None,
            last_error: None,
            retried: None,
            told: None,
            has_offered_to_reveal: false,
        }
    }

    fn answer(&mut self, line: &str) -> Reply {
        let call: Call = match json::parse(line) {
            Ok(call) => call,
            Err(error) => {
                let id = json::parse::<Value>(line).ok().and_then(|call| call["id"].as_u64());
                let error =
                    Some(format!("the sidecar cannot read a call ({})", json::cause(&error)));
                return Reply { id: id.unwrap_or(0), error, ..Reply::default() };
            }
        };
        self.host = call.host;
        if let Some(registry) = self.host.classifiers.take() {
            self.scoring.registry = registry;
        }
        let mut reply = Reply { id: call.id, ..Reply::default() };
        self.settings.refresh(self.host.cwd.as_ref());
        self.secrets.configure(&self.home, &self.settings.settings().mask, call.reset);
        self.follow(call.reset, call.entries);
        self.report_late_secrets(&mut reply);
        if matches!(call.event, HostEvent::Request | HostEvent::Sync) {
            reply.marks = self.secrets.marks_to_keep();
        }
        if matches!(call.event, HostEvent::Request | HostEvent::Sync | HostEvent::Boundary) {
            self.collect_scores(None, &mut reply);
        }
        match call.event {
            HostEvent::Part => {}
            HostEvent::Sync => {
                self.announce(&mut reply);
                self.offer_to_reveal(&mut reply);
            }
            HostEvent::Request => self.before_request(&mut reply),
            HostEvent::Boundary => self.at_boundary(&mut reply),
            HostEvent::Threshold { tokens } => self.at_threshold(tokens, &mut reply),
            HostEvent::Failed => self.after_failure(&mut reply),
            HostEvent::Tool(call) => reply.action = self.before_tool(call),
            HostEvent::Screen(screen) => self.screen(&screen, &mut reply),
            HostEvent::Leaving(leaving) => {
                let session = leaving.session.clone();
                self.log_request(leaving, &mut reply);
                self.start_scoring(&session, &mut reply);
            }
            HostEvent::Closing => self.stop_scoring(&mut reply),
            HostEvent::Classified(outcome) => self.collect_scores(Some(&outcome), &mut reply),
            HostEvent::Answered { ticket, message } => {
                self.log_answer(&ticket, &message, &mut reply)
            }
            HostEvent::Command(command) => {
                self.command(&command, &mut reply);
                // What a command has saved is the last valid version, whatever is typed into it next.
                self.settings.refresh(self.host.cwd.as_ref());
            }
            HostEvent::Capabilities => reply.action = Some(self.capability_status()),
            HostEvent::Recall { query } => {
                let masker = self.host.masking.then(|| self.secrets.vault.masker());
                reply.action =
                    Some(match self.engine.conversation().answer_recall(&query, masker) {
                        Ok(text) => Action::Answer { text },
                        Err(text) => Action::Refuse { text },
                    });
            }
        }
        reply.is_scoring = self.scoring.is_busy();
        (reply.footer, reply.model_footer) = (Some(self.footer()), self.model_footer());
        reply
    }

    /// Takes in the branch's new entries.
    fn follow(&mut self, reset: bool, entries: Vec<Value>) {
        if reset {
            (self.branch, self.engine) = (Branch::default(), Engine::new(&self.host.cwd));
            self.newer_ledger = None;
            self.scoring.moves += 1;
        }
        // Before the entries, for the cache's lifetime, and after them, for the price tier.
        self.host.list_prices(&mut self.branch.prices, 0);
        for entry in entries {
            self.secrets.observe(&entry, &self.host.cwd);
            match self.branch.step(Entry::read(entry, 0)) {
                Ok(step) => step.into_iter().for_each(|step| self.engine.push(step)),
                Err(error @ FormatError::Newer { .. }) => self.newer_ledger = Some(error),
                Err(error) => self.last_error = Some(error.to_string()),
            }
        }
        self.host.list_prices(&mut self.branch.prices, self.engine.prompt_tokens());
    }
}

//! A stored conversation, for the commands that a user runs beside the host.

use std::path::Path;

use ctx_egress::Masker;
use ctx_home::Home;
use ctx_logs::Log;
use ctx_prune::Step;
use ctx_session::Session;
use ctx_session::thread::Thread;
use ctx_store::StoreError;

use crate::agent::Agent;
use crate::caller::thread_name;

const UUID_BYTES: usize = 36;

/// One thread of Claude Code or Codex. A running gateway takes in its changes at the next request.
pub struct Conversation {
    agent: Agent,
    thread: Thread,
}

impl Conversation {
    /// The conversation that `agent` has logged at `path`, if it has passed through ctx.
    pub fn of_log(home: &Home, agent: Agent, path: &Path) -> Option<Self> {
        let stem = path.file_name()?.to_str()?.split('.').next()?;
        let name = match (agent, stem.strip_prefix("agent-")) {
            (Agent::Codex, _) => {
                thread_name(agent, stem.get(stem.len().checked_sub(UUID_BYTES)?..)?, None)
            }
            (Agent::Claude, None) => thread_name(agent, stem, None),
            // A subagent's log is in `SESSION/subagents`.
            (Agent::Claude, own) => thread_name(agent, path.iter().nth_back(2)?.to_str()?, own),
        };
        Self::named(home, &name).ok()?
    }

    /// The conversation that is stored under `name`, if there is one.
    pub fn named(home: &Home, name: &str) -> Result<Option<Self>, StoreError> {
        let Some(agent) = Agent::of_thread(name) else { return Ok(None) };
        let Some(mut thread) = Thread::open(home, agent.rules(), name)? else { return Ok(None) };
        thread.prepare_for_commands();
        Ok(Some(Self { agent, thread }))
    }

    /// The agent that the conversation belongs to.
    pub fn agent(&self) -> Agent {
        self.agent
    }

    /// The conversation's session.
    pub fn session(&self) -> &Session {
        &self.thread.session
    }

    /// The whole conversation as a log, or `None` if any of it cannot be read.
    pub fn recording(&self) -> Option<Log> {
        let steps = self.thread.recording()?;
        let started = steps.iter().find_map(|step| match step {
            Step::Message(message) => message.reply().map(|_| message.at),
            _ => None,
        });
        Some(Log {
            host: self.agent.host(),
            cwd: self.thread.cwd().into(),
            started,
            steps,
            inherited: 0,
            rewound: 0,
            subagents: Vec::new(),
            notes: Vec::new(),
        })
    }

    /// A masker for everything that this conversation masks, and for the private terms of the
    /// project in `folder`.
    pub fn masker_with(&mut self, folder: &Path) -> Masker {
        let rules = self.thread.stored_rules();
        self.thread.session.reload_settings_with(&[folder.into()], &rules);
        self.session().vault().masker().clone()
    }

    /// The conversation's thread.
    pub fn thread(&mut self) -> &mut Thread {
        &mut self.thread
    }

    /// Whether ctx has made a cut in the conversation, or has had part of it cached for an hour.
    pub fn was_cut(&self) -> bool {
        let engine = self.thread.session.engine();
        let has_paid_for_an_hour = engine.meter().long_writes > 0;
        engine.meter().cuts > 0 || engine.omitted_tokens() > 0 || has_paid_for_an_hour
    }

    /// Runs `work` on the session, and stores the decisions that result.
    pub fn change<T>(&mut self, work: impl FnOnce(&mut Session) -> T) -> Result<T, StoreError> {
        self.thread.check_intact()?;
        self.thread.limit_to_window();
        let done = work(&mut self.thread.session);
        self.thread.commit()?;
        self.thread.prepare_for_commands();
        self.thread.keep_figures(None);
        Ok(done)
    }
}

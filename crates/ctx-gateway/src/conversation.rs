//! A stored conversation, for the commands that a user runs beside the host.

use std::path::Path;

use ctx_home::Home;
use ctx_session::Session;
use ctx_session::thread::Thread;
use ctx_store::{Header, Listed, Store, StoreError};

use crate::agent::Agent;
use crate::caller::thread_name;

const UUID_BYTES: usize = 36;

/// One thread of Claude Code or Codex. A running gateway takes in its changes at the next request.
pub struct Conversation {
    agent: Agent,
    thread: Thread,
}

impl Conversation {
    /// The ids of the stored conversations that start with `start`, the latest first.
    pub fn ids_from(home: &Home, start: &str) -> Result<Vec<String>, StoreError> {
        // A subagent of Claude Code has its session's id before its own.
        let is_named =
            |id: &String| id.starts_with(start) && id.contains('.') == start.contains('.');
        Ok(Store::at(home).conversations()?.iter().map(id_of).filter(is_named).collect())
    }

    /// The id of the latest conversation in `folder` or above it that is not a subagent's.
    pub fn latest_id(home: &Home, folder: &Path) -> Result<Option<String>, StoreError> {
        let folder = folder.canonicalize().unwrap_or_default();
        let is_here = |header: &Header| {
            header.parent.is_none()
                && Path::new(&header.cwd).canonicalize().is_ok_and(|cwd| folder.starts_with(cwd))
        };
        let all = Store::at(home).conversations()?;
        Ok(all.iter().find(|listed| listed.header.as_ref().is_some_and(is_here)).map(id_of))
    }

    /// The one with this `id`, if it has been stored.
    pub fn open(home: &Home, id: &str) -> Result<Option<Self>, StoreError> {
        let all = Store::at(home).conversations()?;
        let listed = all.iter().find(|listed| id_of(listed) == id);
        listed.map_or(Ok(None), |listed| Self::named(home, &listed.name))
    }

    /// The one that `agent` has written the log at `path` of, if it has passed through ctx.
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

    pub(crate) fn named(home: &Home, name: &str) -> Result<Option<Self>, StoreError> {
        let Some(agent) = Agent::of_thread(name) else { return Ok(None) };
        let Some(mut thread) = Thread::open(home, agent.rules(), name)? else { return Ok(None) };
        thread.limit_to_window();
        Ok(Some(Self { agent, thread }))
    }

    /// Whose it is.
    pub fn agent(&self) -> Agent {
        self.agent
    }

    /// Its thread.
    pub fn thread(&mut self) -> &mut Thread {
        &mut self.thread
    }

    /// Whether ctx has made a cut in it, or had some of it cached for longer.
    pub fn was_cut(&self) -> bool {
        // A cut is in the bill only once its request has been answered and followed.
        let engine = self.thread.session.engine();
        let has_paid_for_an_hour = engine.meter().long_writes > 0;
        engine.meter().cuts > 0 || engine.omitted_tokens() > 0 || has_paid_for_an_hour
    }

    /// Does `work` on its session, and stores what that decides.
    pub fn change<T>(&mut self, work: impl FnOnce(&mut Session) -> T) -> Result<T, StoreError> {
        self.thread.check_intact()?;
        let done = work(&mut self.thread.session);
        self.thread.commit().map(|()| done)
    }
}

fn id_of(listed: &Listed) -> String {
    listed.host_and_id().1.into()
}

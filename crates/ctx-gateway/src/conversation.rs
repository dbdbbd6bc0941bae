//! A stored conversation, for the commands that a user runs beside the host.

use std::path::Path;

use ctx_home::Home;
use ctx_session::Session;

use crate::agent::Agent;
use crate::store::{Header, StoreError, threads};
use crate::thread::Thread;
use crate::wire::{id_in, thread_name};

const UUID_BYTES: usize = 36;

/// One thread of Claude Code or Codex. A running gateway takes in its changes at the next request.
pub struct Conversation(Thread);

impl Conversation {
    /// The ids of the stored conversations that start with `start`, the latest first.
    pub fn ids_from(home: &Home, start: &str) -> Vec<String> {
        // A subagent of Claude Code has its session's id before its own.
        let is_named = |id: &&str| id.starts_with(start) && id.contains('.') == start.contains('.');
        threads(home).iter().map(|it| id_in(&it.name)).filter(is_named).map(String::from).collect()
    }

    /// The id of the latest conversation in `folder` or above it that is not a subagent's.
    pub fn latest_id(home: &Home, folder: &Path) -> Option<String> {
        let folder = folder.canonicalize().ok()?;
        let is_here = |it: Header| {
            it.parent.is_none()
                && Path::new(&it.cwd).canonicalize().is_ok_and(|cwd| folder.starts_with(cwd))
        };
        threads(home)
            .iter()
            .find(|it| it.header().is_some_and(is_here))
            .map(|it| id_in(&it.name).into())
    }

    /// The one with this `id`, if it has been stored.
    pub fn open(home: &Home, id: &str) -> Result<Option<Self>, StoreError> {
        let Some(listed) = threads(home).into_iter().find(|it| id_in(&it.name) == id) else {
            return Ok(None);
        };
        let mut thread = Thread::open(home, &listed.name)?;
        thread.iter_mut().for_each(Thread::limit_to_window);
        Ok(thread.map(Self))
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
        Thread::open(home, &name).ok()?.map(Self)
    }

    /// Whether ctx has made a cut in it.
    pub fn was_cut(&self) -> bool {
        // A cut is in the bill only once its request has been answered and followed.
        let engine = self.0.session.engine();
        engine.meter().cuts > 0 || engine.omitted_tokens() > 0
    }

    /// The stand-ins and variables whose values any of its calls may have.
    pub fn granted(&self) -> Vec<String> {
        self.0.granted()
    }

    /// Whose it is.
    pub fn agent(&self) -> Agent {
        self.0.agent()
    }

    /// The host's id for it.
    pub fn id(&self) -> &str {
        id_in(&self.0.name)
    }

    /// Does `work` on its session, and stores what that decides.
    pub fn change<T>(&mut self, work: impl FnOnce(&mut Session) -> T) -> Result<T, StoreError> {
        let done = work(&mut self.0.session);
        self.0.commit().map(|()| done)
    }

    /// Lets any of its calls have the value of a stand-in or a variable.
    pub fn grant(&mut self, name: &str) -> Result<(), StoreError> {
        self.0.grant(name)
    }
}

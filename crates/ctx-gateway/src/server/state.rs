//! What a running gateway holds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ctx_home::{Environment, Home, ProjectRules};
use ctx_prune::Switches;
use ctx_session::Notice;
use ctx_session::thread::{SharedValues, Thread, ThreadNotice};
use ctx_store::Header;
use reqwest::{Client, Url};

use super::hosts::{Hosts, Surroundings};
use super::region::Regions;
use super::upstream::Clients;
use crate::address::Address;
use crate::caller::Caller;
use crate::network::{NetworkError, NetworkSettings};
use crate::{notices, process, wording};

/// A thread is dropped from memory after this long, or when there are this many newer ones.
const CLOSE_AFTER: Duration = Duration::from_mins(5);
const MOST_THREADS: usize = 32;
/// A thread that is not in the store loses its cuts and its secrets if it is dropped. So it stays
/// however old it is, until there are this many newer ones.
const MOST_UNSAVED_THREADS: usize = 256;
/// The longest time between a hook's report and its request.
const HANDOVER: Duration = Duration::from_secs(10);

/// A thread's place in memory. It is empty until the thread has been read from the store.
#[derive(Default)]
pub(super) struct Slot(Mutex<Option<Thread>>);

/// Which thread to work on, and for whom.
#[derive(Clone, Copy)]
pub(super) struct ThreadRef<'a> {
    pub(super) name: &'a str,
    pub(super) main_thread: &'a str,
    /// The home of the thread's host.
    pub(super) home: &'a Home,
}

/// A request that has been admitted. Its thread stays in memory for as long as this is held.
pub(super) struct Request {
    pub(super) caller: Caller,
    pub(super) surroundings: Surroundings,
    pub(super) _in_use: Arc<Slot>,
}

impl Request {
    pub(super) fn thread(&self) -> ThreadRef<'_> {
        let Caller { thread, main_thread, .. } = &self.caller;
        ThreadRef { name: thread, main_thread, home: &self.surroundings.home }
    }
}

/// What a subagent's thread takes over from its parent.
#[derive(Default)]
pub(super) struct Inheritance {
    pub(super) rules: ProjectRules,
    pub(super) switches: Switches,
    pub(super) has_recall_tool: bool,
    pub(super) is_unrecorded: bool,
}

pub(super) struct Gateway {
    pub(super) home: Home,
    pub(super) address: Address,
    /// The program that the gateway was started from, which the hooks run too.
    pub(super) program: PathBuf,
    /// The gateway's only host was told on its command line to keep no log.
    pub(super) is_host_unrecorded: bool,
    pub(super) values: SharedValues,
    pub(super) regions: Regions,
    started: Instant,
    clients: Clients,
    hosts: Mutex<Hosts>,
    threads: Mutex<Threads>,
}

struct Threads {
    slots: BTreeMap<String, (Arc<Slot>, Instant)>,
    /// The working folder of the thread that was used last. It is the default for a new thread.
    cwd: String,
    used: Instant,
    /// When a program other than the host last used the gateway.
    used_by_other: Option<Instant>,
    /// The threads that have been asked to repeat a request, so that their hook reports again.
    asked_to_repeat: BTreeSet<String>,
}

impl Gateway {
    /// With `needs_hooks`, the environment of `home` is not taken for a host's.
    pub(super) fn new(home: Home, address: Address, needs_hooks: bool) -> Self {
        let threads = Threads {
            slots: BTreeMap::new(),
            cwd: std::env::current_dir().unwrap_or_default().to_string_lossy().into(),
            used: Instant::now(),
            used_by_other: None,
            asked_to_repeat: BTreeSet::new(),
        };
        let is_host_unrecorded = address.host.is_some_and(|host| {
            let option = address.agent.routed().option_for_no_log;
            process::arguments_of(host).iter().any(|word| word == option)
        });
        Self {
            hosts: Hosts::new((!needs_hooks).then(|| home.clone())).into(),
            is_host_unrecorded,
            home,
            address,
            program: std::env::current_exe().unwrap_or_default(),
            values: SharedValues::default(),
            regions: Regions::default(),
            started: Instant::now(),
            clients: Clients::default(),
            threads: threads.into(),
        }
    }

    fn threads(&self) -> MutexGuard<'_, Threads> {
        self.threads.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn hosts(&self) -> MutexGuard<'_, Hosts> {
        self.hosts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The client by which a host with this `environment` reaches `url`.
    pub(super) fn client_for(
        &self,
        environment: &Environment,
        url: &Url,
    ) -> Result<Client, NetworkError> {
        self.clients.with(NetworkSettings::of(self.address.agent, environment, url)?)
    }

    /// Queues `notice` for the session's next hook. If no hook has reported the session, the notice
    /// waits in the store for the next prompt.
    pub(super) fn tell(&self, main_thread: &str, notice: &str) {
        if !self.hosts().tell(main_thread, notice) {
            notices::leave(&self.home, self.address.agent, notice);
        }
    }

    /// Whether the hook of `thread` may have reported to an earlier gateway. The answer is true at
    /// most once for each thread.
    pub(super) fn may_have_missed_report(&self, thread: &str) -> bool {
        self.started.elapsed() < HANDOVER && self.threads().asked_to_repeat.insert(thread.into())
    }

    pub(super) fn note_other_program(&self) {
        self.threads().used_by_other = Some(Instant::now());
    }

    pub(super) fn has_served_other_program_within(&self, time: Duration) -> bool {
        self.threads().used_by_other.is_some_and(|used| used.elapsed() < time)
    }

    /// The slot of the thread called `name`. The thread stays in memory while the slot is held.
    pub(super) fn slot(&self, name: &str) -> Arc<Slot> {
        let mut threads = self.threads();
        let now = Instant::now();
        threads.used = now;
        let (slot, used) =
            threads.slots.entry(name.into()).or_insert_with(|| (Arc::default(), now));
        *used = now;
        Arc::clone(slot)
    }

    /// Does `work` on a thread. This blocks.
    pub(super) fn with_thread<T>(
        &self,
        wanted: ThreadRef,
        work: impl FnOnce(&mut Thread) -> T,
    ) -> T {
        let slot = self.slot(wanted.name);
        let cwd = self.threads().cwd.clone();
        let mut held = slot.lock();
        // A thread is stale if another process has resumed it, with other secrets or switches.
        let is_stale = |thread: &mut Thread| !thread.session.home().is_compatible_with(wanted.home);
        if let Some(mut stale) = held.take_if(is_stale) {
            stale.close();
            *held = Some(stale.moved_to(wanted.home));
        }
        let thread = held.get_or_insert_with(|| {
            let agent = self.address.agent;
            let parent = (wanted.main_thread != wanted.name).then(|| wanted.main_thread.into());
            let header = Header { cwd, parent, log_folders: agent.host().log_folders() };
            Thread::open_or_new(wanted.home, agent.rules(), wanted.name, header)
        });
        let done = work(thread);
        self.threads().cwd = thread.cwd().into();
        self.pass_on_notices(thread);
        done
    }

    /// Does `work` on the thread called `name`, if that is in memory. This blocks.
    pub(super) fn with_loaded<T>(
        &self,
        name: &str,
        work: impl FnOnce(&mut Thread) -> T,
    ) -> Option<T> {
        let slot = self.threads().slots.get(name).map(|(slot, _)| Arc::clone(slot))?;
        let mut held = slot.lock();
        held.as_mut().map(work)
    }

    /// Shares the secrets of a subagent's parent, and gives what else the subagent takes from it,
    /// also after a restart.
    pub(super) fn inherit(&self, thread: ThreadRef) -> Inheritance {
        if thread.main_thread == thread.name {
            return Inheritance::default();
        }
        self.with_thread(ThreadRef { name: thread.main_thread, ..thread }, |parent| {
            // The user may have switched something from another terminal.
            parent.refresh();
            self.values.exchange(parent);
            Inheritance {
                switches: parent.switches(),
                rules: parent.stored_rules(),
                has_recall_tool: parent.had_recall_tool(),
                is_unrecorded: parent.is_in_memory(),
            }
        })
    }

    fn pass_on_notices(&self, thread: &mut Thread) {
        for notice in thread.take_notices() {
            let text = wording::notice(&notice, thread.session.vault().masker());
            let main_thread = thread.main_thread();
            if !matches!(notice, ThreadNotice::Session(Notice::Cut(_))) {
                self.tell(main_thread, &text);
            } else if main_thread == thread.name() {
                self.hosts().add_news(main_thread, text);
            } else {
                self.hosts().add_news(main_thread, format!("in a subagent, {text}"));
            }
        }
    }

    /// How long it is since a request was under way.
    pub(super) fn idle_for(&self) -> Duration {
        let threads = self.threads();
        let is_busy = threads.slots.values().any(|(slot, _)| Arc::strong_count(slot) > 1);
        if is_busy { Duration::ZERO } else { threads.used.elapsed() }
    }

    /// Writes what has been waiting, and closes the threads that are not in use, or `all` of them.
    pub(super) fn tidy(&self, all: bool) {
        let mut slots: Vec<_> = self.threads().slots.clone().into_iter().collect();
        slots.sort_by_key(|(_, (_, used))| std::cmp::Reverse(*used));
        for (rank, (name, (slot, used))) in slots.into_iter().enumerate() {
            let mut held = slot.lock();
            let is_spare = if held.as_ref().is_none_or(Thread::is_saved) {
                rank >= MOST_THREADS || used.elapsed() > CLOSE_AFTER
            } else {
                rank >= MOST_UNSAVED_THREADS
            };
            let closes = all || is_spare;
            if let Some(thread) = held.as_mut() {
                if closes {
                    thread.close()
                } else {
                    thread.catch_up()
                }
                self.pass_on_notices(thread);
            }
            if closes {
                // A request may have taken the slot in the meantime.
                let mut threads = self.threads();
                if Arc::strong_count(&slot) == 2 {
                    threads.slots.remove(&name);
                }
            }
        }
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        for (home, notice) in self.hosts().take_untold() {
            notices::leave(&home, self.address.agent, &notice);
        }
    }
}

impl Slot {
    /// A thread that a panic has left half changed is read from the store again.
    fn lock(&self) -> MutexGuard<'_, Option<Thread>> {
        self.0.lock().unwrap_or_else(|poisoned| {
            self.0.clear_poison();
            let mut held = poisoned.into_inner();
            *held = None;
            held
        })
    }
}

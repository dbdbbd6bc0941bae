//! What the hooks have reported of each session and its host.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use ctx_home::{Environment, Home};
use ctx_session::thread::ThreadLocation;

use crate::caller::Caller;
use crate::control::{Occasion, Report};
use crate::process::STARTER_PREFIX;

/// A hook reports again before each request, so a session that has been dropped loses nothing.
const MOST_SESSIONS: usize = 256;
const MOST_TURNS: usize = 256;
/// A request for a title follows its prompt within this time.
const RECENT: Duration = Duration::from_mins(2);

/// What is known of a request's host: its home, its network settings and its folders.
#[derive(Clone)]
pub(super) struct Surroundings {
    pub(super) home: Home,
    /// The variables that say how to reach the provider.
    pub(super) network: Environment,
    pub(super) whereabouts: ThreadLocation,
}

impl Surroundings {
    /// The surroundings of the process that started the gateway. `home` is the gateway's own.
    pub(super) fn of_starter(home: &Home) -> Self {
        let variables = home.environment().iter().map(|(name, value)| {
            (name.strip_prefix(STARTER_PREFIX).unwrap_or(name).to_owned(), value.to_owned())
        });
        Self {
            home: home.without_overrides(),
            network: variables.collect(),
            whereabouts: ThreadLocation::default(),
        }
    }
}

pub(super) struct Hosts {
    /// The home of the one host that the gateway was started for, if there is one.
    starter: Option<Home>,
    /// The sessions, keyed by the name of each one's main thread.
    sessions: BTreeMap<String, Session>,
    /// The ids of the latest checks that ctx's hook in Codex has reported. A check is a call by
    /// which the gateway tests that the hook runs, and so can put real values in place of
    /// stand-ins.
    checks: VecDeque<String>,
}

struct Session {
    home: Home,
    reported: Instant,
    /// The working folder of each thread.
    folders: BTreeMap<String, String>,
    /// The folder that each thread's shell has moved to.
    shell_folders: BTreeMap<String, String>,
    visited: BTreeSet<PathBuf>,
    /// The threads whose next answer will be checked by ctx's script in Claude Code
    /// (`register.ts`).
    announced: BTreeSet<String>,
    turns: VecDeque<Turn>,
    /// Codex's process, and whether it shows notices only when they come from its recall server.
    process: Option<u32>,
    is_headless: bool,
    /// Codex's process has been seen to send a request past the gateway.
    is_bypassed: bool,
    /// Every notice so far, so that none is given twice.
    told: BTreeSet<String>,
    for_hooks: Vec<String>,
    for_listener: Vec<String>,
    /// Lines that say that all is well, for a user who is watching.
    news: Vec<String>,
    is_greeted: bool,
}

/// One turn of Codex. Its id is known to one process only, so what a hook says of it is true of
/// the process that makes its requests.
#[derive(Default)]
struct Turn {
    id: String,
    /// A hook has said that a request was about to leave.
    expects_request: bool,
    has_had_request: bool,
    /// Codex keeps no log of the turn's thread.
    is_unrecorded: bool,
}

impl Hosts {
    pub(super) fn new(starter: Option<Home>) -> Self {
        Self { starter, sessions: BTreeMap::new(), checks: VecDeque::new() }
    }

    pub(super) fn take_in(&mut self, report: &Report) {
        self.make_room();
        let session = self.sessions.entry(report.main_thread.clone());
        let session = session.or_insert_with(|| Session::new(report.home.clone()));
        session.take_in(report);
        if let Some(id) = &report.check {
            self.checks.push_front(id.clone());
            self.checks.truncate(MOST_TURNS);
        }
    }

    fn make_room(&mut self) {
        let oldest = self.sessions.iter().min_by_key(|(_, session)| session.reported);
        if let Some((name, _)) = oldest.filter(|_| self.sessions.len() > MOST_SESSIONS) {
            self.sessions.remove(&name.clone());
        }
    }

    /// Notes that a request has come, and returns its surroundings, or `None` if its host's
    /// environment is not known.
    pub(super) fn admit(&mut self, caller: &Caller) -> Option<Surroundings> {
        for session in self.sessions.values_mut() {
            for turn in session.turns.iter_mut().filter(|turn| caller.turns.contains(&turn.id)) {
                turn.has_had_request = true;
                session.is_bypassed = false;
            }
        }
        // A session that is resumed in a process without hooks must not get the last one's
        // variables.
        let is_same_process = self.starter.is_some() || caller.is_hosts_own;
        // Codex may run no hook for a subagent, but has run one for the turn that started it.
        let by_name = self
            .sessions
            .get(&caller.main_thread)
            .filter(|_| is_same_process || caller.is_subagent);
        if let Some(session) = self.session_in_turn_of(caller).or(by_name) {
            return Some(session.surroundings(&caller.thread));
        }
        if is_same_process { self.of_any_recent_session() } else { None }
    }

    fn session_in_turn_of(&self, caller: &Caller) -> Option<&Session> {
        self.sessions.values().find(|session| session.turns_of(caller).next().is_some())
    }

    /// The surroundings for a request that no hook has reported. They have the secrets and the
    /// projects of every session that it may belong to, and the switches of none.
    fn of_any_recent_session(&self) -> Option<Surroundings> {
        let latest = self.sessions.values().max_by_key(|session| session.reported);
        let mut home =
            self.starter.clone().or(latest.map(|latest| latest.home.without_overrides()))?;
        let network = latest.map_or(&home, |latest| &latest.home).environment().clone();
        let is_recent = |session: &&Session| {
            latest.is_some_and(|latest| latest.reported.duration_since(session.reported) < RECENT)
        };
        let mut visited = Vec::new();
        for session in self.sessions.values().filter(is_recent) {
            home = home.with_variables(session.home.environment().iter());
            visited.extend(session.visited.iter().cloned());
        }
        Some(Surroundings {
            home,
            network,
            whereabouts: ThreadLocation { visited, ..ThreadLocation::default() },
        })
    }

    /// Whether ctx's script in Claude Code (`register.ts`) has announced this request, and so sees
    /// the calls of its answer.
    pub(super) fn is_announced(&self, caller: &Caller) -> bool {
        let own = self.sessions.get(&caller.main_thread);
        own.is_some_and(|session| session.announced.contains(&caller.thread))
    }

    /// Whether the hook has reported the check with this `id`. The report is used up by this call.
    pub(super) fn take_check(&mut self, id: &str) -> bool {
        let found = self.checks.iter().position(|reported| reported == id);
        found.and_then(|at| self.checks.remove(at)).is_some()
    }

    /// Whether a hook has said that its host keeps no log of this request's conversation.
    pub(super) fn is_unrecorded(&self, caller: &Caller) -> bool {
        let own = self.sessions.get(&caller.main_thread);
        let skips_history = own.is_some_and(|session| {
            session.home.environment().is_on("CLAUDE_CODE_SKIP_PROMPT_HISTORY")
        });
        let mut turns = self.sessions.values().flat_map(|session| session.turns_of(caller));
        (skips_history && caller.turns.is_empty()) || turns.any(|turn| turn.is_unrecorded)
    }

    /// Whether the turn that `report` is from has made a request.
    pub(super) fn is_in_mid_turn(&self, report: &Report) -> bool {
        let mut turns =
            self.sessions.get(&report.main_thread).into_iter().flat_map(|session| &session.turns);
        turns.any(|turn| Some(&turn.id) == report.turn.as_ref() && turn.has_had_request)
    }

    /// Whether any hook of ctx's has run in this request's turn.
    pub(super) fn knows_turn_of(&self, caller: &Caller) -> bool {
        self.session_in_turn_of(caller).is_some()
    }

    /// Uses up the thread's announcement. ctx's script in Claude Code announces each request, so
    /// one announcement covers one answer.
    pub(super) fn note_answer(&mut self, caller: &Caller) {
        if let Some(session) = self.sessions.get_mut(&caller.main_thread) {
            session.announced.remove(&caller.thread);
        }
    }

    /// Whether a turn of this session has been answered though none of its requests came here.
    pub(super) fn is_bypassed(&self, main_thread: &str) -> bool {
        self.sessions.get(main_thread).is_some_and(|session| session.is_bypassed)
    }

    /// Queues `notice` for a session that has not had it yet. Returns whether the session is known.
    pub(super) fn tell(&mut self, main_thread: &str, notice: &str) -> bool {
        let Some(session) = self.sessions.get_mut(main_thread) else { return false };
        session.tell(notice);
        true
    }

    pub(super) fn take_for_hook(&mut self, main_thread: &str) -> Vec<String> {
        let session = self.sessions.get_mut(main_thread);
        session.map(|session| std::mem::take(&mut session.for_hooks)).unwrap_or_default()
    }

    /// Queues a line of `news` for a session that is known and may have a user watching.
    pub(super) fn add_news(&mut self, main_thread: &str, news: String) {
        if let Some(session) =
            self.sessions.get_mut(main_thread).filter(|session| !session.is_headless)
        {
            session.news.push(news);
        }
    }

    pub(super) fn take_news(&mut self, main_thread: &str) -> Vec<String> {
        let session = self.sessions.get_mut(main_thread);
        session.map(|session| std::mem::take(&mut session.news)).unwrap_or_default()
    }

    /// Queues the `greeting`, once for each process that has the session.
    pub(super) fn greet(&mut self, main_thread: &str, greeting: String) {
        let Some(session) = self.sessions.get_mut(main_thread) else { return };
        if !session.is_greeted {
            session.is_greeted = true;
            self.add_news(main_thread, greeting);
        }
    }

    /// Lets `notice` be given once more, if it comes up again.
    pub(super) fn allow_again(&mut self, main_thread: &str, notice: &str) {
        if let Some(session) = self.sessions.get_mut(main_thread) {
            session.told.remove(notice);
        }
    }

    pub(super) fn take_for_listener(&mut self, host: u32) -> Vec<String> {
        let own = self.sessions.values_mut().filter(|session| session.process == Some(host));
        own.flat_map(|session| std::mem::take(&mut session.for_listener)).collect()
    }

    pub(super) fn awaits_listener(&self, main_thread: &str) -> bool {
        self.sessions.get(main_thread).is_some_and(|session| !session.for_listener.is_empty())
    }

    /// The notices that no hook has fetched, each with the home to leave it in.
    pub(super) fn take_untold(&mut self) -> Vec<(Home, String)> {
        let untold = std::mem::take(&mut self.sessions).into_values().flat_map(|session| {
            session.for_hooks.into_iter().map(move |notice| (session.home.clone(), notice))
        });
        untold.collect()
    }
}

impl Session {
    fn new(home: Home) -> Self {
        Self {
            home,
            reported: Instant::now(),
            folders: BTreeMap::new(),
            shell_folders: BTreeMap::new(),
            visited: BTreeSet::new(),
            announced: BTreeSet::new(),
            turns: VecDeque::new(),
            process: None,
            is_headless: false,
            is_bypassed: false,
            told: BTreeSet::new(),
            for_hooks: Vec::new(),
            for_listener: Vec::new(),
            news: Vec::new(),
            is_greeted: false,
        }
    }

    fn take_in(&mut self, report: &Report) {
        self.home = report.home.clone();
        self.reported = Instant::now();
        if self.process != report.process {
            // Another process has resumed the session, and what was true of the last one may not
            // be.
            self.process = report.process;
            self.is_bypassed = false;
            self.told.clear();
            self.is_greeted = false;
        }
        self.is_headless = report.is_headless;
        self.folders.insert(report.thread.clone(), report.folder.clone());
        self.shell_folders.insert(report.thread.clone(), report.shell_folder().into());
        self.visited.insert(report.folder.clone().into());
        self.visited.extend(report.other_folders.iter().cloned());
        if let Some(notice) = &report.notice {
            self.tell(notice);
        }
        let is_request = matches!(report.occasion, Occasion::Request);
        let is_call = matches!(report.occasion, Occasion::Call { .. });
        match &report.turn {
            Some(id) => {
                let turn = self.turn(id);
                turn.expects_request |= is_request;
                turn.is_unrecorded |= report.is_unrecorded;
                let is_answered = is_call || matches!(report.occasion, Occasion::TurnEnd);
                let lacks_request = turn.expects_request && !turn.has_had_request;
                self.is_bypassed |= is_answered && lacks_request;
            }
            None if is_request => {
                self.announced.insert(report.thread.clone());
            }
            None => {}
        }
    }

    fn turn(&mut self, id: &str) -> &mut Turn {
        let known = self.turns.iter().position(|turn| turn.id == id);
        if known.is_none() {
            self.turns.push_front(Turn { id: id.into(), ..Turn::default() });
            self.turns.truncate(MOST_TURNS);
        }
        &mut self.turns[known.unwrap_or(0)]
    }

    fn turns_of<'a>(&'a self, caller: &'a Caller) -> impl Iterator<Item = &'a Turn> {
        self.turns.iter().filter(|turn| caller.turns.contains(&turn.id))
    }

    fn surroundings(&self, thread: &str) -> Surroundings {
        let whereabouts = ThreadLocation {
            folder: self.folders.get(thread).cloned(),
            shell_folder: self.shell_folders.get(thread).cloned(),
            visited: self.visited.iter().cloned().collect(),
            ..ThreadLocation::default()
        };
        Surroundings {
            home: self.home.clone(),
            network: self.home.environment().clone(),
            whereabouts,
        }
    }

    fn tell(&mut self, notice: &str) {
        if self.told.insert(notice.into()) {
            self.for_hooks.push(notice.into());
            if self.is_headless {
                self.for_listener.push(notice.into());
            }
        }
    }
}

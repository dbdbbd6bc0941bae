//! A thread as its journal has it. This is all that a hook, a recall or a command needs.

use std::collections::HashSet;

use ctx_egress::Kind;
use ctx_home::Home;
use ctx_logs::Terms;
use ctx_prune::{Config, Request};
use ctx_session::{Halt, HostState, Session};

use super::branch::Branch;
use crate::agent::Agent;
use crate::clock::now;
use crate::store::{Answer, Entry, Header, Journal, StoreError};

pub(crate) struct Thread {
    pub(crate) name: String,
    pub(crate) session: Session,
    pub(super) journal: Journal,
    pub(super) branch: Branch,
    /// How many of the values that threads share the session has been told of.
    pub(super) values_learned: usize,
    /// Those of them that its own history has not shown yet.
    pub(super) borrowed: HashSet<Vec<u8>>,
}

pub(super) struct NextRequest<'a> {
    pub(super) model: &'a str,
    pub(super) terms: Terms,
    /// The size at which the host compacts, if that is known.
    pub(super) limit: Option<u64>,
    pub(super) halt: Option<Halt>,
}

impl Thread {
    /// The thread called `name`, if it has been stored.
    pub(crate) fn open(home: &Home, name: &str) -> Result<Option<Self>, StoreError> {
        Ok(Journal::open(home, name)?.map(|journal| Self::of(home, name, journal)))
    }

    /// The same, or else a new one with this `header`. If its file cannot be read, it is masked and not stored.
    pub(crate) fn open_or_new(home: &Home, name: &str, header: Header) -> Self {
        Self::of(home, name, Journal::open_or_new(home, name, header))
    }

    fn of(home: &Home, name: &str, journal: Journal) -> Self {
        let (session, branch) = (
            Session::new(home.clone(), config(journal.header())),
            Branch::new(journal.header().agent),
        );
        let mut thread = Self {
            name: name.into(),
            session,
            journal,
            branch,
            values_learned: 0,
            borrowed: HashSet::new(),
        };
        thread.take_in(0);
        thread.expect_same_request();
        thread
    }

    pub(crate) fn agent(&self) -> Agent {
        self.journal.header().agent
    }

    pub(crate) fn cwd(&self) -> &str {
        &self.journal.header().cwd
    }

    /// The main thread of its session, which is its own unless it is a subagent's.
    pub(crate) fn main_thread(&self) -> &str {
        self.journal.header().parent.as_ref().unwrap_or(&self.name)
    }

    /// Whether its host offered the recall tool in the latest request that was answered.
    pub(crate) fn had_recall_tool(&self) -> bool {
        self.branch.latest.had_recall_tool
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        self.journal.is_in_memory()
    }

    /// Stores nothing from here on or, once a host that keeps a log has resumed it, forgets all
    /// that was not stored.
    pub(super) fn keep_in_memory(&mut self, is_wanted: bool) {
        if is_wanted {
            self.refresh();
            self.journal.keep_in_memory();
        } else if self.is_in_memory() {
            self.reopen();
        }
    }

    /// The same thread, for a host with another `home`.
    pub(crate) fn moved_to(self, home: &Home) -> Self {
        if self.is_in_memory() {
            return Self::of(home, &self.name, self.journal);
        }
        Self::open_or_new(home, &self.name, self.journal.header().clone())
    }

    /// Starts again from its file, if another process has written to that.
    pub(crate) fn refresh(&mut self) {
        if self.journal.is_outdated() {
            self.reopen();
        }
    }

    fn reopen(&mut self) {
        let header = self.journal.header().clone();
        self.journal = Journal::open_or_new(self.session.home(), &self.name, header);
        self.rebuild();
    }

    pub(super) fn rebuild(&mut self) {
        self.session.restart(config(self.journal.header()));
        (self.branch, self.values_learned) = (Branch::new(self.agent()), 0);
        self.take_in(0);
    }

    /// Gives the session the entries from the one at `first` on.
    fn take_in(&mut self, first: usize) {
        if first == 0 {
            let rules = self.stored_rules();
            self.session.reload_settings_with(&[], &rules);
        }
        let Self { session, journal, branch, .. } = self;
        session.extend(journal.entries()[first..].iter().filter_map(|entry| branch.step(entry)));
        for entry in &journal.entries()[first..] {
            if let Entry::Learned { kind, value } = entry {
                session.learn(Kind::of_context(kind), value);
            }
        }
    }

    /// Adds entries that the next request would bring again if they were lost.
    pub(super) fn add(&mut self, entries: impl IntoIterator<Item = Entry>) {
        let first = self.journal.entries().len();
        entries.into_iter().for_each(|entry| self.journal.push(entry));
        self.take_in(first);
    }

    /// Has the session's decisions take effect, if they can be stored along with the originals.
    pub(crate) fn commit(&mut self) -> Result<(), StoreError> {
        let entries: Vec<Entry> =
            self.session.take_records().into_iter().map(Entry::from).collect();
        if entries.is_empty() { Ok(()) } else { self.commit_entries(&entries) }
    }

    fn commit_entries(&mut self, entries: &[Entry]) -> Result<(), StoreError> {
        let first = self.journal.entries().len();
        self.journal.commit(entries).map(|()| self.take_in(first))
    }

    /// Lets any call have the value of a stand-in or a variable.
    pub(crate) fn grant(&mut self, name: &str) -> Result<(), StoreError> {
        self.commit_entries(&[Entry::Granted(name.into())])
    }

    /// The stand-ins and variables whose values any call may have.
    pub(crate) fn granted(&self) -> Vec<String> {
        let listed = self.session.home().variable("CTX_RESTORE").unwrap_or_default().split(',');
        let listed = listed.map(str::trim).filter(|name| !name.is_empty()).map(String::from);
        let parent = self.journal.header().parent.as_ref();
        let parent = parent.and_then(|name| Journal::open(self.session.home(), name).ok()?);
        let entries = parent.iter().chain([&self.journal]).flat_map(Journal::entries);
        let granted = entries.filter_map(|entry| match entry {
            Entry::Granted(name) => Some(name.clone()),
            _ => None,
        });
        listed.chain(granted).collect()
    }

    /// Tells the session that the next request will be like the latest.
    fn expect_same_request(&mut self) {
        let Answer { model, terms, .. } = self.branch.latest.clone();
        self.describe_request(&NextRequest { model: &model, terms, limit: None, halt: None });
    }

    pub(super) fn describe_request(&mut self, next: &NextRequest) {
        let (model, halt) = (self.branch.model(next.model, next.terms), next.halt.clone());
        let host = HostState {
            name: self.agent().name(),
            request: Request { model, now: now(), limit: next.limit, ..Request::default() },
            window: Some(self.agent().least_window()),
            is_unmasked: self.session.home().is_unmasked(),
            halt: self.journal.unreadable().cloned().map(Halt::NewerLedger).or(halt),
        };
        self.session.set_host(host);
    }

    /// Has a pin or a reset refused if the history would not fit after it.
    pub(crate) fn limit_to_window(&mut self) {
        let mut host = self.session.host().clone();
        host.request.limit = Some(self.agent().least_window() / 10 * 9);
        self.session.set_host(host);
    }
}

fn config(header: &Header) -> Config {
    Config { profile: header.agent.host().profile(), ..Config::new(&header.cwd) }
}

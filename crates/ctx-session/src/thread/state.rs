//! A thread's state, which is a function of its journal.

use std::collections::HashSet;

use ctx_core::Digest;
use ctx_egress::Kind;
use ctx_home::Home;
use ctx_prune::{Config, Event, Request, Switches};
use ctx_store::{Conditions, Entry, Header, Journal, Store, StoreError};
use ctx_wire::RequestOptions;

use super::host::HostRules;
use super::notice::ThreadNotice;
use super::steps::StepReader;
use crate::host::{Halt, HostState};
use crate::outbox::Record;
use crate::outgoing::BodyWriter;
use crate::requests::{RequestEnd, Ticket};
use crate::session::Session;

/// One conversation of one agent or subagent. Any number of processes may have it open.
pub struct Thread {
    /// The thread's session. Its decisions take effect with the next [commit](Self::commit).
    pub session: Session,
    pub(super) host: HostRules,
    pub(super) journal: Journal,
    pub(super) steps: StepReader,
    pub(super) writer: BodyWriter,
    /// The messages whose stored text is lost or altered, and which the session therefore lacks.
    pub(super) lost: Vec<Digest>,
    /// Why reading a message from the store failed, if it did.
    pub(super) read_error: Option<StoreError>,
    /// How many of the values that threads share the session has been told of.
    pub(super) values_learned: usize,
    /// The secrets learned from other threads that have not appeared in this thread's history yet.
    pub(super) borrowed: HashSet<Vec<u8>>,
    /// The ends of requests, which [`Self::catch_up`] logs later so that no request waits for the
    /// log.
    pub(super) ended: Vec<(Ticket, RequestEnd)>,
    pub(super) notices: Vec<ThreadNotice>,
}

/// Opening and closing.
impl Thread {
    /// The thread called `name`, if it has been stored. A name is the host's name, a dot, and an
    /// id.
    pub fn open(home: &Home, host: HostRules, name: &str) -> Result<Option<Self>, StoreError> {
        Ok(Journal::open(&Store::at(home), name)?.map(|journal| Self::of(home, host, journal)))
    }

    /// The stored thread called `name`, or else a new thread with this `header`.
    pub fn open_or_new(home: &Home, host: HostRules, name: &str, header: Header) -> Self {
        Self::of(home, host, Journal::open_or_new(&Store::at(home), name, header))
    }

    fn of(home: &Home, host: HostRules, journal: Journal) -> Self {
        let mut thread = Self {
            session: Session::new(home.clone(), config(&host, &journal)),
            steps: StepReader::new(&host),
            writer: BodyWriter::new(host.dialect),
            host,
            journal,
            lost: Vec::new(),
            read_error: None,
            values_learned: 0,
            borrowed: HashSet::new(),
            ended: Vec::new(),
            notices: Vec::new(),
        };
        thread.take_in_all();
        let latest = thread.steps.latest_answer.clone();
        thread.describe_request(&latest.model, latest.terms, None, Conditions::default());
        thread
    }

    /// The same thread, for a host with another `home`.
    #[must_use]
    pub fn moved_to(self, home: &Home) -> Self {
        if self.is_in_memory() {
            return Self::of(home, self.host, self.journal);
        }
        Self::open_or_new(home, self.host, self.journal.name(), self.journal.header().clone())
    }

    /// Does the work that no request should wait for: writes the log, and collects notices.
    pub fn catch_up(&mut self) {
        for (ticket, end) in self.ended.drain(..) {
            self.session.log_end(ticket, end);
        }
        if self.session.is_log_behind() {
            self.session.flush_log();
        }
        self.notices.extend(self.session.take_notices().into_iter().map(ThreadNotice::Session));
    }

    /// Finishes all open work, and stores the session's last decisions.
    pub fn close(&mut self) {
        self.catch_up();
        self.session.close();
        let stored = self.commit();
        self.note_storing(stored);
    }

    /// What the user has yet to hear of.
    pub fn take_notices(&mut self) -> Vec<ThreadNotice> {
        std::mem::take(&mut self.notices)
    }
}

/// Accessors.
impl Thread {
    /// The thread's name in the store.
    pub fn name(&self) -> &str {
        self.journal.name()
    }

    /// The host's id for the thread.
    pub fn id(&self) -> &str {
        self.journal.id()
    }

    /// The thread's working folder.
    pub fn cwd(&self) -> &str {
        &self.journal.header().cwd
    }

    /// The name of the session's main thread. That is this thread's name, unless it is a
    /// subagent's.
    pub fn main_thread(&self) -> &str {
        self.journal.header().parent.as_deref().unwrap_or(self.name())
    }

    /// Whether its host offered the recall tool in the latest request that was answered.
    pub fn had_recall_tool(&self) -> bool {
        self.steps.latest_answer.had_recall_tool
    }

    /// Whether the thread is kept only in memory, since its host keeps no log of it.
    pub fn is_in_memory(&self) -> bool {
        self.journal.is_in_memory()
    }

    /// Whether the thread could be opened again with all that it knows.
    pub fn is_saved(&self) -> bool {
        self.journal.is_saved()
    }

    /// What the user has switched off for the thread, including changes since its latest answer.
    pub fn switches(&self) -> Switches {
        let latest = self.journal.entries().iter().rev().find_map(|entry| match entry {
            Entry::Ledger(Event::Switch(switches)) => Some(*switches),
            _ => None,
        });
        latest.unwrap_or_default()
    }

    /// The stand-ins and variables whose values any call may have.
    pub fn granted(&self) -> Vec<String> {
        let listed = self.session.home().variable("CTX_RESTORE").unwrap_or_default().split(',');
        let listed = listed.map(str::trim).filter(|name| !name.is_empty()).map(String::from);
        let parent = self.journal.header().parent.as_ref();
        let parent = parent.and_then(|name| Journal::open(self.journal.store(), name).ok()?);
        let entries = parent.iter().chain([&self.journal]).flat_map(Journal::entries);
        let granted = entries.filter_map(|entry| match entry {
            Entry::Granted(name) => Some(name.clone()),
            _ => None,
        });
        listed.chain(granted).collect()
    }
}

/// Keeping the thread in step with its journal.
impl Thread {
    /// Reloads the thread from the store, if another process has changed it there.
    pub fn refresh(&mut self) {
        if self.journal.is_outdated() {
            self.reopen();
        }
    }

    pub(super) fn reopen(&mut self) {
        self.journal = self.journal.reopened();
        self.rebuild();
    }

    pub(super) fn rebuild(&mut self) {
        let host = self.session.host().clone();
        self.session.restart(config(&self.host, &self.journal));
        self.session.set_host(host);
        self.steps = StepReader::new(&self.host);
        self.values_learned = 0;
        self.lost.clear();
        self.read_error = None;
        self.take_in_all();
    }

    fn take_in_all(&mut self) {
        let rules = self.stored_rules();
        self.session.reload_settings_with(&[], &rules);
        self.take_in(0);
        self.session.recount_masked();
    }

    /// Gives the session the entries from the one at `first` on.
    fn take_in(&mut self, first: usize) {
        let Self { session, journal, steps, lost, read_error, .. } = self;
        let entries = &journal.entries()[first..];
        let mut pieces_of = |digest| {
            // After one failed read, skip the rest: each could wait for the store's lock again.
            if read_error.is_some() {
                return None;
            }
            let pieces = journal.message(digest).map_err(|error| *read_error = Some(error)).ok()?;
            if pieces.is_none() {
                lost.push(digest);
            }
            pieces
        };
        let read = |entry: &Entry| steps.steps(entry, entry.message().and_then(&mut pieces_of));
        session.extend(entries.iter().flat_map(read));
        if entries.iter().any(|entry| matches!(entry, Entry::Answered(_)))
            && let Some(reply) = steps.awaited_reply()
        {
            session.expect_reply(reply, steps.latest_answer.at);
        }
        for entry in entries {
            if let Entry::Learned { kind, value } = entry {
                session.learn(Kind::of_context(kind), value);
            }
        }
    }

    /// Adds entries that take effect whether or not they can be stored.
    pub(super) fn add(&mut self, entries: impl IntoIterator<Item = Entry>) {
        let first = self.journal.entries().len();
        entries.into_iter().for_each(|entry| self.journal.push(entry));
        self.take_in(first);
    }

    /// Stores the session's decisions along with the original messages. The decisions take effect
    /// only if storing succeeds.
    pub fn commit(&mut self) -> Result<(), StoreError> {
        let entry = |record| match record {
            Record::Ledger(event) => Entry::Ledger(event),
            Record::SecretSites(sites) => Entry::SecretSites(sites),
        };
        let entries: Vec<Entry> = self.session.take_records().into_iter().map(entry).collect();
        if entries.is_empty() { Ok(()) } else { self.commit_entries(&entries) }
    }

    /// Lets any call have the value of a stand-in or a variable.
    pub fn grant(&mut self, name: &str) -> Result<(), StoreError> {
        self.commit_entries(&[Entry::Granted(name.into())])
    }

    fn commit_entries(&mut self, entries: &[Entry]) -> Result<(), StoreError> {
        self.check_intact()?;
        let first = self.journal.entries().len();
        self.journal.commit(entries)?;
        self.take_in(first);
        Ok(())
    }

    /// Stores what has been added. A failure is a notice.
    pub(super) fn save(&mut self) {
        let stored = self.journal.save();
        self.note_storing(stored);
    }

    /// Turns a failure to store into a notice. A change by another process is no failure: it is
    /// loaded at the next request.
    pub(super) fn note_storing(&mut self, stored: Result<(), StoreError>) {
        if let Some(error) = stored.err().filter(|error| !matches!(error, StoreError::Changed)) {
            self.notices.push(ThreadNotice::NotStored(error));
        }
    }

    /// Tells the session of its next request.
    pub(super) fn describe_request(
        &mut self,
        model: &str,
        options: RequestOptions,
        destination: Option<&str>,
        conditions: Conditions,
    ) {
        let Conditions { limit, lacks_recall_tool, cuts_off, masking_off } = conditions;
        let is_unmasked_by_host = masking_off || self.session.home().is_unmasked();
        let halt = lacks_recall_tool.then_some(Halt::RecallInactive);
        let now = jiff::Timestamp::now().as_millisecond();
        let request =
            Request { model: self.steps.model(model, options), now, limit, ..Request::default() };
        self.session.set_host(HostState {
            name: self.host.name,
            request,
            destination: destination.map(String::from),
            window: Some(self.host.least_window),
            is_unmasked: is_unmasked_by_host
                || self.session.engine().ledger().switches().masking_off,
            is_unmasked_by_host,
            halt: halt.or(cuts_off.then_some(Halt::Off)),
        });
    }

    /// Sets a limit on the prompt if the host gave none, so that a pin or a reset is refused if the
    /// history would not fit after it.
    pub fn limit_to_window(&mut self) {
        let mut host = self.session.host().clone();
        host.request.limit.get_or_insert(self.host.least_window / 10 * 9);
        self.session.set_host(host);
    }
}

fn config(host: &HostRules, journal: &Journal) -> Config {
    Config { profile: host.profile.clone(), ..Config::new(&journal.header().cwd) }
}

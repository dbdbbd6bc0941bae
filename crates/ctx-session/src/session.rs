//! The session, which wires its parts together. The decisions are made in those parts.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ctx_classify::ClassifierReply;
use ctx_core::Digest;
use ctx_egress::{Allowed, Author, Kind, Vault};
use ctx_home::{Home, ProjectRules, SettingsError, SettingsWatch};
use ctx_prune::{
    CacheMark, Call, Config, Conversation, Cut, Engine, Event, Masking, MaskingState, Message,
    Meter, Payment, Pin, Query, RecallError, Reply, RequestMarks, Role, Step, Switches,
};

use crate::allowing::{self, AllowError};
use crate::bill::RunningBill;
use crate::caching::{self, Routes};
use crate::classifier::{ClassifierState, Classifiers, HostedCall, Registry, Scorer, SessionView};
use crate::gate::{self, NotSent, Screened, Target};
use crate::host::{Halt, HostState};
use crate::obstacle::Obstacle;
use crate::outbox::{Notice, Outbox, Record};
use crate::preferences::{never_cut, overrides, tuned};
use crate::pruning::{CutDemand, NoCut, PinError, Pinned, Pruner, Reset};
use crate::recovery::{Recovery, Retries};
use crate::requests::{
    FigureChange, Gap, RequestEnd, RequestLog, RunningTotals, SentRequest, Ticket,
};
use crate::restore::{self, Blocked, Decision, HostTools, ValueSource};
use crate::secrets::Secrets;

/// One live conversation. What it sends is a function of its steps and the user's settings.
pub struct Session {
    state: State,
    retries: Retries,
    routes: Routes,
    scorer: Scorer,
    log: RequestLog,
    /// What answers have added to the bill and has not been logged yet.
    unlogged: Option<FigureChange>,
    /// Why the latest request got no cut. It is cleared once it is logged.
    obstacle: Option<Obstacle>,
    outbox: Outbox,
    /// How many of the vault's late secrets the user has been notified of.
    reported_secrets: usize,
}

/// What every decision reads.
struct State {
    home: Home,
    settings: SettingsWatch,
    host: HostState,
    engine: Engine,
    secrets: Secrets,
    bill: RunningBill,
    restarts: u32,
}

impl State {
    fn new(home: Home, config: Config, restarts: u32) -> Self {
        let mut settings = SettingsWatch::new(home.clone());
        settings.refresh(config.cwd.as_ref());
        let secrets = Secrets::of_user(&home, &settings.settings().mask, config.clone());
        let tuning = tuned(config.tuning, settings.settings());
        let never_cut = never_cut(settings.settings());
        let engine = Engine::with(Config { tuning, never_cut, ..config });
        let host = HostState::default();
        Self { home, settings, host, engine, secrets, bill: RunningBill::default(), restarts }
    }

    fn halt(&self) -> Option<Halt> {
        let switched = self.engine.ledger().switches().cuts_off.then_some(Halt::SwitchedOff);
        self.halt_beside_switches().or(switched)
    }

    fn halt_beside_switches(&self) -> Option<Halt> {
        let invalid = || Some(Halt::InvalidSettings(self.settings.error()?.to_string()));
        let off = (!self.settings.settings().prune.auto).then_some(Halt::Off);
        self.host.halt.clone().or_else(invalid).or(off)
    }

    fn pruner(&self) -> Pruner<'_> {
        let Self { engine, host, secrets, .. } = self;
        Pruner { engine, host, masker: secrets.masker(), halt: self.halt() }
    }

    fn so_far(&self, obstacle: Option<Obstacle>) -> RunningTotals {
        let meter = self.engine.meter();
        let millionths = |dollars: f64| (dollars * 1e6) as u64;
        RunningTotals {
            agent: self.host.name.into(),
            bill: millionths(meter.with.bill.dollars),
            unpruned_bill: millionths(meter.without.bill.dollars),
            cuts: meter.cuts.into(),
            recalls: self.engine.conversation().recalls() as u64,
            masked: self.secrets.vault.masked().count() as u64,
            is_itemized: true,
            on_subscription: self.host.request.model.payment != Payment::PerToken,
            obstacle,
        }
    }

    fn view(&self) -> SessionView<'_> {
        let Self { home, settings, engine, secrets, restarts, .. } = self;
        SessionView { home, settings: settings.settings(), engine, secrets, restarts: *restarts }
    }
}

impl Extend<Step> for Session {
    /// Takes in what happened next in the conversation.
    fn extend<I: IntoIterator<Item = Step>>(&mut self, steps: I) {
        let State { engine, secrets, settings, bill, .. } = &mut self.state;
        let overrides = overrides(settings.settings());
        engine.extend(steps.into_iter().map(|mut step| {
            secrets.observe(&step);
            if let Step::Message(Message { role: Role::Reply(reply), .. }) = &mut step {
                overrides.apply(&mut reply.model);
                bill.note_reply();
            }
            step
        }));
    }
}

/// Following the conversation.
impl Session {
    /// A session with no steps yet. Its keys, settings and request log are those in `home`.
    pub fn new(home: Home, config: Config) -> Self {
        Self {
            log: RequestLog::new(home.clone()),
            state: State::new(home, config, 0),
            retries: Retries::default(),
            routes: Routes::default(),
            scorer: Scorer::default(),
            unlogged: None,
            obstacle: None,
            outbox: Outbox::default(),
            reported_secrets: 0,
        }
    }

    /// Forgets every step, since the host has moved to another branch or conversation.
    pub fn restart(&mut self, config: Config) {
        self.state = State::new(self.state.home.clone(), config, self.state.restarts + 1);
        self.reported_secrets = 0;
    }

    /// Reads the settings files again, if they have changed.
    pub fn reload_settings(&mut self) {
        let State { settings, engine, secrets, .. } = &mut self.state;
        let before = settings.settings().mask.clone();
        settings.refresh(engine.conversation().cwd().as_ref());
        engine.retune(tuned(engine.tuning(), settings.settings()));
        engine.set_never_cut(never_cut(settings.settings()));
        if settings.settings().mask != before {
            secrets.change_rules(&settings.settings().mask);
        }
    }

    /// Reads the settings as [`Self::reload_settings`] does, for a conversation that has also been
    /// in other `folders`, and is bound by the `held` rules of the projects that it has been in.
    pub fn reload_settings_with(&mut self, folders: &[PathBuf], held: &ProjectRules) {
        self.state.settings.set_extra_rules(folders, held);
        self.reload_settings();
    }

    /// What the projects add to the user's own settings.
    pub fn project_rules(&self) -> &ProjectRules {
        self.state.settings.project_rules()
    }

    /// Takes in how the host is now.
    pub fn set_host(&mut self, mut host: HostState) {
        overrides(self.state.settings.settings()).apply(&mut host.request.model);
        self.routes.restrict(&self.state.home, &mut host);
        self.state.host = host;
    }

    /// What must be stored with the conversation, and then handed back as steps.
    pub fn take_records(&mut self) -> Vec<Record> {
        std::mem::take(&mut self.outbox.records)
    }

    /// What the user has yet to hear of.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        let vault = &self.state.secrets.vault;
        let reported = std::mem::replace(&mut self.reported_secrets, vault.exposures().len());
        let new = &vault.exposures()[reported..];
        let matters = vault.is_deferring() && !self.state.host.is_unmasked;
        let late = new.first().filter(|_| matters);
        let late = late.map(|&kind| Notice::LateSecrets { count: new.len(), kind });
        late.into_iter().chain(self.outbox.notices.drain(..)).collect()
    }

    /// Records what a resumed session would need, and takes in a classifier's answer if it is
    /// there. Call it whenever the conversation comes to rest.
    pub fn catch_up(&mut self) {
        let sites = self.state.secrets.vault.new_sites();
        if !sites.is_empty() {
            self.outbox.records.push(Record::SecretSites(sites));
        }
        self.collect_scores(None);
    }

    /// Finishes or abandons all open work. Store the records that this leaves.
    pub fn close(&mut self) {
        self.collect_scores(None);
        self.scorer.abandon(&mut self.outbox);
        self.log.close();
    }

    /// Whether [`Self::close`] has any work to finish.
    pub fn has_open_work(&self) -> bool {
        self.scorer.is_busy() || self.log.is_behind()
    }

    /// The conversation, its edits and its bill.
    pub fn engine(&self) -> &Engine {
        &self.state.engine
    }

    /// The bill up to the latest answer.
    pub fn meter(&self) -> &Meter {
        self.state.bill.meter(&self.state.engine)
    }

    /// Whether [`Self::meter`] includes an answer whose reply the engine has not received yet.
    pub(crate) fn is_ahead_of_engine(&self) -> bool {
        self.state.bill.is_ahead()
    }

    /// Bills the request that was answered at the time `at`, whose `reply` will be a step later.
    pub(crate) fn expect_reply(&mut self, mut reply: Reply, at: i64) {
        let State { engine, settings, bill, .. } = &mut self.state;
        overrides(settings.settings()).apply(&mut reply.model);
        bill.expect_reply(engine, &reply, at);
    }

    /// The masked values.
    pub fn vault(&self) -> &Vault {
        &self.state.secrets.vault
    }

    /// The user's folders.
    pub fn home(&self) -> &Home {
        &self.state.home
    }

    /// The host, as it was last described.
    pub fn host(&self) -> &HostState {
        &self.state.host
    }

    /// What is wrong with the settings, if anything is. Their last valid version is in force.
    pub fn settings_error(&self) -> Option<&SettingsError> {
        self.state.settings.error()
    }

    /// The model that the provider of `model` last named as answering, if it named one.
    pub fn answering(&self, model: &str) -> Option<&str> {
        self.state.secrets.answering(model)
    }
}

/// Pruning.
impl Session {
    /// Why the session is not pruning, or `None` if it is.
    pub fn halt(&self) -> Option<Halt> {
        self.state.halt()
    }

    /// As [`Self::halt`], but ignoring the user's switch for this conversation.
    pub(crate) fn halt_beside_switches(&self) -> Option<Halt> {
        self.state.halt_beside_switches()
    }

    pub(crate) fn record_switches(&mut self, switches: Switches) {
        if switches != self.state.engine.ledger().switches() {
            self.outbox.record(Event::Switch(switches));
        }
    }

    pub(crate) fn record_ordered_cut(&mut self) -> Result<Cut, NoCut> {
        self.state.pruner().cut(CutDemand::AtAnyPrice, &mut self.outbox)
    }

    /// Decides what the next request leaves out. Store the records, and then send it.
    pub fn before_request(&mut self) {
        self.catch_up();
        self.state.bill.start_counting(&self.state.engine);
        self.retries.clear_wrong_blame(&self.state.engine, &mut self.outbox);
        self.review_caching();
        self.record_new_masking();
        let why_not = self.state.pruner().before_request(&mut self.outbox);
        // A cut that the user has ordered takes effect with this request.
        let is_uncut = |_: &Obstacle| !self.state.engine.is_history_changed();
        self.obstacle = why_not.as_ref().map(Obstacle::from).filter(is_uncut);
    }

    /// Records a change in how text is masked. The cache that it loses then counts against ctx.
    fn record_new_masking(&mut self) {
        let is_off = self.state.host.is_unmasked;
        let allowed = self.vault().masker().digest_of_allowed().filter(|_| !is_off);
        let masking = MaskingState { is_off, allowed };
        if masking != self.state.engine.ledger().masking() {
            self.outbox.record(Event::Remask(masking));
        }
    }

    /// Takes in what the latest answer has shown of cache marks, and the pause since then.
    fn review_caching(&mut self) {
        let State { home, engine, host, .. } = &mut self.state;
        host.request.usual_pauses = caching::note_pause(home, engine, host).unwrap_or_default();
        let has_mark = engine.ledger().mark() != CacheMark::default();
        if self.retries.has_got_past_marks(engine) {
            self.give_up_marks(true);
        } else if has_mark && engine.marks_miss(&host.request.model) {
            self.give_up_marks(false);
        }
    }

    fn give_up_marks(&mut self, were_refused: bool) {
        let failed = self.routes.give_up(&self.state.home, &mut self.state.host, were_refused);
        self.outbox.notify(Notice::MarksGivenUp(failed));
    }

    /// The cache marks that the next request should carry, if it should carry any.
    pub fn request_marks(&self) -> Option<RequestMarks> {
        let State { engine, host, .. } = &self.state;
        engine.request_marks(&host.request.model).filter(|_| !self.retries.withholds_marks(engine))
    }

    /// The cut that [`Self::before_request`] would record now.
    pub fn next_cut(&self) -> Result<Cut, NoCut> {
        self.state.pruner().plan(CutDemand::Unasked)
    }

    /// Records a cut that the user has asked for, if it is safe and pays.
    pub fn cut_now(&mut self) -> Result<Cut, NoCut> {
        self.state.pruner().cut(CutDemand::IfItPays, &mut self.outbox)
    }

    /// Whether the host must compact before its next request, since the stubs are about to be
    /// released and the whole history would not fit.
    pub fn must_compact(&self) -> bool {
        self.state.pruner().must_compact()
    }

    /// Whether to cancel a compaction that the host has begun because it takes the prompt to have
    /// `tokens`. If a cut makes enough room, that cut is recorded.
    pub fn avoid_compaction(&mut self, tokens: u64) -> bool {
        self.state.pruner().avoid_compaction(tokens, &mut self.outbox)
    }

    /// Releases every cut. `has_compacted` says that [`Reset::CompactFirst`] has been followed.
    pub fn reset(&mut self, has_compacted: bool) -> Reset {
        self.state.pruner().reset(has_compacted, &mut self.outbox)
    }

    /// Keeps a path or a ref whole, as the user typed it.
    pub fn pin(&mut self, typed: &str) -> Result<Pinned, PinError> {
        self.state.pruner().pin(typed, &mut self.outbox)
    }

    /// Undoes a pin.
    pub fn unpin(&mut self, typed: &str) -> Result<Pin, PinError> {
        self.state.pruner().unpin(typed, &mut self.outbox)
    }

    /// Looks at the `error` that a request to `model` ended in. If there is a recovery, store the
    /// records and make the request again.
    pub fn recover(&mut self, model: &str, error: &str) -> Option<Recovery> {
        let had_marks = self.request_marks().is_some();
        self.retries.recover(&self.state.engine, model, error, had_marks, &mut self.outbox)
    }

    /// Takes back the edits that the next request's model has not accepted yet, and makes no more
    /// for that model. Returns whether there were any such edits.
    pub(crate) fn take_back_new_edits(&mut self) -> bool {
        let Some(rejection) = self.state.engine.rejection(&self.state.host.request.model.id) else {
            return false;
        };
        self.outbox.record(rejection);
        true
    }

    /// Answers the recall tool.
    pub fn recall(&self, query: &Query) -> Result<String, RecallError> {
        self.recall_from(self.engine().conversation(), query)
    }

    /// Answers the recall tool from another branch's `conversation`, with this session's masking.
    pub(crate) fn recall_from(
        &self,
        conversation: &Conversation,
        query: &Query,
    ) -> Result<String, RecallError> {
        let masker = (!self.state.host.is_unmasked).then(|| self.vault().masker());
        conversation.answer_recall(query, masker)
    }
}

/// Masking, and restoring: putting real values in place of the stand-ins in a tool call.
impl Session {
    /// Masks the strings of a request. With a `target`, the egress policy must also allow it.
    pub fn screen(
        &mut self,
        strings: &[(impl AsRef<str>, Author)],
        target: Option<&Target>,
    ) -> Result<Screened, NotSent> {
        let State { secrets, settings, restarts, .. } = &mut self.state;
        if let Some(fault) = secrets.fault() {
            return Err(NotSent::NoVault(fault.clone()));
        }
        if let Some(error) = settings.never_valid() {
            return Err(NotSent::InvalidSettings(error.to_string()));
        }
        let strings: Vec<_> = strings.iter().map(|(text, by)| (text.as_ref(), *by)).collect();
        let screened = gate::screen(secrets, &settings.settings().egress, &strings, target)?;
        Ok(Screened { epoch: format!("{restarts}.{}", screened.epoch), ..screened })
    }

    /// Masks from now on a `value` that a related conversation, such as a subagent's, has found.
    pub fn learn(&mut self, kind: Kind, value: &[u8]) {
        self.state.secrets.vault.learn_value(kind, value);
    }

    /// Counts every value in the history as masked, and not only those in the next requests. Call
    /// this once a stored conversation has been loaded.
    pub fn recount_masked(&mut self) {
        self.state.secrets.vault.issue_for_history();
    }

    /// Notes that `masked` is sent in place of a file.
    pub(crate) fn note_attached(&mut self, masked: &str) {
        self.state.secrets.vault.note_attached(masked);
    }

    /// Decides on a tool call before it runs. `granted` is the user's consent so far: the
    /// [`grants`](restore::Question::grants) that they have agreed to, and the stand-ins or names
    /// of variables that they allow in any call.
    pub fn check_call(
        &self,
        call: &Call,
        tools: &dyn HostTools,
        granted: &[String],
    ) -> Result<Decision, Blocked> {
        let granted = [granted, &self.granted_in_project()].concat();
        restore::decide(self.engine().conversation(), &self.state.secrets, tools, call, &granted)
    }

    /// The stand-ins and variables whose values the user lets any call in this project have.
    pub fn granted_in_project(&self) -> Vec<String> {
        allowing::granted_in(self.state.settings.settings(), self.engine().conversation().cwd())
    }

    /// Saves that any call in this project may have the value of the stand-in or variable `name`,
    /// or that it no longer may. It returns the project's folder.
    pub(crate) fn grant_in_project(
        &mut self,
        name: &str,
        is_granted: bool,
    ) -> Result<String, AllowError> {
        if is_granted && !self.masks(name) {
            return Err(AllowError::NotMasked);
        }
        let cwd = self.engine().conversation().cwd();
        allowing::grant_in(self.home(), cwd, name, is_granted).inspect(|_| self.reload_settings())
    }

    /// Whether `name` is a stand-in here, or the variable of a value that has one.
    pub fn masks(&self, name: &str) -> bool {
        self.vault().masked().any(|(stand_in, _)| {
            stand_in == name || self.vault().origin(stand_in).name.as_deref() == Some(name)
        })
    }

    /// Where the value behind `stand_in` came from.
    pub fn source_of(&self, stand_in: &str) -> ValueSource {
        restore::source_of(self.vault(), self.engine().conversation().cwd(), stand_in)
    }

    /// Saves that a masked value, or the one behind a stand-in, is not a secret. It returns the
    /// stand-in.
    pub fn allow(&mut self, typed: &str) -> Result<String, AllowError> {
        allowing::allow(self.home(), self.vault(), typed).inspect(|_| self.reload_settings())
    }

    /// Undoes [`Self::allow`].
    pub fn disallow(&mut self, typed: &str) -> Result<(), AllowError> {
        allowing::disallow(self.home(), self.vault(), typed).inspect(|()| self.reload_settings())
    }
}

/// The request log.
impl Session {
    /// Logs a request of the host's `session` that is leaving. `body` is the SHA-256 of its JSON in
    /// hex, and `stand_ins` are the distinct stand-ins in it. A failure becomes a notice, and does
    /// not stop the request.
    pub fn log_request(
        &mut self,
        session: &str,
        target: &Target,
        body: &str,
        stand_ins: &[String],
    ) -> Ticket {
        let State { engine, secrets, settings, host, .. } = &self.state;
        let content = [Digest::of_bytes("body", body.as_bytes())];
        let allowed = target.authorize(&settings.settings().egress, secrets, content);
        let request = SentRequest {
            at: host.request.now,
            session: session.into(),
            body: body.into(),
            chain: target.chain(secrets),
            host: target.host.clone(),
            omissions: engine.packet().filter(|sent| sent.replacement().is_some()).count(),
            omitted_tokens: engine.omitted_tokens(),
            stand_ins: count_by_kind(&secrets.vault, stand_ins),
            policy_evidence: allowed.ok().filter(|_| !host.is_unmasked).map(Allowed::evidence),
            so_far: Some(self.state.so_far(self.obstacle.take()).into()),
        };
        let (ticket, logged) = self.log.sent(request);
        self.outbox.note_logging(logged);
        ticket
    }

    /// Notes what the latest answer has added to the bill.
    pub fn count_answer(&mut self) {
        *self.unlogged.get_or_insert_default() += self.state.bill.count(&self.state.engine);
    }

    /// Takes what [`Self::count_answer`] has noted and no [`RequestEnd`] has carried yet.
    pub fn take_added(&mut self) -> FigureChange {
        self.unlogged.take().unwrap_or_default()
    }

    /// Logs how the request with this `ticket` ended.
    pub fn log_end(&mut self, ticket: Ticket, end: RequestEnd) {
        // Give up marks now: this may be the conversation's last request, and later conversations
        // should not meet the same refusal.
        if end.prompt > 0 && self.retries.take_blame_on_marks() {
            self.give_up_marks(true);
        }
        self.outbox.note_logging(self.log.ended(ticket, end));
    }

    /// Logs that requests left while the host could not reach this session.
    pub fn log_gap(&mut self, gap: Gap) {
        self.outbox.note_logging(self.log.missed(gap));
    }

    /// Whether events are waiting for the log.
    pub fn is_log_behind(&self) -> bool {
        self.log.is_behind()
    }

    /// Writes what has been waiting for the log's lock. Call it when no request is about to leave.
    pub fn flush_log(&mut self) {
        self.outbox.note_logging(self.log.flush());
    }
}

fn count_by_kind(vault: &Vault, stand_ins: &[String]) -> BTreeMap<String, usize> {
    let kinds = vault.masked().collect::<BTreeMap<_, _>>();
    let mut counts = BTreeMap::new();
    for name in stand_ins {
        let kind = kinds.get(name.as_str()).map_or("other".into(), ToString::to_string);
        *counts.entry(kind).or_default() += 1;
    }
    counts
}

/// The classifier.
impl Session {
    /// Takes in the classifiers that the host can call.
    pub fn set_registry(&mut self, registry: Registry) {
        self.scorer.registry = registry;
    }

    /// The classifiers that can be chosen.
    pub fn classifiers(&self) -> Classifiers<'_> {
        let settings = &self.state.settings.settings().classifier;
        Classifiers { home: self.home(), settings, registry: &self.scorer.registry }
    }

    /// Saves the user's choice of a classifier, and the `destination` that they were shown for it.
    pub fn choose_classifier(&mut self, id: &str, destination: &str) -> Result<(), SettingsError> {
        self.home().save_settings("classifier", [("choice", id), ("destination", destination)])?;
        self.scorer.resume();
        Ok(())
    }

    /// What the chosen classifier is doing, if one is chosen.
    pub fn classifier_state(&self) -> Option<ClassifierState> {
        self.scorer.state(&self.state.view(), self.halt().is_some())
    }

    /// Whether a call to the classifier is open.
    pub fn is_scoring(&self) -> bool {
        self.scorer.is_busy()
    }

    /// Asks the classifier about the results that the rules are unsure of, while the provider is
    /// busy with a request of the host's `session`. Returns the call if the host must make it.
    pub fn start_scoring(&mut self, session: &str) -> Option<HostedCall> {
        let view = self.state.view();
        let when = (session, self.state.host.request.now);
        let is_pruning = self.state.halt().is_none();
        is_pruning.then(|| self.scorer.start(&view, when, &mut self.log, &mut self.outbox))?
    }

    /// Takes in the answer to a [`HostedCall`] or, without one, to the session's own call if it has
    /// ended.
    pub fn collect_scores(&mut self, hosted: Option<ClassifierReply>) {
        self.scorer.collect(hosted, &self.state.view(), &mut self.log, &mut self.outbox);
    }
}

//! Passes each of Pi's events to the session, and its outcome back.

use ctx_core::text::clip;
use ctx_core::{Format, FormatError};
use ctx_home::Home;
use ctx_logs::pi::{Branch, Failure, SecretSitesEntry, usage_of};
use ctx_session::requests::{FigureChange, RequestEnd, Ticket};
use ctx_session::snapshot::Figures;
use ctx_session::{Halt, Notice, Record, Session};
use ctx_store::{Place, Store};
use serde_json::{Value, json};

use super::payloads::Payloads;
use super::protocol::{Action, ExtensionCall, Host, HostEvent, Leaving, Screen, SidecarReply};
use super::registry::{self, HostedCalls};
use super::{commands, status, tools, values, wording};

pub(super) struct Adapter {
    session: Session,
    branch: Branch,
    hosted: HostedCalls,
    payloads: Payloads,
    /// A branch is being read from its start, so its masked values must be counted again.
    needs_recount: bool,
    store: Store,
    /// The figures that were last written to the store.
    stored_figures: Option<Figures>,
    /// The end of a request that is not logged yet. Pi may store the reply later, and the log entry
    /// needs the reply's cost.
    unlogged_end: Option<(Ticket, RequestEnd)>,
    /// The branch has a ledger entry from a newer ctx.
    newer_ledger: Option<FormatError>,
    last_error: Option<String>,
    /// The last reason for not pruning that the user was told, so that they are told once.
    announced: Option<Halt>,
    has_offered_to_reveal: bool,
}

impl Adapter {
    pub(super) fn new(home: Home, host: &Host) -> Self {
        let store = Store::at(&home);
        let mut session = Session::new(home, host.config());
        session.set_registry(registry::of(Vec::new()));
        Self {
            session,
            branch: Branch::default(),
            hosted: HostedCalls::default(),
            payloads: Payloads::default(),
            needs_recount: true,
            store,
            stored_figures: None,
            unlogged_end: None,
            newer_ledger: None,
            last_error: None,
            announced: None,
            has_offered_to_reveal: false,
        }
    }

    pub(super) fn answer(&mut self, call: ExtensionCall) -> SidecarReply {
        let ExtensionCall { id, reset, entries, mut host, event, unlogged } = call;
        if let Some(classifiers) = host.classifiers.take() {
            self.session.set_registry(registry::of(classifiers));
        }
        self.follow(reset, entries, &host);
        self.needs_recount |= reset;
        if !matches!(event, HostEvent::Part) && std::mem::take(&mut self.needs_recount) {
            self.session.recount_masked();
        }
        self.log_end();
        if let Some(gap) = unlogged {
            self.session.log_gap(gap);
        }
        let mut reply = SidecarReply { id, ..SidecarReply::default() };
        // A newer ctx may have made edits that this one would take for mistakes.
        if event.wants_edits() && self.newer_ledger.is_none() {
            let edits = self.branch.missing_edits(self.session.engine());
            reply.edits = edits.map(|edits| json!(edits.to_stored()));
        }
        // No request waits for these events, so there is time to store the figures.
        let is_at_rest =
            matches!(event, HostEvent::Sync | HostEvent::Leaving(_) | HostEvent::Answered { .. });
        reply.action = self.handle(event, &host, &mut reply);
        self.pass_on_records(&mut reply);
        self.pass_on_notices(&mut reply);
        if is_at_rest {
            self.keep_figures(&host);
        }
        reply.is_scoring = self.session.is_scoring();
        reply.has_open_work = self.session.has_open_work() || self.unlogged_end.is_some();
        reply.footer = Some(status::footer(&self.session));
        reply.model_footer = status::model_footer(&self.session);
        reply
    }

    /// Brings the session up to date with the branch's new entries, the settings and Pi's state.
    fn follow(&mut self, reset: bool, entries: Vec<Value>, host: &Host) {
        if reset {
            self.session.restart(host.config());
            self.branch = Branch::default();
            self.newer_ledger = None;
        }
        self.session.reload_settings();
        // Pi's catalogue says more about a model than its replies do, so it is read before them.
        self.branch.models.select(host.selected());
        let mut steps = Vec::new();
        for entry in entries {
            match self.branch.read(entry, &mut steps) {
                Ok(()) => {}
                Err(error @ FormatError::Newer { .. }) => self.newer_ledger = Some(error),
                Err(error) => self.last_error = Some(error.to_string()),
            }
        }
        self.session.extend(steps);
        self.session.set_host(host.state(&mut self.branch, self.newer_ledger.as_ref()));
    }

    fn handle(
        &mut self,
        event: HostEvent,
        host: &Host,
        reply: &mut SidecarReply,
    ) -> Option<Action> {
        let session = &mut self.session;
        match event {
            HostEvent::Part => {}
            HostEvent::Sync => {
                session.catch_up();
                session.flush_log();
                self.announce(reply);
                if !self.has_offered_to_reveal {
                    self.has_offered_to_reveal = values::offer_to_reveal(&self.session, reply);
                }
            }
            HostEvent::Request => {
                session.before_request();
                self.announce(reply);
            }
            HostEvent::Boundary => {
                session.collect_scores(None);
                return session.must_compact().then_some(Action::Compact);
            }
            HostEvent::Threshold { tokens } => {
                return session.avoid_compaction(tokens).then_some(Action::Cancel);
            }
            HostEvent::Failed => return self.recover(reply),
            HostEvent::Recall { query } => {
                return Some(match session.recall(&query) {
                    Ok(text) => Action::Answer {
                        text,
                        pictures_of: tools::results_with_pictures(session, &query),
                    },
                    Err(error) => Action::Refuse { text: error.to_string() },
                });
            }
            HostEvent::Capabilities => return Some(status::capabilities(host)),
            HostEvent::Tool(call) => return tools::check(session, host, call),
            HostEvent::Screen(screen) => return Some(self.screen(screen, reply)),
            HostEvent::Leaving(leaving) => return Some(self.log_request(leaving, reply)),
            HostEvent::Answered { ticket, message } => self.note_end(ticket, end_of(&message)),
            HostEvent::Classified(outcome) => session.collect_scores(self.hosted.finish(&outcome)),
            HostEvent::Closing => session.close(),
            HostEvent::Command(command) => {
                let action =
                    commands::run(session, host, &command, self.last_error.as_deref(), reply);
                // Reloading now keeps what the command has saved as the last valid version, even if
                // the user then breaks the file.
                session.reload_settings();
                return action;
            }
        }
        None
    }

    /// Tells the user why ctx is not pruning, once for each reason that they did not choose.
    fn announce(&mut self, reply: &mut SidecarReply) {
        let halt = self.session.halt().filter(|halt| !halt.is_chosen());
        if let Some(new) = halt.as_ref().filter(|_| halt != self.announced) {
            let text = format!("ctx: {}.", wording::halt(new));
            // What was being added to an invalid file may be private, and is not masked yet.
            if self.session.settings_error().is_some() {
                reply.alarm(text)
            } else {
                reply.warn(text)
            }
        }
        self.announced = halt;
    }

    fn recover(&mut self, reply: &mut SidecarReply) -> Option<Action> {
        let failure = self.branch.failure().filter(|_| self.newer_ledger.is_none());
        let Failure { entry, model, error } = failure?;
        reply.warn(wording::recovery(model, self.session.recover(model, error)?));
        self.last_error = Some(format!("{model} rejected a request: {}", clip(error, 200)));
        Some(Action::Retry { entry: entry.clone() })
    }

    fn screen(&mut self, screen: Screen, reply: &mut SidecarReply) -> Action {
        self.payloads.screen(&mut self.session, screen).unwrap_or_else(|cause| {
            reply.alarm(format!("ctx: nothing was sent: {cause}"));
            self.last_error = Some(cause.to_string());
            Action::Refuse { text: wording::not_sent(&cause).into() }
        })
    }

    fn log_request(&mut self, leaving: Leaving, reply: &mut SidecarReply) -> Action {
        let Leaving { session: id, body, target, stand_ins } = leaving;
        let ticket = self.session.log_request(&id, &target.into_session(&[]), &body, &stand_ins);
        reply.classify = self.session.start_scoring(&id).map(|call| self.hosted.order(call));
        Action::Logged { ticket }
    }

    fn note_end(&mut self, ticket: Ticket, end: RequestEnd) {
        let awaits_reply = end.prompt > 0 && self.session.meter().with.context != end.prompt;
        self.unlogged_end = Some((ticket, end));
        if !awaits_reply {
            self.log_end();
        }
    }

    fn log_end(&mut self) {
        if let Some((ticket, end)) = self.unlogged_end.take() {
            self.session.count_answer();
            let added =
                Some(self.session.take_added()).filter(|added| *added != FigureChange::default());
            self.session.log_end(ticket, RequestEnd { added, ..end });
        }
    }

    /// Stores the figures for the commands that run outside Pi, if they have changed.
    fn keep_figures(&mut self, host: &Host) {
        let figures = self.session.figures();
        if figures.requests == 0
            || host.session.is_empty()
            || self.stored_figures.as_ref() == Some(&figures)
        {
            return;
        }
        let place = Place {
            name: format!("{}.{}", self.session.host().name, host.session),
            folder: host.cwd.clone(),
            log: host.log.clone(),
            at: self.session.meter().latest_at,
            ..Place::default()
        };
        self.stored_figures.insert(figures).keep(&self.store, &place);
    }

    fn pass_on_records(&mut self, reply: &mut SidecarReply) {
        for record in self.session.take_records() {
            match record {
                Record::SecretSites(sites) => {
                    reply.marks = Some(json!(SecretSitesEntry { sites }.to_stored()))
                }
                Record::Ledger(event) => reply.record.push(json!(event.to_stored())),
            }
        }
    }

    fn pass_on_notices(&mut self, reply: &mut SidecarReply) {
        for notice in self.session.take_notices() {
            let text = wording::notice(&notice, self.session.vault().masker());
            let is_new = self.last_error.as_ref() != Some(&text);
            match notice {
                Notice::Cut(_) => reply.tell(format!("ctx: {text}")),
                Notice::PlanRefused(_) => self.last_error = Some(text),
                Notice::LogFailed(_) if !is_new => {}
                Notice::LogFailed(_) => {
                    reply.warn(format!("ctx: {}", self.last_error.insert(text)))
                }
                _ => reply.warn(format!("ctx: {text}")),
            }
        }
    }
}

fn end_of(message: &Value) -> RequestEnd {
    let usage = usage_of(&message["usage"]);
    RequestEnd {
        outcome: message["stopReason"].as_str().unwrap_or("unknown").into(),
        answering: message["responseModel"].as_str().map(String::from),
        prompt: usage.prompt,
        cached: usage.cached,
        output: usage.output,
        added: None,
    }
}

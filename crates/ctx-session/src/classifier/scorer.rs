//! Runs the classifier in the background, one call at a time. No request waits for it.

use std::collections::BTreeSet;
use std::thread::JoinHandle;
use std::time::Duration;

use ctx_classify::{Batch, ClassifierReply, Endpoint, Failure};
use ctx_core::Ref;
use ctx_home::{Home, Settings};
use ctx_prune::{Engine, Event, Masking, Position, Scored};

use super::call::{authorize, authorize_and_log, log_end};
use super::choice::{Classifiers, Hosted, Registry, Route};
use super::fault::ClassifierFault;
use crate::outbox::{Notice, Outbox};
use crate::requests::{RequestLog, Ticket};
use crate::secrets::Secrets;

/// A call that the policy has allowed, for the host to make and to log.
#[derive(Clone, Debug)]
pub struct HostedCall {
    /// The classifier to ask.
    pub classifier: Hosted,
    /// The only place that the call may go to.
    pub endpoint: Endpoint,
    /// What to ask.
    pub batch: Batch,
    /// The time limit of the call.
    pub time: Duration,
}

/// What the chosen classifier is doing.
#[derive(Clone, Debug)]
pub enum ClassifierState {
    /// The classifier is asked whenever the rules are unsure.
    Ready(Endpoint),
    /// A call is open.
    Waiting(Endpoint),
    /// The session is not pruning, so there is nothing to ask.
    Idle,
    /// The classifier is not asked until the user chooses it again, or the settings change.
    Paused(ClassifierFault),
}

/// The parts of a session that the scorer reads.
pub(crate) struct SessionView<'a> {
    pub(crate) home: &'a Home,
    pub(crate) settings: &'a Settings,
    pub(crate) engine: &'a Engine,
    pub(crate) secrets: &'a Secrets,
    /// How often the session has restarted on another branch or conversation.
    pub(crate) restarts: u32,
}

#[derive(Default)]
pub(crate) struct Scorer {
    pub(crate) registry: Registry,
    /// The fault that paused the classifier, and the settings at that time. The pause ends when the
    /// settings change.
    paused: Option<(Settings, ClassifierFault)>,
    withheld: BTreeSet<Ref>,
    job: Option<Job>,
}

struct Job {
    route: Route,
    /// The session's state when the call began. The scores are used only if it is unchanged.
    state_at_call: StateAtCall,
    /// The thread that makes the call, and the call's ticket in the log. It is `None` if the host
    /// makes the call.
    own_call: Option<(JoinHandle<ClassifierReply>, Ticket)>,
    /// An estimate of the call's tokens, which is billed if the call is abandoned.
    tokens: u64,
}

#[derive(PartialEq)]
struct StateAtCall {
    restarts: u32,
    /// The user's latest message.
    task: Option<Position>,
    settings: Settings,
}

impl StateAtCall {
    fn of(view: &SessionView) -> Self {
        let task = view.engine.conversation().prompts().next();
        Self { restarts: view.restarts, task, settings: view.settings.clone() }
    }
}

impl Scorer {
    pub(crate) fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    pub(crate) fn resume(&mut self) {
        self.paused = None;
    }

    pub(crate) fn state(&self, view: &SessionView, is_halted: bool) -> Option<ClassifierState> {
        Some(match self.route(view)? {
            Ok(route) if self.is_busy() => ClassifierState::Waiting(route.endpoint().clone()),
            Ok(_) if is_halted => ClassifierState::Idle,
            Ok(route) => ClassifierState::Ready(route.endpoint().clone()),
            Err(fault) => ClassifierState::Paused(fault),
        })
    }

    /// The route to the chosen classifier, or why the classifier is paused.
    fn route(&self, view: &SessionView) -> Option<Result<Route, ClassifierFault>> {
        let home = view.home;
        let settings = &view.settings.classifier;
        let route = Classifiers { home, settings, registry: &self.registry }.route()?;
        Some(match (&self.paused, view.secrets.fault()) {
            (Some((under, fault)), _) if under == view.settings => Err(fault.clone()),
            (_, Some(fault)) => Err(fault.clone().into()),
            _ => route.map_err(Into::into),
        })
    }

    /// Starts a call, if there is anything to ask. `when` is the host's session and the time.
    pub(crate) fn start(
        &mut self,
        view: &SessionView,
        when: (&str, i64),
        log: &mut RequestLog,
        outbox: &mut Outbox,
    ) -> Option<HostedCall> {
        let route = self.route(view).filter(|_| !self.is_busy())?;
        let started = route.and_then(|route| self.start_job(route, view, when, log));
        started.map_err(|fault| self.pause(fault, view.settings, outbox)).ok().flatten()
    }

    fn start_job(
        &mut self,
        route: Route,
        view: &SessionView,
        when: (&str, i64),
        log: &mut RequestLog,
    ) -> Result<Option<HostedCall>, ClassifierFault> {
        let masker = view.secrets.masker();
        let policy = &view.settings.egress;
        let Some(batch) = Batch::gather(view.engine, masker, &mut self.withheld) else {
            return Ok(None);
        };
        let tokens = batch.tokens();
        let (own_call, hosted) = match route.clone() {
            Route::Ollama(ollama) => {
                let ticket = authorize_and_log(&ollama, &batch, policy, log, when)?;
                (Some((std::thread::spawn(move || ollama.ask(&batch)), ticket)), None)
            }
            Route::Hosted(classifier, endpoint) => {
                let is_local = endpoint.keeps_local(&classifier.model);
                authorize(policy, &route.name(), is_local, &batch.request("bool").to_string())?;
                let time = view.settings.classifier.time();
                (None, Some(HostedCall { classifier, endpoint, batch, time }))
            }
        };
        self.job = Some(Job { route, state_at_call: StateAtCall::of(view), own_call, tokens });
        Ok(hosted)
    }

    /// Records the answer to the open call, if it has arrived. The answer is `hosted` if the host
    /// made the call, and otherwise the result of the session's own thread.
    pub(crate) fn collect(
        &mut self,
        hosted: Option<ClassifierReply>,
        view: &SessionView,
        log: &mut RequestLog,
        outbox: &mut Outbox,
    ) {
        let is_done = |job: &mut Job| {
            job.own_call.as_ref().map_or(hosted.is_some(), |(thread, _)| thread.is_finished())
        };
        let Some(Job { route, state_at_call, own_call, .. }) = self.job.take_if(is_done) else {
            return;
        };
        let reply = match own_call {
            Some((thread, ticket)) => {
                thread.join().ok().inspect(|reply| log_end(log, ticket, reply))
            }
            None => hosted,
        };
        let lost = || ClassifierReply::failed(Failure::Malformed("it was lost".into()));
        let (mut scored, failure) = reply.unwrap_or_else(lost).into_event(&route.name());
        let is_same_choice = state_at_call.settings == *view.settings;
        let is_same_route = self.route(view).and_then(Result::ok) == Some(route);
        if state_at_call != StateAtCall::of(view) || !is_same_route {
            scored.scores.clear();
        }
        // An answer that is dropped has been paid for all the same.
        if scored.tokens > 0 || !scored.scores.is_empty() {
            outbox.record(Event::Scored(scored));
        }
        if let Some(failure) = failure.filter(|_| is_same_choice) {
            self.pause(failure.into(), view.settings, outbox);
        }
    }

    /// Gives up an open call, and records what it may be billed.
    pub(crate) fn abandon(&mut self, outbox: &mut Outbox) {
        if let Some(Job { route, tokens, .. }) = self.job.take() {
            let model = route.name();
            let dollars = tokens as f64 * route.price() / 1e6;
            outbox.record(Event::Scored(Scored { model, tokens, dollars, ..Scored::default() }));
        }
    }

    /// Pauses the classifier and notifies the user, once for each fault.
    fn pause(&mut self, fault: ClassifierFault, settings: &Settings, outbox: &mut Outbox) {
        let is_known = |(under, known): &(Settings, ClassifierFault)| {
            under == settings && known.to_string() == fault.to_string()
        };
        if !self.paused.as_ref().is_some_and(is_known) {
            outbox.notify(Notice::ClassifierPaused(fault.clone()));
            self.paused = Some((settings.clone(), fault));
        }
    }
}

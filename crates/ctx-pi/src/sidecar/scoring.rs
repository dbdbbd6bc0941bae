//! Runs the classifier in the background, one call at a time. No request waits for it.

use std::collections::BTreeSet;
use std::thread::JoinHandle;

use ctx_classify::{Answer, Batch, Failure};
use ctx_core::Ref;
use ctx_core::text::{compact, counted, dollars};
use ctx_home::Settings;
use ctx_prune::{Event, Position, Scored};

use super::Sidecar;
use super::protocol::Reply;
use crate::classifier::{Call, Listed, Menu, Outcome, Route};

#[derive(Default)]
pub(super) struct Scoring {
    /// Pi's classifiers, as the extension last listed them.
    pub(super) registry: Vec<Listed>,
    /// How often the branch has been another one.
    pub(super) moves: u32,
    /// The failure that stopped it. It holds while the settings are the ones that it came under.
    pub(super) paused: Option<(Settings, String)>,
    withheld: BTreeSet<Ref>,
    job: Option<Job>,
    jobs: u32,
}

impl Scoring {
    pub(super) fn is_busy(&self) -> bool {
        self.job.is_some()
    }
}

struct Job {
    route: Route,
    /// An answer is used only if this is still so.
    premise: Premise,
    work: Work,
    /// About what it uses, in case no answer says.
    tokens: u64,
}

enum Work {
    Here(JoinHandle<Answer>),
    InPi { id: String, batch: Batch },
}

#[derive(PartialEq)]
struct Premise {
    moves: u32,
    /// The user's latest message.
    task: Option<Position>,
    settings: Settings,
}

impl Sidecar {
    pub(super) fn menu(&self) -> Menu<'_> {
        let settings = &self.settings.settings().classifier;
        Menu { home: &self.home, settings, registry: &self.scoring.registry }
    }

    fn premise(&self) -> Premise {
        let task = self.engine.conversation().prompts().next();
        Premise { moves: self.scoring.moves, task, settings: self.settings.settings().clone() }
    }

    /// The way to the chosen classifier, or why it is paused.
    fn route(&self) -> Option<Result<Route, String>> {
        let paused =
            self.scoring.paused.iter().find(|(under, _)| under == self.settings.settings());
        let why = paused.map(|(_, why)| why).or(self.secrets.broken.as_ref());
        self.menu().route().map(|route| why.cloned().map_or(route, Err))
    }

    /// Starts a call, while the provider is busy with a request of Pi's `session`.
    pub(super) fn start_scoring(&mut self, session: &str, reply: &mut Reply) {
        if self.scoring.job.is_some() || self.halt().is_some() {
            return;
        }
        let started = self.route().map(|route| self.start_job(route?, session, reply));
        if let Some(Err(why)) = started {
            self.pause(&why, reply);
        }
    }

    fn start_job(&mut self, route: Route, session: &str, reply: &mut Reply) -> Result<(), String> {
        let (masker, withheld) = (self.secrets.vault.masker(), &mut self.scoring.withheld);
        let Some(batch) = Batch::gather(&mut self.engine, masker, withheld) else { return Ok(()) };
        let tokens = batch.tokens();
        let policy = &self.settings.settings().egress;
        let work = match &route {
            Route::Ollama(ollama) => {
                let call = Call::clear(&self.home, policy, ollama, batch, session, self.host.now);
                let call = call.map_err(|error| error.to_string())?;
                Work::Here(std::thread::spawn(|| call.make()))
            }
            Route::Registry(listed, endpoint) => {
                self.scoring.jobs += 1;
                let id = format!("{}.{}", std::process::id(), self.scoring.jobs);
                let order =
                    listed.order(endpoint, &batch, policy, self.menu().settings.time(), &id);
                reply.classify = Some(order.map_err(|error| error.to_string())?);
                Work::InPi { id, batch }
            }
        };
        self.scoring.job = Some(Job { route, premise: self.premise(), work, tokens });
        Ok(())
    }

    /// Takes in the answer, if it is there: `outcome` from the extension, or else Ollama's.
    pub(super) fn collect_scores(&mut self, outcome: Option<&Outcome>, reply: &mut Reply) {
        let is_done = |job: &mut Job| match &job.work {
            Work::Here(thread) => thread.is_finished(),
            Work::InPi { id, .. } => outcome.is_some_and(|outcome| outcome.job == *id),
        };
        let Some(Job { route, premise, work, .. }) = self.scoring.job.take_if(is_done) else {
            return;
        };
        let answer = match (work, &route, outcome) {
            (Work::InPi { batch, .. }, Route::Registry(listed, _), Some(seen)) => {
                Some(listed.answer(&batch, seen))
            }
            (Work::Here(thread), ..) => thread.join().ok(),
            _ => None,
        };
        let answer =
            answer.unwrap_or_else(|| Answer::failed(Failure::Malformed("it was lost".into())));
        let (mut scored, failure) = answer.into_event(&route.name());
        let is_same_choice = premise.settings == *self.settings.settings();
        if premise != self.premise() || self.route() != Some(Ok(route)) {
            scored.scores.clear();
        }
        // An answer that is dropped has been paid for all the same.
        if scored.tokens > 0 || !scored.scores.is_empty() {
            self.record(Event::Scored(scored), reply);
        }
        if let Some(failure) = failure.filter(|_| is_same_choice) {
            self.pause(&failure.to_string(), reply);
        }
    }

    /// Takes in the answer, or else what the call that is given up may be billed.
    pub(super) fn stop_scoring(&mut self, reply: &mut Reply) {
        self.collect_scores(None, reply);
        if let Some(Job { route, tokens, .. }) = self.scoring.job.take() {
            let (model, dollars) = (route.name(), tokens as f64 * route.price() / 1e6);
            self.record(
                Event::Scored(Scored { model, tokens, dollars, ..Scored::default() }),
                reply,
            );
        }
    }

    fn pause(&mut self, why: &str, reply: &mut Reply) {
        let why = self.secrets.vault.masker().mask(why).text.into_owned();
        let paused = Some((self.settings.settings().clone(), why.clone()));
        if std::mem::replace(&mut self.scoring.paused, paused.clone()) != paused {
            reply.warn(format!("ctx: the classifier is paused: {why}. Pruning by rule goes on."));
        }
    }

    /// The line about the classifier in `/ctx-status`.
    pub(super) fn scoring_status(&self) -> String {
        let id = self.menu().chosen().unwrap_or("none").to_owned();
        let state = match self.route() {
            None => id,
            Some(Ok(route)) if self.scoring.job.is_some() => {
                format!("{id} at {}, waiting for an answer", route.endpoint())
            }
            Some(Ok(_)) if self.halt().is_some() => {
                format!("{id}, idle while automatic pruning is")
            }
            Some(Ok(route)) => format!("{id} at {}", route.endpoint()),
            Some(Err(why)) => format!("{id}, paused: {why}. Save it in /ctx-settings to try again"),
        };
        let spent = self.engine.meter().scoring;
        let (calls, results) = (counted(spent.calls, "call"), counted(spent.results, "result"));
        let (tokens, cost) = (compact(spent.tokens), dollars(spent.dollars));
        let used =
            format!("; {calls} scored {results} with {tokens} tokens, and {cost} is in the bill");
        format!("Classifier: {state}{}", if spent.calls > 0 { &used } else { "" })
    }
}

//! A thread in a running gateway: from a request that comes in to the one that leaves.

use std::path::PathBuf;

use axum::body::Bytes;
use ctx_logs::Terms;
use ctx_prune::Binding;
use ctx_session::requests::{RequestEnd, Ticket};
use ctx_session::{Halt, Recovery, Target};

use super::history::{History, Shapes};
use super::not_prepared::NotPrepared;
use super::projects::Whereabouts;
use super::render::{Additions, Draft, Refusal, Renderer, Written};
use super::shared::SharedValues;
use super::stored::{NextRequest, Thread};
use crate::agent::Agent;
use crate::store::{Answer, Entry, StoreError};
use crate::wire::answer::Report;
use crate::wire::{Body, Earlier, Purpose, offers_recall, parse, working_folder};
use crate::wording;

/// What requests on the side have added is kept for a repeat, up to this many segments.
const MOST_RENDERED: usize = 20_000;

pub(crate) struct Incoming<'a> {
    pub(crate) json: &'a str,
    pub(crate) purpose: Purpose,
    pub(crate) whereabouts: &'a Whereabouts,
    /// The working folder, if its headers name one.
    pub(crate) folder: Option<&'a str>,
    /// It is a subagent's, and the main thread of its session is offered the recall tool.
    pub(crate) has_parent_with_recall: bool,
    /// The host keeps no log of its conversation, so nothing of it may be stored.
    pub(crate) is_unrecorded: bool,
    /// It asks for Anthropic's window of a million tokens.
    pub(crate) has_long_window: bool,
    /// The name of the upstream's host.
    pub(crate) destination: &'a str,
}

/// A request that may leave.
pub(crate) struct Outgoing {
    /// `None` if it is the host's own.
    pub(crate) json: Option<Bytes>,
    /// It asks for reasoning that follows an edit to be dropped, which needs a beta header.
    pub(crate) relaxes_binding: bool,
    pub(crate) has_recall_tool: bool,
    /// It begins with all of the thread's history.
    pub(crate) extends_thread: bool,
    pub(crate) terms: Terms,
    pub(crate) purpose: Purpose,
    pub(crate) model: String,
    pub(crate) target: Target,
    pub(crate) stand_ins: Vec<String>,
    pub(crate) at: i64,
}

pub(crate) struct Live {
    pub(crate) thread: Thread,
    /// What the user has yet to be told.
    pub(crate) notices: Vec<String>,
    earlier: Earlier,
    shapes: Shapes,
    renderer: Renderer,
    /// The ends of requests, which are logged when no request waits for that.
    ended: Vec<(Ticket, RequestEnd)>,
}

impl Live {
    pub(crate) fn new(thread: Thread) -> Self {
        let (notices, earlier, shapes, renderer, ended) = Default::default();
        Self { thread, notices, earlier, shapes, renderer, ended }
    }

    pub(crate) fn prepare(
        &mut self,
        incoming: &Incoming,
        shared: &SharedValues,
    ) -> Result<Outgoing, NotPrepared> {
        let agent = self.thread.agent();
        let body = Body::parse(agent, incoming.json, &self.earlier)?;
        let history = History::read(agent, &body.history, &self.shapes)?;
        // A request with no tools, such as one for a title, can come under a thread's own id.
        let tools = body.field("tools").filter(|&tools| tools != "[]");
        let has_tools = tools.is_some()
            || body.history.first().is_some_and(|it| it.0.contains(r#""additional_tools""#));
        let purpose = if has_tools && !history.messages.is_empty() {
            incoming.purpose
        } else {
            Purpose::Aside
        };
        let is_own_history = self.follow(incoming, &body, &history, purpose)?;
        shared.exchange(&mut self.thread);

        let model = body.model().unwrap_or_else(|| self.thread.branch.latest.model.clone());
        let has_recall_tool = history.pieces().any(|piece| piece.offers_recall)
            || tools.is_some_and(|tools| parse(tools).is_ok_and(|tools| offers_recall(&tools)));
        let lends_recall = agent == Agent::Claude
            && !has_recall_tool
            && incoming.has_parent_with_recall
            && tools.is_some();
        let halt = (purpose == Purpose::Turn && !has_recall_tool && !lends_recall)
            .then_some(Halt::RecallInactive);
        if halt.is_some() && self.thread.main_thread() == self.thread.name {
            self.notices.push(wording::NO_RECALL_TOOL.into());
        }
        let environment = self.thread.session.home().environment();
        let can_drop_reasoning = can_drop_reasoning(&body, environment);
        let terms = Terms { can_drop_reasoning, ..self.thread.branch.latest.terms };
        let limit = agent.compaction_limit(&model, incoming.has_long_window, environment);
        // A prompt that has gone well past it shows that the user has raised it.
        let limit = limit.filter(|limit| self.thread.branch.largest_prompt < limit + limit / 10);
        self.thread.describe_request(&NextRequest { model: &model, terms, limit, halt });
        if purpose == Purpose::Turn {
            self.decide();
        }

        let target = Target {
            fallbacks: named(agent, &body.fallbacks()),
            served_by: agent.other_provider(incoming.destination, &model),
            ..Target::new(agent.provider(), &model, incoming.destination)
        };
        let relaxes_binding = agent == Agent::Claude
            && self.thread.branch.was_cut
            && self.thread.session.host().request.model.binding == Binding::Drops;
        let additions = Additions { relaxes_binding, lends_recall };
        // A request with no body, as for the list of models, goes to no model.
        let model_target = Some(&target).filter(|_| !body.fields.is_empty());
        let Written { json, stand_ins } =
            self.render(&body, &history, model_target, purpose, additions)?;
        if is_own_history {
            self.thread.keep_borrowed_values();
            let stored = self.thread.journal.save();
            self.report(stored);
        }
        let at = self.thread.session.host().request.now;
        Ok(Outgoing {
            json: json.map(Bytes::from),
            relaxes_binding,
            has_recall_tool,
            extends_thread: self.thread.is_start_of(&history),
            terms,
            purpose,
            model,
            target,
            stand_ins,
            at,
        })
    }

    /// Brings the thread and its settings up to a request, and says whether the request carries
    /// the thread's own history.
    fn follow(
        &mut self,
        incoming: &Incoming,
        body: &Body,
        history: &History,
        purpose: Purpose,
    ) -> Result<bool, NotPrepared> {
        if purpose == Purpose::Turn || incoming.is_unrecorded {
            self.thread.keep_in_memory(incoming.is_unrecorded);
        }
        self.thread.refresh();
        if !self.thread.session.home().is_unmasked() {
            self.thread.journal.check_intact()?;
        }
        let is_new = self.thread.journal.entries().is_empty();
        let mut named = Vec::new();
        if is_new {
            named.extend(incoming.folder.map(String::from));
            named.extend(folder_in_system_prompt(body));
        }
        named.extend(history.pieces().filter_map(|piece| piece.folder.clone()));
        let folder = incoming.whereabouts.folder.clone().or_else(|| named.last().cloned());
        let is_own_history = match purpose {
            Purpose::Turn => true,
            Purpose::Compaction => self.thread.is_extended_by(history),
            Purpose::Aside => self.thread.is_fork_of_stored(history),
        };
        let known = self.thread.shared_with(history);
        if is_own_history {
            if is_new && history.has_reply() && self.thread.has_no_parent(history) {
                self.notices.push(wording::NO_RECORD.into());
            }
            self.thread.follow(history, folder)?;
            self.shapes = history.shapes();
            self.earlier.replace(incoming.json, body);
        } else if let Some(folder) = folder.filter(|_| is_new) {
            self.thread.move_to(folder);
        }
        let mut named: Vec<PathBuf> = named.into_iter().map(PathBuf::from).collect();
        for start in incoming
            .whereabouts
            .visited
            .iter()
            .map(PathBuf::as_path)
            .chain([self.thread.cwd().as_ref()])
        {
            named.extend(history.folders_entered(known, start));
        }
        named.sort_unstable();
        named.dedup();
        self.thread.reload_settings(incoming.whereabouts, &named);
        if is_own_history {
            let stored = self.thread.keep_rules();
            self.report(stored);
        }
        Ok(is_own_history)
    }

    /// A cut takes effect only once it is stored, along with all that it leaves out.
    fn decide(&mut self) {
        self.thread.session.before_request();
        let stored = self.thread.commit();
        self.report(stored);
    }

    fn render(
        &mut self,
        body: &Body,
        history: &History,
        target: Option<&Target>,
        purpose: Purpose,
        additions: Additions,
    ) -> Result<Written, Refusal> {
        let agent = self.thread.agent();
        loop {
            // The edits borrow from the session, which screening changes.
            let edits = self.thread.edits_for(history);
            let draft = Draft { agent, body, history, edits: &edits, additions };
            let keys = draft.keys();
            let new = self.renderer.new_segments(&draft, &keys)?;
            let is_all = new.len() == keys.len();
            if self.renderer.mask(new, &mut self.thread.session, target)? || is_all {
                let edits = self.thread.edits_for(history);
                let written = self
                    .renderer
                    .write(&Draft { agent, body, history, edits: &edits, additions }, &keys);
                if purpose == Purpose::Turn || self.renderer.len() > MOST_RENDERED {
                    self.renderer.keep_only(&keys);
                }
                return Ok(written);
            }
            // A new secret has turned up, and what was masked before may hold it too.
            self.renderer.keep_only(&[]);
        }
    }

    /// Looks at the `error` that the provider gave for `sent`. If there is a recovery, make it again.
    pub(crate) fn recover(&mut self, sent: &Outgoing, error: &str) -> Option<Recovery> {
        let recovery = self.thread.session.recover(&sent.target.model, error);
        let stored = self.thread.commit();
        let recovery = recovery.filter(|_| stored.is_ok());
        self.report(stored);
        recovery
    }

    /// Logs a request that has left. `body` is the SHA-256 of its JSON.
    pub(crate) fn log(&mut self, sent: &Outgoing, body: &str) -> Ticket {
        let Thread { name, session, .. } = &mut self.thread;
        let id = name.split_once('.').map_or(name.as_str(), |(_, id)| id);
        let ticket = session.log_request(id, &sent.target, body, &sent.stand_ins);
        if sent.purpose == Purpose::Turn {
            session.start_scoring(id);
        }
        ticket
    }

    /// Takes in what a request has used.
    pub(crate) fn note_answer(&mut self, sent: &Outgoing, report: &Report) {
        let (used, model, at) = (report.used(&sent.model), sent.model.clone(), sent.at);
        let entry = if sent.purpose == Purpose::Turn {
            let has_long_cache = used.has_long_cache().unwrap_or(sent.terms.has_long_cache);
            Entry::Answered(Answer {
                at,
                model,
                answered_by: answering(self.thread.agent(), sent, report),
                terms: Terms { has_long_cache, price_multiple: used.price_multiple, ..sent.terms },
                had_recall_tool: sent.has_recall_tool,
                usage: used.usage,
                other_passes: used.other_passes,
            })
        } else if sent.extends_thread && 2 * used.usage.cached > used.usage.prompt {
            Entry::Renewed { model, at }
        } else {
            return;
        };
        self.thread.refresh();
        self.thread.add([entry]);
        let stored = self.thread.journal.save();
        self.report(stored);
    }

    pub(crate) fn note_end(&mut self, ticket: Ticket, sent: &Outgoing, report: &Report) {
        let ctx_prune::Usage { prompt, cached, output } = report.used(&sent.model).usage;
        let outcome = report
            .stop_reason
            .clone()
            .filter(|_| report.is_complete)
            .unwrap_or_else(|| "aborted".into());
        let answering = answering(self.thread.agent(), sent, report);
        self.ended.push((ticket, RequestEnd { outcome, answering, prompt, cached, output }));
    }

    /// Does what no request should wait for.
    pub(crate) fn catch_up(&mut self) {
        let session = &mut self.thread.session;
        self.ended.drain(..).for_each(|(ticket, end)| session.log_end(ticket, end));
        if session.is_log_behind() {
            session.flush_log();
        }
        for notice in self.thread.session.take_notices() {
            self.notices.push(wording::notice(&notice, self.thread.session.vault().masker()));
        }
    }

    pub(crate) fn close(&mut self) {
        self.catch_up();
        self.thread.session.close();
        let stored = self.thread.commit();
        self.report(stored);
    }

    fn report(&mut self, stored: Result<(), StoreError>) {
        if let Some(error) = stored.err().filter(|error| !matches!(error, StoreError::Changed)) {
            self.notices.push(format!("nothing new is cut, since {error}"));
        }
    }
}

/// The wish goes into the `thinking` field, and needs a beta.
fn can_drop_reasoning(body: &Body, environment: &ctx_home::Environment) -> bool {
    let thinks = body.field("thinking").is_some_and(|thinking| !thinking.contains(r#""disabled""#));
    thinks && !environment.is_on("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS")
}

fn named(agent: Agent, models: &[String]) -> Vec<String> {
    models.iter().map(|model| format!("{}/{model}", agent.provider())).collect()
}

/// The model that the provider named, if that is not the one that was asked for.
fn answering(agent: Agent, sent: &Outgoing, report: &Report) -> Option<String> {
    named(agent, report.model.as_slice()).pop().filter(|name| *name != sent.target.model)
}

/// Older versions of Claude Code name the working folder there.
fn folder_in_system_prompt(body: &Body) -> Option<String> {
    let system = parse(body.field("system")?).ok()?;
    let folder = |block: &serde_json::Value| {
        working_folder(&serde_json::json!({"role": "system", "text": block["text"]}))
    };
    system.as_array()?.iter().find_map(folder)
}

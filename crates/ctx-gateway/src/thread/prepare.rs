//! From a request that comes in to the one that leaves.

use std::path::PathBuf;

use axum::body::Bytes;
use ctx_logs::Terms;
use ctx_prune::Binding;
use ctx_session::{Halt, Target};

use super::history::History;
use super::live::Live;
use super::not_prepared::NotPrepared;
use super::render::{Additions, Draft, Refusal, Written};
use super::request::{Incoming, Outgoing};
use super::shared::SharedValues;
use super::stored::NextRequest;
use crate::agent::Agent;
use crate::wire::{Body, Purpose, offers_recall, parse, working_folder};
use crate::wording;

/// What requests on the side have added is kept for a repeat, up to this many segments.
const MOST_RENDERED: usize = 20_000;

impl Live {
    pub(crate) fn prepare(
        &mut self,
        incoming: &Incoming,
        shared: &SharedValues,
    ) -> Result<Outgoing, NotPrepared> {
        let agent = self.thread.agent();
        let body = Body::parse(agent, incoming.json, &self.earlier)?;
        let history = History::read(agent, &body.history, &self.shapes)?;
        let purpose = purpose_of(incoming, &body, &history);
        let is_own_history = self.follow(incoming, &body, &history, purpose)?;
        shared.exchange(&mut self.thread);

        let model = body.model().unwrap_or_else(|| self.thread.branch.latest.model.clone());
        let has_recall_tool = has_recall_tool(&body, &history);
        let extends_thread = self.thread.is_start_of(&history);
        // A request of a tool's own, as for a web search, has nothing to recall.
        let may_lend = agent == Agent::Claude
            && incoming.has_parent_with_recall
            && (purpose != Purpose::Aside || extends_thread);
        let lends_recall = may_lend && !has_recall_tool && tools_of(&body).is_some();
        let halt = (purpose == Purpose::Turn && !has_recall_tool && !lends_recall)
            .then_some(Halt::RecallInactive);
        let terms = self.describe(incoming, &body, &model, halt);
        if purpose == Purpose::Turn {
            self.decide();
        }

        let target = Target {
            fallbacks: body.fallbacks().iter().map(|name| agent.model_id(name)).collect(),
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
            extends_thread,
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
    pub(super) fn follow(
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
        let visited = incoming.whereabouts.visited.iter().map(PathBuf::as_path);
        for start in visited.chain([self.thread.cwd().as_ref()]) {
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

    /// Tells the session of the request's model and limits, and gives its terms.
    fn describe(
        &mut self,
        incoming: &Incoming,
        body: &Body,
        model: &str,
        halt: Option<Halt>,
    ) -> Terms {
        let agent = self.thread.agent();
        if halt.is_some() && self.thread.main_thread() == self.thread.name {
            self.notices.push(wording::NO_RECALL_TOOL.into());
        }
        let environment = self.thread.session.home().environment();
        let can_drop_reasoning = can_drop_reasoning(body, environment);
        let terms = Terms { can_drop_reasoning, ..self.thread.branch.latest.terms };
        let limit = agent.compaction_limit(model, incoming.has_long_window, environment);
        // A prompt that has gone well past it shows that the user has raised it.
        let limit = limit.filter(|limit| self.thread.branch.largest_prompt < limit + limit / 10);
        self.thread.describe_request(&NextRequest { model, terms, limit, halt });
        terms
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
}

/// A request with no tools, such as one for a title, can come under a thread's own id.
fn purpose_of(incoming: &Incoming, body: &Body, history: &History) -> Purpose {
    let declares_tools = |(item, _): &(&str, _)| item.contains(r#""additional_tools""#);
    let has_tools = tools_of(body).is_some() || body.history.first().is_some_and(declares_tools);
    if has_tools && !history.messages.is_empty() { incoming.purpose } else { Purpose::Aside }
}

fn tools_of<'a>(body: &Body<'a>) -> Option<&'a str> {
    body.field("tools").filter(|&tools| tools != "[]")
}

fn has_recall_tool(body: &Body, history: &History) -> bool {
    let is_listed = |tools| parse(tools).is_ok_and(|tools| offers_recall(&tools));
    history.pieces().any(|piece| piece.offers_recall) || tools_of(body).is_some_and(is_listed)
}

/// A request asks for that in its `thinking` field, and needs a beta to do so.
fn can_drop_reasoning(body: &Body, environment: &ctx_home::Environment) -> bool {
    let thinks = body.field("thinking").is_some_and(|thinking| !thinking.contains(r#""disabled""#));
    thinks && !environment.is_on("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS")
}

/// Older versions of Claude Code name the working folder there.
fn folder_in_system_prompt(body: &Body) -> Option<String> {
    let system = parse(body.field("system")?).ok()?;
    let folder = |block: &serde_json::Value| {
        working_folder(&serde_json::json!({"role": "system", "text": block["text"]}))
    };
    system.as_array()?.iter().find_map(folder)
}

//! From a request that comes in to the one that leaves.

use ctx_prune::{Binding, Payment};
use ctx_store::Conditions;
use ctx_wire::{
    Body, Edit, Fault, History, Provider, RequestOptions, asks_for_an_hour, offers_recall,
};

use super::follow::keys_of;
use super::notice::ThreadNotice;
use super::request::{Incoming, Outgoing, Purpose};
use super::shared::SharedValues;
use super::state::Thread;
use crate::check::Violation;
use crate::gate::{NotSent, Target};
use crate::outgoing::{Additions, Draft, Written};

impl Thread {
    /// Takes in a request, decides what it leaves out, and gives the bytes to send. `shared` has
    /// the secrets of the other threads in this process.
    pub fn prepare(
        &mut self,
        body: &Body,
        incoming: &Incoming,
        shared: &SharedValues,
    ) -> Result<Outgoing, NotSent> {
        let history = &self.writer.history_of(body)?;
        let purpose = purpose_of(incoming, body, history);
        let is_own_history = self.take_in_request(body, history, incoming, purpose)?;
        self.session.extend(self.steps.release_held());
        if purpose == Purpose::Turn {
            self.take_in_early_switches();
        }
        shared.exchange(self);

        let messages = keys_of(history);
        let extends_thread = self.is_start_of(&messages);
        let has_recall_tool = history.pieces().any(|piece| piece.offers_recall)
            || offers_recall(&body.value("tools"));
        // A request that a tool makes for itself, as for a web search, has nothing to recall.
        let needs_recall_tool =
            !has_recall_tool && lists_tools(body) && (purpose != Purpose::Aside || extends_thread);
        let lent_tool = incoming.lendable_recall_tool.as_ref().filter(|_| needs_recall_tool);
        let model = body.model().unwrap_or_else(|| self.steps.latest_answer.model.clone());
        let can_cut = purpose != Purpose::Turn || has_recall_tool || lent_tool.is_some();
        let options = self.options_of(body, incoming, &model);
        let conditions = self.conditions_of(incoming, can_cut);
        self.describe_request(&model, options, Some(&incoming.destination), conditions);
        if purpose == Purpose::Turn {
            // A cut takes effect only once it is stored, along with all that it leaves out.
            self.session.before_request();
            let stored = self.commit();
            self.note_storing(stored);
        }

        let target = self.target_of(body, incoming, &model);
        let relaxes_binding = self.host.provider == Provider::Anthropic
            && self.steps.was_cut
            && self.session.host().request.model.binding == Binding::Drops;
        // A request for a summary can read what is marked, but nothing will read what it writes.
        let gains_from_marks = purpose == Purpose::Turn
            || !self.session.engine().is_all_cold(&self.session.host().request);
        let marks = self.session.request_marks().filter(|_| extends_thread && gains_from_marks);
        let additions = Additions {
            explains_stand_ins: true,
            relaxes_binding,
            marks: marks.as_ref(),
            lent_tool,
        };
        let mut draft = Draft { body, history, edits: self.edits_for(history), additions };
        // A request with no body, as for the list of models, goes to no model.
        let model_target = Some(&target).filter(|_| !body.is_empty());
        let Written { json, stand_ins } = self.write(&mut draft, model_target, purpose)?;
        if is_own_history {
            self.writer.retain_caches_for(&draft);
            self.keep_borrowed_values();
            self.save();
        }
        Ok(Outgoing {
            json,
            relaxes_binding,
            has_recall_tool,
            purpose,
            model,
            extends_thread,
            messages,
            options,
            conditions,
            settings: body.cached_settings(),
            target,
            stand_ins,
            at: self.session.host().request.now,
            folder: incoming.whereabouts.shell_folder.clone().unwrap_or_else(|| self.cwd().into()),
        })
    }

    /// Writes `draft`. If its edits would break one of the provider's rules, the new edits are
    /// taken back. If that is not enough, the request is sent with no edits.
    fn write(
        &mut self,
        draft: &mut Draft,
        target: Option<&Target>,
        purpose: Purpose,
    ) -> Result<Written, NotSent> {
        let mut written = self.writer.write(&mut self.session, draft, target);
        let Some(fault) = broken_rule(&written) else { return written };
        if purpose == Purpose::Turn && self.session.take_back_new_edits() && self.commit().is_ok() {
            draft.edits = self.edits_for(draft.history);
            written = self.writer.write(&mut self.session, draft, target);
        }
        if broken_rule(&written).is_some() {
            draft.edits.fill(Edit::Keep);
            written = self.writer.write(&mut self.session, draft, target);
        }
        written.inspect(|_| self.notices.push(ThreadNotice::CutLeftOut(fault)))
    }

    /// Brings the thread and its settings up to a request, and says whether the request carries the
    /// thread's own history.
    fn take_in_request(
        &mut self,
        body: &Body,
        history: &History,
        incoming: &Incoming,
        purpose: Purpose,
    ) -> Result<bool, NotSent> {
        self.open_record(incoming.is_unrecorded, purpose);
        let is_new = self.journal.entries().is_empty();
        let known = self.shared_with(&keys_of(history));
        let named = self.folders_named(body, history, &incoming.whereabouts);
        let folder = incoming.whereabouts.folder.clone().or_else(|| named.last().cloned());

        let begins_without_store = self.begin_without_store(history, purpose);
        let needs_no_record = begins_without_store || self.session.home().is_unmasked();
        let followed = self.follow_if_own(history, purpose, folder.clone());
        let is_own_history = match followed {
            Err(NotSent::Store(_)) if needs_no_record => false,
            other => other?,
        };
        if let Some(folder) = folder.filter(|_| is_new && !is_own_history) {
            self.begin_in(folder);
        }
        if let Some(damage) = self.check_intact().err().filter(|_| !needs_no_record) {
            if is_own_history {
                // Saving the journal stores the messages that the request has restored, and a new
                // fork, which the user can then reset. If saving fails, the damage is still the
                // error to report.
                let _ = self.journal.save();
            }
            return Err(damage.into());
        }
        self.load_project_rules(history, known, &named, &incoming.whereabouts)?;
        if is_own_history {
            self.keep_project_rules();
        }
        Ok(is_own_history)
    }

    /// Makes sure that the journal is the stored one or, if the host `is_unrecorded`, that it stays
    /// in memory.
    fn open_record(&mut self, is_unrecorded: bool, purpose: Purpose) {
        if self.is_in_memory() && !is_unrecorded && purpose == Purpose::Turn {
            // A host that keeps a log has resumed the thread. What was kept in memory must not be
            // stored now, so the thread starts again from the store.
            self.reopen();
        }
        self.refresh();
        self.retry_reading();
        if is_unrecorded {
            self.journal.keep_in_memory();
        }
    }

    /// Follows `history` if it is the thread's own, and says whether it is.
    fn follow_if_own(
        &mut self,
        history: &History,
        purpose: Purpose,
        folder: Option<String>,
    ) -> Result<bool, NotSent> {
        if let Some(problem) = self.journal.problem() {
            return Err(problem.clone().into());
        }
        let is_own = match purpose {
            Purpose::Turn => true,
            Purpose::Compaction => self.is_reached_by(history),
            Purpose::Aside => self.is_fork_of_stored(history)?,
        };
        if !is_own {
            return Ok(false);
        }
        let is_new_main_thread =
            self.journal.entries().is_empty() && self.main_thread() == self.name();
        if is_new_main_thread && history.has_reply() && !self.has_record_of(history)? {
            self.notices.push(ThreadNotice::NoRecord);
        }
        self.follow(history, folder).map(|()| true)
    }

    fn conditions_of(&mut self, incoming: &Incoming, can_cut: bool) -> Conditions {
        if !can_cut && self.main_thread() == self.name() {
            self.notices.push(ThreadNotice::NoRecallTool);
        }
        if let Some(error) = self.session.settings_error() {
            self.notices.push(ThreadNotice::InvalidSettings(error.to_string()));
        }
        if self.session.engine().ledger().switches().masking_off {
            self.notices.push(ThreadNotice::MaskingOff);
        }
        let home = self.session.home();
        let inherited = incoming.inherited_switches;
        // A prompt that has gone well past the limit shows that the user has raised it.
        let is_in_force = |limit: &u64| self.steps.largest_prompt < limit + limit / 10;
        Conditions {
            limit: incoming.compaction_limit.filter(is_in_force),
            lacks_recall_tool: !can_cut,
            cuts_off: inherited.cuts_off || home.forbids_cuts(),
            masking_off: inherited.masking_off || home.is_unmasked(),
        }
    }

    fn options_of(&self, body: &Body, incoming: &Incoming, model: &str) -> RequestOptions {
        // A request asks for reasoning to be dropped in its `thinking` field, and needs a beta to
        // do so.
        let thinks =
            body.field("thinking").is_some() && body.value("thinking")["type"] != "disabled";
        let can_drop_reasoning = thinks && incoming.allows_betas;
        let provider = self.host.provider;
        let asked = asks_for_an_hour(body);
        RequestOptions {
            can_drop_reasoning,
            has_long_cache: asked == Some(true),
            forbids_an_hour: incoming.is_held_to_minutes,
            // A relay may add marks of its own.
            is_uncached: provider == Provider::Anthropic
                && asked.is_none()
                && !self.steps.has_read_from_cache,
            takes_marks: match provider {
                Provider::Anthropic => asked.is_some(),
                Provider::OpenAi => provider.other_server(&incoming.destination, model).is_none(),
            },
            payment: if incoming.is_subscription { provider.plan() } else { Payment::PerToken },
            ..self.steps.latest_answer.terms
        }
    }

    fn target_of(&self, body: &Body, incoming: &Incoming, model: &str) -> Target {
        let provider = self.host.provider;
        Target {
            fallbacks: body.fallbacks().iter().map(|name| provider.model_id(name)).collect(),
            served_by: provider.other_server(&incoming.destination, model),
            ..Target::new(provider.name(), model, &incoming.destination)
        }
    }
}

fn broken_rule(written: &Result<Written, NotSent>) -> Option<Fault> {
    match written {
        Err(NotSent::Violation(Violation::Order(fault))) => Some(fault.clone()),
        _ => None,
    }
}

/// The real purpose of a request. A request with no tools, such as one for a title, is an aside
/// even if it comes under a thread's own id.
fn purpose_of(incoming: &Incoming, body: &Body, history: &History) -> Purpose {
    let first_declares_tools =
        body.items().first().is_some_and(|item| item.json.contains(r#""additional_tools""#));
    let has_tools = lists_tools(body) || first_declares_tools;
    if has_tools && !history.messages.is_empty() { incoming.purpose } else { Purpose::Aside }
}

fn lists_tools(body: &Body) -> bool {
    body.field("tools").is_some_and(|tools| tools != "[]")
}

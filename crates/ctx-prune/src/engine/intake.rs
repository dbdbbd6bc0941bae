//! How an engine takes in steps.

use super::state::Engine;
use crate::config::{NeverCut, Tuning};
use crate::conversation::{Message, Position, Role, tokens};
use crate::edits::{Event, Undo};
use crate::step::Step;

impl Extend<Step> for Engine {
    /// As [`Engine::push`] for each step, but a run of edits costs only one pass over the window.
    fn extend<I: IntoIterator<Item = Step>>(&mut self, steps: I) {
        steps.into_iter().for_each(|step| self.apply(step));
        self.update_window();
    }
}

impl Engine {
    /// Uses this `tuning` from now on. The edits in force stay.
    pub fn retune(&mut self, tuning: Tuning) {
        if std::mem::replace(&mut self.tuning, tuning) != tuning {
            self.selector.retune(&tuning);
            self.is_window_outdated = true;
            self.update_window();
        }
    }

    /// Uses these lasting `rules` from now on. The edits in force stay.
    pub fn set_never_cut(&mut self, rules: NeverCut) {
        if self.view.never_cut != rules {
            self.view.never_cut = rules;
            self.is_window_outdated = true;
            self.update_window();
        }
    }

    /// Takes in what happened next on the branch.
    pub fn push(&mut self, step: Step) {
        self.extend([step]);
    }

    fn apply(&mut self, step: Step) {
        match step {
            Step::Message(message) => self.add(message),
            Step::Compaction { summary, keep_from } => {
                self.conversation.compact(summary, keep_from);
                self.costs.note_compaction();
                self.is_window_outdated = true;
            }
            Step::HostEdit { target, content } => {
                if self.conversation.edit(target, content) {
                    self.costs.note_host_edit(self.first_changed_with(target));
                    // The host's own edit wins over a fold, whose recap may quote the old text.
                    self.view.unfold(target);
                    self.note_reasoning(target);
                    self.is_window_outdated = true;
                }
            }
            Step::Touch { model, at } => self.costs.caches.touch(&model, at),
            Step::Ledger(Event::Scored(scored)) => {
                self.selector.note_scores(&self.conversation, &scored);
                self.costs.note_scoring(&scored);
            }
            Step::Ledger(event) => self.record(&event),
            Step::Aside { .. } | Step::Rewind | Step::SecretSites(_) => {}
        }
    }

    /// The first message that is sent differently once the host has edited `target`.
    fn first_changed_with(&self, target: Position) -> Position {
        // A summary is sent before the older messages that its compaction has kept.
        if matches!(self.conversation.message(target).role, Role::Summary) {
            return 0;
        }
        self.view.folded(target).map_or(target, |folded| folded.members[0])
    }

    fn add(&mut self, message: Message) {
        if let Some(reply) = message.reply().filter(|reply| !reply.is_unbilled) {
            self.settle();
            let young = self.selection_from(self.view.marked(&self.conversation).unwrap_or(0));
            let stale = self.scale().gain(young.estimate(self.moment(None)).change);
            self.costs.note_request(reply, message.at, (&self.conversation, &self.view), stale);
            self.undo.accepted_by(&reply.model.id);
        }
        let position = self.conversation.push(message);
        self.selector.note_message(&self.conversation, position);
        let item = &self.conversation.items()[position];
        match (&item.message.role, item.reasoning()) {
            (Role::User, _) => self.costs.note_new_turn(),
            (Role::Reply(reply), Some(reasoning)) => {
                // Most providers show a summary of the reasoning at best, and bill all of it.
                let hidden = reply.usage.output.saturating_sub(item.text_tokens);
                self.costs.note_reasoning(tokens(reasoning.len()) + hidden);
                self.note_reasoning(position);
            }
            _ => {}
        }
        if !self.is_window_outdated {
            self.view.add(&self.conversation, position);
            self.selector.observe(&self.conversation, position);
        }
    }

    fn note_reasoning(&mut self, position: Position) {
        let item = &self.conversation.items()[position];
        if let Some(reply) = item.message.reply().filter(|_| item.reasoning().is_some()) {
            self.replies_with_reasoning.entry(reply.model.id.clone()).or_default().push(position);
        }
    }

    fn record(&mut self, event: &Event) {
        self.settle();
        self.undo.note(self.view.ledger(), event);
        if let Some(first) = self.view.apply(&self.conversation, event) {
            self.costs.note_own_edit(first);
        }
        match event {
            Event::Cut(cut) => {
                self.held_until = 0;
                self.costs.note_limit(cut.limit);
                self.selector.note_cut(&self.conversation, &self.view, cut);
            }
            Event::Release { asked: true, .. } => {
                self.held_until = self.conversation.round() + self.tuning.released_hold;
            }
            // With the reasoning gone, no model is bound to an older history, so there is nothing
            // to undo.
            Event::DropReasoning => self.undo = Undo::default(),
            Event::Remask(_) => self.costs.note_new_masking(),
            _ => {}
        }
        if event.drops_reasoning() {
            self.replies_with_reasoning.clear();
        }
        // Any other event can make a result a candidate again, or stop it being one.
        self.is_window_outdated = !matches!(event, Event::Cut(_) | Event::Mark(_));
    }

    fn update_window(&mut self) {
        if std::mem::take(&mut self.is_window_outdated) {
            self.view.clear_window();
            self.selector.clear_window();
            for &position in self.conversation.window() {
                self.view.add(&self.conversation, position);
                self.selector.observe(&self.conversation, position);
            }
        }
    }

    fn settle(&mut self) {
        self.update_window();
        self.selector.settle(&self.conversation, &self.view);
    }

    /// Bills a recall of texts of these sizes, which a replayed reply would have needed.
    pub(crate) fn note_missed(&mut self, texts: &[u64]) {
        self.costs.note_missed(texts);
    }
}

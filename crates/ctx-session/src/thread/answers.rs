//! What a thread takes in once its request has left.

use ctx_prune::Usage;
use ctx_store::{Answer, Entry};
use ctx_wire::RequestOptions;
use ctx_wire::answer::Report;

use super::request::{Outgoing, Purpose};
use super::state::Thread;
use crate::recovery::Recovery;
use crate::requests::{RequestEnd, Ticket};

impl Thread {
    /// Looks at the `error` that the provider gave for `sent`. If there is a recovery, prepare and
    /// send the request again.
    pub fn recover(&mut self, sent: &Outgoing, error: &str) -> Option<Recovery> {
        if !self.move_to_branch_of(&sent.messages) {
            return None;
        }
        let recovery = self.session.recover(&sent.target.model, error);
        let stored = self.commit();
        let recovery = recovery.filter(|_| stored.is_ok());
        self.note_storing(stored);
        recovery
    }

    /// Logs a request that has left. `body` is the SHA-256 of its JSON.
    pub fn log(&mut self, sent: &Outgoing, body: &str) -> Ticket {
        let id = self.journal.id();
        let ticket = self.session.log_request(id, &sent.target, body, &sent.stand_ins);
        if sent.purpose == Purpose::Turn {
            self.session.start_scoring(id);
        }
        ticket
    }

    /// Takes in what a request has used.
    pub fn note_answer(&mut self, sent: &Outgoing, report: &Report) {
        let used = report.used(&sent.model);
        let model = sent.model.clone();
        let has_renewed_cache = sent.extends_thread && 2 * used.usage.cached > used.usage.prompt;
        self.refresh();
        if sent.purpose == Purpose::Turn && self.move_to_branch_of(&sent.messages) {
            self.add([Entry::Answered(Answer {
                at: sent.at,
                folder: Some(sent.folder.clone()),
                model,
                answered_by: self.other_answering_model(sent, report),
                terms: RequestOptions { price_multiple: used.price_multiple, ..sent.options },
                settings: Some(sent.settings),
                had_recall_tool: sent.has_recall_tool,
                usage: used.usage,
                other_passes: used.other_passes,
                has_calls: report.stop_reason.as_deref() == Some("tool_use"),
                conditions: sent.conditions,
            })]);
            self.session.count_answer();
        } else if has_renewed_cache {
            self.add([Entry::Renewed { model, at: sent.at }]);
        } else {
            return;
        }
        self.save();
    }

    /// Queues the end of a logged request, which the next [`Self::catch_up`] writes to the log.
    pub fn note_end(&mut self, ticket: Ticket, sent: &Outgoing, report: &Report) {
        let Usage { prompt, cached, output } = report.used(&sent.model).usage;
        let stop_reason = report.stop_reason.as_deref().filter(|_| report.is_complete);
        let outcome = stop_reason.unwrap_or("aborted").into();
        let answering = self.other_answering_model(sent, report);
        let is_in_bill = sent.purpose == Purpose::Turn && report.is_complete;
        let added = is_in_bill.then(|| self.session.take_added());
        let end = RequestEnd { outcome, answering, prompt, cached, output, added };
        self.ended.push((ticket, end));
    }

    /// The model that the provider named, if that is not the one that was asked for.
    fn other_answering_model(&self, sent: &Outgoing, report: &Report) -> Option<String> {
        let named = self.host.provider.model_id(report.model.as_deref()?);
        (named != sent.target.model).then_some(named)
    }
}

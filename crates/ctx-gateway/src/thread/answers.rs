//! What a thread takes in once its request has left.

use ctx_logs::Terms;
use ctx_session::Recovery;
use ctx_session::requests::{RequestEnd, Ticket};

use super::live::Live;
use super::request::Outgoing;
use super::stored::Thread;
use crate::agent::Agent;
use crate::store::{Answer, Entry};
use crate::wire::answer::Report;
use crate::wire::{Purpose, id_in};

impl Live {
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
        let id = id_in(name);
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
}

/// The model that the provider named, if that is not the one that was asked for.
fn answering(agent: Agent, sent: &Outgoing, report: &Report) -> Option<String> {
    report
        .model
        .as_deref()
        .map(|name| agent.model_id(name))
        .filter(|name| *name != sent.target.model)
}

//! Writes the request log. A log that cannot be written is reported, and stops no request.

use std::collections::BTreeMap;

use ctx_core::{Digest, Label};
use serde_json::Value;

use super::Sidecar;
use super::protocol::{Action, Leaving, Reply, Ticket};
use crate::entry::usage_of;
use crate::requests::{self, Answered, Event, Sent};

impl Sidecar {
    pub(super) fn log_request(&mut self, leaving: Leaving, reply: &mut Reply) {
        let kinds: BTreeMap<_, _> = self.secrets.vault.masked().collect();
        let mut stand_ins = BTreeMap::new();
        for name in &leaving.stand_ins {
            let kind = kinds.get(name.as_str()).map_or("other".into(), ToString::to_string);
            *stand_ins.entry(kind).or_default() += 1;
        }
        let content = [(Label::default(), Digest::of_bytes("body", leaving.body.as_bytes()))];
        let allowed = self.authorize(&leaving.target, &content).ok().filter(|_| self.host.masking);
        let at = self.host.now;
        let sent = Sent {
            at,
            session: leaving.session,
            body: leaving.body,
            chain: self.chain(&leaving.target),
            host: leaving.target.host,
            omissions: self.stubbed().len(),
            omitted_tokens: self.engine.omitted_tokens(),
            stand_ins,
            policy_evidence: allowed.map(ctx_egress::Allowed::evidence),
        };
        let number = self.append(at, &Event::Sent(sent), reply);
        reply.action = number.map(|number| Action::Logged { ticket: Ticket { at, number } });
    }

    pub(super) fn log_answer(&mut self, ticket: &Ticket, message: &Value, reply: &mut Reply) {
        let usage = usage_of(&message["usage"]);
        let answered = Answered {
            outcome: message["stopReason"].as_str().unwrap_or("unknown").into(),
            answering: message["responseModel"].as_str().map(String::from),
            prompt: usage.prompt,
            cached: usage.cached,
            output: usage.output,
        };
        self.append(ticket.at, &Event::Answered { request: ticket.number, answered }, reply);
    }

    fn append(&mut self, at: i64, event: &Event, reply: &mut Reply) -> Option<u64> {
        let appended = requests::append(&self.home, at, event).map_err(|error| error.to_string());
        if let Some(error) =
            appended.as_ref().err().filter(|&error| self.last_error.as_ref() != Some(error))
        {
            reply.warn(format!("ctx: {error}"));
            self.last_error = Some(error.clone());
        }
        appended.ok()
    }
}

//! What must happen before and after a call to a classifier: the egress policy, and the request
//! log.

use std::collections::BTreeSet;

use ctx_classify::{Batch, ClassifierReply, Ollama};
use ctx_core::Digest;
use ctx_egress::{Allowed, Denial, ModelChain, Policy, stand_ins};
use sha2::{Digest as _, Sha256};

use super::fault::ClassifierFault;
use crate::gate;
use crate::requests::{RequestEnd, RequestLog, SentRequest, Ticket};

pub(super) fn authorize(
    policy: &Policy,
    model: &str,
    is_local: bool,
    body: &str,
) -> Result<Allowed, Denial> {
    let content = [Digest::of_bytes("body", body.as_bytes())];
    gate::authorize(policy, &ModelChain::direct(model), is_local, &[], content)
}

/// Authorizes and logs a call to Ollama, for the host's `session` at the time `at`. No call is made
/// while the log is broken. If the log is only locked, the call is made and logged later.
pub(super) fn authorize_and_log(
    ollama: &Ollama,
    batch: &Batch,
    policy: &Policy,
    log: &mut RequestLog,
    (session, at): (&str, i64),
) -> Result<Ticket, ClassifierFault> {
    let name = ollama.name();
    let body = ollama.body(batch);
    let allowed = authorize(policy, &name, ollama.endpoint.keeps_local(&ollama.model), &body)?;
    let count = stand_ins(body.as_bytes()).map(|span| &body[span]).collect::<BTreeSet<_>>().len();
    let (ticket, logged) = log.sent(SentRequest {
        at,
        session: session.into(),
        body: Digest::from_bytes(Sha256::digest(&body).into()).to_string(),
        chain: ModelChain::direct(&name),
        host: ollama.endpoint.host().into(),
        omissions: 0,
        omitted_tokens: 0,
        stand_ins: (count > 0).then(|| ("other".into(), count)).into_iter().collect(),
        policy_evidence: Some(allowed.evidence()),
        so_far: None,
    });
    logged.inspect_err(|_| log.withdraw(ticket))?;
    Ok(ticket)
}

pub(super) fn log_end(log: &mut RequestLog, ticket: Ticket, reply: &ClassifierReply) {
    let end = RequestEnd {
        added: None,
        outcome: if reply.scores.is_ok() { "stop" } else { "error" }.into(),
        answering: reply.model.clone(),
        prompt: reply.input,
        cached: 0,
        output: reply.output,
    };
    // The error can be ignored here: if the log is broken, the next call is refused and reports
    // why.
    let _ = log.ended(ticket, end);
}

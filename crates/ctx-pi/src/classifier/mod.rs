//! The optional classifier: which one is chosen, and whether a batch may go to it.

mod choice;
mod registry;

use ctx_classify::{Answer, Batch, Ollama};
use ctx_core::{Digest, Label, Trust};
use ctx_egress::{Allowed, Chain, Denial, Destination, Egress, Policy};
use ctx_home::Home;
use sha2::{Digest as _, Sha256};

pub use self::choice::ollama;
pub(crate) use self::choice::{Menu, NONE, Route};
pub(crate) use self::registry::{Listed, Order, Outcome};
use crate::requests::{self, Answered, AppendError, Event, PURPOSE, Sent};

/// A call that was not made.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum Unsent {
    #[error("the egress policy denies the classifier, since {0}")]
    Denied(#[from] Denial),
    #[error(transparent)]
    Log(#[from] AppendError),
}

fn authorize(policy: &Policy, model: &str, local: bool, body: &str) -> Result<Allowed, Denial> {
    policy.authorize(&Egress {
        content: &[(Label::default(), Digest::of_bytes("body", body.as_bytes()))],
        purpose: PURPOSE,
        stated_by: Trust::Authority,
        destination: &Destination { model: model.into(), local, ..Destination::default() },
        chain: &Chain::direct(model),
        approved: false,
    })
}

/// A call to Ollama that the policy has allowed and the request log has.
#[derive(Debug)]
pub struct Call {
    home: Home,
    ollama: Ollama,
    batch: Batch,
    at: i64,
    number: u64,
}

impl Call {
    /// Clears and logs a call for Pi's `session`, at the time `at` in Unix milliseconds.
    pub fn clear(
        home: &Home,
        policy: &Policy,
        ollama: &Ollama,
        batch: Batch,
        session: &str,
        at: i64,
    ) -> Result<Self, Unsent> {
        let body = ollama.body(&batch);
        let allowed =
            authorize(policy, &ollama.name(), ollama.endpoint.keeps_local(&ollama.model), &body)?;
        let stand_ins = ctx_egress::stand_ins(body.as_bytes()).map(|span| &body[span]);
        let count = stand_ins.collect::<std::collections::BTreeSet<_>>().len();
        let sent = Sent {
            at,
            session: session.into(),
            body: Digest::from_bytes(Sha256::digest(&body).into()).to_string(),
            chain: Chain::direct(&ollama.name()),
            host: ollama.endpoint.host().into(),
            omissions: 0,
            omitted_tokens: 0,
            stand_ins: (count > 0).then(|| ("other".into(), count)).into_iter().collect(),
            policy_evidence: Some(allowed.evidence()),
        };
        let number = requests::append(home, at, &Event::Sent(sent))?;
        Ok(Self { home: home.clone(), ollama: ollama.clone(), batch, at, number })
    }

    /// Makes the call, and waits for it.
    pub fn make(self) -> Answer {
        let answer = self.ollama.ask(&self.batch);
        let answered = Answered {
            outcome: if answer.scores.is_ok() { "stop" } else { "error" }.into(),
            answering: answer.model.clone(),
            prompt: answer.input,
            cached: 0,
            output: answer.output,
        };
        // If the log has stopped taking events, the next call is not cleared, and says why.
        let _ = requests::append(
            &self.home,
            self.at,
            &Event::Answered { request: self.number, answered },
        );
        answer
    }
}

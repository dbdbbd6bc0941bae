//! What a prompt is made of, and what has become of each result.

use ctx_core::text::counted;
use ctx_prune::{Engine, Fold, Outgoing, Role, WhyWhole, describe};
use schemars::JsonSchema;
use serde::Serialize;

use crate::session::Session;

/// One kind of text in a prompt.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Part {
    /// The name of the kind, such as `tool results`.
    pub name: &'static str,
    /// The part's estimated share of the prompt's tokens.
    pub tokens: u64,
}

/// A tool's result, or some rounds that are folded.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Piece {
    /// The ref that `ctx recall` and `ctx pin` know the piece by.
    #[serde(rename = "ref")]
    pub reference: String,
    /// What the model has of the piece.
    pub state: State,
    /// The masked call that gave the result, or the number of folded rounds.
    pub source: String,
    /// The piece's size in tokens when it is whole.
    pub tokens: u64,
    /// The piece's size in tokens as it is sent.
    pub sent_tokens: u64,
    /// Why the piece is in its state.
    pub reason: String,
}

/// What the model has of a [`Piece`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// The model has a recap.
    Folded,
    /// The model has a stub.
    Stubbed,
    /// The model has the whole piece, since the user has pinned it or has a rule for it.
    Pinned,
    /// The model has the whole piece, since ctx judges it to be needed.
    Held,
    /// The model has the whole piece, until it is old and a cut pays.
    Whole,
}

impl State {
    /// The state's name in a list.
    pub fn label(self) -> &'static str {
        match self {
            Self::Folded => "Folded",
            Self::Stubbed => "Stubbed",
            Self::Pinned => "Pinned",
            Self::Held => "Held",
            Self::Whole => "Whole",
        }
    }
}

const SYSTEM: &str = "system prompt and tools";
const PROMPTS: &str = "your prompts";
const NOTES: &str = "the host's notes";
const REPLIES: &str = "replies and calls";
const RESULTS: &str = "tool results";
const EDITS: &str = "recaps and stubs";

/// The parts of a prompt whose total size is `all` tokens.
pub(super) fn parts(engine: &Engine, all: u64) -> Vec<Part> {
    let mut parts =
        [SYSTEM, PROMPTS, NOTES, REPLIES, RESULTS, EDITS].map(|name| Part { name, tokens: 0 });
    for sent in engine.packet() {
        let name = match engine.conversation().message(sent.position).role {
            _ if !sent.is_whole() => EDITS,
            Role::System => SYSTEM,
            Role::User => PROMPTS,
            Role::Host | Role::Summary => NOTES,
            Role::Reply(_) => REPLIES,
            Role::Result(_) => RESULTS,
        };
        if let Some(part) = parts.iter_mut().find(|part| part.name == name) {
            part.tokens += engine.sent_tokens(&sent);
        }
    }
    // The provider reports only the total, so the estimates for the messages are scaled to fit it.
    let room = all.saturating_sub(engine.fixed_tokens());
    let estimated: u64 = parts.iter().map(|part| part.tokens).sum();
    for part in &mut parts {
        part.tokens = (part.tokens as f64 * room as f64 / estimated.max(1) as f64) as u64;
    }
    parts[0].tokens += all.saturating_sub(parts.iter().map(|part| part.tokens).sum());
    parts.into()
}

/// Each result and recap of the next request, oldest first.
pub(super) fn pieces(session: &Session) -> Vec<Piece> {
    let engine = session.engine();
    let masker = session.vault().masker();
    let conversation = engine.conversation();
    let reasons = engine.why_whole(&session.host().request);
    let piece = |sent: Outgoing| {
        if let Some(fold) = sent.fold {
            return sent.leads_fold.then(|| folded(engine, fold, &sent));
        }
        let (state, reason) = match sent.stub {
            Some(stub) => (State::Stubbed, stub.why()),
            None => reasons.get(&sent.position).map(|why| (state_of(why), why.to_string()))?,
        };
        let call = conversation.call(sent.position);
        Some(Piece {
            reference: conversation.reference(sent.position).to_string(),
            state,
            source: call.map(|call| describe(call, Some(masker))).unwrap_or_default(),
            tokens: engine.whole_tokens([sent.position]),
            sent_tokens: engine.sent_tokens(&sent),
            reason: masker.mask(&reason).text.into_owned(),
        })
    };
    engine.packet().filter_map(piece).collect()
}

fn folded(engine: &Engine, fold: &Fold, leader: &Outgoing) -> Piece {
    let members = engine.conversation().members(fold.reference).unwrap_or_default();
    Piece {
        reference: fold.reference.to_string(),
        state: State::Folded,
        source: counted(fold.reference.rounds as usize, "round"),
        tokens: engine.whole_tokens(members),
        sent_tokens: engine.sent_tokens(leader),
        reason: "old".into(),
    }
}

fn state_of(reason: &WhyWhole) -> State {
    match reason {
        WhyWhole::Pinned(_) | WhyWhole::NeverCut(_) => State::Pinned,
        WhyWhole::Recent | WhyWhole::Old | WhyWhole::Small => State::Whole,
        _ => State::Held,
    }
}

//! All that is shown of a conversation.

use std::fmt::{Display, Write as _};

use ctx_prune::{Conversation, NeverCut, Pin, Position, Role};
use schemars::JsonSchema;
use serde::Serialize;

use super::contents::{Part, Piece, parts, pieces};
use super::figures::Figures;
use crate::obstacle::Obstacle;
use crate::restore::{Place, ValueSource};
use crate::session::Session;

/// The most values whose source is looked up, since each look-up reads the whole history.
const MOST_TRACED: usize = 100;

/// A conversation as its model has it now.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    /// The conversation's figures.
    #[serde(flatten)]
    pub figures: Figures,
    /// When the snapshot was taken, in Unix milliseconds.
    pub now: i64,
    /// The name under which your settings give the model's prices, if they do.
    pub own_tariff: Option<String>,
    /// What the prompt is made of.
    pub parts: Vec<Part>,
    /// The tool results and recaps, oldest first.
    pub pieces: Vec<Piece>,
    /// What is pinned.
    pub pins: Vec<String>,
    /// The lasting rules for what is never cut.
    pub never_cut: Vec<String>,
    /// The values that are masked, or would be. The values themselves are not shown.
    pub masked_values: Vec<MaskedValue>,
    /// Why a request that left now would get no cut, or null if it would get one.
    pub obstacle: Option<Obstacle>,
    /// Whether the next request will be cut and why, in a sentence.
    pub decision: String,
}

/// A masked value, described without showing it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MaskedValue {
    /// The stand-in that the model has in place of the value.
    pub stand_in: String,
    /// The variable or key that the value was given to, if there was one.
    pub name: Option<String>,
    /// The value's name and where it was found, in words.
    pub source: String,
}

impl Snapshot {
    /// Takes in the `figures` that the running host has stored. They know what its log does not
    /// show: the prices, the switch for masking, and what stops all cuts.
    pub fn correct_by(&mut self, figures: Figures) {
        if let Some(halted) = &figures.halted {
            self.obstacle = Some(halted.obstacle);
            self.decision = no_cut_for_now(&halted.reason);
        }
        self.figures = figures;
    }
}

fn no_cut_for_now(why: impl Display) -> String {
    format!("No cut for now: {why}.")
}

impl Session {
    /// The conversation as its model has it now.
    pub fn snapshot(&self) -> Snapshot {
        let engine = self.engine();
        let figures = self.figures();
        let request = &self.host().request;
        let masked = |text: &str| self.vault().masker().mask(text).text.into_owned();
        let value = |(index, (stand_in, _)): (usize, (&str, _))| {
            let unknown = ValueSource { name: None, place: Place::Conversation };
            let source = if index < MOST_TRACED { self.source_of(stand_in) } else { unknown };
            let name = source.name.as_deref().map(masked);
            let source = source.describe(stand_in);
            MaskedValue { stand_in: stand_in.into(), name, source: masked(&source) }
        };
        let NeverCut { tools, paths, commands } = engine.never_cut();
        let next = self.next_cut();
        Snapshot {
            now: request.now,
            own_tariff: request.model.own_tariff.clone(),
            parts: parts(engine, figures.context.with_ctx),
            pieces: pieces(self),
            pins: engine
                .ledger()
                .pins()
                .iter()
                .map(Pin::to_string)
                .map(|pin| masked(&pin))
                .collect(),
            never_cut: tools.iter().chain(paths).chain(commands).map(|rule| masked(rule)).collect(),
            masked_values: self.vault().masked().enumerate().map(value).collect(),
            obstacle: next.as_ref().err().map(Obstacle::from),
            decision: match next {
                Ok(cut) => format!("The next request will be cut, since {}.", cut.trigger),
                Err(why) => no_cut_for_now(why),
            },
            figures,
        }
    }

    /// The text of the conversation's messages as they are sent, each under a heading. Secrets are
    /// masked even while masking is off.
    pub fn text_as_sent(&self) -> String {
        let conversation = self.engine().conversation();
        let masker = self.vault().masker();
        let mut all = String::new();
        for sent in self.engine().packet() {
            let original = || sent.is_whole().then(|| whole_text(conversation, sent.position));
            let text = sent.replacement().map(String::from).or_else(original).unwrap_or_default();
            let heading = match conversation.message(sent.position).role {
                _ if sent.fold.is_some() => "recap",
                _ if sent.stub.is_some() => "stub",
                Role::User => "you",
                Role::Host => "host",
                Role::Summary => "summary",
                Role::System => "system",
                Role::Reply(_) => "model",
                Role::Result(ref result) if result.is_error => "error",
                Role::Result(_) => "result",
            };
            let reference = sent.fold.map_or_else(
                || conversation.reference(sent.position).to_string(),
                |fold| fold.reference.to_string(),
            );
            if !text.trim().is_empty() {
                let text = masker.mask(&text).text;
                let _ = writeln!(all, "=== {heading} {reference}\n{}\n", text.trim_end());
            }
        }
        all
    }
}

fn whole_text(conversation: &Conversation, position: Position) -> String {
    let has_media = conversation.message(position).content.has_media();
    let media = if has_media { "\n[a picture or a document]" } else { "" };
    format!("{}{media}", conversation.full_text(position))
}

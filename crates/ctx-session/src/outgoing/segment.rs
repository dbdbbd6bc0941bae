//! A request, cut into segments that can each be edited and masked by themselves.

use ctx_prune::RequestMarks;
use ctx_wire::messages::with_binding_relaxed;
use ctx_wire::{Body, Edit, Fingerprint, History, HistoryItem, Piece, Unreadable, json};
use serde_json::Value;

/// What one request is made of.
pub(crate) struct Draft<'a> {
    pub(crate) body: &'a Body<'a>,
    pub(crate) history: &'a History<'a>,
    /// One edit for each piece of the history.
    pub(crate) edits: Vec<Edit>,
    pub(crate) additions: Additions<'a>,
}

/// What ctx adds to a request.
#[derive(Clone, Copy, Default)]
pub(crate) struct Additions<'a> {
    /// The first stand-in is followed by a note on what it is.
    pub(crate) explains_stand_ins: bool,
    /// The request asks Anthropic to drop reasoning that follows an edit.
    pub(crate) relaxes_binding: bool,
    /// The cache marks for the request's stable part.
    pub(crate) marks: Option<&'a RequestMarks>,
    /// A tool's declaration to add to the request's list of tools.
    pub(crate) lent_tool: Option<&'a Value>,
}

pub(super) enum Segment<'a> {
    /// A field other than the history. The strings are its name and its JSON.
    Field(&'a str, &'a str),
    /// Either one kept reply or all the items between two kept replies, with their edits.
    Items(&'a [HistoryItem<'a>], &'a [Edit]),
}

/// Everything that decides how a segment is rendered, for as long as the same values are secret.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum SegmentKey {
    Field { json: Fingerprint, has_addition: bool },
    Items(Vec<Fingerprint>, Vec<Edit>),
}

impl Draft<'_> {
    /// The history comes last, so that the order in which strings are met never changes as it
    /// grows.
    pub(super) fn segments(&self) -> Vec<Segment<'_>> {
        let fields = self.body.fields().map(|(name, json)| Segment::Field(name, json));
        let runs = self.history.items.chunk_by(|item, next| self.belong_together(item, next));
        let runs = runs.map(|items| {
            let end = items[items.len() - 1].piece_range().end;
            Segment::Items(items, &self.edits[items[0].first_piece..end])
        });
        fields.chain(runs).collect()
    }

    fn belong_together(&self, item: &HistoryItem, next: &HistoryItem) -> bool {
        // The ids of a reply's items depend on the reasoning before them.
        let are_one_reply = self.history.format.splits_replies()
            && item.pieces.iter().chain(&*next.pieces).all(Piece::is_of_reply);
        are_one_reply || !(self.stays_a_reply(item) || self.stays_a_reply(next))
    }

    fn stays_a_reply(&self, item: &HistoryItem) -> bool {
        let mut pieces = item.pieces.iter().zip(&self.edits[item.piece_range()]);
        pieces.any(|(piece, edit)| piece.is_of_reply() && edit.keeps_text())
    }

    pub(super) fn key_of(&self, segment: &Segment) -> SegmentKey {
        match *segment {
            Segment::Field(name, json) => SegmentKey::Field {
                json: Fingerprint::of(name, json),
                has_addition: self.additions.change(name),
            },
            Segment::Items(items, edits) => SegmentKey::Items(
                items.iter().map(|item| item.raw.fingerprint).collect(),
                edits.into(),
            ),
        }
    }

    /// A segment with its edits and additions, and whether it has any. A run of items is a list.
    pub(super) fn edited(&self, segment: &Segment) -> Result<(Value, bool), Unreadable> {
        Ok(match *segment {
            Segment::Field(name, text) => {
                (self.additions.applied_to(name, json::parse(text)?), self.additions.change(name))
            }
            Segment::Items(items, edits) => {
                let parsed = items.iter().map(|item| json::parse(item.raw.json));
                let edited = self.history.format.edited(parsed.collect::<Result<_, _>>()?, edits);
                (edited.into(), edits.iter().any(|edit| *edit != Edit::Keep))
            }
        })
    }
}

impl Additions<'_> {
    /// Whether these additions change the field called `name`.
    fn change(&self, name: &str) -> bool {
        (name == "thinking" && self.relaxes_binding)
            || (name == "tools" && self.lent_tool.is_some())
    }

    fn applied_to(&self, name: &str, mut value: Value) -> Value {
        if name == "thinking" && self.relaxes_binding {
            return with_binding_relaxed(value);
        }
        if let ("tools", Some(tools)) = (name, value.as_array_mut()) {
            tools.extend(self.lent_tool.cloned());
        }
        value
    }
}

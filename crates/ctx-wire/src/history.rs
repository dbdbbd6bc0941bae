//! The history of one request, grouped into the messages that a session knows.

use std::ops::Range;
use std::sync::Arc;

use ctx_core::Digest;
use foldhash::HashMap;
use serde_json::Value;

use crate::body::{Body, RawItem, Unreadable};
use crate::dialect::Dialect;
use crate::fingerprint::Fingerprint;
use crate::format::Format;
use crate::json;
use crate::piece::Piece;

/// One item of a history.
pub struct HistoryItem<'a> {
    /// The item as it was written.
    pub raw: RawItem<'a>,
    /// The item's pieces.
    pub pieces: Arc<[Piece]>,
    /// How many pieces of the history come before it.
    pub first_piece: usize,
}

impl HistoryItem<'_> {
    /// The indices of the item's pieces among all pieces of the history.
    pub fn piece_range(&self) -> Range<usize> {
        self.first_piece..self.first_piece + self.pieces.len()
    }
}

/// The pieces that are one message for a session: all of a reply, or any one other piece.
pub struct MessageSpan {
    /// The digest of the pieces' content.
    pub key: Digest,
    /// The id of the first call among the pieces.
    pub call: Option<String>,
    /// The message is a summary of history that the host has compacted.
    pub is_summary: bool,
    /// The indices of the message's pieces among all pieces of the history.
    pub pieces: Range<usize>,
}

/// The pieces of the items of an earlier request.
#[derive(Default)]
pub struct PieceCache(HashMap<Fingerprint, Arc<[Piece]>>);

/// The history of one request.
pub struct History<'a> {
    /// The layout of its items.
    pub format: &'static dyn Format,
    /// The history's items.
    pub items: Vec<HistoryItem<'a>>,
    /// The pieces of `items`, grouped by message.
    pub messages: Vec<MessageSpan>,
}

impl<'a> History<'a> {
    /// Reads the history of `body`. It parses only the items that `cache` lacks.
    pub fn read(
        dialect: &Dialect,
        body: &Body<'a>,
        cache: &PieceCache,
    ) -> Result<Self, Unreadable> {
        let mut items = Vec::with_capacity(body.items().len());
        let mut first_piece = 0;
        for &raw in body.items() {
            let pieces = if let Some(pieces) = cache.0.get(&raw.fingerprint) {
                Arc::clone(pieces)
            } else {
                let pieces = dialect.format.pieces(json::parse(raw.json)?);
                pieces.iter().map(|piece| Piece::of(dialect, piece)).collect()
            };
            let item = HistoryItem { raw, pieces, first_piece };
            first_piece = item.piece_range().end;
            items.push(item);
        }
        Ok(Self { format: dialect.format, messages: messages_in(&items), items })
    }

    /// What the next request need not parse again.
    pub fn to_cache(&self) -> PieceCache {
        let cached = |item: &HistoryItem| (item.raw.fingerprint, Arc::clone(&item.pieces));
        PieceCache(self.items.iter().map(cached).collect())
    }

    /// All pieces of the history, in order.
    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.items.iter().flat_map(|item| &*item.pieces)
    }

    /// Whether the model wrote any part of the history.
    pub fn has_reply(&self) -> bool {
        self.pieces().any(Piece::is_of_reply)
    }

    /// The parsed pieces of each message, from the one at `first` on.
    pub fn parse_from(&self, first: usize) -> Result<Vec<Vec<Value>>, Unreadable> {
        let Some(start) = self.messages.get(first).map(|message| message.pieces.start) else {
            return Ok(Vec::new());
        };
        let first_item = self.items.partition_point(|item| item.piece_range().end <= start);
        let mut pieces = Vec::new();
        for item in &self.items[first_item..] {
            pieces.extend(self.format.pieces(json::parse(item.raw.json)?));
        }
        let mut pieces = pieces.into_iter().skip(start - self.items[first_item].first_piece);
        let take = |message: &MessageSpan| pieces.by_ref().take(message.pieces.len()).collect();
        Ok(self.messages[first..].iter().map(take).collect())
    }
}

fn messages_in(items: &[HistoryItem]) -> Vec<MessageSpan> {
    let pieces: Vec<&Piece> = items.iter().flat_map(|item| &*item.pieces).collect();
    let mut messages = Vec::new();
    let mut start = 0;
    for group in pieces.chunk_by(|piece, next| piece.is_of_reply() && next.is_of_reply()) {
        messages.push(MessageSpan {
            key: key_of(group),
            call: group.iter().find_map(|piece| piece.call.clone()),
            is_summary: group[0].is_summary,
            pieces: start..start + group.len(),
        });
        start += group.len();
    }
    messages
}

/// The key of the message that consists of `group`. Stored conversations hold these keys, so their
/// derivation must never change.
fn key_of(group: &[&Piece]) -> Digest {
    if let [only] = group {
        return only.key;
    }
    let keys: Vec<u8> = group.iter().flat_map(|piece| *piece.key.as_bytes()).collect();
    Digest::of_bytes("reply", &keys)
}

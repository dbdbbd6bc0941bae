//! The history of one request, as the messages that a session knows.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ctx_core::Digest;
use ctx_home::expand_tilde;
use serde_json::Value;

use crate::agent::Agent;
use crate::store::Entry;
use crate::wire::{Kind, Piece, Unreadable, parse, pieces_of};

/// One message or item, as the host sent it.
pub(super) struct Item<'a> {
    pub(super) raw: &'a str,
    pub(super) hash: Digest,
    pub(super) pieces: Arc<[Piece]>,
    /// How many pieces come before it.
    pub(super) start: usize,
}

/// The pieces that are one message for the session: all of a reply, or any one other piece.
pub(super) struct Message {
    pub(super) key: Digest,
    pub(super) call: Option<String>,
    pub(super) is_summary: bool,
    pub(super) pieces: Range<usize>,
}

pub(super) struct History<'a> {
    agent: Agent,
    pub(super) items: Vec<Item<'a>>,
    pub(super) messages: Vec<Message>,
}

/// The pieces of the items that have been seen, by the hash of their bytes.
pub(super) type Shapes = HashMap<Digest, Arc<[Piece]>>;

impl<'a> History<'a> {
    pub(super) fn read(
        agent: Agent,
        raw_items: &[(&'a str, Digest)],
        known: &Shapes,
    ) -> Result<Self, Unreadable> {
        let (mut items, mut start) = (Vec::with_capacity(raw_items.len()), 0);
        for &(raw, hash) in raw_items {
            let pieces = match known.get(&hash) {
                Some(pieces) => Arc::clone(pieces),
                None => {
                    pieces_of(agent, parse(raw)?).iter().map(|it| Piece::of(agent, it)).collect()
                }
            };
            let count = pieces.len();
            items.push(Item { raw, hash, pieces, start });
            start += count;
        }
        let pieces: Vec<&Piece> = items.iter().flat_map(|item| &*item.pieces).collect();
        let groups = pieces.chunk_by(|a, b| a.kind != Kind::Other && b.kind != Kind::Other);
        let messages = groups.scan(0, |start, group| Some(Message::of(group, start))).collect();
        Ok(Self { agent, items, messages })
    }

    pub(super) fn shapes(&self) -> Shapes {
        self.items.iter().map(|item| (item.hash, Arc::clone(&item.pieces))).collect()
    }

    pub(super) fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.items.iter().flat_map(|item| &*item.pieces)
    }

    /// The id of the first call. Histories that have the same one are branches of one conversation.
    pub(super) fn first_call(&self) -> Option<&str> {
        self.messages.iter().find_map(|message| message.call.as_deref())
    }

    /// What a fork of it would be known by.
    pub(super) fn marks(&self) -> impl Iterator<Item = String> {
        let summary = self.messages.iter().find(|message| message.is_summary);
        self.first_call().map(String::from).into_iter().chain(summary.map(|it| it.key.to_string()))
    }

    /// Names all that comes before the first reply. Unrelated conversations can share this.
    pub(super) fn opening(&self) -> String {
        let opening = self.pieces().take_while(|piece| piece.kind == Kind::Other);
        let keys: Vec<u8> = opening.flat_map(|piece| *piece.key.as_bytes()).collect();
        Digest::of_bytes("opening", &keys).to_string()
    }

    /// The folders that the commands in the messages from the one at `first` on have changed to,
    /// if each began in `start`.
    pub(super) fn folders_entered(&self, first: usize, start: &Path) -> Vec<PathBuf> {
        let first_piece =
            self.messages.get(first).map_or(usize::MAX, |message| message.pieces.start);
        let mut folders = Vec::new();
        for piece in self.pieces().skip(first_piece) {
            let mut current = start.to_owned();
            for step in piece.entered.iter().filter_map(|step| expand_tilde(step.as_ref())) {
                // A `cd` in a subshell is undone when that ends.
                let places = [current.join(&step), start.join(step)];
                if let Some(folder) = places.into_iter().find(|place| place.is_dir()) {
                    folders.extend(folder.canonicalize());
                    current = folder;
                }
            }
        }
        folders
    }

    pub(super) fn has_reply(&self) -> bool {
        self.pieces().any(|piece| piece.kind != Kind::Other)
    }

    /// The journal's entries for the messages from the one at `first` on.
    pub(super) fn entries_from(&self, first: usize) -> Result<Vec<Entry>, Unreadable> {
        let Some(start) = self.messages.get(first).map(|it| it.pieces.start) else {
            return Ok(Vec::new());
        };
        let items =
            &self.items[self.items.partition_point(|it| it.start + it.pieces.len() <= start)..];
        let parsed: Vec<Value> =
            items.iter().map(|item| parse(item.raw)).collect::<Result<_, _>>()?;
        let pieces = parsed.into_iter().flat_map(|item| pieces_of(self.agent, item));
        let mut pieces = pieces.skip(start - items[0].start);
        let entry = |it: &Message| {
            Entry::said(it.key, it.call.clone(), pieces.by_ref().take(it.pieces.len()).collect())
        };
        Ok(self.messages[first..].iter().map(entry).collect())
    }
}

impl Message {
    fn of(group: &[&Piece], start: &mut usize) -> Self {
        let key = match group {
            [only] => only.key,
            _ => Digest::of_bytes(
                "reply",
                &group.iter().flat_map(|it| *it.key.as_bytes()).collect::<Vec<_>>(),
            ),
        };
        let pieces = *start..*start + group.len();
        *start = pieces.end;
        Self {
            key,
            call: group.iter().find_map(|it| it.call.clone()),
            is_summary: group[0].is_summary,
            pieces,
        }
    }
}

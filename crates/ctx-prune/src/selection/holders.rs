//! Which names a request would still hold after the edits that are being written.

use foldhash::HashMap;

use crate::conversation::{Conversation, Key, Position, name_keys};
use crate::edits::View;

pub(super) struct Holders<'a> {
    conversation: &'a Conversation,
    view: &'a View,
    /// How the number of messages that hold each name changes.
    change: HashMap<Key, i64>,
}

impl<'a> Holders<'a> {
    pub(super) fn new(conversation: &'a Conversation, view: &'a View) -> Self {
        Self { conversation, view, change: HashMap::default() }
    }

    /// Notes that what is now sent for `position` goes.
    pub(super) fn remove(&mut self, position: Position) {
        if self.conversation.is_sent(position) {
            for &name in self.view.names(self.conversation, position).iter() {
                *self.change.entry(name).or_default() -= 1;
            }
        }
    }

    pub(super) fn add(&mut self, text: &str) {
        for name in name_keys(text) {
            *self.change.entry(name).or_default() += 1;
        }
    }

    pub(super) fn has(&self, name: Key) -> bool {
        i64::from(self.view.name_counts().count(name)) + self.change.get(&name).unwrap_or(&0) > 0
    }
}

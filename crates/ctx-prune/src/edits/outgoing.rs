//! A message as a request carries it.

use super::event::Stub;
use super::fold::Fold;
use crate::conversation::{Bulk, Change, Conversation, Position, tokens};

/// One message of a request, with the edits that are in force for it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outgoing<'a> {
    /// Which message.
    pub position: Position,
    /// What replaces the message's content, if anything does.
    pub stub: Option<&'a Stub>,
    /// The fold that holds the message, which is then not sent.
    pub fold: Option<&'a Fold>,
    /// The message is the first of that fold's messages in the window, and the recap is sent in its
    /// place.
    pub leads_fold: bool,
    /// The message is a note of the host's that a later one has replaced, and is not sent.
    pub is_replaced_note: bool,
    /// The message is a reply with reasoning, and that reasoning is left out.
    pub without_reasoning: bool,
}

impl<'a> Outgoing<'a> {
    /// Whether all the message's text and calls are sent.
    pub fn is_whole(&self) -> bool {
        self.stub.is_none() && self.fold.is_none() && !self.is_replaced_note
    }

    /// The stub or recap that ctx sends in the message's place, if any.
    pub fn replacement(&self) -> Option<&'a str> {
        let recap = self.fold.filter(|_| self.leads_fold).map(|fold| &fold.text);
        recap.or(self.stub.map(|stub| &stub.text)).map(String::as_str)
    }

    /// What the edits change of a message whose whole size is `bulk`.
    pub(crate) fn change(&self, bulk: Bulk) -> Change {
        if !self.is_whole() {
            return Change { removed: bulk, added: tokens(self.replacement().map_or(0, str::len)) };
        }
        let removed = if self.without_reasoning { bulk.of_reasoning() } else { Bulk::default() };
        Change { removed, added: 0 }
    }

    /// The text that is sent for the message. A reply's calls and reasoning are not part of that.
    pub fn text(&self, conversation: &'a Conversation) -> &'a str {
        let own = if self.is_whole() { conversation.content(self.position).text() } else { "" };
        self.replacement().unwrap_or(own)
    }
}

//! The start of a packet that a cut leaves alone.

use std::cell::RefCell;
use std::collections::HashMap;

use super::protections::reminders;
use crate::conversation::{Conversation, Position};
use crate::edits::{Outgoing, Pointer, View};

/// The messages before some point of the window. They were judged when they were last changed, so
/// they are only looked at for what the rest depends on.
#[derive(Default)]
pub(super) struct Settled<'a> {
    pub(super) positions: &'a [Position],
    /// The stubs among these messages that point to a copy in the rest of the packet.
    pub(super) pointers: Vec<Pointer>,
    view: Option<&'a View>,
    /// A cache of the answers of [`Self::holds`].
    reminders: RefCell<HashMap<String, bool>>,
}

impl<'a> Settled<'a> {
    /// All of the window before `rest`, as `view` has it.
    pub(super) fn before(
        rest: &[Outgoing],
        conversation: &'a Conversation,
        view: &'a View,
    ) -> Self {
        let window = conversation.window();
        let positions = &window[..window.len().saturating_sub(rest.len())];
        let first = rest.first().filter(|_| !positions.is_empty()).map_or(0, |sent| sent.position);
        let pointers = view.pointers_from(first).filter(|pointer| pointer.stub < first).collect();
        Self { positions, pointers, view: Some(view), reminders: RefCell::default() }
    }

    /// Whether one of these messages that is in no fold has this `reminder` of the host's.
    pub(super) fn holds(&self, conversation: &Conversation, reminder: &str) -> bool {
        let is_sent = |&&at: &&Position| self.view.is_none_or(|view| view.folded(at).is_none());
        let has_it = |&at: &Position| {
            reminders(conversation.content(at).text()).any(|held| held == reminder)
        };
        let search = || self.positions.iter().filter(is_sent).any(has_it);
        *self.reminders.borrow_mut().entry(reminder.into()).or_insert_with(search)
    }
}

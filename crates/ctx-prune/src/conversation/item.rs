//! A message in a conversation, with what is worked out from it once.

use std::sync::OnceLock;

use ctx_core::Ref;

use super::action::Action;
use super::bulk::Bulk;
use super::content::Content;
use super::message::{Message, Position, each_string};
use super::names::{Key, distinct, key, names};
use super::output::QUOTED_BYTES;
use super::running::Running;

#[derive(Debug)]
pub(crate) struct Item {
    pub(crate) message: Message,
    pub(crate) reference: Ref,
    host_edit: HostEdit,
    /// The number of replies up to and including this message.
    pub(crate) round: u32,
    /// The size of the text that is sent for the message when nothing is pruned.
    pub(crate) text_tokens: u64,
    pub(crate) bulk: Bulk,
    pub(crate) names: Box<[Key]>,
    /// The names that its text defines. They are worked out once, however often the window is read.
    pub(crate) defined_names: OnceLock<Box<[Key]>>,
    pub(crate) result: Option<Box<ResultInfo>>,
    /// The message is a reply, and one of its calls got a result outside its own round.
    pub(crate) has_late_result: bool,
}

#[derive(Debug)]
enum HostEdit {
    None,
    Replaced(Content),
    Removed,
}

/// What is known of a tool result.
#[derive(Debug, Default)]
pub(crate) struct ResultInfo {
    /// The reply that made the call and the index of the call, unless the host lost those.
    pub(crate) call: Option<(Position, usize)>,
    /// The size of that reply, with its hidden reasoning.
    pub(crate) reply_tokens: u64,
    pub(crate) action: Action,
    /// The result shows a document, a ticket or a page that the user's prompt points to.
    pub(crate) states_task: bool,
}

impl Item {
    pub(super) fn new(
        message: Message,
        reference: Ref,
        round: u32,
        result: Option<ResultInfo>,
    ) -> Self {
        let mut item = Self {
            message,
            reference,
            host_edit: HostEdit::None,
            round,
            text_tokens: 0,
            bulk: Bulk::default(),
            names: Box::default(),
            defined_names: OnceLock::new(),
            result: result.map(Box::new),
            has_late_result: false,
        };
        item.measure();
        item
    }

    /// Records the host's new content for the message, or `None` if the host leaves the message
    /// out.
    pub(super) fn edit(&mut self, content: Option<Content>) {
        self.host_edit = content.map_or(HostEdit::Removed, HostEdit::Replaced);
        self.measure();
    }

    pub(crate) fn is_host_edited(&self) -> bool {
        !matches!(self.host_edit, HostEdit::None)
    }

    pub(super) fn is_removed(&self) -> bool {
        matches!(self.host_edit, HostEdit::Removed)
    }

    pub(crate) fn is_recall(&self) -> bool {
        self.result.as_ref().is_some_and(|result| result.action.recall)
    }

    /// Whether the message is a result that its tool has not flagged as a failure.
    pub(crate) fn has_worked(&self) -> bool {
        self.message.result().is_some_and(|result| !result.is_error)
    }

    /// Whether the message is a result that does not grow old: it states the task, or is a
    /// subagent's report.
    pub(crate) fn is_lasting(&self) -> bool {
        let text = self.content().text();
        let is_report = |info: &ResultInfo| {
            info.action.is_report
                && self.has_worked()
                && text.len() > QUOTED_BYTES
                && Running::of(text).is_none()
        };
        self.result.as_ref().is_some_and(|info| info.states_task || is_report(info))
    }

    /// The files whose text the result shows.
    pub(crate) fn reads(&self) -> impl Iterator<Item = &str> {
        self.result.iter().flat_map(|result| result.action.reads())
    }

    /// The files that the result's call changes.
    pub(crate) fn changes(&self) -> impl Iterator<Item = &str> {
        let files = self.result.iter().flat_map(|result| &result.action.files);
        files.filter(|(used, _)| used.is_change()).map(|(_, path)| path.as_str())
    }

    /// What the host would send.
    pub(crate) fn content(&self) -> &Content {
        match &self.host_edit {
            HostEdit::Replaced(content) => content,
            _ => &self.message.content,
        }
    }

    /// The reasoning that the host would send.
    pub(crate) fn reasoning(&self) -> Option<&str> {
        self.content().reasoning()
    }

    /// Visits all of its text, reasoning and tool arguments included.
    pub(crate) fn each_text<'a>(&'a self, visit: &mut impl FnMut(&'a str)) {
        self.reasoning().into_iter().for_each(&mut *visit);
        self.each_text_but_reasoning(visit);
    }

    fn each_text_but_reasoning<'a>(&'a self, visit: &mut impl FnMut(&'a str)) {
        visit(self.content().text());
        if let Some(reply) = self.message.reply().filter(|_| !self.is_host_edited()) {
            reply.calls.iter().for_each(|call| each_string(&call.arguments, visit));
        }
    }

    pub(crate) fn names_without_reasoning(&self) -> Box<[Key]> {
        let mut keys = Vec::new();
        self.each_text_but_reasoning(&mut |text| keys.extend(names(text).map(key)));
        distinct(keys)
    }

    fn measure(&mut self) {
        let mut keys = Vec::new();
        self.each_text(&mut |text| keys.extend(names(text).map(key)));
        self.names = distinct(keys);
        self.defined_names.take();
        self.bulk = match &self.host_edit {
            HostEdit::None => Bulk::of(&self.message),
            _ => Bulk::of_content(&self.message.role, self.content(), 0),
        };
        self.text_tokens = self.bulk.text();
    }
}

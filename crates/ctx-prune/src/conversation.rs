//! One branch of a conversation: every message, and which of them the next request carries.

use std::collections::VecDeque;

use ctx_core::{Digest, Ref};
use foldhash::HashMap;

use crate::action::Action;
use crate::message::{each_string, tokens};
use crate::names::{self, Key};
use crate::{Call, Content, Message, Position, Role, Step};

/// A branch. Nothing is ever taken out of it: compactions and edits only change its window.
#[derive(Debug, Default)]
pub struct Conversation {
    cwd: String,
    items: Vec<Item>,
    window: Vec<Position>,
    /// The latest compaction's summary, which heads the window, and the first message it kept.
    summary: Option<Position>,
    kept_from: Position,
    by_ref: HashMap<Ref, Position>,
    /// The latest reply's calls that have no result yet, by id.
    unanswered: HashMap<String, VecDeque<usize>>,
    last_reply: Option<Position>,
    replies: u32,
}

/// A message, and what was worked out from it once.
#[derive(Debug)]
pub(crate) struct Item {
    pub(crate) message: Message,
    host_edit: HostEdit,
    /// The number of replies up to and including this message.
    pub(crate) turn: u32,
    /// The size of the text that it sends when nothing is pruned.
    pub(crate) text_tokens: u64,
    pub(crate) names: Box<[Key]>,
    pub(crate) answer: Option<Box<Answer>>,
}

#[derive(Debug)]
enum HostEdit {
    None,
    Replaced(Content),
    Removed,
}

/// What is known of a tool result.
#[derive(Debug)]
pub(crate) struct Answer {
    pub(crate) reference: Ref,
    /// The reply that asked for it and the index of the call, unless the host lost those.
    pub(crate) call: Option<(Position, usize)>,
    pub(crate) action: Action,
}

impl Item {
    pub(crate) fn is_host_edited(&self) -> bool {
        !matches!(self.host_edit, HostEdit::None)
    }

    pub(crate) fn is_recall(&self) -> bool {
        self.answer.as_ref().is_some_and(|answer| answer.action.recall)
    }

    /// What the host would send.
    pub(crate) fn content(&self) -> &Content {
        match &self.host_edit {
            HostEdit::Replaced(content) => content,
            _ => &self.message.content,
        }
    }

    /// Visits all of its text, reasoning and tool arguments included.
    pub(crate) fn each_text<'a>(&'a self, visit: &mut impl FnMut(&'a str)) {
        visit(&self.content().text);
        if let Some(reply) = self.message.reply().filter(|_| !self.is_host_edited()) {
            reply.reasoning.iter().for_each(|text| visit(text));
            reply.calls.iter().for_each(|call| each_string(&call.arguments, visit));
        }
    }

    pub(crate) fn tokens(&self) -> u64 {
        self.text_tokens + self.content().image_tokens()
    }

    fn measure(&mut self) {
        let (mut bytes, mut keys) = (0, Vec::new());
        self.each_text(&mut |text| {
            bytes += text.len();
            keys.extend(names::names(text).map(names::key));
        });
        self.text_tokens = tokens(bytes);
        self.names = names::distinct(keys);
    }
}

/// The digest that ties an omission to a result's text.
pub(crate) fn digest(text: &str) -> Digest {
    Digest::of_bytes("tool-result", text.as_bytes())
}

impl Conversation {
    pub(crate) fn new(cwd: &str) -> Self {
        Self { cwd: cwd.into(), ..Self::default() }
    }

    /// The conversation after `steps`, for when no plans are wanted.
    pub fn from_steps(cwd: &str, steps: impl IntoIterator<Item = Step>) -> Self {
        let mut conversation = Self::new(cwd);
        for step in steps {
            match step {
                Step::Message(message) => drop(conversation.push(message)),
                Step::Compaction { summary, keep_from } => conversation.compact(summary, keep_from),
                Step::HostEdit { target, content } => drop(conversation.edit(target, content)),
                Step::Touch { .. } | Step::Ledger(_) => {}
            }
        }
        conversation
    }

    /// The folder that relative paths start from.
    pub fn cwd(&self) -> &str {
        &self.cwd
    }

    /// The messages that the next request carries, in order.
    pub fn window(&self) -> &[Position] {
        &self.window
    }

    /// The message at `position`, as it was first given.
    ///
    /// # Panics
    /// If this conversation never gave out that position.
    pub fn message(&self, position: Position) -> &Message {
        &self.items[position].message
    }

    /// What the host would send for the message at `position`, after its own edits.
    ///
    /// # Panics
    /// If this conversation never gave out that position.
    pub fn content(&self, position: Position) -> &Content {
        self.items[position].content()
    }

    /// The user's messages, newest first, also from before a compaction.
    pub fn prompts(&self) -> impl Iterator<Item = Position> {
        let is_prompt = |item: &Item| {
            matches!(item.message.role, Role::User) && !matches!(item.host_edit, HostEdit::Removed)
        };
        (0..self.items.len()).rev().filter(move |&at| is_prompt(&self.items[at]))
    }

    /// The result that `reference` names, anywhere on the branch.
    pub fn find(&self, reference: Ref) -> Option<Position> {
        self.by_ref.get(&reference).copied()
    }

    /// The ref of the message at `position`, if it is a tool result.
    pub fn reference(&self, position: Position) -> Option<Ref> {
        Some(self.items.get(position)?.answer.as_ref()?.reference)
    }

    /// The call that the result at `position` answers.
    pub fn call(&self, position: Position) -> Option<&Call> {
        let (reply, index) = self.items.get(position)?.answer.as_ref()?.call?;
        self.items[reply].message.reply()?.calls.get(index)
    }

    /// Whether the next request carries the message at `position`.
    pub fn is_sent(&self, position: Position) -> bool {
        self.locate(position).is_ok()
    }

    /// Searches the window, which is in branch order after its summary.
    fn locate(&self, position: Position) -> Result<usize, usize> {
        let order = |&position: &Position| (Some(position) != self.summary, position);
        self.window.binary_search_by_key(&order(&position), order)
    }

    pub(crate) fn items(&self) -> &[Item] {
        &self.items
    }

    /// The number of replies so far.
    pub(crate) fn turn(&self) -> u32 {
        self.replies
    }

    pub(crate) fn push(&mut self, message: Message) -> Position {
        let position = self.items.len();
        if let Some(reply) = message.reply() {
            self.replies += 1;
            self.last_reply = Some(position);
            self.unanswered.clear();
            for (index, call) in reply.calls.iter().enumerate() {
                self.unanswered.entry(call.id.clone()).or_default().push_back(index);
            }
        }
        let answer = message.result().map(|result| self.answer(&result.call_id, message.at));
        let mut item = Item {
            message,
            host_edit: HostEdit::None,
            turn: self.replies,
            text_tokens: 0,
            names: Box::default(),
            answer: answer.map(Box::new),
        };
        item.measure();
        self.items.push(item);
        self.window.push(position);
        position
    }

    /// Pairs the next message with its call and gives it a ref.
    fn answer(&mut self, call_id: &str, at: i64) -> Answer {
        let index = self.unanswered.get_mut(call_id).and_then(VecDeque::pop_front);
        let call = self.last_reply.zip(index);
        let action = call.and_then(|(reply, index)| {
            Some(Action::of(&self.items[reply].message.reply()?.calls[index], &self.cwd))
        });
        // The call's id and the time outlast forks and the host's own migrations. The position
        // settles the rare tie, and cannot tie again.
        let position = self.items.len();
        let mut identity = format!("{call_id} {at}");
        while self.by_ref.contains_key(&Ref::derive(identity.as_bytes())) {
            identity = format!("{identity} {position}");
        }
        let reference = Ref::derive(identity.as_bytes());
        self.by_ref.insert(reference, position);
        Answer { reference, call, action: action.unwrap_or_default() }
    }

    pub(crate) fn compact(&mut self, summary: String, keep_from: Option<Position>) {
        let summary = self.push(Message::new(Role::Summary, summary));
        // A summary is only ever sent as the head of its own window.
        let is_kept = |item: &Item| {
            !matches!(item.message.role, Role::System | Role::Summary)
                && !matches!(item.host_edit, HostEdit::Removed)
        };
        self.summary = Some(summary);
        self.kept_from = keep_from.unwrap_or(summary);
        let kept = (self.kept_from..summary).filter(|&p| is_kept(&self.items[p]));
        self.window = std::iter::once(summary).chain(kept).collect();
    }

    /// Applies a host's edit, and says whether the next request changes with it.
    pub(crate) fn edit(&mut self, target: Position, content: Option<Content>) -> bool {
        let Some(item) = self.items.get_mut(target) else { return false };
        let was_removed = matches!(item.host_edit, HostEdit::Removed);
        let removes = content.is_none();
        let is_same = |new: &Content| item.message.reply().is_none() && new == item.content();
        if !was_removed && content.as_ref().is_some_and(is_same) {
            return false;
        }
        item.host_edit = content.map_or(HostEdit::Removed, HostEdit::Replaced);
        item.measure();
        match self.locate(target) {
            Ok(index) if removes => drop(self.window.remove(index)),
            Ok(_) => {}
            Err(index) if was_removed && !removes && target >= self.kept_from => {
                self.window.insert(index, target);
            }
            Err(_) => return false,
        }
        true
    }
}

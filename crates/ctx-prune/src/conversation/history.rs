//! One branch of a conversation: every message, and which of them the next request carries.

use std::collections::VecDeque;

use ctx_core::Ref;
use foldhash::HashMap;

use super::action::Action;
use super::content::Content;
use super::item::{Item, ResultInfo};
use super::message::{Call, Message, Position, Role, ToolResult};
use super::names::{Key, key};
use super::task::TaskSources;
use crate::config::Profile;

/// A branch. Nothing is ever taken out of it: compactions and edits only change its window.
#[derive(Debug, Default)]
pub struct Conversation {
    cwd: String,
    /// The folder that the conversation's first call ran in, if the host said so.
    first_folder: Option<String>,
    profile: Profile,
    task: TaskSources,
    items: Vec<Item>,
    window: Vec<Position>,
    /// The latest compaction's summary, which heads the window, and the first message it kept.
    summary: Option<Position>,
    kept_from: Position,
    by_ref: HashMap<Ref, Position>,
    /// A reply that is named by its call is also found by the ref that its id gives.
    by_id: HashMap<Ref, Position>,
    /// The latest reply's calls that have no result yet, keyed by call id.
    unanswered: HashMap<String, VecDeque<usize>>,
    last_reply: Option<Position>,
    /// For each call's id, the latest reply that has it.
    callers: HashMap<Key, Position>,
    replies: u32,
}

impl Conversation {
    pub(crate) fn new(cwd: &str, profile: Profile) -> Self {
        Self { cwd: cwd.into(), profile, ..Self::default() }
    }

    /// What is known of the host.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The folder that relative paths start from.
    pub fn cwd(&self) -> &str {
        &self.cwd
    }

    /// The folder that the conversation began in. Recaps give paths from there.
    pub(crate) fn root(&self) -> &str {
        self.first_folder.as_deref().unwrap_or(&self.cwd)
    }

    /// The folder that the calls of the reply at `position` start in.
    pub(crate) fn folder_at(&self, position: Position) -> &str {
        let own = self.message(position).reply().and_then(|reply| reply.folder.as_deref());
        own.unwrap_or(&self.cwd)
    }

    /// The folder in which the call started whose result is at `position`.
    pub(crate) fn folder_of_call(&self, position: Position) -> &str {
        let call = self.items[position].result.as_ref().and_then(|info| info.call);
        call.map_or(&self.cwd, |(reply, _)| self.folder_at(reply))
    }

    /// The messages that the next request carries, in order.
    pub fn window(&self) -> &[Position] {
        &self.window
    }

    /// The end of the window, from the message at `first` on. From 0 that is all of it.
    pub(crate) fn window_from(&self, first: Position) -> &[Position] {
        let (Ok(index) | Err(index)) = self.locate(first);
        &self.window[if first == 0 { 0 } else { index }..]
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
        let is_prompt = |item: &Item| matches!(item.message.role, Role::User) && !item.is_removed();
        (0..self.items.len()).rev().filter(move |&at| is_prompt(&self.items[at]))
    }

    /// Whether the host has replaced or left out the message at `position`.
    ///
    /// # Panics
    /// If this conversation never gave out that position.
    pub fn is_host_edited(&self, position: Position) -> bool {
        self.items[position].is_host_edited()
    }

    /// The message that `reference` names, anywhere on the branch.
    pub fn find(&self, reference: Ref) -> Option<Position> {
        self.by_ref.get(&reference).or(self.by_id.get(&reference)).copied()
    }

    /// The ref of the message at `position`. The same steps always give the same refs.
    ///
    /// The ref is derived from the [`Message::id`]. Without one, a result goes by its call's id and
    /// any time that it has, and another message by the ref of the one before it.
    ///
    /// # Panics
    /// If this conversation never gave out that position.
    pub fn reference(&self, position: Position) -> Ref {
        self.items[position].reference
    }

    /// The call that the result at `position` answers.
    pub fn call(&self, position: Position) -> Option<&Call> {
        let (reply, index) = self.items.get(position)?.result.as_ref()?.call?;
        self.items[reply].message.reply()?.calls.get(index)
    }

    /// Whether the next request carries the message at `position`.
    pub fn is_sent(&self, position: Position) -> bool {
        self.locate(position).is_ok()
    }

    /// Finds the index of `position` in the window, or else the index at which it would be
    /// inserted. The window is in branch order, except that its summary comes first.
    fn locate(&self, position: Position) -> Result<usize, usize> {
        // A cut looks up every message. Usually the host has removed no later one, so the index can
        // be counted back from the end without a search.
        let guess = self.window.len().saturating_add(position).checked_sub(self.items.len());
        if let Some(index) = guess.filter(|&index| self.window.get(index) == Some(&position)) {
            return Ok(index);
        }
        let order = |&position: &Position| (Some(position) != self.summary, position);
        self.window.binary_search_by_key(&order(&position), order)
    }

    pub(crate) fn items(&self) -> &[Item] {
        &self.items
    }

    /// The number of replies so far.
    pub(crate) fn round(&self) -> u32 {
        self.replies
    }

    pub(crate) fn push(&mut self, message: Message) -> Position {
        let position = self.items.len();
        if let Some(reply) = message.reply() {
            self.replies += 1;
            self.first_folder = self.first_folder.take().or_else(|| reply.folder.clone());
            self.last_reply = Some(position);
            self.unanswered.clear();
            if let Some(id) = message.id.as_ref().filter(|_| reply.is_named_by_call) {
                self.by_id.entry(Ref::derive_for_message(id.as_bytes())).or_insert(position);
            }
            for (index, call) in reply.calls.iter().enumerate() {
                self.callers.insert(key(&call.id), position);
                self.unanswered.entry(call.id.clone()).or_default().push_back(index);
            }
        }
        let reference = self.new_reference(&message);
        let result = message.result().map(|result| self.pair_with_call(result, &message.content));
        if matches!(message.role, Role::User) {
            self.task.note_prompt(message.content.text());
        }
        self.by_ref.insert(reference, position);
        self.items.push(Item::new(message, reference, self.replies, result));
        self.window.push(position);
        position
    }

    fn pair_with_call(&mut self, result: &ToolResult, content: &Content) -> ResultInfo {
        let index = self.unanswered.get_mut(&result.call_id).and_then(VecDeque::pop_front);
        let place = self.last_reply.zip(index);
        let Some((reply, call)) = place
            .and_then(|(at, index)| Some((at, self.items[at].message.reply()?.calls.get(index)?)))
        else {
            if let Some(&caller) = self.callers.get(&key(&result.call_id)) {
                self.items[caller].has_late_result = true;
            }
            return ResultInfo::default();
        };
        let action = Action::of(call, self.folder_at(reply), &self.profile);
        let states_task = self.task.is_stated_by(call, &action, content, result.is_error);
        ResultInfo { call: place, reply_tokens: self.items[reply].bulk.work, action, states_task }
    }

    /// Derives a ref that no earlier message has. Stored ledgers name results by these refs, so the
    /// derivation for a result must never change.
    fn new_reference(&self, message: &Message) -> Ref {
        let derive = if message.result().is_some() { Ref::derive } else { Ref::derive_for_message };
        let named_by_call = message.reply().filter(|reply| reply.is_named_by_call);
        let first_call = named_by_call.and_then(|reply| reply.calls.first()).map(|call| &call.id);
        let mut identity = match (first_call.or(message.id.as_ref()), message.result()) {
            (Some(id), _) => id.clone(),
            (None, Some(result)) => format!("{} {}", result.call_id, message.at),
            (None, None) => {
                self.items.last().map(|previous| previous.reference.to_string()).unwrap_or_default()
            }
        };
        // Refs are short and some providers reuse call ids. The position settles a tie.
        while self.by_ref.contains_key(&derive(identity.as_bytes())) {
            identity = format!("{identity} {}", self.items.len());
        }
        derive(identity.as_bytes())
    }

    pub(crate) fn compact(&mut self, summary: String, keep_from: Option<Position>) {
        let summary = self.push(Message::new(Role::Summary, summary));
        // A summary is only ever sent as the head of its own window.
        let is_kept = |item: &Item| {
            !matches!(item.message.role, Role::System | Role::Summary) && !item.is_removed()
        };
        self.summary = Some(summary);
        self.kept_from = keep_from.unwrap_or(summary);
        let kept = (self.kept_from..summary).filter(|&p| is_kept(&self.items[p]));
        self.window = std::iter::once(summary).chain(kept).collect();
    }

    /// Applies a host's edit, and says whether the next request changes with it.
    pub(crate) fn edit(&mut self, target: Position, content: Option<Content>) -> bool {
        let Some(item) = self.items.get_mut(target) else { return false };
        let was_removed = item.is_removed();
        let removes = content.is_none();
        let old = item.content();
        let is_same = |new: &Content| {
            item.message.reply().is_none()
                && (new.text(), new.attachments()) == (old.text(), old.attachments())
        };
        if !was_removed && content.as_ref().is_some_and(is_same) {
            return false;
        }
        item.edit(content);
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

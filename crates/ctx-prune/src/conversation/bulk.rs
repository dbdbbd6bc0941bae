//! The size of some messages, split by the kind of their text.

use std::ops::{Add, AddAssign, Sub, SubAssign};

use super::content::{Content, tokens};
use super::message::{Message, Role, each_string};

/// Sizes in tokens, at four bytes a token. A `Scale` converts them to a provider's counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bulk {
    pub(crate) system: u64,
    /// What the host adds, its summaries included.
    pub(crate) host: u64,
    /// What the user and the model say to each other.
    pub(crate) talk: u64,
    pub(crate) results: u64,
    pub(crate) calls: u64,
    pub(crate) reasoning: u64,
    /// Images, and other blocks that are not text.
    pub(crate) attachments: u64,
    /// `written` is all the text of the replies, and `output` is what the provider reported for
    /// them. The difference is reasoning that the provider keeps hidden.
    pub(crate) written: u64,
    pub(crate) output: u64,
    /// The tokens that count towards the recent tail. Hidden reasoning counts. The host's notes do
    /// not, so that they cannot push real work out of the tail.
    pub(crate) work: u64,
}

impl Bulk {
    pub(crate) fn of(message: &Message) -> Self {
        let Some(reply) = message.reply() else {
            return Self::of_content(&message.role, &message.content, 0);
        };
        let mut bytes = 0;
        for call in &reply.calls {
            each_string(&call.arguments, &mut |text| bytes += text.len());
        }
        let text = Self::of_content(&message.role, &message.content, bytes);
        let output = reply.usage.output;
        Self { output, work: text.work.max(output), ..text }
    }

    pub(super) fn of_content(role: &Role, content: &Content, call_bytes: usize) -> Self {
        let text = content.text().len();
        let reasoning = content.reasoning().map_or(0, str::len);
        let all = tokens(text + reasoning + call_bytes);
        let empty = Self { attachments: content.attachment_tokens(), ..Self::default() };
        match role {
            Role::System => Self { system: all, ..empty },
            Role::Host | Role::Summary => Self { host: all, ..empty },
            Role::User => Self { talk: all, work: all, ..empty },
            Role::Result(_) => Self { results: all, work: all, ..empty },
            Role::Reply(_) => {
                let calls = tokens(call_bytes);
                let reasoning = tokens(reasoning);
                Self {
                    talk: all - calls - reasoning,
                    calls,
                    reasoning,
                    written: all,
                    work: all,
                    ..empty
                }
            }
        }
    }

    pub(crate) fn text(self) -> u64 {
        self.system + self.host + self.talk + self.results + self.calls + self.reasoning
    }

    pub(crate) fn with_attachments(self) -> u64 {
        self.text() + self.attachments
    }

    /// What goes when a reply is sent without its reasoning.
    pub(crate) fn of_reasoning(self) -> Self {
        let Self { reasoning, written, output, .. } = self;
        Self { reasoning, written, output, ..Self::default() }
    }

    fn zip(self, other: Self, join: fn(u64, u64) -> u64) -> Self {
        Self {
            system: join(self.system, other.system),
            host: join(self.host, other.host),
            talk: join(self.talk, other.talk),
            results: join(self.results, other.results),
            calls: join(self.calls, other.calls),
            reasoning: join(self.reasoning, other.reasoning),
            attachments: join(self.attachments, other.attachments),
            written: join(self.written, other.written),
            output: join(self.output, other.output),
            work: join(self.work, other.work),
        }
    }
}

impl Add for Bulk {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, u64::saturating_add)
    }
}

impl Sub for Bulk {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, u64::saturating_sub)
    }
}

/// What some edits take out of a request, and the tokens of text that they put in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Change {
    pub(crate) removed: Bulk,
    pub(crate) added: u64,
}

impl Change {
    /// The change when a result of `before` tokens is replaced by `after` tokens.
    pub(crate) fn of_result(before: u64, after: u64) -> Self {
        Self { removed: Bulk { results: before, ..Bulk::default() }, added: after }
    }
}

impl AddAssign for Change {
    fn add_assign(&mut self, other: Self) {
        *self = Self { removed: self.removed + other.removed, added: self.added + other.added };
    }
}

impl SubAssign for Change {
    fn sub_assign(&mut self, other: Self) {
        *self = Self { removed: self.removed - other.removed, added: self.added - other.added };
    }
}

impl std::iter::Sum for Change {
    fn sum<I: Iterator<Item = Self>>(changes: I) -> Self {
        let mut total = Self::default();
        changes.for_each(|change| total += change);
        total
    }
}

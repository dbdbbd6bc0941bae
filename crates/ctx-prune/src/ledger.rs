//! The record of decisions. It holds each stub's text, so that the same events give the same
//! bytes under any later version of the rules.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use ctx_core::{Format, Omission, Reducer, Ref};
use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Conversation, Position, Scored, action};

/// One decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    /// From the next request on, these results are sent as stubs.
    Cut(Cut),
    /// From the next request on, these results are sent whole again.
    Release {
        /// The results.
        refs: Vec<Ref>,
        /// The person asked for it, so they are not cut again straight away.
        #[serde(default)]
        asked: bool,
    },
    /// A provider rejected a request for its edits to history. They are taken back, and nothing
    /// more is cut for its model.
    Reject {
        /// The model.
        model: String,
        /// The results that were whole when it last answered.
        release: Vec<Ref>,
        /// The stubs that have changed since, as they were then.
        restore: Vec<Stub>,
    },
    /// The reasoning in the replies so far is no longer sent. It is bound to a history that had
    /// to change, and would have every request rejected.
    DropReasoning,
    /// Models that were rejected may be cut for again.
    Forgive,
    /// A classifier was asked which results are still needed.
    Scored(Scored),
    /// This is kept whole. Whatever of it is omitted already is released by an event of its own.
    Pin {
        /// What to keep.
        pin: Pin,
    },
    /// This may be cut again.
    Unpin {
        /// What was kept.
        pin: Pin,
    },
}

impl Event {
    /// The stubs that it puts in force.
    pub fn stubs(&self) -> &[Stub] {
        match self {
            Self::Cut(Cut { stubs, .. }) | Self::Reject { restore: stubs, .. } => stubs,
            _ => &[],
        }
    }

    /// The results that it makes whole.
    pub fn released(&self) -> &[Ref] {
        match self {
            Self::Release { refs, .. } | Self::Reject { release: refs, .. } => refs,
            _ => &[],
        }
    }

    /// Every result that it changes.
    pub fn refs(&self) -> impl Iterator<Item = Ref> {
        self.stubs()
            .iter()
            .map(|stub| stub.omission.reference)
            .chain(self.released().iter().copied())
    }
}

impl Format for Event {
    const NAME: &'static str = "ledger entry";
    const VERSION: u64 = 1;
}

/// One batch of edits to history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cut {
    /// Why it was made now.
    pub trigger: Trigger,
    /// The prompt size at which the host would compact, if that was known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limit: Option<u64>,
    /// The new stubs, oldest result first. One may replace an earlier stub.
    pub stubs: Vec<Stub>,
}

/// Why a cut was made when it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Trigger {
    /// The cache had expired, or the model had none yet.
    ColdCache,
    /// History had just been changed, so the cache was lost already.
    HistoryChanged,
    /// The saving repays the rewrite.
    Payback,
    /// The window was about to fill.
    Window,
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ColdCache => "the cache was cold",
            Self::HistoryChanged => "history had just been compacted or edited",
            Self::Payback => "the saving repays the rewrite",
            Self::Window => "the window was about to fill",
        })
    }
}

/// What is sent in place of one result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stub {
    /// What was left out.
    #[serde(flatten)]
    pub omission: Omission,
    /// How much of it is left.
    pub form: Form,
    /// The exact text.
    pub text: String,
}

impl Stub {
    /// Why its result went, in a word for people. They read "stale" as "the file has changed".
    pub fn why(&self) -> String {
        match self.omission.reason {
            ctx_core::Reason::Stale => "old".into(),
            other => other.to_string(),
        }
    }
}

/// How much of a result its stub keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    /// Its first and last lines, as well as what a summary keeps.
    Excerpt,
    /// An outline or its key lines, and the names that are nowhere else.
    Summary,
}

/// Something that the person wants kept whole.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Pin {
    /// One result.
    Ref(Ref),
    /// Every read of this resolved path, or of the files under it.
    Path(String),
}

impl Pin {
    /// A pin for a ref of `conversation`, or else for a path as a person types it.
    pub fn parse(text: &str, conversation: &Conversation) -> Self {
        let path = |text| Self::Path(action::resolve(conversation.cwd(), text));
        match text.parse().ok().filter(|&reference| conversation.find(reference).is_some()) {
            Some(reference) => Self::Ref(reference),
            // People mark a path with an `@`, and a few paths really start with one.
            None if path(text).results(conversation).is_empty() => {
                path(text.trim().trim_start_matches('@'))
            }
            None => path(text),
        }
    }

    /// The results of `conversation` that this pin holds.
    pub fn results(&self, conversation: &Conversation) -> Vec<Position> {
        let answers = conversation.items().iter().map(|item| item.answer.as_ref()).enumerate();
        let held =
            answers.filter(|(_, a)| a.is_some_and(|a| self.holds(a.reference, a.action.reads())));
        held.map(|(position, _)| position).collect()
    }

    /// Whether this pin holds a result that has `reference` and shows the files `reads`.
    pub(crate) fn holds<'a>(
        &self,
        reference: Ref,
        mut reads: impl Iterator<Item = &'a str>,
    ) -> bool {
        match self {
            Self::Ref(pinned) => *pinned == reference,
            Self::Path(pinned) => reads.any(|path| {
                let rest = path.strip_prefix(pinned.trim_end_matches('/'));
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            }),
        }
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ref(reference) => reference.fmt(f),
            Self::Path(path) => path.fmt(f),
        }
    }
}

/// The decisions in force.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    stubs: HashMap<Ref, Arc<Stub>>,
    pins: BTreeSet<Pin>,
    rejected: BTreeSet<String>,
}

impl Ledger {
    /// The stub recorded for a result. It applies only while the result's digest matches.
    pub fn stub(&self, reference: Ref) -> Option<&Stub> {
        self.shared(reference).map(Arc::as_ref)
    }

    pub(crate) fn shared(&self, reference: Ref) -> Option<&Arc<Stub>> {
        self.stubs.get(&reference)
    }

    /// The models whose providers have rejected a cut.
    pub fn rejected(&self) -> &BTreeSet<String> {
        &self.rejected
    }

    /// What is pinned.
    pub fn pins(&self) -> &BTreeSet<Pin> {
        &self.pins
    }
}

impl Reducer for Ledger {
    type Event = Event;

    fn apply(&mut self, event: &Event) {
        for reference in event.released() {
            self.stubs.remove(reference);
        }
        let stubs = event.stubs().iter();
        self.stubs.extend(stubs.map(|stub| (stub.omission.reference, Arc::new(stub.clone()))));
        match event {
            Event::Cut(_) | Event::Release { .. } | Event::DropReasoning | Event::Scored(_) => {}
            Event::Reject { model, .. } => drop(self.rejected.insert(model.clone())),
            Event::Forgive => self.rejected.clear(),
            Event::Pin { pin } => drop(self.pins.insert(pin.clone())),
            Event::Unpin { pin } => drop(self.pins.remove(pin)),
        }
    }
}

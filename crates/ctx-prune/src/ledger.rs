//! The record of decisions. It holds each stub's text, so that the same events give the same
//! bytes under any later version of the rules.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use ctx_core::{Format, Omission, Reducer, Ref};
use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    },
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

impl Format for Event {
    const NAME: &'static str = "ledger entry";
    const VERSION: u64 = 1;
}

/// One batch of edits to history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cut {
    /// Why it was made now.
    pub trigger: Trigger,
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
}

impl Ledger {
    /// The stub recorded for a result. It applies only while the result's digest matches.
    pub fn stub(&self, reference: Ref) -> Option<&Stub> {
        self.shared(reference).map(Arc::as_ref)
    }

    pub(crate) fn shared(&self, reference: Ref) -> Option<&Arc<Stub>> {
        self.stubs.get(&reference)
    }

    /// What is pinned.
    pub fn pins(&self) -> &BTreeSet<Pin> {
        &self.pins
    }
}

impl Reducer for Ledger {
    type Event = Event;

    fn apply(&mut self, event: &Event) {
        match event {
            Event::Cut(cut) => {
                self.stubs
                    .extend(cut.stubs.iter().map(|s| (s.omission.reference, Arc::new(s.clone()))));
            }
            Event::Release { refs } => {
                for reference in refs {
                    self.stubs.remove(reference);
                }
            }
            Event::Pin { pin } => drop(self.pins.insert(pin.clone())),
            Event::Unpin { pin } => drop(self.pins.remove(pin)),
        }
    }
}

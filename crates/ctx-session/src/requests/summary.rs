//! One request log's figures, added up by conversation and hour.

use std::collections::{BTreeMap, VecDeque};

use derive_more::AddAssign;
use serde::{Deserialize, Serialize};

use super::event::{FigureChange, RequestEnd, RequestEvent, RunningTotals, SentRequest};
use crate::obstacle::Obstacle;

/// An hour in milliseconds.
const HOUR: i64 = 3_600_000;
/// The most requests whose end is awaited. Beyond that, the oldest is forgotten.
const MOST_OPEN: usize = 1_000;

/// What some requests have used.
#[derive(Clone, Debug, Default, PartialEq, Eq, AddAssign, Serialize, Deserialize)]
pub struct UsageTotals {
    /// The number of requests.
    pub requests: u64,
    /// Prompt tokens, as the provider reported them.
    pub prompt: u64,
    /// The prompt tokens that were read from the cache.
    pub cached: u64,
    /// Output tokens.
    pub output: u64,
    /// How many values were masked for the first time in their conversation.
    pub masked: u64,
    /// How many requests a subscription paid for.
    pub on_subscription: u64,
    /// The requests that got no cut, counted by reason.
    pub obstacles: Obstacles,
    /// What the requests added to their conversations' modelled figures.
    pub added: FigureChange,
}

/// How many requests met each obstacle.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Obstacles(pub BTreeMap<Obstacle, u64>);

impl std::ops::AddAssign for Obstacles {
    fn add_assign(&mut self, other: Self) {
        for (obstacle, count) in other.0 {
            *self.0.entry(obstacle).or_default() += count;
        }
    }
}

/// One conversation's requests in one log.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ConversationUse {
    /// The host's id for the conversation.
    pub id: String,
    /// The conversation's figures at its latest request.
    pub latest: RunningTotals,
    /// The usage in each hour, keyed by the hour's start in Unix milliseconds.
    pub hours: BTreeMap<i64, UsageTotals>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Summary {
    pub(super) conversations: BTreeMap<String, ConversationUse>,
    open: VecDeque<OpenRequest>,
}

/// A request whose end is not in the log yet.
#[derive(Serialize, Deserialize)]
struct OpenRequest {
    number: u64,
    conversation: String,
    hour: i64,
}

impl Summary {
    /// Takes in the log's next line, which has this `number`.
    pub(super) fn add(&mut self, number: u64, event: RequestEvent) {
        match event {
            // A classifier's call has no figures.
            RequestEvent::Sent(SentRequest { at, session, so_far: Some(so_far), .. }) => {
                let hour = start_of_hour(at);
                let conversation = self.conversations.entry(session.clone()).or_default();
                conversation.add_request(&session, hour, *so_far);
                self.open.push_front(OpenRequest { number, conversation: session, hour });
                self.open.truncate(MOST_OPEN);
            }
            RequestEvent::Answered { request, answered } => {
                let found = self.open.iter().position(|open| open.number == request);
                if let Some(open) = found.and_then(|index| self.open.remove(index)) {
                    let conversation = self.conversations.entry(open.conversation).or_default();
                    conversation.add_end(open.hour, &answered);
                }
            }
            RequestEvent::Sent(_) | RequestEvent::Gap(_) => {}
        }
    }
}

impl ConversationUse {
    fn add_request(&mut self, id: &str, hour: i64, now: RunningTotals) {
        let is_first = self.hours.is_empty();
        let used = self.hours.entry(hour).or_default();
        used.requests += 1;
        used.on_subscription += u64::from(now.on_subscription);
        used.obstacles +=
            Obstacles(now.obstacle.map(|obstacle| (obstacle, 1)).into_iter().collect());
        used.masked += now.masked.saturating_sub(self.latest.masked);
        if !(is_first || now.is_itemized) {
            used.added += growth(&self.latest, &now);
        }
        id.clone_into(&mut self.id);
        self.latest = RunningTotals { masked: now.masked.max(self.latest.masked), ..now };
    }

    fn add_end(&mut self, hour: i64, end: &RequestEnd) {
        let &RequestEnd { prompt, cached, output, added, .. } = end;
        let added = added.unwrap_or_default();
        *self.hours.entry(hour).or_default() +=
            UsageTotals { prompt, cached, output, added, ..UsageTotals::default() };
    }
}

/// The start of the hour that contains the time `at`. Both times are in Unix milliseconds.
pub(super) fn start_of_hour(at: i64) -> i64 {
    at.saturating_sub(at.rem_euclid(HOUR))
}

fn growth(before: &RunningTotals, now: &RunningTotals) -> FigureChange {
    // After a rewind the figures are those of an earlier point, and count from there.
    if now.unpruned_bill < before.unpruned_bill {
        return FigureChange::default();
    }
    let more = |figure: fn(&RunningTotals) -> u64| {
        figure(now).saturating_sub(figure(before)).cast_signed()
    };
    FigureChange {
        bill: more(|so_far| so_far.bill),
        unpruned_bill: more(|so_far| so_far.unpruned_bill),
        cuts: more(|so_far| so_far.cuts),
        recalls: more(|so_far| so_far.recalls),
        ..FigureChange::default()
    }
}

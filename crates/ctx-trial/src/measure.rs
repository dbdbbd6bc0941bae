//! What one run used, from the request log and the conversations in its own home.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use ctx_gateway::Conversation;
use ctx_home::Home;
use ctx_logs::Log;
use ctx_prune::{ListPrices, Message, Step, Usage, files_shown, only_looks};
use ctx_session::requests::{self, RequestEnd, RequestEvent};
use ctx_store::{Place, Store};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One run of one task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    /// Whether the task's check passed.
    pub is_solved: bool,
    /// The provider's counts at list prices, as if the cache had been empty at the start.
    pub dollars: f64,
    /// Some model has no list price, and got the user's own, its agent's or a usual one.
    pub is_price_assumed: bool,
    /// How many requests were answered, with those of subagents and for summaries.
    pub requests: u64,
    /// The tokens that the provider counted.
    pub usage: Usage,
    /// The number of requests at which ctx changed history.
    pub cuts: u64,
    /// The number of calls of the recall tool.
    pub recalls: u64,
    /// How many calls only looked at a file that an earlier call had looked at.
    pub rereads: u64,
    /// How many requests read much less from the cache than ctx had predicted.
    pub short_reads: u64,
    /// The model of the run's first request.
    pub model: String,
    /// The agent was stopped at the time limit.
    pub was_late: bool,
}

impl Run {
    pub(crate) fn in_home(home: &Home) -> Self {
        let rereads = recordings(home).iter().map(rereads_in).sum();
        Self { rereads, ..Self::of_requests(home) }
    }

    fn of_requests(home: &Home) -> Self {
        let mut run = Self::default();
        for Answered { model, is_from_agent, end } in ends(home) {
            let usage = Usage { prompt: end.prompt, cached: end.cached, output: end.output };
            let added = end.added.unwrap_or_default();
            let prices = ListPrices::of(&model);
            // A classifier on the user's own machine has no price.
            if end.prompt == 0 || (!is_from_agent && prices.is_assumed()) {
                continue;
            }
            let listed =
                |usage: Usage| prices.charge(usage, usage.prompt.saturating_sub(usage.cached), 0);
            // The log has ctx's own price for a request of the conversation. A request for a
            // summary or a title has none, and gets the list price.
            run.dollars += end.added.map_or_else(|| listed(usage), |added| added.bill as f64 / 1e6);
            if !is_from_agent {
                continue;
            }
            run.is_price_assumed |= prices.is_assumed();
            if run.model.is_empty() && end.added.is_some() {
                // The other arm may have left the system prompt and the tools in the cache.
                run.dollars += listed(Usage { cached: 0, ..usage }) - listed(usage);
                run.model = model;
            }
            run.requests += 1;
            run.add_usage(usage);
            run.cuts += added.cuts.max(0).cast_unsigned();
            run.recalls += added.recalls.max(0).cast_unsigned();
            run.short_reads += added.short_reads.max(0).cast_unsigned();
        }
        run
    }

    fn add_usage(&mut self, more: Usage) {
        self.usage.prompt += more.prompt;
        self.usage.cached += more.cached;
        self.usage.output += more.output;
    }
}

/// The dollars that the requests in `home` have cost so far.
pub(crate) fn spent(home: &Home) -> f64 {
    Run::of_requests(home).dollars
}

/// Whether the latest request in `home` ended with no usage, as one that its provider refused does.
pub(crate) fn has_ended_in_error(home: &Home) -> bool {
    ends(home).last().is_none_or(|answered| answered.end.prompt == 0)
}

/// One request that has ended.
struct Answered {
    model: String,
    /// The agent made the request, and not ctx's classifier.
    is_from_agent: bool,
    end: RequestEnd,
}

fn ends(home: &Home) -> Vec<Answered> {
    let mut ends = Vec::new();
    for log in requests::logs_since(home, 0) {
        let (events, _) = ctx_core::Store::at(&log).events_from(0).unwrap_or_default();
        let mut models = HashMap::new();
        for (number, event) in events {
            match event {
                RequestEvent::Sent(sent) => {
                    models.insert(number, (sent.chain.routed, sent.so_far.is_some()));
                }
                RequestEvent::Answered { request, answered } => {
                    let (model, is_from_agent) = models.remove(&request).unwrap_or_default();
                    ends.push(Answered { model, is_from_agent, end: answered });
                }
                RequestEvent::Gap(_) => {}
            }
        }
    }
    ends
}

/// Whether every request that has left from `home` has its end in the log.
pub(crate) fn is_settled(home: &Home) -> bool {
    let logs = requests::logs_since(home, 0);
    let events =
        logs.iter().flat_map(|log| ctx_core::Store::at(log).events_from(0).unwrap_or_default().0);
    let sent = events.filter(|(_, event)| matches!(event, RequestEvent::Sent(_))).count();
    sent == ends(home).len()
}

fn places(home: &Home) -> Vec<Place> {
    Store::at(home).places_since(0).unwrap_or_default()
}

/// The host's id for the conversation in `home` that is no subagent's.
pub(crate) fn main_conversation(home: &Home) -> Option<String> {
    let main = places(home).into_iter().rfind(|place| place.parent.is_none())?;
    Some(main.name.split_once('.')?.1.into())
}

/// Each conversation in `home`.
pub(crate) fn recordings(home: &Home) -> Vec<Log> {
    let open = |place: Place| match place.log {
        Some(log) => Log::open(Path::new(&log)).ok(),
        None => Conversation::named(home, &place.name).ok()??.recording(),
    };
    places(home).into_iter().filter_map(open).collect()
}

pub(crate) fn messages(log: &Log) -> impl Iterator<Item = &Message> {
    log.steps.iter().filter_map(|step| match step {
        Step::Message(message) => Some(message),
        _ => None,
    })
}

fn rereads_in(log: &Log) -> u64 {
    let profile = log.host.profile();
    let mut seen = HashSet::new();
    let calls = messages(log).filter_map(Message::reply).flat_map(|reply| &reply.calls);
    let mut rereads = 0;
    for call in calls.filter(|call| only_looks(call, &profile)) {
        let files = files_shown(call, &log.cwd, &profile).files;
        rereads += u64::from(files.iter().any(|file| seen.contains(file)));
        seen.extend(files);
    }
    rereads
}

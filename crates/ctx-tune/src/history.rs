//! One conversation, reduced to the facts that advice is based on.

use std::collections::BTreeSet;

use ctx_logs::{Host, Log, OfferKind, OfferName, Offers};
use ctx_prune::{Call, Message, Role, Step, Tariff, Usage, each_string, tokens};

use crate::lifetimes::Lifetimes;

/// One conversation.
pub struct History {
    pub(crate) host: Host,
    /// Whether the conversation is a subagent's. A subagent has a fixed prompt of its own.
    pub is_subagent: bool,
    pub(crate) offers: Offers,
    /// The tools, servers and skills that the conversation has used.
    pub(crate) used: BTreeSet<OfferName>,
    pub(crate) requests: Vec<Request>,
    /// The size of the fixed prompt: the first request's prompt tokens, less the user's own words.
    pub(crate) opening: u64,
    pub(crate) lifetimes: Option<Lifetimes>,
    /// The tokens of messages that remain after the host has compacted.
    pub(crate) left_by_compaction: u64,
}

/// One request that was billed.
pub(crate) struct Request {
    /// The request's time, in Unix milliseconds.
    pub(crate) at: i64,
    /// The line of the log that holds the reply.
    pub(crate) line: usize,
    pub(crate) model: String,
    pub(crate) usage: Usage,
    pub(crate) tariff: Tariff,
    /// Dollars for an uncached input token, or 0 if that is not known.
    pub(crate) price: f64,
}

impl Request {
    pub(crate) fn dollars(&self) -> f64 {
        self.dollars_for(self.usage)
    }

    /// What the request would have cost with the given usage.
    pub(crate) fn dollars_for(&self, Usage { prompt, cached, output }: Usage) -> f64 {
        let Tariff { read, write, output: per_output, .. } = self.tariff;
        let written = prompt.saturating_sub(cached);
        (cached as f64 * read + written as f64 * write + output as f64 * per_output) * self.price
    }
}

impl History {
    /// The history in `log`, which has these `offers`. `has_ctx` says that it ran with ctx, or
    /// would now.
    pub fn of(log: Log, offers: Offers, has_ctx: bool) -> Self {
        let messages = || {
            log.steps.iter().filter_map(|step| match step {
                Step::Message(message) => Some(message),
                _ => None,
            })
        };
        let mut used = BTreeSet::new();
        messages().for_each(|message| note_uses(message, &mut used));
        let requests: Vec<Request> =
            messages().filter_map(request_of).skip(log.inherited).collect();
        let before_reply = messages().take_while(|message| message.reply().is_none());
        let typed = before_reply.filter(|message| matches!(message.role, Role::User));
        let typed: u64 = typed.map(|message| tokens(message.content.text().len())).sum();
        let first = requests.first().filter(|_| log.inherited == 0);
        Self {
            host: log.host,
            is_subagent: false,
            offers,
            used,
            opening: first.map_or(0, |first| first.usage.prompt.saturating_sub(typed)),
            left_by_compaction: log.host.profile().left_by_compaction,
            lifetimes: Lifetimes::of(log, has_ctx),
            requests,
        }
    }

    /// Replays the cache's lifetimes from ctx's own `recording`, since the host's log lacks the
    /// cuts that were made.
    pub fn replay_from(&mut self, recording: Log) {
        self.lifetimes = Lifetimes::of(recording, true);
    }

    /// When its first request was made, in Unix milliseconds.
    pub(crate) fn started(&self) -> i64 {
        self.requests.first().map_or(0, |first| first.at)
    }

    /// The requests from the time `since` on.
    pub(crate) fn since(&self, since: i64) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(move |request| request.at >= since)
    }

    /// What one token of the fixed prompt has cost in `request`, in dollars.
    pub(crate) fn fixed_token_cost(&self, request: &Request) -> f64 {
        let was_read = request.usage.cached > self.opening / 2;
        request.price * if was_read { request.tariff.read } else { request.tariff.write }
    }
}

fn request_of(message: &Message) -> Option<Request> {
    let reply = message.reply().filter(|reply| !reply.is_unbilled && reply.usage.prompt > 0)?;
    Some(Request {
        at: message.at,
        line: message.origin,
        model: reply.model.id.clone(),
        usage: reply.usage,
        tariff: reply.model.tariff_at(reply.usage.prompt),
        price: reply.model.input_price.unwrap_or(0.0),
    })
}

fn note_uses(message: &Message, used: &mut BTreeSet<OfferName>) {
    let mut note = |kind, name: &str| {
        used.insert(OfferName { kind, name: name.into() });
    };
    let typed = message.content.text().split_once("<command-name>/");
    if let Some((name, _)) = typed.and_then(|(_, rest)| rest.split_once('<')) {
        // A server's prompt is typed as `/mcp__SERVER__NAME`.
        match name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")) {
            Some((server, _)) => note(OfferKind::McpServer, server),
            None => note(OfferKind::Skill, name),
        }
    }
    let calls = message.reply().into_iter().flat_map(|reply| &reply.calls);
    for Call { tool, arguments, .. } in calls.chain(&message.nested_calls) {
        note(OfferKind::Tool, tool);
        // A call for an MCP resource names its server in the argument `server`.
        if let Some(server) = arguments["server"].as_str() {
            note(OfferKind::McpServer, &ctx_logs::as_in_tool_names(server));
        }
        if let Some(skill) = arguments["skill"].as_str() {
            note(OfferKind::Skill, skill.trim_start_matches('/'));
        }
        // A script, or a search for a tool, names a server in its text.
        let mut note_servers = |text: &str| {
            for rest in text.split("mcp__").skip(1) {
                let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
                let name = rest.split(|c| !is_in_name(c)).next().unwrap_or_default();
                note(OfferKind::McpServer, name.split("__").next().unwrap_or(name));
            }
        };
        note_servers(tool);
        each_string(arguments, &mut note_servers);
    }
}

//! Sets a host's log beside what ctx has stored of the same conversation.

use std::collections::{HashMap, VecDeque};

use ctx_gateway::Conversation;
use ctx_home::Home;
use ctx_logs::{Host, Log};
use ctx_prune::{Message, RequestKey, Step, Tally, Usage};
use ctx_session::snapshot::Figures;

use crate::logs::Input;
use crate::pick::figures_of_pi_log;

/// Whether ctx had every request of `log`, none was rewound, and cuts were on at the end. What it did is then known,
/// and need not be decided again.
pub(super) fn was_free_to_cut(input: &Input, log: &Log, stored: Option<&mut Conversation>) -> bool {
    let Ok(home) = Home::locate() else { return false };
    let figures = match (stored, input.path()) {
        (Some(stored), _) => Figures::stored(&home, stored.thread().name()),
        (None, Some(path)) if log.host == Host::Pi => figures_of_pi_log(&home, path),
        (None, _) => None,
    };
    figures.is_some_and(|figures| {
        figures.halted.is_none()
            && log.rewound == 0
            && figures.requests as usize >= billed_replies(log).count()
    })
}

/// The keys that requests have in a host's log, by their prompt's size and its cached part. A fork
/// may be read from its log, and the requests that it has copied are known by those keys.
#[derive(Default)]
pub(super) struct LoggedKeys(HashMap<(u64, u64), VecDeque<RequestKey>>);

impl LoggedKeys {
    pub(super) fn of(log: &Log) -> Self {
        let mut keys = HashMap::<_, VecDeque<_>>::new();
        for (message, usage) in billed_replies(log) {
            let same_usage = keys.entry((usage.prompt, usage.cached)).or_default();
            same_usage.extend(RequestKey::of(message, usage));
        }
        Self(keys)
    }

    /// Replaces each of `keys` by the log's. They are of ctx's own record, and have these `tallies`.
    pub(super) fn put_into(mut self, keys: &mut [Option<RequestKey>], tallies: &[Tally]) {
        for (key, Tally { usage, .. }) in keys.iter_mut().zip(tallies) {
            let logged = self.0.get_mut(&(usage.prompt, usage.cached));
            *key = logged.and_then(VecDeque::pop_front).or(*key);
        }
    }
}

fn billed_replies(log: &Log) -> impl Iterator<Item = (&Message, Usage)> {
    let replies = log.steps.iter().filter_map(|step| match step {
        Step::Message(message) => Some((message, message.reply()?.usage)),
        _ => None,
    });
    replies.filter(|(_, usage)| usage.prompt > 0)
}

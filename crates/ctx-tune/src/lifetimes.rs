//! One conversation, replayed with each lifetime that its host can ask of Claude's cache.

use ctx_logs::Log;
use ctx_prune::{HOUR, Payer, Pricing, Replayer, Step, without_cuts};

/// What each request would have cost with either lifetime.
pub(crate) struct Lifetimes {
    /// The host asked for a lifetime of an hour. That may have been on a subscription, which has no
    /// choice.
    pub(crate) had_an_hour: bool,
    /// The time of each request, and its dollars with five minutes and with an hour.
    pub(crate) requests: Vec<(i64, [f64; 2])>,
}

impl Lifetimes {
    /// Replays `log` with each lifetime, or returns `None` if its models have no such choice. With
    /// `has_ctx`, both bills include ctx's cuts.
    pub(crate) fn of(log: Log, has_ctx: bool) -> Option<Self> {
        let config = log.config();
        let inherited = log.inherited;
        let latest = log.steps.iter().rev().find_map(|step| match step {
            Step::Message(message) => message.reply().filter(|reply| !reply.is_unbilled),
            _ => None,
        });
        let model = &latest.filter(|reply| reply.model.cache_expires)?.model;
        let had_an_hour = model.tariff.ttl >= HOUR;
        let steps = without_cuts(&log.cwd, log.steps);
        let replay = |payer| {
            let pricing = Pricing { payer: Some(payer), ..Pricing::default() };
            Replayer { pricing, ..Replayer::new(config.clone()) }.run(steps.clone()).ok()
        };
        let [minutes, hour] = [replay(Payer::Key)?, replay(Payer::KeyForAnHour)?];
        let pairs = minutes.requests.iter().zip(&hour.requests).skip(inherited);
        let requests = pairs.map(|(minutes, hour)| {
            let bills = [minutes.tally, hour.tally]
                .map(|tally| if has_ctx { tally.with } else { tally.without });
            (minutes.tally.period.map_or(0, |(at, _)| at), bills.map(|bill| bill.dollars))
        });
        Some(Self { had_an_hour, requests: requests.collect() })
    }

    /// What an hour saves over five minutes in the requests from the time `since` on.
    pub(crate) fn saved_by_an_hour(&self, since: i64) -> f64 {
        let own = self.requests.iter().filter(|(at, _)| *at >= since);
        own.map(|(_, [minutes, hour])| minutes - hour).sum()
    }
}

//! What people are shown of a report, in the terminal and on the page alike.

use std::collections::BTreeSet;

use ctx_core::text::{clip, counted};
use ctx_logs::Host;
use ctx_prune::{ListPrices, Tariff};

use super::alternatives;
use super::figures::Figures;
use super::report::{LogReport, Report};
use crate::logs::Source;
use crate::output::plain;

/// With more logs than this, only the [`DEAREST`] are shown unless all are asked for.
pub(super) const MOST_SHOWN: usize = 20;
const DEAREST: usize = 10;
const DAY_MS: i64 = 86_400_000;

const CAVEAT: &str = "The bill is modelled, not measured: recorded replies do not react to \
    pruning. It shows cost and quoted evidence, not whether tasks get solved.";
const MISSES: &str = "A miss is a request whose tool calls quote something that was omitted. The \
    bill pays for its recall.";

pub(super) struct Summary<'a> {
    pub(super) report: &'a Report,
    /// The logs that have requests, the dearest first.
    pub(super) logs: Vec<&'a LogReport>,
    /// How many of `logs` are shown.
    pub(super) shown: usize,
    /// The total of `logs`. If only some logs have prices, `total` and `hosts` count only those, so
    /// that the amounts are in dollars.
    pub(super) total: Figures,
    /// Each host's total, if there are several hosts or logs that are not shown.
    pub(super) hosts: Vec<(Host, usize, Figures)>,
}

impl<'a> Summary<'a> {
    pub(super) fn of(report: &'a Report, shows_all: bool) -> Self {
        let mut logs: Vec<_> = report.logs.iter().filter(|log| log.figures.requests > 0).collect();
        let cost = |log: &LogReport| log.figures.amount(log.figures.without_ctx);
        logs.sort_by(|a, b| {
            b.figures.priced.cmp(&a.figures.priced).then(cost(b).total_cmp(&cost(a)))
        });
        let shown = if shows_all || logs.len() <= MOST_SHOWN { logs.len() } else { DEAREST };
        let summed = || logs.iter().filter(|log| log.figures.priced == logs[0].figures.priced);
        let of_host = |host| {
            let own = || summed().filter(move |log| log.host == host);
            (host, own().count(), Figures::total(own().map(|log| &log.figures)))
        };
        let mut hosts: Vec<_> =
            Host::ALL.map(of_host).into_iter().filter(|&(_, count, _)| count > 0).collect();
        if hosts.len() == 1 && shown == logs.len() {
            hosts.clear();
        }
        let total = Figures::total(summed().map(|log| &log.figures));
        Self { report, logs, shown, total, hosts }
    }

    /// The result in one line.
    pub(super) fn headline(&self) -> String {
        let total = &self.total;
        if total.requests == 0 {
            return "There are no requests to replay.".into();
        }
        let (with, without) = (total.amount(total.with_ctx), total.amount(total.without_ctx));
        let difference = total.written((with - without).abs());
        let whole = total.written(without);
        let unit = if total.priced { "" } else { " input tokens' worth" };
        let days = |(first, last): (i64, i64)| (last / DAY_MS - first / DAY_MS + 1) as usize;
        let over =
            total.tally.period.map(|period| format!(" over {}", counted(days(period), "day")));
        let start = match (total.is_saving(), total.is_loss()) {
            (true, _) => format!("{}: {difference} of", total.change()),
            (_, true) => format!("{}: {difference} on top of", total.change()),
            _ => "No change:".into(),
        };
        format!("{start} {whole}{unit}{}", over.unwrap_or_default())
    }

    /// The sentences that qualify the headline.
    pub(super) fn beside_headline(&self) -> Vec<String> {
        let losses = self.logs.iter().filter(|log| log.figures.is_loss());
        let worst = losses.clone().map(|log| &log.figures).max_by(|a, b| a.bill.total_cmp(&b.bill));
        let lines = [
            worst.filter(|_| self.shown < self.logs.len()).map(|worst| {
                format!(
                    "{} would cost more, the worst {}.",
                    counted(losses.count(), "log"),
                    worst.change()
                )
            }),
            self.report.comparison(),
        ];
        let mut lines: Vec<String> = lines.into_iter().flatten().collect();
        let summed =
            self.logs.iter().copied().filter(|log| log.figures.priced == self.total.priced);
        let summed: Vec<&LogReport> = summed.collect();
        lines.extend(alternatives::on_a_plan(&summed, self.report.has_other_payer));
        lines.extend(alternatives::own_settings(&summed));
        let Report { tariff, model, source, .. } = self.report;
        if tariff.is_none() && model.is_none() && *source != Source::ScriptedSample {
            lines.extend(alternatives::other_prices(&summed));
        }
        lines
    }

    /// A sentence that gives the cost of the recorded usage, and says why the modelled bill differs
    /// from it.
    pub(super) fn recorded(&self) -> Option<String> {
        let recorded = self.total.written(self.total.recorded_dollars);
        let why = if self.report.has_other_payer {
            "these figures are for the way of paying that you named, and its cache"
        } else {
            "the model assumes that a live cache always hits"
        };
        let text = format!("The recorded usage comes to {recorded}: {why}.");
        (self.total.priced && self.total.recorded_dollars > 0.0 && self.report.model.is_none())
            .then_some(text)
    }

    /// Where the logs and the prices came from, and what the figures mean, a sentence each.
    pub(super) fn method(&self) -> Vec<String> {
        let logs = &self.report.logs;
        let count = |is: fn(&LogReport) -> bool| logs.iter().filter(|log| is(log)).count();
        let trimmed = count(|log| log.trimmed);
        let copied = logs.iter().map(|log| log.copied_requests).sum::<usize>();
        let lines = [
            (self.report.source == Source::ScriptedSample).then(|| {
                "This run is scripted: it shows how ctx works, not what you will save.".into()
            }),
            (count(|log| log.recorded_with_ctx) > 0)
                .then(|| "Logs recorded with ctx on show the cuts that it really made.".into()),
            (trimmed > 0).then(|| {
                format!(
                    "In {}, the recorded prompts are much smaller than the text. Something had \
                     trimmed them already, so less is left to save.",
                    counted(trimmed, "log")
                )
            }),
            (copied > 0).then(|| {
                format!(
                    "Forks and subagents had copies of {}; each is billed once.",
                    counted(copied, "request")
                )
            }),
        ];
        let rewound = logs.iter().map(|log| log.rewound_requests).sum();
        let rewound = (rewound > 0).then(|| {
            format!("Rewinds left {} behind, which no figure has.", counted(rewound, "request"))
        });
        let lines = lines.into_iter().flatten().chain(rewound).chain(self.prices());
        lines.chain([CAVEAT, MISSES].map(String::from)).collect()
    }

    fn prices(&self) -> Vec<String> {
        const UNITS: &str = "Amounts without $ are in uncached input tokens.";
        if let Some(tariff) = &self.report.tariff {
            return vec![format!("Prices: {tariff}. {UNITS}")];
        }
        if let Some(model) = &self.report.model {
            return vec![format!(
                "Prices: {}'s list prices of {}.",
                plain(model),
                ListPrices::date()
            )];
        }
        let has = |is_pi| {
            self.logs.iter().any(|log| log.figures.priced && (log.host == Host::Pi) == is_pi)
        };
        let unpriced = self.logs.iter().filter(|log| !log.figures.priced).count();
        let total = &self.total;
        let default = Tariff::default();
        let lines = [
            has(true).then(|| "Pi's prices come from its usage records.".into()),
            has(false).then(|| {
                format!(
                    "Claude Code and Codex have the list prices of {}. On a subscription, dollars \
                     are what the API would charge.",
                    ListPrices::date()
                )
            }),
            total.price_assumed.then(|| {
                let models: BTreeSet<_> = self.logs.iter().flat_map(|log| &log.assumed_models).collect();
                let named: Vec<_> = models.into_iter().take(5).map(|name| plain(clip(name, 40))).collect();
                let named = named.join(", ");
let price = ListPrices::ASSUMED_INPUT;
                format!("* In part a guess, at ${price} for a million input tokens, with no list price for {named}.")
            }),
            (unpriced > 0).then(|| {
                let left_out = if total.priced { ", and no place in the totals" } else { "" };
                format!("With no prices in {}: {default}{left_out}. {UNITS}", counted(unpriced, "log"))
            }),
        ];
        lines.into_iter().flatten().collect()
    }
}

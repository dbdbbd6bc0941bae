//! The figures of a replay. The table, the page and the JSON all show this one value.

use ctx_core::text::compact;
use ctx_pi::Note;
use ctx_prune::{Bill, Replay, Scoring, Tariff};
use schemars::JsonSchema;
use serde::Serialize;

use super::classifier::{Classifier, Comparison};

pub(super) const CAVEAT: &str = "The bill is modelled, not measured: recorded replies do not react \
    to pruning. It shows cost and quoted evidence, not whether tasks get solved.";
pub(super) const MISSES: &str = "A miss is a request whose tool calls quote something that was \
    omitted. The bill pays for its recall.";

#[derive(Serialize, JsonSchema)]
pub(crate) struct Report {
    /// Always `modelled`: no request to a coding model was made.
    basis: &'static str,
    pub(super) source: Source,
    /// The tariff that was given, if one was.
    pub(super) tariff: Option<String>,
    #[serde(flatten)]
    pub(super) total: Figures,
    #[serde(skip_serializing_if = "Option::is_none")]
    classifier: Option<Comparison>,
    pub(super) logs: Vec<LogReport>,
    /// The files that could not be replayed.
    pub(super) skipped: Vec<Skipped>,
}

/// Where the logs came from.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Source {
    Arguments,
    PiFolder,
    ScriptedSample,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Skipped {
    pub(super) path: String,
    pub(super) reason: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct LogReport {
    pub(super) path: String,
    /// The log was recorded with ctx on, so the cuts are the ones that it really made.
    pub(super) recorded_with_ctx: bool,
    #[serde(flatten)]
    pub(super) figures: Figures,
    /// With a classifier: the same log by the rules alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    by_rules: Option<Figures>,
    #[serde(skip)]
    scoring: Scoring,
    /// The lines that were skipped.
    pub(super) notes: Vec<String>,
}

#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Figures {
    /// The cost with ctx over the cost without. Above 1 is a loss.
    pub(super) bill: f64,
    /// Prompt tokens with ctx over those without. It flatters; the bill is what people pay.
    pub(super) tokens: f64,
    /// Every request has a price, so `bill` compares `dollars`. Otherwise it compares `cost`.
    pub(super) priced: bool,
    pub(super) requests: usize,
    /// Requests at which ctx edited history, and the host had not.
    pub(super) cuts: usize,
    /// Requests whose tool calls quote something that was omitted.
    pub(super) misses: usize,
    /// What Pi recorded as the cost of these requests, cache misses of every kind included.
    pub(super) recorded_dollars: f64,
    pub(super) with_ctx: Bill,
    pub(super) without_ctx: Bill,
}

impl LogReport {
    pub(super) fn new(
        path: String,
        replay: &Replay,
        by_rules: Option<&Replay>,
        notes: &[Note],
    ) -> Self {
        Self {
            path,
            recorded_with_ctx: replay.recorded,
            figures: Figures::of(replay),
            by_rules: by_rules.map(Figures::of),
            scoring: replay.meter().scoring,
            notes: notes.iter().map(Note::to_string).collect(),
        }
    }
}

impl Report {
    pub(super) fn new(
        source: Source,
        tariff: Option<Tariff>,
        logs: Vec<LogReport>,
        skipped: Vec<Skipped>,
        classifier: Option<&Classifier>,
    ) -> Self {
        let classifier = classifier.map(|classifier| {
            let mut spent = Scoring::default();
            logs.iter().for_each(|log| spent += log.scoring);
            classifier.comparison(spent, Figures::total(logs.iter().flat_map(|log| &log.by_rules)))
        });
        let total = Figures::total(logs.iter().map(|log| &log.figures));
        let tariff = tariff.map(|tariff| tariff.to_string());
        Self { basis: "modelled", source, tariff, total, classifier, logs, skipped }
    }

    /// How the classifier compares with the rules, if one was given.
    pub(super) fn comparison(&self) -> Option<String> {
        self.classifier.as_ref().map(|classifier| classifier.describe(&self.total))
    }

    /// The result in one sentence.
    pub(super) fn headline(&self) -> String {
        let total = &self.total;
        if total.requests == 0 {
            return "There are no requests to replay.".into();
        }
        let difference = (total.amount(total.with_ctx) - total.amount(total.without_ctx)).abs();
        let (amount, share) = (total.written(difference), (total.bill - 1.0).abs() * 100.0);
        let unit = if total.priced { "" } else { " input tokens' worth" };
        if total.is_loss() {
            format!("With ctx the modelled bill is {share:.1}% higher: a loss of {amount}{unit}.")
        } else {
            format!("With ctx the modelled bill is {share:.1}% lower: a saving of {amount}{unit}.")
        }
    }

    /// Where the prices and the logs came from, a sentence each.
    pub(super) fn method(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.source == Source::ScriptedSample {
            lines.push(
                "This run is scripted: it shows how ctx works, not what you will save.".into(),
            );
        }
        if self.logs.iter().any(|log| log.recorded_with_ctx) {
            lines.push("Logs recorded with ctx on show the cuts that it really made.".into());
        }
        let units = "Amounts without $ are in uncached input tokens.";
        lines.push(match &self.tariff {
            Some(tariff) => format!("Prices: {tariff}. {units}"),
            None if self.total.priced => format!(
                "Prices come from each log's usage records. Those add up to {}; the model assumes \
                 that a live cache always hits.",
                self.total.written(self.total.recorded_dollars)
            ),
            None => format!("Prices come from usage records, else {}. {units}", Tariff::default()),
        });
        lines
    }
}

impl Figures {
    fn of(replay: &Replay) -> Self {
        let meter = replay.meter();
        let figures = Self {
            priced: replay.priced && !replay.requests.is_empty(),
            requests: replay.requests.len(),
            cuts: meter.cuts as usize,
            misses: replay.misses(),
            recorded_dollars: replay.charged,
            with_ctx: meter.with.bill,
            without_ctx: meter.without.bill,
            ..Self::default()
        };
        figures.with_ratios()
    }

    fn total<'a>(logs: impl Iterator<Item = &'a Self>) -> Self {
        let mut total = Self { priced: true, ..Self::default() };
        for figures in logs {
            total.priced &= figures.priced || figures.requests == 0;
            total.requests += figures.requests;
            total.cuts += figures.cuts;
            total.misses += figures.misses;
            total.recorded_dollars += figures.recorded_dollars;
            total.with_ctx += figures.with_ctx;
            total.without_ctx += figures.without_ctx;
        }
        total.priced &= total.requests > 0;
        total.with_ratios()
    }

    fn with_ratios(mut self) -> Self {
        let ratio = |with: f64, without: f64| if without > 0.0 { with / without } else { 1.0 };
        self.bill = ratio(self.amount(self.with_ctx), self.amount(self.without_ctx));
        self.tokens = ratio(self.with_ctx.tokens as f64, self.without_ctx.tokens as f64);
        self
    }

    pub(super) fn is_loss(&self) -> bool {
        self.bill > 1.0
    }

    pub(super) fn amount(&self, bill: Bill) -> f64 {
        if self.priced { bill.dollars } else { bill.cost }
    }

    pub(super) fn written(&self, amount: f64) -> String {
        if self.priced { ctx_core::text::dollars(amount) } else { compact(amount as u64) }
    }

    pub(super) const COLUMNS: [&str; 9] = [
        "requests",
        "without ctx",
        "with ctx",
        "bill",
        "",
        "tokens",
        "peak context",
        "cuts",
        "misses",
    ];

    /// One cell for each of [`Self::COLUMNS`].
    pub(super) fn cells(&self) -> [String; 9] {
        let (with, without) = (self.with_ctx, self.without_ctx);
        [
            self.requests.to_string(),
            self.written(self.amount(without)),
            self.written(self.amount(with)),
            format!("{:.3}", self.bill),
            if self.is_loss() { "loss" } else { "" }.into(),
            format!("{:.2}", self.tokens),
            format!("{} → {}", compact(without.peak_context), compact(with.peak_context)),
            self.cuts.to_string(),
            self.misses.to_string(),
        ]
    }
}

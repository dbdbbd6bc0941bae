//! The report of a replay. The table, the page and the JSON all show this one value.

use ctx_logs::Host;
use ctx_prune::{ClassifierUsage, CountedRequests, Replay, Substitute, Tally};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::comparison::Comparison;
use super::figures::Figures;
use super::played::{LogReplayer, ReplayedLog};
use crate::logs::Source;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Report {
    /// Always `modelled`: no request to a coding model was made.
    basis: &'static str,
    pub(super) source: Source,
    /// The tariff that was given, if one was.
    pub(super) tariff: Option<String>,
    /// The model whose prices `--model` asked for, if it was given.
    pub(super) model: Option<String>,
    /// Whether the requests are priced for another way of paying than the logs may show.
    #[serde(skip)]
    pub(super) has_other_payer: bool,
    /// Whether old rounds were folded, or there were only stubs.
    pub(super) folds: bool,
    #[serde(flatten)]
    pub(super) total: Figures,
    #[serde(skip_serializing_if = "Option::is_none")]
    classifier: Option<Comparison>,
    pub(super) logs: Vec<LogReport>,
    /// The files that could not be replayed.
    pub(super) skipped: Vec<Skipped>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Skipped {
    pub(super) path: String,
    pub(super) reason: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct LogReport {
    /// The log's file. For a subagent that shares the file, `#` and the subagent's number follow.
    pub(super) path: String,
    pub(super) host: Host,
    /// The name of the folder that the agent ran in.
    pub(super) project: String,
    /// The day of its first request, in UTC.
    pub(super) date: Option<String>,
    /// How the user's first prompt begins, masked.
    pub(super) first_prompt: String,
    /// The log was recorded with ctx on, so the cuts are the ones that it really made.
    pub(super) recorded_with_ctx: bool,
    /// The recorded prompts are much smaller than the log's text, so something had trimmed them
    /// already.
    pub(super) trimmed: bool,
    /// How many requests were copied from another log. The figures leave them out.
    pub(super) copied_requests: usize,
    /// How many requests a rewind in Claude Code has left behind. The figures leave them out too.
    pub(super) rewound_requests: usize,
    /// The log's models that have no list price.
    pub(super) assumed_models: Vec<String>,
    /// What a cached token costs in its last request, as a multiple of an uncached one.
    pub(super) read_price: f64,
    #[serde(flatten)]
    pub(super) figures: Figures,
    /// With a classifier: the same log by the rules alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    by_rules: Option<Figures>,
    #[serde(skip)]
    scoring: ClassifierUsage,
    /// What was skipped.
    pub(super) notes: Vec<String>,
    #[serde(skip)]
    pub(super) detail: Option<Replay>,
}

impl LogReport {
    /// A report for each of the `played` conversations, counting the requests from the time `since`
    /// on.
    pub(super) fn of_each(played: Vec<ReplayedLog>, since: Option<i64>) -> Vec<Self> {
        // A request that is in several logs belongs to the one that was begun first.
        let mut played: Vec<(usize, ReplayedLog)> = played.into_iter().enumerate().collect();
        // A copy can have the same start time as its original. The copy ends later, which breaks
        // the tie.
        played.sort_by_key(|(_, log)| (log.started, log.tallies.last().map(|last| last.period)));
        let mut counted = CountedRequests::default();
        let report = |(index, played): (usize, ReplayedLog)| {
            let is_own = counted.take(&played.keys[played.inherited..]);
            (index, Self::new(played, &is_own, since))
        };
        let mut reports: Vec<_> = played.into_iter().map(report).collect();
        reports.sort_by_key(|&(index, _)| index);
        let reports = reports.into_iter().map(|(_, report)| report);
        reports.filter(|report| since.is_none() || report.figures.requests > 0).collect()
    }

    fn new(played: ReplayedLog, is_own: &[bool], since: Option<i64>) -> Self {
        let is_recent = |tally: &&Tally| tally.period.map(|(at, _)| at) >= since;
        let figures = |tallies: &[Tally]| {
            let own = tallies[played.inherited..].iter().zip(is_own).filter(|(_, is_own)| **is_own);
            Figures::of(&own.map(|(tally, _)| tally).filter(is_recent).sum())
        };
        let own = figures(&played.tallies);
        let first = own.tally.period.map(|(first, _)| first).or(played.started);
        let date = first.and_then(|at| Timestamp::from_millisecond(at).ok());
        Self {
            date: date.map(|date| date.strftime("%F").to_string()),
            copied_requests: played.keys.len() - is_own.iter().filter(|is_own| **is_own).count(),
            rewound_requests: played.rewound,
            assumed_models: played.assumed_models,
            read_price: played.read_price,
            figures: own,
            by_rules: played.by_rules.as_ref().map(|(tallies, _)| figures(tallies)),
            scoring: played.by_rules.map(|(_, scoring)| scoring).unwrap_or_default(),
            path: played.path,
            host: played.host,
            project: played.project,
            first_prompt: played.prompt,
            recorded_with_ctx: played.was_recorded,
            trimmed: played.was_trimmed,
            notes: played.notes,
            detail: played.detail,
        }
    }

    /// The first prompt or, if there is none, the file's name.
    pub(super) fn title(&self) -> &str {
        let file = self.path.rsplit(['/', '\\']).next().unwrap_or_default();
        if self.first_prompt.is_empty() { file } else { &self.first_prompt }
    }
}

impl Report {
    pub(super) fn new(
        source: Source,
        player: LogReplayer,
        logs: Vec<LogReport>,
        skipped: Vec<Skipped>,
    ) -> Self {
        let classifier = player.classifier.map(|classifier| {
            let mut spent = ClassifierUsage::default();
            logs.iter().for_each(|log| spent += log.scoring);
            let by_rules = Figures::total(logs.iter().flat_map(|log| &log.by_rules));
            Comparison::new(&classifier.ollama, spent, &by_rules)
        });
        let total = Figures::total(logs.iter().map(|log| &log.figures));
        let (tariff, model) = match &player.pricing.substitute {
            Some(Substitute::Tariff(tariff)) => (Some(tariff.to_string()), None),
            Some(Substitute::Listed(prices)) => (None, Some(prices.name().into())),
            None => (None, None),
        };
        let folds = player.tuning.folds;
        let has_other_payer = player.pricing.payer.is_some();
        Self {
            basis: "modelled",
            source,
            tariff,
            model,
            has_other_payer,
            folds,
            total,
            classifier,
            logs,
            skipped,
        }
    }

    /// How the classifier compares with the rules, if one was given.
    pub(super) fn comparison(&self) -> Option<String> {
        self.classifier.as_ref().map(|classifier| classifier.describe(&self.total))
    }
}

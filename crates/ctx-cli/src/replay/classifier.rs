//! `ctx replay --classifier`: each log once by the rules alone, and once with a classifier.

use std::collections::BTreeSet;

use anyhow::Result;
use ctx_classify::{Batch, Endpoint, Ollama};
use ctx_core::text::{compact, counted, dollars};
use ctx_home::Home;
use ctx_pi::Log;
use ctx_pi::classifier::Call;
use ctx_pi::sidecar::masker_for_log;
use ctx_prune::{Engine, Event, Replay, Scored, Scoring, Step, Tariff};
use schemars::JsonSchema;
use serde::Serialize;

use super::report::Figures;
use crate::output;

#[derive(clap::Args)]
#[group(id = "classifying")]
pub(super) struct Args {
    /// Compare the rules with a decision model on this Ollama server, which is sent excerpts
    #[arg(long, value_name = "URL", requires = "model")]
    classifier: Option<String>,
    /// The decision model, such as nimble. Its price is in the settings
    #[arg(long, value_name = "NAME", requires = "classifier")]
    model: Option<String>,
}

pub(super) struct Classifier {
    home: Home,
    ollama: Ollama,
}

/// How a classifier did. The report's other figures are those with it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Comparison {
    model: String,
    destination: String,
    /// Its calls, which are real.
    #[serde(flatten)]
    spent: Scoring,
    /// The same logs by the rules alone.
    by_rules: Figures,
}

/// A call that failed. The figures would then be partly the rules', so there are none.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Stopped(String);

impl Args {
    pub(super) fn open(&self) -> Result<Option<Classifier>> {
        let Some((url, model)) = self.classifier.as_ref().zip(self.model.as_ref()) else {
            return Ok(None);
        };
        let (home, endpoint) = (Home::locate()?, url.parse::<Endpoint>()?);
        let ollama =
            ctx_pi::classifier::ollama(&home.settings()?.classifier, endpoint, model.trim());
        output::note(format_args!(
            "prompts and excerpts go to {}, and may be billed",
            ollama.endpoint
        ));
        Ok(Some(Classifier { home, ollama }))
    }
}

impl Classifier {
    /// The replay with the classifier, and the one without, of the `log` that `bytes` hold.
    pub(super) fn replay(
        &self,
        log: Log,
        bytes: &[u8],
        tariff: Option<Tariff>,
    ) -> Result<(Replay, Replay)> {
        let (cwd, name) = (log.cwd, self.ollama.name());
        let settings = super::settings_for(&self.home, &cwd)?;
        let masker =
            masker_for_log(&self.home, &settings.mask, bytes).map_err(anyhow::Error::msg)?;
        let mut steps = ctx_prune::without_cuts(&cwd, log.steps);
        // What this model has been asked already is not asked again.
        steps.retain(|step| scorer(step).is_none_or(|model| model == name));
        let by_rules = steps.iter().filter(|step| scorer(step).is_none()).cloned().collect();
        let recorded = steps.iter().filter_map(|step| match step {
            Step::Ledger(Event::Scored(scored)) => Some(scored.scores.keys().copied()),
            _ => None,
        });
        let (mut withheld, mut stopped) = (recorded.flatten().collect::<BTreeSet<_>>(), None);
        let mut score = |engine: &mut Engine| {
            let batch =
                Batch::gather(engine, &masker, &mut withheld).filter(|_| stopped.is_none())?;
            self.ask(batch, &settings.egress).map_err(|error| stopped = Some(error)).ok()
        };
        let scored =
            ctx_prune::replay_scored(&cwd, steps, tariff, &mut masker.clone(), &mut score)?;
        if let Some(error) = stopped {
            return Err(Stopped(masker.mask(&error.to_string()).text.into()).into());
        }
        Ok((scored, ctx_prune::replay(&cwd, by_rules, tariff)?))
    }

    fn ask(&self, batch: Batch, policy: &ctx_egress::Policy) -> Result<Scored> {
        let now = jiff::Timestamp::now().as_millisecond();
        let answer = Call::clear(&self.home, policy, &self.ollama, batch, "replay", now)?.make();
        let (scored, failure) = answer.into_event(&self.ollama.name());
        failure.map_or(Ok(scored), |failure| Err(failure.into()))
    }

    pub(super) fn comparison(&self, spent: Scoring, by_rules: Figures) -> Comparison {
        let Ollama { model, endpoint, .. } = &self.ollama;
        Comparison { model: model.clone(), destination: endpoint.to_string(), spent, by_rules }
    }
}

fn scorer(step: &Step) -> Option<&str> {
    if let Step::Ledger(Event::Scored(scored)) = step { Some(&scored.model) } else { None }
}

impl Comparison {
    pub(super) fn describe(&self, with: &Figures) -> String {
        let Self { model, spent, by_rules, .. } = self;
        let verdict = if with.bill < by_rules.bill { "beats" } else { "does not beat" };
        let cost = if spent.dollars > 0.0 {
            format!("cost {}, which is in the bill", dollars(spent.dollars))
        } else {
            "count as free".into()
        };
        format!(
            "{} {verdict} the rules here: a bill of {:.3} against {:.3}, and misses of {} against \
             {}. Its {} used {} tokens, and {cost}.",
            output::plain(model),
            with.bill,
            by_rules.bill,
            with.misses,
            by_rules.misses,
            counted(spent.calls, "call"),
            compact(spent.tokens)
        )
    }
}

//! Replays a recording once by the rules alone, and once with a classifier.

use std::collections::BTreeSet;

use ctx_classify::{Batch, Ollama};
use ctx_core::Ref;
use ctx_home::{Home, Settings};
use ctx_prune::{Config, Engine, Event, Masking, Pricing, Refused, Replay, Replayer, Scored, Step};

use super::call::{authorize_and_log, log_end};
use super::fault::ClassifierFault;
use crate::requests::RequestLog;
use crate::secrets::{NoVault, Secrets};

/// Two replays of one recording.
#[derive(Debug)]
pub struct Compared {
    /// The replay with the classifier's scores, including the classifier's cost.
    pub scored: Replay,
    /// The replay by the rules alone.
    pub by_rules: Replay,
}

/// Why there is no comparison.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum CompareError {
    #[error(transparent)]
    NoVault(#[from] NoVault),
    #[error(transparent)]
    Refused(#[from] Refused),
    /// A call failed with this masked message. A comparison would mislead, since part of the scored
    /// replay would be by the rules alone.
    #[error("{0}")]
    Stopped(String),
}

/// Replays `steps` both ways. The calls to `ollama` are real, and go into the request log.
pub fn compare(
    home: &Home,
    settings: &Settings,
    ollama: &Ollama,
    config: Config,
    steps: Vec<Step>,
    pricing: Pricing,
) -> Result<Compared, CompareError> {
    // These excerpts leave now, so they are masked with all that the whole recording shows.
    let mut secrets = Secrets::of_user(home, &settings.mask, config.clone());
    steps.iter().for_each(|step| secrets.observe(step));
    if let Some(fault) = secrets.fault() {
        return Err(fault.clone().into());
    }
    let masker = secrets.masker();

    let mut steps = ctx_prune::without_cuts(&config.cwd, steps);
    // What this model has been asked already is not asked again.
    steps.retain(|step| scores_in(step).is_none_or(|scored| scored.model == ollama.name()));
    let unscored = steps.iter().filter(|step| scores_in(step).is_none()).cloned().collect();
    let asked = steps.iter().filter_map(scores_in).flat_map(|scored| scored.scores.keys());
    let mut withheld: BTreeSet<Ref> = asked.copied().collect();

    let mut log = RequestLog::new(home.clone());
    let mut fault = None;
    let mut score = |engine: &Engine| {
        let batch = Batch::gather(engine, masker, &mut withheld).filter(|_| fault.is_none())?;
        ask(ollama, &batch, settings, &mut log).map_err(|error| fault = Some(error)).ok()
    };
    let mut masking = masker.clone();
    let replayer = Replayer {
        config: config.clone(),
        pricing: pricing.clone(),
        is_recorded: false,
        masking: Some(&mut masking),
        score: Some(&mut score),
    };
    let scored = replayer.run(steps);
    log.close();
    if let Some(fault) = fault {
        return Err(CompareError::Stopped(masker.mask(&fault.to_string()).text.into()));
    }
    Ok(Compared {
        scored: scored?,
        by_rules: Replayer { pricing, ..Replayer::new(config) }.run(unscored)?,
    })
}

fn ask(
    ollama: &Ollama,
    batch: &Batch,
    settings: &Settings,
    log: &mut RequestLog,
) -> Result<Scored, ClassifierFault> {
    let now = jiff::Timestamp::now().as_millisecond();
    let ticket = authorize_and_log(ollama, batch, &settings.egress, log, ("replay", now))?;
    let reply = ollama.ask(batch);
    log_end(log, ticket, &reply);
    let (scored, failure) = reply.into_event(&ollama.name());
    failure.map_or(Ok(scored), |failure| Err(failure.into()))
}

fn scores_in(step: &Step) -> Option<&Scored> {
    if let Step::Ledger(Event::Scored(scored)) = step { Some(scored) } else { None }
}

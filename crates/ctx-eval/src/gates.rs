//! Runs the corpus, and checks the results against the gates of `docs/corpus.md`.

use std::collections::BTreeMap;

use ctx_core::Reducer;
use ctx_proof::{NotSent, Run, TaskEvent};

use crate::corpus::{Corpus, ExpectedFinding, Surface, Task};
use crate::mutations::{self, Case};
use crate::report::{AppliedBy, Gate, Metrics, Mutation, Report};
use crate::trial::Trial;
use crate::{EvalError, reasoner};

pub(crate) const SCRIPTED: [&str; 8] = [
    "same-logic",
    "conservation",
    "privacy",
    "findings",
    "admission",
    "replay",
    "mutations",
    "sole-guard",
];
pub(crate) const LIVE: [&str; 3] = ["live-accuracy", "live-proofs", "host-lifecycle"];
const BYTES_PER_CALL: u64 = 8_192;

#[derive(Default)]
struct Evaluation {
    run: Run,
    events: Vec<TaskEvent>,
    outcomes: BTreeMap<&'static str, Vec<bool>>,
    metrics: Metrics,
}

/// Runs the packaged corpus.
pub fn evaluate() -> Result<Report, EvalError> {
    run(&Corpus::packaged()?)
}

fn run(corpus: &Corpus) -> Result<Report, EvalError> {
    let mut evaluation = Evaluation::default();
    let calls = corpus.tasks.values().map(|task| task.surfaces.len() as u64).sum();
    evaluation.record_event(TaskEvent::Budgeted { calls, tokens: calls * BYTES_PER_CALL });
    let trials =
        corpus.tasks.values().map(|task| evaluation.task(task)).collect::<Result<Vec<_>, _>>()?;
    let mutations = evaluation.mutate(trials.first().map_or(&[], Vec::as_slice));

    let stored = serde_json::json!(evaluation.events).to_string();
    let replayed =
        Run::fold(&serde_json::from_str::<Vec<TaskEvent>>(&stored).map_err(EvalError::of)?);
    evaluation.record_outcome(
        "replay",
        replayed == evaluation.run && replayed.digest() == evaluation.run.digest(),
    );
    let gate =
        |name: &str| Gate::of(name, evaluation.outcomes.get(name).map_or(&[], Vec::as_slice));
    let gates = SCRIPTED.into_iter().chain(LIVE).map(gate).collect();
    let metrics = Metrics {
        tasks: corpus.tasks.len(),
        events: evaluation.events.len(),
        ..evaluation.metrics
    };
    Ok(Report::new(corpus.digest, metrics, gates, mutations))
}

impl Evaluation {
    fn record_event(&mut self, event: TaskEvent) {
        self.run.apply(&event);
        self.events.push(event);
    }

    fn record_outcome(&mut self, gate: &'static str, holds: bool) {
        self.outcomes.entry(gate).or_default().push(holds);
    }

    fn task(&mut self, task: &Task) -> Result<Vec<Trial>, EvalError> {
        let mut trials = Vec::new();
        for surface in task.surfaces.values() {
            let prepared = Trial::prepare(surface, &self.run)?;
            let admission =
                prepared.as_ref().map_or_else(NotSent::admission, |(_, admission)| *admission);
            let line = match &prepared {
                Err(NotSent::Abstain { span, .. }) => Some(span.line),
                _ => None,
            };
            self.record_event(TaskEvent::Triaged { admission });
            self.record_outcome(
                "admission",
                (admission, line) == (task.admission, surface.abstains_at),
            );
            self.metrics.cases += 1;
            self.metrics.abstentions += usize::from(line.is_some());
            if let Ok((trial, _)) = prepared {
                trials.push(self.answer_and_check(trial, surface)?);
            }
        }
        if let Some(first) = trials.first().map(logical_body) {
            let is_same = trials.iter().all(|trial| logical_body(trial) == first);
            self.record_outcome(
                "same-logic",
                is_same && !first.is_empty() && trials.len() == task.surfaces.len(),
            );
        }
        Ok(trials)
    }

    fn answer_and_check(
        &mut self,
        mut trial: Trial,
        surface: &Surface,
    ) -> Result<Trial, EvalError> {
        let unmapped = trial.source_map.unmapped.iter().map(|unmapped| &unmapped.span);
        let mut lines: Vec<usize> =
            trial.source_map.spans.iter().chain(unmapped).map(|span| span.line).collect();
        lines.sort_unstable();
        let is_sent = reasoner::statements(&trial.packet).len() == trial.source_map.spans.len();
        self.record_outcome(
            "conservation",
            is_sent && lines.into_iter().eq(1..=surface.logic.lines().count()),
        );
        let outgoing =
            format!("{} {}", trial.packet, serde_json::json!(trial.manifest)).to_lowercase();
        self.record_outcome(
            "privacy",
            !surface.terms.iter().any(|term| outgoing.contains(&term.to_lowercase())),
        );

        let tokens = trial.manifest.tokens;
        self.run.may_call(tokens).map_err(EvalError::of)?;
        self.record_event(TaskEvent::Called { tokens });
        trial.ask()?;
        let lifted = trial.lift();
        let certificate = lifted.certificate.digest();
        self.record_event(TaskEvent::Certified {
            lineage: lifted.certificate.lineage,
            certificate,
        });
        let accepted = lifted.findings.iter().filter(|verdict| verdict.accepted);
        let found = accepted.map(|verdict| ExpectedFinding {
            claim: verdict.claim.clone(),
            lines: verdict.places.iter().map(|place| place.line).collect(),
        });
        let found: Vec<ExpectedFinding> = found.collect();
        let counts = [lifted.findings.len(), surface.findings.len()];
        self.record_outcome(
            "findings",
            counts == [found.len(); 2]
                && surface.findings.iter().all(|expected| found.contains(expected)),
        );
        self.metrics.scripted_calls += 1;
        self.metrics.findings_accepted += found.len();
        Ok(trial)
    }

    fn mutate(&mut self, trials: &[Trial]) -> Vec<Mutation> {
        let is_clean =
            !trials.is_empty() && trials.iter().all(|trial| Case::of(trial).faults().is_empty());
        let outcome = |&(name, guard, change): &(&str, _, fn(&mut Case))| {
            let mut caught = is_clean;
            let mut is_sole_guard = is_clean;
            for trial in trials {
                let mut case = Case::of(trial);
                change(&mut case);
                let (own, others): (Vec<_>, Vec<_>) =
                    case.faults().into_iter().partition(|f| f.guard == guard);
                caught &= !own.is_empty();
                is_sole_guard &= !own.is_empty() && others.is_empty();
            }
            self.record_outcome("mutations", caught);
            self.record_outcome("sole-guard", is_sole_guard);
            self.metrics.mutations_caught += usize::from(caught);
            self.metrics.sole_guards += usize::from(is_sole_guard);
            Mutation {
                name: name.into(),
                guard,
                caught,
                is_sole_guard,
                applied_by: AppliedBy::of(guard),
            }
        };
        mutations::ALL.iter().map(outcome).collect()
    }
}

/// The statements of a packet, with each symbol numbered in the order of its first appearance.
fn logical_body(trial: &Trial) -> Vec<String> {
    let mut numbers = BTreeMap::new();
    let mut number = |word: &str| {
        let next = numbers.len();
        format!("x{}", numbers.entry(word.to_owned()).or_insert(next))
    };
    reasoner::statements(&trial.packet).iter().map(|s| s.renamed(&mut number).to_string()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Status;

    fn failed(change: fn(&mut Surface)) -> Vec<String> {
        let mut corpus = Corpus::packaged().unwrap();
        change(
            corpus.tasks.get_mut("05-threshold").unwrap().surfaces.get_mut("scientific").unwrap(),
        );
        let gates = run(&corpus).unwrap().gates.into_iter();
        gates.filter(|gate| gate.status == Status::Failed).map(|gate| gate.name).collect()
    }

    #[test]
    fn the_gates_pass_and_can_fail() {
        assert_eq!(failed(|_| {}), [""; 0]);
        assert_eq!(failed(|surface| surface.findings[0].lines.clear()), ["findings"]);
        assert_eq!(
            failed(|surface| surface.logic = surface.logic.replace("29", "28")),
            ["same-logic"]
        );
        assert_eq!(failed(|surface| surface.terms.push("ragment".into())), ["privacy"]);
        assert_eq!(failed(|surface| surface.logic += "perhaps"), ["same-logic", "admission"]);
    }
}

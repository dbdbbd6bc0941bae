//! What pairs of runs show, and what they cannot.
//!
//! A verdict is given on cost, requests and tasks solved. Each interval is at 99%, so that arms
//! which do not differ get any verdict in fewer than one trial of twenty.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};
use statrs::statistics::Statistics;

use crate::measure::Run;

/// The quantile at the upper end of an interval.
const UPPER: f64 = 0.995;
/// How often a trial of the size that is advised would find a difference that is there.
const POWER: f64 = 0.8;
/// The difference that a trial of the advised size would find: a tenth of the cost or the requests,
/// or ten points of tasks solved.
const WORTH_FINDING: f64 = 0.1;
/// A smaller change of cost or requests is called none, however steady it is.
const LEAST_CHANGE: f64 = 0.01;
const LEAST_PAIRS: usize = 3;

/// The two runs of one task.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pair {
    /// The run with ctx.
    pub with: Run,
    /// The run without ctx.
    pub without: Run,
}

/// How a figure with ctx compares with the same figure without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The figure is lower with ctx.
    Lower,
    /// The figure is higher with ctx.
    Higher,
    /// The sample cannot tell the arms apart.
    CannotTell,
}

/// One figure in both arms.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    /// The figure's sum over the runs with ctx.
    pub with: f64,
    /// The figure's sum over the runs without ctx.
    pub without: f64,
    /// The usual change within a pair: a share for cost and requests, and otherwise a difference.
    pub change: f64,
    /// The 99% interval of `change`, if there are enough pairs for one.
    pub interval: Option<[f64; 2]>,
    /// What the interval shows.
    pub verdict: Verdict,
    /// About how many pairs would find a change of a tenth. It is given if there is no verdict, and
    /// the interval does not rule such a change out.
    pub pairs_needed: Option<u64>,
}

/// All figures of a trial.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "they are the figures of a `Run`")]
pub struct Comparison {
    pub cost: Difference,
    pub requests: Difference,
    pub solved: Difference,
    pub recalls: Difference,
    pub rereads: Difference,
}

impl Comparison {
    /// What `pairs` show.
    pub fn of(pairs: &[Pair]) -> Self {
        let both = |figure: fn(&Run) -> f64| -> Vec<[f64; 2]> {
            pairs.iter().map(|pair| [figure(&pair.with), figure(&pair.without)]).collect()
        };
        Self {
            cost: by_ratio(&both(|run| run.dollars)),
            requests: by_ratio(&both(|run| run.requests as f64)),
            solved: by_outcome(&both(|run| f64::from(run.is_solved))),
            recalls: by_count(&both(|run| run.recalls as f64)),
            rereads: by_count(&both(|run| run.rereads as f64)),
        }
    }
}

impl Difference {
    /// A difference with no verdict yet.
    fn new(values: &[[f64; 2]], change: f64, interval: Option<[f64; 2]>) -> Self {
        let [with, without] =
            [0, 1].map(|arm| values.iter().fold(0.0, |sum, pair| sum + pair[arm]));
        Self { with, without, change, interval, verdict: Verdict::CannotTell, pairs_needed: None }
    }

    /// Adds the verdict. `deviation` is the standard deviation of a single pair, and `wanted` the
    /// change to find, on the same scale.
    fn judged(self, pairs: usize, deviation: f64, wanted: f64) -> Self {
        let verdict = match self.interval {
            Some([_, high]) if high < 0.0 && self.change <= -LEAST_CHANGE => Verdict::Lower,
            Some([low, _]) if low > 0.0 && self.change >= LEAST_CHANGE => Verdict::Higher,
            _ => Verdict::CannotTell,
        };
        let allows_a_tenth =
            self.interval.is_some_and(|ends| ends.iter().any(|end| end.abs() >= WORTH_FINDING));
        let is_open = verdict == Verdict::CannotTell && allows_a_tenth;
        Self {
            verdict,
            pairs_needed: is_open.then(|| pairs_to_find(wanted, deviation, pairs)),
            ..self
        }
    }
}

/// The fewest pairs, beyond those `so_far`, that would most likely find the change that is
/// `wanted`.
fn pairs_to_find(wanted: f64, deviation: f64, so_far: usize) -> u64 {
    let count = |quantiles: f64| (quantiles * deviation / wanted).powi(2).ceil() as u64;
    let normal = Normal::standard();
    let least = count(normal.inverse_cdf(UPPER) + normal.inverse_cdf(POWER)).max(so_far as u64 + 1);
    // A small sample has wider intervals than the normal distribution gives.
    let is_enough = |&pairs: &u64| {
        let students = StudentsT::new(0.0, 1.0, (pairs - 1) as f64);
        students.is_ok_and(|students| {
            pairs >= count(students.inverse_cdf(UPPER) + students.inverse_cdf(POWER))
        })
    };
    (least..least + 20).find(is_enough).unwrap_or(least)
}

/// The mean of `differences`, and Student's interval for it.
fn mean_and_interval(differences: &[f64]) -> (f64, Option<[f64; 2]>) {
    let count = differences.len() as f64;
    let mean = if differences.is_empty() { 0.0 } else { differences.mean() };
    let students =
        StudentsT::new(0.0, 1.0, count - 1.0).ok().filter(|_| differences.len() >= LEAST_PAIRS);
    let margin =
        students.map(|students| students.inverse_cdf(UPPER) * differences.std_dev() / count.sqrt());
    (mean, margin.map(|margin| [mean - margin, mean + margin]))
}

/// Tasks differ in size far more than arms do, so each pair counts by its ratio.
fn by_ratio(values: &[[f64; 2]]) -> Difference {
    let logs = values.iter().map(|[with, without]| (with / without).ln());
    let logs: Vec<f64> = logs.filter(|log| log.is_finite()).collect();
    let (mean, interval) = mean_and_interval(&logs);
    let difference =
        Difference::new(values, mean.exp_m1(), interval.map(|ends| ends.map(f64::exp_m1)));
    difference.judged(logs.len(), logs.std_dev(), WORTH_FINDING.ln_1p())
}

fn by_count(values: &[[f64; 2]]) -> Difference {
    let differences: Vec<f64> = values.iter().map(|[with, without]| with - without).collect();
    let (mean, interval) = mean_and_interval(&differences);
    Difference::new(values, mean, interval)
}

/// Agresti and Min's interval, which adds half a pair to each of the four outcomes. Student's would
/// have no width when all pairs agree.
fn by_outcome(values: &[[f64; 2]]) -> Difference {
    let count = |is: fn(&&[f64; 2]) -> bool| values.iter().filter(is).count() as f64;
    let gained = count(|[with, without]| with > without);
    let lost = count(|[with, without]| with < without);
    let all = values.len() as f64 + 2.0;
    let centre = (gained - lost) / all;
    let deviation = ((gained + lost + 1.0) / all - centre * centre).sqrt();
    let margin = Normal::standard().inverse_cdf(UPPER) * deviation / all.sqrt();
    let interval = [(centre - margin).max(-1.0), (centre + margin).min(1.0)];
    let change = (gained - lost) / values.len().max(1) as f64;
    let interval = (values.len() >= LEAST_PAIRS).then_some(interval);
    Difference::new(values, change, interval).judged(values.len(), deviation, WORTH_FINDING)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Pairs of tasks that differ in size and hardness. ctx multiplies the cost by `factor`.
    fn simulated(random: &mut Rng, count: u64, factor: f64) -> Comparison {
        let pair = |_| {
            let (size, hardness) = ((4.0 * random.f64()).exp(), random.f64());
            let mut run = |factor: f64| {
                // One run in ten wanders off, and takes up to four times as long.
                let detour = if random.f64() < 0.1 { 1.0 + 3.0 * random.f64() } else { 1.0 };
                let steps = 10.0 * size * detour * (0.6 + 0.8 * random.f64());
                let dollars = factor * steps.powf(1.3) / 100.0;
                Run {
                    dollars,
                    requests: steps as u64,
                    is_solved: random.f64() > hardness,
                    ..Run::default()
                }
            };
            Pair { with: run(factor), without: run(1.0) }
        };
        Comparison::of(&(0..count).map(pair).collect::<Vec<_>>())
    }

    #[test]
    fn identical_arms_get_a_verdict_in_at_most_one_trial_of_twenty() {
        for count in [3, 5, 10, 30, 100] {
            let claims = |seed: &u64| {
                let Comparison { cost, requests, solved, .. } =
                    simulated(&mut Rng::with_seed(*seed), count, 1.0);
                [cost, requests, solved].iter().any(|figure| figure.verdict != Verdict::CannotTell)
            };
            let wrong = (0..1_000).filter(claims).count();
            assert!(wrong <= 50, "{wrong} of 1000 with {count} pairs");
        }
    }

    #[test]
    fn a_trial_of_the_size_that_is_advised_mostly_finds_a_tenth() {
        let needed = simulated(&mut Rng::with_seed(1), 100, 1.0).cost.pairs_needed.unwrap();
        let finds = |seed: &u64| {
            simulated(&mut Rng::with_seed(*seed), needed, 1.1).cost.verdict == Verdict::Higher
        };
        let found = (0..100).filter(finds).count();
        assert!((55..=95).contains(&found), "{found} of 100 with {needed} pairs");
    }

    #[test]
    fn a_tenth_is_not_ruled_out_while_the_interval_holds_it() {
        let run = |dollars| Run { dollars, ..Run::default() };
        let cost = |ratios: [f64; 3]| {
            Comparison::of(&ratios.map(|ratio| Pair { with: run(ratio), without: run(1.0) })).cost
        };
        assert!(cost([0.85, 0.88, 0.92]).pairs_needed.is_some_and(|needed| needed > 3));
        assert_eq!(cost([0.999, 1.0, 1.001]).pairs_needed, None);
    }

    #[test]
    fn too_few_pairs_give_no_interval() {
        for count in 0..3 {
            let comparison = simulated(&mut Rng::with_seed(1), count, 0.1);
            assert!(comparison.cost.interval.is_none() && comparison.solved.change.is_finite());
        }
    }
}

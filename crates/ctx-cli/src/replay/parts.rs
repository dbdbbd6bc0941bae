//! The parts of a bill, as they are shown.

use super::figures::Figures;

pub(super) const TITLE: &str = "Where the money goes without ctx";

pub(super) struct Part {
    pub(super) name: &'static str,
    /// The part's cost, in uncached input tokens' worth.
    pub(super) amount: f64,
    /// The amount as a fraction of the whole bill.
    pub(super) share: f64,
    /// The length of the bar: the amount as a fraction of the largest part.
    pub(super) length: f64,
    pub(super) is_reducible: bool,
}

/// The parts of the bill in `figures`. Calls and reasoning are reducible only if `folds` is true.
pub(super) fn of(figures: &Figures, folds: bool) -> [Part; 8] {
    let spent = figures.spending;
    let parts = [
        ("output", spent.output, false),
        ("new input", spent.new_input, false),
        ("system prompt and tools", spent.system, false),
        ("history: prompts and answers", spent.other_history, false),
        ("history: reasoning", spent.reasoning, folds),
        ("history: calls", spent.calls, folds),
        ("history: results", spent.results, true),
        ("rewrites after a cold cache", spent.rewrites, true),
    ];
    let amounts = parts.map(|(_, amount, _)| amount);
    let total = amounts.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let largest = amounts.into_iter().fold(f64::MIN_POSITIVE, f64::max);
    parts.map(|(name, amount, is_reducible)| Part {
        name,
        amount,
        share: amount / total,
        length: amount / largest,
        is_reducible,
    })
}

/// How much of the bill is in the parts that ctx can do nothing about.
pub(super) fn out_of_reach(parts: &[Part]) -> String {
    let share: f64 = parts.iter().filter(|part| !part.is_reducible).map(|part| part.share).sum();
    format!("{:.0}% of the bill is out of ctx's reach.", share * 100.0)
}

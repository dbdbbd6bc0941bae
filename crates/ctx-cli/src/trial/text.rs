//! A trial's report in words, for the terminal and the page alike.

use ctx_core::text::{counted, dollars};
use ctx_trial::{Comparison, Difference, Report, Verdict};

use crate::output::{self, DIM, plain_lines};

pub(super) const COLUMNS: [&str; 5] =
    ["", "with ctx", "without", "change in a task", "99% interval"];
pub(super) const METHOD: &str = "Tokens are as the provider counted them, at list prices. Each run is billed as if it began \
    with an empty cache. Secrets were masked in both arms.";

pub(super) fn render(report: &Report) -> String {
    let table = report.comparison.as_ref().filter(|_| !report.pairs.is_empty());
    let table = table.map(|figures| output::table(&COLUMNS, &rows(figures), 1..5) + "\n");
    let lines = plain_lines(&sentences(report).join("\n"));
    let method = if table.is_some() { format!("{DIM}{METHOD}{DIM:#}\n") } else { String::new() };
    format!("\n{}{lines}{method}", table.unwrap_or_default())
}

pub(super) fn rows(figures: &Comparison) -> Vec<Vec<String>> {
    let count: fn(f64) -> String = |count| format!("{count:.0}");
    let percent: fn(f64) -> String = |share| format!("{:+}%", (100.0 * share).round() as i64);
    let points: fn(f64) -> String = |share| format!("{:+.0} points", 100.0 * share);
    let each: fn(f64) -> String = |count| format!("{count:+.1}");
    let row = |name: &str,
               figure: &Difference,
               sum: fn(f64) -> String,
               change: fn(f64) -> String| {
        let interval =
            figure.interval.map_or("too few pairs".into(), |ends| ends.map(change).join(" to "));
        vec![name.into(), sum(figure.with), sum(figure.without), change(figure.change), interval]
    };
    vec![
        row("cost", &figures.cost, dollars, percent),
        row("requests", &figures.requests, count, percent),
        row("solved", &figures.solved, count, points),
        row("recalls", &figures.recalls, count, each),
        row("re-reads", &figures.rereads, count, each),
    ]
}

/// The conclusions of `report`, one sentence each.
pub(crate) fn sentences(report: &Report) -> Vec<String> {
    let Report { agent, model, pairs, .. } = report;
    let mut lines = Vec::new();
    for assumption in &report.assumptions {
        let verdict = if assumption.holds { "YES" } else { "NO " };
        lines.push(format!("{verdict} {}. {}", assumption.claim, assumption.evidence));
    }
    if let Some(figures) = &report.comparison {
        lines.extend([
            verdict(
                &figures.cost,
                ["cost", "A typical task costs less", "A typical task costs MORE"],
            ),
            verdict(
                &figures.requests,
                [
                    "requests",
                    "A typical task takes fewer requests",
                    "A typical task takes MORE requests",
                ],
            ),
            verdict(
                &figures.solved,
                ["tasks solved", "FEWER tasks are solved", "More tasks are solved"],
            ),
        ]);
        lines.extend(caveats(report, figures));
    }
    let size =
        report.comparison.as_ref().map(|_| format!("{} of runs in ", counted(pairs.len(), "pair")));
    let end = if report.is_complete { "" } else { " It was stopped before its end." };
    let with_model = if model.is_empty() { String::new() } else { format!(" with {model}") };
    lines.push(format!(
        "{}{agent}{with_model}, for {} in all.{end}",
        size.unwrap_or_else(|| "In ".into()),
        dollars(report.dollars)
    ));
    lines
}

fn verdict(figure: &Difference, [name, lower, higher]: [&str; 3]) -> String {
    let open = format!("This sample cannot tell the arms apart in {name}");
    match (figure.verdict, figure.pairs_needed) {
        (Verdict::Lower, _) => format!("{lower} with ctx."),
        (Verdict::Higher, _) => format!("{higher} with ctx."),
        _ if figure.interval.is_none() => format!("{open}: that takes at least 3 tasks."),
        (_, Some(needed)) => {
            format!("{open}. About {needed} tasks would find a difference of a tenth.")
        }
        (_, None) => {
            format!("No difference in {name} shows, and the interval rules out one of a tenth.")
        }
    }
}

fn caveats(report: &Report, Comparison { cost, solved, .. }: &Comparison) -> Vec<String> {
    let pairs = &report.pairs;
    let mut lines = Vec::new();
    let runs = || pairs.iter().flat_map(|pair| [&pair.with, &pair.without]);
    if cost.verdict == Verdict::Lower && cost.with > cost.without {
        lines.push(
            "The whole bill was HIGHER with ctx all the same, through its largest tasks.".into(),
        );
    }
    if cost.with < cost.without && solved.with < solved.without {
        lines.push("A run that fails may end early, and so look cheap.".into());
    }
    if let uncut @ 1.. = pairs.iter().filter(|pair| pair.with.cuts == 0).count() {
        let all = counted(pairs.len(), "task");
        lines.push(format!("In {uncut} of {all} ctx made no cut, so those show nothing of cuts."));
    }
    if let late @ 1.. = runs().filter(|run| run.was_late).count() {
        lines.push(format!("The time limit stopped {}.", counted(late, "run")));
    }
    if report.refusals != [0; 2] {
        let [with, without] = report.refusals.map(|count| counted(count, "run"));
        lines.push(format!("The provider broke off {with} with ctx, and {without} without."));
    }
    if !pairs.is_empty() && !runs().any(|run| run.is_solved) {
        lines.push(
            "No run solved its task. See to the checks, and to the agent's permissions after `--`."
                .into(),
        );
    }
    if runs().any(|run| run.is_price_assumed) {
        lines.push(
            "The model has no list price, so it got your own, your agent's or a usual one.".into(),
        );
    }
    lines
}

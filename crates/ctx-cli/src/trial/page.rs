//! A trial's report as one page.

use ctx_core::text::dollars;
use ctx_trial::{Report, Run};
use maud::{Markup, html};

use super::text::{COLUMNS, METHOD, rows, sentences};
use crate::page::page;

pub(super) fn render(report: &Report) -> String {
    let body = html! {
        @for sentence in sentences(report) { p { (sentence) } }
        @if let Some(figures) = report.comparison.as_ref().filter(|_| !report.pairs.is_empty()) {
            (table(&COLUMNS, &rows(figures)))
            h2 { "Each pair" }
            (pairs(report))
            p.muted { (METHOD) }
        }
        p.muted { "Made by ctx " (report.ctx) ". " code { "ctx verify FILE --key KEY" } " checks the signed report, and prints what it says." }
    };
    page("ctx trial", &body)
}

fn pairs(report: &Report) -> Markup {
    let cells = |number: usize, arm: &str, run: &Run| {
        let solved = if run.is_solved { "yes" } else { "no" };
        let counts = [
            run.requests,
            run.cuts,
            run.recalls,
            run.rereads,
            run.usage.prompt,
            run.usage.cached,
            run.usage.output,
        ]
        .map(|count| count.to_string());
        [&[format!("{number}, {arm}"), solved.into(), dollars(run.dollars)][..], &counts].concat()
    };
    let both = report.pairs.iter().zip(1..).flat_map(|(pair, number)| {
        [cells(number, "with ctx", &pair.with), cells(number, "without", &pair.without)]
    });
    table(
        &[
            "pair",
            "solved",
            "cost",
            "requests",
            "cuts",
            "recalls",
            "re-reads",
            "tokens in",
            "cached",
            "out",
        ],
        &both.collect::<Vec<_>>(),
    )
}

fn table(head: &[&str], rows: &[Vec<String>]) -> Markup {
    html! { div.scroll { table.figures {
        thead { tr { @for name in head { th { (name) } } } }
        tbody { @for row in rows { tr { @for cell in row { td { (cell) } } } } }
    } } }
}

//! A replay as one page: the figures, the charts, and the edits of the dearest logs.

use ctx_core::text::{compact, counted};
use ctx_prune::{Detail, Edit, Replay, Replayed, ReplayedFold, tokens};
use maud::{Markup, html};

use super::chart::chart;
use super::figures::Figures;
use super::parts;
use super::report::LogReport;
use super::summary::Summary;
use crate::logs::Source;
use crate::page::{list, page};

pub(super) fn render(summary: &Summary) -> String {
    let total = &summary.total;
    let report = summary.report;
    let (shown, rest) = summary.logs.split_at(summary.shown);
    let skipped: Vec<_> =
        report.skipped.iter().map(|file| format!("{}: {}", file.path, file.reason)).collect();
    let body = html! {
        p.headline.bad[total.is_loss()].muted[!total.is_loss() && !total.is_saving()] {
            (summary.headline())
        }
        @for line in summary.beside_headline() { p { (line) } }
        p.muted { "Modelled from recorded sessions. " a href="#method" { "How, and its limits" } }
        @if total.requests > 0 {
            (spending(total, report.folds))
            @if let Some(recorded) = summary.recorded() { p.muted { (recorded) } }
            h2 { "Logs" }
            @if !summary.hosts.is_empty() { (hosts(summary)) }
            (logs(shown, Some(total).filter(|_| summary.logs.len() > 1), true))
        }
        @if !rest.is_empty() {
            details { summary { (counted(rest.len(), "cheaper log")) } (logs(rest, None, false)) }
        }
        div #method .muted { h2 { "Method" } (list(&summary.method())) }
        @if !skipped.is_empty() {
            details { summary { (counted(skipped.len(), "skipped file")) } (list(&skipped)) }
        }
        @for (index, log) in shown.iter().enumerate() {
            @if let Some(replay) = &log.detail {
                section id={ "log-" (index) } { (section(log, replay, report.source)) }
            }
        }
    };
    page("ctx replay", &body)
}

fn spending(total: &Figures, folds: bool) -> Markup {
    let parts = parts::of(total, folds);
    html! {
        h2 { (parts::TITLE) }
        table.parts { @for part in &parts {
            tr.reducible[part.is_reducible] {
                td { (part.name) }
                td { (total.written(part.amount)) }
                td { (format!("{:.0}%", part.share * 100.0)) }
                td { div.bar style={ "width:" (format!("{:.1}%", part.length * 100.0)) } {} }
                td { @if part.is_reducible { "ctx can reduce" } }
            }
        } }
        p.muted { (parts::out_of_reach(&parts)) }
    }
}

fn table(first: &str, rows: &Markup, total: Option<&Figures>) -> Markup {
    html! { div.scroll { table.figures {
        thead { tr {
            th { (first) } @for column in Figures::COLUMNS { th { (column) } } th { "peak context" }
        } }
        tbody { (rows) }
        @if let Some(total) = total { tfoot { tr { td { "total" } (cells(total)) } } }
    } } }
}

fn hosts(summary: &Summary) -> Markup {
    let rows = html! { @for (host, logs, figures) in &summary.hosts {
        tr { td { (host) " " span.muted { (counted(*logs, "log")) } } (cells(figures)) }
    } };
    table("host", &rows, None)
}

fn logs(logs: &[&LogReport], total: Option<&Figures>, have_sections: bool) -> Markup {
    let rows = html! { @for (index, log) in logs.iter().enumerate() { tr {
        td title=(log.path) {
            @if have_sections { a href={ "#log-" (index) } { (name(log)) } } @else { (name(log)) }
            div.prompt { (log.title()) }
        }
        (cells(&log.figures))
    } } };
    table("log", &rows, total)
}

fn name(log: &LogReport) -> Markup {
    html! { (log.project) ", " (log.host) @if let Some(date) = &log.date { ", " (date) } }
}

fn cells(figures: &Figures) -> Markup {
    let peaks = [figures.without_ctx, figures.with_ctx].map(|bill| compact(bill.peak_context));
    let change = figures.change();
    html! {
        @for cell in figures.cells() { td.bad[figures.is_loss() && cell == change] { (cell) } }
        td { (peaks.join(" → ")) }
    }
}

fn section(log: &LogReport, replay: &Replay, source: Source) -> Markup {
    let figures = &log.figures;
    html! {
        h2 { (name(log)) }
        p.muted { (log.title()) br; code { (log.path) } }
        @if source != Source::ScriptedSample {
            p.muted { "To see what a ref stands for: " code { "ctx recall REF --session FILE" } }
        }
        @for note in &log.notes { p.muted { (note) } }
        @if replay.requests.len() > figures.requests {
            p.muted { "The charts also have the earlier requests, which its figures leave out." }
        }
        (history(figures, replay))
    }
}

/// The charts of one conversation, and each of its cuts.
pub(super) fn history(figures: &Figures, replay: &Replay) -> Markup {
    html! {
        p.legend { span.without { "without ctx" } span.with { "with ctx" } span.cut { "cut" } }
        div.columns {
            (chart("Context, in tokens", replay, |a| a.context as f64, |n| compact(n as u64)))
            (chart("Cumulative cost", replay, |a| figures.amount(a.bill), |n| figures.written(n)))
        }
        @for (request, number) in replay.requests.iter().zip(1..) {
            @if let Some(trigger) = request.trigger {
                details.group open[request.edits.len() + request.folds.len() < 12] {
                    summary {
                        b { "Request " (number) }
                        @if request.origin > 0 { " (line " (request.origin) ")" } ": "
                        (what_was_cut(request)) ", since " (trigger)
                    }
                    @for folding in &request.folds { (recap(folding)) }
                    @for edit in &request.edits { (stub(edit)) }
                }
            }
        }
        @if replay.requests.iter().all(|request| request.trigger.is_none()) {
            p.muted { "Nothing was cut" @if replay.recorded { "." } @else { ": too little grew old to repay rewriting the cache." } }
        }
    }
}

fn what_was_cut(request: &Replayed) -> String {
    let folds = (!request.folds.is_empty()).then(|| counted(request.folds.len(), "recap"));
    let stubs = (!request.edits.is_empty()).then(|| counted(request.edits.len(), "stub"));
    folds.into_iter().chain(stubs).collect::<Vec<_>>().join(" and ")
}

fn recap(
    ReplayedFold { origins: (first, last), tokens: before, replaced, fold }: &ReplayedFold,
) -> Markup {
    let tag = if fold.detail == Detail::Full { "folded" } else { "shortened" };
    html! {
        details.row {
            summary {
                code { (fold.reference) }
                span.grow { (counted(fold.reference.rounds as usize, "round")) @if *last > 0 { ", lines " (first) " to " (last) } }
                span.tag { (tag) }
                span.muted.size { (compact(*before)) " → " (compact(tokens(fold.text.len()))) " tokens" }
            }
            div.columns {
                @if !replaced.is_empty() { div { h3 { "How each message began" } pre.before { (replaced) } } }
                div { h3 { "The recap" } pre { (fold.text) } }
            }
        }
    }
}

fn stub(edit: &Edit) -> Markup {
    let omission = &edit.stub.omission;
    let sizes = [omission.bytes as usize, edit.stub.text.len()].map(|bytes| compact(tokens(bytes)));
    html! {
        details.row {
            summary {
                code { (omission.reference) }
                span.grow { (edit.source) }
                span.tag { (edit.stub.why()) }
                span.muted.size { (sizes[0]) " → " (sizes[1]) " tokens" }
            }
            div.columns {
                @if !edit.replaced.is_empty() { div { h3 { "How it began" } pre.before { (edit.replaced) } } }
                div { h3 { "The stub" } pre { (edit.stub.text) } }
            }
        }
    }
}

//! A review as the sections of a page.

use ctx_core::text::counted;
use ctx_review::{Commit, Comparison, Review, Uncommitted};
use maud::{Markup, html};

use super::{diff, picture};
use crate::page::{facts, list};

pub(crate) fn sections(review: &Review) -> Markup {
    html! {
        (facts(review.facts()))
        (commits(&review.commits))
        @if !review.excluded.names().is_empty() {
            h3 { "Not committed, and so excluded" }
            (uncommitted(&review.excluded))
        }
        (architecture(&review.architecture))
        h2 { "Diff" }
        @if let Ok(coverage) = review.coverage.get() {
            p.muted {
                "Coverage is from " code { (coverage.run.command) } ". Added lines are marked "
                span.good { "✓ covered" } ", " span.bad { "✗ uncovered" } " or · not executable."
            }
        }
        (diff::files(&review.files))
    }
}

pub(crate) fn commits(commits: &[Commit]) -> Markup {
    let lines: Vec<_> = commits.iter().map(|it| format!("{:.12} {}", it.id, it.subject)).collect();
    folded(&counted(lines.len(), "commit"), &lines)
}

pub(crate) fn uncommitted(Uncommitted { staged, unstaged, untracked }: &Uncommitted) -> Markup {
    html! { @for (kind, names) in [("staged", staged), ("unstaged", unstaged), ("untracked", untracked)] {
        (folded(&counted(names.len(), &format!("{kind} file")), names))
    } }
}

fn folded(title: &str, lines: &[String]) -> Markup {
    html! { @if !lines.is_empty() { details open[lines.len() < 8] { summary { (title) } (list(lines)) } } }
}

fn architecture(comparison: &Comparison) -> Markup {
    let (before, after) = (comparison.before.get(), comparison.after.get());
    if before.is_err() && after.is_err() {
        return html! {};
    }
    let [changes, earlier, later] = picture::draw(before.ok(), after.ok());
    let both = before.and(after).map_err(|why| format!("one end is missing, since {why}"));
    let views = [
        ("Changes", both.map(|_| changes)),
        ("Before", before.map(|_| earlier).map_err(String::from)),
        ("After", after.map(|_| later).map_err(String::from)),
    ];
    let first = views.iter().position(|(_, view)| view.is_ok());
    html! {
        h2 { "Architecture" }
        // Radio buttons make tabs without a script.
        div.tabs { @for (at, (name, view)) in views.iter().enumerate() {
            label { input type="radio" name="view" checked[Some(at) == first]; (name) }
            div.view { @match view {
                Ok(picture) => (picture),
                Err(why) => p.muted { "Unavailable: " (why) },
            } }
        } }
        @if let Ok(check) = after {
            @if !check.problems.is_empty() { h3.bad { "Problems" } (list(&check.problems)) }
            @if !check.unused.is_empty() { h3 { "Allowed, and unused" } (list(&check.unused)) }
        }
    }
}

//! A review as the sections of a page.

use ctx_core::text::counted;
use ctx_review::{Commit, Comparison, Review, Uncommitted};
use maud::{Markup, html};

use super::{diff, picture, room};
use crate::page::{facts, list};

/// A list with more commits than this starts collapsed.
const OPEN_COMMITS: usize = 20;

pub(crate) fn sections(review: &Review) -> Markup {
    with_diagrams(review, &[])
}

/// `diagrams` are the names of the draw.io files beside the page.
pub(super) fn with_diagrams(review: &Review, diagrams: &[&str]) -> Markup {
    let shares = room::share(&review.files);
    let sections = [
        ("files", "Files", Some(diff::index(&shares))),
        ("commits", "Commits", commit_table(review)),
        ("excluded", "Not committed, and so excluded", excluded(&review.excluded)),
        ("architecture", "Architecture", architecture(&review.architecture, diagrams)),
        ("diff", "Diff", (!shares.is_empty()).then(|| lines(review, &shares))),
    ];
    let present = sections.iter().filter_map(|(id, title, body)| Some((id, title, body.as_ref()?)));
    html! { div {
        (facts(review.facts()))
        nav.sections { @for (id, title, _) in present.clone() {
            a href={ "#review-" (id) } { (title) }
        } }
        @for (id, title, body) in present { h2 id={ "review-" (id) } { (title) } (body) }
    } }
}

fn lines(review: &Review, shares: &[room::FileShare]) -> Markup {
    html! {
        @if let Ok(coverage) = review.coverage.get() {
            p.muted {
                "Coverage is from " code { (coverage.run.command) } ". Added lines are marked "
                span.good { "✓ covered" } ", " span.bad { "✗ uncovered" } " or · not executable."
            }
        }
        (diff::files(shares))
    }
}

fn commit_table(review: &Review) -> Option<Markup> {
    let unlisted = review.commit_count.saturating_sub(review.commits.len());
    (!review.commits.is_empty()).then(|| {
        html! {
            details open[review.commits.len() <= OPEN_COMMITS] {
                summary { (counted(review.commit_count, "commit")) }
                table.index { @for commit in &review.commits { tr {
                    td.name { code { (format!("{:.12}", commit.id)) } }
                    td { (commit.subject) }
                    td.name.muted { time datetime=(commit.date) { (commit.short_date()) } }
                } } }
                @if unlisted > 0 { p.muted { "and " (unlisted) " older" } }
            }
        }
    })
}

pub(crate) fn commits(commits: &[Commit]) -> Markup {
    let lines: Vec<_> = commits.iter().map(Commit::to_string).collect();
    folded(&counted(lines.len(), "commit"), &lines)
}

fn excluded(files: &Uncommitted) -> Option<Markup> {
    (!files.names().is_empty()).then(|| uncommitted(files))
}

pub(crate) fn uncommitted(Uncommitted { staged, unstaged, untracked }: &Uncommitted) -> Markup {
    html! { @for (kind, names) in [("staged", staged), ("unstaged", unstaged), ("untracked", untracked)] {
        (folded(&counted(names.len(), &format!("{kind} file")), names))
    } }
}

fn folded(title: &str, lines: &[String]) -> Markup {
    html! { @if !lines.is_empty() { details open[lines.len() < 8] { summary { (title) } (list(lines)) } } }
}

fn architecture(comparison: &Comparison, diagrams: &[&str]) -> Option<Markup> {
    let (before, after) = (comparison.before.get(), comparison.after.get());
    if before.is_err() && after.is_err() {
        return None;
    }
    let [changes, earlier, later] = picture::draw(before.ok(), after.ok());
    let both = before.and(after).map_err(|why| format!("one end is missing, since {why}"));
    let views = [
        ("Changes", both.map(|_| changes)),
        ("Before", before.map(|_| earlier).map_err(String::from)),
        ("After", after.map(|_| later).map_err(String::from)),
    ];
    let first = views.iter().position(|(_, view)| view.is_ok());
    Some(html! {
        // Radio buttons make tabs without a script.
        div.tabs { @for (at, (name, view)) in views.iter().enumerate() {
            label { input type="radio" name="view" checked[Some(at) == first]; (name) }
            div.view { @match view {
                Ok(picture) => (picture),
                Err(why) => p.muted { "Unavailable: " (why) },
            } }
        } }
        @if !diagrams.is_empty() {
            p.muted { "For draw.io:" @for name in diagrams { " " a href=(name) download { (name) } } }
        }
        @if let Ok(check) = after {
            @if !check.problems.is_empty() { h3.bad { "Problems" } (list(&check.problems)) }
            @if !check.unused.is_empty() { h3 { "Allowed, and unused" } (list(&check.unused)) }
        }
    })
}

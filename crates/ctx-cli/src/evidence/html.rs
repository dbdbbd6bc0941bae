//! A run's report as one page.

use std::path::Path;

use base64::Engine as _;
use ctx_core::text::{compact, counted};
use ctx_evidence::{Attachment, CriterionState, Evidence, Outcome, Report, Source, Test, Verdict};
use maud::{Markup, html};

use crate::page::{facts, list, page};
use crate::review;

/// The most bytes of pictures that a page embeds. Further pictures are only linked.
const INLINE_BYTES: u64 = 24 << 20;
const OUTPUT_BYTES: usize = 8_000;

pub(super) fn render(report: &Report, bundle: &Path) -> String {
    let notes = &report.author_notes;
    let mut room = INLINE_BYTES;
    let (checks, authors) = report.criteria_by_origin();
    let body = html! {
        p.headline.bad[report.verdict != Verdict::Verified] { (report.verdict) }
        p { (report.goal) }
        @for blocker in &report.blockers { p.bad { (blocker) } }
        p.muted {
            @if !authors.is_empty() { "Reviewed by the author alone (self-review). " }
            "Written on " (ctx_review::date(report.at)) ". "
            "ctx observed the commands and the source; check this folder with " code { "ctx verify" } "."
        }
        @if checks.len() + report.edits_of_checks.len() > 0 {
            h2 { "The repository's checks, as ctx observed them" }
            @for edit in &report.edits_of_checks { p.bad { (edit) } }
            table { @for state in &checks { (criterion(state)) } }
        }
        @if !authors.is_empty() {
            h2 { "Criteria" }
            table { @for state in &authors { (criterion(state)) } }
        }
        h2 { "Checks" }
        @for evidence in &report.checks { (check(evidence, bundle)) }
        @if report.checks.is_empty() { p.muted { "None." } }
        h2 { "Source" }
        @match report.source.get() {
            Ok(state) => (source(state)),
            Err(why) => p.bad { "Unavailable: " (why) },
        }
        h2 { "Changed files" }
        (list(&report.changed_files))
        @if !notes.changes.is_empty() { h3 { "In the author's words" } (list(&notes.changes)) }
        h2 { "Tests added or changed" }
        (list(&report.changed_test_files))
        @if !report.tests.is_empty() {
            h3 { "Named by the author, with outcomes from JUnit XML" }
            table { @for named in &report.tests { (test(named)) } }
        }
        h2 { "Artifacts" }
        @for attachment in &report.artifacts { (artifact(attachment, bundle, &mut room)) }
        @if report.artifacts.is_empty() { p.muted { "None." } }
        h2 { "Skipped, in the author's words" }
        (list(&notes.skipped))
        h2 { "Limitations" }
        (list(&report.limitations))
        @if !notes.limitations.is_empty() { h3 { "In the author's words" } (list(&notes.limitations)) }
        h2 { "Review of the commits" }
        @match report.review.get() {
            Ok(review) => (review::html::sections(review)),
            Err(why) => p.muted { "Unavailable: " (why) },
        }
    };
    page("ctx evidence", &body)
}

fn criterion(CriterionState { criterion, passed, reason, .. }: &CriterionState) -> Markup {
    html! { tr {
        td.name { code { (criterion.id) } " " span.tag { (criterion.kind) } }
        td { (criterion.text) br; span.muted { (reason) } }
        @if *passed { td.name.good { "met" } } @else { td.name.bad { "not met" } }
    } }
}

fn check(evidence: &Evidence, bundle: &Path) -> Markup {
    let record = &evidence.record;
    let output = record
        .command
        .as_ref()
        .map(|_| record.artifact.excerpt(bundle, OUTPUT_BYTES, record.artifact.path.as_ref()));
    html! { details.row id=(record.id) {
        summary {
            code { (record.id) }
            span.tag { (record.criterion) " " (record.kind) }
            span.grow { @if let Some(seen) = &record.command { (seen.line) } }
            span.muted.bad[record.has_failed()] { (evidence.summary()) }
        }
        p.muted { "Taken on " (record.when()) "." }
        @if let Some(summary) = &record.summary { p { "In the author's words: " (summary) } }
        @if let Some(seen) = record.command.as_ref().filter(|seen| !seen.failed_names.is_empty()) {
            p.bad { "Failed tests" } (list(&seen.failed_names))
        }
        @for judgement in &evidence.judgements {
            p { "Self-review, " (judgement.verdict) ": " (judgement.notes) }
        }
        @match output {
            Some(Some(text)) => pre { (text) },
            Some(None) => p.bad { "Its output has changed, or is gone." },
            None => {},
        }
        p { a href=(record.artifact.path) download { (record.artifact.path) } }
    } }
}

fn source(source: &Source) -> Markup {
    html! {
        (facts(source.facts()))
        (review::html::commits(&source.commits))
        (review::html::uncommitted(&source.uncommitted))
    }
}

fn test(Test { named, outcome, evidence }: &Test) -> Markup {
    html! { tr {
        td {
            code { (named.name) }
            @for more in named.file.iter().chain(&named.behavior) { br; span.muted { (more) } }
        }
        td.name.good[*outcome == Outcome::Passed].bad[*outcome == Outcome::Failed] {
            (outcome) @if let Some(id) = evidence { " in " a href={ "#" (id) } { (id) } }
        }
    } }
}

fn artifact(attachment: &Attachment, bundle: &Path, room: &mut u64) -> Markup {
    let Attachment { label, description, artifact } = attachment;
    let content = (artifact.bytes <= *room).then(|| artifact.read(bundle)).flatten();
    // An SVG file is a document, and is only ever linked.
    let is_raster =
        |kind: &&str| ["image/png", "image/jpeg", "image/gif", "image/webp"].contains(kind);
    let picture = content.and_then(|bytes| {
        let kind = infer::get(&bytes).map(|kind| kind.mime_type()).filter(is_raster)?;
        *room -= artifact.bytes;
        Some(format!("data:{kind};base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes)))
    });
    let size = if artifact.bytes < 1_000 {
        counted(artifact.bytes as usize, "byte")
    } else {
        compact(artifact.bytes) + "B"
    };
    html! { figure {
        figcaption {
            a href=(artifact.path) download { (label) }
            span.muted { " " (size) ", digest " (format!("{:.16}", artifact.digest.to_string())) }
        }
        @if let Some(description) = description { p { (description) } }
        @if let Some(picture) = picture { img src=(picture) alt=(label); }
    } }
}

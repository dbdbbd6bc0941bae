//! A conversation as one page.

use std::path::Path;

use anyhow::Result;
use ctx_core::text::compact;
use ctx_home::Home;
use ctx_session::snapshot::{Piece, Snapshot};
use maud::{Markup, html};

use super::report::Report;
use crate::output;
use crate::page::{facts, page};
use crate::pick::PickedConversation;
use crate::replay;

pub(super) fn write(
    home: &Home,
    picked: &mut PickedConversation,
    report: &Report,
    path: &Path,
) -> Result<()> {
    replay::refuse_to_overwrite_a_log(path, &[])?;
    let figures = &report.snapshot.figures;
    let body = html! {
        p.headline { (figures.saving()) }
        p.muted { (report.agent) " " code { (report.id) } ": " (figures.counts()) ". The saving is modelled." }
        (now(&report.snapshot))
        h2 { "Over time" }
        (replay::history_of(picked)?)
        @for subagent in &report.subagents {
            h2 { "Subagent " code { (subagent.id) } }
            p.muted { (subagent.figures.counts()) "; " (subagent.figures.saving()) }
            @let opened = PickedConversation::at(home, &subagent.place);
            @match opened.and_then(|mut picked| replay::history_of(&mut picked)) {
                Ok(history) => (history),
                Err(error) => p.muted { (error) },
            }
        }
    };
    ctx_home::write_private(path, page("ctx show", &body).as_bytes())?;
    output::note(format_args!("wrote {}", path.display()));
    Ok(())
}

fn now(snapshot: &Snapshot) -> Markup {
    let context = snapshot.figures.context;
    let largest = snapshot.parts.iter().map(|part| part.tokens).max().unwrap_or(0).max(1);
    let sizes = snapshot.figures.context_in_words();
    html! {
        h2 { "What the model has now" }
        (facts([
            ("Context", sizes),
            ("Cache", snapshot.cache_in_words()),
            ("Next", snapshot.decision.clone()),
            ("Masked", snapshot.masked_in_words(usize::MAX)),
        ]))
        table.parts { @for part in snapshot.parts.iter().filter(|part| part.tokens > 0) {
            tr.reducible {
                td { (part.name) }
                td { (compact(part.tokens)) }
                td { (format!("{}%", 100 * part.tokens / context.with_ctx.max(1))) }
                td { div.bar style={ "width:" (100 * part.tokens / largest) "%" } {} }
            }
        } }
        details.group {
            summary { "Each result and recap, and why it is as it is" }
            div.scroll { table {
                thead { tr { @for name in ["ref", "state", "whole", "sent", "what", "why"] { th { (name) } } } }
                tbody { @for piece in &snapshot.pieces { (row(piece)) } }
            } }
        }
    }
}

fn row(piece: &Piece) -> Markup {
    html! { tr {
        td { code { (piece.reference) } }
        td { (piece.state.label()) }
        td { (compact(piece.tokens)) }
        td { (compact(piece.sent_tokens)) }
        td { (piece.source) }
        td { (piece.reason) }
    } }
}

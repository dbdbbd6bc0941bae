//! The colours of a diff's lines.

use ctx_review::{FileDiff, Line, LineKind};
use maud::{Markup, html};
use synoptic::TokOpt;

/// A line longer than this is taken to be generated, and is not highlighted.
const HIGHLIGHTED_BYTES: usize = 500;
/// One side of a file is not highlighted if the highlighter would have to read more lines than
/// this.
const HIGHLIGHTED_LINES: usize = 3_000;

/// Highlights the `lines` that belong to `side`: the base (0) or the target (1). Each side is read
/// as a text of its own, including the lines between the hunks that can open or close a string or a
/// comment.
pub(super) fn side(diff: &FileDiff, lines: &[&Line], side: usize) -> Vec<Markup> {
    let extension = diff.change.path.rsplit('.').next().unwrap_or_default();
    let language = match extension {
        "mts" | "cts" => "ts",
        "jsx" | "mjs" | "cjs" => "js",
        other => other,
    };
    let shown = lines.iter().filter(|line| (line.kind == LineKind::Removed) == (side == 0));
    let mut all = diff.texts[side].lines();
    let mut read = Vec::new();
    let mut done = 0;
    for line in shown.clone() {
        let between = all
            .by_ref()
            .take(line.number - done - 1)
            .filter(|text| text.contains(['"', '\'', '`', '*']));
        read.extend(between.map(|text| (text, false)));
        read.push((&line.text, true));
        all.next();
        done = line.number;
    }
    let highlighter = (!read.is_empty() && read.len() <= HIGHLIGHTED_LINES)
        .then(|| synoptic::from_extension(language, 4));
    let Some(mut highlighter) = highlighter.flatten() else {
        return shown.map(|line| html! { (line.text) }).collect();
    };
    let short = |text: &&str| {
        if text.len() > HIGHLIGHTED_BYTES { String::new() } else { text.replace('\t', "    ") }
    };
    let texts: Vec<String> = read.iter().map(|(text, _)| short(text)).collect();
    highlighter.run(&texts);
    let line = |(at, (text, (whole, _))): (usize, (&String, (&str, bool)))| {
        let tokens = highlighter.line(at, text);
        // A reviewer must see every character, whatever the highlighter made of them.
        if text.is_empty()
            || tokens.iter().map(|token| &**token.text()).collect::<String>() != *text
        {
            return html! { (whole) };
        }
        html! { @for token in tokens { @match token {
            TokOpt::Some(text, kind) if ["keyword", "string", "comment", "digit"].contains(&&*kind) => {
                span class=(kind) { (text) }
            }
            other => (other.text()),
        } } }
    };
    texts
        .iter()
        .zip(read)
        .enumerate()
        .filter(|(_, (_, (_, is_shown)))| *is_shown)
        .map(line)
        .collect()
}

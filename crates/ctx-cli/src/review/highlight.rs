//! The colours of a diff's lines.

use ctx_review::{FileDiff, Line, LineKind};
use maud::{Markup, html};
use synoptic::{Highlighter, TokOpt};

/// A line longer than this is taken to be generated, and is not highlighted.
const HIGHLIGHTED_BYTES: usize = 500;
/// One side of a file is not highlighted if the highlighter would have to read more lines than
/// this.
const HIGHLIGHTED_LINES: usize = 3_000;
/// The kinds of token that the page has a colour for.
const COLOURED: [&str; 4] = ["keyword", "string", "comment", "digit"];

/// A line that the highlighter reads.
struct ReadLine<'a> {
    text: &'a str,
    /// The line is in a hunk, and not between two.
    is_shown: bool,
}

/// Highlights the `lines` that belong to `side`: the base (0) or the target (1). Each side is read
/// as a text of its own, including the lines between the hunks that can open or close a string or a
/// comment.
pub(super) fn side(diff: &FileDiff, lines: &[&Line], side: usize) -> Vec<Markup> {
    let shown =
        lines.iter().copied().filter(|line| (line.kind == LineKind::Removed) == (side == 0));
    let read = lines_to_read(&diff.texts[side], shown.clone());
    let is_worthwhile = (1..=HIGHLIGHTED_LINES).contains(&read.len());
    let highlighter = if is_worthwhile { highlighter_for(&diff.change.path) } else { None };
    let Some(mut highlighter) = highlighter else {
        return shown.map(|line| html! { (line.text) }).collect();
    };
    let texts: Vec<String> = read.iter().map(|line| for_highlighter(line.text)).collect();
    highlighter.run(&texts);
    let mut coloured = Vec::new();
    for (at, (line, text)) in read.iter().zip(&texts).enumerate() {
        if line.is_shown {
            let markup = markup_of(&highlighter.line(at, text), text);
            coloured.push(markup.unwrap_or_else(|| html! { (line.text) }));
        }
    }
    coloured
}

/// The `shown` lines of `file`, and those between them that have a quote or a `*`.
fn lines_to_read<'a>(file: &'a str, shown: impl Iterator<Item = &'a Line>) -> Vec<ReadLine<'a>> {
    let mut all = file.lines();
    let mut read = Vec::new();
    let mut last_number = 0;
    for line in shown {
        let between = all.by_ref().take(line.number - last_number - 1);
        let between = between.filter(|text| text.contains(['"', '\'', '`', '*']));
        read.extend(between.map(|text| ReadLine { text, is_shown: false }));
        read.push(ReadLine { text: &line.text, is_shown: true });
        all.next();
        last_number = line.number;
    }
    read
}

fn highlighter_for(path: &str) -> Option<Highlighter> {
    let language = match path.rsplit('.').next().unwrap_or_default() {
        "mts" | "cts" => "ts",
        "jsx" | "mjs" | "cjs" => "js",
        other => other,
    };
    synoptic::from_extension(language, 4)
}

fn for_highlighter(line: &str) -> String {
    if line.len() > HIGHLIGHTED_BYTES { String::new() } else { line.replace('\t', "    ") }
}

/// The `tokens` in colour, if they spell all of `text`. A reviewer must see every character,
/// whatever the highlighter made of them.
fn markup_of(tokens: &[TokOpt], text: &str) -> Option<Markup> {
    let spelt: String = tokens.iter().map(|token| &**token.text()).collect();
    if text.is_empty() || spelt != text {
        return None;
    }
    Some(html! { @for token in tokens { @match token {
        TokOpt::Some(text, kind) if COLOURED.contains(&&**kind) => span class=(kind) { (text) },
        other => (other.text()),
    } } })
}

//! Text from elsewhere, made fit to stand inside one of a recap's lines.

use std::sync::LazyLock;

use ctx_core::text::clip;
use regex::Regex;

/// The kinds of tag in which hosts speak to a model, such as `<system-reminder>`.
static HOST_TAG: LazyLock<Regex> = LazyLock::new(|| {
    let names = r"[a-z]+[-_:][a-z_:-]+|system|user|human|assistant|developer|instructions?|skill";
    Regex::new(&format!(r"(?i-u)<(\||/?(?:{names})[ >])")).expect("the pattern is valid")
});

/// Makes one line of a file safe to quote: control characters become spaces, and host tags are
/// broken.
pub(super) fn plain_line(line: &str) -> String {
    let line = line
        .trim_end()
        .replace(|c: char| c != '\t' && (c.is_control() || "\u{2028}\u{2029}".contains(c)), " ");
    HOST_TAG.replace_all(&line, "‹$1").into()
}

/// At most about `bytes` of `text`. It cannot start a line of its own, or pass for the host's tag.
pub(super) fn one_line(text: &str, bytes: usize) -> String {
    let mut line = String::new();
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    for word in words.filter(|word| !word.is_empty()) {
        line.extend([if line.is_empty() { "" } else { " " }, &*clip(word, bytes)]);
        if line.len() > bytes {
            break;
        }
    }
    HOST_TAG.replace_all(&clip(&line, bytes), "‹$1").into()
}

/// As [`one_line`], but the middle is left out, and the places of line breaks show.
pub(super) fn both_ends(text: &str, bytes: usize) -> String {
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let text = lines.join(" ⏎ ");
    if text.len() <= bytes {
        return one_line(&text, bytes);
    }
    let start = &text[..text.floor_char_boundary(bytes * 2 / 3)];
    let end = &text[text.ceil_char_boundary(text.len() - bytes / 3)..];
    format!("{} … {}", one_line(start, bytes), one_line(end, bytes))
}

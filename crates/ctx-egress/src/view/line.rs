//! A line, and where its own text starts after what a tool has put in front.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::scan::{is_blank, rest, run_end, run_start};

/// How much of a long line is read before a place in it, and after.
const BEHIND: usize = 512;
const AHEAD: usize = 4_096;
const LONGEST_PREFIX: usize = 256;

/// The path that `grep` puts in front: any name before a line number, or one with a folder or a
/// known ending.
const GREP: &str = r"(?x-u)^(?:
      [\w./@~][\w./@+~-]*? \.(?:env(?:\.[a-z]+)*|ya?ml|json|toml|ini|conf|cfg|properties|xml|tf|tfvars|md|txt
        |csv|log|sql|sh|pem|key|py|[jt]sx?|rs|go|rb|php|java|kt|cs|c|cpp) [:-] (?:\d+[:-]){0,2}
    | \.env (?:\.[a-z]+)* [:-] (?:\d+[:-]){0,2}
    | [a-zA-Z_./@~][\w./@+~-]*? (?: :\d+: (?:\d+:)? | -\d+- )
    | [\w.@~][\w.@+~-]*/[\w./@+~-]+ : )";

/// One part of any other prefix. A line may have several.
const PART: &str = r"(?x-u)^(?:
      # A time, as logs, CI and syslog write it
      \[? (?: \d{4}[-/]\d\d[-/]\d\d[T\x20] | [A-Z][a-z]{2}\x20+\d+\x20 )? \d\d:\d\d:\d\d (?:[.,]\d+)?
        (?: Z | \x20?[+-]\d\d:?\d\d )? \]? :? [\x20\t] (?: [\w.-]+\x20[\w./-]+\[\d+\]:\x20 | std(?:out|err)\x20[FP]\x20 )?
      # A level, a tag, a container's name, a step of a Docker build
    | \x20? (?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL) :? \x20 | \[[\w\x20./:@-]{1,60}\] :? \x20 | remote:\x20
    | [\w.]+[_-][\w.-]*\d\x20+\|\x20 | \#\d+\x20\d+\.\d+\x20
      # A line number, and `git blame`
    | \x20*\d+ (?: \t | \xE2\x86\x92 | \x20*(?:\||\xE2\x94\x82)\x20? ) | \d+[:-]
    | \^?[0-9a-f]{7,40}\x20[^()]*\([^()]*\d\)\x20
      # A quotation, the old side of `diff`, a comment
    | [<>]\x20 | [+-]?\x20*(?:\#|//[/!]?|;)\x20? )";

static PATTERNS: LazyLock<[Regex; 2]> =
    LazyLock::new(|| [GREP, PART].map(|pattern| Regex::new(pattern).expect("it is valid")));

/// One line of a text, or a part of a very long one.
#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub(crate) start: usize,
    /// Where the line would start in its own file, but for the sign of a diff.
    pub(crate) body: usize,
    /// Where the line's content starts: after its indentation, a diff's sign and the dash of a
    /// list.
    pub(crate) content: usize,
    /// Where the line ends, before its line break and trailing blanks.
    pub(crate) end: usize,
    /// The file that `grep` says the line is from.
    pub(crate) path: Option<Range<usize>>,
    next: Option<usize>,
}

impl Line {
    /// The line that holds the byte at `at`.
    pub(crate) fn at(text: &[u8], at: usize) -> Self {
        let floor = at.saturating_sub(BEHIND);
        let start = memchr::memrchr(b'\n', &text[floor..at]).map_or(floor, |end| floor + end + 1);
        let ceiling = text.len().min(at + AHEAD);
        let newline = memchr::memchr(b'\n', &text[at..ceiling]).map(|end| at + end);
        let stop = newline.unwrap_or(ceiling);
        let end = run_start(text, stop, stop - start, |byte| byte.is_ascii_whitespace());
        // The prefix of an empty line ends in one of those blanks.
        let (body, path) = past_prefix(&text[..stop.min(start + LONGEST_PREFIX)], start);
        let body = body.min(end);
        let content = past_indentation(&text[..end], body);
        let next = newline.map(|at| at + 1).filter(|&next| next < text.len());
        Self { start, body, content, end, path, next }
    }

    /// The lines after this one, nearest first.
    pub(crate) fn below<'a>(&self, text: &'a [u8]) -> impl Iterator<Item = Self> + use<'a> {
        let mut next = self.next;
        std::iter::from_fn(move || {
            let line = Self::at(text, next?);
            next = line.next;
            Some(line)
        })
    }

    /// The lines before this one, nearest first.
    pub(crate) fn above<'a>(&self, text: &'a [u8]) -> impl Iterator<Item = Self> + use<'a> {
        let mut start = self.start;
        std::iter::from_fn(move || {
            let line = text[..start].ends_with(b"\n").then(|| Self::at(text, start - 1))?;
            start = line.start;
            Some(line)
        })
    }

    pub(crate) fn text<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.content..self.end]
    }

    /// The column of the line's content. A diff's sign adds one to every line alike.
    pub(crate) fn indent(&self) -> usize {
        self.content - self.body
    }

    /// Whether the line opens an item of a YAML list. A dash in the first column may be a diff's.
    pub(crate) fn opens_item(&self, text: &[u8]) -> bool {
        text[self.body..self.content].ends_with(b"- ")
    }

    /// The `+` or `-` that a diff may have put before the line.
    pub(crate) fn sign(&self, text: &[u8]) -> Option<u8> {
        text[self.body..self.end].first().copied().filter(|sign| b"+-".contains(sign))
    }

    /// Where the line's content starts, also after a prefix of an unknown kind that `other` has
    /// too.
    pub(crate) fn content_beside(&self, other: &Self, text: &[u8]) -> usize {
        let pairs = text[self.start..self.end].iter().zip(&text[other.start..other.end]);
        let shared =
            pairs.take_while(|(a, b)| a == b || (a.is_ascii_digit() && b.is_ascii_digit()));
        let shared = &text[self.start..self.start + shared.count()];
        let prefix = shared.iter().rposition(|&byte| is_blank(byte)).map_or(0, |at| at + 1);
        run_end(&text[..self.end], self.content.max(self.start + prefix), usize::MAX, is_blank)
    }
}

fn past_prefix(text: &[u8], start: usize) -> (usize, Option<Range<usize>>) {
    let [grep, part] = &*PATTERNS;
    let mut body = start;
    let mut path = None;
    if let Some(found) = grep.find(&text[start..]) {
        body += found.end();
        let is_place = |byte: u8| byte.is_ascii_digit() || byte == b':' || byte == b'-';
        path = Some(start..run_start(text, body, found.end(), is_place));
    }
    for _ in 0..5 {
        let Some(found) = part.find(&text[body..]) else { break };
        body += found.end();
    }
    (body, path)
}

fn past_indentation(text: &[u8], body: usize) -> usize {
    let is_rule = rest(text, body).starts_with(b"---") && !rest(text, body).starts_with(b"------");
    let has_sign = matches!(text.get(body), Some(b'+' | b'-')) && !is_rule;
    let mut at = run_end(text, body + usize::from(has_sign), usize::MAX, is_blank);
    while rest(text, at).starts_with(b"- ") {
        at = run_end(text, at + 1, usize::MAX, is_blank);
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_starts_a_line_is_looked_through() {
        for (prefix, path) in [
            ("", None),
            ("+  - ", None),
            ("    12\t  ", None),
            ("  12→", None),
            ("12-", None),
            ("k8s/app-2.yaml-13-  ", Some("k8s/app-2.yaml")),
            ("./.env.local:", Some("./.env.local")),
            ("Dockerfile:3:", Some("Dockerfile")),
            ("2031-05-06T07:08:09.123Z [main] INFO ", None),
            ("May  6 07:08:09 web app[77]: ", None),
            ("shop-db-1  | # ", None),
            ("^1f0c2ab (A Name 2031-05-06 07:08:09 +0000 12) ", None),
        ] {
            let text = format!("above\n{prefix}db.value: 1 \r\nbelow").into_bytes();
            let line = Line::at(&text, text.len() - 10);
            assert_eq!(line.text(&text), b"db.value: 1", "{prefix}");
            assert_eq!(line.path.map(|path| &text[path]), path.map(str::as_bytes));
        }
    }
}

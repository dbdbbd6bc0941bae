//! A name and its value as languages and debuggers dump them, with a type or a size between.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::candidate::{Pair, Syntax};
use super::name::Name;
use super::value::{self, Value, quoted};
use super::word;
use crate::scan::run_end;

const REACH: usize = 160;

/// What stands between a name and the quote that opens its value.
const BEFORE_QUOTE: &str = r#"(?x-u)^(?:
      # PHP's var_dump, whose value is on the next line, and its serialize
      "(?::"[\w\\]+")?(?::[a-z]+)?\]=>\s*(?:[^\n]*\x20)?&?string\(\d+\)\x20 | ";s:\d+:
    | '?\x20=>\x20string\x20\(\d+\)\x20
      # Go's spew, and debuggers that give a type or an address first
    | (?:\x20\(string\))?:?\x20(?:\(string\)\x20)?\(len=\d+\)\x20 | \x20=\x20(?:0x[0-9a-f]+|\{[\w@]+\})\x20@?
      # Elixir's sigils
    | :\x20~[cs]
      # Erlang's tuples and binaries, and Python's pairs of bytes
    | (?:">>)?(?:,\x20?|\x20=>\x20)<< | ',\x20b
      # Ruby's pp, when it wraps a line
    | =\r?\n\x20+
      # R's lists, and the subscripts of Bash
    | \x20*:\x20chr\x20 | \r?\n(?:[^\n]*\s)?\[1\]\x20 | \]= )["']"#;

/// What stands between a name and a value without quotes.
const BEFORE_BARE: &str = r"(?x-u)^(?:
      # PHP's print_r, with the visibility of a property
      (?::[\w\\]+){0,2}\]\x20=(?:>|&gt;)\x20
      # The Windows registry
    | \s+REG_(?:EXPAND_)?SZ\s+ )";

/// What stands between a name and a word that may be its value.
const BEFORE_WORD: &str = r"(?x-u)^(?:
      # Go's maps of lists, such as HTTP headers, and the properties of Android
      :\[ | \]:\x20\[
      # The answers of debconf, and the protocol of Redis
    | [\x20\t]password[\x20\t] | \r?\n\$\d+\r?\n
      # The next cell of a table in HTML, and dots that lead the eye
    | (?:[\x22']\])?\x20?</t[dh]>\s*<td[^<>]*> | \.{3,}:?\x20? )";

static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [BEFORE_QUOTE, BEFORE_BARE, BEFORE_WORD]
        .map(|pattern| Regex::new(pattern).expect("it is valid"))
});

/// The value that a dump gives for `name`.
pub(super) fn read(text: &[u8], name: &Name) -> Option<Pair> {
    let [before_quote, before_bare, before_word] = &*PATTERNS;
    let end = name.span.end;
    let near = &text[end..text.len().min(end + REACH)];
    if let Some(link) = before_quote.find(near) {
        let value = quoted(text, end + link.end() - 1)?;
        return Some(name.pair(value, Syntax::Setting));
    }
    if let Some(link) = before_word.find(near) {
        let from = end + link.end();
        let is_bracketed = text[from - 1] == b'[';
        let value =
            if is_bracketed { value::within_line(text, from) } else { word::at(text, from) };
        return Some(name.pair(value, Syntax::Sentence));
    }
    let from = end + before_bare.find(near)?.end();
    let line = text[from..run_end(text, from, 1_024, |byte| byte >= b' ')].trim_ascii_end();
    // A web page shows the whole of a `print_r` on one line.
    let is_next = |pair: &[u8]| pair == b" [" || pair == b" )";
    let value = &line[..line.windows(2).position(is_next).unwrap_or(line.len())];
    let is_container = value.starts_with(b"Array") || value.ends_with(b" Object");
    (!is_container).then(|| name.pair(Value::literal(from..from + value.len()), Syntax::Slot))
}

//! SQL that sets a password, or inserts one.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::candidate::{Pair, Syntax, password};
use super::name::{self, Meaning, Name};
use super::value::{Value, next_item, quoted};
use crate::scan::{is_word_byte, rest, run_end};

/// What follows `IDENTIFIED` or `SET PASSWORD FOR`, and what follows `INSERT INTO` as far as the
/// first row.
static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        r#"(?i-u)^(?:(?:(?:with|via) ['"`]?\w+['"`]? )?(?:by|using)|\S+ =)(?: password\(?)?"#,
        r#"(?i-u)^[\w."`\[\]]+\s*\(([\w\s,"`\[\]+]{1,2000})\)[\s+]*values"#,
    ]
    .map(|pattern| Regex::new(pattern).expect("it is valid"))
});

/// Adds the password of `IDENTIFIED BY`, whose first word ends at `from`.
pub(super) fn identified(text: &[u8], from: usize, found: &mut Vec<Pair>) -> usize {
    let Some(words) = PATTERNS[0].find(&text[from..text.len().min(from + 96)]) else { return from };
    let at = next_item(text, from + words.end());
    if let Some(value) = quoted(text, at) {
        // Documentation says that things are "identified by" a quoted name, too.
        let is_sql = text[at] == b'\''
            || text[from].is_ascii_uppercase()
            || rest(text, value.after).starts_with(b";");
        if is_sql {
            found.push(password(value.span));
        }
    } else if text[from].is_ascii_uppercase() {
        // Oracle needs no quotes.
        found.push(password(
            at..run_end(text, at, 128, |byte| is_word_byte(byte) || b"#$".contains(&byte)),
        ));
    }
    from
}

/// Adds what the `INSERT` whose table starts at `from` puts into secret columns.
pub(super) fn insert(text: &[u8], from: usize, found: &mut Vec<Pair>) -> usize {
    let Some(head) = PATTERNS[1].captures(&text[from..text.len().min(from + 2_200)]) else {
        return from;
    };
    let mut start = from + head.get(1).map_or(0, |columns| columns.start());
    let column = |column: &[u8]| {
        let span = start..start + column.len();
        start = span.end + 1;
        let meaning = name::meaning(column).filter(|&meaning| meaning > Meaning::Key)?;
        Some(Name { span, meaning })
    };
    let columns: Vec<Option<Name>> = head[1].split(|&byte| byte == b',').map(column).collect();
    let mut at = next_item(text, from + head[0].len());
    while columns.iter().any(Option::is_some) && text.get(at) == Some(&b'(') {
        for name in &columns {
            let value = item(text, next_item(text, at + 1));
            at = next_item(text, value.after);
            if let Some(name) = name
                && value.is_literal
            {
                found.push(name.pair(value, Syntax::Inline));
            }
        }
        if !rest(text, at).starts_with(b"),") {
            break;
        }
        at = next_item(text, at + 2);
    }
    at
}

/// One item of a row. A call such as `now()` is passed over whole.
fn item(text: &[u8], at: usize) -> Value {
    quoted(text, at).unwrap_or_else(|| {
        let end = run_end(text, at, 256, |byte| !b",()\n".contains(&byte));
        let is_call = text.get(end) == Some(&b'(');
        Value::bare(
            at..if is_call {
                text.len().min(run_end(text, end, 256, |byte| byte != b')') + 1)
            } else {
                end
            },
        )
    })
}

//! A name, a sign and a value: in env files, INI, YAML, JSON, shells, source code and sentences.

use super::value::{self, Value, ends_line, next_item, quote_at, quoted};
use super::{Meaning, Name, Pair, Syntax, address, name};
use crate::detect::judge::looks_random;
use crate::scan::{
    Words, holds, is_blank, is_word_byte, rest, run_end, run_start, skip_blanks, starts_with, words,
};
use crate::view::Line;

/// The most strings that are taken from one list or concatenation.
const MOST_ITEMS: usize = 64;

/// What may stand before a name that still has its line to itself.
static DECLARES: Words =
    Words::new("export set setx env arg local readonly declare -x -gx $ $env: $env");
/// Calls that give back the string which they are given, in another type or encoding.
static WRAPS: Words = Words::new(
    "string str secretstr secretstring securestring secret byte bytes some from new of to_string
    text password convertto-securestring b64decode atob encode ptr stringptr nsstring box cow borrowed",
);

/// What stands between a name and its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Link {
    /// `name=value`, as in a shell, a query string or keyword arguments.
    Tight,
    /// `name = value`, and the other signs that assign.
    Equals,
    Colon,
    /// `"name", value` or `name(value)`, or a fallback as in `name || value`.
    Argument,
    /// Only a space, a bar or the word "is".
    Space,
}

/// Adds the values that are given to `name`, and returns the end of what was read.
pub(super) fn read(text: &[u8], name: &Name, found: &mut Vec<Pair>) -> usize {
    let Some((link, at)) = link(text, name) else { return name.span.end };
    if name.meaning == Meaning::Authorization {
        return address::credentials(text, name, at, found);
    }
    let assignment = Assignment { text, name, link };
    if link == Link::Tight && text.get(at) == Some(&b'`') {
        // In a shell, backquotes run a command.
        return name.span.end;
    }
    let literals = assignment.literals(at);
    if let Some(first) = literals.first() {
        let syntax = assignment.syntax(first);
        for literal in &literals {
            // A string of several lines is mostly a document, in which only a random line is a value.
            let lines = value::lines_of(text, literal);
            let syntax = if lines.len() > 1 { Syntax::Prose } else { syntax };
            found.extend(lines.into_iter().map(|value| name.pair(value, syntax)));
        }
        return name.span.end;
    }
    assignment.read_bare(at, found)
}

/// What follows a name, and where its value would start.
fn link(text: &[u8], name: &Name) -> Option<(Link, usize)> {
    let end = name.span.end;
    let quote = quote_at(text, end).map_or(0, <[u8]>::len);
    let closed = past_decoration(text, end + quote, quote > 0);
    let at = skip_blanks(text, closed);
    let (link, length) = match *rest(text, at) {
        [b'=', b'=', ..] | [b'=', b'~', b' ', ..] | [b':', b'/', b'/', ..] => return None,
        [b':', b':', b'=', ..] | [b'?', b'?', b'=', ..] | [b'|', b'|', b'=', ..] => {
            (Link::Equals, 3)
        }
        [b':', b':', b':', b'=', ..] => (Link::Equals, 4),
        [b':', b':', ..] => return None,
        // The default of a shell variable, or of a Spring property.
        [b':', next, ..] if text[..name.span.start].ends_with(b"${") => {
            return (next != b'?')
                .then(|| (Link::Tight, at + 1 + usize::from(b"-=".contains(&next))));
        }
        [b'=', b'>', ..] | [b':' | b'?' | b'.' | b'+', b'=', ..] | [b'<', b'-', ..] => {
            (Link::Equals, 2)
        }
        [b'=', next, ..] if at == end && !is_blank(next) => (Link::Tight, 1),
        [b'=', ..] => (Link::Equals, 1),
        [b':', ..] => match past_type(text, at + 1) {
            Some(sign) => (Link::Equals, sign - at),
            // Markdown may close its bold after the colon.
            None if matches!(
                rest(text, at + 1),
                [b'*', b'*', b' ', ..] | [b'_', b'_', b' ', ..]
            ) =>
            {
                (Link::Colon, 3)
            }
            None if rest(text, at).starts_with(b":* ") => (Link::Colon, 2),
            None => (Link::Colon, 1),
        },
        [b'|', b'|', ..] | [b'?', b'?' | b':', ..] | [b'o', b'r', b' ', ..] => (Link::Argument, 2),
        [b',', ..] if quote > 0 => {
            (Link::Argument, is_first_argument(text, name, closed - quote == end).then_some(1)?)
        }
        [b'(', ..] if quote == 0 => (Link::Argument, is_setter(text, name).then_some(1)?),
        [b'|' | b',', ..] => (Link::Space, 1),
        [0xe2, 0x94, 0x82, ..] => (Link::Space, 3),
        [b'i', b's', b' ' | b':', ..] | [b't', b'o', b' ', ..] if at > closed => (Link::Space, 3),
        [_, ..] if at > closed => {
            past_type(text, at).map_or((Link::Space, 0), |sign| (Link::Equals, sign - at))
        }
        _ => return None,
    };
    Some((link, if link == Link::Tight { at + length } else { skip_blanks(text, at + length) }))
}

/// Whether the quoted name opens a call, as in `getenv("NAME", …)`, or is a flag in a list.
fn is_first_argument(text: &[u8], name: &Name, is_open: bool) -> bool {
    let before = text[..run_start(text, name.span.start, 3, |byte| b"\"'`\\".contains(&byte))]
        .trim_ascii_end();
    is_open && (before.ends_with(b"(") || before.ends_with(b"--"))
}

/// Whether a call of this name takes the secret itself: `setPassword(…)`, `.apiKey(…)`.
fn is_setter(text: &[u8], name: &Name) -> bool {
    let own =
        &text[run_start(text, name.span.end, name.span.len(), |byte| byte != b'.')..name.span.end];
    let is_short = words(own).count() <= 2 && name::meaning(own) >= Some(Meaning::Secret);
    is_short
        || starts_with(own, "set")
        || starts_with(own, "with")
        || own.eq_ignore_ascii_case(b"token")
}

/// Passes what closes a name: the bracket of `env["name"]`, the size of a C array, Markdown's stars.
fn past_decoration(text: &[u8], at: usize, was_quoted: bool) -> usize {
    match rest(text, at) {
        [b']' | b')', ..] if was_quoted => at + 1,
        [b'*', ..] => run_end(text, at, 2, |byte| byte == b'*'),
        [b'[', ..] => {
            let size = run_end(text, at + 1, 24, is_word_byte);
            if text.get(size) == Some(&b']') { size + 1 } else { at }
        }
        _ => at,
    }
}

/// In `name: Type = …` and `name Type = …`, the place after the `=`.
fn past_type(text: &[u8], from: usize) -> Option<usize> {
    let in_type = |byte: u8| is_word_byte(byte) || b" &'[]<>|?;.".contains(&byte);
    let end = run_end(text, from, 48, in_type);
    let is_short = text[from..end].split(|&byte| byte == b' ').count() <= 6;
    (end > from + 1 && is_short && text[end - 1..].starts_with(b" = ")).then_some(end + 1)
}

struct Assignment<'a> {
    text: &'a [u8],
    name: &'a Name,
    link: Link,
}

impl Assignment<'_> {
    /// The strings that the expression at `at` is made of, if it is made of nothing else.
    fn literals(&self, start: usize) -> Vec<Value> {
        let text = self.text;
        let (at, is_list) = match self.link {
            Link::Space | Link::Tight if !matches!(text.get(start), Some(b'(' | b'[')) => {
                (start, false)
            }
            _ => self.past_openers(start),
        };
        let is_continued = text[start..at].contains(&b'\n');
        // A string before a colon is the next field's name.
        let is_name =
            |value: &Value| matches!(rest(text, value.after), [b':', ..] | [b' ', b'=', ..]);
        let is_value = |value: &Value| !(is_continued && is_name(value));
        let next = |before: &Value| {
            let mut at = next_item(text, before.after);
            let is_joined =
                matches!(rest(text, at), [b'+' | b'.', b' ' | b'"' | b'\'' | b'\r' | b'\n', ..]);
            if is_joined || (is_list && rest(text, at).starts_with(b",")) {
                at = next_item(text, at + 1);
            } else if !text[start..before.span.start].iter().take(8).any(|b| b"(\\".contains(b)) {
                return None;
            }
            quoted(text, at).filter(|value| !is_name(value))
        };
        let first = quoted(text, at).filter(is_value);
        let mut all: Vec<_> = std::iter::successors(first, next).take(MOST_ITEMS).collect();
        let replaced =
            all.first().filter(|_| is_continued).and_then(|_| value::replacement(text, at));
        all.extend(replaced.and_then(|line| quoted(text, line.content)).filter(is_value));
        all
    }

    /// Passes line breaks, brackets, a YAML anchor or tag, and calls that only wrap a string.
    fn past_openers(&self, mut at: usize) -> (usize, bool) {
        let (text, mut is_list) = (self.text, false);
        for _ in 0..6 {
            at = next_item(text, at);
            let is_path = |byte: u8| is_word_byte(byte) || b":.-".contains(&byte);
            let word = run_end(text, at, 40, is_path);
            let last = run_start(text, word, word - at, |b| is_word_byte(b) || b == b'-');
            at = match *rest(text, word) {
                [b'[', b']', ..] if word == at => at + 2,
                [opener @ (b'(' | b'['), ..] if word == at && self.link != Link::Argument => {
                    is_list = opener == b'[';
                    at + 1
                }
                [b'(' | b' ', ..] if WRAPS.has(&text[last..word]) => word + 1,
                _ => return (past_yaml_tag(text, at), is_list),
            };
        }
        (at, is_list)
    }

    /// Adds the value at `at` that has no quotes, and returns the end of what was read.
    fn read_bare(&self, at: usize, found: &mut Vec<Pair>) -> usize {
        let (text, name) = (self.text, self.name);
        let at = if self.link == Link::Colon { past_yaml_tag(text, at) } else { at };
        if self.link == Link::Argument {
            return name.span.end;
        }
        let mark = run_end(text, at, 3, |byte| b"|>+-2\\".contains(&byte));
        if self.link == Link::Colon && ends_line(text, mark)
            || text[at..mark] == *b"\\" && ends_line(text, mark)
        {
            let parts = value::block(text, &Line::at(text, name.span.start));
            let syntax = if mark > at { Syntax::Setting } else { Syntax::Inline };
            let part = |value: Value| Value { is_literal: value.is_literal || mark > at, ..value };
            found.extend(parts.into_iter().map(|value| name.pair(part(value), syntax)));
            return name.span.end;
        }
        // A quote that is never closed, as in output that was cut short, is no part of the value.
        let at =
            at + quote_at(text, at).filter(|_| self.link != Link::Space).map_or(0, <[u8]>::len);
        let inner = value::within_line(text, at);
        let whole = value::to_line_end(text, at);
        // Most of what follows such a name in code and prose is too short to be worth a closer look.
        if whole.span.len() < if name.meaning >= Meaning::Secret { 4 } else { 12 } {
            return name.span.end;
        }
        let line = Line::at(text, name.span.start);
        let is_listed =
            text[..whole.after].ends_with(b",") && (self.link != Link::Tight || line.indent() > 1);
        let is_own_line = self.link != Link::Space && self.leads(&line) && !is_listed;
        let mut value =
            if is_own_line && !self.is_in_connection_string(&line) { whole } else { inner };
        if is_own_line && name.meaning == Meaning::Password {
            value = self.passphrase(&value).unwrap_or(value);
        }
        let syntax = self.syntax_on(&line, &value);
        let end = value.after;
        let mut pair = name.pair(value, syntax);
        pair.may_be_code = match syntax {
            Syntax::Setting => self.link != Link::Colon && line.indent() > 1,
            // In a log or a query string, a pair stands between spaces or ampersands.
            Syntax::Inline if self.link == Link::Tight => {
                !matches!(text[..name.span.start], [.., b'?' | b'&'] | [.., b'0'..=b'z', b' '])
            }
            Syntax::Inline => !ends_line(text, end),
            other => other == Syntax::Prose,
        };
        found.push(pair);
        // A value this long has no other inside it, or else a line of them would be read over and over.
        name.span.end.max(end.saturating_sub(256))
    }

    /// In a shell, what follows a variable is a command, so there each word must look like no command.
    fn passphrase(&self, first: &Value) -> Option<Value> {
        let is_odd = |word: &[u8]| word.iter().any(u8::is_ascii_digit) || looks_random(word);
        let all = value::with_more_words(self.text, first)?;
        let mut words = self.text[all.span.clone()].split(|&byte| byte == b' ');
        (self.link != Link::Tight || words.all(|word| is_odd(word) && !word.contains(&b'.')))
            .then_some(all)
    }

    fn syntax(&self, value: &Value) -> Syntax {
        self.syntax_on(&Line::at(self.text, self.name.span.start), value)
    }

    fn syntax_on(&self, line: &Line, value: &Value) -> Syntax {
        let (text, span) = (self.text, &self.name.span);
        let before = &text[line.start.min(span.start)..span.start];
        let is_capitals = !text[span.clone()].iter().any(u8::is_ascii_lowercase);
        let is_flag = matches!(before, [.., b' ' | b'"' | b'\'' | b'-', b'-']);
        let is_last = ends_line(text, value.after);
        let is_member = text[span.clone()].contains(&b'.')
            || matches!(before, [.., b'(' | b',' | b'.'] | [.., b',', b' ']);
        match self.link {
            Link::Tight if is_flag || self.is_in_connection_string(line) => Syntax::Slot,
            Link::Tight
                if is_capitals && !is_member && !rest(text, value.after).starts_with(b",") =>
            {
                Syntax::Variable
            }
            Link::Tight if before.ends_with(b"${") => Syntax::Variable,
            // In help and prose, a flag is followed by more words.
            Link::Space if is_flag => {
                let is_closed =
                    is_last || b"-\\|&>;".contains(&text[skip_blanks(text, value.after)]);
                let is_argument = value.is_literal || (is_closed && !is_capitals_only(text, value));
                if is_argument && text[value.span.start] != b'-' {
                    Syntax::Slot
                } else {
                    Syntax::Inline
                }
            }
            Link::Space if self.is_directive(line, value) => Syntax::Slot,
            Link::Space
                if is_capitals && self.leads(line) && span.start > line.content && is_last =>
            {
                Syntax::Variable
            }
            Link::Space if value.is_literal && self.leads(line) => Syntax::Inline,
            Link::Space => Syntax::Prose,
            Link::Argument => Syntax::Inline,
            _ if is_last && self.leads(line) && quote_at(text, span.end).is_none() => {
                Syntax::Setting
            }
            _ => Syntax::Inline,
        }
    }

    /// Whether the name is the first thing on its line, after a word such as `export`.
    fn leads(&self, line: &Line) -> bool {
        let before = &self.text[line.content.min(self.name.span.start)..self.name.span.start];
        before.len() < 32
            && before.split(|&b| is_blank(b)).all(|word| word.is_empty() || DECLARES.has(word))
    }

    /// Whether it is one of several pairs that say where to connect, as in `Server=…;Password=…`.
    fn is_in_connection_string(&self, line: &Line) -> bool {
        const OTHERS: &[&str] = &[
            "host=",
            "server=",
            "source=",
            "user=",
            "user id=",
            "uid=",
            "username=",
            "dbname=",
            "database=",
            "endpoint=",
            "accountname=",
            "dsn=",
        ];
        let (text, start) = (self.text, self.name.span.start);
        let near = &text[start.saturating_sub(160).max(line.start)..line.end.max(start)];
        let is_joined = match text[line.start.min(start)..start] {
            [.., b',', b' '] | [.., b','] => false,
            [.., b';' | b'&' | b'?'] | [.., b';', b' '] => !holds(near, &["){"]),
            [.., b'0'..=b'z', b' '] => true,
            _ => holds(&text[start..line.end.max(start)], &[";"]),
        };
        self.link == Link::Tight
            && is_joined
            && !text[self.name.span.clone()].contains(&b'.')
            && holds(near, OTHERS)
    }

    /// Whether the name is a keyword that takes a password: in `.netrc`, Redis's settings, or SQL.
    fn is_directive(&self, line: &Line, value: &Value) -> bool {
        let (text, span) = (self.text, &self.name.span);
        let name = &text[span.clone()];
        let before =
            &text[span.start.saturating_sub(200).max(line.content.min(span.start))..span.start];
        if !starts_with(name, "password") {
            return self.leads(line) && matches!(name, b"requirepass" | b"masterauth");
        }
        let is_login = |line: &[u8]| {
            line.starts_with(b"machine ")
                || line.starts_with(b"login ")
                || line.starts_with(b"default login ")
        };
        let is_netrc = is_login(before) && before.split(|&byte| is_blank(byte)).count() % 2 == 1
            || before.is_empty()
                && line.above(text).take(2).any(|above| is_login(above.text(text)));
        let is_sql = || {
            let is_statement = |text: &[u8]| {
                holds(
                    text,
                    &["create user", "alter user", "create role", "alter role", "encrypted"],
                )
            };
            is_statement(before)
                || line.above(text).take(3).any(|above| is_statement(above.text(text)))
        };
        name.len() == "password".len()
            && if value.is_literal && !is_netrc { is_sql() } else { is_netrc }
    }
}

/// Help shows a flag's argument in capitals, as in `--password SECRET`.
fn is_capitals_only(text: &[u8], value: &Value) -> bool {
    text[value.span.clone()].iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_')
}

/// Passes a YAML anchor such as `&db`, or a tag such as `!!str`.
fn past_yaml_tag(text: &[u8], at: usize) -> usize {
    let end = run_end(text, at + 1, 32, |byte| is_word_byte(byte) || b"-!".contains(&byte));
    let is_tag = matches!(rest(text, at), [b'&', ..] | [b'!', b'!', ..])
        && rest(text, end).starts_with(b" ");
    if is_tag && &text[at..end] != b"&mut" && !ends_line(text, end) { end + 1 } else { at }
}

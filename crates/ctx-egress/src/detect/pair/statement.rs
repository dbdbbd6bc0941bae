//! What kind of statement an assignment is, judged by what else is on its line.

use super::candidate::Syntax;
use super::link::Link;
use super::name::Name;
use super::value::{Value, ends_line, quote_at};
use crate::scan::{Words, holds, is_blank, is_in_capitals, rest, skip_blanks};
use crate::view::Line;

/// What may stand before a name that still has its line to itself.
static DECLARES: Words =
    Words::new("export set setx env arg local readonly declare -x -gx $ $env: define");

/// The other parts of a connection string.
#[rustfmt::skip]
const ADDRESS_PARTS: &[&str] = &[
    "host=", "server=", "source=", "user=", "user id=", "uid=", "username=", "dbname=", "database=",
    "endpoint=", "accountname=", "dsn=",
];
const SQL_STARTS: &[&str] =
    &["create user", "alter user", "create role", "alter role", "encrypted"];

/// A name and its link, on their line.
pub(super) struct Statement<'a> {
    text: &'a [u8],
    name: &'a [u8],
    start: usize,
    link: Link,
    pub(super) line: Line,
}

impl<'a> Statement<'a> {
    pub(super) fn of(text: &'a [u8], name: &Name, link: Link) -> Self {
        let start = name.span.start;
        Self { text, name: &text[name.span.clone()], start, link, line: Line::at(text, start) }
    }

    pub(super) fn syntax(&self, value: &Value) -> Syntax {
        let is_last = ends_line(self.text, value.after);
        let is_quoted = quote_at(self.text, self.start + self.name.len()).is_some();
        match self.link {
            Link::Tight if self.is_flag() || self.is_in_connection_string() => Syntax::Slot,
            Link::Tight if self.is_variable(value) => Syntax::Variable,
            Link::Space if self.is_flag() && self.is_flags_argument(value) => Syntax::Slot,
            Link::Space if self.is_directive(value) => Syntax::Slot,
            // As a Dockerfile's `ENV NAME value`.
            Link::Space if is_last && self.is_declared() && is_in_capitals(self.name) => {
                Syntax::Variable
            }
            Link::Space if self.is_flag() || (value.is_literal && self.leads()) => Syntax::Inline,
            Link::Space => Syntax::Prose,
            Link::Tight | Link::Equals | Link::Colon if is_last && self.leads() && !is_quoted => {
                Syntax::Setting
            }
            _ => Syntax::Inline,
        }
    }

    /// Whether source code would have a variable where `value` is, which has no quotes.
    pub(super) fn may_be_code(&self, value: &Value, syntax: Syntax) -> bool {
        match syntax {
            Syntax::Prose | Syntax::Sentence | Syntax::Announcement => true,
            // In a log or a query string, a pair stands between spaces or ampersands.
            Syntax::Inline if self.link == Link::Tight => {
                !self.follows_a_word() && !matches!(self.before(), [.., b'?' | b'&'])
            }
            Syntax::Inline => !ends_line(self.text, value.after),
            Syntax::Setting => self.link != Link::Colon && self.is_indented(),
            Syntax::Variable | Syntax::Slot => false,
        }
    }

    /// The text of the line before the name.
    fn before(&self) -> &'a [u8] {
        &self.text[self.line.content.min(self.start)..self.start]
    }

    fn follows_a_word(&self) -> bool {
        matches!(self.before(), [.., b'0'..=b'z', b' '])
    }

    pub(super) fn is_indented(&self) -> bool {
        self.line.indent() > 1
    }

    /// Whether the name is the first thing on its line, after a word such as `export`.
    pub(super) fn leads(&self) -> bool {
        let mut words = self.before().split(|&byte| is_blank(byte));
        self.before().len() < 32 && words.all(|word| word.is_empty() || DECLARES.has(word))
    }

    fn is_declared(&self) -> bool {
        self.leads() && !self.before().is_empty()
    }

    fn is_flag(&self) -> bool {
        matches!(self.text[..self.start], [.., b' ' | b'"' | b'\'' | b'-', b'-'])
    }

    /// In help and prose, a flag is followed by a name in capitals or by more words.
    fn is_flags_argument(&self, value: &Value) -> bool {
        let word = &self.text[value.span.clone()];
        let is_closed = ends_line(self.text, value.after)
            || matches!(
                self.text[skip_blanks(self.text, value.after)],
                b'-' | b'\\' | b'|' | b'&' | b'>' | b';'
            );
        let is_name = word.iter().all(|&byte| byte.is_ascii_uppercase() || byte == b'_');
        let is_odd =
            word.iter().skip(1).any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
        !word.starts_with(b"-") && (value.is_literal || ((is_closed || is_odd) && !is_name))
    }

    /// Whether the statement sets an environment variable, and not a member or a keyword argument.
    fn is_variable(&self, value: &Value) -> bool {
        let is_argument = matches!(self.before(), [.., b'(' | b',' | b'.'] | [.., b',', b' '])
            || rest(self.text, value.after).starts_with(b",");
        self.before().ends_with(b"${")
            || (is_in_capitals(self.name) && !self.name.contains(&b'.') && !is_argument)
    }

    /// Whether the statement is one of several pairs that say where to connect, as in
    /// `Server=…;Password=…`.
    pub(super) fn is_in_connection_string(&self) -> bool {
        if self.link != Link::Tight || self.name.contains(&b'.') {
            return false;
        }
        let end = self.line.end.max(self.start);
        let near = &self.text[self.start.saturating_sub(160).max(self.line.start)..end];
        let is_joined = match self.before() {
            [.., b','] | [.., b',', b' '] => false,
            // Minified code has as many semicolons.
            [.., b';' | b'&' | b'?'] | [.., b';', b' '] => !holds(near, &["){"]),
            _ => self.follows_a_word() || holds(&self.text[self.start..end], &[";"]),
        };
        is_joined && holds(near, ADDRESS_PARTS)
    }

    /// Whether the name is a keyword that takes a password: in Redis's settings, `.netrc` or SQL.
    fn is_directive(&self, value: &Value) -> bool {
        if self.name.eq_ignore_ascii_case(b"password") {
            self.is_in_netrc() || (value.is_literal && self.is_in_sql())
        } else {
            matches!(self.name, b"requirepass" | b"masterauth") && self.leads()
        }
    }

    fn is_in_netrc(&self) -> bool {
        let is_entry = |line: &[u8]| {
            let is_paired =
                line.split(|&byte| is_blank(byte)).filter(|word| !word.is_empty()).count() % 2 == 0;
            line.starts_with(b"default login ")
                || (is_paired && (line.starts_with(b"machine ") || line.starts_with(b"login ")))
        };
        let mut above = self.line.above(self.text).take(2);
        is_entry(self.before())
            || (self.before().is_empty() && above.any(|line| is_entry(line.text(self.text))))
    }

    fn is_in_sql(&self) -> bool {
        let before = &self.before()[self.before().len().saturating_sub(200)..];
        let mut above = self.line.above(self.text).take(3);
        holds(before, SQL_STARTS) || above.any(|line| holds(line.text(self.text), SQL_STARTS))
    }
}

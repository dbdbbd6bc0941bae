//! Secrets that a sentence gives out, as servers announce a first password and people pass one on.

use std::ops::Range;

use super::candidate::{Pair, Syntax};
use super::name::{self, Meaning, Name};
use super::value::{Value, ends_line};
use super::word;
use crate::scan::{
    Words, holds, is_word_byte, rest, run_end, run_start, skip_blanks, starts_with, words,
};
use crate::view::Line;

/// The most words between a name and its value.
const MOST_WORDS: usize = 16;

/// The words that a value can follow.
static LEADS: Words = Words::new("is are was to be as now remains = -> => - – — →");
/// Words that follow a secret's name and start a clause about it, as `for` does in
/// `the password for staging is`. Any other word makes a longer name.
static CLAUSES: Words = Words::new(
    "for of to is was has have had will are in on at with from set reset changed updated rotated
    generated created found saved successfully now below here that which you we i should must",
);
/// Words such as `id` and `commit`, after which a value identifies something and is no secret.
static IDENTIFIERS: Words = Words::new(
    "id ids uuid guid hash digest sha checksum fingerprint thumbprint serial accessor request trace
    span commit revision version job file path url name named type algorithm format encoding scheme
    error reason code see ref class method function field",
);
/// Words such as `user` and `host`, after which a value is more often that thing's name than its
/// secret.
static OWNERS: Words =
    Words::new("user account session client tenant host device project app for by from");
/// What stands between a value and the name that follows it.
const ROLES: &[&str] = &[" as the ", " as your ", " as a ", " as its ", " as pass"];
/// The words that put a value before its name.
static WORDS_BEFORE_VALUE: Words = Words::new("use using with enter paste set try");
/// Words by which a line says that it hands a secret out.
#[rustfmt::skip]
const ANNOUNCEMENTS: &[&str] =
    &["generated", "temporary", "initial", "random", "your new", "following", "one-time", "one time"];

/// Adds what the sentence around `name` may give as its value.
pub(super) fn read(text: &[u8], name: &Name, found: &mut Vec<Pair>) {
    let mut sentence = Sentence { text, name, found };
    let after = rest(text, name.span.end);
    // The bare name `key` is common, so it counts only before "is" or a colon that ends the line.
    let is_stated = matches!(after, [b' ', b'i', b's', b' ', ..] | [b':', b'\r' | b'\n', ..]);
    if name.span.len() == "key".len() && name.meaning == Meaning::Key && !is_stated {
        return;
    }
    if name.meaning > Meaning::Key {
        sentence.before_name();
    }
    match after {
        [b':', b' ' | b'\r' | b'\n', ..] => sentence.after_label(),
        [b' ', ..] => sentence.after_words(),
        _ => {}
    }
}

struct Sentence<'a> {
    text: &'a [u8],
    name: &'a Name,
    found: &'a mut Vec<Pair>,
}

impl Sentence<'_> {
    /// Reads `value as the name` and `with "value" name`.
    fn before_name(&mut self) {
        let text = self.text;
        let start = self.name.span.start;
        if !text[..start].ends_with(b" ") {
            return;
        }
        let near = start.saturating_sub(24);
        let has_role = |&at: &usize| ROLES.iter().any(|role| starts_with(&text[at..], role));
        let role = memchr::memmem::rfind(&text[near..start], b" as ").map(|at| near + at);
        let is_quoted = matches!(text[..start], [.., b'"' | b'\'' | b'`', b' ']);
        let Some(end) = role.filter(has_role).or(is_quoted.then_some(start - 1)) else { return };
        let from = run_start(text, end, 256, |byte| byte > b' ');
        let verb = run_start(text, from.saturating_sub(1), 8, |byte| byte.is_ascii_alphabetic());
        if WORDS_BEFORE_VALUE.has(text[verb..from].trim_ascii_end()) {
            self.add(word::at(text, from), Syntax::Sentence);
        }
    }

    /// Reads `… name: value`. A name of one word that starts its line is an assignment's.
    fn after_label(&mut self) {
        let Range { start, end } = self.name.span;
        let follows_a_word =
            matches!(self.text[..start], [.., last, b' '] if last.is_ascii_alphanumeric());
        if follows_a_word || self.text[start..end].contains(&b' ') {
            self.add_after(end + 1, Syntax::Sentence);
        }
    }

    /// Reads the words after the name, and takes what follows a colon or a word such as "is".
    fn after_words(&mut self) {
        let text = self.text;
        let mut at = skip_blanks(text, self.name.span.end);
        self.add_adjacent(at);
        let mut is_clause = false;
        for count in 0..MOST_WORDS {
            let end = run_end(text, at, 64, |byte| byte > b' ');
            let word = &text[at..end];
            let noun = words(word).last().unwrap_or_default();
            is_clause |= count == 0 && (CLAUSES.has(noun) || word.starts_with(b"("));
            let is_lead = LEADS.has(word) || word.ends_with(b":");
            let is_longer_name = !is_clause && (name::is_about(noun) || count > 1 && !is_lead);
            let is_assignment = word == b"=" && count == 0;
            let unjoined = word.strip_suffix(b",").filter(|_| is_clause).unwrap_or(word);
            if !is_prose(unjoined) || IDENTIFIERS.has(noun) || is_longer_name || is_assignment {
                return;
            }
            if is_lead {
                let is_owner = OWNERS.has(noun) && !self.is_announcement();
                self.add_after(end, if is_owner { Syntax::Prose } else { Syntax::Sentence });
            } else if is_clause && matches!(text.get(end), Some(b'\r' | b'\n')) {
                return self.add_next_line(end);
            } else if word.ends_with(b".") {
                return;
            }
            at = skip_blanks(text, end);
        }
    }

    /// Takes the word right after the name, as in "with password …", a directive or a row of a
    /// table.
    fn add_adjacent(&mut self, at: usize) {
        let text = self.text;
        // Laravel leads the eye to a value with dots, and a name may have a number.
        let filler = run_end(text, at, 200, |byte| byte == b'.' || byte.is_ascii_digit());
        let is_filler = filler > at && text.get(filler) == Some(&b' ');
        let value = word::at(text, if is_filler { skip_blanks(text, filler) } else { at });
        self.add_login(&value);
        let is_bracketed =
            matches!(text.get(at), Some(b'(' | b'[')) && self.name.meaning > Meaning::Key;
        let is_set_apart = is_bracketed || (is_filler && ends_line(text, value.after));
        if self.name.meaning == Meaning::Password || is_set_apart {
            self.add(value, Syntax::Sentence);
        }
    }

    /// Takes the password of `user:password`, `user/password` or `user / password`.
    fn add_login(&mut self, user: &Value) {
        let text = self.text;
        let end = run_end(text, user.span.start, 32, |byte| byte.is_ascii_lowercase());
        let is_login = holds(&text[self.name.span.clone()], &["cred", "auth", "login"]);
        let password = match rest(text, end) {
            _ if rest(text, user.after).starts_with(b" / ") => word::at(text, user.after + 3),
            [b':' | b'/', ..]
                if is_login && (user.span.start + 2..user.span.end).contains(&end) =>
            {
                Value { span: end + 1..user.span.end, ..user.clone() }
            }
            _ => return,
        };
        let name = Name { meaning: Meaning::Password, ..self.name.clone() };
        self.found.push(name.pair(password, Syntax::Sentence));
    }

    /// Takes the word on the line after a sentence about a password, alone or after "New value:".
    fn add_next_line(&mut self, at: usize) {
        let text = self.text;
        if self.name.meaning != Meaning::Password {
            return;
        }
        let Some(next) = Line::at(text, at).below(text).next() else { return };
        let label = memchr::memmem::find(next.text(text), b"value: ").filter(|&start| start < 12);
        let value = word::at(text, next.content + label.map_or(0, |start| start + "value: ".len()));
        if value.after >= next.end {
            self.add(value, Syntax::Sentence);
        }
    }

    /// Takes the word after `at`, or at the end of a line, the words that stand alone under it.
    fn add_after(&mut self, at: usize, syntax: Syntax) {
        let text = self.text;
        let at = skip_blanks(text, at);
        if matches!(text.get(at), Some(b'\r' | b'\n')) {
            for value in word::below(text, &Line::at(text, at)) {
                self.add(value, syntax);
            }
        } else {
            let value = word::at(text, at);
            self.add_login(&value);
            self.add(value, syntax);
        }
    }

    fn add(&mut self, value: Value, syntax: Syntax) {
        let word = &self.text[value.span.clone()];
        let is_id = word.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'-');
        if word.len() < 8 || (syntax == Syntax::Prose && is_id) {
            return;
        }
        let syntax = if self.is_announcement() { Syntax::Announcement } else { syntax };
        self.found.push(self.name.pair(value, syntax));
    }

    fn is_announcement(&self) -> bool {
        let Range { start, end } = self.name.span;
        let in_line = |byte: u8| byte != b'\n';
        let near = run_start(self.text, start, 60, in_line)..run_end(self.text, end, 40, in_line);
        holds(&self.text[near], ANNOUNCEMENTS)
    }
}

/// Whether a sentence may have `word`, as source code and JSON have others.
fn is_prose(word: &[u8]) -> bool {
    let is_call = word.windows(2).any(|pair| is_word_byte(pair[0]) && pair[1] == b'(');
    let is_field = word.contains(&b'"') && !word.starts_with(b"\"") && !word.ends_with(b"\":");
    let has_sign = word.len() > 1 && word.contains(&b'=');
    let has_symbol = word.iter().any(|byte| b",;{}|&".contains(byte));
    !(word.is_empty() || is_call || is_field || has_sign || has_symbol)
}

//! Finds the messages that hold some text.

use std::collections::BTreeSet;
use std::fmt::Write as _;
use std::sync::LazyLock;

use ctx_core::Ref;
use ctx_core::text::{clip, counted};
use ctx_egress::Masker;
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Serialize;

use super::action::subject;
use super::describe::{describe, masked};
use super::history::Conversation;
use super::message::{Call, Position, Role};
use super::output::{header_lines, split_number};
use super::query::RecallError;

/// How much of a matching line a search shows.
const SNIPPET_BYTES: usize = 160;
/// How many lines are shown on either side of a match.
const CONTEXT_LINES: usize = 2;
/// A search with more words than this only looks for the exact text.
const MOST_WORDS: usize = 12;

/// A message that holds some text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Found {
    /// The message's ref.
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// The message's place on the branch.
    #[serde(skip)]
    pub position: Position,
    /// The ref of the round that the message is in, unless it is a prompt.
    pub round: Option<Ref>,
    /// The call, in a few words.
    pub source: String,
    /// The number of the message's best line, from 1: the first with the text, or with the most of
    /// the words.
    pub line: usize,
    /// That line, or the part of it around the match.
    pub snippet: String,
    /// How many matches the message holds.
    pub matches: usize,
    /// The numbered lines around that line or, in a search of one ref, around each match.
    #[serde(skip)]
    pub passages: String,
}

/// Texts that a message must all hold, in any letter case.
struct Terms {
    patterns: Vec<Regex>,
    may_be_stand_in: bool,
}

impl Terms {
    fn of<'a>(texts: impl IntoIterator<Item = &'a str> + Clone) -> Result<Self, RecallError> {
        let is_one_text = texts.clone().into_iter().count() == 1;
        let pattern = |text: &str| {
            // In a search for several words, a number must not match a part of a longer number.
            let is_number = !is_one_text && text.bytes().all(|byte| byte.is_ascii_digit());
            let edge = if is_number { r"(?-u:\b)" } else { "" };
            RegexBuilder::new(&format!("{edge}{}{edge}", regex::escape(text)))
                .case_insensitive(true)
                .build()
        };
        let patterns: Result<_, _> = texts.clone().into_iter().map(pattern).collect();
        let may_be_stand_in = texts.into_iter().any(may_match_stand_in);
        Ok(Self { patterns: patterns.map_err(|_| RecallError::SearchTooLong)?, may_be_stand_in })
    }

    fn are_in(&self, text: &str) -> bool {
        self.patterns.iter().all(|pattern| pattern.is_match(text))
    }

    fn count_in(&self, line: &str) -> usize {
        self.patterns.iter().filter(|pattern| pattern.is_match(line)).count()
    }

    /// The part of `line` around its first match.
    fn snippet(&self, line: &str) -> String {
        let matches = self.patterns.iter().filter_map(|pattern| pattern.find(line));
        let first = matches.map(|found| found.start()).min();
        let from = line.ceil_char_boundary(first.unwrap_or(0).saturating_sub(SNIPPET_BYTES / 2));
        clip(line[from..].trim_end(), SNIPPET_BYTES).into()
    }

    /// The lines around those at `places`. They have the numbers that the tool gave them, if it
    /// did.
    fn passages(&self, lines: &[&str], places: &[usize], numbering: Numbering) -> String {
        let around =
            |&at: &usize| at.saturating_sub(CONTEXT_LINES)..lines.len().min(at + CONTEXT_LINES + 1);
        let shown: BTreeSet<usize> = places.iter().flat_map(around).collect();
        // A timestamp at the start of a log's lines looks like a line number, but does not rise on
        // every line.
        let numbers: Vec<usize> = lines.iter().filter_map(|line| split_number(line).0).collect();
        let rising = numbers.windows(2).filter(|pair| pair[0] < pair[1]).count();
        let is_numbered = !numbers.is_empty() && 2 * (rising + 1) > lines.len();
        let mut text = String::new();
        for &at in &shown {
            if !text.is_empty() && !shown.contains(&(at - 1)) {
                text.push_str("--\n");
            }
            let (number, line) =
                if is_numbered { split_number(lines[at]) } else { (numbering.of(at), lines[at]) };
            let number = number.map(|number| format!("{number}: ")).unwrap_or_default();
            let _ = writeln!(text, "{number}{}", self.snippet(line));
        }
        text
    }
}

/// How the lines of a result are numbered where its tool has given them no numbers.
#[derive(Clone, Copy)]
struct Numbering {
    /// The number of lines in the host's header. They are not numbered.
    header_lines: usize,
    first: usize,
}

impl Numbering {
    fn of(self, index: usize) -> Option<usize> {
        index.checked_sub(self.header_lines).map(|index| index.saturating_add(self.first))
    }
}

impl Found {
    /// The match as the recall tool lists it.
    pub(super) fn listed(&self) -> String {
        let Self { reference, source, matches, passages, .. } = self;
        let round =
            self.round.filter(|round| round != reference).map(|round| format!(" in round {round}"));
        format!(
            "ref={reference}{} {source}, {}:\n{passages}",
            round.unwrap_or_default(),
            counted(*matches, "hit")
        )
    }
}

impl Conversation {
    /// The prompts, replies and results that hold `text` in any letter case, newest first. If none
    /// does, it gives those that hold all its words, and first those with the most on one line.
    /// Recalls are left out, since they only repeat other messages.
    pub fn search(&self, text: &str, masker: Option<&Masker>) -> Result<Vec<Found>, RecallError> {
        self.search_among(&(0..self.items().len()).rev().collect::<Vec<_>>(), text, false, masker)
    }

    /// As [`Self::search`], among `positions`. With `shows_all`, every match has its passage.
    pub(super) fn search_among(
        &self,
        positions: &[Position],
        text: &str,
        shows_all: bool,
        masker: Option<&Masker>,
    ) -> Result<Vec<Found>, RecallError> {
        let all = |terms: Terms| {
            let found =
                positions.iter().filter_map(|&at| self.found_at(at, &terms, shows_all, masker));
            let mut found: Vec<(usize, Found)> = found.collect();
            found.sort_by_key(|(on_one_line, _)| std::cmp::Reverse(*on_one_line));
            found.into_iter().map(|(_, found)| found).collect::<Vec<_>>()
        };
        let exact = all(Terms::of([text])?);
        let words: Vec<&str> = text.split_whitespace().collect();
        if !exact.is_empty() || words == [text] || !(1..=MOST_WORDS).contains(&words.len()) {
            return Ok(exact);
        }
        Ok(all(Terms::of(words)?))
    }

    /// The match in one message, and how many of the terms its best line has.
    fn found_at(
        &self,
        position: Position,
        terms: &Terms,
        shows_all: bool,
        masker: Option<&Masker>,
    ) -> Option<(usize, Found)> {
        let said = self.full_text(position);
        // Masking is slow, so the unmasked text is searched first. Only a stand-in can be in the
        // masked text and not in the original.
        if !terms.may_be_stand_in && !terms.are_in(&said) {
            return None;
        }
        let text = Some(masked(&said, masker)).filter(|text| terms.are_in(text))?;
        let source = self.source(position, masker).or(shows_all.then(|| "a recall".into()))?;
        let lines: Vec<&str> = text.lines().collect();
        let counts: Vec<usize> = lines.iter().map(|line| terms.count_in(line)).collect();
        let most = *counts.iter().max()?;
        // A search text that spans lines matches no single line, so use the line where it starts.
        let start = || {
            let offset = terms.patterns[0].find(&text).map_or(0, |found| found.start());
            text[..offset].matches('\n').count()
        };
        let best: Vec<usize> = match most {
            0 => vec![start().min(lines.len() - 1)],
            _ => (0..lines.len()).filter(|&at| counts[at] == most).collect(),
        };
        let first_with = |pattern: &Regex| lines.iter().position(|line| pattern.is_match(line));
        let elsewhere = terms.patterns.iter().filter(|pattern| !pattern.is_match(lines[best[0]]));
        let shown = best.iter().copied().take(if shows_all { usize::MAX } else { 1 });
        let places: Vec<usize> = shown.chain(elsewhere.filter_map(first_with)).collect();
        let item = &self.items()[position];
        let reply = item.result.as_ref().and_then(|info| info.call).map(|(reply, _)| reply);
        let found = Found {
            reference: item.reference,
            position,
            round: reply
                .or(item.message.reply().map(|_| position))
                .map(|reply| self.reference(reply)),
            source,
            line: best[0] + 1,
            snippet: terms.snippet(lines[best[0]]).trim_start().into(),
            matches: terms.patterns.iter().map(|pattern| pattern.find_iter(&text).count()).min()?,
            passages: terms.passages(&lines, &places, self.numbering(position)),
        };
        Some((most, found))
    }

    /// How to number the lines of the result at `position`. A partial read of one file gets that
    /// file's line numbers, if the call says where the read starts.
    fn numbering(&self, position: Position) -> Numbering {
        static RANGE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?-u)sed -n ['"]?(\d+),\d+p['"]? "#).expect("the pattern is valid")
        });
        let item = &self.items()[position];
        let call = self
            .call(position)
            .filter(|_| item.result.as_ref().is_some_and(|info| info.action.shows_one_file));
        let first = call.and_then(|call| {
            let offset = call.arguments["offset"].as_u64().map(|offset| offset as usize);
            offset.or_else(|| RANGE.captures(&subject(call)?)?[1].parse().ok())
        });
        Numbering {
            header_lines: header_lines(item.message.content.text()),
            first: first.unwrap_or(1),
        }
    }

    /// Describes a message in a few words, or gives `None` for one that searches leave out.
    pub(super) fn source(&self, position: Position, masker: Option<&Masker>) -> Option<String> {
        let is_recall = |call: &Call| call.tool == self.profile().recall_tool;
        match (&self.message(position).role, self.call(position)) {
            (_, Some(call)) => (!is_recall(call)).then(|| describe(call, masker)),
            (Role::Reply(reply), _) => match reply.calls.first() {
                None => Some("an answer".into()),
                Some(_) if reply.calls.iter().all(is_recall) => None,
                Some(call) => Some(format!("the call {}", describe(call, masker))),
            },
            (Role::Result(_), _) => Some("a tool".into()),
            (Role::User, _) => Some("a prompt".into()),
            _ => None,
        }
    }
}

/// Whether a search for `text` looks meant for a stand-in, judged by its prefix, its kind or its
/// digits.
fn may_match_stand_in(text: &str) -> bool {
    let is_hex = |word: &str| word.len() >= 6 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let lower = text.to_lowercase();
    lower.contains("ctx")
        || lower.contains("secret")
        || text.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
        || text.bytes().all(|byte| byte.is_ascii_hexdigit())
        || text.split(|letter: char| !letter.is_ascii_alphanumeric()).any(is_hex)
}

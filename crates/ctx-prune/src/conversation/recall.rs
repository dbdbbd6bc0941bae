//! The way back: anything on the branch, by its ref or by its text.

use ctx_core::Ref;
use ctx_core::text::{clip, counted};
use ctx_egress::Masker;
use regex::RegexBuilder;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::content::BYTES_PER_TOKEN;
use super::describe::{describe, masked};
use super::history::Conversation;
use super::message::{Call, Position, Role};
use super::original::Original;

/// The most that one recall returns.
pub(crate) const RECALL_PAGE_TOKENS: u64 = 8_000;
/// How much of a matching line a search shows.
const SNIPPET_BYTES: usize = 160;

const PAGE_BYTES: usize = (RECALL_PAGE_TOKENS * BYTES_PER_TOKEN) as usize;
const NOT_FOUND: &str = "Nothing holds that text.";

/// A message that holds some text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Found {
    /// Its ref.
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// Its place on the branch.
    #[serde(skip)]
    pub position: Position,
    /// The call, in a few words.
    pub source: String,
    /// The number of its first matching line, from 1.
    pub line: usize,
    /// That line, or the part of it around the match.
    pub snippet: String,
    /// How many matches it holds.
    pub matches: usize,
}

/// The arguments of the recall tool. Models fill in the ones they don't need with empty values.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Query {
    /// What to return or, with `search`, to look in.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// Text to look for.
    pub search: Option<String>,
    /// Which page of a long answer, from 1.
    pub page: Option<f64>,
}

/// Why a recall has no answer. The messages are written for the model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum RecallError {
    #[error("Give a ref from a stub or a digest, or text to search for.")]
    EmptyQuery,
    #[error(
        "Nothing on this branch has that ref. This is final: do not retry it, search for the text instead."
    )]
    UnknownRef,
    #[error("That text is too long to search for.")]
    SearchTooLong,
    #[error("There is no page {asked}: this has {}.", counted(*pages, "page"))]
    NoSuchPage { asked: usize, pages: usize },
}

impl Conversation {
    /// Answers the recall tool with one page of text.
    /// The text is masked before it is searched or paged.
    pub fn answer_recall(
        &self,
        query: &Query,
        masker: Option<&Masker>,
    ) -> Result<String, RecallError> {
        let given = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        let mut note = String::new();
        let (text, page_bytes) = match (given(&query.reference), given(&query.search)) {
            (None, None) => return Err(RecallError::EmptyQuery),
            (None, Some(text)) => (self.listing(&text, masker)?, PAGE_BYTES / 8),
            (Some(reference), search) => {
                let typed = reference.trim().trim_start_matches("ref=");
                let original = typed.parse().ok().and_then(|r| self.original(r));
                let original = original.ok_or(RecallError::UnknownRef)?;
                note = masked(&change_note(&original), masker).into();
                let original = masked(&original.text, masker);
                (search.map(|text| grep(&original, &text)).unwrap_or(original.into()), PAGE_BYTES)
            }
        };
        let number = query.page.map_or(1, |page| page.max(1.0) as usize);
        Ok(note + &page(&text, page_bytes, number, &self.profile().recall_tool)?)
    }

    fn listing(&self, text: &str, masker: Option<&Masker>) -> Result<String, RecallError> {
        let found = self.search(text, masker)?;
        let line = |found: &Found| {
            let Found { reference, source, line, snippet, matches, .. } = found;
            format!(
                "ref={reference} {source}, {}; line {line}: {snippet}",
                counted(*matches, "hit")
            )
        };
        let lines: Vec<String> = found.iter().map(line).collect();
        Ok(if lines.is_empty() { NOT_FOUND.into() } else { lines.join("\n") })
    }

    /// How many recalls the branch has had.
    pub fn recalls(&self) -> usize {
        self.items().iter().filter(|item| item.is_recall()).count()
    }

    /// The original text of a message, whatever has been cut, edited or compacted since.
    pub fn recall(&self, reference: Ref) -> Option<&str> {
        Some(self.message(self.find(reference)?).content.text())
    }

    /// The prompts, replies and results that hold `text` in any letter case, newest first. Recalls
    /// are left out, since they only repeat other messages.
    pub fn search(&self, text: &str, masker: Option<&Masker>) -> Result<Vec<Found>, RecallError> {
        let pattern = RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
        let pattern = pattern.map_err(|_| RecallError::SearchTooLong)?;
        let may_be_stand_in = may_match_stand_in(text);
        let found = self.items().iter().enumerate().rev().filter_map(|(position, item)| {
            let said = self.said(position);
            // Masking is the slow part, and only a stand-in can be in the masked text alone.
            if !may_be_stand_in && !pattern.is_match(&said) {
                return None;
            }
            let source = self.source(position, masker)?;
            let original = &*masked(&said, masker);
            let mut matches = pattern.find_iter(original);
            let at = matches.next()?.start();
            let line_start = original[..at].rfind('\n').map_or(0, |newline| newline + 1);
            let from = original.ceil_char_boundary(at.saturating_sub(SNIPPET_BYTES / 2));
            let snippet = original[from.max(line_start)..].lines().next().unwrap_or_default();
            Some(Found {
                reference: item.reference,
                position,
                source,
                line: original[..at].matches('\n').count() + 1,
                snippet: clip(snippet.trim(), SNIPPET_BYTES).into(),
                matches: matches.count() + 1,
            })
        });
        Ok(found.collect())
    }

    /// What a message is, in a few words, unless a search passes over it.
    fn source(&self, position: Position, masker: Option<&Masker>) -> Option<String> {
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

/// Whether a search for `text` looks meant for a stand-in: by its prefix, its kind or its digits.
fn may_match_stand_in(text: &str) -> bool {
    let is_hex = |word: &str| word.len() >= 6 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let lower = text.to_lowercase();
    lower.contains("ctx")
        || lower.contains("secret")
        || text.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
        || text.bytes().all(|byte| byte.is_ascii_hexdigit())
        || text.split(|letter: char| !letter.is_ascii_alphanumeric()).any(is_hex)
}

/// A line to put before an original whose files have changed, or else nothing.
fn change_note(original: &Original) -> String {
    const MOST_NAMED: usize = 8;
    let named: Vec<&str> = original.changed_files.iter().copied().take(MOST_NAMED).collect();
    let more = if original.changed_files.len() > MOST_NAMED { " and others" } else { "" };
    match named[..] {
        [] => String::new(),
        _ => format!("[ctx: this is the old text. Changed since: {}{more}.]\n", named.join(", ")),
    }
}

fn grep(original: &str, text: &str) -> String {
    let text = text.to_lowercase();
    let lines = original.lines().zip(1..).filter(|(line, _)| line.to_lowercase().contains(&text));
    let lines: Vec<String> = lines.map(|(line, number)| format!("{number}: {line}")).collect();
    if lines.is_empty() { NOT_FOUND.into() } else { lines.join("\n") }
}

/// One page of `text`, ending at a line where it can. A text of one page comes back as it is.
fn page(text: &str, page_bytes: usize, number: usize, tool: &str) -> Result<String, RecallError> {
    let (mut pages, mut rest) = (Vec::new(), text);
    while rest.len() > page_bytes {
        let most = rest.floor_char_boundary(page_bytes);
        let line_end = rest[..most].rfind('\n').filter(|&at| at > most / 2);
        let (page, after) = rest.split_at(line_end.map_or(most, |at| at + 1));
        pages.push(page);
        rest = after;
    }
    pages.push(rest);
    let count = pages.len();
    match pages.get(number - 1) {
        None => Err(RecallError::NoSuchPage { asked: number, pages: count }),
        Some(page) if number == count => Ok((*page).into()),
        Some(page) => Ok(format!(
            "{page}\n[Page {number} of {count}. Call {tool} again with page={}.]",
            number + 1
        )),
    }
}

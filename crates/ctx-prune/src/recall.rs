//! The way back: any result on the branch, by its ref or by its text.

use ctx_core::Ref;
use ctx_core::text::clip;
use regex::RegexBuilder;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Conversation, Position, stub};

/// How much of a matching line a search shows.
const SNIPPET_BYTES: usize = 160;

/// A result that holds some text.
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

impl Conversation {
    /// The original text of a result, whatever has been cut, edited or compacted since.
    pub fn recall(&self, reference: Ref) -> Option<&str> {
        Some(&self.message(self.find(reference)?).content.text)
    }

    /// The results that hold `text` in any letter case, newest first. Recalls are left out, since
    /// they only repeat other results.
    pub fn search(&self, text: &str) -> Result<Vec<Found>, regex::Error> {
        let pattern = RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build()?;
        let found = self.items().iter().enumerate().rev().filter_map(|(position, item)| {
            let answer = item.answer.as_ref().filter(|answer| !answer.action.recall)?;
            let original = &item.message.content.text;
            let mut matches = pattern.find_iter(original);
            let at = matches.next()?.start();
            let line_start = original[..at].rfind('\n').map_or(0, |newline| newline + 1);
            let from = original.ceil_char_boundary(at.saturating_sub(SNIPPET_BYTES / 2));
            let snippet = original[from.max(line_start)..].lines().next().unwrap_or_default();
            Some(Found {
                reference: answer.reference,
                position,
                source: self.call(position).map_or_else(|| "a tool".into(), stub::describe),
                line: original[..at].matches('\n').count() + 1,
                snippet: clip(snippet.trim(), SNIPPET_BYTES).into(),
                matches: matches.count() + 1,
            })
        });
        Ok(found.collect())
    }
}

//! The user's own rules: what else is private, and what is not.

use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::scan::starts_word;
use crate::{Finding, Kind};

/// Private names that no built-in rule could know, and exceptions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Private {
    /// Words or phrases to mask, in any letter case, where they are not part of a longer word.
    pub terms: Vec<String>,
    /// Regular expressions whose matches are masked.
    pub patterns: Vec<String>,
    /// Exact values, or their stand-ins, that are never masked.
    pub allow: Vec<String>,
}

/// A term or pattern that cannot be used.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct InvalidRule {
    /// The term or pattern, to find its line by. The message leaves it out, since it is private.
    pub rule: String,
    cause: String,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Rules {
    terms: Option<Regex>,
    patterns: Vec<Regex>,
}

impl Private {
    /// Says whether every term and pattern can be used.
    pub fn check(&self) -> Result<(), InvalidRule> {
        self.compile().map(drop)
    }

    pub(crate) fn compile(&self) -> Result<Rules, InvalidRule> {
        let compile = |rule: &str, pattern: &str, any_case: bool| {
            let regex =
                RegexBuilder::new(pattern).case_insensitive(any_case).size_limit(1 << 28).build();
            let cause = match regex {
                Ok(regex) if !regex.is_match(b"") => return Ok(regex),
                Ok(_) => "a pattern matches empty text".into(),
                Err(error) => {
                    let why =
                        error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
                    format!("a pattern is not a regular expression ({why})")
                }
            };
            Err(InvalidRule { rule: rule.into(), cause })
        };
        let mut terms: Vec<&str> =
            self.terms.iter().map(|t| t.trim()).filter(|t| !t.is_empty()).collect();
        // The first that matches wins, and that should be the longest.
        terms.sort_by_key(|term| std::cmp::Reverse(term.len()));
        let any: Vec<String> = terms.iter().map(|term| regex::escape(term)).collect();
        Ok(Rules {
            terms: terms.first().map(|first| compile(first, &any.join("|"), true)).transpose()?,
            patterns: self
                .patterns
                .iter()
                .map(|p| compile(p, p, false))
                .collect::<Result<_, _>>()?,
        })
    }
}

impl Rules {
    pub(crate) fn find(&self, text: &[u8], found: &mut Vec<Finding>) {
        let terms = self.terms.iter().flat_map(|terms| terms.find_iter(text));
        let terms =
            terms.filter(|term| is_edge(text, term.start()) || starts_word(text, term.start()));
        let terms = terms.filter(|term| is_edge(text, term.end()));
        let matches = self.patterns.iter().flat_map(|pattern| pattern.find_iter(text));
        let spans = terms.chain(matches).map(|found| found.range()).filter(|span| !span.is_empty());
        found.extend(spans.map(|span| Finding::new(Kind::TERM, span)));
    }
}

/// Whether a word ends or starts at `at`, as it does inside `acme_db`, `acme2` and `newAcmeClient`.
fn is_edge(text: &[u8], at: usize) -> bool {
    match (text[..at].last(), text.get(at)) {
        (Some(a), Some(b)) if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() => {
            b.is_ascii_uppercase()
                && (a.is_ascii_lowercase() || text.get(at + 1).is_some_and(u8::is_ascii_lowercase))
        }
        (Some(a), Some(b)) => !(a.is_ascii_digit() && b.is_ascii_digit()),
        _ => true,
    }
}

//! Where a question's terms are in one file.

use crate::query::Matcher;
use crate::role::{folder, module_name};
use crate::words::{identifiers, words};

/// How often each term of the question occurs in a file. `text`, `name`, `folders` and
/// `module_name` each hold one count for each term.
pub(crate) struct Hits {
    pub(crate) text: Vec<f32>,
    pub(crate) name: Vec<f32>,
    pub(crate) folders: Vec<f32>,
    /// The counts in the file's module name, which for a `mod.rs` is its folder's name.
    pub(crate) module_name: Vec<f32>,
    /// The share of the module name's words that are terms.
    pub(crate) module_name_share: f64,
    /// The different terms of each line that has some. Equal lines are listed once.
    pub(crate) lines: Vec<Vec<usize>>,
    /// For each name that the file defines and that contains terms: those terms, and their share of
    /// the name's words.
    pub(crate) definitions: Vec<(Vec<usize>, f64)>,
}

impl Hits {
    /// Finds the hits in the file at `path`, which has this `text` and defines these `names`.
    pub(crate) fn of<'a>(
        matcher: &mut Matcher<'a>,
        path: &'a str,
        text: &'a str,
        names: &[&'a str],
    ) -> Self {
        let mut counts = matcher.count([]);
        let mut lines = Vec::<Vec<usize>>::new();
        let mut line_end = 0;
        matcher.find(text, |offset, term| {
            counts[term] += 1.0;
            if offset >= line_end {
                let rest = memchr::memchr(b'\n', &text.as_bytes()[offset..]);
                line_end = rest.map_or(text.len(), |length| offset + length);
                lines.push(Vec::new());
            }
            if let Some(line) = lines.last_mut()
                && !line.contains(&term)
            {
                line.push(term);
            }
        });
        lines.sort_unstable();
        lines.dedup();
        Self {
            text: counts,
            name: matcher.count(path.rsplit('/').next()),
            folders: matcher.count([folder(path)]),
            module_name: matcher.count([module_name(path)]),
            module_name_share: terms_in(matcher, module_name(path)).1,
            lines,
            definitions: names
                .iter()
                .map(|name| terms_in(matcher, name))
                .filter(|(terms, _)| !terms.is_empty())
                .collect(),
        }
    }
}

/// The terms in `name`, and the share of its words that they are.
fn terms_in<'a>(matcher: &mut Matcher<'a>, name: &'a str) -> (Vec<usize>, f64) {
    let mut terms = Vec::new();
    matcher.find(name, |_, term| terms.push(term));
    if terms.is_empty() {
        return (terms, 0.0);
    }
    let matched = terms.iter().filter(|&&term| !matcher.query.is_pair(term)).count();
    (terms, (matched as f64 / identifiers(name).flat_map(words).count().max(1) as f64).min(1.0))
}

//! Which sections of a file a question needs.
//!
//! The weights are those of a logistic model of which sections a commit changes, given its subject
//! and the file.

use libm::{exp, log, log1p};

use crate::draft::Draft;
use crate::query::{Matcher, saturated};
use crate::ranking::MatchedQuestion;

/// How well each section of one file matches, as a share of the best.
struct Matches {
    text: Vec<f64>,
    heading: Vec<f64>,
    /// The sum of rarities in the text of the best section, plus one.
    best: f64,
}

/// For each section of `draft`, the chance that it is needed, given that the file is needed.
pub(crate) fn chances(draft: &Draft, matched: &MatchedQuestion) -> Vec<f64> {
    let Matches { text, heading, best } = Matches::of(draft, matched);
    // Where many sections match, each is less likely to be the one that is needed.
    let rivals = log1p(text.iter().map(|share| share * share).sum());
    let size = log(draft.offer.file.text.len().max(1) as f64 / 8_000.0);
    let is_only = f64::from(draft.sections.len() == 1);
    let of_file = -2.45 - 0.4 * size - 0.45 * log(best) - 0.9 * rivals + 2.9 * is_only;
    let chance = |at: usize| {
        let section = &draft.sections[at];
        let lines = &draft.lines[section.lines.clone()];
        let bytes = |wanted: bool| {
            lines
                .iter()
                .filter(|line| is_comment(line) == wanted)
                .map(|line| line.len() as f64)
                .sum::<f64>()
        };
        // A change often runs over into the sections beside it.
        let beside = |distance: usize| {
            let both = [at.checked_sub(distance), Some(at + distance)];
            both.into_iter().filter_map(|other| text.get(other?).copied()).fold(0.0, f64::max)
        };
        let by_words = (3.15 + 2.5 * best / matched.best) * text[at]
            + 0.7 * heading[at]
            + section.parent.map_or(0.0, |parent| heading[parent])
            + 0.6 * (beside(1) + beside(2));
        let by_kind = 0.35 * log((bytes(false) + 40.0) / 600.0)
            + 0.2 * log1p(bytes(true) / 100.0)
            + 0.9 * f64::from(lines.iter().any(|line| is_import(line)))
            + 0.5 * f64::from(at == 0);
        1.0 / (1.0 + exp(-(of_file + by_words + by_kind)))
    };
    (0..draft.sections.len()).map(chance).collect()
}

impl Matches {
    fn of(Draft { lines, sections, .. }: &Draft, matched: &MatchedQuestion) -> Self {
        let mut matcher = Matcher::new(&matched.query);
        let mut count = |lines: &[_]| matcher.count(lines.iter().copied());
        let texts: Vec<Vec<f32>> =
            sections.iter().map(|section| count(&lines[section.lines.clone()])).collect();
        let headings: Vec<Vec<f32>> =
            sections.iter().map(|section| count(&lines[section.heading.clone()])).collect();
        // A term that is all over this file does not tell its sections apart.
        let spread = |term: usize| {
            texts.iter().filter(|counts| counts[term] > 0.0).count() as f64 / texts.len() as f64
        };
        let weights: Vec<f64> = matched
            .rarity
            .iter()
            .enumerate()
            .map(|(term, rarity)| rarity * (1.1 - spread(term)))
            .collect();
        let shares = |all: &[Vec<f32>], half: f64| {
            let sum = |counts: &Vec<f32>| {
                counts
                    .iter()
                    .zip(&weights)
                    .map(|(&count, weight)| weight * saturated(count, half))
                    .sum()
            };
            let sums: Vec<f64> = all.iter().map(sum).collect();
            let best = 1.0 + sums.iter().copied().fold(0.0, f64::max);
            (sums.into_iter().map(|sum| sum / best).collect(), best)
        };
        let (text, best) = shares(&texts, 1.0);
        Self { text, heading: shares(&headings, 0.01).0, best }
    }
}

fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    ["//", "/*", "*", "#"].iter().any(|mark| line.starts_with(mark)) && !line.starts_with("#[")
}

/// Whether `line` is an import. Imports are worth including, since they explain the names in the
/// rest of the file.
fn is_import(line: &str) -> bool {
    ["import ", "use ", "pub use ", "from ", "#include"].iter().any(|start| line.starts_with(start))
        || line.contains("require(")
}

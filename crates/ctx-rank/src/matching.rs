//! How well each file's words match a question.
//!
//! The weights are those of a logistic model of which file a commit changes, given its subject.

use libm::log1p;

use crate::hits::Hits;
use crate::query::{Query, saturated};
use crate::role::module_name;

/// The weight of each signal: about what the file that is best by that signal adds to its score.
const WEIGHTS: Signals = Signals {
    has_words: 2.8,
    repeats_words: 3.1,
    best_line: 1.7,
    best_definition: 0.5,
    defines_name: 1.8,
    in_name: 1.0,
    name_is_words: 0.8,
    resembles_word: 1.2,
    in_folders: 2.1,
};
/// An amount that is added to a signal's best value before dividing by it, so that a signal that is
/// weak in every file counts for little.
const WEAK: f64 = 2.0;
/// Docs and tests can match better than any code. A file gets at most this multiple of a signal's
/// weight.
const MOST_SHARE: f64 = 1.25;
const SHOWN_WORDS: usize = 4;

/// What matching needs to know about one file.
pub(crate) struct Subject<'a> {
    pub(crate) path: &'a str,
    pub(crate) bytes: usize,
    /// The names that the file defines.
    pub(crate) names: &'a [&'a str],
    pub(crate) hits: Hits,
    /// Whether the file counts towards the rarity of terms and the best value of each signal. Only
    /// code does, if there is any, since prose uses other words than code.
    pub(crate) sets_scale: bool,
}

/// How one file matches.
pub(crate) struct Match {
    /// What the match adds to the logarithm of the file's odds of being needed.
    pub(crate) value: f64,
    /// The summed rarity of the terms that the file has.
    pub(crate) strength: f64,
    /// The words of the question that count most in the file.
    pub(crate) words: Vec<String>,
    pub(crate) in_path: bool,
}

/// How rare each term is among the files, in each place where it can occur. Places are counted
/// apart, since a word can be in every text and still name only one file.
pub(crate) struct Rarity {
    pub(crate) anywhere: Vec<f64>,
    in_name: Vec<f64>,
    in_folders: Vec<f64>,
    in_definitions: Vec<f64>,
    /// For each name that the question writes as code, how rare a definition of it is.
    of_names: Vec<f64>,
    mean_bytes: f64,
}

/// The ways in which a file can match, each as a sum of rarities.
struct Signals {
    /// The file has the question's words at all.
    has_words: f64,
    /// The file repeats the words, and so is about them.
    repeats_words: f64,
    /// One line has several of the words, as the text of an error does.
    best_line: f64,
    best_definition: f64,
    /// The file defines a name that the question writes as code.
    defines_name: f64,
    in_name: f64,
    /// The file's module name is made of the words, and of little else.
    name_is_words: f64,
    /// The file's module name contains one of the words, or shortens one as `auth` does.
    resembles_word: f64,
    in_folders: f64,
}

impl Rarity {
    pub(crate) fn among(query: &Query, subjects: &[Subject]) -> Self {
        let scale: Vec<&Subject> = subjects.iter().filter(|subject| subject.sets_scale).collect();
        let files = scale.len() as f64;
        let rarity = |has: &dyn Fn(&Subject) -> bool| {
            log1p(files / (0.5 + scale.iter().filter(|subject| has(subject)).count() as f64))
        };
        let by_term = |has: fn(&Hits, usize) -> bool| {
            (0..query.terms.len()).map(|term| rarity(&|subject| has(&subject.hits, term))).collect()
        };
        Self {
            anywhere: by_term(|hits, term| {
                hits.text[term] + hits.name[term] + hits.folders[term] > 0.0
            }),
            in_name: by_term(|hits, term| hits.name[term] > 0.0),
            in_folders: by_term(|hits, term| hits.folders[term] > 0.0),
            in_definitions: by_term(|hits, term| {
                hits.definitions.iter().any(|(terms, _)| terms.contains(&term))
            }),
            of_names: query
                .names
                .iter()
                .map(|name| rarity(&|subject| subject.names.contains(&name.as_str())))
                .collect(),
            mean_bytes: (scale.iter().map(|subject| subject.bytes as f64).sum::<f64>() / files)
                .max(1.0),
        }
    }

    /// What `term` is worth in the text of `subject`. A repeat adds less each time, and less in a
    /// large file.
    fn in_text(&self, subject: &Subject, term: usize) -> f64 {
        let size = subject.bytes as f64 / self.mean_bytes;
        self.anywhere[term] * saturated(subject.hits.text[term], 0.5 + 0.7 * size)
    }
}

impl Signals {
    fn of(subject: &Subject, query: &Query, rarity: &Rarity) -> Self {
        let hits = &subject.hits;
        let terms = || 0..query.terms.len();
        let size = subject.bytes as f64 / rarity.mean_bytes;
        let present = |counts: &[f32], rarities: &[f64]| -> f64 {
            terms().filter(|&term| counts[term] > 0.0).map(|term| rarities[term]).sum()
        };
        let sum = |terms: &[usize], rarities: &[f64]| -> f64 {
            terms.iter().map(|&term| rarities[term]).sum()
        };
        let definitions = hits
            .definitions
            .iter()
            .map(|(terms, share)| sum(terms, &rarity.in_definitions) * share.max(0.5));
        let defined = query
            .names
            .iter()
            .zip(&rarity.of_names)
            .filter(|(name, _)| subject.names.contains(&name.as_str()));
        let words = terms().filter(|&term| !query.is_pair(term));
        let module_name = module_name(subject.path).to_lowercase();
        Self {
            has_words: words.clone().map(|term| rarity.in_text(subject, term)).sum(),
            repeats_words: terms()
                .map(|term| rarity.anywhere[term] * saturated(hits.text[term], 6.0 + 6.0 * size))
                .sum(),
            best_line: hits
                .lines
                .iter()
                .map(|terms| sum(terms, &rarity.anywhere))
                .fold(0.0, f64::max),
            best_definition: definitions.fold(0.0, f64::max),
            defines_name: defined.map(|(_, rarity)| rarity).sum(),
            in_name: present(&hits.name, &rarity.in_name),
            name_is_words: present(&hits.module_name, &rarity.in_name) * hits.module_name_share,
            resembles_word: f64::from(
                words.into_iter().any(|term| resembles(&module_name, &query.terms[term])),
            ),
            in_folders: present(&hits.folders, &rarity.in_folders),
        }
    }

    fn in_order(&self) -> [f64; 9] {
        [
            self.has_words,
            self.repeats_words,
            self.best_line,
            self.best_definition,
            self.defines_name,
            self.in_name,
            self.name_is_words,
            self.resembles_word,
            self.in_folders,
        ]
    }
}

fn resembles(name: &str, word: &str) -> bool {
    let word = word.to_lowercase();
    word.len() >= 4 && name.len() >= 3 && (name.contains(&word) || word.starts_with(name))
}

/// How each of `subjects` matches `query`, in the same order.
pub(crate) fn matches(query: &Query, subjects: &[Subject], rarity: &Rarity) -> Vec<Match> {
    let signals: Vec<Signals> =
        subjects.iter().map(|subject| Signals::of(subject, query, rarity)).collect();
    let mut best = [0.0_f64; 9];
    for (own, _) in signals.iter().zip(subjects).filter(|(_, subject)| subject.sets_scale) {
        best.iter_mut().zip(own.in_order()).for_each(|(best, own)| *best = best.max(own));
    }
    let of_file = |(own, subject): (&Signals, &Subject)| {
        let shares = own
            .in_order()
            .into_iter()
            .zip(best)
            .map(|(own, best)| (own / (best + WEAK)).min(MOST_SHARE));
        Match {
            value: shares.zip(WEIGHTS.in_order()).map(|(share, weight)| share * weight).sum(),
            strength: own.has_words
                + own.in_name
                + own.in_folders
                + 0.4 * (own.best_line + own.best_definition),
            words: best_words(query, subject, rarity),
            in_path: own.in_name + own.in_folders > 0.0,
        }
    };
    signals.iter().zip(subjects).map(of_file).collect()
}

fn best_words(query: &Query, subject: &Subject, rarity: &Rarity) -> Vec<String> {
    let in_path = |term: usize| subject.hits.name[term] + subject.hits.folders[term] > 0.0;
    let worth = |term: usize| {
        rarity.in_text(subject, term) + rarity.anywhere[term] * f64::from(in_path(term))
    };
    let mut terms: Vec<usize> =
        (0..query.terms.len()).filter(|&term| !query.is_pair(term) && worth(term) > 0.0).collect();
    terms.sort_by(|&a, &b| worth(b).total_cmp(&worth(a)));
    terms.iter().take(SHOWN_WORDS).map(|&term| query.terms[term].clone()).collect()
}

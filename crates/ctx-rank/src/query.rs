//! A question, as the terms to look for.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};

use crate::words::{identifier_around, identifiers, words};

/// Only the first this many terms of a question are used.
const MOST_TERMS: usize = 256;
/// Every form of a word begins with this many of its letters, or with all but the last of its stem.
const BEGINNING: usize = 4;
const LONGEST_NAME: usize = 120;
/// Words of English and of bug reports, which are rare in code and say nothing of it.
const TOO_COMMON: &str = "a about actually add added adding adds after again all allow also always am an and \
    another any anyone are as at avoid be because been before being better both broken bug but by can cannot \
    cant correct correctly could did didn do does doesn doing don dont during each either ensure even every \
    feat fix fixed fixes fixing for from gets getting happen happens has have having he her here him his how \
    however if improve in incorrect incorrectly instead into is isn issue it its just like longer make makes \
    may me might more most much must my need needed needs never no nor not now of on only or other our please \
    prevent problem properly rather really seems she should shouldn since so some something sometimes still \
    such support than that the their them then there these they this those though through to too under up us \
    use used uses using very via want was wasn we were what when where whether which while who why will with \
    within without won work works would wrong you your";

/// The terms of a question. A term is a word, matched by its stem, or a pair of neighbouring words,
/// which code often joins into one name.
pub(crate) struct Query {
    /// The terms, as the question has them.
    pub(crate) terms: Vec<String>,
    /// The names that the question writes as code, such as `parse_header` or `Router::merge`.
    pub(crate) names: Vec<String>,
    /// The index of each term, keyed by its stems.
    indexes: HashMap<String, usize>,
    /// Stemming is slow, so it is tried only on the identifiers that have a word's beginning.
    beginnings: Option<AhoCorasick>,
}

fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(&word.to_lowercase()).into()
}

fn is_common(word: &str) -> bool {
    TOO_COMMON.split(' ').any(|common| common.eq_ignore_ascii_case(word))
}

/// How the forms of `word` begin, in each letter case that a search for ASCII would miss.
fn beginnings(word: &str) -> [String; 3] {
    let stem = stem(word);
    // The stemmer may have changed its last letter, as in `happi`.
    let is_changed = stem.ends_with(['i', 'e']) && stem.len() > 2;
    let length = BEGINNING.min(stem.chars().count() - usize::from(is_changed));
    let lower: String = stem.chars().take(length).collect();
    let title = lower.chars().take(1).flat_map(char::to_uppercase).chain(lower.chars().skip(1));
    [title.collect(), lower.to_uppercase(), lower]
}

fn is_written_as_code(name: &str, question: &str) -> bool {
    let follows = |mark: &str| question.contains(&format!("{mark}{name}"));
    let precedes = |mark: &str| question.contains(&format!("{name}{mark}"));
    words(name).count() > 1
        || name.starts_with('_')
        || ["`", ".", "::"].into_iter().any(follows)
        || ["(", "::"].into_iter().any(precedes)
}

impl Query {
    pub(crate) fn new(question: &str) -> Self {
        let all: Vec<&str> = identifiers(question).flat_map(words).take(4 * MOST_TERMS).collect();
        let significant = || all.iter().filter(|word| word.len() > 1 && !is_common(word));
        let mut search = AhoCorasick::builder();
        search.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA));
        let names = identifiers(question).take(MOST_TERMS);
        let mut names: Vec<_> = names.filter(|name| is_written_as_code(name, question)).collect();
        names.sort_unstable();
        names.dedup();
        let mut query = Self {
            terms: Vec::new(),
            names: names.into_iter().map(String::from).collect(),
            indexes: HashMap::default(),
            beginnings: search.build(significant().flat_map(|word| beginnings(word))).ok(),
        };
        for &word in significant() {
            query.add(stem(word), word.into());
        }
        for pair in all.windows(2).filter(|pair| !pair.iter().all(|word| is_common(word))) {
            // `SecretKey` and `secretkey` both have this stem.
            query.add(stem(&pair.concat()), pair.join(" "));
        }
        query
    }

    fn add(&mut self, stem: String, term: String) {
        if self.terms.len() < MOST_TERMS && !self.indexes.contains_key(&stem) {
            self.indexes.insert(stem, self.terms.len());
            self.terms.push(term);
        }
    }

    pub(crate) fn is_pair(&self, term: usize) -> bool {
        self.terms[term].contains(' ')
    }

    fn terms_of(&self, identifier: &str) -> Vec<usize> {
        let words: Vec<&str> = words(identifier).collect();
        let runs = (0..words.len()).flat_map(|at| [words.get(at..=at), words.get(at..at + 2)]);
        runs.flatten().filter_map(|run| self.indexes.get(&stem(&run.concat())).copied()).collect()
    }
}

/// Finds a query's terms in texts. It remembers each identifier, since code repeats them.
pub(crate) struct Matcher<'a> {
    pub(crate) query: &'a Query,
    known: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Matcher<'a> {
    pub(crate) fn new(query: &'a Query) -> Self {
        Self { query, known: HashMap::default() }
    }

    /// Calls `found` with the offset and the index of each term in `text`, each time that it
    /// occurs.
    pub(crate) fn find(&mut self, text: &'a str, mut found: impl FnMut(usize, usize)) {
        let Some(beginnings) = &self.query.beginnings else { return };
        let mut from = 0;
        while let Some(hit) = beginnings.find(&text[from..]) {
            let span = identifier_around(text, from + hit.start()..from + hit.end());
            from = span.end;
            // A longer run of letters is data and not a name.
            if span.len() <= LONGEST_NAME {
                let name = &text[span.clone()];
                let terms = self.known.entry(name).or_insert_with(|| self.query.terms_of(name));
                terms.iter().for_each(|&term| found(span.start, term));
            }
        }
    }

    /// How often each term is in `texts`.
    pub(crate) fn count(&mut self, texts: impl IntoIterator<Item = &'a str>) -> Vec<f32> {
        let mut counts = vec![0.0; self.query.terms.len()];
        texts.into_iter().for_each(|text| self.find(text, |_, term| counts[term] += 1.0));
        counts
    }
}

/// A value that rises from 0 towards 1 as `count` grows. It is 0.5 when `count` equals `half`.
pub(crate) fn saturated(count: f32, half: f64) -> f64 {
    f64::from(count) / (f64::from(count) + half)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_in_any_form_and_style_and_a_common_one_is_not() {
        let query = Query::new("Why doesn't the retry of `to_json` still copy Übergänge?");
        let counts = Matcher::new(&query).count(["RETRIES toJSON() copied; still übergänge"]);
        let found = query.terms.iter().zip(counts).filter(|(_, count)| *count > 0.0);
        let found: Vec<&str> = found.map(|(term, _)| term.as_str()).collect();
        assert_eq!(found, ["retry", "json", "copy", "Übergänge", "to json"]);
        assert_eq!(query.names, ["to_json"]);
    }
}

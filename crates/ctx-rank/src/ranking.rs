//! How likely each file is to be needed.

use foldhash::{HashMap, HashSet};
use libm::{log, log1p, sqrt};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::definitions::defined_on;
use crate::hits::Hits;
use crate::links::Definers;
use crate::matching::{Match, Rarity, Subject, matches};
use crate::query::{Matcher, Query};
use crate::role::{Role, folder, is_code, is_declarations, module_name, stem};

/// The largest bonus that a file gets for being used by a matching file. The first applies when the
/// user is code, and the second when it is a test or an example.
const USED_BY_CODE: f64 = 0.9;
const USED_BY_TEST: f64 = 0.8;
/// The links of this many of the best matches are followed.
const FOLLOWED: usize = 40;
/// The largest bonus for sharing a folder with a matching file, and the bonus for being a folder's
/// entry file, such as `mod.rs`.
const BESIDE_MATCH: f64 = 1.0;
const FRONT_OF_FOLDER: f64 = 0.6;
const BY_SIZE: f64 = 0.4;
const RECENT: f64 = 1.5;
/// The penalty for a file of declarations, which has every name of the code and none of its
/// behaviour.
const DECLARATIONS: f64 = -2.0;
/// Only this many bytes of generated code or data are read, which is enough to show what the file
/// is about.
const READ_OF_BULK: usize = 128 << 10;
const ENTRY_POINTS: [&str; 8] =
    ["__init__", "__main__", "app", "cli", "index", "lib", "main", "server"];

/// A file to rank.
#[derive(Clone, Copy, Debug)]
pub struct File<'a> {
    /// The file's path, with `/` as the separator.
    pub path: &'a str,
    /// The file's text.
    pub text: &'a str,
    /// How much the file has been changed recently, from 0 to 1.
    pub recency: f64,
}

/// The scores of some files.
pub struct Ranking {
    /// One score for each file, in the order that the files were given.
    pub scores: Vec<Score>,
    /// The question, if some file has a word of it.
    pub(crate) matched: Option<MatchedQuestion>,
}

/// A question, with statistics from matching it against the files.
pub(crate) struct MatchedQuestion {
    pub(crate) query: Query,
    /// The rarity of each term of `query`.
    pub(crate) rarity: Vec<f64>,
    /// The strength of the best match in code.
    pub(crate) best: f64,
}

/// How one file ranks.
#[derive(Clone, Debug)]
pub struct Score {
    /// The logarithm of the file's odds of being needed, up to a constant.
    pub value: f64,
    /// The reasons for `value`.
    pub reasons: Reasons,
}

/// Why a file ranks where it does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Reasons {
    /// What the file is for.
    pub role: Role,
    /// The words of the question that count most in the file.
    pub words: Vec<String>,
    /// The file's path has a word of the question.
    pub in_path: bool,
    /// How many files use a name that it defines. With a question, only the best matches count.
    pub used_by: usize,
    /// A program or a package starts from the file.
    pub entry_point: bool,
    /// The file has been changed of late.
    pub recent: bool,
}

impl Ranking {
    /// Ranks `files` by how well they match `question` or, without one, by how central they are.
    pub fn new(files: &[File], question: Option<&str>) -> Self {
        let mut scores: Vec<Score> = files.par_iter().map(Score::before_reading).collect();
        let names: Vec<Vec<&str>> =
            files.par_iter().zip(&scores).map(|(file, score)| names_in(file, score)).collect();
        let definers =
            Definers::new(files.iter().zip(&names).map(|(file, names)| (file.path, &names[..])));
        let matched = question.and_then(|question| {
            by_question(Query::new(question), files, &names, &definers, &mut scores)
        });
        if matched.is_none() {
            by_centrality(files, &definers, &mut scores);
        }
        Self { scores, matched }
    }

    /// Whether a file with this `score` is worth room that would otherwise stay empty.
    pub fn is_wanted(&self, score: &Score) -> bool {
        self.matched.is_none()
            || (score.reasons.role == Role::Code && !score.reasons.words.is_empty())
    }
}

fn names_in<'a>(file: &File<'a>, score: &Score) -> Vec<&'a str> {
    let is_program = score.reasons.role == Role::Code && is_code(file.path);
    if is_program { file.text.lines().filter_map(defined_on).collect() } else { Vec::new() }
}

fn by_centrality(files: &[File], definers: &Definers, scores: &mut [Score]) {
    let links_of = |(own, file): (usize, &File)| {
        definers.links(own, if is_code(file.path) { file.text } else { "" })
    };
    let links: Vec<_> = files.par_iter().enumerate().map(links_of).collect();
    let mut inflow = vec![0.0; files.len()];
    for &(target, share) in links.iter().flatten() {
        scores[target].reasons.used_by += 1;
        inflow[target] += share;
    }
    let mains = (0..files.len())
        .filter(|&at| scores[at].reasons.entry_point && stem(files[at].path) == "main");
    let programs: HashSet<&str> = mains.map(|at| folder(files[at].path)).collect();
    for (at, score) in scores.iter_mut().enumerate() {
        // Nothing uses the files around `main`, and they are what the program does.
        score.value += if programs.contains(folder(files[at].path)) { 2.0 } else { 0.0 };
        // A file that ties many others together is as central as one that many use.
        score.value += log1p(inflow[at]) + 0.5 * log1p(links[at].len() as f64);
        score.value += f64::from(score.reasons.entry_point);
    }
}

/// Adds to `scores` how well each file matches `query`. If no file has a word of `query`, it
/// returns `None` and leaves `scores` unchanged.
fn by_question(
    query: Query,
    files: &[File],
    names: &[Vec<&str>],
    definers: &Definers,
    scores: &mut [Score],
) -> Option<MatchedQuestion> {
    let is_program = |at: usize| scores[at].reasons.role == Role::Code;
    let has_code = (0..files.len()).any(is_program);
    let subject = |matcher: &mut _, at: usize| {
        let File { path, text, .. } = files[at];
        let names = &names[at][..];
        let is_bulk = matches!(scores[at].reasons.role, Role::Generated | Role::Data);
        let read = if is_bulk { &text[..text.floor_char_boundary(READ_OF_BULK)] } else { text };
        let hits = Hits::of(matcher, path, read, names);
        Subject { path, bytes: text.len(), names, hits, sets_scale: is_program(at) || !has_code }
    };
    // Each batch shares one matcher, which gets faster as it caches identifiers.
    let batches = (0..files.len()).into_par_iter().with_min_len(256);
    let subjects: Vec<Subject> = batches.map_init(|| Matcher::new(&query), subject).collect();
    let rarity = Rarity::among(&query, &subjects);
    let matches = matches(&query, &subjects, &rarity);
    if !matches.iter().any(|own| own.strength > 0.0) {
        return None;
    }
    let in_scale = matches.iter().zip(&subjects).filter(|(_, subject)| subject.sets_scale);
    let best = in_scale.map(|(own, _)| own.strength).fold(1.0, f64::max);

    credit_what_matches_use(files, &matches, definers, scores);
    credit_what_is_beside_matches(files, &matches, best, scores);
    let asks_of_types = query.terms.iter().any(|term| term.to_lowercase().starts_with("typ"));
    for ((score, own), file) in scores.iter_mut().zip(matches).zip(files) {
        score.value += own.value;
        score.value +=
            if is_declarations(file.path) && !asks_of_types { DECLARATIONS } else { 0.0 };
        score.value +=
            if module_name(file.path) == stem(file.path) { 0.0 } else { FRONT_OF_FOLDER };
        score.reasons.words = own.words;
        score.reasons.in_path = own.in_path;
    }
    drop(subjects);
    Some(MatchedQuestion { query, rarity: rarity.anywhere, best })
}

/// Raises the scores of the files that the best matches use. A test or a caller often has a
/// question's words when the faulty code does not.
fn credit_what_matches_use(
    files: &[File],
    matches: &[Match],
    definers: &Definers,
    scores: &mut [Score],
) {
    let mut users: Vec<usize> = (0..files.len())
        .filter(|&at| matches[at].strength > 0.0 && is_code(files[at].path))
        .collect();
    users.sort_by(|&a, &b| matches[b].strength.total_cmp(&matches[a].strength));
    let best = users.first().map_or(1.0, |&first| matches[first].strength);
    let mut credits = vec![[0.0_f64; 2]; files.len()];
    for &user in users.iter().take(FOLLOWED) {
        let share_of_best = matches[user].strength / best;
        let is_test = scores[user].reasons.role != Role::Code;
        for (target, share) in definers.links(user, files[user].text) {
            let credit = &mut credits[target][usize::from(is_test)];
            *credit = credit.max(sqrt(share) * share_of_best * share_of_best * share_of_best);
            scores[target].reasons.used_by += 1;
        }
    }
    for (score, [by_code, by_test]) in scores.iter_mut().zip(credits) {
        score.value += USED_BY_CODE * by_code + USED_BY_TEST * by_test;
    }
}

fn credit_what_is_beside_matches(
    files: &[File],
    matches: &[Match],
    best: f64,
    scores: &mut [Score],
) {
    let code: Vec<usize> =
        (0..files.len()).filter(|&at| scores[at].reasons.role == Role::Code).collect();
    let mut by_folder = HashMap::<&str, f64>::default();
    for &at in &code {
        let known = by_folder.entry(folder(files[at].path)).or_default();
        *known = known.max(matches[at].strength / best);
    }
    for at in code {
        scores[at].value += BESIDE_MATCH * by_folder[folder(files[at].path)];
    }
}

impl Score {
    fn before_reading(file: &File) -> Self {
        let role = Role::of(file.path, file.text);
        let entry_point = role == Role::Code && ENTRY_POINTS.contains(&stem(file.path));
        let by_role = match role {
            // More text has more places that a task can be about.
            Role::Code => BY_SIZE * log(file.text.len().clamp(500, 128_000) as f64 / 8_000.0),
            Role::Overview | Role::Project => -3.0,
            Role::Docs | Role::Tests | Role::Data => -5.0,
            Role::Boilerplate | Role::Generated => -7.0,
        };
        let reasons =
            Reasons { role, entry_point, recent: file.recency >= 0.25, ..Reasons::default() };
        Self { value: by_role + RECENT * file.recency, reasons }
    }
}

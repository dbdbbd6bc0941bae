//! Puts the candidates of each priority in the order of their worth.

use ctx_core::{Classification, Origin};
use ctx_rank::{File, Ranking, Role, Score};

use crate::candidate::{Candidate, subject};
use crate::{Brief, Placement};

/// Ranks for the masked `question`. Only masked text is read, so that the reasons reveal nothing.
pub(crate) fn rank(candidates: &mut [Candidate], brief: &Brief, question: Option<&str>) -> Ranking {
    let open = candidates.iter().filter(|it| it.omitted.is_none());
    let recency = |it: &Candidate| brief.recency.get(&it.fragment.name).copied().unwrap_or(0.0);
    let files: Vec<File> = open
        .map(|it| File { path: subject(&it.entry.path), text: &it.text, recency: recency(it) })
        .collect();
    let mut ranking = Ranking::new(&files, sought(candidates, question).as_deref());
    let open = candidates.iter_mut().filter(|it| it.omitted.is_none());
    open.zip(std::mem::take(&mut ranking.scores)).for_each(|(it, score)| it.score = Some(score));

    let value = |it: &Candidate| it.score.as_ref().map_or(f64::MIN, |score| score.value);
    // With no question to go by, the order that the sources have among themselves holds.
    let is_together = |a: &Candidate, b: &Candidate| {
        a.entry.priority == b.entry.priority && (question.is_some() || a.source.id == b.source.id)
    };
    for group in candidates.chunk_by_mut(is_together) {
        group.sort_by(|a, b| value(b).total_cmp(&value(a)));
    }
    for group in candidates.chunk_by_mut(|a, b| a.entry.priority == b.entry.priority) {
        for (candidate, rank) in group.iter_mut().zip(1..) {
            let placing =
                |Score { reasons, .. }: &Score| Placement { rank, reasons: reasons.clone() };
            candidate.entry.placing = candidate.score.as_ref().map(placing);
        }
    }
    ranking
}

/// The question, and the first words of what a diff has changed in code. Those lead to the functions
/// that it is in, and to their callers.
fn sought(candidates: &[Candidate], question: Option<&str>) -> Option<String> {
    let is_change = |it: &&Candidate| {
        it.source.origin == Origin::Git
            && it.is_diff()
            && it.label.classification <= Classification::Internal
            && Role::of(subject(&it.entry.path), "") == Role::Code
    };
    let lines = candidates
        .iter()
        .filter(is_change)
        .flat_map(|it| it.text.lines().skip_while(|line| !line.starts_with("@@")));
    let changed =
        lines.filter(|line| line.starts_with(['@', '+', '-'])).flat_map(str::split_whitespace);
    let words: Vec<&str> = question
        .into_iter()
        .chain(changed.take(if question.is_some() { 30 } else { 150 }))
        .collect();
    (!words.is_empty()).then(|| words.join(" "))
}

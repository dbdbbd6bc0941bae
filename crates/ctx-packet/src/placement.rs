//! Sorts the candidates of each priority by their scores, best first.

use ctx_core::{Classification, Origin};
use ctx_rank::{File, Ranking, Role, Score};

use crate::candidate::{Candidate, subject};
use crate::{Brief, Placement};

/// Ranks for the masked `question`. Only masked text is read, so that the reasons reveal nothing.
pub(crate) fn rank(candidates: &mut [Candidate], brief: &Brief, question: Option<&str>) -> Ranking {
    let eligible = candidates.iter().filter(|candidate| candidate.omitted.is_none());
    let recency =
        |candidate: &Candidate| brief.recency.get(&candidate.fragment.name).copied().unwrap_or(0.0);
    let files: Vec<File> = eligible
        .map(|candidate| File {
            path: subject(&candidate.entry.path),
            text: &candidate.text,
            recency: recency(candidate),
        })
        .collect();
    let mut ranking = Ranking::new(&files, search_text(candidates, question).as_deref());
    let eligible = candidates.iter_mut().filter(|candidate| candidate.omitted.is_none());
    eligible
        .zip(std::mem::take(&mut ranking.scores))
        .for_each(|(candidate, score)| candidate.score = Some(score));

    let value =
        |candidate: &Candidate| candidate.score.as_ref().map_or(f64::MIN, |score| score.value);
    // Without a question, the sources keep their order, and only the files within each are sorted.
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

/// The text to rank by: the question, and the first words of the code that a diff changes. Those
/// words match the functions that contain the change, and their callers.
fn search_text(candidates: &[Candidate], question: Option<&str>) -> Option<String> {
    let is_change = |candidate: &&Candidate| {
        candidate.source.origin == Origin::Git
            && candidate.is_diff()
            && candidate.label.classification <= Classification::Internal
            && Role::of(subject(&candidate.entry.path), "") == Role::Code
    };
    let lines = candidates
        .iter()
        .filter(is_change)
        .flat_map(|candidate| candidate.text.lines().skip_while(|line| !line.starts_with("@@")));
    let changed =
        lines.filter(|line| line.starts_with(['@', '+', '-'])).flat_map(str::split_whitespace);
    let words: Vec<&str> = question
        .into_iter()
        .chain(changed.take(if question.is_some() { 30 } else { 150 }))
        .collect();
    (!words.is_empty()).then(|| words.join(" "))
}

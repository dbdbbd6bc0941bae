//! A short list of the files that were left out, so that the model can ask for them by name.

use std::collections::BTreeMap;

use ctx_core::text::counted;
use ctx_core::{Classification, Reason};

use crate::candidate::Candidate;
use crate::render::Style;
use crate::{CompileError, Counter};

/// At most this many top-level folders get a line that only counts their unnamed files. The fullest
/// folders are chosen.
const MOST_COUNTED: usize = 6;

/// The lines of the map, in at most `room` tokens. The files that ranked best are named, and the
/// rest are counted.
pub(crate) fn of(
    candidates: &[Candidate],
    room: u64,
    counter: &dyn Counter,
) -> Result<Vec<String>, CompileError> {
    let included = candidates.iter().filter(|candidate| candidate.omitted.is_none());
    // The egress policy judges only the included fragments, so the map must not name a file that is
    // more private than they are.
    let clearance = included
        .map(|candidate| candidate.label.classification)
        .max()
        .unwrap_or(Classification::Public);
    let is_listed = |candidate: &&Candidate| {
        matches!(
            candidate.omitted,
            Some(Reason::Budget | Reason::PriorityBudget | Reason::ModelCapacity)
        ) && candidate.entry.part.is_none()
            && candidate.label.classification <= clearance.min(Classification::Internal)
    };
    let paths: Vec<&str> = candidates
        .iter()
        .filter(is_listed)
        .map(|candidate| candidate.entry.path.as_str())
        .collect();
    let mut named = paths.len().min(room as usize / 3);
    loop {
        let lines = lines(&paths[..named], &paths[named..]);
        let size = |style: Style| counter.count(&style.map(&lines)).map_err(CompileError::Counter);
        if size(Style::Markdown)?.max(size(Style::Xml)?) <= room {
            return Ok(lines);
        } else if named == 0 {
            return Ok(Vec::new());
        }
        named = named * 7 / 8;
    }
}

fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |at| at + 1))
}

fn lines(named: &[&str], others: &[&str]) -> Vec<String> {
    let mut folders = BTreeMap::<&str, (Vec<&str>, usize)>::new();
    for path in named {
        let (folder, name) = split(path);
        folders.entry(folder).or_default().0.push(name);
    }
    let mut elsewhere = BTreeMap::<&str, usize>::new();
    for path in others {
        match folders.get_mut(split(path).0) {
            Some((_, more)) => *more += 1,
            None => {
                *elsewhere.entry(&path[..path.find('/').map_or(0, |at| at + 1)]).or_default() += 1
            }
        }
    }
    let shown = |folder: &str| if folder.is_empty() { "./".to_owned() } else { folder.into() };
    let line = |(folder, (names, more)): (_, (Vec<&str>, usize))| {
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        format!("{}: {}{more}", shown(folder), names.join(", "))
    };
    let mut elsewhere: Vec<_> = elsewhere.into_iter().collect();
    elsewhere.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let counts = elsewhere.into_iter().take(MOST_COUNTED.min(1 + named.len() / 8));
    let counts = counts.map(|(folder, count)| {
        format!("under {}: {}", shown(folder), counted(count, "other file"))
    });
    folders.into_iter().map(line).chain(counts).collect()
}

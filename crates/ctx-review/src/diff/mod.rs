//! The changed lines of each file, with secrets masked.

mod edits;
mod masking;

use std::borrow::Cow;

use ctx_egress::Masker;
use ctx_git::{Blob, Tree};
use ctx_rank::Role;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use self::edits::{Edit, Patches};
use crate::{Change, Repository, RepositoryError};

const MAX_FILE_BYTES: u64 = 2 << 20;
const MAX_TOTAL_BYTES: u64 = 128 << 20;
const CONTEXT_LINES: usize = 3;

/// What a line of a diff is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "they are git's own words")]
pub enum LineKind {
    Context,
    Added,
    Removed,
}

/// A line of a diff.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Line {
    /// Whether the line was added, removed or is context.
    pub kind: LineKind,
    /// The line's number from 1: in the base if it was removed, and otherwise in the target.
    pub number: usize,
    /// The line's text.
    pub text: String,
    /// Whether the line ran. Only an added line of a file that coverage has measured has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Covered>,
}

/// What coverage says of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Covered {
    /// The line ran.
    Covered,
    /// The line did not run.
    Uncovered,
    /// The file was measured, and the tool did not count this line.
    NotExecutable,
}

/// A changed file, with its lines.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileDiff {
    /// The file, and what became of it.
    #[serde(flatten)]
    pub change: Change,
    /// What the file is for, judged by its path and its first lines.
    pub role: Role,
    /// How many lines were added, whether they are shown or not.
    pub added: usize,
    /// How many lines were removed.
    pub removed: usize,
    /// The runs of changed lines, each with its context.
    pub hunks: Vec<Vec<Line>>,
    /// Why no lines are shown, or what else has changed.
    pub note: Option<String>,
    /// The file's masked text at the base and at the target, which shows what a hunk starts inside.
    #[serde(skip)]
    pub texts: [String; 2],
    /// The file's path without masking.
    #[serde(skip)]
    pub(crate) path: String,
}

/// A changed file, before its lines are compared.
struct File<'a> {
    change: Change,
    /// The file's blob at the base and at the target.
    blobs: [Option<&'a Blob>; 2],
    /// Why the file's lines are not read, if they are not.
    skip: Option<&'static str>,
    /// The file's content at both ends. A side that is absent or not read is empty.
    bytes: [Vec<u8>; 2],
}

/// The files that differ between the commits `ends`, which have these `trees`.
pub(crate) fn diffs(
    repository: &Repository,
    ends: [&str; 2],
    trees: [&Tree; 2],
    masker: &mut Masker,
) -> Result<Vec<FileDiff>, RepositoryError> {
    let git = &repository.git;
    // Git compares the lines while the files are read and masked.
    let (patches, read) = rayon::join(
        || edits::from_git(git, ends, MAX_FILE_BYTES),
        || {
            let files = read(repository, repository.changes(&ends)?, trees)?;
            let masked = masked_texts(&files, masker);
            let skipped = files.iter().filter(|file| file.skip.is_some() && file.is_all_files());
            let skipped: Vec<_> = skipped.map(|file| &file.change).collect();
            let counts = edits::counts(git, ends, &skipped)?;
            Ok::<_, RepositoryError>((files, masked, counts))
        },
    );
    let (files, masked, counts) = read?;
    let patches = patches?;
    let diff = |(file, texts): (File, [String; 2])| {
        let mut diff = file.compare(texts, &patches, masker);
        if let Some(&counted) = counts.get(&diff.path) {
            (diff.added, diff.removed) = counted;
        }
        diff
    };
    Ok(files.into_par_iter().zip(masked).map(diff).collect())
}

fn read<'a>(
    repository: &Repository,
    changes: Vec<Change>,
    [base, target]: [&'a Tree; 2],
) -> Result<Vec<File<'a>>, RepositoryError> {
    let file = |change: Change| {
        let old = base.get(change.from.as_ref().unwrap_or(&change.path));
        let blobs = [old, target.get(&change.path)];
        File { change, blobs, skip: None, bytes: Default::default() }
    };
    let mut files: Vec<File> = changes.into_iter().map(file).collect();
    // The size limit is spent on source code first, whatever the order of the paths.
    let mut by_priority: Vec<&mut File> = files.iter_mut().collect();
    by_priority.sort_by_cached_key(|file| reading_order(Role::of(&file.change.path, "")));
    let mut room = MAX_TOTAL_BYTES;
    let mut ids = Vec::new();
    let mut places = Vec::new();
    for file in by_priority {
        file.skip = skip(file.blobs, &mut room);
        for (blob, place) in file.blobs.into_iter().zip(&mut file.bytes) {
            if let Some(blob) = blob.filter(|_| file.skip.is_none()) {
                ids.push(&*blob.id);
                places.push(place);
            }
        }
    }
    for (place, bytes) in places.into_iter().zip(repository.git.blobs(&ids)?) {
        *place = bytes;
    }
    Ok(files)
}

/// Where files of this role come for a reviewer, from 0.
pub fn reading_order(role: Role) -> usize {
    match role {
        Role::Code => 0,
        Role::Tests => 1,
        Role::Project | Role::Boilerplate | Role::Overview | Role::Docs => 2,
        Role::Data => 3,
        Role::Generated => 4,
    }
}

fn masked_texts(files: &[File], masker: &mut Masker) -> Vec<[String; 2]> {
    let decoded: Vec<_> = files.par_iter().map(|file| file.texts().unwrap_or_default()).collect();
    let mut named = Vec::new();
    for (file, texts) in files.iter().zip(&decoded) {
        named.extend(texts.iter().map(|text| (&*file.change.path, &**text)));
    }
    let mut masked = masking::mask_all(&named, masker).into_iter();
    files.iter().map(|_| std::array::from_fn(|_| masked.next().unwrap_or_default())).collect()
}

impl File<'_> {
    fn is_all_files(&self) -> bool {
        self.blobs.iter().flatten().all(|blob| blob.is_file())
    }

    /// The file's text at both ends, unless it is binary.
    fn texts(&self) -> Option<[Cow<'_, str>; 2]> {
        let texts = self.bytes.each_ref().map(|bytes| encoding_rs::UTF_8.decode(bytes).0);
        (!texts.iter().any(|text| text.contains('\0'))).then_some(texts)
    }

    /// The file's diff. `texts` are its masked texts at the base and at the target.
    fn compare(self, texts: [String; 2], patches: &Patches, masker: &Masker) -> FileDiff {
        let mut note = self.skip.map(String::from);
        let mut ids = None;
        if let [Some(old), Some(new)] = self.blobs {
            if old.mode != new.mode {
                note.get_or_insert(format!("its mode changed from {} to {}", old.mode, new.mode));
            }
            ids = (old.id != new.id).then(|| format!("{}..{}", old.id, new.id));
        }
        let mut edits = Vec::new();
        let mut hunks = Vec::new();
        match self.texts() {
            _ if self.skip.is_some() => {}
            None => note = Some("it is binary".into()),
            Some([old, new]) => {
                let from_git = ids.as_ref().and_then(|ids| patches.get(ids)).cloned();
                edits = from_git.unwrap_or_else(|| edits::computed(&old, &new));
                hunks = hunks_of(&edits, &texts, new.lines().count());
                note = note.or_else(|| hidden_change(&old, &new, ids.is_some()).map(String::from));
            }
        }
        let latest = &texts[usize::from(self.blobs[1].is_some())];
        FileDiff {
            role: Role::of(&self.change.path, latest),
            added: edits.iter().map(|edit| edit.added.len()).sum(),
            removed: edits.iter().map(|edit| edit.removed.len()).sum(),
            path: self.change.path.clone(),
            change: self.change.masked(masker),
            hunks,
            note,
            texts,
        }
    }
}

/// Why a file's lines are not read. If they are, their size is taken from `room`.
fn skip(sides: [Option<&Blob>; 2], room: &mut u64) -> Option<&'static str> {
    let blobs = || sides.into_iter().flatten();
    if blobs().any(|blob| blob.mode == "160000") {
        return Some("it is a submodule");
    }
    if blobs().any(|blob| blob.bytes > MAX_FILE_BYTES) {
        return Some("it is over the limit of 2 MiB for a diff");
    }
    let Some(left) = room.checked_sub(blobs().map(|blob| blob.bytes).sum()) else {
        return Some("the review has reached its limit of 128 MiB of files");
    };
    *room = left;
    None
}

/// What an edit has changed that its lines do not show.
fn hidden_change(old: &str, new: &str, is_edit: bool) -> Option<&'static str> {
    if !is_edit {
        None
    } else if old == new {
        Some("its encoding, its byte order mark or bytes that are not UTF-8 changed")
    } else if old.contains('\u{fffd}') && new.contains('\u{fffd}') {
        Some("a change to bytes that are not UTF-8 would not show")
    } else {
        (old.contains("\r\n") != new.contains("\r\n")).then_some("its line ends changed")
    }
}

/// The lines of `edits` in `texts`, with their context. The target has `length` lines.
fn hunks_of(edits: &[Edit], texts: &[String; 2], length: usize) -> Vec<Vec<Line>> {
    let [old, new] = texts.each_ref().map(|text| text.lines().collect::<Vec<_>>());
    let lines = |kind, range: std::ops::Range<usize>| {
        let side = if kind == LineKind::Removed { &old } else { &new };
        range.map(move |at| {
            // A masked key at the end of a file leaves its last line empty, and so uncounted.
            let text = side.get(at).map_or("", |text| text.trim_end_matches('\r'));
            Line { kind, number: at + 1, text: visible(text), coverage: None }
        })
    };
    let mut hunks = Vec::<Vec<Line>>::new();
    let mut shown = 0;
    for (at, Edit { removed, added }) in edits.iter().enumerate() {
        let from = added.start.saturating_sub(CONTEXT_LINES).max(shown);
        let mut hunk = hunks.pop_if(|_| from == shown).unwrap_or_default();
        let next = edits.get(at + 1).map_or(length, |next| next.added.start);
        shown = next.min(added.end + CONTEXT_LINES);
        hunk.extend(lines(LineKind::Context, from..added.start));
        hunk.extend(lines(LineKind::Removed, removed.clone()));
        hunk.extend(lines(LineKind::Added, added.clone()));
        hunk.extend(lines(LineKind::Context, added.end..shown));
        hunks.push(hunk);
    }
    hunks
}

/// Writes out the characters that could hide or reorder code.
fn visible(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t')) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && c != '\t') {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_edits_share_a_hunk_and_far_ones_do_not() {
        let old: Vec<String> = (1..=20).map(|number| format!("{number}\n")).collect();
        let mut new = old.clone();
        (new[0], new[5]) = ("one\n".into(), "six\n".into());
        new.remove(18);
        let show = |line: &Line| format!("{}{}", [" ", "+", "-"][line.kind as usize], line.number);
        let texts = [old.concat(), new.concat()];
        let hunks = hunks_of(&edits::computed(&texts[0], &texts[1]), &texts, new.len());
        let shown: Vec<String> = hunks.iter().map(|hunk| hunk.iter().map(show).collect()).collect();
        assert_eq!(shown, ["-1+1 2 3 4 5-6+6 7 8 9", " 16 17 18-19 19"]);
    }
}

//! Which lines of a file changed. Git is asked, so that the counts are the ones that it shows.

use std::collections::HashMap;
use std::ops::Range;

use bstr::ByteSlice;
use ctx_git::{Git, GitError};
use imara_diff::{Algorithm, Diff, InternedInput};

use crate::Change;

/// This plumbing command reads none of the user's settings for `git diff`.
const DIFF_TREE: [&str; 5] = ["diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv"];
/// How many files one command names, so that its line stays within every system's limit.
const FILES_AT_ONCE: usize = 100;

/// Lines of the base that became lines of the target. Both count from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Edit {
    pub(super) removed: Range<usize>,
    pub(super) added: Range<usize>,
}

/// The edits of files, keyed by the ids of their two blobs joined with `..`.
pub(super) type Patches = HashMap<String, Vec<Edit>>;

/// The edits of each file that is at both `ends`, is text to git, and has at most `max_bytes`.
pub(super) fn from_git(git: &Git, ends: [&str; 2], max_bytes: u64) -> Result<Patches, GitError> {
    let threshold = format!("core.bigFileThreshold={max_bytes}");
    // With no context at all git trims the files' common end first, and may then count differently.
    let options = ["--patch", "--unified=1", "--full-index", "--diff-filter=MR"];
    let arguments = [&["-c", &threshold][..], &DIFF_TREE, &options, &ends, &["--"]].concat();
    Ok(parse(&git.output(&arguments, b"")?))
}

fn parse(patch: &[u8]) -> Patches {
    let mut files = Vec::<(String, Vec<Edit>)>::new();
    // The next line of the base and of the target, within a hunk.
    let mut next = None;
    for line in patch.split_str("\n") {
        if line.starts_with(b"diff ") {
            next = None;
        } else if let Some(ids) = line.strip_prefix(b"index ") {
            let ids = ids.fields().next().unwrap_or_default();
            files.push((ids.to_str_lossy().into(), Vec::new()));
        } else if line.starts_with(b"@@ ") {
            next = hunk_start(line);
        } else if let (Some((old, new)), Some((_, edits))) = (&mut next, files.last_mut()) {
            let (removed, added) = match line.first() {
                Some(b'-') => (1, 0),
                Some(b'+') => (0, 1),
                Some(b'\\') => continue,
                _ => (1, 1),
            };
            if removed != added {
                add(edits, Edit { removed: *old..*old + removed, added: *new..*new + added });
            }
            *old += removed;
            *new += added;
        }
    }
    files.into_iter().filter(|(_, edits)| !edits.is_empty()).collect()
}

/// Adds `edit`, as a part of the last one if it goes on from there.
fn add(edits: &mut Vec<Edit>, edit: Edit) {
    match edits.last_mut() {
        Some(last)
            if (last.removed.end, last.added.end) == (edit.removed.start, edit.added.start) =>
        {
            last.removed.end = edit.removed.end;
            last.added.end = edit.added.end;
        }
        _ => edits.push(edit),
    }
}

/// The first lines of the hunk `@@ -3,2 +4 @@`, from 0.
fn hunk_start(header: &[u8]) -> Option<(usize, usize)> {
    let start = |side: &[u8]| {
        let side = side.get(1..)?.to_str().ok()?;
        let (first, count) = side.split_once(',').unwrap_or((side, "1"));
        // An empty side names the line before it.
        first.parse::<usize>().ok()?.checked_sub((count != "0").into())
    };
    let mut sides = header.fields().skip(1);
    Some((start(sides.next()?)?, start(sides.next()?)?))
}

/// The edits of a file that git gave none for: one that is new or gone, is in UTF-16, or has an
/// attribute that hides its diff.
pub(super) fn computed(old: &str, new: &str) -> Vec<Edit> {
    if old == new {
        return Vec::new();
    }
    if old.is_empty() || new.is_empty() {
        return vec![Edit { removed: 0..old.lines().count(), added: 0..new.lines().count() }];
    }
    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let wide = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Edit { removed: wide(hunk.before), added: wide(hunk.after) }).collect()
}

/// How many lines were added and removed in each of `changes` that is text, keyed by its path.
pub(super) fn counts(
    git: &Git,
    ends: [&str; 2],
    changes: &[&Change],
) -> Result<HashMap<String, (usize, usize)>, GitError> {
    let mut counts = HashMap::new();
    for batch in changes.chunks(FILES_AT_ONCE) {
        let options = ["--numstat", "-z"];
        let mut arguments =
            [&["--literal-pathspecs"][..], &DIFF_TREE, &options, &ends, &["--"]].concat();
        for change in batch {
            arguments.extend(change.from.as_deref());
            arguments.push(&change.path);
        }
        let listed = git.text(&arguments)?;
        let mut fields = listed.split('\0');
        while let Some(record) = fields.next() {
            let [added, removed, path] = record.splitn(3, '\t').collect::<Vec<_>>()[..] else {
                continue;
            };
            // A rename has its two paths in fields of their own.
            let path = if path.is_empty() { fields.nth(1).unwrap_or_default() } else { path };
            if let (Ok(added), Ok(removed)) = (added.parse(), removed.parse()) {
                counts.insert(path.into(), (added, removed));
            }
        }
    }
    Ok(counts)
}

//! Reads from git: the files of a revision, the parts of a diff, and which files have changed
//! recently.

use std::collections::{BTreeMap, BTreeSet};

use ctx_core::{Fragment, Reason, Source};
use ctx_git::{Git, GitError};

use crate::patterns::Patterns;
use crate::{MAX_FILE_BYTES, SourceError, Workspace, notebook};

/// A commit that is this many before the latest counts for half as much.
const HALF_LIFE: f64 = 20.0;

/// The revision that was read, and its fragments.
pub(crate) type RevisionFragments = Result<(String, Vec<Fragment>), SourceError>;

/// The `names` that match `files` and do not match `exclude`. An empty `files` matches every name.
/// A file that the workspace hides is kept only if `files` names it exactly and it is not private.
fn narrowed<'a>(
    workspace: &Workspace,
    names: Vec<&'a String>,
    files: &[String],
    exclude: &[String],
) -> Result<BTreeSet<&'a String>, SourceError> {
    let included = Patterns::including(&workspace.root, files, &names)?;
    let excluded = Patterns::excluding(&workspace.root, exclude, &names)?;
    let mut wanted = BTreeSet::new();
    for name in names
        .into_iter()
        .filter(|name| (files.is_empty() || included.matches(name)) && !excluded.matches(name))
    {
        let is_named = files.contains(name) && !workspace.is_private(&workspace.root.join(name));
        if is_named || !workspace.hides(name)? {
            wanted.insert(name);
        }
    }
    Ok(wanted)
}

pub(crate) fn files(
    workspace: &Workspace,
    revision: &str,
    files: &[String],
    exclude: &[String],
) -> RevisionFragments {
    let git = Git::at(&workspace.root);
    let commit = git.commit(revision)?;
    let observed_at = time_of(&git, &commit)?;
    let tree = git.tree(&commit)?;
    let wanted = narrowed(workspace, tree.keys().collect(), files, exclude)?;
    let mut fragments = Vec::new();
    let mut blobs = Vec::new();
    for (name, blob) in tree.iter().filter(|(name, _)| wanted.contains(name)) {
        let without = |reason| Fragment {
            bytes: blob.bytes,
            ..Fragment::without_text(&workspace.name, name, blob.id.as_bytes(), reason)
        };
        if !blob.is_file() {
            fragments.push(without(Reason::Link));
        } else if blob.bytes > MAX_FILE_BYTES {
            fragments.push(without(Reason::TooLarge));
        } else {
            blobs.push((name, blob.id.as_str()));
        }
    }
    for batch in blobs.chunks(256) {
        let contents = git.blobs(&batch.iter().map(|&(_, id)| id).collect::<Vec<_>>())?;
        let read =
            batch.iter().zip(contents).map(|((name, _), bytes)| workspace.fragment(name, &bytes));
        fragments.extend(read.map(|fragment| Fragment { observed_at, ..fragment }));
    }
    Ok((commit, fragments))
}

/// `A..B`, `A...B`, or `A` against the working tree: one fragment for each file.
pub(crate) fn diff(
    workspace: &Workspace,
    range: &str,
    now: i64,
    files: &[String],
    exclude: &[String],
) -> RevisionFragments {
    let git = Git::at(&workspace.root);
    let commit = |revision: &str| git.commit(if revision.is_empty() { "HEAD" } else { revision });
    let mut ends = vec![commit(range.split("..").next().unwrap_or(range))?];
    let mut observed_at = Some(now);
    if let Some((_, target)) = range.split_once("..") {
        ends.push(commit(target.trim_start_matches('.'))?);
        observed_at = time_of(&git, &ends[1])?;
        if target.starts_with('.') {
            ends[0] = git.text(&["merge-base", &ends[0], &ends[1]])?;
        }
    }
    // `diff-tree` and `diff-index` are plumbing commands, since the output of `git diff` depends on
    // the user's settings.
    let program = if ends.len() == 2 { "diff-tree" } else { "diff-index" };
    let mut arguments = vec![
        program,
        "-r",
        "-p",
        "--relative",
        "--no-renames",
        "--no-ext-diff",
        "--no-textconv",
        "--full-index",
    ];
    arguments.extend(ends.iter().map(String::as_str));
    let patches = by_file(&git.output(&arguments, b"")?);
    let names = narrowed(workspace, patches.keys().collect(), files, exclude)?;
    let mut versions = BTreeMap::<&String, Vec<Fragment>>::new();
    for end in &ends {
        let tree = git.tree(end)?;
        let blobs = names.iter().filter_map(|&name| {
            Some((
                name,
                tree.get(name).filter(|blob| blob.is_file() && blob.bytes <= MAX_FILE_BYTES)?,
            ))
        });
        for batch in blobs.collect::<Vec<_>>().chunks(256) {
            let contents =
                git.blobs(&batch.iter().map(|(_, blob)| &*blob.id).collect::<Vec<_>>())?;
            for ((name, _), bytes) in batch.iter().zip(contents) {
                versions
                    .entry(name)
                    .or_default()
                    .push(workspace.counted(workspace.fragment(name, &bytes))?);
            }
        }
    }
    let fragment = |name: &String| {
        let mut versions = versions.remove(name).unwrap_or_default();
        if ends.len() == 1 {
            versions.push(workspace.read(name));
        }
        let digests: Vec<u8> =
            versions.iter().flat_map(|version| *version.read_from.as_bytes()).collect();
        Fragment {
            observed_at,
            // The patch of a binary file does not show its bytes.
            read_from: Fragment::digest_of(&[&patches[name], &digests[..]].concat()),
            versions: versions.into_iter().filter_map(|version| version.text.ok()).collect(),
            ..workspace.fragment(&format!("{name}.diff"), &as_shown(name, &patches[name]))
        }
    };
    let fragments = names.into_iter().map(fragment).collect();
    Ok((ends.pop().unwrap_or_default(), fragments))
}

/// Splits `patch` by file. A file that has become a link has two parts in a patch, which are
/// joined.
fn by_file(patch: &[u8]) -> BTreeMap<String, Vec<u8>> {
    let mut patches = BTreeMap::<String, Vec<u8>>::new();
    let mut name = String::new();
    for line in patch.split_inclusive(|&byte| byte == b'\n') {
        if let Some(names) = line.strip_prefix(b"diff --git ") {
            // The names are `a/NAME b/NAME`, each in quotes if it needs them.
            let first = unquoted(&names[..(names.len() / 2).saturating_sub(1)]);
            name = String::from_utf8_lossy(first.strip_prefix(b"a/").unwrap_or(&first)).into();
        // The `index` line is dropped, since its ids are unkeyed digests of files that may hold
        // secrets.
        } else if !line.starts_with(b"index ") && !name.is_empty() {
            patches.entry(name.clone()).or_default().extend(line);
        }
    }
    patches
}

/// A path as git prints it, without the quotes and escapes that git adds to an unusual one.
pub fn unquoted(printed: &[u8]) -> Vec<u8> {
    let Some(mut rest) = printed.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\""))
    else {
        return printed.into();
    };
    let mut name = Vec::new();
    loop {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', sign, ..] => {
                let control = b"abtnvfr".iter().zip(7..).find(|&(&letter, _)| letter == sign);
                (control.map_or(sign, |(_, byte)| byte), 2)
            }
            [byte, ..] => (byte, 1),
            [] => return name,
        };
        name.push(byte);
        rest = &rest[length..];
    }
}

/// The patch as a packet shows it. A fragment turns every line end into `\n`. That would hide a
/// change of line ends, and a lone CR would start a line with no `+` or `-`. So such CRs become
/// `␍`.
fn as_shown(name: &str, patch: &[u8]) -> Vec<u8> {
    let lines: Vec<&[u8]> = patch.split(|&byte| byte == b'\n').collect();
    let hunks = lines.iter().skip_while(|line| !line.starts_with(b"@@"));
    let is_all_crlf =
        hunks.filter(|line| matches!(line, [b'+' | b'-', ..])).all(|line| line.ends_with(b"\r"));
    let shown = |line: &&[u8]| {
        let line = line.strip_suffix(b"\r").filter(|_| is_all_crlf).unwrap_or(line);
        let line = if name.rsplit('.').next() == Some("ipynb") {
            notebook::without_output_picture(line)
        } else {
            line
        };
        line.split(|&byte| byte == b'\r').collect::<Vec<_>>().join("␍".as_bytes())
    };
    lines.iter().map(shown).collect::<Vec<_>>().join(&b'\n')
}

/// How much each path has been changed recently, from 0 to 1. The last commits count, and a diff
/// among the `sources` counts most. Without git the map is empty.
pub fn recency(workspace: &Workspace, sources: &[Source]) -> BTreeMap<String, f64> {
    let words = [
        "log",
        "-60",
        "--no-merges",
        "--no-renames",
        "--no-show-signature",
        "--relative",
        "--name-only",
        "--format=%x01",
        "-z",
        "--",
        ".",
    ];
    let log = Git::at(&workspace.root).text(&words).unwrap_or_default();
    let mut recency = BTreeMap::new();
    for (commit, age) in log.split('\x01').skip(1).zip(0..) {
        let names: Vec<&str> = commit.split(['\0', '\n']).filter(|name| !name.is_empty()).collect();
        // A commit that changes many files says little about any one of them.
        let weight = HALF_LIFE / (HALF_LIFE + f64::from(age)) / (names.len() as f64).max(2.0);
        names.into_iter().for_each(|name| *recency.entry(name.into()).or_insert(0.0) += weight);
    }
    recency.values_mut().for_each(|sum: &mut f64| *sum = sum.min(0.7));
    let from_git = sources
        .iter()
        .filter(|source| source.origin == ctx_core::Origin::Git)
        .flat_map(|source| &source.fragments);
    recency.extend(
        from_git.filter_map(|fragment| Some((fragment.name.strip_suffix(".diff")?.into(), 1.0))),
    );
    recency
}

fn time_of(git: &Git, commit: &str) -> Result<Option<i64>, GitError> {
    let line = git.text(&["rev-list", "--max-count=1", "--timestamp", commit])?;
    Ok(line.split(' ').next().and_then(|seconds| seconds.parse().ok()))
}

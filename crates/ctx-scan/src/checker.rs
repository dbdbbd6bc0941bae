//! Checks whole files, or what a diff or the next commit adds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ctx_core::read_within;
use ctx_egress::Masker;
use rayon::prelude::*;

use crate::added::Change;
use crate::diff::{self, Diff, FileDiff};
use crate::repository::Object;
use crate::{MAX_BYTES, Report, Repository, ScanError, Secret, Text};

/// Git is asked for about this much content at a time.
const BATCH_BYTES: u64 = 32 << 20;

/// The full id and size of each blob that git has, keyed by the id that a diff gives it.
type Objects<'a> = BTreeMap<&'a str, Object>;

/// Finds secrets with one user's rules, in one repository.
pub struct Checker {
    masker: Masker,
    repository: Repository,
}

impl Checker {
    /// A checker with the rules and the known values of `masker`.
    pub fn new(masker: Masker, repository: Repository) -> Self {
        Self { masker, repository }
    }

    /// The repository that the checker works in.
    pub fn repository(&self) -> &Repository {
        &self.repository
    }

    /// Checks the whole of a file. A patch file is checked whole too, since it still holds the
    /// lines that it removes.
    pub fn file(&self, path: &Path) -> Result<Report, ScanError> {
        let name = path.display().to_string();
        let bytes = read_within(path, MAX_BYTES).map_err(ScanError::reading(&name))?;
        let text = Text::for_check(&bytes);
        let path_from_root = self.repository.path_from_root(path);
        let mut secrets = Secret::find_all(&self.masker, &path_from_root, text.bytes());
        for secret in &mut secrets {
            secret.path.clone_from(&name);
        }
        Ok(Report::of_file(secrets))
    }

    /// Checks the lines that any diffs in `input` add, and all the text outside the diffs. Secrets
    /// in that other text are reported under `name`.
    pub fn diff(&self, name: &str, input: &[u8]) -> Result<Report, ScanError> {
        let text = Text::decode(name, input)?;
        let plain = diff::without_colours(text.bytes());
        let Diff { files, other_text, first_unreadable } = Diff::parse(&plain);
        // Colours stay in an input that has no diff, so that its offsets are right.
        let other_text = if files.is_empty() { text.bytes() } else { &other_text };
        let mut masker = self.masker.clone();
        let mut report =
            Report::of_file(Secret::locate(name, other_text, &masker.learn_and_find(other_text)));
        if !files.is_empty() {
            report.checked = 0;
            report.append(self.changes(&files)?);
            report.secrets.iter_mut().for_each(Secret::forget_offsets);
        }
        if files.is_empty() && diff::is_unsupported_form(&plain) {
            report.unchecked.push(format!(
                "{name} does not show the changed lines; give a plain diff, or --staged"
            ));
        }
        if let Some(line) = first_unreadable {
            report.unchecked.push(format!(
                "{name}:{line}: this diff is cut off, or is not a unified diff of lines"
            ));
        }
        Ok(report)
    }

    /// Checks what the next commit adds: to the files at `paths` or, with none, to any file.
    ///
    /// A named file with no staged change is checked whole. The pre-commit framework names such
    /// files for `--all-files`, which must not pass having checked nothing.
    pub fn staged(&self, paths: &[PathBuf]) -> Result<Report, ScanError> {
        let text = self.repository.staged_diff()?;
        let Diff { mut files, first_unreadable, .. } = Diff::parse(&text);
        let changed: BTreeSet<String> = files.iter().map(|file| file.path.clone()).collect();
        let mut wanted = BTreeSet::new();
        let mut unchanged = Vec::new();
        for path in paths {
            let path_from_root = self.repository.path_from_root(path);
            if changed.contains(&path_from_root) {
                wanted.insert(path_from_root);
            } else {
                unchanged.push(path);
            }
        }
        files.retain(|file| paths.is_empty() || wanted.contains(&file.path));
        let mut report = self.changes(&files)?;
        report.append(Report::of_each(&unchanged, |path| self.file(path)));
        if let Some(line) = first_unreadable {
            report.unchecked.push(format!("line {line} of git's diff cannot be read"));
        }
        Ok(report)
    }

    fn changes(&self, files: &[FileDiff]) -> Result<Report, ScanError> {
        let masker = self.masker_with_removed_secrets(files);
        let adding: Vec<&FileDiff> = files.iter().filter(|file| file.adds_content()).collect();
        let objects = self.objects(&adding);
        let mut report = Report { checked: files.len() - adding.len(), ..Report::default() };
        for batch in batches(&adding, &objects) {
            let changes = self.with_contents(batch, &objects)?;
            report.append(Report::of_each(&changes, |change| Ok(change.check(&masker))));
        }
        report.secrets.extend(self.secrets_by_new_names(files, &report.secrets));
        Ok(report)
    }

    /// The secrets that are found only because a file has been renamed, for example to
    /// `master.key`. Values in `known` are left out. The staged content of the file is searched.
    fn secrets_by_new_names(&self, files: &[FileDiff], known: &[Secret]) -> Vec<Secret> {
        let name = |path: &str| Path::new(path).file_name().map(ToOwned::to_owned);
        let of_file = |file: &FileDiff| {
            let earlier =
                file.earlier_path.as_ref().filter(|earlier| name(earlier) != name(&file.path))?;
            let object = self.repository.look_up(&[&format!(":0:{}", file.path)]).ok()?.pop()?;
            let object = object.filter(|object| object.bytes < MAX_BYTES)?;
            let content = self.repository.read(&[&object.id]).ok()?.pop()?;
            let before = Secret::find_all(&self.masker, earlier, &content);
            let is_old =
                |secret: &Secret| before.iter().chain(known).any(|old| old.value == secret.value);
            let mut secrets = Secret::find_all(&self.masker, &file.path, &content);
            secrets.retain(|secret| !is_old(secret));
            secrets.iter_mut().for_each(Secret::forget_offsets);
            Some(secrets)
        };
        files.par_iter().filter_map(of_file).flatten().collect()
    }

    /// A masker that knows the secrets on the removed lines of `files`. A change may move a secret
    /// to a line where it has no name, and no rule would find it there.
    fn masker_with_removed_secrets(&self, files: &[FileDiff]) -> Masker {
        let secrets_removed_from = |file: &FileDiff| {
            let removed = file.hunks.removed.join(&b'\n');
            let mut reader = self.masker.clone();
            reader.note_file(&file.path, &removed);
            reader.to_learn(&removed)
        };
        let removed: Vec<_> = files.par_iter().flat_map_iter(secrets_removed_from).collect();
        let mut masker = self.masker.clone();
        for (kind, value) in removed {
            masker.learn(kind, &value);
        }
        masker
    }

    fn objects<'a>(&self, files: &[&FileDiff<'a>]) -> Objects<'a> {
        let ids: Vec<&str> = files.iter().flat_map(|file| needed_ids(file)).flatten().collect();
        if ids.is_empty() {
            return Objects::new();
        }
        // A diff can be checked far from its repository, using only the lines that it shows.
        let found = self.repository.look_up(&ids).unwrap_or_default();
        let found = ids.into_iter().zip(found).filter_map(|(id, object)| Some((id, object?)));
        found.filter(|(_, object)| object.bytes < MAX_BYTES).collect()
    }

    fn with_contents<'a>(
        &self,
        files: &[&'a FileDiff<'a>],
        objects: &Objects,
    ) -> Result<Vec<Change<'a>>, ScanError> {
        let wanted = files.iter().flat_map(|file| stored(file, objects)).flatten();
        let ids: Vec<&str> = wanted.map(|object| object.id.as_str()).collect();
        let mut contents = self.repository.read(&ids)?.into_iter();
        let change = |&diff: &&'a FileDiff<'a>| {
            let [old, new] =
                stored(diff, objects).map(|object| object.and_then(|_| contents.next()));
            Change { diff, old, new }
        };
        Ok(files.iter().map(change).collect())
    }
}

/// The ids of a file's old and new content. The old is only needed where a diff shows no lines.
fn needed_ids<'a>(file: &FileDiff<'a>) -> [Option<&'a str>; 2] {
    [file.old_id.filter(|_| file.is_opaque), file.new_id]
}

fn stored<'o>(file: &FileDiff, objects: &'o Objects) -> [Option<&'o Object>; 2] {
    needed_ids(file).map(|id| objects.get(id?))
}

/// `files` in runs whose contents fit in [`BATCH_BYTES`], or that have one file.
fn batches<'f, 'a>(
    files: &'f [&'a FileDiff<'a>],
    objects: &Objects,
) -> Vec<&'f [&'a FileDiff<'a>]> {
    let mut batches = Vec::new();
    let mut start = 0;
    let mut total = 0;
    for (index, file) in files.iter().enumerate() {
        let bytes: u64 = stored(file, objects).iter().flatten().map(|object| object.bytes).sum();
        if total + bytes > BATCH_BYTES {
            batches.push(&files[start..index]);
            start = index;
            total = 0;
        }
        total += bytes;
    }
    batches.push(&files[start..]);
    batches
}

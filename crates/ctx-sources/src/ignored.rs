//! Decides which files the ignore files leave out. Git's ignore files work as they do in git: the
//! user's global file counts, and none applies to a tracked file. `.ctxignore` and `.ignore` apply
//! to every file, and take precedence over git's.

use std::collections::{BTreeSet, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ctx_git::Git;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::SourceError;

const MAX_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Kept,
    /// Git's rules ignore the path, but git tracks it or something under it.
    Tracked,
    Ignored,
}

/// The rules that hold in one folder. In each list the strongest come last.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rules {
    for_ctx: Vec<Arc<Gitignore>>,
    for_tools: Vec<Arc<Gitignore>>,
    for_git: Vec<Arc<Gitignore>>,
    repository: Option<Arc<Repository>>,
}

#[derive(Debug)]
struct Repository {
    tracked: BTreeSet<PathBuf>,
    ignores_case: bool,
}

/// The ignore rules of a workspace. Each folder's rules are read once, when they are first needed.
#[derive(Debug)]
pub(crate) struct IgnoreRules {
    root: PathBuf,
    folders: Mutex<HashMap<PathBuf, Arc<Rules>>>,
}

impl IgnoreRules {
    pub(crate) fn new(root: &Path) -> Self {
        Self { root: root.into(), folders: Mutex::default() }
    }

    pub(crate) fn rules_in(&self, folder: &Path) -> Result<Arc<Rules>, SourceError> {
        let mut known = self.folders.lock().unwrap_or_else(PoisonError::into_inner);
        let unknown: Vec<&Path> =
            folder.ancestors().take_while(|ancestor| !known.contains_key(*ancestor)).collect();
        let above = folder.ancestors().nth(unknown.len()).and_then(|ancestor| known.get(ancestor));
        let mut rules = above.cloned().unwrap_or_default();
        for folder in unknown.into_iter().rev() {
            rules = Arc::new(self.below(&rules, folder)?);
            known.insert(folder.into(), Arc::clone(&rules));
        }
        Ok(rules)
    }

    /// The rules in `folder`, given the rules `above` that hold in its parent.
    fn below(&self, above: &Rules, folder: &Path) -> Result<Rules, SourceError> {
        let mut rules = above.clone();
        let is_top = folder.join(".git").exists();
        // Outside a repository, git's rules start at the workspace.
        if is_top || (folder == self.root && rules.repository.is_none()) {
            rules.start_repository(folder, is_top)?;
        }
        rules.for_ctx.extend(read(&folder.join(".ctxignore"), folder, None)?);
        rules.for_tools.extend(read(&folder.join(".ignore"), folder, None)?);
        if let Some(repository) = &rules.repository {
            rules.for_git.extend(read(&folder.join(".gitignore"), folder, Some(repository))?);
        }
        Ok(rules)
    }

    /// Whether a walk of the workspace would pass over the file at `path`.
    pub(crate) fn is_ignored(&self, path: &Path) -> Result<bool, SourceError> {
        let ancestors: Vec<&Path> =
            path.ancestors().take_while(|ancestor| *ancestor != self.root).collect();
        let mut verdict = Verdict::Kept;
        for (ancestor, folder) in
            ancestors.into_iter().rev().filter_map(|ancestor| Some((ancestor, ancestor.parent()?)))
        {
            verdict = self.rules_in(folder)?.verdict(
                ancestor,
                ancestor != path,
                verdict == Verdict::Tracked,
            );
            if verdict == Verdict::Ignored {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a `.ctxignore` lists the file at `path`, which need not exist.
    pub(crate) fn is_listed_for_ctx(&self, path: &Path) -> Result<bool, SourceError> {
        // A file in an ignored folder cannot be included again by a rule of its own.
        for (ancestor, folder) in path
            .ancestors()
            .take_while(|ancestor| *ancestor != self.root)
            .filter_map(|ancestor| Some((ancestor, ancestor.parent()?)))
        {
            if ignores(&self.rules_in(folder)?.for_ctx, ancestor, ancestor != path) == Some(true) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Rules {
    /// Replaces the git rules so far with those of the repository at `top`. It reads the tracked
    /// files and the rules that are outside any `.gitignore`. `is_real` is false if `top` has no
    /// `.git`.
    fn start_repository(&mut self, top: &Path, is_real: bool) -> Result<(), SourceError> {
        let git = Git::at(top);
        let ask = |words: &[&str]| git.text(words).ok().filter(|output| !output.is_empty());
        let listed = is_real.then(|| ask(&["ls-files", "-z"])).flatten().unwrap_or_default();
        let repository = Repository {
            tracked: listed.split_terminator('\0').map(|name| top.join(name)).collect(),
            ignores_case: is_real
                && ask(&["config", "--type=bool", "core.ignoreCase"])
                    .is_some_and(|value| value == "true"),
        };
        let users = ask(&["config", "--type=path", "core.excludesFile"]).map(PathBuf::from);
        let users = users.or_else(ignore::gitignore::gitconfig_excludes_path);
        let local = is_real.then(|| {
            ask(&["rev-parse", "--git-path", "info/exclude"]).unwrap_or(".git/info/exclude".into())
        });
        self.for_git.clear();
        for file in users.into_iter().chain(local.map(PathBuf::from)) {
            self.for_git.extend(read(&top.join(file), top, Some(&repository))?);
        }
        self.repository = Some(repository.into());
        Ok(())
    }

    /// Whether `path` is kept or ignored. `is_in_ignored` says that git ignores the folder that
    /// `path` is in.
    pub(crate) fn verdict(&self, path: &Path, is_folder: bool, is_in_ignored: bool) -> Verdict {
        let ignores = |files| ignores(files, path, is_folder);
        let is_tracked = |repository: &Arc<Repository>| {
            let next = repository.tracked.range(path.to_owned()..).next();
            next.is_some_and(|tracked| tracked.starts_with(path))
        };
        match ignores(&self.for_ctx).or_else(|| ignores(&self.for_tools)) {
            Some(true) => Verdict::Ignored,
            None if is_in_ignored || ignores(&self.for_git) == Some(true) => {
                if self.repository.as_ref().is_some_and(is_tracked) {
                    Verdict::Tracked
                } else {
                    Verdict::Ignored
                }
            }
            _ => Verdict::Kept,
        }
    }
}

/// Whether the strongest of `files` that matches `path` ignores it, or `None` if none matches.
fn ignores(files: &[Arc<Gitignore>], path: &Path, is_folder: bool) -> Option<bool> {
    files
        .iter()
        .rev()
        .map(|file| file.matched(path, is_folder))
        .find(|found| !found.is_none())
        .map(|found| found.is_ignore())
}

/// Escapes the braces in `line`, since git treats a brace as an ordinary character.
fn with_braces_escaped(line: &str) -> String {
    let mut escaped = String::new();
    let mut in_class = false;
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        in_class = (in_class || c == '[') && c != ']';
        if !in_class && "{}".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
        if c == '\\' {
            escaped.extend(chars.next());
        }
    }
    escaped
}

/// The rules in `file`, for the paths under `folder`. `repository` is given only for git's ignore
/// files.
fn read(
    file: &Path,
    folder: &Path,
    repository: Option<&Repository>,
) -> Result<Option<Arc<Gitignore>>, SourceError> {
    let failed = |cause: String| SourceError::IgnoreFile { path: file.into(), cause };
    let bytes = match file.metadata() {
        // Git's settings use `/dev/null` to mean that there is no file.
        _ if file == Path::new("/dev/null") => return Ok(None),
        Ok(found) if found.is_dir() => return Ok(None),
        Ok(found) if !found.is_file() => return Err(failed("is not a regular file".into())),
        Ok(_) => ctx_core::read_within(file, MAX_BYTES),
        // A broken link is an error. Other errors are not, since a folder that cannot be entered
        // yields no files either.
        Err(error) if error.kind() == ErrorKind::NotFound && file.is_symlink() => Err(error),
        Err(_) => return Ok(None),
    };
    let bytes = bytes.map_err(|error| failed(format!("cannot be read: {error}")))?;
    let mut rules = GitignoreBuilder::new(folder);
    rules
        .case_insensitive(repository.is_some_and(|repository| repository.ignores_case))
        .map_err(|error| failed(error.to_string()))?;
    for (line, number) in
        encoding_rs::UTF_8.decode(&bytes).0.lines().flat_map(|line| line.split('\r')).zip(1..)
    {
        if line.contains('\0')
            || (line.contains(char::REPLACEMENT_CHARACTER) && !line.starts_with('#'))
        {
            return Err(failed(format!("is not UTF-8 text on line {number}")));
        } else if repository.is_some() {
            // To git a broken pattern matches nothing.
            let _ = rules.add_line(None, &with_braces_escaped(line));
        } else {
            // People write a path as they would type it, with `./` or an indent, and such a rule
            // must not silently match nothing.
            let line = line.trim_start();
            rules
                .add_line(
                    None,
                    line.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(line),
                )
                .map_err(|error| failed(format!("is not valid on line {number}: {error}")))?;
        }
    }
    Ok(Some(rules.build().map_err(|error| failed(format!("is not valid: {error}")))?.into()))
}

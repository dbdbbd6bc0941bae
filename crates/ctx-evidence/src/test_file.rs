//! Whether a JUnit case is in a given file. Runners write a path from wherever they were started,
//! or only a module, class or package, so that is looked up among the repository's files.

use std::collections::HashSet;
use std::path::Path;

use crate::junit::{Case, SCRIPTS};
use crate::suite::Suite;

const OTHER_SOURCES: [&str; 8] = ["py", "go", "java", "kt", "scala", "rb", "php", "cs"];

/// The file at the start of a test's name, as in `tests/test_cart.py::test_adds`, and the name to
/// look for. For Python that name keeps the module, which tells a function from a method of the
/// same name.
pub(crate) fn split_file(name: &str) -> Option<(&str, &str)> {
    let name = name.trim();
    let splits =
        ["::", " > ", " › ", "#"].into_iter().filter_map(|separator| name.split_once(separator));
    let (file, rest) = splits.min_by_key(|(file, _)| file.len())?;
    match extension(file) {
        "py" => Some((file, &name[file.rfind(['/', '\\']).map_or(0, |at| at + 1)..])),
        ending if SCRIPTS.contains(&ending) || OTHER_SOURCES.contains(&ending) => {
            Some((file, rest))
        }
        _ => None,
    }
}

/// A file that the author names.
pub(crate) struct TestFile<'a> {
    typed: String,
    /// The files that `typed` can mean: the one with that path, or else all that end in it.
    meant: Vec<&'a str>,
    /// All of the repository's files with the same extension.
    files: Vec<&'a str>,
}

impl<'a> TestFile<'a> {
    pub(crate) fn new(typed: &str, all: &'a [String]) -> Self {
        let typed = tidy(typed);
        let files = all.iter().map(String::as_str);
        let files: Vec<_> = files.filter(|file| extension(file) == extension(&typed)).collect();
        let mut meant: Vec<_> =
            files.iter().copied().filter(|file| ends_in(file, &typed)).collect();
        if meant.contains(&&*typed) {
            meant.retain(|&file| file == typed);
        }
        Self { typed, meant, files }
    }

    /// Whether `case`, from a command that ran in `folder`, is in this file. The result is `None`
    /// if its runner does not say.
    pub(crate) fn has(&self, case: &Case, folder: &str) -> Option<bool> {
        if extension(&self.typed) == "go" && case.file.is_empty() {
            return self.is_in_package(&case.class);
        }
        let paths = self.paths_of(case);
        let mut candidates = paths.iter().map(|path| self.best_matches(path, case, folder));
        if let Some(matches) = candidates.find(|matches| !matches.is_empty()) {
            return Some(matches.len() == 1 && matches == self.meant);
        }
        // If neither file is in the repository, there are only the two paths to go by.
        let is_same = |path: &String| ends_in(path, &self.typed) || ends_in(&self.typed, path);
        if self.meant.is_empty() && paths.iter().any(is_same) {
            return Some(true);
        }
        let names_a_file = !case.file.is_empty()
            || SCRIPTS.contains(&extension(&case.class))
            || (["py", "java"].contains(&extension(&self.typed)) && !case.class.is_empty());
        names_a_file.then_some(false)
    }

    /// The two files that `case` may be from, if this is one of them. A path from the repository's
    /// root may also be one from an inner project, where the runner may have gone.
    pub(crate) fn doubt(&self, case: &Case, suite: &Suite) -> Option<[&'a str; 2]> {
        let (path, matches) = self.paths_of(case).into_iter().find_map(|path| {
            let matches = self.best_matches(&path, case, &suite.folder);
            (!matches.is_empty()).then_some((path, matches))
        })?;
        let outer = matches.into_iter().find(|&file| file == path)?;
        let mut others = self.files.iter().filter(|&&file| file != outer && ends_in(file, outer));
        let inner = others.find(|&&inner| {
            (self.meant.contains(&outer) || self.meant.contains(&inner))
                && self.may_have_run_in(&inner[..inner.len() - outer.len()], case, suite)
        })?;
        Some([outer, inner])
    }

    /// Whether the runner of `case` may have taken its paths from `project`, which ends in a slash.
    /// Another case of its report can show where they start. Failing that, the command decides.
    fn may_have_run_in(&self, project: &str, case: &Case, suite: &Suite) -> bool {
        let files: HashSet<&str> = self.files.iter().copied().collect();
        let beside = suite.cases.iter().filter(|other| other.report_folder == case.report_folder);
        let paths: HashSet<String> = beside.flat_map(|other| self.paths_of(other)).collect();
        let exists = |start: &str, path: &str| files.contains(&*format!("{start}{path}"));
        let has_one_only_in = |start: &str, other: &str| {
            paths.iter().any(|path| exists(start, path) && !exists(other, path))
        };
        has_one_only_in(project, "")
            || (suite.may_have_entered(project) && !has_one_only_in("", project))
    }

    /// How the path of the file of `case` may end, the likeliest first.
    fn paths_of(&self, case: &Case) -> Vec<String> {
        let ending = extension(&self.typed);
        if !case.file.is_empty() {
            return vec![tidy(&case.file)];
        }
        if extension(&case.class) == ending {
            return vec![tidy(&case.class)];
        }
        // The last parts of `tests.test_cart.TestTax` and `shop.CartTest$Tax` are inside the file.
        let parts: Vec<_> = case.class.split(['.', '$']).collect();
        (1..=parts.len())
            .rev()
            .map(|count| format!("{}.{ending}", parts[..count].join("/")))
            .collect()
    }

    /// The files that `path` fits best. If several fit, the best is the one that `path` leads to
    /// from the command's `folder`. A command at the root may have changed folder, so there the
    /// file nearest to the JUnit file is preferred.
    fn best_matches(&self, path: &str, case: &Case, folder: &str) -> Vec<&'a str> {
        let files = self.files.iter().copied();
        if Path::new(path).is_absolute() {
            return best(files.filter(|file| ends_in(path, file)), str::len);
        }
        best(files.filter(|file| ends_in(file, path)), |file| {
            let project = file[..file.len() - path.len()].split('/');
            let shared = project.zip(case.report_folder.split('/'));
            let shared = shared.take_while(|(one, other)| one == other && !one.is_empty());
            let is_from_folder = Path::new(file) == Path::new(folder).join(path);
            (is_from_folder && !["", "."].contains(&folder), shared.count(), is_from_folder)
        })
    }

    /// A Go test's class is the import path of its package, which ends as its folder does.
    fn is_in_package(&self, package: &str) -> Option<bool> {
        let fit = |file: &str| {
            let folders = file.rsplit('/').skip(1);
            let pairs = folders.clone().zip(package.rsplit('/'));
            let shared = pairs.take_while(|(one, other)| one == other).count();
            (shared, shared == folders.count())
        };
        let matches = best(self.files.iter().copied(), fit);
        let [meant] = self.meant[..] else { return Some(false) };
        let is_only_folder =
            matches.iter().all(|file| Path::new(file).parent() == Path::new(meant).parent());
        (!package.is_empty()).then_some(is_only_folder && fit(meant) != (0, false))
    }
}

/// The `files` with the highest score.
fn best<'a, Score: Ord>(
    files: impl Iterator<Item = &'a str> + Clone,
    score: impl Fn(&'a str) -> Score,
) -> Vec<&'a str> {
    let highest = files.clone().map(&score).max();
    files.filter(|file| Some(score(file)) == highest).collect()
}

fn ends_in(path: &str, end: &str) -> bool {
    path.strip_suffix(end).is_some_and(|start| start.is_empty() || start.ends_with('/'))
}

fn extension(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, ending)| ending)
}

fn tidy(path: &str) -> String {
    path.trim().replace('\\', "/").trim_start_matches("./").into()
}

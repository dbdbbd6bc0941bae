//! Which files use the names that others define.

use foldhash::{HashMap, HashSet};

use crate::role::folder;
use crate::words::identifiers;

/// A name that more files than this define is ignored, since a use of it does not show which file
/// is meant.
const MOST_DEFINERS: usize = 3;

/// The files that define each name.
pub(crate) struct Definers<'a> {
    paths: Vec<&'a str>,
    by_name: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Definers<'a> {
    /// Each file is given as its path and the names that it defines.
    pub(crate) fn new(files: impl Iterator<Item = (&'a str, &'a [&'a str])>) -> Self {
        let mut definers = Self { paths: Vec::new(), by_name: HashMap::default() };
        for (index, (path, names)) in files.enumerate() {
            definers.paths.push(path);
            for name in names.iter().filter(|name| is_distinct(name)) {
                let known = definers.by_name.entry(name).or_default();
                if known.last() != Some(&index) {
                    known.push(index);
                }
            }
        }
        definers
    }

    /// The files that define names which the file at index `own` uses in its `text`. Each comes
    /// with its share of all the links from `own`.
    pub(crate) fn links(&self, own: usize, text: &str) -> Vec<(usize, f64)> {
        let all: HashSet<&str> = identifiers(text).collect();
        // A file that imports a name also names the module or the package that it is from.
        let is_in_reach = |&other: &usize| {
            let path = self.paths[other];
            let mut parts = path.rsplit('/').take(3).filter_map(|part| identifiers(part).next());
            folder(path) == folder(self.paths[own])
                || parts.any(|part| part != "src" && all.contains(part))
        };
        let used = all.iter().filter_map(|name| self.by_name.get(name));
        let used = used.filter(|files| files.len() <= MOST_DEFINERS && !files.contains(&own));
        let mut targets: Vec<usize> = used.flatten().copied().filter(is_in_reach).collect();
        targets.sort_unstable();
        let share = |same: &[usize]| (same[0], same.len() as f64 / targets.len() as f64);
        targets.chunk_by(usize::eq).map(share).collect()
    }
}

/// Whether `name` is distinctive enough to link two files. A short word in lower case, such as
/// `size`, is more often a local variable.
fn is_distinct(name: &str) -> bool {
    name.len() >= 8 || (name.len() >= 4 && !name.bytes().all(|byte| byte.is_ascii_lowercase()))
}

//! The project's own names in some text: what it defines, and the paths of its files.
//!
//! A library's calls, hashes and ids are left out. A model knows the first, and has no use for the rest.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::outline::defined_name;
use crate::conversation::{Key, key, names, split_number};

/// The endings by which a name in a tool's output is taken for a file's.
const ENDINGS: [&str; 40] = [
    "c", "cc", "cjs", "cpp", "cs", "css", "dart", "ex", "go", "h", "hpp", "html", "java", "js",
    "json", "jsx", "kt", "lua", "md", "mjs", "php", "proto", "py", "rb", "rs", "scala", "scss",
    "sh", "sql", "svelte", "swift", "tf", "toml", "ts", "tsx", "txt", "vue", "xml", "yaml", "yml",
];
/// The folders of other people's code.
const FOREIGN: [&str; 5] = ["node_modules/", "site-packages/", "vendor/", "registry/", "pkg/mod/"];

/// Collects names, and counts how often each is used.
pub(super) struct ProjectNames<'a> {
    /// The project's folder, as a name in a text would begin with it.
    root: String,
    found: Vec<&'a str>,
    uses: HashMap<Key, usize>,
}

impl<'a> ProjectNames<'a> {
    pub(super) fn under(root: &str) -> Self {
        let root = format!("{}/", root.trim_start_matches('/'));
        Self { root, found: Vec::new(), uses: HashMap::default() }
    }

    /// Each use of a name in `text` counts `weight` times.
    pub(super) fn read(&mut self, text: &'a str, weight: usize) {
        for line in text.lines() {
            let mut has_names = false;
            for name in names(line) {
                has_names = true;
                // A name is used in `self.name` and `module.name` too.
                *self
                    .uses
                    .entry(key(name.rsplit(['.', '/']).next().unwrap_or(name)))
                    .or_default() += weight;
                self.found.extend(self.as_path(line, name));
            }
            let defined = has_names.then(|| defined_name(code_in(line))).flatten();
            self.found.extend(defined.filter(|name| names(name).next() == Some(name)));
        }
    }

    /// `name`, which is a part of `line`, if it is the path of one of the project's files.
    fn as_path(&self, line: &'a str, name: &'a str) -> Option<&'a str> {
        let (_, ending) = name.rsplit_once('.')?;
        if !ENDINGS.contains(&ending) || FOREIGN.iter().any(|folder| name.contains(folder)) {
            return None;
        }
        let start = name.as_ptr().addr() - line.as_ptr().addr();
        let (before, after) = (&line[..start], &line[start + name.len()..]);
        if let Some(own) = name.strip_prefix(&self.root) {
            return Some(own);
        }
        let is_in_address = before.ends_with("//");
        // In quotes it is an import or a test's data, which need not be a file.
        let is_code =
            before.trim_end_matches(['.', '/']).ends_with(['"', '\'']) || after.starts_with('(');
        let is_listed = name.contains('/') || after.is_empty() || after.starts_with(':');
        let of_git = ["a/", "b/"].iter().find_map(|side| name.strip_prefix(side));
        let lead =
            ["/.", "/", "."].iter().find(|lead| before.ends_with(*lead) && !before.ends_with("./"));
        let whole = &line[start - lead.map_or(0, |lead| lead.len())..start + name.len()];
        (is_listed && !is_in_address && !is_code).then(|| of_git.unwrap_or(whole))
    }

    /// Those that are not known, in their order and within `budget` bytes. Short names that are used
    /// often are the likeliest to be wanted, so they go in first.
    pub(super) fn choose(
        mut self,
        mut budget: usize,
        is_known: impl Fn(Key) -> bool,
    ) -> Vec<&'a str> {
        let mut seen = foldhash::HashSet::default();
        self.found.retain(|name| {
            seen.insert(*name) && !is_known(key(name.trim_start_matches(['.', '/'])))
        });
        let mut ranked: Vec<usize> = (0..self.found.len()).collect();
        ranked.sort_by_key(|&at| {
            let name = self.found[at];
            let uses = self.uses.get(&key(name)).copied().unwrap_or(2);
            Reverse(1_000 * uses.min(8) / name.len().max(1))
        });
        ranked.retain(|&at| {
            let rest = budget.checked_sub(self.found[at].len() + 1);
            budget = rest.unwrap_or(budget);
            rest.is_some()
        });
        ranked.sort_unstable();
        ranked.into_iter().map(|at| self.found[at]).collect()
    }
}

/// `line` without what a search, a diff or a listing has put before the code.
fn code_in(line: &str) -> &str {
    let after_path =
        line.split_once(':').filter(|(path, _)| path.contains('.') && !path.contains(' '));
    let (_, code) = split_number(after_path.map_or(line, |(_, rest)| rest));
    code.strip_prefix('+').unwrap_or(code)
}

/// The bytes that names may add to a text of `bytes`, to be at most `share` of the whole.
pub(super) fn room(bytes: usize, share: f64) -> usize {
    (bytes as f64 * share / (1.0 - share.min(0.9))) as usize
}

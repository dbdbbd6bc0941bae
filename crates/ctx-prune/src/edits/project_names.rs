//! The project's own names in some text: what it defines, and the paths of its files.
//!
//! A library's calls, hashes and ids are left out. A model knows a library's calls, and has no use
//! for hashes and ids.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::outline::defined_name;
use crate::conversation::{Conversation, Item, Key, key, names, split_number};

/// The endings by which a name in a tool's output is taken for a file's.
const ENDINGS: [&str; 40] = [
    "c", "cc", "cjs", "cpp", "cs", "css", "dart", "ex", "go", "h", "hpp", "html", "java", "js",
    "json", "jsx", "kt", "lua", "md", "mjs", "php", "proto", "py", "rb", "rs", "scala", "scss",
    "sh", "sql", "svelte", "swift", "tf", "toml", "ts", "tsx", "txt", "vue", "xml", "yaml", "yml",
];
/// The folders of other people's code.
const FOREIGN: [&str; 5] = ["node_modules/", "site-packages/", "vendor/", "registry/", "pkg/mod/"];

/// What the rounds of a window show the project to have: the names that it defines, and its
/// folders.
#[derive(Debug, Default)]
pub(crate) struct Project {
    /// The project's folder, without a leading `/` and with a trailing one, as it appears in a
    /// name.
    root: String,
    own: HashSet<Key>,
}

impl Project {
    /// Takes in the next message of the window.
    pub(crate) fn observe(&mut self, conversation: &Conversation, item: &Item) {
        if item.result.is_none() && item.message.reply().is_none() {
            return;
        }
        self.root = format!("{}/", conversation.root().trim_start_matches('/'));
        self.own.extend(item.defined_names.get_or_init(|| defined_in(item)));
        let has_worked = item.has_worked();
        for (_, path) in
            item.result.iter().filter(|_| has_worked).flat_map(|info| &info.action.files)
        {
            let path = path.trim_start_matches('/');
            let path = path.strip_prefix(&self.root).unwrap_or(path);
            let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            self.own.extend(folders.chain([path]).map(key));
        }
    }
}

fn defined_in(item: &Item) -> Box<[Key]> {
    let mut keys = Vec::new();
    item.each_text(&mut |text| {
        // Only a line with a name can define one.
        let mut rest = text;
        while let Some(name) = names(rest).next() {
            let at = name.as_ptr().addr() - rest.as_ptr().addr();
            let start =
                memchr::memrchr(b'\n', &rest.as_bytes()[..at]).map_or(0, |newline| newline + 1);
            let end = memchr::memchr(b'\n', &rest.as_bytes()[at..])
                .map_or(rest.len(), |length| at + length);
            keys.extend(defined_name(code_in(&rest[start..end])).map(key));
            rest = &rest[end..];
        }
    });
    keys.into()
}

/// Collects a project's names from some texts, and counts how often each is used.
pub(super) struct ProjectNames<'a> {
    project: &'a Project,
    found: Vec<&'a str>,
    uses: HashMap<&'a str, usize>,
}

impl<'a> ProjectNames<'a> {
    pub(super) fn of(project: &'a Project) -> Self {
        Self { project, found: Vec::new(), uses: HashMap::default() }
    }

    /// Counts the project's names in `text`. Each use counts `weight` times.
    pub(super) fn read(&mut self, text: &'a str, weight: usize) {
        for name in names(text) {
            let is_own = |name: &&str| self.project.own.contains(&key(name));
            let own = match name.bytes().rposition(|byte| byte == b'.') {
                None => Some(name).filter(is_own),
                // A name is used in `self.name` and `module.name` too.
                Some(dot) => self
                    .as_path(text, name)
                    .or_else(|| Some(name).filter(is_own))
                    .or_else(|| names(&name[dot + 1..]).next().filter(is_own)),
            };
            if let Some(own) = own {
                let uses = self.uses.entry(own).or_default();
                if *uses == 0 {
                    self.found.push(own);
                }
                *uses += weight;
            }
        }
    }

    /// `name`, which is a part of `text`, if it is the path of one of the project's files.
    fn as_path(&self, text: &'a str, name: &'a str) -> Option<&'a str> {
        let (_, ending) = name.rsplit_once('.')?;
        if !ENDINGS.contains(&ending) || FOREIGN.iter().any(|folder| name.contains(folder)) {
            return None;
        }
        let start = name.as_ptr().addr() - text.as_ptr().addr();
        let before = &text[..start];
        let after = &text[start + name.len()..];
        if let Some(own) = name.strip_prefix(&self.project.root) {
            return Some(own);
        }
        let is_in_address = before.ends_with("//");
        // In quotes, the name is an import or a test's data, which need not be a file.
        let is_code =
            before.trim_end_matches(['.', '/']).ends_with(['"', '\'']) || after.starts_with('(');
        let is_listed = name.contains('/') || after.is_empty() || after.starts_with([':', '\n']);
        let of_git = ["a/", "b/"].iter().find_map(|side| name.strip_prefix(side));
        let lead = ["~/.", "~/", "/.", "/", "."]
            .iter()
            .find(|lead| before.ends_with(*lead) && !before.ends_with("./"));
        let whole = &text[start - lead.map_or(0, |lead| lead.len())..start + name.len()];
        (is_listed && !is_in_address && !is_code).then(|| of_git.unwrap_or(whole))
    }

    /// The collected names that are not already known, in their order and within `budget` bytes.
    /// Short names that are used often are the likeliest to be wanted, so they go in first.
    pub(super) fn choose(
        mut self,
        mut budget: usize,
        is_known: impl Fn(Key) -> bool,
    ) -> Vec<&'a str> {
        self.found.retain(|name| !is_known(key(name.trim_start_matches(['~', '.', '/']))));
        let mut ranked: Vec<usize> = (0..self.found.len()).collect();
        ranked.sort_by_key(|&at| {
            let name = self.found[at];
            let uses = self.uses[name];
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

//! How a recap spells a path: first as the model typed it, and then in short.

use ctx_core::name::file_name;
use foldhash::{HashMap, HashSet};

use crate::conversation::names;

/// A path is written out again unless leaving out its folders saves this many bytes.
const LEAST_SAVED: usize = 16;

/// `recap` with each later mention of a long path as `…/` and its last part, where no other path
/// in it ends alike.
pub(super) fn shorten(recap: &str) -> String {
    let mut by_ending = HashMap::<&str, HashSet<&str>>::default();
    for path in names(recap).filter(|name| name.contains('/')) {
        by_ending.entry(file_name(path)).or_default().insert(path);
    }
    let is_long = |path: &str| path.len() >= file_name(path).len() + LEAST_SAVED;
    let is_unmistakable =
        |path: &str| by_ending.get(file_name(path)).is_some_and(|all| all.len() == 1);

    let mut seen = HashSet::default();
    let mut short = String::with_capacity(recap.len());
    let mut copied = 0;
    for (start, path) in mentions(recap).filter(|(_, path)| is_long(path) && is_unmistakable(path))
    {
        let before = &recap[copied..start];
        // Only a path that stands alone is shortened, and not the end of a URL or of a longer word.
        let lead = before.trim_end_matches(['/', '.', '~']);
        if !seen.insert(path) && lead.ends_with([' ', '`', '=', '"', '\'']) {
            short.extend([lead, "…/", file_name(path)]);
            copied = start + path.len();
        }
    }
    short + &recap[copied..]
}

/// Returns `recap` with `root` put before the first mention of each of the `typed` paths. A tool
/// that was given an absolute path will want one again.
pub(super) fn spell_out<'a>(recap: &'a str, root: &str, mut typed: HashSet<&'a str>) -> String {
    let mut whole = String::with_capacity(recap.len());
    let mut copied = 0;
    for (start, path) in mentions(recap) {
        if recap[..start].ends_with([' ', '`']) && typed.remove(path) {
            whole.extend([&recap[copied..start], root, "/"]);
            copied = start;
        }
    }
    whole + &recap[copied..]
}

/// Each name in `recap` with its offset. Lines from files are left out, since an edit may have to
/// quote them.
fn mentions(recap: &str) -> impl Iterator<Item = (usize, &str)> {
    let own_lines = recap.lines().filter(|line| !line.starts_with(' '));
    own_lines.flat_map(names).map(|name| (name.as_ptr().addr() - recap.as_ptr().addr(), name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_path_is_spelt_out_once_unless_it_is_a_files_line_or_could_be_mistaken() {
        let path = "/var/folders/build-4711/checkout/crates/parser/src/lib.rs";
        let twice = format!("- edited {path}\n  // {path}\n- ran `wc {path}`");
        assert_eq!(shorten(&twice), format!("- edited {path}\n  // {path}\n- ran `wc …/lib.rs`"));
        let with_namesake = format!("{twice}\n- read other/src/lib.rs");
        assert_eq!(shorten(&with_namesake), with_namesake);
        let address = "- fetched https://docs.example.com/reference/version-two/requests/limits\n";
        assert_eq!(shorten(&address.repeat(2)), address.repeat(2));
    }
}

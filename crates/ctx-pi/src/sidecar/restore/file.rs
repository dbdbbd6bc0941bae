//! What an `edit` or a `write` would do to its file.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use ctx_egress::{Finding, Masker, is_distinctive};
use ctx_prune::Call;
use percent_encoding::percent_decode_str;
use semver::Version;
use serde_json::Value;

use super::quoting::Quoting;
use super::{Values, replace};
use crate::sidecar::protocol::Host;

const MAX_FILE_BYTES: u64 = 64 << 20;
/// How many of the places of one value in a file are looked at.
const MOST_PLACES: usize = 64;
/// Before this version, Pi tidied a path: it dropped a leading `@`, and made all spaces plain.
const KEEPS_PATHS_AS_TYPED: Version = Version::new(1, 11, 0);

pub(in crate::sidecar) fn is_file_tool(call: &Call) -> bool {
    call.tool == "edit" || call.tool == "write"
}

pub(super) struct FileChange<'a> {
    call: &'a Call,
    masker: &'a Masker,
    pub(super) typed_path: &'a str,
    /// Where Pi will write.
    pub(super) path: PathBuf,
    /// What is there now.
    text: String,
    /// The private values in that text, as it spells them.
    pub(super) held: Values,
}

/// The private values in the `text` of the file at `path`, as it spells them.
pub(super) fn values_of(masker: &Masker, path: &Path, text: &str) -> Values {
    let found = masker.find_in_file(&path.to_string_lossy(), text.as_bytes());
    let value = |found: Finding| {
        Some((masker.stand_in(&found, text.as_bytes()), text.get(found.span)?.into()))
    };
    found.into_iter().filter_map(value).collect()
}

/// The text of the regular file at `path`, or none.
pub(super) fn text_of(path: &Path) -> String {
    let bytes = path.is_file().then(|| ctx_core::read_within(path, MAX_FILE_BYTES).ok()).flatten();
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}

impl<'a> FileChange<'a> {
    /// The change that `call` makes, if it is one of Pi's file tools. Its path may have stand-ins.
    pub(super) fn of(
        call: &'a Call,
        masker: &'a Masker,
        host: &Host,
        values: &Values,
    ) -> Option<Self> {
        let typed_path = call.arguments["path"].as_str().filter(|_| is_file_tool(call))?;
        let path = resolve(&replace(typed_path, values), host);
        let text = text_of(&path);
        Some(Self { call, masker, typed_path, held: values_of(masker, &path, &text), text, path })
    }

    pub(super) fn has_text(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    /// Whether the file has `value` as a secret. A weak value can be there as an ordinary word.
    pub(super) fn holds(&self, value: &str) -> bool {
        self.held.values().any(|held| held == value)
            || (is_distinctive(value.as_bytes()) && self.has_text(value))
    }

    /// Whether one of its values would be gone from it.
    pub(super) fn drops_a_value(&self, values: &Values) -> bool {
        let after = replace(&self.after(values), values);
        self.held.values().any(|value| !after.contains(value))
    }

    /// The stand-ins whose values a read of the changed file would show more often than one does now.
    /// A weak value is masked only beside its name, so an edit can bring it into view.
    pub(super) fn would_show(&self, values: &Values) -> BTreeSet<String> {
        let shown = |text: &str| {
            let found = self.masker.find_in_file(&self.path.to_string_lossy(), text.as_bytes());
            String::from_utf8_lossy(&self.masker.replace(text.as_bytes(), &found)).into_owned()
        };
        let (before, after) = (shown(&self.text), shown(&replace(&self.after(values), values)));
        let is_shown = |value: &str| after.matches(value).count() > before.matches(value).count();
        values.iter().filter(|(_, value)| is_shown(value)).map(|(name, _)| name.clone()).collect()
    }

    /// What `value` stands in where the file has it now.
    pub(super) fn quotings_now(&self, value: &str) -> Vec<Quoting> {
        quotings(&self.text, value)
    }

    /// What `stand_in` stands in where the call puts it.
    pub(super) fn quotings_after(&self, stand_in: &str, values: &Values) -> Vec<Quoting> {
        quotings(&self.after(values), stand_in)
    }

    /// What the file would hold, with the stand-ins of the new text left in it.
    fn after(&self, values: &Values) -> String {
        let arguments = &self.call.arguments;
        let text_at = |text: &'a Value| text.as_str().unwrap_or_default();
        if self.call.tool == "write" {
            return text_at(&arguments["content"]).into();
        }
        let edits = arguments["edits"].as_array().into_iter().flatten().chain([arguments]);
        edits.fold(self.text.clone(), |text, edit| {
            let (old, new) =
                (replace(text_at(&edit["oldText"]), values), text_at(&edit["newText"]));
            let spellings = [old.replace('\n', "\r\n"), old];
            match spellings.iter().rfind(|old| text.contains(*old)) {
                Some(old) => text.replacen(old, new, 1),
                // Pi also matches loosely, so the new text may get in all the same.
                None => format!("{text}\n{new}"),
            }
        })
    }
}

fn quotings(text: &str, wanted: &str) -> Vec<Quoting> {
    let line_start = |at: usize| text[..at].rsplit('\n').next().unwrap_or_default();
    text.match_indices(wanted)
        .take(MOST_PLACES)
        .map(|(at, _)| Quoting::after(line_start(at)))
        .collect()
}

/// The file that Pi takes `typed` for.
fn resolve(typed: &str, host: &Host) -> PathBuf {
    let tidies = Version::parse(&host.version).is_ok_and(|version| version < KEEPS_PATHS_AS_TYPED);
    let is_odd_space =
        |c| matches!(c, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}');
    let typed = if tidies {
        typed.strip_prefix('@').unwrap_or(typed).replace(is_odd_space, " ")
    } else {
        typed.into()
    };
    let path = match typed.strip_prefix("file://") {
        Some(url) => {
            let path = url.split(['?', '#']).next().unwrap_or_default();
            let path = percent_decode_str(path.strip_prefix("localhost").unwrap_or(path));
            PathBuf::from(&*path.decode_utf8_lossy())
        }
        None => crate::folders::expand(Path::new(&typed)).unwrap_or_default(),
    };
    // Pi takes `..` off the text of a path, before any link is followed.
    let mut resolved = PathBuf::new();
    for part in Path::new(&host.cwd).join(path).components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_resolved_as_each_version_of_pi_does() {
        for (typed, version, expected) in [
            ("@.env", "1.4.0", "/w/.env"),
            ("@@a\u{a0}b", "1.10.2", "/w/@a b"),
            ("@.env", "1.11.0", "/w/@.env"),
            ("link/../.env", "1.11.0", "/w/.env"),
            ("file:///srv/a%20b?c", "1.11.0", "/srv/a b"),
        ] {
            let host = Host { version: version.into(), cwd: "/w".into(), ..Host::default() };
            assert_eq!(resolve(typed, &host), Path::new(expected), "{typed}");
        }
    }
}

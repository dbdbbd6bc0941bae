//! What an edit or a write would do to its file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ctx_egress::{Finding, Masker, is_distinctive};

use super::quoting::Quoting;
use super::tools::{Effect, HostTools, NewText};
use super::values::{Values, replace};

const MAX_FILE_BYTES: u64 = 64 << 20;
/// How many occurrences of one value in a file are looked at.
const MOST_PLACES: usize = 64;

pub(super) struct FileChange<'a> {
    new: NewText<'a>,
    masker: &'a Masker,
    pub(super) typed_path: &'a str,
    /// Where the host will write.
    pub(super) path: PathBuf,
    /// The file's current text.
    text: String,
    /// The private values in `text`, as they are spelt there.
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

/// The text of the regular file at `path`, or an empty string if it cannot be read.
pub(super) fn text_of(path: &Path) -> String {
    let bytes = path.is_file().then(|| ctx_core::read_within(path, MAX_FILE_BYTES).ok()).flatten();
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}

impl<'a> FileChange<'a> {
    /// The change that a call with this `effect` makes, if it makes one. Its path may have
    /// stand-ins.
    pub(super) fn of(
        effect: &Effect<'a>,
        tools: &dyn HostTools,
        masker: &'a Masker,
        values: &Values,
    ) -> Option<Self> {
        let Effect::Changes { path: typed_path, text: new } = effect.clone() else { return None };
        let path = tools.resolve(&replace(typed_path, values));
        let text = text_of(&path);
        Some(Self { new, masker, typed_path, held: values_of(masker, &path, &text), text, path })
    }

    pub(super) fn has_text(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    /// Whether the file has `value` as a secret. A weak value can be there as an ordinary word.
    pub(super) fn holds(&self, value: &str) -> bool {
        self.held.values().any(|held| held == value)
            || (is_distinctive(value.as_bytes()) && self.has_text(value))
    }

    /// Whether the change would remove one of the file's private values.
    pub(super) fn drops_a_value(&self, values: &Values) -> bool {
        let after = replace(&self.after(values), values);
        self.held.values().any(|value| !after.contains(value))
    }

    /// The stand-ins whose values a read of the changed file would show more often than one does
    /// now. A weak value is masked only beside its name, so an edit can bring it into view.
    pub(super) fn would_show(&self, values: &Values) -> BTreeSet<String> {
        let shown = |text: &str| {
            let found = self.masker.find_in_file(&self.path.to_string_lossy(), text.as_bytes());
            String::from_utf8_lossy(&self.masker.replace(text.as_bytes(), &found)).into_owned()
        };
        let (before, after) = (shown(&self.text), shown(&replace(&self.after(values), values)));
        let is_shown = |value: &str| after.matches(value).count() > before.matches(value).count();
        values.iter().filter(|(_, value)| is_shown(value)).map(|(name, _)| name.clone()).collect()
    }

    /// How `value` is quoted in each place where the file has it now.
    pub(super) fn quotings_now(&self, value: &str) -> Vec<Quoting> {
        quotings(&self.text, value)
    }

    /// How `stand_in` is quoted in each place where the call puts it.
    pub(super) fn quotings_after(&self, stand_in: &str, values: &Values) -> Vec<Quoting> {
        quotings(&self.after(values), stand_in)
    }

    /// What the file would hold, with the stand-ins of the new text left in it.
    fn after(&self, values: &Values) -> String {
        let replacements = match &self.new {
            NewText::Whole(text) => return (*text).into(),
            NewText::Replacements(replacements) => replacements,
        };
        replacements.iter().fold(self.text.clone(), |text, &(old, new)| {
            let old = replace(old, values);
            let spellings = [old.replace('\n', "\r\n"), old];
            match spellings.iter().rfind(|old| text.contains(*old)) {
                Some(old) => text.replacen(old, new, 1),
                // A host may also match loosely, so the new text may get in all the same.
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

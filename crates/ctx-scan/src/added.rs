//! The secrets that the change of one file adds.

use std::collections::BTreeSet;

use ctx_egress::Masker;

use crate::diff::{FileDiff, NewLine, without_line_break};
use crate::{Report, Secret, Text};

/// The change of one file, with the file's whole content where git has it.
pub(crate) struct Change<'a> {
    pub(crate) diff: &'a FileDiff<'a>,
    pub(crate) old: Option<Vec<u8>>,
    pub(crate) new: Option<Vec<u8>>,
}

impl Change<'_> {
    pub(crate) fn check(&self, masker: &Masker) -> Report {
        let FileDiff { path, is_opaque, hunks, .. } = self.diff;
        let mut secrets = match &self.new {
            Some(new) if *is_opaque => self.new_values(masker, new),
            None if *is_opaque => {
                return Report::of_unchecked(format!(
                    "the diff does not show what is in {path}, and git does not have it here. \
                     Stage the file, or name it"
                ));
            }
            // What makes a value a secret, such as `kind: Secret`, can be far above its hunk.
            Some(new) if has_lines(new, &hunks.new) => Secret::find_all(masker, path, new),
            _ => in_hunks(masker, path, &hunks.new),
        };
        if !is_opaque {
            let added = hunks.new.iter().filter(|line| line.is_added);
            let added: BTreeSet<usize> = added.map(|line| line.number).collect();
            secrets.retain(|secret| added.range(secret.line..=secret.last_line).next().is_some());
        }
        secrets.iter_mut().for_each(Secret::forget_offsets);
        Report::of_file(secrets)
    }

    /// With no lines to go by, a secret is added if the file did not have its value before.
    fn new_values(&self, masker: &Masker, new: &[u8]) -> Vec<Secret> {
        let path = &self.diff.path;
        let find =
            |content: &[u8]| Secret::find_all(masker, path, Text::for_check(content).bytes());
        let before = self.old.as_deref().map(find).unwrap_or_default();
        let before: BTreeSet<_> = before.into_iter().map(|secret| secret.value).collect();
        let mut secrets = find(new);
        secrets.retain(|secret| !before.contains(&secret.value));
        secrets
    }
}

/// Whether `content` is the text that the diff shows. The two differ if a git filter has converted
/// the file.
fn has_lines(content: &[u8], shown: &[NewLine]) -> bool {
    let mut lines = content.split(|&byte| byte == b'\n').zip(1..);
    shown.iter().all(|shown| {
        let line = lines.find(|&(_, number)| number == shown.number);
        line.is_some_and(|(text, _)| without_line_break(text) == shown.text)
    })
}

/// The secrets in the lines that a diff shows. Their line numbers are those of the file, not of the
/// diff.
fn in_hunks(masker: &Masker, path: &str, lines: &[NewLine]) -> Vec<Secret> {
    let text: Vec<u8> =
        lines.iter().flat_map(|line| [line.text, b"\n"]).flatten().copied().collect();
    let number_of = |line: usize| lines.get(line - 1).map_or(line, |line| line.number);
    let mut secrets = Secret::find_all(masker, path, &text);
    for secret in &mut secrets {
        secret.line = number_of(secret.line);
        secret.last_line = number_of(secret.last_line).max(secret.line);
    }
    secrets
}

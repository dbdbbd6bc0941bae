//! The files of a patch, in the `apply_patch` or the unified format.

use super::facts::Use;

/// What a patch does to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Adds,
    Updates,
    Deletes,
    /// The path is the new name of the previous file in the patch.
    Renames,
}

const HEADERS: [(&str, Effect); 5] = [
    ("*** Update File: ", Effect::Updates),
    ("*** Add File: ", Effect::Adds),
    ("*** Delete File: ", Effect::Deletes),
    ("*** Move to: ", Effect::Renames),
    ("+++ b/", Effect::Updates),
];

/// One file's part of a patch.
pub(crate) struct PatchedFile<'a> {
    pub(crate) effect: Effect,
    pub(crate) path: &'a str,
    /// The lines that follow its header.
    pub(crate) lines: Vec<&'a str>,
}

impl PatchedFile<'_> {
    pub(super) fn used(&self) -> Use {
        if self.effect == Effect::Adds { Use::WriteWhole } else { Use::Edit }
    }
}

pub(crate) fn patched(patch: &str) -> Vec<PatchedFile<'_>> {
    let mut files: Vec<PatchedFile> = Vec::new();
    let mut has_ended = false;
    for line in patch.lines() {
        let header =
            HEADERS.iter().find_map(|&(start, effect)| Some((line.strip_prefix(start)?, effect)));
        has_ended = header.is_none() && (has_ended || line.starts_with("*** End Patch"));
        match (header, files.last_mut()) {
            (Some((path, effect)), _) => {
                files.push(PatchedFile { effect, path, lines: Vec::new() })
            }
            (None, Some(file)) if !has_ended && !line.starts_with("--- a/") => {
                file.lines.push(line)
            }
            (None, _) => {}
        }
    }
    files
}

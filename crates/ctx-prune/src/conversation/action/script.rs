//! What a script did, as far as its text shows. Its paths may be worked out as it runs, so this
//! module says what kind of thing the script did, and not to which files.

use ctx_core::name::{has, words};

use super::facts::Action;
use super::path::is_guidance;
use super::verbs::{EDIT_VERBS, GUIDANCE_WORDS, READ_VERBS, WRITE_VERBS};

/// The action of a script that calls tools as `tools.name(…)`, or opens files itself.
pub(super) fn action(script: &str) -> Action {
    let name = |call: &str| {
        words(call.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default())
    };
    // Writing to a running command's input changes no file.
    let calls = script.split("tools.").skip(1).filter(|call| !call.starts_with("write_stdin"));
    let called: Vec<String> = calls.flat_map(name).collect();
    Action {
        is_reading: has(&called, READ_VERBS) || reads_files(script),
        is_change: has(&called, EDIT_VERBS) || has(&called, WRITE_VERBS),
        is_run: true,
        guidance: has(&called, GUIDANCE_WORDS) || names_guidance(script),
        ..Action::default()
    }
}

/// Whether `script` opens a file, or has a shell print one.
pub(super) fn reads_files(script: &str) -> bool {
    let calls = ["open(", "readFile", "read_text(", "\"cat ", "'cat ", "`cat ", "sed -n "];
    calls.iter().any(|call| script.contains(call))
}

/// Whether `script` names a file of instructions anywhere. A script that does may well print it.
pub(super) fn names_guidance(script: &str) -> bool {
    let mut words = script.split(|c: char| c.is_whitespace() || "\"'`;|&()<>[],:=\\".contains(c));
    words.any(|word| word.contains('.') && is_guidance(word))
}

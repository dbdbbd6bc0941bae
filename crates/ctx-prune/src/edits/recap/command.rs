//! A long command line, in the room that a digest has for it.

use super::quoting::{both_ends, one_line};
use crate::conversation::{Command, file_name, split};

/// A command line up to this size is shown as it was typed.
const WHOLE_BYTES: usize = 140;
/// The room for one command that may change something, and for all of them.
const CHANGE_BYTES: usize = 200;
const ALL_CHANGES_BYTES: usize = 420;
const LOOK_BYTES: usize = 90;

/// Programs that only dress up the output of the others, or are the shell's own syntax.
const FILLERS: &[&str] =
    &["echo", "printf", "true", "set", "sleep", "pwd", "done", "fi", "esac", "{", "}", ":"];
/// Programs, and the subcommands of git and gh, that change nothing.
const LOOKERS: &[&str] = &[
    "cat", "head", "tail", "nl", "ls", "find", "grep", "rg", "wc", "sort", "uniq", "cut", "tr",
    "jq", "awk", "sed", "which", "test", "[", "stat", "file", "diff", "ps", "for", "if", "while",
    "date",
];
const LOOKING_SUBCOMMANDS: &[&str] = &[
    "status",
    "diff",
    "log",
    "show",
    "rev-parse",
    "rev-list",
    "ls-files",
    "grep",
    "blame",
    "view",
    "list",
    "checks",
    "merge-base",
];

/// The commands of `line` that may change something, and as many of the others as there is room for.
pub(super) fn shortened(line: &str) -> String {
    if line.len() <= WHOLE_BYTES {
        return both_ends(line, 2 * WHOLE_BYTES);
    }
    let commands = split(line);
    // What only picks from the output of the command before it is left out.
    let is_filter = |at: usize| at > 0 && commands[at - 1].is_piped && only_looks(&commands[at]);
    let told = (0..commands.len()).filter(|&at| !is_filter(at) && !is_filler(&commands[at]));
    let told: Vec<(bool, String)> = told.map(|at| tell(&commands[at])).collect();
    let change_bytes: usize =
        told.iter().filter(|(looks, _)| !looks).map(|(_, text)| text.len()).sum();
    let mut rooms = [ALL_CHANGES_BYTES, WHOLE_BYTES.saturating_sub(change_bytes)];
    let mut parts: Vec<&str> = Vec::new();
    for (looks, text) in &told {
        let room = &mut rooms[usize::from(*looks)];
        let fits = text.len() <= *room;
        *room -= if fits { text.len() } else { 0 };
        parts.push(if fits { text } else { "…" });
    }
    parts.dedup();
    if parts.is_empty() { both_ends(line, WHOLE_BYTES) } else { parts.join("; ") }
}

/// Whether `command` only looks, and its text.
fn tell(command: &Command) -> (bool, String) {
    let quoted = |word: &String| {
        if word.contains(|letter: char| letter.is_whitespace() || "|;&()<>".contains(letter)) {
            format!("\"{word}\"")
        } else {
            word.clone()
        }
    };
    let mut text = command.words.iter().map(quoted).collect::<Vec<_>>().join(" ");
    if let Some(input) = &command.heredoc {
        text = format!("{text} << {}", changing_lines(input));
    }
    let looks = only_looks(command);
    text = if looks { one_line(&text, LOOK_BYTES) } else { both_ends(&text, CHANGE_BYTES) };
    for output in &command.outputs {
        text = format!(
            "{text} {} {}",
            if command.appends { ">>" } else { ">" },
            one_line(output, LOOK_BYTES)
        );
    }
    (looks, text)
}

/// The lines of a script that name a file or write one, or all of it if it writes none.
fn changing_lines(script: &str) -> String {
    let has_any = |line: &str, signs: &[&str]| signs.iter().any(|sign| line.contains(sign));
    if !has_any(script, &["write", "Write", "dump("]) {
        return script.into();
    }
    let signs =
        ["open(", "Path(", "replace(", "sub(", "write", "Write", "dump(", "path =", "path="];
    script.lines().filter(|line| has_any(line, &signs)).collect::<Vec<_>>().join("\n")
}

fn program(command: &Command) -> &str {
    let mut words = command.words.iter().map(String::as_str);
    words.find(|word| !matches!(*word, "do" | "then" | "else" | "!")).map(file_name).unwrap_or(":")
}

fn is_filler(command: &Command) -> bool {
    // A file that is written out is told apart, with its lines.
    let is_told = command.heredoc.is_some()
        && matches!((program(command), command.outputs.len()), ("cat", 1) | ("apply_patch", 0));
    is_told || (command.outputs.is_empty() && FILLERS.contains(&program(command)))
}

fn only_looks(command: &Command) -> bool {
    let has_word = |any: &[&str], most| {
        command.words.iter().take(most).any(|word| any.contains(&word.as_str()))
    };
    let looks = match program(command) {
        "git" | "gh" => has_word(LOOKING_SUBCOMMANDS, 4),
        "sed" => !command.words.iter().any(|word| word.starts_with("-i")),
        "find" => !has_word(&["-delete", "-exec"], usize::MAX),
        other => LOOKERS.contains(&other),
    };
    looks && command.outputs.is_empty()
}

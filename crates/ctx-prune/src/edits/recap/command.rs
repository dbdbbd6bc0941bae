//! A long command line, in the room that a recap has for it.

use ctx_core::name::file_name;
use ctx_core::shell::{Command, split};

use super::quoting::{both_ends, one_line};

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
const READ_ONLY_PROGRAMS: &[&str] = &[
    "cat", "head", "tail", "nl", "ls", "find", "grep", "rg", "wc", "sort", "uniq", "cut", "tr",
    "jq", "awk", "sed", "which", "test", "[", "stat", "file", "diff", "ps", "for", "date",
];
const READ_ONLY_SUBCOMMANDS: &[&str] = &[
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

/// The commands of `line` that may change something, and as many of the others as there is room
/// for.
pub(super) fn shortened(line: &str) -> String {
    if line.len() <= WHOLE_BYTES {
        return both_ends(line, 2 * WHOLE_BYTES);
    }
    let commands = split(line);
    // A command that only filters the previous command's output is left out.
    let is_filter = |at: usize| at > 0 && commands[at - 1].is_piped && only_looks(&commands[at]);
    let told = (0..commands.len()).filter(|&at| !is_filter(at) && !is_filler(&commands[at]));
    let told: Vec<ShownCommand> = told.map(|at| tell(&commands[at])).collect();
    let changes = told.iter().filter(|command| !command.only_looks);
    let mut room_for_looks =
        WHOLE_BYTES.saturating_sub(changes.map(|command| command.text.len()).sum());
    let mut room_for_changes = ALL_CHANGES_BYTES;
    let mut parts: Vec<&str> = Vec::new();
    for ShownCommand { text, only_looks } in &told {
        let room = if *only_looks { &mut room_for_looks } else { &mut room_for_changes };
        let rest = room.checked_sub(text.len());
        *room = rest.unwrap_or(*room);
        parts.push(if rest.is_some() { text } else { "…" });
    }
    parts.dedup();
    if parts.is_empty() { both_ends(line, WHOLE_BYTES) } else { parts.join("; ") }
}

/// One command, as it is shown.
struct ShownCommand {
    text: String,
    only_looks: bool,
}

fn tell(command: &Command) -> ShownCommand {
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
    ShownCommand { text, only_looks: looks }
}

/// The lines of a script that name a file or write one, or all of it if it writes none.
fn changing_lines(script: &str) -> String {
    let has_any = |line: &str, signs: &[&str]| signs.iter().any(|sign| line.contains(sign));
    if !has_any(script, &["write", "Write", "dump("]) {
        return script.into();
    }
    let signs =
        ["open(", "Path(", "replace(", "sub(", "write", "Write", "dump(", "path =", "path="];
    let lines = script.lines().map(|line| if has_any(line, &signs) { line } else { "…" });
    let mut lines: Vec<&str> = lines.collect();
    lines.dedup();
    lines.join("\n")
}

fn program(command: &Command) -> &str {
    let mut words = command.words.iter().map(String::as_str);
    words.find(|word| !matches!(*word, "do" | "then" | "else" | "!")).map_or(":", file_name)
}

fn is_filler(command: &Command) -> bool {
    // The recap shows a written file or a patch separately, with its new lines.
    let is_told = command.heredoc.is_some()
        && matches!((program(command), command.outputs.len()), ("cat", 1) | ("apply_patch", 0));
    is_told || (command.outputs.is_empty() && FILLERS.contains(&program(command)))
}

fn only_looks(command: &Command) -> bool {
    let mut words = command.words.iter().map(String::as_str);
    let is_subcommand =
        |word: &&str| word.starts_with(char::is_alphabetic) && !word.contains(['/', '=']);
    let subcommand = |index| words.clone().filter(is_subcommand).nth(index).unwrap_or_default();
    let is_in_place = |word: &str| {
        word.starts_with("--in-place")
            || (word.starts_with('-') && !word.starts_with("--") && word.contains('i'))
    };
    let looks = match program(command) {
        "git" => READ_ONLY_SUBCOMMANDS.contains(&subcommand(1)),
        "gh" => READ_ONLY_SUBCOMMANDS.contains(&subcommand(2)),
        "sed" => !words.any(is_in_place),
        "find" => !words.any(|word| matches!(word, "-delete" | "-exec")),
        "if" | "while" => words.any(|word| matches!(word, "[" | "[[" | "test" | "read")),
        other => READ_ONLY_PROGRAMS.contains(&other),
    };
    looks && command.outputs.is_empty()
}

//! The files that a shell command line reads and changes.
//!
//! This module expands nothing. It takes a command for a whole read only in the plainest form,
//! because a whole read lets the earlier reads of that file be cut.

use ctx_core::name::file_name;
use ctx_core::shell::{Command, SEARCHERS, is_in_place, is_literal, is_prefix, split};

use super::facts::{Action, Use};
use super::path::resolve;
use super::script;

const VIEWERS: &[&str] =
    &["cat", "nl", "bat", "head", "tail", "sed", "awk", "less", "more", "type", "get-content"];
/// A command line that names more files than this is a bulk job, not work on those files.
const MAX_FILES: usize = 64;
const MAX_COMMANDS: usize = 256;

pub(super) fn action(line: &str, cwd: &str) -> Action {
    let commands = split(line);
    let is_cd = |command: &Command| command.words.first().is_some_and(|word| word == "cd");
    let alone = commands.iter().filter(|command| !is_cd(command)).count() == 1;
    let mut cwd = cwd.to_owned();
    let mut files = Vec::new();
    let mut is_lost = false;
    let mut is_reading = script::reads_files(line);
    let mut only_looks = true;
    let mut only_views = commands.len() <= MAX_COMMANDS;
    for command in commands.iter().take(MAX_COMMANDS) {
        let mut words = command.words.iter().skip_while(|word| is_prefix(word));
        let program = words.next().map(|word| file_name(word).to_lowercase()).unwrap_or_default();
        let arguments: Vec<&str> = words.map(String::as_str).collect();
        is_lost |= command.after_subshell || matches!(program.as_str(), "pushd" | "popd");
        if program == "cd" {
            cwd = resolve(&cwd, arguments.first().unwrap_or(&"~"));
            continue;
        }
        let used = match (program.as_str(), arguments.as_slice()) {
            ("tee" | "rm" | "mv", _) | ("git", ["rm" | "mv" | "restore" | "checkout", ..]) => {
                Use::Edit
            }
            ("sed" | "perl", _) if arguments.iter().any(|word| is_in_place(word)) => Use::Edit,
            _ if !command.outputs.is_empty() => Use::Mention,
            ("cat" | "nl", [_] | ["-n" | "-ba", _]) if alone && !is_lost => Use::ReadWhole,
            _ if VIEWERS.contains(&program.as_str()) => Use::ReadPart,
            _ => Use::Mention,
        };
        only_views &= used.is_read();
        only_looks &= command.outputs.is_empty() && is_search(&program, &arguments);
        is_reading |= SEARCHERS.contains(&program.as_str())
            && arguments.iter().skip(1).any(|word| is_file(word));
        is_reading |= command.outputs.is_empty() && shows_unnamed_files(&program, &arguments);
        // What `cat` is given is a file, also without an extension.
        let named =
            arguments.iter().filter(|word| is_file(word) || (program == "cat" && is_literal(word)));
        files.extend(named.take(MAX_FILES).map(|word| (used, resolve(&cwd, word))));
        if program == "cp"
            && let Some(copy) = arguments.last().filter(|word| is_file(word))
        {
            files.push((Use::Edit, resolve(&cwd, copy)));
        }
        let is_verbatim = program == "cat" && arguments.is_empty() && command.heredoc.is_some();
        let written =
            if is_verbatim && !command.appends && !is_lost { Use::WriteWhole } else { Use::Edit };
        files.extend(command.outputs.iter().map(|word| (written, resolve(&cwd, word))));
    }
    files.truncate(MAX_FILES);
    Action {
        shows_one_file: only_views && files.len() == 1 && !is_lost,
        files,
        is_reading,
        is_run: !only_views,
        only_looks: only_looks && commands.len() <= MAX_COMMANDS && !line.contains('`'),
        reports_failure: is_one_chain(line),
        guidance: script::names_guidance(line),
        ..Action::default()
    }
}

fn is_search(program: &str, arguments: &[&str]) -> bool {
    SEARCHERS.contains(&program)
        || matches!(program, "head" | "tail" | "wc" | "cat")
        || (program == "git" && arguments.first() == Some(&"grep"))
}

/// Whether the command prints files that a pattern, a variable or git picks.
fn shows_unnamed_files(program: &str, arguments: &[&str]) -> bool {
    match program {
        "git" => arguments.iter().take(3).any(|word| matches!(*word, "diff" | "show")),
        "xargs" | "find" => arguments.iter().any(|word| VIEWERS.contains(word)),
        "sed" | "awk" => {
            arguments.len() > 1 && arguments.last().is_some_and(|word| word.starts_with('$'))
        }
        _ => VIEWERS.contains(&program) && arguments.iter().any(|word| word.contains(['*', '$'])),
    }
}

/// Whether the line fails if any of its commands does. A pipe, a `;` or an `||` hides a failure,
/// and so may a command in quotes or brackets, which is why this does not go by the parsed
/// commands.
fn is_one_chain(line: &str) -> bool {
    let line = line.trim().replace("&&", " ").replace(">&", " ").replace("\\\n", " ");
    !line.contains(['|', ';', '&', '\n', '`', '(', '!'])
}

/// Whether `word` is the literal name of a file, and not an option, a number or a script.
fn is_file(word: &str) -> bool {
    let name = file_name(word);
    let has_extension = name.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(char::is_alphabetic) && extension.chars().all(char::is_alphanumeric)
    });
    is_literal(word) && (has_extension || name.ends_with("file"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn command_lines() {
        for (line, expected) in [
            ("cat a.rs", "ReadWhole /w/a.rs"),
            ("cd src && cat -n 'my file.rs' 2>/dev/null", "ReadWhole /w/src/my file.rs"),
            ("cat a.rs | grep fn", "ReadPart /w/a.rs"),
            ("cat a.rs b.rs", "ReadPart /w/a.rs, ReadPart /w/b.rs"),
            ("nl -ba a.rs | sed -n '1,20p' # see b.rs", "ReadPart /w/a.rs"),
            ("sed -i 's/a.b/c.d/' Makefile", "Edit /w/Makefile"),
            ("cat a.rs > b.rs", "Mention /w/a.rs, Edit /w/b.rs"),
            (
                "cat >a.py <<'E'\ncat b.rs\nE\nX=1 py a.py 2>&1",
                "WriteWhole /w/a.py, Mention /w/a.py",
            ),
            ("pushd b; cat > a.py <<E\nx\nE", "Edit /w/a.py"),
            ("(cd b && ls); cat > a.py <<E\nx\nE", "Edit /w/b/a.py"),
            ("cat >> a.py <<E\nx\nE", "Edit /w/a.py"),
            ("cat $FILE *.rs; echo \"unclosed", ""),
        ] {
            let found: Vec<_> = action(line, "/w")
                .files
                .iter()
                .map(|(used, path)| format!("{used:?} {path}"))
                .collect();
            assert_eq!(found.join(", "), expected, "{line}");
        }
    }
}

//! A patch that is given to `apply_patch` through a shell, by a command that does nothing else.
//!
//! A command that this module does not fully understand is not a patch, and is judged as a command.

use super::shell_word::{skip_blanks, word};

const PROGRAMS: [&str; 2] = ["apply_patch", "applypatch"];
const SHELLS: [&str; 3] = ["bash", "sh", "zsh"];
const SYSTEM_FOLDERS: [&str; 2] = ["/bin/", "/usr/bin/"];

#[derive(Debug, PartialEq, Eq)]
pub(super) struct ShellPatch {
    /// The folder that the command changes to first. It is empty if there is none.
    pub(super) folder: String,
    pub(super) patch: String,
}

impl ShellPatch {
    /// The patch that `command` applies, if that is all that it does.
    pub(super) fn parse(command: &str) -> Option<Self> {
        let script = script_in_shell(command.trim_start());
        let command = script.as_deref().unwrap_or(command).trim_start();
        let (folder, command) = after_cd(command).unwrap_or((String::new(), command));
        let patch = given_to_program(command).or_else(|| piped_to_program(command))?;
        let trimmed = patch.trim();
        let is_patch = trimmed.starts_with("*** Begin Patch") && trimmed.ends_with("*** End Patch");
        is_patch.then(|| Self { folder, patch: trimmed.into() })
    }

    /// A command that applies the patch as it is written. Codex applies this form itself, and a
    /// shell that ran it would expand nothing, so a restored value stays text either way.
    pub(super) fn command(&self) -> Option<String> {
        let mut delimiter = String::from("EOF");
        while self.patch.contains(&delimiter) {
            delimiter.push('_');
        }
        let apply = format!("apply_patch <<'{delimiter}'\n{}\n{delimiter}", self.patch);
        if self.folder.is_empty() {
            return Some(apply);
        }
        Some(format!("cd {} && {apply}", shlex::try_quote(&self.folder).ok()?))
    }
}

/// The script of `bash -lc SCRIPT`.
fn script_in_shell(command: &str) -> Option<String> {
    let (program, rest) = word(command)?;
    let (flag, rest) = word(rest)?;
    let (script, rest) = word(rest)?;
    let name = SYSTEM_FOLDERS.iter().find_map(|folder| program.strip_prefix(folder));
    let is_shell = SHELLS.contains(&name.unwrap_or(&program));
    (is_shell && matches!(&*flag, "-c" | "-lc") && rest.trim().is_empty()).then_some(script)
}

/// The folder of `cd FOLDER && REST`, and the rest.
fn after_cd(command: &str) -> Option<(String, &str)> {
    let (program, rest) = word(command)?;
    let (folder, rest) = word(rest)?;
    let rest = skip_blanks(rest).strip_prefix("&&")?;
    (program == "cd" && !folder.starts_with('-')).then(|| (folder, rest.trim_start()))
}

/// The text of `apply_patch <<EOF` or of `apply_patch TEXT`.
fn given_to_program(command: &str) -> Option<String> {
    let rest = after_program(command)?;
    if let Some((heredoc, rest)) = Heredoc::opened(rest) {
        return heredoc.body(rest);
    }
    let (text, rest) = word(rest)?;
    rest.trim().is_empty().then_some(text)
}

/// The text of `cat <<EOF | apply_patch`.
fn piped_to_program(command: &str) -> Option<String> {
    let (heredoc, rest) = Heredoc::opened(command.strip_prefix("cat")?)?;
    heredoc.body(after_program(skip_blanks(rest).strip_prefix('|')?)?)
}

fn after_program(command: &str) -> Option<&str> {
    let (program, rest) = word(command)?;
    PROGRAMS.contains(&&*program).then_some(rest)
}

struct Heredoc {
    delimiter: String,
    strips_tabs: bool,
}

impl Heredoc {
    /// The here-document that `text` opens, and what follows its delimiter.
    fn opened(text: &str) -> Option<(Self, &str)> {
        let rest = skip_blanks(text).strip_prefix("<<")?;
        let strips_tabs = rest.starts_with('-');
        let (delimiter, rest) = word(&rest[usize::from(strips_tabs)..])?;
        Some((Self { delimiter, strips_tabs }, rest))
    }

    /// The here-document's lines, if only blank lines follow them in `rest`. Codex expands nothing
    /// in the lines, even where the delimiter has no quotes.
    fn body(&self, rest: &str) -> Option<String> {
        let indent: &[char] = if self.strips_tabs { &['\t'] } else { &[] };
        let lines = skip_blanks(rest).strip_prefix('\n')?.split('\n');
        let mut lines = lines.map(|line| line.trim_start_matches(indent));
        let body: Vec<&str> = lines.by_ref().take_while(|line| *line != self.delimiter).collect();
        lines.all(|line| line.trim().is_empty()).then(|| body.join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATCH: &str = "*** Begin Patch\n*** Add File: a\n+b\n*** End Patch";

    fn parse(command: &str) -> Option<ShellPatch> {
        ShellPatch::parse(&command.replace("PATCH", PATCH))
    }

    #[test]
    fn each_way_to_give_a_patch_is_read() {
        for (command, folder) in [
            ("apply_patch <<'EOF'\nPATCH\nEOF", ""),
            ("\napplypatch<<EOF\nPATCH\nEOF\n", ""),
            ("apply_patch <<- \"END OF\" \nPATCH\n\tEND OF", ""),
            ("apply_patch <<\\E\nPATCH", ""),
            ("cd api && apply_patch <<'EOF'\nPATCH\nEOF", "api"),
            ("cd 'my api'&&\n  apply_patch \"PATCH\"", "my api"),
            ("apply_patch \\\n 'PATCH\n'", ""),
            (r"apply_patch $'*** Begin Patch\n*** Add File: a\n+b\n*** End Patch'", ""),
            ("cat <<'EOF' | apply_patch\nPATCH\nEOF", ""),
            ("bash -lc \"cd api && apply_patch <<'EOF'\nPATCH\nEOF\"", "api"),
            ("/bin/sh -c 'apply_patch <<'\"'\"'EOF'\\''\nPATCH\nEOF\n'", ""),
        ] {
            let expected = ShellPatch { folder: folder.into(), patch: PATCH.into() };
            assert_eq!(parse(command), Some(expected), "{command}");
        }
    }

    #[test]
    fn a_command_that_does_more_is_no_patch() {
        for command in [
            "apply_patch <<'EOF'\nPATCH\nEOF\ncat a",
            "apply_patch <<'EOF' && cat a\nPATCH\nEOF",
            "apply_patch <<'EOF' | tee log\nPATCH\nEOF",
            "apply_patch <<'EOF' > log\nPATCH\nEOF",
            "apply_patch <<'+b'\nPATCH\n+b",
            "apply_patch 'PATCH'; ls",
            "apply_patch\n'PATCH'",
            "apply_patch \"*** Begin Patch\n+$(cat a)\n*** End Patch\"",
            "ls; apply_patch <<'EOF'\nPATCH\nEOF",
            "cd api; apply_patch <<'EOF'\nPATCH\nEOF",
            "cd $(mktemp -d) && apply_patch <<'EOF'\nPATCH\nEOF",
            "cd - && apply_patch <<'EOF'\nPATCH\nEOF",
            "./apply_patch <<'EOF'\nPATCH\nEOF",
            "PATH=. apply_patch <<'EOF'\nPATCH\nEOF",
            "./bash -c 'apply_patch \"PATCH\"'",
            "bash -c 'apply_patch \"PATCH\"' && ls",
            "apply_patch <<'EOF'\nnot a patch\nEOF",
        ] {
            assert_eq!(parse(command), None, "{command}");
        }
    }

    #[test]
    fn no_text_in_a_patch_can_end_its_command() {
        let patch = PATCH.replace("+b", "+$(id) `id` \\ '\nEOF\nEOF_");
        let written = ShellPatch { folder: "it's here".into(), patch };
        assert_eq!(ShellPatch::parse(&written.command().unwrap()), Some(written));
    }
}

//! A shell command line as a list of commands. Nothing is expanded.

use std::iter::Peekable;
use std::str::Chars;

/// The programs that print the lines which match a pattern.
pub const SEARCHERS: &[&str] = &["grep", "egrep", "fgrep", "rg", "ag"];

/// One program with its arguments.
#[derive(Debug, Default)]
pub struct Command {
    /// The words, without their quotes.
    pub words: Vec<String>,
    /// The targets of `>` and `>>`.
    pub outputs: Vec<String>,
    /// One of the outputs is appended to.
    pub appends: bool,
    /// The command follows a closing bracket, so the folder that it runs in may not be the one that
    /// was tracked.
    pub after_subshell: bool,
    /// The lines that the command is given with `<<`.
    pub heredoc: Option<String>,
    /// The command's output is piped to the next command.
    pub is_piped: bool,
}

/// Splits a line into commands at `;`, `|`, `&`, brackets and newlines, honouring quotes.
pub fn split(line: &str) -> Vec<Command> {
    let mut chars = line.chars().peekable();
    let mut commands = Vec::new();
    let mut current = Command::default();
    let mut heredoc = None;
    while let Some(&c) = chars.peek() {
        if !ends_word(c) {
            let word = word(&mut chars);
            if word.starts_with('#') {
                while chars.next_if(|&c| c != '\n').is_some() {}
            } else if !(matches!(word.as_str(), "" | "1" | "2") && chars.peek() == Some(&'>')) {
                current.words.push(word);
            }
            continue;
        }
        chars.next();
        match c {
            '>' => {
                current.appends |= chars.next_if_eq(&'>').is_some();
                let to_descriptor = chars.next_if_eq(&'&').is_some();
                let target = word(&mut chars);
                if !to_descriptor && !target.starts_with("/dev/") {
                    current.outputs.push(target);
                }
            }
            '<' if chars.next_if_eq(&'<').is_some() && chars.next_if_eq(&'<').is_none() => {
                chars.next_if_eq(&'-');
                current.heredoc = Some(String::new());
                heredoc = Some((commands.len(), word(&mut chars)));
            }
            ';' | '|' | '&' | '(' | ')' | '\n' => {
                current.is_piped = c == '|' && chars.next_if_eq(&'|').is_none();
                let after_subshell =
                    c == ')' || (current.after_subshell && current.words.is_empty());
                commands.push(std::mem::replace(
                    &mut current,
                    Command { after_subshell, ..Command::default() },
                ));
                if let Some((reader, end)) = heredoc.take_if(|_| c == '\n') {
                    commands[reader].heredoc = Some(heredoc_lines(&mut chars, &end));
                }
            }
            _ => {}
        }
    }
    commands.push(current);
    commands.retain(|command| !command.words.is_empty());
    commands
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || ";|&()<>".contains(c)
}

fn word(chars: &mut Peekable<Chars>) -> String {
    while chars.next_if_eq(&' ').is_some() {}
    let mut word = String::new();
    let mut quote = None;
    while let Some(c) = chars.next_if(|&c| quote.is_some() || !ends_word(c)) {
        match (c, quote) {
            ('\'' | '"', None) => quote = Some(c),
            (_, Some(open)) if c == open => quote = None,
            ('\\', None | Some('"')) => word.extend(chars.next().filter(|&c| c != '\n')),
            _ => word.push(c),
        }
    }
    word
}

fn heredoc_lines(chars: &mut Peekable<Chars>, end: &str) -> String {
    let mut lines = String::new();
    while chars.peek().is_some() {
        let line: String = chars.by_ref().take_while(|&c| c != '\n').collect();
        if line.trim() == end {
            break;
        }
        lines.extend([&line, "\n"]);
    }
    lines
}

/// Whether `word` comes before the program's own name.
pub fn is_prefix(word: &str) -> bool {
    word.contains('=') || matches!(word, "sudo" | "time" | "env" | "do" | "then" | "else" | "{")
}

/// Whether `word` is the option that has `sed` or `perl` edit a file in place.
pub fn is_in_place(word: &str) -> bool {
    word.starts_with("-i") || word.starts_with("-pi") || word.starts_with("--in-place")
}

/// Whether `word` is no option, and has nothing that a shell would expand.
pub fn is_literal(word: &str) -> bool {
    !word.starts_with('-') && word.chars().all(|c| c.is_alphanumeric() || "._-/~@+ :".contains(c))
}

//! A shell command line as a list of commands. Nothing is expanded.

use std::iter::Peekable;
use std::str::Chars;

/// One program with its arguments.
#[derive(Default)]
pub(crate) struct Command {
    pub(crate) words: Vec<String>,
    /// The targets of `>` and `>>`.
    pub(crate) outputs: Vec<String>,
    pub(crate) appends: bool,
    /// The command follows a closing bracket, so the folder that it runs in may not be the one that
    /// was tracked.
    pub(crate) after_subshell: bool,
    /// The lines that the command is given with `<<`.
    pub(crate) heredoc: Option<String>,
    /// The command's output is piped to the next command.
    pub(crate) is_piped: bool,
}

/// Splits a line into commands at `;`, `|`, `&`, brackets and newlines, honouring quotes.
pub(crate) fn split(line: &str) -> Vec<Command> {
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

//! The parts of a command line that print, with the variables that carry a value from one to the
//! next.

use std::collections::BTreeMap;

use ctx_core::name::file_name;
use ctx_core::shell::{Command, is_prefix, split};

use super::programs::{ECHOES, FILTERS, SHELLS, SILENT, WRAPPERS};
use super::stage::{self, Input, Stage, extend};
use crate::{PrintRequest, Printer};

/// How many shells deep a command is followed.
const DEEPEST: u8 = 3;
const MOST_COMMANDS: usize = 256;
const MOST_WORDS: usize = 256;

pub(super) fn read(line: &str, depth: u8) -> PrintRequest {
    let mut reader = Reader { depth, ..Reader::default() };
    reader.asked.text = line.into();
    let mut commands = split(line);
    commands.truncate(if depth <= DEEPEST { MOST_COMMANDS } else { 0 });
    for pipeline in commands.split_inclusive(|command| !command.is_piped) {
        reader.read_pipeline(pipeline);
    }
    reader.asked
}

/// As [`read`], for one command that no shell has split.
pub(super) fn read_words(words: &[String]) -> PrintRequest {
    let mut reader = Reader::default();
    reader.asked.text = words.join(" ");
    reader.read_pipeline(&[Command { words: words.into(), ..Command::default() }]);
    reader.asked
}

#[derive(Default)]
struct Reader {
    asked: PrintRequest,
    depth: u8,
    /// What went into each variable and file that the line has filled so far.
    filled: BTreeMap<String, Printer>,
    /// The variable that the next pipeline's output goes into, after `NAME=$(`.
    capturing: Option<String>,
    /// The words of the latest `test` or `[`. A loop over settings picks one by comparing names.
    compared: Vec<String>,
}

impl Reader {
    fn read_pipeline(&mut self, pipeline: &[Command]) {
        let Some(last) = pipeline.last() else { return };
        let target = self.capturing.take().or(last.outputs.first().cloned());
        let mut printers = Vec::new();
        for command in pipeline {
            self.note_assignments(command);
            printers = self.after(command, printers, command.is_piped || target.is_some());
        }
        // `2>` redirects only the errors, but is parsed like `>`. So a file with "err" in its name
        // is assumed not to take the output.
        let is_hidden = target.is_some() && last.outputs.iter().all(|file| !file.contains("err"));
        if let Some(target) = target {
            self.fill(target, printers.clone());
        }
        if !is_hidden {
            self.asked.printers.extend(printers);
        }
    }

    fn fill(&mut self, name: String, printers: Vec<Printer>) {
        let mut whole = joined(printers);
        // A variable that is doubled on each line would otherwise fill the memory.
        for words in [&mut whole.selectors, &mut whole.mentions, &mut whole.files] {
            words.truncate(MOST_WORDS);
        }
        self.filled.insert(name, whole);
    }

    fn note_assignments(&mut self, command: &Command) {
        if let [keyword, name, _, items @ ..] = &command.words[..]
            && keyword == "for"
        {
            self.fill(
                name.clone(),
                vec![Printer { selectors: items.into(), ..Printer::default() }],
            );
        }
        let is_assignment = |word: &&String| is_prefix(word) || SILENT.contains(&word.as_str());
        for word in command.words.iter().take_while(is_assignment) {
            match word.split_once('=') {
                Some((name, "$")) => self.capturing = Some(name.into()),
                Some((name, value)) => {
                    let printers = self.expansions(value);
                    self.fill(name.into(), printers);
                }
                None => {}
            }
        }
    }

    /// What comes out of `command` when `input` goes into it. `is_used` says that something else
    /// in the line takes its output.
    fn after(&mut self, command: &Command, input: Vec<Printer>, is_used: bool) -> Vec<Printer> {
        let words = program_and_arguments(command);
        let program = file_name(words.first().unwrap_or(&"")).to_lowercase();
        let program = program.as_str();
        // In `export $(…)`, what the brackets print is an argument.
        if words.last() == Some(&"$") && !ECHOES.contains(&program) && !FILTERS.contains(&program) {
            self.capturing = Some(String::new());
        }
        match program {
            "read" => words.iter().for_each(|&name| self.fill(name.into(), input.clone())),
            "[" | "[[" | "test" => {
                let plain = words.iter().filter(|word| !word.contains('$'));
                self.compared = plain.map(ToString::to_string).collect();
            }
            _ => {}
        }
        if program == "for" || SILENT.contains(&program) {
            return Vec::new();
        }
        if let Some(printers) = self.of_shell_command(&words, command) {
            return if printers.is_empty() { input } else { printers };
        }
        let stage = stage::of(&words, command.heredoc.as_deref(), is_used);
        let mut input = joined(input);
        if FILTERS.contains(&program) {
            for given in words.iter().copied().chain(command.heredoc.as_deref()) {
                extend(&mut input, joined(self.expansions(given)));
            }
        }
        vec![self.of_stage(stage, input)]
    }

    fn of_stage(&mut self, stage: Stage, mut input: Printer) -> Printer {
        self.asked.labels.extend(["\n", &stage.labels]);
        let mut printer = stage.printer;
        let files = printer.files.iter().map(String::as_str);
        let variables = printer.selectors.iter().flat_map(|word| variables_in(word));
        let sources = files.chain(variables).filter_map(|name| self.filled.get(name).cloned());
        let sources = joined(sources.collect());
        extend(&mut printer, sources);
        if stage.input == Input::Field {
            input.mentions.append(&mut input.selectors);
        }
        if stage.input != Input::Nothing {
            extend(&mut printer, input);
        }
        printer
    }

    /// What `echo`, `printenv` or another shell prints, if `words` run one of those.
    fn of_shell_command(&mut self, words: &[&str], command: &Command) -> Option<Vec<Printer>> {
        let program = file_name(words[0]).to_lowercase();
        let arguments = &words[1..];
        let program = program.as_str();
        if SHELLS.contains(&program) {
            let script = arguments.iter().copied().rfind(|word| word.contains([' ', '$']));
            return Some(self.of_line(script.or(command.heredoc.as_deref())?));
        }
        if program == "printenv" {
            let printers =
                arguments.iter().filter_map(|word| self.of_variable(word.trim_start_matches('$')));
            return Some(printers.collect());
        }
        // PowerShell prints a variable that stands alone.
        let arguments = if program.starts_with("$env:") { words } else { arguments };
        if !ECHOES.contains(&program) && !program.starts_with("$env:") {
            return None;
        }
        self.asked.labels.extend(["\n", &arguments.join(" ")]);
        let printers: Vec<_> = arguments.iter().flat_map(|word| self.expansions(word)).collect();
        // One `echo` prints all its variables on one line, so they count as one printer.
        Some(if printers.is_empty() { printers } else { vec![joined(printers)] })
    }

    fn of_line(&mut self, line: &str) -> Vec<Printer> {
        let inner = read(line, self.depth + 1);
        self.asked.labels.push_str(&inner.labels);
        inner.printers
    }

    /// What a shell fills in for the variables and commands in `word`.
    fn expansions(&mut self, word: &str) -> Vec<Printer> {
        let substituted = word.split_once("$(").or(word.split_once('`'));
        let (plain, inner) = substituted.unwrap_or((word, ""));
        let mut printers: Vec<_> =
            variables_in(plain).filter_map(|name| self.of_variable(name)).collect();
        if let Some((inner, _)) = inner.rsplit_once([')', '`']) {
            printers.extend(self.of_line(inner));
        }
        printers
    }

    fn of_variable(&self, name: &str) -> Option<Printer> {
        let mut printer = self.filled.get(name).cloned().unwrap_or_default();
        if self.filled.contains_key(name) {
            printer.mentions.extend(self.compared.iter().cloned());
        }
        printer.selectors.push(name.into());
        (!name.starts_with('-')).then_some(printer)
    }
}

/// The words of `command` from the program that prints, which may follow a wrapper such as
/// `docker exec`.
fn program_and_arguments(command: &Command) -> Vec<&str> {
    let is_keyword = |word: &str| matches!(word, "if" | "elif" | "while" | "!" | "command");
    let words = command.words.iter().map(String::as_str);
    let mut words: Vec<&str> =
        words.skip_while(|word| is_prefix(word) || is_keyword(word)).collect();
    // A leading option belongs to a `sudo` or an `env` that was skipped above.
    let is_wrapper = |word: &&str| WRAPPERS.contains(word) || words[0].starts_with('-');
    let is_printer = |word: &&str| {
        let name = file_name(word);
        matches!(name, "printenv" | "cat" | "grep")
            || ECHOES.contains(&name)
            || SHELLS.contains(&name)
    };
    if let Some(wrapper) = words.iter().position(is_wrapper)
        && (wrapper == 0 || !is_printer(&words[0]))
        && let Some(at) = words[wrapper + 1..].iter().position(is_printer)
    {
        words.drain(..=wrapper + at);
    }
    words
}

fn joined(printers: Vec<Printer>) -> Printer {
    let mut whole = Printer::default();
    for printer in printers {
        extend(&mut whole, printer);
    }
    whole
}

/// The variables whose values `word` holds whole. `${#NAME}` is a length, and `${NAME:0:4}` a part.
fn variables_in(word: &str) -> impl Iterator<Item = &str> {
    word.split('$').skip(1).filter_map(|rest| {
        let is_braced = rest.starts_with('{');
        let rest = rest.trim_start_matches(['{', '!']).trim_start_matches("env:");
        let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
        let (name, after) = rest.split_at(end);
        let is_part =
            is_braced && matches!(after.as_bytes(), [b':', b'0'..=b'9' | b' ' | b':', ..]);
        (!name.is_empty() && !is_part).then_some(name)
    })
}

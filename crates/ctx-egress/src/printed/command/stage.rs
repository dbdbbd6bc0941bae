//! Which arguments of one program pick what it prints.

use ctx_core::name::{file_name, has, words};
use ctx_core::shell::{SEARCHERS, is_in_place, is_literal};

use super::programs::{
    BUILD_TOOLS, FIELD_OPTIONS, FILTERS, GETTERS, INTERPRETERS, LISTERS, PICKERS, PLAIN_FIELDS,
    PRINT_CALLS, QUERIERS, TEST_RUNNERS, VALUE_FIELDS,
};
use crate::Printer;

/// The longest prefix of a secret that reveals only its kind, as `sk-proj-` does.
const LONGEST_PREFIX: usize = 12;

/// What a program prints of its input.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Input {
    #[default]
    Nothing,
    /// One field of the input. The words that selected the input may not describe that field.
    Field,
    /// All or some of the input. The words that selected the input still describe the output.
    Part,
}

/// One program of a pipeline.
#[derive(Default)]
pub(super) struct Stage {
    pub(super) printer: Printer,
    pub(super) input: Input,
    /// The text that the program may print around a value.
    pub(super) labels: String,
}

pub(super) fn extend(printer: &mut Printer, more: Printer) {
    printer.selectors.extend(more.selectors);
    printer.mentions.extend(more.mentions);
    printer.files.extend(more.files);
    printer.is_search |= more.is_search;
}

/// The stage that runs `words`, which start with the program.
pub(super) fn of(words: &[&str], heredoc: Option<&str>, is_piped: bool) -> Stage {
    let program = file_name(words[0]).to_lowercase();
    let program = program.as_str();
    let arguments = &words[1..];
    let reads_settings = || arguments.iter().any(|word| matches!(*word, "config" | "credential"));
    let passing = |printer, labels| Stage { printer, input: Input::Part, labels };
    if let ("git", ["grep", arguments @ ..]) = (program, arguments) {
        of_search(program, arguments, is_piped)
    } else if LISTERS.contains(&program)
        || (program == "git" && !reads_settings())
        || (program == "sed" && arguments.iter().any(|word| is_in_place(word)))
        || keeps_only_a_prefix(program, arguments)
        || runs_tests(words)
    {
        Stage::default()
    } else if FILTERS.contains(&program) {
        let files = arguments.iter().filter(|word| is_literal(word)).map(ToString::to_string);
        passing(Printer { files: files.collect(), ..Printer::default() }, String::new())
    } else if SEARCHERS.contains(&program) {
        of_search(program, arguments, is_piped)
    } else if PICKERS.contains(&program) {
        passing(Printer { is_search: true, ..pattern_and_files(arguments) }, arguments.join(" "))
    } else if QUERIERS.contains(&program) {
        of_query(arguments)
    } else if let Some((script, prints_result)) = script_in(words, heredoc) {
        let mut printer = of_script(script);
        if prints_result {
            printer.selectors.push(script.into());
        }
        passing(printer, script.into())
    } else {
        Stage { printer: of_other(words), ..Stage::default() }
    }
}

/// Whether `words` start a test runner, also through a launcher, as in `python -m pytest`.
fn runs_tests(words: &[&str]) -> bool {
    let program = file_name(words[0]);
    let is_launcher = program.starts_with("python")
        || matches!(program, "npx" | "uv" | "poetry" | "bundle")
        || BUILD_TOOLS.contains(&program);
    let mut launched = words.iter().take(if is_launcher { 3 } else { 1 });
    let task = words[1..].iter().find(|&&word| word != "run");
    launched.any(|word| TEST_RUNNERS.contains(&file_name(word)))
        || (BUILD_TOOLS.contains(&program) && task.is_some_and(|task| task.starts_with("test")))
}

/// Whether the command is `cut -c1-8`, `head -c 8` or the like.
fn keeps_only_a_prefix(program: &str, arguments: &[&str]) -> bool {
    let options = arguments.concat();
    let length = options
        .strip_prefix("-c")
        .map(|range| range.trim_start_matches("1-").trim_start_matches('-'));
    let length = length.and_then(|length| length.parse::<usize>().ok());
    matches!(program, "cut" | "head") && length.is_some_and(|length| length <= LONGEST_PREFIX)
}

fn of_query(arguments: &[&str]) -> Stage {
    let printer = pattern_and_files(arguments);
    let path = printer.selectors.last().map_or("", String::as_str);
    if is_plain_field(path) {
        return Stage::default();
    }
    let is_value = words(path).last().is_none_or(|last| VALUE_FIELDS.contains(&last.as_str()));
    let input = if is_value { Input::Part } else { Input::Field };
    Stage { printer, input, labels: arguments.join(" ") }
}

/// Sorts the arguments of a program such as `grep` into its patterns and its files.
fn pattern_and_files(arguments: &[&str]) -> Printer {
    let mut printer = Printer::default();
    for (at, &word) in arguments.iter().enumerate() {
        let is_setting = word.starts_with('-') || matches!(word, "e" | "eval");
        if is_setting || !word.contains(char::is_alphabetic) {
            continue;
        }
        let follows_option = arguments[at.saturating_sub(2)..at].contains(&"--arg")
            || arguments[..at].last().is_some_and(|option| matches!(*option, "-e" | "-v"));
        if printer.selectors.is_empty() || follows_option || !is_literal(word) {
            printer.selectors.push(word.into());
        } else {
            printer.files.push(word.into());
        }
    }
    printer
}

fn of_search(program: &str, arguments: &[&str], is_piped: bool) -> Stage {
    let has_option = |letters: &[char], long: &[&str]| {
        arguments.iter().any(|word| match word.strip_prefix("--") {
            Some(name) => long.iter().any(|start| name.starts_with(start)),
            None => word.starts_with('-') && word.contains(letters),
        })
    };
    if has_option(&['c', 'l', 'L', 'q'], &["count", "files", "quiet"]) {
        return Stage::default();
    }
    let mut printer = Printer { is_search: true, ..pattern_and_files(arguments) };
    let is_folder = |path: &String| !file_name(path).contains('.');
    let is_recursive = match program {
        "git" => true,
        "rg" | "ag" => printer.files.iter().any(is_folder),
        _ => has_option(&['r', 'R'], &["recursive"]),
    };
    // The pattern does not count as picking a bare value if whole lines are printed, which still
    // show the name, or if a folder is searched, where the word has many unrelated uses.
    let prints_lines = !is_piped && !has_option(&['o'], &["only-matching", "replace"]);
    if has_option(&['v'], &["invert-match"]) {
        printer.selectors.clear();
    } else if prints_lines || is_recursive {
        printer.mentions = std::mem::take(&mut printer.selectors);
    }
    Stage { printer, input: Input::Part, labels: String::new() }
}

/// The script that `words` give to an interpreter, and whether that prints the script's result.
fn script_in<'a>(words: &[&'a str], heredoc: Option<&'a str>) -> Option<(&'a str, bool)> {
    let is_interpreter = |word: &&str| {
        INTERPRETERS
            .contains(&file_name(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
    };
    let arguments = &words[words.iter().position(is_interpreter)? + 1..];
    let is_option = |word: &str| {
        let is_short =
            word.len() <= 5 && word.starts_with('-') && word.ends_with(['c', 'e', 'E', 'p', 'r']);
        is_short || matches!(word, "--eval" | "--print" | "eval" | "runner")
    };
    // Of several candidates the longest is the script. A module's name after `-r` is shorter.
    let is_given = |pair: &&[&str]| is_option(pair[0]) && !pair[1].starts_with('-');
    match arguments.windows(2).filter(is_given).max_by_key(|pair| pair[1].len()) {
        Some(pair) => Some((pair[1], matches!(pair[0], "-p" | "-pe" | "--print"))),
        None => Some((heredoc?, false)),
    }
}

/// What `script` prints, judged by the names in the statements that print, and in those that assign
/// a printed variable.
pub(super) fn of_script(script: &str) -> Printer {
    let statements: Vec<&str> = script.split([';', '\n']).collect();
    let prints = |statement: &&str| PRINT_CALLS.iter().any(|call| statement.contains(call));
    let printing: Vec<&str> = statements.iter().copied().filter(prints).collect();
    let printed_names: std::collections::BTreeSet<&str> = printing
        .iter()
        .flat_map(|statement| statement.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .collect();
    let sets_printed = |statement: &&str| {
        let target =
            statement.split_once('=').and_then(|(target, _)| target.split_whitespace().last());
        target.is_some_and(|target| printed_names.contains(target.trim_start_matches('$')))
    };
    let setting = statements.iter().copied().filter(sets_printed);
    let mut printer = Printer::default();
    for statement in printing.iter().copied().chain(setting) {
        add_names(statement, &mut printer);
    }
    printer
}

/// Adds the names in `statement` to `printer`. A key, a member or a name in capitals selects a
/// value. A function or a local variable only counts as a mention.
fn add_names(statement: &str, printer: &mut Printer) {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
    for (at, piece) in statement.split(['"', '\'']).enumerate() {
        let is_string = at % 2 == 1 && !piece.contains(['{', '(']);
        if is_string {
            // A key has no blank in it, and a message does.
            if !piece.contains(' ') {
                printer.selectors.push(piece.into());
            }
            continue;
        }
        for name in piece.split_inclusive(|c| !is_in_name(c)) {
            let is_picked = name.contains('.') || !name.contains(char::is_lowercase);
            if is_picked && !name.ends_with('(') {
                printer.selectors.push(name.into());
            } else {
                printer.mentions.push(name.into());
            }
        }
    }
}

/// What any other program prints, such as the client of a cloud or of a store of secrets.
fn of_other(command: &[&str]) -> Printer {
    let mut printer = Printer::default();
    let is_getter =
        command.iter().take(5).any(|word| !word.contains('/') && has(&words(word), GETTERS));
    for (at, &word) in command.iter().enumerate() {
        if let Some(field) = field_in(word, command[..at].last().copied()) {
            if is_plain_field(field) {
                return Printer::default();
            }
            printer.selectors.push(field.into());
        } else if let Some((columns, rest)) = select_in(word) {
            printer.selectors.push(columns);
            printer.mentions.push(rest);
        } else if word.contains([' ', '\n', '$']) || (word.contains('=') && !word.starts_with('-'))
        {
            // A message, a header or a variable is input to the program, and selects nothing.
        } else if let Some((_, value)) = word.split_once('=').filter(|_| is_getter) {
            printer.selectors.push(value.into());
        } else if is_getter && at > 0 && !names_a_store(word) {
            printer.selectors.push(word.into());
        } else {
            printer.mentions.push(word.into());
        }
    }
    let lists_names =
        command.iter().any(|word| matches!(*word, "list" | "ls" | "-list" | "--list"))
            || command.windows(2).any(|pair| pair == ["-o", "name"]);
    let has_field = command.iter().any(|word| word.starts_with("--query"));
    if lists_names && !has_field { Printer::default() } else { printer }
}

/// Whether `word` only says where to look, as in `kubectl get secret` and `vault read secret/db`.
fn names_a_store(word: &str) -> bool {
    let is_store = |name: &str| matches!(name, "secret" | "secrets");
    word.starts_with('-')
        || is_store(word)
        || word.split_once('/').is_some_and(|(store, _)| is_store(store))
}

/// The field that `word` picks, if it does. `before` is the previous word.
fn field_in<'a>(word: &'a str, before: Option<&str>) -> Option<&'a str> {
    let is_option = |option: &str| {
        let name = option.trim_start_matches("-o=").trim_start_matches("-o");
        FIELD_OPTIONS.contains(&name.trim_start_matches("--output=").trim_start_matches('-'))
    };
    if before.is_some_and(|option| option.starts_with('-') && is_option(option)) {
        return Some(word);
    }
    let mut splits = word.match_indices('=').map(|(at, _)| (&word[..at], &word[at + 1..]));
    splits.find(|(option, _)| is_option(option)).map(|(_, field)| field)
}

/// Whether a path of keys leads to one field, which is no secret.
fn is_plain_field(path: &str) -> bool {
    !path.contains([',', '+'])
        && words(path).last().is_some_and(|last| PLAIN_FIELDS.contains(&last.as_str()))
}

/// The columns of a query in SQL, and the rest of it.
fn select_in(word: &str) -> Option<(String, String)> {
    word.get(..7).filter(|start| start.eq_ignore_ascii_case("select "))?;
    let (columns, rest) = word.split_at(word.to_ascii_lowercase().find(" from ")?);
    Some((columns.into(), rest.into()))
}

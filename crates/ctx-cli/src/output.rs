//! How every command talks: results to standard output, notes and errors to standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::Range;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();

/// The result of a command that ran. It decides the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Yes,
    No,
    /// Part of the command could not run, and the error has been printed.
    Incomplete,
}

impl From<bool> for Outcome {
    fn from(yes: bool) -> Self {
        if yes { Self::Yes } else { Self::No }
    }
}

/// What `--json` prints.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Versioned<T> {
    /// Raised when a field is removed or changes its meaning.
    schema_version: u32,
    #[serde(flatten)]
    report: T,
}

pub(crate) fn json(report: &impl Serialize) -> Result<()> {
    exact(to_json(report)?.as_bytes())
}

/// As [`json`], on one line.
pub(crate) fn json_line(report: &impl Serialize) -> Result<()> {
    exact(to_json_line(report)?.as_bytes())
}

pub(crate) fn to_json_line(report: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(&Versioned { schema_version: 1, report })? + "\n")
}

pub(crate) fn to_json(report: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(&Versioned { schema_version: 1, report })? + "\n")
}

/// Prints bytes as they are.
pub(crate) fn exact(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    unless_closed(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

/// Prints text whose colours are dropped where they are not wanted.
pub(crate) fn styled(text: &str) -> Result<()> {
    unless_closed(anstream::stdout().write_all(text.as_bytes()))
}

/// Ignores a closed pipe. A reader that stops early, as `head` does, must not turn a failed check
/// into exit status 0.
fn unless_closed(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => Ok(other?),
    }
}

/// Lines of aligned cells under a dim heading. The columns in `numbers` are set to the right.
pub(crate) fn table(head: &[&str], rows: &[Vec<String>], numbers: Range<usize>) -> String {
    let rows = rows.iter().map(|row| (Style::new(), row.iter().map(plain).collect()));
    aligned(
        &[(DIM, head.iter().map(plain).collect())].into_iter().chain(rows).collect::<Vec<_>>(),
        numbers,
    )
}

/// As [`table`], for rows of plain text with a style each. A column with nothing in it is left out.
pub(crate) fn aligned(rows: &[(Style, Vec<String>)], numbers: Range<usize>) -> String {
    let width = |column: usize| rows.iter().map(|(_, row)| row[column].chars().count()).max();
    let widths = (0..rows[0].1.len()).filter_map(|column| Some((column, width(column)?)));
    let widths: Vec<_> = widths.filter(|&(_, width)| width > 0).collect();
    let line = |(style, row): &(Style, Vec<String>)| {
        let cell = |&(column, width): &(usize, usize)| match &row[column] {
            cell if numbers.contains(&column) => format!("{cell:>width$}"),
            cell => format!("{cell:width$}"),
        };
        format!(
            "{style}{}{style:#}\n",
            widths.iter().map(cell).collect::<Vec<_>>().join("  ").trim_end()
        )
    };
    rows.iter().map(line).collect()
}

pub(crate) fn note(text: impl Display) {
    print_labelled(BOLD, "note", text);
}

pub(crate) fn error(text: impl Display) {
    print_labelled(BAD.bold(), "error", text);
}

fn print_labelled(style: Style, label: &str, text: impl Display) {
    aside(&format!("{style}{label}:{style:#} {}", plain_lines(&text.to_string())));
}

/// Prints to standard error. A failure is ignored, since there is nowhere left to report it.
pub(crate) fn aside(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// As [`plain`], for each line.
pub(crate) fn plain_lines(text: &str) -> String {
    text.lines().map(|line| plain(line) + "\n").collect()
}

/// Text from a user's file, made unable to move the cursor or start a line.
pub(crate) fn plain(text: impl Display) -> String {
    text.to_string().replace('\t', " ").replace(char::is_control, "\u{fffd}")
}

pub(crate) fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe)
}

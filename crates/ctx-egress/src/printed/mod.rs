//! Finds the secrets that a command prints without their names, as `printenv API_KEY` does.
//!
//! The command says how likely a line of its output is to be a secret, and the less it says, the
//! more the line's own look has to.

mod command;
mod encoder;
mod naming;
mod notebook;
mod noting;
mod report;
mod tasks;
mod value;

pub use self::encoder::Encoder;
pub use self::naming::Printer;
use self::naming::{Naming, Odds};
pub use self::notebook::{secrets_in_notebook, shows_notebook};
pub use self::tasks::BackgroundTasks;
use crate::Kind;
use crate::scan::whole_words;

/// Longer output is a listing, of which only the lines that look random can be secrets.
const MOST_WEAK_LINES: usize = 8;
/// Of longer output than this, only the ends can be what a request for a value printed.
const MOST_LINES: usize = 200;
/// How the lines begin that hosts add to a command's output.
const HOST_NOTES: [&str; 6] = [
    "Wall time",
    "Exit code",
    "Command exited with code",
    "Shell cwd was reset",
    "Original token",
    "[exited with code",
];

/// What a call asks to have printed.
#[derive(Clone, Debug, Default)]
pub struct PrintRequest {
    /// The parts of the call that print something which the call does not spell out, in order.
    pub printers: Vec<Printer>,
    /// The text that the call may print around a value, such as the arguments of `echo`.
    pub labels: String,
    /// The whole text of the call. A value that the call itself spells out is not a secret.
    pub text: String,
}

/// A secret in a command's output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PrintedSecret {
    /// A secret that is printed without encoding.
    Plain {
        /// What kind of secret it is.
        kind: Kind,
        /// The value, without any quotes around it.
        value: String,
        /// The name that the command asked for, if the value can be of no other.
        name: Option<String>,
    },
    /// Whatever this encoder has printed.
    Encoded(Encoder),
}

impl PrintRequest {
    /// Adds what a later call asks for.
    pub fn add(&mut self, later: Self) {
        self.printers.extend(later.printers);
        self.labels.extend(["\n", &later.labels]);
        self.text.extend(["\n", &later.text]);
    }

    /// Whether the call's output may hold a secret without a name.
    pub fn names_a_secret(&self) -> bool {
        self.printers.iter().any(|printer| Naming::of(printer).is_some())
            || !Encoder::of_secrets_in(&self.text).is_empty()
    }

    /// The one file that the call prints from, if it prints nothing else.
    fn only_file(&self) -> Option<&str> {
        let [Printer { files, .. }] = &self.printers[..] else { return None };
        let [file] = &files[..] else { return None };
        Some(file)
    }

    /// The secrets in `output`, which is what the call printed.
    pub fn secrets_in(&self, output: &str) -> Vec<PrintedSecret> {
        self.secrets_among(output, MOST_LINES)
    }

    /// As [`Self::secrets_in`]. Of more lines than `most_lines`, only the ends are looked at.
    fn secrets_among(&self, output: &str, most_lines: usize) -> Vec<PrintedSecret> {
        let mut secrets = self.plain_secrets_in(&report::output_in(output), most_lines);
        secrets.extend(Encoder::of_secrets_in(&self.text).into_iter().map(PrintedSecret::Encoded));
        secrets
    }

    fn plain_secrets_in(&self, output: &str, most_lines: usize) -> Vec<PrintedSecret> {
        let namings: Vec<_> = self.printers.iter().map(Naming::of).collect();
        let may_be_value = |line: &&str| {
            !(line.is_empty()
                || self.spells(line)
                || HOST_NOTES.iter().any(|note| line.starts_with(note)))
        };
        let mut lines: Vec<&str> = output.lines().map(str::trim).collect();
        if lines.len() > most_lines {
            lines.drain(MOST_WEAK_LINES..lines.len() - MOST_WEAK_LINES);
        }
        lines.retain(may_be_value);
        let mut secrets = Vec::new();
        for (at, line) in lines.iter().enumerate() {
            let Some(naming) = naming_of_line(&namings, at, lines.len()) else { continue };
            let values = value::secrets_in(self.without_label(line), &naming, lines.len() == 1);
            let name =
                naming.variable().filter(|_| lines.len() == namings.len() && values.len() == 1);
            for value in values.into_iter().filter(|value| !self.spells(value)) {
                secrets.push(PrintedSecret::Plain {
                    kind: naming.kind,
                    value: value.into(),
                    name: name.clone(),
                });
            }
        }
        secrets
    }

    fn spells(&self, text: &str) -> bool {
        whole_words(self.text.as_bytes(), text.as_bytes()).next().is_some()
    }

    /// `line` without the label that the call has put before a value, as `echo "key: $KEY"` does.
    fn without_label<'a>(&self, line: &'a str) -> &'a str {
        let is_label = |label: &str| {
            label.contains(char::is_alphabetic)
                && whole_words(self.labels.as_bytes(), label.trim_end().as_bytes()).next().is_some()
        };
        let start = &line[..line.floor_char_boundary(80)];
        let ends = start.rmatch_indices([' ', '=', ':']).map(|(at, _)| at + 1);
        let end = ends.into_iter().find(|&end| is_label(&line[..end]));
        line[end.unwrap_or(0)..].trim_start()
    }
}

/// What the command says of the line `at`, of `count`. There is a naming for each of its printers.
fn naming_of_line(namings: &[Option<Naming>], at: usize, count: usize) -> Option<Naming> {
    let strongest = namings.iter().flatten().max_by_key(|naming| naming.odds)?;
    if count > MOST_WEAK_LINES {
        return Some(strongest.among_other_output());
    }
    // Most likely, each part has printed one line.
    if let (true, Some(Some(own))) = (count == namings.len(), namings.get(at)) {
        return Some(own.clone());
    }
    let is_as_strong = |naming: &Option<Naming>| {
        naming.as_ref().is_some_and(|naming| naming.odds == strongest.odds)
    };
    if namings.iter().all(is_as_strong) {
        Some(strongest.clone())
    } else if count == namings.len() {
        Some(Naming { odds: Odds::Slight, ..strongest.clone() })
    } else {
        Some(strongest.among_other_output())
    }
}

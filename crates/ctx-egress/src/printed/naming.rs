//! How strongly a command says that what it prints is a secret.

use crate::Kind;
use crate::detect::{Meaning, Place, meaning};
use crate::scan::{Words, is_in_capitals, words};

/// Words of the commands that keep secrets, which are no secret's name themselves.
static STORES: Words =
    Words::new("keys decrypt decryption secretsmanager vault keyvault keychain keyring sops");
/// Words that mean a credential when a command picks something by a name that ends in one. The same
/// name in a file may not mean one.
static CREDENTIALS: Words = Words::new("token pass pw pwd");

/// One part of a command line that prints something, such as a pipeline.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Printer {
    /// The words that pick what it prints: a variable, a pattern, a key or a query.
    pub selectors: Vec<String>,
    /// The command's other words, which may say what it is about.
    pub mentions: Vec<String>,
    /// The files that the command reads.
    pub files: Vec<String>,
    /// The command picks by a pattern, so it may print names and pieces of code as well as values.
    pub is_search: bool,
}

/// How likely a line of output is to be a secret, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Odds {
    /// The line is a secret only if it is random, and is not a hash or an id.
    Slight,
    /// The line is a secret only if it is random.
    Fair,
    /// The line is a secret if it is random, or mixes letters and digits as chosen passwords do.
    Likely,
    /// The line is a secret even if it is a plain word.
    Certain,
}

/// The secret that a command names.
#[derive(Clone, Debug)]
pub(super) struct Naming {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) odds: Odds,
    /// The command picks its output by that name, so any word of a line may be the value.
    pub(super) is_selected: bool,
    pub(super) is_search: bool,
}

impl Naming {
    /// The strongest name of a secret in `printer`, if it has any.
    pub(super) fn of(printer: &Printer) -> Option<Self> {
        let place = |file: &String| Place::of_file(file.as_bytes());
        // What is cut out of source code, prose or a log is mostly identifiers and words.
        let is_log = |file: &String| file.rsplit('.').next() == Some("log");
        let reads_code =
            printer.files.iter().any(|file| place(file) >= Place::Code || is_log(file));
        let selected = names_in(&printer.selectors).map(|name| Self::of_name(name, !reads_code));
        let mentioned = names_in(&printer.mentions).map(|name| Self::of_name(name, false));
        let of_files = printer.files.iter().map(|file| Self::of_file(file, place(file)));
        let strongest = of_files.chain(mentioned).chain(selected).flatten();
        let strongest = strongest.max_by_key(|naming| naming.odds)?;
        let strongest = Self { is_search: printer.is_search, ..strongest };
        Some(if reads_code { strongest.at_most(Odds::Fair) } else { strongest })
    }

    fn of_name(name: &str, is_selected: bool) -> Option<Self> {
        let bytes = name.as_bytes();
        let is_store = || words(bytes).any(|word| STORES.has(word)).then_some(Meaning::Token);
        let meaning = meaning(bytes).or_else(is_store)?;
        let is_strong = meaning >= Meaning::Secret
            || (meaning == Meaning::Token
                && words(bytes).last().is_some_and(|word| CREDENTIALS.has(word)));
        // The name `key` is common, but an environment variable with that word mostly holds a
        // credential.
        let is_vague = meaning == Meaning::Key && !is_in_capitals(last_part(name).as_bytes());
        let odds = match (is_selected, is_strong, is_vague) {
            (true, true, _) => Odds::Certain,
            (true, false, false) | (false, true, _) => Odds::Likely,
            (true, false, true) | (false, false, false) => Odds::Fair,
            (false, false, true) => return None,
        };
        let kind = if meaning == Meaning::Password { Kind::PASSWORD } else { Kind::NAMED };
        Some(Self { name: last_part(name).into(), kind, odds, is_selected, is_search: false })
    }

    fn of_file(path: &str, place: Place) -> Option<Self> {
        let name = path.rsplit('/').next()?.trim_start_matches('.');
        let stem = name.split('.').next()?;
        match place {
            Place::Secret => Self::of_name(stem, true).or_else(|| Self::of_name("secrets", true)),
            Place::Settings | Place::Unknown => {
                Some(Self::of_name(stem, false)?.at_most(Odds::Fair))
            }
            _ => None,
        }
    }

    fn at_most(self, odds: Odds) -> Self {
        Self { odds: self.odds.min(odds), ..self }
    }

    /// A weaker naming, for a line that another part of the command may have printed.
    pub(super) fn among_other_output(&self) -> Self {
        let odds = match self.odds {
            Odds::Certain => Odds::Likely,
            Odds::Likely if self.is_selected => Odds::Fair,
            _ => Odds::Slight,
        };
        Self { odds, ..self.clone() }
    }

    /// Whether the command can have printed nothing but the value, whatever that looks like.
    pub(super) fn is_exact(&self) -> bool {
        self.odds == Odds::Certain && !self.is_search
    }

    /// The name by which the user would know the value.
    pub(super) fn variable(&self) -> Option<String> {
        self.is_selected.then(|| self.name.clone())
    }
}

/// The names in `words`. A path of keys, such as `data.password`, is one name.
fn names_in(words: &[String]) -> impl Iterator<Item = &str> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let names = words.iter().flat_map(move |word| word.split(move |c| !is_in_name(c)));
    names
        .map(|name| name.trim_matches(['.', '-', '_']))
        .filter(|name| (2..=96).contains(&name.len()))
}

fn last_part(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

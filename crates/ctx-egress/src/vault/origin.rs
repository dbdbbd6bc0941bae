//! Where a conversation got a value from. That is seldom asked, so it is worked out when it is.

use super::{Author, Observed, Vault};
use crate::Finding;
use crate::detect::file_at;
use crate::scan::{is_word_byte, run_end, run_start};
use crate::view::{Line, View, without_colours};

/// How many texts, and places in each, are looked at.
const MOST_PLACES: usize = 16;

/// Where a conversation got a value from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The name that the value was given there.
    pub name: Option<String>,
    /// The files that the value may have been read from, the earliest first.
    pub files: Vec<String>,
    /// The value is that of an environment variable.
    pub is_environment: bool,
    /// What stood before the value on its line, where it was first seen.
    pub line_start: Option<String>,
}

impl Vault {
    /// Where the value behind `stand_in` came from. This reads the whole conversation.
    pub fn origin(&self, stand_in: &str) -> Origin {
        let Some(value) = self.value(stand_in) else { return Origin::default() };
        let variable = self.masker.variables.get(value);
        let printed_as = self.printed.get(value);
        let mut origin = Origin { is_environment: variable.is_some(), ..Origin::default() };
        // The value's longest stretch of letters and digits is there however it has been escaped.
        let core =
            value.split(|&byte| !is_word_byte(byte)).max_by_key(|part| part.len()).unwrap_or(value);
        let may_hold = |observed: &&Observed| {
            let text = without_colours(observed.text.as_bytes());
            observed.author == Author::Other && memchr::memmem::find(&text, core).is_some()
        };
        for Observed { text, files, .. } in self.texts.iter().filter(may_hold).take(MOST_PLACES) {
            let text = text.as_bytes();
            for finding in self.findings_of(stand_in, value, text).iter().take(MOST_PLACES) {
                let line_start = line_start(text, finding);
                // What stands before a printed value says nothing of how its source names or quotes
                // it.
                if printed_as.is_none() || !finding.name.is_empty() {
                    origin.name =
                        origin.name.take().or_else(|| name_of(text, finding, &line_start));
                    origin.line_start.get_or_insert(line_start);
                }
                let named_file = file_at(text, finding.span.start);
                for file in named_file.map_or_else(|| files.clone(), |path| vec![path]) {
                    if !origin.files.contains(&file) {
                        origin.files.push(file);
                    }
                }
            }
        }
        origin.name = origin.name.or_else(|| variable.cloned()).or_else(|| printed_as?.clone());
        origin
    }

    /// A weak value is also a word, so only the places where it is found as a secret count.
    fn findings_of(&self, stand_in: &str, value: &[u8], text: &[u8]) -> Vec<Finding> {
        let (reading, secrets) = self.masker.read(text);
        let mut found = if self.masker.allows(stand_in) {
            reading.in_original(secrets)
        } else {
            self.masker.find_in(&reading, secrets, &|_| false)
        };
        found.retain(|finding| *finding.value(text) == *value);
        found
    }
}

/// What is before `finding` on its own line, which may be inside a string.
fn line_start(text: &[u8], finding: &Finding) -> String {
    let at = finding.span.start;
    let mut before =
        View::of(&text[run_start(text, at, 512, |byte| byte != b'\n')..at]).text.into_owned();
    for _ in 0..finding.escapes {
        let opening =
            (0..before.len()).rfind(|&at| before[at] == b'"' && !before[..at].ends_with(b"\\"));
        before = View::unescaped(&before[opening.map_or(0, |at| at + 1)..]).text.into_owned();
    }
    let line = Line::at(&before, before.len());
    String::from_utf8_lossy(&before[line.content..]).into()
}

/// The name of `finding` or, for the password in an address, that of the setting which it is part
/// of.
fn name_of(text: &[u8], finding: &Finding, line_start: &str) -> Option<String> {
    if !finding.name.is_empty() {
        return Some(String::from_utf8_lossy(&without_colours(&text[finding.name.clone()])).into());
    }
    let setting = line_start.trim_start_matches("export ").trim_start_matches(['"', '\'']);
    let (name, rest) = setting.split_at(run_end(setting.as_bytes(), 0, 64, is_word_byte));
    let is_set = rest.trim_start_matches(['"', '\'', ' ']).starts_with(['=', ':'])
        && !rest.starts_with("://");
    (is_set && !name.is_empty()).then(|| name.into())
}

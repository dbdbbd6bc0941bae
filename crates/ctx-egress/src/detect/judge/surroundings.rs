//! What the lines around a value show of the text that it is in.

use std::sync::LazyLock;

use regex::bytes::RegexSet;

use super::Place;
use crate::scan::{is_word_byte, run_end};
use crate::view::Line;

/// How many lines on each side are looked at, and how much of each.
const NEAR_LINES: usize = 8;
const NEAR_BYTES: usize = 240;

/// What one line suggests about the kind of text that it is in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Clue {
    Test,
    /// Other code asserts too, but seldom twice in a few lines.
    Assertion,
    Code,
    /// The head of a type, whose fields look like settings.
    Type,
    Section,
    Setting,
    Message,
    Server,
}

#[rustfmt::skip]
const CLUES: &[(Clue, &str)] = &[
    (Clue::Test, r#"\bexpect\(.*\)\.(to|not|re)|^expect\(|^(it|test|describe|context)[ (.]['"`e]|(def|fn|func|void|function) [tT]est"#),
    (Clue::Test, r"\#\[test|@Test|\bt\.(Run|Error|Fatal)|\.should\b|\b[aA]ssert[_.]?[A-Za-z]+!?[( ]"),
    (Clue::Assertion, r"\bassert\b"),
    (Clue::Code, r"[;(]$|\w\(.*\)[,:]?( \{)?$| (:=|==) |\b(self|this)\."),
    // Dumps have arrows too, with one bare word after them.
    (Clue::Code, r#" (=>|->) (\S+ |\S*[,:({\['"])"#),
    (Clue::Code, r"^(def|class|if|elif|else|for|return|import|from|const|let|var|func|fn|pub|public|private|function|use|end)( [^:=]|:?$)"),
    (Clue::Type, r"^(\w+ )*(class|interface|struct|type|enum|input) \w.*[:{]$"),
    (Clue::Section, r#"^\[\[?[\w .":-]+\]\]?$"#),
    (Clue::Setting, r"^[\w.-]+ ?(:$|[:=] ?[^\s(),;]+$)"),
    (Clue::Message, r#"^["']?[\w.-]+["']? ?(:|=>?) *["']?([A-Z][a-z]+ [a-z]|[^"']*[\x80-\xff])"#),
    (Clue::Server, r#"(?i)(^|[^a-z])(host|hostname|server|port|database|dbname|driver|adapter|dsn)["']? *(:|=>?|>) *(["'][a-z\d/]|\d|[a-z][\w.-]*(<|$))"#),
];

static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new(CLUES.iter().map(|(_, pattern)| format!("(?-u){pattern}")))
        .expect("they are valid")
});

/// What the text around a value shows.
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(crate) struct Surroundings {
    pub(crate) place: Place,
    /// A host or a database is named nearby, so a password is likely to be one that opens it.
    pub(super) names_a_server: bool,
    /// There are other settings nearby, and nothing that is code.
    pub(super) is_among_settings: bool,
    /// The values nearby are sentences, as those of a translation are.
    pub(super) is_among_messages: bool,
    /// The value's line sets a variable as a shell does.
    pub(super) is_in_script: bool,
}

impl Surroundings {
    /// The surroundings of the value at `at`. `known` is the kind of text that the file's name
    /// suggests.
    pub(crate) fn of(text: &[u8], at: usize, known: Place) -> Self {
        let line = Line::at(text, at);
        let own = &text[line.content.max(at.saturating_sub(NEAR_BYTES)).min(line.end)..line.end];
        let others = line.above(text).take(NEAR_LINES).chain(line.below(text).take(NEAR_LINES));
        let clues_of = |near: &[u8]| {
            let matches = PATTERNS.matches(&near[..near.len().min(2 * NEAR_BYTES)]);
            let mut clues: Vec<Clue> = matches.iter().map(|index| CLUES[index].0).collect();
            clues.dedup();
            clues
        };
        let clues: Vec<Clue> =
            others.map(|line| line.text(text)).chain([own]).flat_map(clues_of).collect();
        let count = |wanted: Clue| clues.iter().filter(|&&clue| clue == wanted).count();
        let is_asserted = count(Clue::Assertion) > 1 || own.starts_with(b"assert");
        let place = match known {
            Place::Unknown | Place::Code if count(Clue::Test) > 0 && count(Clue::Code) > 0 => {
                Place::Test
            }
            Place::Unknown if is_asserted => Place::Test,
            Place::Unknown
                if count(Clue::Type) > 0 || 2 * count(Clue::Code) > count(Clue::Setting) =>
            {
                Place::Code
            }
            Place::Unknown if count(Clue::Section) > 0 => Place::Settings,
            Place::Secret => Place::Settings,
            known => known,
        };
        let name = own.strip_prefix(b"export ").unwrap_or(own);
        let sign = run_end(name, 0, 96, |byte| is_word_byte(byte) && !byte.is_ascii_lowercase());
        Self {
            place,
            names_a_server: count(Clue::Server) > 0,
            is_among_settings: count(Clue::Setting) > 1 && count(Clue::Code) == 0,
            is_among_messages: count(Clue::Message) > 2 && count(Clue::Server) == 0,
            is_in_script: known == Place::Unknown && name.get(sign) == Some(&b'='),
        }
    }
}

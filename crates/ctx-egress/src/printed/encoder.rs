//! Commands that pass a secret through a dump or an encoder, and the lines that those print.
//!
//! A dump cuts a value into rows and spells it twice, so its rows are masked whole.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::naming::{Naming, Odds, Printer};
use crate::detect::{Meaning, Place, meaning};
use crate::scan::Words;
use crate::view::Line;

static DUMPERS: Words = Words::new("xxd od hexdump hd hexyl format-hex");
static ENCODERS: Words = Words::new("base64 base32 basenc uuencode");
/// Programs that consume their input and print something else.
static CONSUMERS: Words =
    Words::new("curl wget wc md5 md5sum shasum sha1sum sha256sum sha512sum cksum dgst rand");
static SECRET_FILES: Words =
    Words::new("envrc netrc pgpass npmrc pypirc pem id_rsa id_ecdsa id_ed25519 credentials");
static SAMPLES: Words = Words::new("example sample template dist pub");

/// A row of a dump, from the start of a line, of its text after a prefix, or of a quoted line.
const ROW: &str = r#"(?x-u) (?: ^ | \t | \\n | " ) (
      # After an offset
      [0-9A-Fa-f]{6,16} :? \x20+ (?: [0-9A-Fa-f]{2,} | [^\x20]{1,3} ) (?: \x20 | $ )
    | \xE2\x94\x82 [0-9a-f]{8} \xE2\x94\x82
      # Bytes or letters in columns
    | (?: \x20* (?:0x|\\x)? [0-9A-Fa-f]{2,16} ,? )+ \x20* (?: $ | \\n | " | \x20\x20[>|] )
    | \x20* [^\x20]{1,3} (?: \x20{2,}[^\x20]{1,3} | \x20[0-9a-z]{3} )+ \x20* (?: $ | \\n | " ) )"#;
/// As [`ROW`], for a line of base64 or the like.
const DIGITS: &str = r#"(?x-u) (?: ^ | \t | \\n | " ) (
      [A-Za-z0-9+/_-]{6,} ={0,6} (?: $ | \\n | "[,}] \s* $ ) | M[\x20-`]{60} $ )"#;

static PATTERNS: LazyLock<[Regex; 2]> =
    LazyLock::new(|| [ROW, DIGITS].map(|pattern| Regex::new(pattern).expect("it is valid")));

/// How a command spells the bytes that it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoder {
    /// In rows, as `xxd`, `od` and `hexdump` do.
    Dump,
    /// In one run of digits, as `base64` does.
    Digits,
}

impl Encoder {
    /// The encoders that `command` passes a secret through, and prints the result of.
    pub(super) fn of_secrets_in(command: &str) -> Vec<Self> {
        if !words(command).any(|word| Self::named(word).is_some()) {
            return Vec::new();
        }
        let mut encoders = Vec::new();
        let mut has_kept_secret = false;
        let command = command.replace("\\\n", " ").replace("|\n", "| ");
        let lists = command.split([';', '\n']).flat_map(|list| list.split("&&"));
        for pipeline in lists.flat_map(|list| list.split("||")) {
            let is_given_secret = has_kept_secret && pipeline.contains('$');
            let encoder = Self::of_pipeline(pipeline, is_given_secret);
            if let Some(encoder) = encoder
                && !encoders.contains(&encoder)
            {
                encoders.push(encoder);
            }
            let fills_variable = pipeline.contains("=$(") || pipeline.contains("=\"$(");
            has_kept_secret |= fills_variable && names_a_secret(pipeline);
        }
        encoders
    }

    fn of_pipeline(pipeline: &str, mut holds_secret: bool) -> Option<Self> {
        let mut encoder = None;
        for stage in pipeline.split('|') {
            holds_secret |= names_a_secret(stage);
            let decodes = words(stage).any(|word| matches!(word, "-d" | "-D" | "--decode" | "-r"));
            match words(stage).find_map(Self::named) {
                Some(Self::Digits) if decodes => encoder = None,
                Some(named) if holds_secret => encoder = Some(named),
                _ => {}
            }
            if words(stage).any(|word| CONSUMERS.has(word.as_bytes())) {
                encoder = None;
                holds_secret = false;
            }
        }
        encoder
    }

    fn named(word: &str) -> Option<Self> {
        let program = word.rsplit('/').next()?.as_bytes();
        let dump = DUMPERS.has(program).then_some(Self::Dump);
        dump.or(ENCODERS.has(program).then_some(Self::Digits))
    }

    /// Each stretch of lines in `text` that this encoder may have printed.
    pub(crate) fn stretches(self, text: &[u8]) -> Vec<Range<usize>> {
        let mut stretches = Vec::<Range<usize>>::new();
        let mut start = 0;
        let mut follows_row = false;
        for line in text.split(|&byte| byte == b'\n') {
            let end = start + line.trim_ascii_end().len();
            let row = self.row_start(&text[start..end]);
            match stretches.last_mut().filter(|_| follows_row) {
                Some(last) if row.is_some() || is_remainder(&text[start..end]) => last.end = end,
                _ => stretches.extend(row.map(|at| start + at..end)),
            }
            follows_row = row.is_some();
            start += line.len() + 1;
        }
        stretches
    }

    fn row_start(self, line: &[u8]) -> Option<usize> {
        let pattern = &PATTERNS[self as usize];
        let row = pattern.captures(line)?.get(1)?;
        let is_word = row.as_bytes().iter().skip(1).all(u8::is_ascii_lowercase);
        (self == Self::Dump || !is_word).then_some(row.start())
    }
}

/// The last row may be too short to have the look of one.
fn is_remainder(line: &[u8]) -> bool {
    (1..=8).contains(&Line::at(line, 0).text(line).len())
}

fn words(command: &str) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| c.is_whitespace() || "|;&<>()`\"'".contains(c);
    command.split(is_separator).filter(|word| !word.is_empty())
}

fn names_a_secret(stage: &str) -> bool {
    let is_file = |word: &String| word.contains(['.', '/']) && !word.contains(['$', '^', '=']);
    let (files, selectors): (Vec<_>, _) = words(stage).map(String::from).partition(is_file);
    if files.iter().any(|file| is_secret_file(file)) {
        return true;
    }
    // A path of keys, such as `.db.password`, looks like a hidden file.
    let keys = files.iter().filter(|file| file.starts_with('.') && !file.contains('/')).cloned();
    let selectors = selectors.into_iter().chain(keys).collect();
    let printer = Printer { selectors, files, ..Printer::default() };
    Naming::of(&printer).is_some_and(|naming| naming.is_selected && naming.odds >= Odds::Likely)
}

fn is_secret_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let pieces = || name.split('.').map(str::as_bytes);
    let is_named = |piece: &[u8]| piece == b"env" || meaning(piece) > Some(Meaning::Token);
    let holds_secrets = match Place::of_file(path.as_bytes()) {
        Place::Secret => true,
        Place::Settings if pieces().any(is_named) => true,
        Place::Settings | Place::Unknown => pieces().any(|piece| SECRET_FILES.has(piece)),
        _ => false,
    };
    holds_secrets && !pieces().any(|piece| SAMPLES.has(piece))
}

//! What kind of text a value stands in, by its file's name or else by the lines around it.

use std::sync::LazyLock;

use regex::bytes::RegexSet;

use crate::scan::{Words, is_word_byte, run_end, words};
use crate::view::Line;

/// How many lines on each side are looked at, and how much of each.
const NEAR_LINES: usize = 8;
const NEAR_BYTES: usize = 240;

static SETTINGS_ENDINGS: Words = Words::new(
    "env yaml yml json jsonc json5 toml ini cfg conf cnf config properties xml plist tfvars tfstate
    npmrc pypirc netrc pgpass vars credentials secrets",
);
static CODE_ENDINGS: Words = Words::new(
    "py pyi js jsx mjs cjs ts tsx mts rs go rb php java kt kts scala groovy cs fs c h cc cpp hpp m mm
    swift dart ex exs erl hs clj lua pl pm r zig vue svelte html erb",
);
static PROSE_ENDINGS: Words =
    Words::new("md mdx rst adoc rdoc pod po pot xlf xliff arb resx strings");
static TEST_WORDS: Words = Words::new(
    "test tests __tests__ testing testdata spec specs fixture fixtures mock mocks conftest",
);
static LOCALE_WORDS: Words =
    Words::new("locale locales lang langs translations messages i18n l10n");

/// What kind of text a value stands in, from where most is masked to where least is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Settings,
    Unknown,
    Code,
    /// Documentation and translations.
    Prose,
    Test,
}

impl Place {
    /// What the file at `path` holds, as far as its name says.
    pub(crate) fn of_file(path: &[u8]) -> Self {
        let mut parts = path.rsplit(|&byte| byte == b'/' || byte == b'\\');
        let name = parts.next().unwrap_or_default();
        let ending = name.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
        // A folder far above may be called anything.
        let is_in = |set: &Words| parts.clone().take(4).any(|folder| set.has(folder));
        if CODE_ENDINGS.has(ending) {
            let is_test = is_in(&TEST_WORDS) || words(name).any(|word| TEST_WORDS.has(word));
            if is_test { Self::Test } else { Self::Code }
        } else if name.starts_with(b".env") {
            Self::Settings
        } else if PROSE_ENDINGS.has(ending)
            || is_in(&LOCALE_WORDS)
            || words(name).next().is_some_and(|word| LOCALE_WORDS.has(word))
        {
            Self::Prose
        } else if SETTINGS_ENDINGS.has(ending) {
            Self::Settings
        } else {
            Self::Unknown
        }
    }
}

/// Whether the file at `path` is one that programs take their settings from, by its name.
pub fn is_settings_file(path: &str) -> bool {
    Place::of_file(path.as_bytes()) == Place::Settings
}

/// What a line can show of the text that it is in. The order is that of [`SIGNS`].
#[derive(Clone, Copy)]
enum Sign {
    Test,
    Code,
    /// The head of a type, whose fields look like settings.
    Type,
    Section,
    Setting,
    Message,
    Connection,
}

static SIGNS: LazyLock<RegexSet> = LazyLock::new(|| {
    let patterns = [
        r"\bassert|\bAssert|\bexpect\(|^(it|test|describe|context)[ (.]['\x22`e]|(def|fn|func|void|function) [tT]est|\#\[test|@Test|\bt\.(Run|Error|Fatal)|\.should\b|\b[mM]ock",
        r"[;(]$|\w\(.*\)[,:]?( \{)?$|^(def|class|if|elif|else|for|return|import|from|const|let|var|func|fn|pub|public|private|function|interface|type|use|end)( [^:=]|:?$)| (=>|:=|==|->) |\b(self|this)\.",
        r"^(\w+ )*(class|interface|struct|type|enum) \w.*[:{]$",
        r"^\[\[?[\w .\x22:-]+\]\]?$",
        r"^[\w.-]+ ?(:$|[:=] ?[^\s(),;]+$)",
        r"^[\x22']?[\w.-]+[\x22']? ?(:|=>?) *[\x22']?([A-Z][a-z]+ [a-z]|[^\x22']*[\x80-\xff])",
        r"(?i)(^|[^a-z])(host|hostname|server|port|database|dbname|driver|adapter|dsn)[\x22']? *(:|=>?|>) *([\x22'][a-z\d/]|\d|[a-z][\w.-]*(<|$))",
    ];
    RegexSet::new(patterns.map(|pattern| format!("(?-u){pattern}"))).expect("they are valid")
});

/// What the text around a value shows.
pub(crate) struct Surroundings {
    pub(crate) place: Place,
    /// A host or a database is named nearby, so a password is likely to be one that opens it.
    pub(super) names_a_server: bool,
    /// There are other settings nearby, and nothing that is code.
    pub(super) is_among_settings: bool,
    /// Its line sets a variable as a shell does.
    pub(super) is_in_script: bool,
}

impl Surroundings {
    /// Those of the value at `at`, in a file that holds `known` if its name is known.
    pub(crate) fn of(text: &[u8], at: usize, known: Place) -> Self {
        let line = Line::at(text, at);
        let own = &text[line.content.max(at.saturating_sub(NEAR_BYTES)).min(line.end)..line.end];
        let others = line.above(text).take(NEAR_LINES).chain(line.below(text).take(NEAR_LINES));
        let mut counts = [0; 7];
        for near in others.map(|line| line.text(text)).chain([own]) {
            for sign in SIGNS.matches(&near[..near.len().min(2 * NEAR_BYTES)]) {
                counts[sign] += 1;
            }
        }
        let count = |sign: Sign| counts[sign as usize];
        let names_a_server = count(Sign::Connection) > 0;
        let place = match known {
            Place::Unknown | Place::Code if count(Sign::Test) > 0 && count(Sign::Code) > 0 => {
                Place::Test
            }
            Place::Unknown | Place::Settings if count(Sign::Message) > 2 && !names_a_server => {
                Place::Prose
            }
            Place::Unknown
                if count(Sign::Type) > 0 || 2 * count(Sign::Code) > count(Sign::Setting) =>
            {
                Place::Code
            }
            Place::Unknown if count(Sign::Section) > 0 => Place::Settings,
            known => known,
        };
        let is_among_settings = count(Sign::Setting) > 1 && count(Sign::Code) == 0;
        let name = own.strip_prefix(b"export ").unwrap_or(own);
        let sign = run_end(name, 0, 96, |byte| is_word_byte(byte) && !byte.is_ascii_lowercase());
        let is_in_script = known == Place::Unknown && name.get(sign) == Some(&b'=');
        Self { place, names_a_server, is_among_settings, is_in_script }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_files_name_says_what_it_holds() {
        for (path, place) in [
            ("tests/.env.test", Place::Settings),
            ("config/database.yml", Place::Settings),
            (r"src\latest.ts", Place::Code),
            (".env.js", Place::Code),
            ("src/__tests__/login.ts", Place::Test),
            ("LoginTest.java", Place::Test),
            ("config/locales/fi.yml", Place::Prose),
            ("deploy.sh", Place::Unknown),
        ] {
            assert_eq!(Place::of_file(path.as_bytes()), place, "{path}");
        }
    }
}

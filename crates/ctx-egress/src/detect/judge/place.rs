//! What kind of text a value stands in, judged by its file's name.

use crate::detect::pair::{Meaning, meaning};
use crate::scan::{Words, words};

static SETTINGS_ENDINGS: Words = Words::new(
    "env yaml yml json jsonc json5 toml ini cfg conf cnf config properties xml plist tfvars tfstate
    npmrc pypirc netrc pgpass vars credentials secrets",
);
static CODE_ENDINGS: Words = Words::new(
    "py pyi js jsx mjs cjs ts tsx mts rs go rb php java kt kts scala groovy cs fs c h cc cpp hpp m mm
    swift dart ex exs erl hs clj lua pl pm r zig vue svelte html erb",
);
static SCRIPT_ENDINGS: Words = Words::new("sh bash zsh fish bat cmd ps1 envrc");
static PROSE_ENDINGS: Words =
    Words::new("md mdx rst adoc rdoc pod po pot xlf xliff arb resx strings");
/// The endings that a file with nothing but a secret in it can have.
static VALUE_ENDINGS: Words = Words::new("txt key secret token pass password");
static SETTINGS_WORDS: Words =
    Words::new("settings config configuration conf secrets credentials env");
static TEST_WORDS: Words = Words::new(
    "test tests __tests__ testing testdata spec specs fixture fixtures mock mocks conftest",
);
static LOCALE_FOLDERS: Words =
    Words::new("locale locales _locales lang langs translations i18n l10n");
/// How the files of translations are named.
static LANGUAGES: Words = Words::new(
    "messages strings en de fr es it pt nl sv da nb fi pl cs sk hu ro tr el ru uk ar he hi ja ko zh vi th",
);

/// What kind of text a value stands in, from where most is masked to where least is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    /// A file that is named for the one secret which it may hold, such as `master.key`.
    Secret,
    Settings,
    /// Source code that is there to hold settings, such as `settings.py`.
    SettingsInCode,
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
        let pieces = || name.split(|&byte| byte == b'.').filter(|piece| !piece.is_empty());
        let stem = pieces().next().unwrap_or_default();
        let ending = pieces().next_back().unwrap_or_default();
        // A folder far above may be called anything.
        let is_in = |set: &Words| parts.clone().take(4).any(|folder| set.has(folder));
        let is_named = |set: &Words| words(name).any(|word| set.has(word));
        let language = stem.split(|byte| b"-_".contains(byte)).next().unwrap_or_default();
        if CODE_ENDINGS.has(ending) && (is_in(&TEST_WORDS) || is_named(&TEST_WORDS)) {
            Self::Test
        } else if CODE_ENDINGS.has(ending) {
            let is_for_settings = is_named(&SETTINGS_WORDS)
                || parts.next().is_some_and(|folder| SETTINGS_WORDS.has(folder));
            if is_for_settings { Self::SettingsInCode } else { Self::Code }
        } else if pieces().any(|piece| SCRIPT_ENDINGS.has(piece)) {
            Self::Unknown
        } else if name.starts_with(b".env") {
            Self::Settings
        } else if PROSE_ENDINGS.has(ending) || is_in(&LOCALE_FOLDERS) || LANGUAGES.has(language) {
            Self::Prose
        } else if SETTINGS_ENDINGS.has(ending) {
            Self::Settings
        } else if (stem == ending || VALUE_ENDINGS.has(ending))
            && (ending == b"key"
                || meaning(name).max(meaning(stem)) > Some(Meaning::Key)
                || parts.next() == Some(b"secrets"))
        {
            Self::Secret
        } else {
            Self::Unknown
        }
    }
}

/// Whether the file at `path` is of a kind that programs take their settings from, judged by its
/// name.
pub fn is_settings_file(path: &str) -> bool {
    Place::of_file(path.as_bytes()) == Place::Settings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_files_name_says_what_it_holds() {
        for (path, place) in [
            ("tests/.env.test", Place::Settings),
            ("services/messages/database.yml", Place::Settings),
            ("db/password.txt", Place::Secret),
            ("token.txt", Place::Secret),
            ("/run/secrets/db", Place::Secret),
            (r"src\latest.ts", Place::Code),
            ("shop/settings/prod.py", Place::SettingsInCode),
            ("src/__tests__/login.ts", Place::Test),
            ("LoginTest.java", Place::Test),
            ("config/locales/cy.yml", Place::Prose),
            ("pt-BR.json", Place::Prose),
            (".env.sh", Place::Unknown),
        ] {
            assert_eq!(Place::of_file(path.as_bytes()), place, "{path}");
        }
    }
}

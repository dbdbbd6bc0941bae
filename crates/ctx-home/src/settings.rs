//! The user's settings file, and the variables that override it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ctx_core::read_within;
use ctx_egress::{Policy, Private};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml_edit::{DocumentMut, Item, Value};

use crate::prune::Prune;
use crate::tariff::OwnTariff;
use crate::{Classifier, FileError, Home, write_private};

const VERSION: i64 = 1;
const MAX_SETTINGS_BYTES: u64 = 4 << 20;

/// The contents of `settings.toml`. Every key is optional.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The version of this format: 1.
    version: Option<i64>,
    /// What is cut, and when.
    pub prune: Prune,
    /// Your own prices, keyed by a model's name. A `*` in a name stands for any text.
    pub tariff: BTreeMap<String, OwnTariff>,
    /// What else is private, and what is not.
    pub mask: Private,
    /// By a project's folder, the variables and stand-ins whose values any call may have there.
    pub restore: BTreeMap<String, Vec<String>>,
    /// What may leave this machine, and for where.
    pub egress: Policy,
    /// The optional classifier for pruning.
    pub classifier: Classifier,
}

/// Settings that cannot be used. The file is left as it is.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum SettingsError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}, line {line}: {cause}", path.display())]
    Invalid { path: PathBuf, line: usize, cause: String },
    #[error("{} has version {found}, and this ctx reads {VERSION}; upgrade ctx", path.display())]
    Newer { path: PathBuf, found: i64 },
    #[error("{0} must be `on` or `off`")]
    Switch(&'static str),
}

impl Home {
    /// The settings in force: the defaults, then the file, then the variables.
    pub fn settings(&self) -> Result<Settings, SettingsError> {
        self.settings_from(&read(&self.settings_path())?)
    }

    pub(crate) fn settings_from(&self, text: &str) -> Result<Settings, SettingsError> {
        let mut settings = parse_own(&self.settings_path(), text)?;
        settings.prune.auto = self.switch("CTX_PRUNE")?.unwrap_or(settings.prune.auto);
        settings.prune.fold = self.switch("CTX_FOLD")?.unwrap_or(settings.prune.fold);
        Ok(settings)
    }

    pub(crate) fn switch(&self, name: &'static str) -> Result<Option<bool>, SettingsError> {
        match self.variable(name).map(str::to_ascii_lowercase).as_deref() {
            None => Ok(None),
            Some("on" | "1" | "true" | "yes") => Ok(Some(true)),
            Some("off" | "0" | "false" | "no") => Ok(Some(false)),
            Some(_) => Err(SettingsError::Switch(name)),
        }
    }

    /// As [`Self::save_setting`], for a list of strings.
    pub fn save_list(&self, table: &str, key: &str, items: &[String]) -> Result<(), SettingsError> {
        self.save_setting(table, key, items.iter().collect::<toml_edit::Array>())
    }

    /// Sets one key, and keeps the rest of the file as it was typed. An invalid file is refused.
    pub fn save_setting(
        &self,
        table: &str,
        key: &str,
        value: impl Into<Value>,
    ) -> Result<(), SettingsError> {
        self.save_settings(table, [(key, value)])
    }

    /// As [`Self::save_setting`], for keys that must change together.
    pub fn save_settings<'a>(
        &self,
        table: &str,
        pairs: impl IntoIterator<Item = (&'a str, impl Into<Value>)>,
    ) -> Result<(), SettingsError> {
        let path = self.settings_path();
        let text = read(&path)?;
        parse_own(&path, &text)?;
        let mut document = text.parse::<DocumentMut>().map_err(|error| {
            invalid(&path, &text, error.span().map(|span| span.start), error.message())
        })?;
        document.entry("version").or_insert(VERSION.into());
        for (key, value) in pairs {
            let slot = &mut document.entry(table).or_insert_with(toml_edit::table)[key];
            let mut value = value.into();
            if let Some(old) = slot.as_value() {
                *value.decor_mut() = old.decor().clone();
            }
            *slot = Item::Value(value);
        }
        std::fs::create_dir_all(&self.config).map_err(FileError::to("create", &self.config))?;
        Ok(write_private(&path, document.to_string().as_bytes())?)
    }
}

pub(crate) fn read(path: &Path) -> Result<String, FileError> {
    match read_within(path, MAX_SETTINGS_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        bytes => {
            Ok(encoding_rs::UTF_8.decode(&bytes.map_err(FileError::to("read", path))?).0.into())
        }
    }
}

pub(crate) fn parse_own(path: &Path, text: &str) -> Result<Settings, SettingsError> {
    let settings: Settings = parse(path, text)?;
    check_rules(path, text, &settings.mask)?;
    Ok(settings)
}

pub(crate) fn check_rules(path: &Path, text: &str, rules: &Private) -> Result<(), SettingsError> {
    rules.check().map_err(|error| {
        let typed = [format!("'{}'", error.rule), format!("{:?}", error.rule), "patterns".into()];
        invalid(path, text, typed.iter().find_map(|typed| text.find(typed)), &error.to_string())
    })
}

pub(crate) fn parse<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T, SettingsError> {
    let error = |error: toml::de::Error| {
        invalid(path, text, error.span().map(|span| span.start), error.message())
    };
    // A newer file may have keys that this version does not know, so its version comes first.
    let table: toml::Table = toml::from_str(text).map_err(error)?;
    match table.get("version").and_then(toml::Value::as_integer) {
        Some(found) if found > VERSION => Err(SettingsError::Newer { path: path.into(), found }),
        _ => toml::from_str(text).map_err(error),
    }
}

fn invalid(path: &Path, text: &str, offset: Option<usize>, cause: &str) -> SettingsError {
    let line = ctx_core::text::line_at(text, offset.unwrap_or(0));
    // The parser quotes a misplaced value, and in this file that may be a private one.
    let cause = match cause.split_once('"').zip(cause.rsplit_once('"')) {
        Some(((before, _), (_, after))) => format!("{}{after}", before.trim_end()),
        None => cause.into(),
    };
    SettingsError::Invalid { path: path.into(), line, cause: cause.trim().into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn home_with(text: &str) -> (tempfile::TempDir, Home) {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        std::fs::write(home.settings_path(), text).unwrap();
        (folder, home)
    }

    #[test]
    fn saving_keeps_comments() {
        let (_folder, home) = home_with("\u{feff}# mine\r\n[prune]\r\nauto = false # for now\r\n");
        assert!(!home.settings().unwrap().prune.auto);
        home.save_setting("prune", "auto", true).unwrap();
        let text = std::fs::read_to_string(home.settings_path()).unwrap();
        assert!(text.contains("# mine") && text.contains("auto = true # for now"), "{text}");
    }

    #[test]
    fn an_invalid_or_newer_file_is_named_and_never_overwritten() {
        for (text, expected) in [
            ("[prune]\n\nauto = maybe", "line 3"),
            ("[prune]\nAuto = true", "line 2: unknown field `Auto`, expected one of `auto`"),
            ("[prune]\nkeep = '8K'", "line 2: give a number of tokens from 12000"),
            ("[mask]\npatterns = [\n 'ok',\n '(open',\n]", "line 4: a pattern is not a regular"),
            ("[mask]\nterms = 'Acme'", "line 2: invalid type: string, expected a sequence"),
            ("version = 2\nfuture = 1", "upgrade ctx"),
        ] {
            let (_folder, home) = home_with(text);
            let error = home.save_setting("prune", "auto", true).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
            assert_eq!(std::fs::read_to_string(home.settings_path()).unwrap(), text);
        }
    }

    #[test]
    fn a_variable_beats_the_file() {
        let (_folder, mut home) = home_with("prune.auto = true");
        home.overrides.insert("CTX_PRUNE".into(), "OFF".into());
        assert!(!home.settings().unwrap().prune.auto);
        home.overrides.insert("CTX_PRUNE".into(), "later".into());
        assert!(matches!(home.settings(), Err(SettingsError::Switch("CTX_PRUNE"))));
    }
}

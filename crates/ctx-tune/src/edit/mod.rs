//! One change to a host's own settings file, which keeps the rest of that file as it was typed.

mod json;
mod toml;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use ctx_core::{Digest, MAX_STATE_BYTES, read_text_within};
use ctx_home::{FileError, write_with_mode};
use ctx_logs::Host;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const BOM: &str = "\u{feff}";

/// A value for a settings file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Setting {
    /// The file, in JSON or TOML.
    pub file: PathBuf,
    /// The keys that lead to the value.
    pub keys: Vec<String>,
    /// The value.
    pub value: Value,
    /// The value is appended to the list under `keys`, and replaces nothing.
    pub is_added: bool,
}

/// Why a settings file could not be changed.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum EditError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("cannot change {}: {}", .0.display(), .1)]
    Invalid(PathBuf, String),
}

/// What it takes to undo a change.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct UndoRecord {
    /// The value that the change replaced.
    replaced: Option<Value>,
    /// How many of the setting's keys were in the file before the change.
    known_keys: usize,
    was_new_file: bool,
    /// The file's digest after the change. As long as the file still has it, putting `earlier` in
    /// place of the bytes at `span` restores the file exactly.
    digest: Digest,
    span: (usize, usize),
    earlier: String,
}

impl Setting {
    pub(crate) fn replacing(host: Host, keys: &[&str], value: Value) -> Option<Self> {
        let file = match host {
            Host::Claude => ctx_logs::claude_folder()?.join("settings.json"),
            Host::Codex => ctx_logs::codex_folder()?.join("config.toml"),
            Host::Pi => return None,
        };
        Some(Self {
            file,
            keys: keys.iter().map(|&key| key.into()).collect(),
            value,
            is_added: false,
        })
    }

    pub(crate) fn adding(host: Host, keys: &[&str], value: Value) -> Option<Self> {
        Some(Self { is_added: true, ..Self::replacing(host, keys, value)? })
    }

    /// The setting that switches the MCP `server` off in Codex, or `None` if the user's own file
    /// does not set that server up. Codex spells a `-` in a server's name as `_`.
    pub(crate) fn codex_server_off(server: &str) -> Option<Self> {
        let servers = Self::replacing(Host::Codex, &["mcp_servers"], Value::Null)?.current()?;
        let name = servers
            .as_object()?
            .keys()
            .find(|name| name.replace('-', "_") == server.replace('-', "_"))?;
        Self::replacing(Host::Codex, &["mcp_servers", name, "enabled"], false.into())
    }

    /// Whether the file already has this setting.
    pub fn is_in_force(&self) -> bool {
        match self.current() {
            Some(Value::Array(list)) if self.is_added => list.contains(&self.value),
            current => current.as_ref() == Some(&self.value),
        }
    }

    pub(crate) fn current(&self) -> Option<Value> {
        let whole = self.parse(&read(&self.file).ok()??).ok()?;
        self.keys.iter().try_fold(&whole, |value, key| value.get(key)).cloned()
    }

    fn is_toml(&self) -> bool {
        self.file.extension().is_some_and(|extension| extension == "toml")
    }

    fn parse(&self, text: &str) -> Result<Value, EditError> {
        let text = text.trim_start_matches(BOM);
        let parsed = if self.is_toml() { toml::parse(text) } else { json::parse(text) };
        parsed.map_err(|cause| EditError::Invalid(self.file.clone(), cause))
    }

    pub(crate) fn apply(&self) -> Result<UndoRecord, EditError> {
        let found = read(&self.file)?;
        let old = found.as_deref().unwrap_or_default();
        let whole = self.parse(old)?;
        let path = self.keys.iter().scan(&whole, |value, key| {
            *value = value.get(key)?;
            Some(*value)
        });
        let known_keys = path.count();
        let replaced = self.current().filter(|_| !self.is_added);
        let new = self.edited(old, |text| {
            if self.is_toml() {
                toml::set(text, &self.keys, Some(&self.value))
            } else {
                json::put(text, &self.keys, &self.value, self.is_added)
            }
        })?;
        write(&self.file, &new)?;
        let (start, end) = shared_ends(old, &new);
        Ok(UndoRecord {
            replaced,
            known_keys,
            was_new_file: found.is_none(),
            digest: digest_of(&new),
            span: (start, new.len() - end),
            earlier: old[start..old.len() - end].into(),
        })
    }

    /// Undoes the change. If the user has changed the value since, their value stays, and the
    /// result is `false`.
    pub(crate) fn undo(&self, trace: &UndoRecord) -> Result<bool, EditError> {
        let Some(text) = read(&self.file)? else { return Ok(false) };
        self.parse(&text)?;
        if !self.is_in_force() {
            return Ok(false);
        }
        let around = text.get(..trace.span.0).zip(text.get(trace.span.1..));
        let restored = match around.filter(|_| digest_of(&text) == trace.digest) {
            Some(_) if trace.was_new_file => {
                fs::remove_file(&self.file).map_err(FileError::to("remove", &self.file))?;
                return Ok(true);
            }
            Some((before, after)) => [before, &trace.earlier, after].concat(),
            None if self.is_toml() => {
                self.edited(&text, |text| toml::set(text, &self.keys, trace.replaced.as_ref()))?
            }
            None => self.edited(&text, |text| match &trace.replaced {
                Some(value) => json::put(text, &self.keys, value, false),
                None => json::take_out(
                    text,
                    &self.keys,
                    Some(&self.value).filter(|_| self.is_added),
                    trace.known_keys,
                ),
            })?,
        };
        write(&self.file, &restored).map(|()| true)
    }

    /// Applies `edit` to `text` without its byte order mark, and then puts that back.
    fn edited(
        &self,
        text: &str,
        edit: impl Fn(&str) -> Result<String, String>,
    ) -> Result<String, EditError> {
        let body = text.trim_start_matches(BOM);
        let new = edit(body).map_err(|cause| EditError::Invalid(self.file.clone(), cause))?;
        Ok(text[..text.len() - body.len()].to_owned() + &new)
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys = self.keys.join(".");
        let value = &self.value;
        let file = self.file.display();
        if self.is_added {
            write!(f, "add {value} to {keys} in {file}")
        } else {
            write!(f, "set {keys} to {value} in {file}")
        }
    }
}

fn read(file: &Path) -> Result<Option<String>, FileError> {
    match read_text_within(file, MAX_STATE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => text.map(Some).map_err(FileError::to("read", file)),
    }
}

fn write(file: &Path, text: &str) -> Result<(), EditError> {
    #[cfg(unix)]
    let mode = fs::metadata(file)
        .map_or(0o600, |found| std::os::unix::fs::MetadataExt::mode(&found) & 0o777);
    #[cfg(not(unix))]
    let mode = 0o600;
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder).map_err(FileError::to("create", folder))?;
    Ok(write_with_mode(file, text.as_bytes(), mode)?)
}

fn digest_of(text: &str) -> Digest {
    Digest::of_bytes("settings", text.as_bytes())
}

/// How many bytes two texts share at their start, and how many of the rest at their end.
fn shared_ends(old: &str, new: &str) -> (usize, usize) {
    let bytes = |(own, other): (char, char)| (own == other).then(|| own.len_utf8());
    let start: usize = old.chars().zip(new.chars()).map_while(bytes).sum();
    (start, old[start..].chars().rev().zip(new[start..].chars().rev()).map_while(bytes).sum())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn setting(folder: &Path, name: &str, keys: &[&str], value: Value, is_added: bool) -> Setting {
        Setting {
            file: folder.join(name),
            keys: keys.iter().map(|&key| key.into()).collect(),
            value,
            is_added,
        }
    }

    #[test]
    fn an_undo_gives_back_the_bytes_however_the_file_was_saved() {
        let folder = tempfile::tempdir().unwrap();
        let denial =
            setting(folder.path(), "s.json", &["permissions", "deny"], json!("Workflow"), true);
        let switch = setting(
            folder.path(),
            "c.toml",
            &["mcp_servers", "a-b", "enabled"],
            json!(false),
            false,
        );
        for (setting, text) in [
            (&denial, ""),
            (&denial, "{}"),
            (
                &denial,
                "\u{feff}{\r\n\t\"é\": 1.50, // mine\r\n\t\"permissions\": {\"deny\": [\"Bash(rm)\"]}\r\n}\r\n",
            ),
            (&switch, "# mine\r\n[mcp_servers.a-b]\r\ncommand = 'x' # why\r\n"),
            (&switch, "mcp_servers = { a-b = { enabled = true } }"),
        ] {
            fs::write(&setting.file, text).unwrap();
            let trace = setting.apply().unwrap();
            let changed = fs::read_to_string(&setting.file).unwrap();
            assert!(
                setting.is_in_force() && changed.contains("mine") == text.contains("mine"),
                "{changed}"
            );
            assert_eq!(
                changed.matches('\n').count() == changed.matches("\r\n").count(),
                text.contains('\r') || !changed.contains('\n')
            );
            assert!(setting.undo(&trace).unwrap());
            assert_eq!(fs::read_to_string(&setting.file).unwrap(), text);
        }
    }

    #[test]
    fn an_undo_keeps_what_the_user_has_changed_since() {
        let folder = tempfile::tempdir().unwrap();
        let hour = setting(folder.path(), "s.json", &["env", "HOUR"], json!("1"), false);
        let edit = |from: &str, to: &str| {
            fs::write(&hour.file, fs::read_to_string(&hour.file).unwrap().replace(from, to))
                .unwrap();
        };
        fs::write(&hour.file, "{\n  \"model\": \"a\"\n}\n").unwrap();
        let trace = hour.apply().unwrap();
        edit("\"a\"", "\"b\"");
        assert!(hour.undo(&trace).unwrap());
        assert_eq!(fs::read_to_string(&hour.file).unwrap(), "{\n  \"model\": \"b\"\n}\n");

        let trace = hour.apply().unwrap();
        edit("\"1\"", "\"0\"");
        assert!(!hour.undo(&trace).unwrap() && hour.current() == Some(json!("0")));
    }

    #[test]
    fn a_file_that_is_not_understood_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let denial =
            setting(folder.path(), "s.json", &["permissions", "deny"], json!("Workflow"), true);
        for text in ["{\"permissions\": ", "[]", "{\"permissions\": {\"deny\": \"Bash\"}}"] {
            fs::write(&denial.file, text).unwrap();
            assert!(denial.apply().unwrap_err().to_string().contains("s.json"));
            assert_eq!(fs::read_to_string(&denial.file).unwrap(), text);
        }
    }
}

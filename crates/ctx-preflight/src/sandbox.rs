//! Folders and an environment in which an agent can see nothing of the user's.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use serde_json::{Map, Value, json};
use tempfile::TempDir;

use crate::{Api, Provider};

const SETTINGS: &str = "agent/settings.json";

/// A home, temp, working and config folder, all removed when this is dropped.
#[derive(Debug)]
pub struct Sandbox {
    root: PathBuf,
    _folder: TempDir,
}

impl Sandbox {
    /// Makes the folders: `home`, `tmp`, `work`, `agent` (Pi's) and `ctx` (ctx's).
    pub fn new() -> io::Result<Self> {
        let folder = TempDir::with_prefix("ctx-pi-")?;
        // The root is spelled as Pi will report it. On Windows that is not the canonical form.
        let root =
            if cfg!(windows) { std::path::absolute(&folder) } else { fs::canonicalize(&folder) }?;
        for name in ["home", "tmp", "work", "agent", "ctx"] {
            fs::create_dir(root.join(name))?;
        }
        Ok(Self { root, _folder: folder })
    }

    /// The sandbox's own folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A path inside the sandbox, such as `work/a.txt`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Writes a file inside the sandbox.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        let path = self.path(name);
        path.parent().map(fs::create_dir_all).transpose()?;
        fs::write(path, bytes)
    }

    /// `program` in the working folder, offline. Of the caller's environment it gets only what it
    /// needs to find its interpreter.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(self.path("work")).env("PI_OFFLINE", "1");
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = env::split_paths(&path).filter_map(|folder| std::path::absolute(folder).ok());
        command.env("PATH", env::join_paths(folders).unwrap_or_default());
        command.envs(env::var_os("SYSTEMROOT").map(|value| ("SYSTEMROOT", value)));
        for (names, folder) in [
            (&["HOME", "USERPROFILE"][..], "home"),
            (&["TMPDIR", "TEMP", "TMP"], "tmp"),
            (&["PI_CODING_AGENT_DIR"], "agent"),
            (&["CTX_HOME"], "ctx"),
        ] {
            command.envs(names.iter().map(|name| (name, self.path(folder))));
        }
        command
    }

    /// Sets one of Pi's settings, after [`Self::configure`].
    pub fn set(&self, key: &str, value: Value) -> io::Result<()> {
        let mut settings: Value = serde_json::from_slice(&fs::read(self.path(SETTINGS))?)?;
        settings[key] = value;
        self.write(SETTINGS, settings.to_string())
    }

    /// Gives Pi a provider for each name in `providers`, all served by `provider`, and selects the
    /// first. Each has one model, `model`, with the keys of `model` over the defaults.
    pub fn configure(
        &self,
        provider: &Provider,
        providers: &[(&str, Api)],
        model: &Value,
    ) -> io::Result<()> {
        let mut entry = json!({"id": "model", "contextWindow": provider.rules().window,
            "maxTokens": 4096, "input": ["text", "image"],
            "cost": {"input": 3, "output": 15, "cacheRead": 0.3, "cacheWrite": 3.75}});
        for (key, value) in model.as_object().into_iter().flatten() {
            entry[key] = value.clone();
        }
        let configured = providers.iter().map(|&(name, api)| {
            let url = format!("{}/{name}", provider.url());
            let config =
                json!({"baseUrl": url, "api": api.name(), "apiKey": "none", "models": [entry]});
            (name.to_owned(), config)
        });
        let models = json!({"providers": configured.collect::<Map<_, _>>()});
        let settings = json!({"defaultProvider": providers.first().map(|(name, _)| name),
            "defaultModel": entry["id"], "cacheWarming": "off", "retry": {"baseDelayMs": 1}});
        self.write("agent/models.json", models.to_string())?;
        self.write(SETTINGS, settings.to_string())
    }
}

//! Which logs a command reads.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use ctx_core::text::counted;
use ctx_gateway::{Agent, Conversation};
use ctx_home::{Home, Settings};
use ctx_logs::{Host, Log, sample};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;
use walkdir::WalkDir;

use crate::output;
use crate::pick::{PickedConversation, SessionOption};

/// Where the logs came from.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Source {
    Arguments,
    /// The hosts' own folders, where only Pi's folder had any logs.
    PiFolder,
    HostFolders,
    ScriptedSample,
}

pub(crate) struct Inputs {
    pub(crate) source: Source,
    pub(crate) logs: Vec<Input>,
}

pub(crate) enum Input {
    /// A file that the user named.
    Named(PathBuf),
    /// A `.jsonl` or `.jsonl.zst` file in a folder.
    Found(PathBuf),
    /// A conversation of the store. The string is its name there.
    Stored(String),
    Sample,
}

impl Input {
    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::Named(path) | Self::Found(path) => Some(path),
            Self::Stored(_) | Self::Sample => None,
        }
    }

    pub(crate) fn name(&self) -> String {
        match self {
            Self::Named(path) | Self::Found(path) => path.display().to_string(),
            Self::Stored(name) => name.clone(),
            Self::Sample => "scripted sample".into(),
        }
    }

    /// Reads the log. Returns `None` for a file whose host is not among `hosts`.
    pub(crate) fn open(&self, hosts: &[Host]) -> Result<Option<Log>> {
        Ok(match self {
            Self::Named(path) | Self::Found(path) => {
                Log::open_if(path, |host| hosts.contains(&host))?
            }
            Self::Stored(name) => PickedConversation::stored(&Home::locate()?, name)?
                .map(|picked| picked.recording())
                .transpose()?,
            Self::Sample => Some(Log::parse(sample::log(sample::REQUESTS).as_bytes())?),
        })
    }

    /// The gateway's record of this conversation of `host`, if it has passed through a gateway.
    pub(crate) fn stored(&self, host: Host) -> Option<Conversation> {
        let home = Home::locate().ok()?.without_overrides();
        match self {
            Self::Stored(name) => Conversation::named(&home, name).ok()?,
            _ => Conversation::of_log(&home, Agent::of_host(host)?, self.path()?),
        }
    }

    /// Whether this input may hold a request from the time `since` or later.
    fn is_written_since(&self, since: i64) -> bool {
        let written = || Timestamp::try_from(self.path()?.metadata().ok()?.modified().ok()?).ok();
        matches!(self, Self::Named(_)) || written().is_none_or(|at| at.as_millisecond() >= since)
    }
}

impl Inputs {
    pub(crate) fn find(paths: &[PathBuf], hosts: &[Host], since: Option<i64>) -> Result<Self> {
        let Self { source, logs } =
            if paths.is_empty() { Self::own_or_sample(hosts)? } else { Self::given(paths)? };
        Ok(Self { source, logs: Self::distinct(logs, since) })
    }

    /// The logs in `paths` or, if `paths` is empty, the user's own logs. The result may be empty.
    pub(crate) fn without_sample(
        paths: &[PathBuf],
        hosts: &[Host],
        since: i64,
    ) -> Result<Vec<Input>> {
        let own = hosts.iter().flat_map(|host| host.log_folders()).filter(|folder| folder.is_dir());
        let logs = if paths.is_empty() {
            own.flat_map(|folder| search(&folder)).collect()
        } else {
            Self::given(paths)?.logs
        };
        Ok(Self::distinct(logs, Some(since)))
    }

    /// A log that is named twice, or named and also found, counts once.
    fn distinct(mut logs: Vec<Input>, since: Option<i64>) -> Vec<Input> {
        let mut seen = HashSet::new();
        logs.retain(|input| {
            let real = input.path().and_then(|path| path.canonicalize().ok());
            real.is_none_or(|path| seen.insert(path))
                && since.is_none_or(|since| input.is_written_since(since))
        });
        logs
    }

    pub(crate) fn picked(which: &SessionOption) -> Result<Self> {
        let picked = which.open(&Home::locate()?)?;
        let input = picked
            .path()
            .map_or_else(|| Input::Stored(picked.name()), |log| Input::Named(log.into()));
        Ok(Self { source: Source::Arguments, logs: vec![input] })
    }

    fn given(paths: &[PathBuf]) -> Result<Self> {
        let inputs = |path: &PathBuf| {
            if path.is_dir() { search(path) } else { vec![Input::Named(path.clone())] }
        };
        let logs: Vec<Input> = paths.iter().flat_map(inputs).collect();
        if logs.is_empty() {
            bail!("no .jsonl file in {}; name a session log or its folder", paths[0].display());
        }
        Ok(Self { source: Source::Arguments, logs })
    }

    fn own_or_sample(hosts: &[Host]) -> Result<Self> {
        let mut logs = Vec::new();
        let mut source = Source::PiFolder;
        let mut empty = Vec::new();
        for &host in hosts {
            for folder in host.log_folders() {
                let found = if folder.is_dir() { search(&folder) } else { Vec::new() };
                if found.is_empty() {
                    empty.push(folder.display().to_string());
                    continue;
                }
                let count = counted(found.len(), &format!("{host} log"));
                output::note(format_args!("replaying your {count} in {}", folder.display()));
                source = if host == Host::Pi { source } else { Source::HostFolders };
                logs.extend(found);
            }
        }
        if !logs.is_empty() {
            return Ok(Self { source, logs });
        }
        let none = format!("no logs in {}", empty.join(", "));
        ensure!(hosts.contains(&Host::Pi), "{none}; name a session log or its folder");
        output::note(format_args!("{none}, so this is a scripted sample"));
        Ok(Self { source: Source::ScriptedSample, logs: vec![Input::Sample] })
    }
}

/// The settings for a log that was recorded in `cwd`. Both that project and the working folder's
/// project decide what is private.
pub(crate) fn settings_for(home: &Home, cwd: &str) -> Result<Settings> {
    Ok(home.settings_in_each(&[cwd.as_ref(), &std::env::current_dir()?])?)
}

fn search(folder: &Path) -> Vec<Input> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    let found = entries.filter_map(|entry| match entry {
        Ok(entry) => {
            let name = entry.file_name().to_string_lossy().to_ascii_lowercase();
            let is_log = [".jsonl", ".jsonl.zst"].iter().any(|end| name.ends_with(end));
            (is_log && entry.path().is_file()).then(|| entry.into_path())
        }
        // The unreadable path is kept. Opening it fails in the same way, and the error is then
        // reported with the other logs.
        Err(error) => error.path().map(Path::to_owned),
    });
    found.map(Input::Found).collect()
}

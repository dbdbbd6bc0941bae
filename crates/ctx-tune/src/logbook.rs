//! The changes that have been made to a host's settings, so that they can be undone and followed
//! up.

use std::fs::File;
use std::io::ErrorKind;
use std::path::PathBuf;

use ctx_core::{Format, FormatError, MAX_STATE_BYTES, read_within};
use ctx_home::{FileError, Home, write_private};
use ctx_logs::Host;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::advice::Advice;
use crate::edit::{EditError, Setting, UndoRecord};
use crate::finding::{Finding, Subject};
use crate::history::{History, Request};

const FOLDER: &str = "tune";
/// The size of the fixed prompt is measured on this many of the latest conversations.
const SAMPLE: usize = 5;

/// One user's changes.
pub struct Logbook {
    home: Home,
    applied: Applied,
}

#[derive(Default, Serialize, Deserialize)]
struct Applied {
    changes: Vec<Change>,
}

impl Format for Applied {
    const NAME: &'static str = "record of applied settings";
    const VERSION: u64 = 1;
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Change {
    /// The host's name.
    agent: String,
    /// When the change was made, in Unix milliseconds. All changes of one run of `--apply` have the
    /// same time.
    at: i64,
    subject: Subject,
    what: String,
    setting: Setting,
    trace: UndoRecord,
    /// What the change was predicted to take out of each request, in tokens and in dollars.
    tokens: u64,
    dollars_a_request: f64,
    before: Baseline,
}

/// What was usual in a host's conversations.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Baseline {
    /// The median size in tokens of the fixed prompt in the latest conversations.
    opening: u64,
    dollars_a_request: f64,
}

/// Why a change was not made or undone.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum LogbookError {
    #[error(transparent)]
    Edit(#[from] EditError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}: {}", .0.display(), .1)]
    Record(PathBuf, FormatError),
}

/// What has come of some changes that were made together.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FollowUp {
    /// The host whose settings were changed.
    pub agent: Host,
    /// A description of each change.
    pub changes: Vec<String>,
    /// The number of requests in the conversations that have begun since.
    pub requests: usize,
    /// What the changes were predicted to save in those requests, in dollars.
    pub predicted: f64,
    /// What the changes have saved, in dollars.
    pub saved: f64,
    /// How the saving was measured or modelled.
    pub method: String,
}

impl Baseline {
    fn of(histories: &[&History]) -> Self {
        let mut sample: Vec<_> = histories.iter().filter(|history| history.opening > 0).collect();
        sample.sort_by_key(|history| std::cmp::Reverse(history.started()));
        let mut openings: Vec<u64> =
            sample.iter().take(SAMPLE).map(|history| history.opening).collect();
        openings.sort_unstable();
        let requests = || histories.iter().flat_map(|history| &history.requests);
        Self {
            opening: openings.get(openings.len() / 2).copied().unwrap_or(0),
            dollars_a_request: requests().map(Request::dollars).sum::<f64>()
                / requests().count().max(1) as f64,
        }
    }
}

impl Logbook {
    /// The logbook in `home`.
    pub fn open(home: &Home) -> Result<Self, LogbookError> {
        let path = path_in(home);
        let applied = match read_within(&path, MAX_STATE_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => Applied::default(),
            bytes => {
                let stored = serde_json::from_slice(&bytes.map_err(FileError::to("read", &path))?);
                Applied::from_stored(stored.unwrap_or_default())
                    .map_err(|error| LogbookError::Record(path, error))?
            }
        };
        Ok(Self { home: home.clone(), applied })
    }

    /// Applies the setting of `finding`, and records the change with the time `at`. `finding` is
    /// part of `advice`, which was derived from `histories`.
    pub fn apply(
        &mut self,
        finding: &Finding,
        advice: &Advice,
        histories: &[History],
        at: i64,
    ) -> Result<(), LogbookError> {
        let Some(setting) = finding.setting.clone() else { return Ok(()) };
        let host = advice.agent;
        let requests = advice.requests;
        let _lock = self.lock()?;
        // Saving first proves that the logbook is writable. A change that cannot be recorded could
        // not be undone.
        self.save()?;
        self.applied.changes.push(Change {
            agent: host.name().into(),
            at,
            subject: finding.subject.clone(),
            what: finding.what.clone(),
            trace: setting.apply()?,
            setting,
            tokens: finding.tokens,
            dollars_a_request: finding.dollars / requests.max(1) as f64,
            before: Baseline::of(&main_conversations(histories, host, i64::MIN)),
        });
        self.save()
    }

    /// Undoes the latest change. Returns its setting and whether it was undone: a value that the
    /// user has changed since is left alone.
    pub fn undo_latest(&mut self) -> Result<Option<(Setting, bool)>, LogbookError> {
        let _lock = self.lock()?;
        let Some(change) = self.applied.changes.last() else { return Ok(None) };
        let undone = (change.setting.clone(), change.setting.undo(&change.trace)?);
        self.applied.changes.pop();
        self.save().map(|()| Some(undone))
    }

    /// What each change that is still in force has saved in `histories`. The provider counts only
    /// the whole prompt, so the changes that shrink the prompt are reported together.
    pub fn follow_up(&self, histories: &[History]) -> Vec<FollowUp> {
        let in_force = || self.applied.changes.iter().filter(|change| change.setting.is_in_force());
        let mut all = Vec::new();
        for host in Host::ALL {
            let own = || in_force().filter(move |change| change.agent == host.name());
            let offers: Vec<&Change> = own().filter(|change| change.tokens > 0).collect();
            all.extend(smaller_prompt(host, &offers, histories));
            all.extend(
                own()
                    .filter(|change| change.tokens == 0)
                    .map(|change| other_setting(host, change, histories)),
            );
        }
        all
    }

    /// Locks the logbook against other processes, and reloads it to see what they have recorded.
    fn lock(&mut self) -> Result<File, LogbookError> {
        let path = self.home.data_folder(FOLDER)?.join("lock");
        let lock = File::create(&path).and_then(|file| file.lock().map(|()| file));
        let lock = lock.map_err(FileError::to("lock", &path))?;
        *self = Self::open(&self.home)?;
        Ok(lock)
    }

    fn save(&self) -> Result<(), LogbookError> {
        let json = serde_json::json!(self.applied.to_stored());
        Ok(write_private(&path_in(&self.home), format!("{json:#}\n").as_bytes())?)
    }
}

fn path_in(home: &Home) -> PathBuf {
    home.data_path(FOLDER).join("applied.json")
}

/// The conversations of `host` that began at the time `from` or later. Subagents are left out,
/// since their fixed prompts differ.
fn main_conversations(histories: &[History], host: Host, from: i64) -> Vec<&History> {
    let is_own = |history: &&History| history.host == host && !history.is_subagent;
    histories.iter().filter(is_own).filter(|history| history.started() >= from).collect()
}

fn smaller_prompt(host: Host, changes: &[&Change], histories: &[History]) -> Option<FollowUp> {
    let (first, last) = (changes.first()?, changes.last()?);
    let since = main_conversations(histories, host, last.at);
    let requests = || {
        since.iter().flat_map(|history| {
            history.requests.iter().map(|request| history.fixed_token_cost(request))
        })
    };
    let dollars_a_token = requests().sum::<f64>();
    let predicted = changes.iter().map(|change| change.tokens).sum::<u64>();
    let measured = first.before.opening.cast_signed() - Baseline::of(&since).opening.cast_signed();
    Some(FollowUp {
        agent: host,
        changes: changes.iter().map(|change| change.what.clone()).collect(),
        requests: requests().count(),
        predicted: predicted as f64 * dollars_a_token,
        saved: measured as f64 * dollars_a_token,
        method: format!(
            "By the provider's count, a first prompt is {measured} tokens smaller, against {predicted} predicted. \
             Any other change to it is in that too."
        ),
    })
}

fn other_setting(host: Host, change: &Change, histories: &[History]) -> FollowUp {
    let since = main_conversations(histories, host, change.at);
    let requests: usize = since.iter().map(|history| history.requests.len()).sum();
    let (saved, method) = if change.subject == Subject::CacheLifetime {
        let lifetimes = since.iter().filter_map(|history| history.lifetimes.as_ref());
        let long = lifetimes.filter(|lifetimes| lifetimes.had_an_hour);
        (
            long.map(|lifetimes| lifetimes.saved_by_an_hour(0)).sum(),
            "Modelled by replaying those requests with five minutes.",
        )
    } else {
        let less = change.before.dollars_a_request - Baseline::of(&since).dollars_a_request;
        (
            less * requests as f64,
            "By the mean cost of a request before and since, which also changes with the work.",
        )
    };
    FollowUp {
        agent: host,
        changes: vec![change.what.clone()],
        requests,
        predicted: change.dollars_a_request * requests as f64,
        saved,
        method: method.into(),
    }
}

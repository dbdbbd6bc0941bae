//! A repository's list of findings that are not secrets.
//!
//! Each line is a fingerprint of one value in one file, and a comment. The fingerprint has no key,
//! so it is the same on every machine, and no line number, so it survives edits around the value.

use std::collections::BTreeSet;
use std::path::Path;

use ctx_core::{Digest, read_within};

use crate::{FALSE_ALARMS_FILE, Repository, ScanError, Secret};

const MAX_LIST_BYTES: u64 = 4 << 20;
const DIGITS: usize = 32;
const HEADING: &str = "# What `ctx mask --check` passes over. Each line stands for one value in \
    one file.\n# All of them are still masked in what an agent sends.\n";

/// The values that a check passes over, each in one file.
#[derive(Debug, Default)]
pub struct FalseAlarms {
    text: String,
    fingerprints: BTreeSet<String>,
}

impl FalseAlarms {
    /// The list in the file at `path`.
    pub fn read(path: &Path) -> Result<Self, ScanError> {
        let name = path.display().to_string();
        let bytes = read_within(path, MAX_LIST_BYTES).map_err(ScanError::reading(&name))?;
        Self::parse(&name, &bytes)
    }

    /// As [`Self::read`], but a missing file is an empty list.
    pub fn read_if_present(path: &Path) -> Result<Self, ScanError> {
        if path.symlink_metadata().is_ok() { Self::read(path) } else { Ok(Self::default()) }
    }

    /// The list that the next commit will have. A line that is not staged would let a commit pass
    /// here, and fail in every other checkout.
    pub fn staged(repository: &Repository) -> Result<Self, ScanError> {
        let bytes = repository.staged_file(FALSE_ALARMS_FILE, MAX_LIST_BYTES)?;
        Self::parse(FALSE_ALARMS_FILE, &bytes.unwrap_or_default())
    }

    fn parse(name: &str, bytes: &[u8]) -> Result<Self, ScanError> {
        let text = encoding_rs::UTF_8.decode(bytes).0.into_owned();
        let mut fingerprints = BTreeSet::new();
        for (line, number) in text.lines().zip(1..) {
            let entry = line.split('#').next().unwrap_or_default().trim();
            if entry.len() == DIGITS && entry.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                fingerprints.insert(entry.to_ascii_lowercase());
            } else if !entry.is_empty() {
                // The line is not shown, since somebody may have pasted the value itself.
                return Err(ScanError::FalseAlarm { name: name.into(), line: number });
            }
        }
        Ok(Self { text, fingerprints })
    }

    pub(crate) fn excuses(&self, secret: &Secret) -> bool {
        // A fingerprint looks random, and its comment can have a name such as `password`.
        let is_own_entry = secret.path_from_root == FALSE_ALARMS_FILE
            && self.fingerprints.contains(&*String::from_utf8_lossy(&secret.value));
        is_own_entry || self.fingerprints.contains(&fingerprint(secret))
    }

    /// Adds a line for each of `secrets` that has none, and says how many it added.
    pub fn add(&mut self, secrets: &[Secret]) -> usize {
        if self.text.is_empty() {
            self.text = HEADING.into();
        } else if !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        let before = self.fingerprints.len();
        for secret in secrets {
            let fingerprint = fingerprint(secret);
            let path = secret.path_from_root.replace(char::is_control, " ");
            let line = format!("{fingerprint}  # {path} ({})\n", secret.kind);
            if self.fingerprints.insert(fingerprint) {
                self.text += &line;
            }
        }
        self.fingerprints.len() - before
    }

    /// The list as its file has it, with its comments.
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// Committed lists are matched by this digest, so its encoding must never change.
fn fingerprint(secret: &Secret) -> String {
    let bytes = [secret.path_from_root.as_bytes(), b"\0", &secret.value].concat();
    Digest::of_bytes("false-alarm", &bytes).to_string()[..DIGITS].into()
}

//! One branch of one conversation.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use ctx_core::Digest;
use rusqlite::Connection;
use serde_json::Value;

use crate::database::Store;
use crate::entry::{Entry, Header};
use crate::error::StoreError;
use crate::tree::{self, Branch, Tip};
use crate::{legacy, message};

/// How many of a conversation's branches are read whole to look for a message in them.
const RECENT_BRANCHES: usize = 8;

/// The entries of one branch of a conversation, in order. The journal keeps a message's text in
/// memory only until the store has saved it.
///
/// A conversation's name is its host's name, a dot, and the host's id for it.
pub struct Journal {
    store: Store,
    name: String,
    header: Header,
    entries: Vec<Entry>,
    unsaved_messages: HashMap<Digest, String>,
    /// The tip of the stored branch, as it was last read or written.
    stored: Option<Tip>,
    /// How many of `entries` the stored branch has, or `None` if `entries` no longer extend it.
    saved: Option<usize>,
    /// The stored branch has messages that `entries` lack. That branch is therefore kept, and
    /// `entries` are saved as a new branch.
    has_left_branch: bool,
    /// The file of an earlier ctx that the journal was read from. The file is deleted once the
    /// store has its content.
    legacy_file: Option<PathBuf>,
    /// Why the entries may not be all that was stored. While this is set, nothing is saved.
    problem: Option<StoreError>,
    /// Nothing more is stored, and what others store is not followed.
    is_in_memory: bool,
}

/// Opening.
impl Journal {
    /// The latest branch of the conversation called `name`, if that has been stored.
    pub fn open(store: &Store, name: &str) -> Result<Option<Self>, StoreError> {
        let stored = Self::read(store, name, |tables| tree::tips(tables, name, 1))?.pop();
        // A legacy file is newer than any branch, since saving a branch removes the file.
        let Some(file) = legacy::read_journal(store.home(), name)? else { return Ok(stored) };
        let mut journal = Self::new(store, name, file.header);
        journal.entries = file.entries;
        journal.unsaved_messages = file.messages;
        journal.problem = file.is_damaged.then(|| journal.damage_in(&file.path));
        journal.legacy_file = Some(file.path);
        if let Some(stored) = stored {
            journal.begin_with_the_rest_of(stored);
        }
        Ok(Some(journal))
    }

    /// Merges the `stored` branch into a journal from a legacy file. The earlier ctx that wrote the
    /// file knew nothing of that branch. Entries that only `stored` has are put first, as compacted
    /// history, so that their secrets stay known.
    fn begin_with_the_rest_of(&mut self, stored: Self) {
        let own: HashSet<Digest> = self.entries.iter().filter_map(Entry::message).collect();
        let is_lacking = |entry: &Entry| {
            entry.is_lasting() || entry.message().is_some_and(|message| !own.contains(&message))
        };
        let lacking: Vec<Entry> = stored.entries.into_iter().filter(is_lacking).collect();
        if !lacking.is_empty() {
            self.entries.splice(..0, lacking.into_iter().chain([Entry::Compacted]));
        }
        self.problem = self.problem.take().or(stored.problem);
    }

    /// As [`Self::open`], or else a new journal with this `header`. If the store cannot be read,
    /// the new journal has that error as its [problem](Self::problem).
    pub fn open_or_new(store: &Store, name: &str, header: Header) -> Self {
        let new = Self::new(store, name, header);
        match Self::open(store, name) {
            Ok(journal) => journal.unwrap_or(new),
            Err(error) => Self { problem: Some(error), ..new },
        }
    }

    /// This journal's branch as it is stored now or, if the branch is gone, what
    /// [`Self::open_or_new`] returns.
    #[must_use]
    pub fn reopened(&self) -> Self {
        let own = self.stored.and_then(|tip| {
            let tips = |tables: &Connection| {
                tree::tip_of(tables, &self.name, tip.branch).map(Vec::from_iter)
            };
            Self::read(&self.store, &self.name, tips).ok()?.pop()
        });
        own.unwrap_or_else(|| Self::open_or_new(&self.store, &self.name, self.header.clone()))
    }

    /// The conversation's other branches that were used last, the latest first.
    pub fn other_branches(&self) -> Result<Vec<Self>, StoreError> {
        self.other_branches_for(&[])
    }

    /// As [`Self::other_branches`], plus each older branch that ends in a message with one of these
    /// `keys`.
    pub fn other_branches_for(&self, keys: &[Digest]) -> Result<Vec<Self>, StoreError> {
        let own = self.stored.map(|tip| tip.branch);
        Self::read(&self.store, &self.name, |tables| {
            let mut wanted = Vec::new();
            for (rank, tip) in tree::tips(tables, &self.name, u32::MAX)?.into_iter().enumerate() {
                let is_wanted = rank < RECENT_BRANCHES
                    || tree::last_key(tables, tip)?.is_some_and(|key| keys.contains(&key));
                if is_wanted && Some(tip.branch) != own {
                    wanted.push(tip);
                }
            }
            Ok(wanted)
        })
    }

    /// Drops the damaged entries of every other branch, and returns whether any branch had some.
    pub fn give_up_on_damage_in_other_branches(&self) -> Result<bool, StoreError> {
        let own = self.stored.map(|tip| tip.branch);
        let tips = self.store.read(|tables| tree::tips(tables, &self.name, u32::MAX))?;
        let mut had_damage = false;
        for tip in tips.into_iter().filter(|tip| Some(tip.branch) != own) {
            let branch = Self::read(&self.store, &self.name, |_| Ok(vec![tip]))?.pop();
            if let Some(mut damaged) = branch.filter(|branch| branch.problem.is_some()) {
                damaged.give_up_on(&[]);
                damaged.save()?;
                had_damage = true;
            }
        }
        Ok(had_damage)
    }

    fn new(store: &Store, name: &str, header: Header) -> Self {
        Self {
            store: store.clone(),
            name: name.into(),
            header,
            entries: Vec::new(),
            unsaved_messages: HashMap::new(),
            stored: None,
            saved: None,
            has_left_branch: false,
            legacy_file: None,
            problem: None,
            is_in_memory: false,
        }
    }

    fn read(
        store: &Store,
        name: &str,
        tips: impl FnOnce(&Connection) -> rusqlite::Result<Vec<Tip>>,
    ) -> Result<Vec<Self>, StoreError> {
        let journal = |Branch { tip, header, entries, is_damaged }| {
            let new = Self::new(store, name, header);
            let problem = is_damaged.then(|| new.damage_in(store.path()));
            Self { stored: Some(tip), saved: Some(entries.len()), entries, problem, ..new }
        };
        let branches = store.read(|tables| {
            tips(tables)?
                .into_iter()
                .map(|tip| tree::read_branch(tables, tip))
                .collect::<Result<Vec<_>, _>>()
        })?;
        Ok(branches.into_iter().map(journal).collect())
    }
}

/// Reading.
impl Journal {
    /// The store that the journal is in.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The conversation's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The host's id for the conversation.
    pub fn id(&self) -> &str {
        self.name.split_once('.').map_or("", |(_, id)| id)
    }

    /// The conversation's folders and parent.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The journal's entries, the oldest first.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The pieces of the message with this `digest`, or `None` if its text is lost or altered.
    pub fn message(&self, digest: Digest) -> Result<Option<Vec<Value>>, StoreError> {
        if let Some(text) = self.unsaved_messages.get(&digest) {
            return Ok(message::pieces_in(text.as_bytes(), digest));
        }
        let text = self.store.read(|tables| tree::read_message(tables, digest))?;
        Ok(text.and_then(|text| message::pieces_in(&text, digest)))
    }

    /// Why the entries may not be all that was stored. A journal with a problem cannot be saved.
    pub fn problem(&self) -> Option<&StoreError> {
        self.problem.as_ref()
    }

    /// The error to report when the text of one of this journal's messages is lost.
    pub fn lost_message(&self) -> StoreError {
        self.damage_in(self.store.path())
    }

    fn damage_in(&self, path: &Path) -> StoreError {
        StoreError::Damaged { path: path.into(), id: self.id().into() }
    }

    /// Whether another process has changed this branch, or has stored this conversation first.
    pub fn is_outdated(&self) -> bool {
        let is_outdated = |tables: &Connection| match self.stored {
            Some(tip) => {
                tree::tip_of(tables, &self.name, tip.branch).map(|now| Some(now != Some(tip)))
            }
            None if self.legacy_file.as_ref().is_some_and(|file| file.exists()) => Ok(Some(false)),
            None => tree::tips(tables, &self.name, 1).map(|tips| Some(!tips.is_empty())),
        };
        // A deleted store has no branch, so a stored journal is outdated. An unreadable store does
        // not count as a change.
        let or_deleted = |known: Option<bool>| known.unwrap_or(self.stored.is_some());
        !self.is_in_memory && self.store.read(is_outdated).is_ok_and(or_deleted)
    }

    /// Whether [`Self::keep_in_memory`] has been called.
    pub fn is_in_memory(&self) -> bool {
        self.is_in_memory
    }

    /// Whether all entries are in the store, so that the journal can be opened again.
    pub fn is_saved(&self) -> bool {
        self.saved.unwrap_or(0) == self.entries.len()
    }
}

/// Changing.
impl Journal {
    /// Stops the journal from storing anything from now on.
    pub fn keep_in_memory(&mut self) {
        self.is_in_memory = true;
    }

    /// Holds the text of a message, and gives the entry to add for it.
    pub fn keep_message(&mut self, key: Digest, call: Option<String>, pieces: Vec<Value>) -> Entry {
        let text = message::text_of(pieces);
        let message = message::digest_of(text.as_bytes());
        self.unsaved_messages.insert(message, text);
        Entry::Said { key, call, message }
    }

    /// Holds the texts that `other` has not stored yet, so that its entries can be taken over.
    pub fn keep_messages_of(&mut self, other: &Self) {
        self.unsaved_messages.extend(other.unsaved_messages.clone());
    }

    /// Adds an entry, which the next [save](Self::save) stores.
    pub fn push(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    /// Replaces all entries with `entries`, and the working folder with `cwd`. No stored message is
    /// lost: if the old branch has messages that `entries` lack, that branch is kept.
    pub fn replace(&mut self, cwd: String, entries: Vec<Entry>) {
        let kept: HashSet<Digest> = entries.iter().filter_map(Entry::message).collect();
        let mut old = self.entries.iter().filter_map(Entry::message);
        self.has_left_branch |= old.any(|message| !kept.contains(&message));
        self.header.cwd = cwd;
        self.entries = entries;
        self.saved = None;
    }

    /// Clears the journal's [problem](Self::problem), accepting the loss of what could not be read,
    /// and drops the entries of the `lost` messages.
    pub fn give_up_on(&mut self, lost: &[Digest]) {
        self.entries.retain(|entry| entry.message().is_none_or(|message| !lost.contains(&message)));
        self.problem = None;
        self.saved = None;
    }

    /// Adds entries that take effect only if they are stored. If they cannot be, they are not
    /// added.
    pub fn commit(&mut self, entries: &[Entry]) -> Result<(), StoreError> {
        let before = self.entries.len();
        self.entries.extend_from_slice(entries);
        self.save().inspect_err(|_| self.entries.truncate(before))
    }

    /// Stores the entries that the stored branch lacks. After a failure, the next call tries them
    /// all again.
    pub fn save(&mut self) -> Result<(), StoreError> {
        if self.is_in_memory || self.saved == Some(self.entries.len()) {
            return Ok(());
        }
        if let Some(problem) = &self.problem {
            return Err(problem.clone());
        }
        let tip = self.store.write(|tables| self.write_to(tables))?.ok_or(StoreError::Changed)?;
        self.stored = Some(tip);
        self.saved = Some(self.entries.len());
        self.has_left_branch = false;
        self.unsaved_messages = HashMap::new();
        if let Some(file) = self.legacy_file.take() {
            self.store.flush()?;
            legacy::remove_journal(&file)?;
        }
        Ok(())
    }

    /// Gives the new tip, or `None` if another process has moved the branch.
    fn write_to(&self, tables: &Connection) -> rusqlite::Result<Option<Tip>> {
        if let Some(tip) = self.stored
            && tree::tip_of(tables, &self.name, tip.branch)? != Some(tip)
        {
            return Ok(None);
        }
        let mut last = self.saved.and(self.stored).and_then(|tip| tip.entry);
        for entry in &self.entries[self.saved.unwrap_or(0)..] {
            let text =
                entry.message().and_then(|digest| self.unsaved_messages.get_key_value(&digest));
            if let Some((digest, text)) = text {
                tree::write_message(tables, *digest, text)?;
            }
            last = Some(tree::write_entry(tables, last, entry)?);
        }
        let branch = self.stored.filter(|_| !self.has_left_branch).map(|tip| tip.branch);
        tree::write_branch(tables, &self.name, branch, &self.header, last).map(Some)
    }
}

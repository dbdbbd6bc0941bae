//! One thing that a call set out to do. A script or a patch can do several.

use std::borrow::Cow;
use std::fmt;

use foldhash::HashSet;

use super::new_lines::NewLines;

#[derive(Debug, PartialEq)]
pub(super) struct Act {
    pub(super) verb: Cow<'static, str>,
    /// Files, or one command or query.
    pub(super) subjects: Vec<String>,
    /// The subjects are files, so more files can be added to the list.
    pub(super) is_list: bool,
    /// Where a command ran, if that is not the project's folder.
    pub(super) folder: Option<String>,
    /// A script makes the call only on a condition that is not known.
    pub(super) is_uncertain: bool,
    pub(super) added: NewLines,
}

impl Act {
    pub(super) fn new(verb: impl Into<Cow<'static, str>>, subject: Option<String>) -> Self {
        let subjects = subject.into_iter().collect();
        Self {
            verb: verb.into(),
            subjects,
            is_list: false,
            folder: None,
            is_uncertain: false,
            added: NewLines::default(),
        }
    }

    pub(super) fn on_files(verb: &'static str, mut files: Vec<String>) -> Self {
        let mut seen = HashSet::default();
        files.retain(|file| seen.insert(file.clone()));
        Self { subjects: files, is_list: true, ..Self::new(verb, None) }
    }

    /// Merges `next` into this act if it does the same to more files, or adds to the same file.
    /// Returns whether it was merged.
    pub(super) fn absorb(&mut self, next: &Self) -> bool {
        if (&self.verb, self.is_uncertain) != (&next.verb, next.is_uncertain)
            || !self.is_list
            || !next.is_list
        {
            return false;
        }
        if !(self.added.is_empty() && next.added.is_empty()) {
            return self.subjects == next.subjects && self.added.append(&next.added);
        }
        let new: Vec<String> =
            next.subjects.iter().filter(|file| !self.subjects.contains(file)).cloned().collect();
        self.subjects.extend(new);
        true
    }
}

impl fmt::Display for Act {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_uncertain {
            write!(f, "perhaps ")?;
        }
        match (self.subjects.join(", "), self.is_list) {
            (none, _) if none.is_empty() => write!(f, "{}", self.verb)?,
            (files, true) => write!(f, "{} {files}", self.verb)?,
            (subject, false) => write!(f, "{} `{subject}`", self.verb)?,
        }
        self.folder.iter().try_for_each(|folder| write!(f, " in {folder}"))?;
        write!(f, "{}", self.added)
    }
}

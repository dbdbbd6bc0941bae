//! The recall tool: gets back anything on the branch, by its ref, its file's path or its text.

use std::fmt::Write as _;

use ctx_core::Ref;
use ctx_egress::Masker;

use super::action::{Use, resolve};
use super::content::BYTES_PER_TOKEN;
use super::describe::masked;
use super::history::Conversation;
use super::message::Position;
use super::original::Original;
use super::output::says_unchanged;
use super::query::{Query, RecallError, given};
use super::rounds::AnyRef;
use super::search::Found;

/// Tokens in one page of a recall. The model asks for longer text page by page.
pub(crate) const RECALL_PAGE_TOKENS: u64 = 8_000;

const PAGE_BYTES: usize = (RECALL_PAGE_TOKENS * BYTES_PER_TOKEN) as usize;
const LISTING_BYTES: usize = PAGE_BYTES / 5;
/// The most results whose pictures one recall returns.
const MOST_WITH_MEDIA: usize = 4;
const NOT_FOUND: &str = "Nothing holds that text.";

impl Conversation {
    /// Answers the recall tool with one page of text.
    /// The text is masked before it is searched or paged.
    pub fn answer_recall(
        &self,
        query: &Query,
        masker: Option<&Masker>,
    ) -> Result<String, RecallError> {
        let number = query.page.map_or(1, |page| page.max(1.0) as usize);
        let page = |text: &str, bytes| page(text, bytes, number);
        match (query.target(), given(query.search.as_deref())) {
            (None, None) => Err(RecallError::EmptyQuery),
            (None, Some(text)) => page(&listing(&self.search(text, masker)?), LISTING_BYTES),
            (Some(target), Some(text)) => {
                let reference = self.reference_for(target)?;
                let mut note = String::new();
                let positions = if target.parse() == Ok(reference) {
                    note = self.original(reference).as_ref().map(change_note).unwrap_or_default();
                    self.positions_of(reference).unwrap_or_default()
                } else {
                    self.uses_of(target).into_iter().rev().map(|(_, at)| at).collect()
                };
                let found = self.search_among(&positions, text, true, masker)?;
                Ok(masked(&note, masker).into_owned() + &page(&listing(&found), PAGE_BYTES)?)
            }
            (Some(target), None) => {
                let reference = self.reference_for(target)?;
                let original = self.original(reference).ok_or(RecallError::UnknownRef)?;
                let mut note = change_note(&original);
                // Providers refuse an empty block of text.
                if original.text.trim().is_empty() {
                    note.push_str("[ctx: this has no text.]");
                } else if self.results_with_media(reference).len() > MOST_WITH_MEDIA {
                    let _ = writeln!(
                        note,
                        "[ctx: only the last {MOST_WITH_MEDIA} results' pictures follow. Ask for others by their refs.]"
                    );
                }
                if target.parse() != Ok(reference) {
                    note = self.note_on_uses(target, reference) + &note;
                }
                Ok(masked(&note, masker).into_owned()
                    + &page(&masked(&original.text, masker), PAGE_BYTES)?)
            }
        }
    }

    /// The results whose pictures and documents go with the answer to `query`.
    pub fn media_for(&self, query: &Query) -> Vec<Position> {
        let is_first_page = query.page.is_none_or(|page| page < 2.0);
        let target =
            query.target().filter(|_| is_first_page && given(query.search.as_deref()).is_none());
        let reference = target.and_then(|target| self.reference_for(target).ok());
        let mut positions =
            reference.map(|reference| self.results_with_media(reference)).unwrap_or_default();
        positions.split_off(positions.len().saturating_sub(MOST_WITH_MEDIA))
    }

    fn results_with_media(&self, reference: AnyRef) -> Vec<Position> {
        let mut positions = self.positions_of(reference).unwrap_or_default();
        positions.retain(|&at| {
            self.message(at).result().is_some() && self.message(at).content.has_media()
        });
        positions
    }

    /// Resolves `target`, which is a ref or a file's path. A path gives the ref of the file's
    /// newest copy or, if no round has shown the file, of its last change.
    pub fn reference_for(&self, target: &str) -> Result<AnyRef, RecallError> {
        let typed = target.parse::<AnyRef>().ok();
        if let Some(known) = typed.filter(|&typed| self.positions_of(typed).is_some()) {
            return Ok(known);
        }
        let uses = self.uses_of(target);
        let newest = |is: fn(Use) -> bool| uses.iter().rfind(|(used, _)| is(*used));
        let copy = newest(|used| matches!(used, Use::ReadWhole | Use::WriteWhole))
            .or(newest(Use::is_read));
        match copy.or(uses.last()) {
            Some(&(_, at)) => Ok(AnyRef::Message(self.reference(at))),
            None if typed.is_none() && target.contains(['/', '.']) => Err(RecallError::UnknownPath),
            None => Err(RecallError::UnknownRef),
        }
    }

    /// The messages that show the file at `path`, oldest first: a read's result, and a change's
    /// call. If `path` matches no file from the working folder, it may match the end of a file's
    /// path.
    fn uses_of(&self, path: &str) -> Vec<(Use, Position)> {
        let mut uses = Vec::new();
        for (at, item) in self.items().iter().enumerate() {
            let has_worked = item.has_worked();
            let Some(info) = item.result.as_ref().filter(|_| has_worked) else { continue };
            for (used, file) in &info.action.files {
                let is_shown = used.is_read() && !says_unchanged(item.message.content.text());
                let holder = if used.is_change() {
                    info.call.map(|(reply, _)| reply)
                } else {
                    is_shown.then_some(at)
                };
                if let Some(holder) = holder {
                    uses.push((file.as_str(), *used, holder));
                }
            }
        }
        let files = || uses.iter().rev().map(|(file, ..)| *file);
        let ending = resolve("/", path);
        let exact = [self.cwd(), self.root()].map(|folder| resolve(folder, path));
        let file = exact.iter().find_map(|exact| files().find(|file| file == exact));
        let file = file.or_else(|| files().find(|file| file.ends_with(&ending)));
        let mut own: Vec<_> = uses
            .iter()
            .filter(|entry| Some(entry.0) == file)
            .map(|&(_, used, at)| (used, at))
            .collect();
        own.dedup_by_key(|(_, at)| *at);
        own
    }

    /// A line that says which copy of a file follows, and where its other parts and its changes
    /// are.
    fn note_on_uses(&self, path: &str, shown: AnyRef) -> String {
        const MOST_NAMED: usize = 12;
        let uses = self.uses_of(path);
        let others = uses.iter().filter(|&&(_, at)| self.reference(at) != shown.first());
        let told = |&(used, at): &(Use, Position)| {
            format!("{} {}", if used.is_change() { "change" } else { "read" }, self.reference(at))
        };
        let others: Vec<String> = others.rev().take(MOST_NAMED).map(told).collect();
        let more = if others.is_empty() {
            String::new()
        } else {
            format!(" Others, newest first: {}.", others.join(", "))
        };
        let item = self.find(shown.first()).map(|at| &self.items()[at]);
        let has_other_files =
            item.is_some_and(|item| item.reads().any(|file| Some(file) != item.reads().next()));
        let among = if has_other_files { ", which shows other files too" } else { "" };
        format!("[ctx: this is ref={shown}{among}.{more}]\n")
    }

    /// How many recalls the branch has had.
    pub fn recalls(&self) -> usize {
        self.items().iter().filter(|item| item.is_recall()).count()
    }

    /// The original text of a message, whatever has been cut, edited or compacted since.
    pub fn recall(&self, reference: Ref) -> Option<&str> {
        Some(self.message(self.find(reference)?).content.text())
    }
}

fn listing(found: &[Found]) -> String {
    if found.is_empty() {
        NOT_FOUND.into()
    } else {
        found.iter().map(Found::listed).collect::<Vec<_>>().join("\n")
    }
}

/// A line to put before an original whose files have changed, or else nothing.
fn change_note(original: &Original) -> String {
    const MOST_NAMED: usize = 8;
    let named: Vec<&str> = original.changed_files.iter().copied().take(MOST_NAMED).collect();
    let more = if original.changed_files.len() > MOST_NAMED { " and others" } else { "" };
    match named[..] {
        [] => String::new(),
        _ => format!("[ctx: this is the old text. Changed since: {}{more}.]\n", named.join(", ")),
    }
}

/// One page of `text`, ending at a line where it can. A text of one page comes back as it is.
fn page(text: &str, page_bytes: usize, number: usize) -> Result<String, RecallError> {
    let mut pages = Vec::new();
    let mut rest = text;
    while rest.len() > page_bytes {
        let most = rest.floor_char_boundary(page_bytes);
        let line_end = rest[..most].rfind('\n').filter(|&at| at > most / 2);
        let (page, after) = rest.split_at(line_end.map_or(most, |at| at + 1));
        pages.push(page);
        rest = after;
    }
    pages.push(rest);
    let count = pages.len();
    match pages.get(number - 1) {
        None => Err(RecallError::NoSuchPage { asked: number, pages: count }),
        Some(page) if number == count => Ok((*page).into()),
        Some(page) => {
            Ok(format!("{page}\n[Page {number} of {count}. Ask again with page={}.]", number + 1))
        }
    }
}

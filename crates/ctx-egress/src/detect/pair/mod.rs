//! Pairs names with their values, in each syntax that has them. Nothing here judges a value.

mod access_key;
mod address;
mod arguments;
mod assignment;
mod call;
mod candidate;
mod cells;
mod collection;
mod command;
mod document;
mod dump;
mod fallback;
mod fields;
mod hook;
mod link;
mod listing;
mod login;
mod lookup;
mod marker;
mod name;
mod programs;
mod record;
mod ruled;
mod sentence;
mod sql;
mod statement;
mod strings;
mod table;
mod value;
mod word;

use std::ops::Range;

use self::candidate::password;
pub(super) use self::candidate::{Pair, Syntax};
use self::name::Name;
pub(crate) use self::name::{Meaning, meaning};
use self::value::Value;

/// Which reader a word in the text calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reader {
    Name,
    SpacedName,
    AccessKey,
    Call,
    Login,
    Logon,
    Vault,
    LabelledRow,
    Url,
    Bearer,
    Cookie,
    StoredCookie,
    MailRelay,
    Dsn,
    Port,
    AccessRule,
    PasswordFile,
    Command,
    Identified,
    Insert,
    Marked,
}

const READERS: usize = Reader::Marked as usize + 1;

/// The words that call for a reader, in any letter case.
pub(super) fn anchors() -> impl Iterator<Item = (&'static str, Reader)> {
    let each = |words: &'static [&str], reader| words.iter().map(move |&word| (word, reader));
    each(name::ANCHORS, Reader::Name)
        .chain(name::spaced().map(|word| (word, Reader::SpacedName)))
        .chain(access_key::prefixes().map(|word| (word, Reader::AccessKey)))
        .chain(call::functions().map(|word| (word, Reader::Call)))
        .chain(each(login::USER_FLAGS, Reader::Login))
        .chain(each(login::LOGON_ANCHORS, Reader::Logon))
        .chain(each(collection::VAULT_ANCHORS, Reader::Vault))
        .chain(each(listing::ROW_LABELS, Reader::LabelledRow))
        .chain(each(&["://"], Reader::Url))
        .chain(each(&["bearer "], Reader::Bearer))
        .chain(each(&["cookie"], Reader::Cookie))
        .chain(each(&["\tTRUE\t", "\tFALSE\t"], Reader::StoredCookie))
        .chain(each(&["]:587", "]:465", "]:2525"], Reader::MailRelay))
        .chain(each(address::PORTS, Reader::Port))
        .chain(each(&[" on >"], Reader::AccessRule))
        .chain(each(&["@tcp(", "@unix(", "oracle:thin:"], Reader::Dsn))
        .chain(each(&[":5432:", ":5433:", ":6432:", ":*:"], Reader::PasswordFile))
        .chain(each(&["identified ", "set password for "], Reader::Identified))
        .chain(each(&["insert into "], Reader::Insert))
        .chain(marker::words().map(|word| (word, Reader::Marked)))
        .chain(command::programs().map(|word| (word, Reader::Command)))
}

/// An anchor that is worth reading, with the reader and the name that go with it.
pub(super) struct PendingRead {
    reader: Reader,
    anchor: Range<usize>,
    name: Name,
}

/// The pairs of one text, as its anchors are met in order.
pub(super) struct Pairs<'a> {
    text: &'a [u8],
    pub(super) found: Vec<Pair>,
    /// For each reader, the end of what it has read. Nothing is read twice, so time is linear.
    read_to: [usize; READERS],
    tables_to: usize,
    documents_to: usize,
}

impl<'a> Pairs<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, found: Vec::new(), read_to: [0; READERS], tables_to: 0, documents_to: 0 }
    }

    /// What `reader` has to read at `anchor`, if anything. Most names with `key` in them are no
    /// secret's.
    pub(super) fn pending_read(
        &mut self,
        reader: Reader,
        anchor: Range<usize>,
    ) -> Option<PendingRead> {
        let read_to = &mut self.read_to[reader as usize];
        if anchor.start < *read_to {
            return None;
        }
        let name = match reader {
            Reader::Name => Name::at(self.text, &anchor).inspect_err(|&end| *read_to = end).ok()?,
            Reader::SpacedName => Name::spaced(self.text, &anchor)?,
            _ => Name::implied(Meaning::Key),
        };
        Some(PendingRead { reader, anchor, name })
    }

    pub(super) fn read(&mut self, PendingRead { reader, anchor, name }: PendingRead) {
        let text = self.text;
        let found = &mut self.found;
        let read_to = &mut self.read_to[reader as usize];
        match reader {
            // These readers look at one place, and leave the text after it to be read.
            Reader::AccessKey => access_key::read(text, &anchor, found),
            Reader::Call => found.extend(call::read(text, &anchor)),
            Reader::Logon => found.extend(login::marked_logon(text, &anchor)),
            Reader::Port => found.extend(address::before_port(text, anchor.start)),
            Reader::AccessRule => found.push(login::access_rule(text, anchor.end)),
            Reader::Vault => collection::vault(text, &anchor, found),
            Reader::Marked => marker::read(text, &anchor, found),
            Reader::Login => login::after_flags(text, &anchor, found),
            Reader::Command => command::read(text, anchor, found),
            Reader::StoredCookie => found.extend(address::stored_cookie(text, anchor.end)),
            Reader::MailRelay => found.extend(address::mail_relay(text, anchor.end)),
            // These readers return how far they have read.
            Reader::Name | Reader::SpacedName => {
                self.read_to[reader as usize] = self.read_name(&name)
            }
            Reader::LabelledRow => *read_to = listing::labelled_row(text, &anchor, found),
            Reader::Url => {
                hook::read(text, anchor.end, found);
                *read_to = address::url(text, anchor.end, found);
            }
            Reader::Bearer => *read_to = address::bearer(text, anchor.end, found),
            Reader::Cookie => *read_to = address::cookies(text, anchor.end, found),
            Reader::Dsn => *read_to = address::dsn(text, anchor, found),
            Reader::PasswordFile => *read_to = address::password_file(text, anchor.start, found),
            Reader::Identified => *read_to = sql::identified(text, anchor.end, found),
            Reader::Insert => *read_to = sql::insert(text, anchor.end, found),
        }
    }

    fn read_name(&mut self, name: &Name) -> usize {
        let text = self.text;
        let found = &mut self.found;
        if name.span.end > self.documents_to {
            self.documents_to =
                document::secret(text, name, self.documents_to, found).max(self.documents_to);
        }
        if name.span.end > self.tables_to {
            self.tables_to = table::read(text, name, found);
        }
        record::read(text, name, found);
        sentence::read(text, name, found);
        found.extend(dump::read(text, name));
        listing::read(text, name, found);
        ruled::read(text, name, found);
        collection::read(text, name, found);
        if name.meaning > Meaning::Key {
            for value in fallback::after(text, name) {
                found.push(name.pair(value, Syntax::Inline));
            }
        }
        let end = assignment::read(text, name, found);
        if found.iter().any(|pair| pair.value.len() >= 16) && lookup::is_key(text, name) {
            found.retain(|pair| pair.name != name.span);
        }
        end
    }
}

/// The environment variable `NAME=value` that is the whole of `text`, if its name is a secret's.
pub(super) fn variable(text: &[u8], sign: usize) -> Option<Pair> {
    let name = Name { span: 0..sign, meaning: name::meaning(&text[..sign])? };
    Some(name.pair(Value::literal(sign + 1..text.len()), Syntax::Variable))
}

/// A word that is known to be all that a file says, where the file is named for a secret.
pub(super) fn only_word(span: Range<usize>) -> Pair {
    password(span)
}

/// The one word that a text says, as the value of a file that is named for a secret. A tool may put
/// a header before it, number its line, or add a reminder.
pub(super) fn whole(text: &[u8]) -> Option<Pair> {
    let after = |mark: &[u8]| memchr::memmem::find(text, mark).map(|at| at + mark.len());
    let start = after(b"Output:\n").or(after(b"\xef\xbb\xbf")).unwrap_or(0);
    let end = memchr::memmem::find(&text[start..], b"<system-reminder>")
        .map_or(text.len(), |at| start + at);
    let mut words = text[start..end].split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let first = [(); 4].map(|()| words.next());
    let ([Some(word), None, ..] | [Some(b"1"), Some(word), None | Some(b"2"), None]) = first else {
        return None;
    };
    let at = word.as_ptr().addr() - text.as_ptr().addr();
    word.iter().all(|&byte| byte > b' ').then(|| password(at..at + word.len()))
}

//! Screens the files of a request along with its strings, and reads each file only once.

use std::collections::HashMap;
use std::sync::Arc;

use ctx_core::Digest;
use ctx_egress::{Attachment, Author};

use crate::gate::{NotSent, Screened, Target};
use crate::session::Session;

/// Once the cached files hold this much text, the cache is emptied. A file that is still needed is
/// then read again.
const MOST_KEPT_BYTES: usize = 64 << 20;

/// The files that a conversation's requests have carried.
#[derive(Default)]
pub struct Attachments {
    /// The files that have been read, keyed by the digest of their base64.
    read: HashMap<Digest, Arc<Attachment>>,
    kept_bytes: usize,
}

impl Attachments {
    /// As [`Session::screen`], for a request that also has these `files` in base64. For each file,
    /// it returns the text to send instead, or `None` if the file is sent unchanged.
    ///
    /// Strings and files are screened together, so a secret found in one is masked in all.
    pub fn screen(
        &mut self,
        session: &mut Session,
        strings: &[(&str, Author)],
        files: &[impl AsRef<str>],
        target: Option<&Target>,
    ) -> Result<(Screened, Vec<Option<String>>), NotSent> {
        let files: Vec<_> = files.iter().map(|base64| self.read(base64.as_ref())).collect();
        let texts = files.iter().flat_map(|file| file.texts()).map(|text| (text, Author::Other));
        let all: Vec<_> = strings.iter().copied().chain(texts).collect();
        let mut screened = session.screen(&all, target)?;
        let masked = screened.strings.split_off(strings.len());
        let results = files.iter().zip(masked.as_chunks().0);
        let replacements: Vec<_> = results.map(|(file, masked)| file.replacement(masked)).collect();
        replacements.iter().flatten().for_each(|text| session.note_attached(text));
        Ok((screened, replacements))
    }

    fn read(&mut self, base64: &str) -> Arc<Attachment> {
        let key = Digest::of_bytes("attachment", base64.as_bytes());
        if let Some(file) = self.read.get(&key) {
            return Arc::clone(file);
        }
        if self.kept_bytes > MOST_KEPT_BYTES {
            self.read.clear();
            self.kept_bytes = 0;
        }
        let file = Arc::new(Attachment::from_base64(base64));
        self.kept_bytes += file.texts().iter().map(|text| text.len()).sum::<usize>();
        self.read.insert(key, Arc::clone(&file));
        file
    }
}

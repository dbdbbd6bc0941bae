//! Screens the files of a request along with its strings, and reads each file only once.

use std::collections::HashMap;
use std::sync::Arc;

use ctx_core::Digest;
use ctx_egress::{Attachment, Author};

use crate::gate::{NotSent, Screened, Target};
use crate::session::Session;

/// Once this much text is kept, it is all dropped, and read again if it is still needed.
const MOST_KEPT_BYTES: usize = 64 << 20;

/// The files that a conversation's requests have carried.
#[derive(Default)]
pub struct Attachments {
    /// By the digest of their base64.
    read: HashMap<Digest, Arc<Attachment>>,
    kept_bytes: usize,
}

impl Attachments {
    /// As [`Session::screen`], for a request that also has these `files` in base64. For each it
    /// gives the text to send in its place, or `None` if it goes as it is.
    ///
    /// They are screened together, so a secret that one of them names is masked in all.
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

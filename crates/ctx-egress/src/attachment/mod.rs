//! The text of a file that a request carries in base64, and what is sent in place of the file.
//!
//! A PDF cannot be masked where it is, since its text is compressed, and spelt in the codes of its
//! fonts. So one with a private value is sent as its masked text, and any other goes as it is.

mod contents;
#[cfg(feature = "pdf")]
mod pdf;
mod plain;

use base64::Engine as _;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use self::contents::{Contents, Unreadable, is_pdf};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

const REPLACED: &str = "[ctx: this file holds private values, so here is its text with them \
    replaced, and without its layout or pictures.]";

/// A file that a request carries, read so that its text can be checked for secrets.
#[derive(Debug)]
pub struct Attachment(Result<Contents, Unreadable>);

impl Attachment {
    /// Reads a PDF or a text file. An image, audio or video file counts as having no text.
    pub fn from_base64(base64: &str) -> Self {
        let unbroken =
            || base64.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect::<Vec<_>>();
        let bytes = BASE64.decode(base64).or_else(|_| BASE64.decode(unbroken()));
        Self(bytes.map_err(|_| Unreadable::Damaged).and_then(|bytes| read(&bytes)))
    }

    /// The texts to screen: what a reader sees, and what else the file holds.
    pub fn texts(&self) -> [&str; 2] {
        self.0.as_ref().map_or([""; 2], |contents| [&contents.visible, &contents.hidden])
    }

    /// The text to send in place of the file, or `None` if it may go as it is. `masked` has each of
    /// [its texts](Self::texts) masked, or `None` where that changed nothing.
    pub fn replacement(&self, masked: &[Option<String>; 2]) -> Option<String> {
        match (&self.0, masked) {
            (Err(why), _) => Some(format!(
                "[ctx: this file was not sent, since it could not be checked for secrets: {why}. \
                Get its text with a command, such as pdftotext, or tell the user.]"
            )),
            (Ok(_), [None, None]) => None,
            (Ok(contents), [visible, _]) => {
                Some(format!("{REPLACED}\n{}", visible.as_ref().unwrap_or(&contents.visible)))
            }
        }
    }
}

fn read(bytes: &[u8]) -> Result<Contents, Unreadable> {
    if is_pdf(bytes) {
        #[cfg(feature = "pdf")]
        return pdf::read(bytes);
        #[cfg(not(feature = "pdf"))]
        return Err(Unreadable::NoPdfReader);
    }
    if let Some(visible) = plain::text_of(bytes) {
        Ok(Contents { visible, hidden: String::new() })
    } else if infer::is_image(bytes) || infer::is_audio(bytes) || infer::is_video(bytes) {
        Ok(Contents::default())
    } else {
        Err(Unreadable::UnknownFormat)
    }
}

//! Reads a provider's response that was saved to a file: whole or streamed, in the formats of
//! Messages, Chat Completions and Responses, or as Claude Code prints it.

mod assembly;
mod failure;
mod framing;
mod reply;

use self::assembly::Assembly;
pub use self::reply::{NoReply, Reply};

impl Reply {
    /// The longest response that is read. A stream is many times the size of its text.
    pub const MAX_BYTES: u64 = 64 << 20;

    /// The reply in `saved`, which may have HTTP's headers before it or a code fence around it.
    /// A text that is not a provider's response is itself the reply.
    pub fn read(saved: &str) -> Result<Self, NoReply> {
        let body = framing::body(saved)?;
        if let Some(error) = failure::error_in_text(saved) {
            return Err(NoReply::Failed(ctx_core::text::clip(error, 200).into()));
        }
        let events = framing::event_data(body);
        let json = crate::json::mended(events.as_deref().unwrap_or(body));
        let mut assembly = Assembly::default();
        assembly.is_response = events.as_deref().is_some_and(|data| data.starts_with('{'));
        for value in serde_json::Deserializer::from_str(&json).into_iter() {
            match value {
                Ok(value) => assembly.take(&value)?,
                Err(_) if !assembly.is_response && !framing::starts_as_response(&json) => break,
                Err(error) if error.is_eof() => return Err(NoReply::CutOff),
                Err(error) => return Err(NoReply::Malformed(error.to_string())),
            }
        }
        if assembly.is_response && assembly.has_bare_answer {
            Err(NoReply::Malformed("it has findings outside the response too".into()))
        } else if assembly.is_response {
            assembly.finish()
        } else if assembly.has_unread_answer {
            Err(NoReply::UnknownFormat)
        } else {
            Ok(Self { text: saved.into(), ..Self::default() })
        }
    }
}

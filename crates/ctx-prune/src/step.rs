//! What a host tells ctx. The engine and the vault are given the same steps.

use ctx_core::FormatError;
use ctx_egress::SecretSite;

use crate::config::Profile;
use crate::conversation::{Content, Conversation, Message, Position};
use crate::edits::Event;

/// One thing that happened on a branch.
#[derive(Clone, Debug)]
pub enum Step {
    /// A message was added. The message takes the next [`Position`].
    Message(Message),
    /// The host replaced old history with a summary, which takes the next [`Position`].
    Compaction {
        /// What stands in for the old history.
        summary: String,
        /// The first old message that is still sent, if any is.
        keep_from: Option<Position>,
    },
    /// The host changed what an earlier message sends.
    HostEdit {
        /// The message.
        target: Position,
        /// The message's new content, or `None` to leave it out.
        content: Option<Content>,
    },
    /// A request that added no message: a cache refresh, or one that failed or was aborted.
    Touch {
        /// The [`Model::id`](crate::Model::id) that the request went to.
        model: String,
        /// When the request was made, in Unix milliseconds.
        at: i64,
    },
    /// A decision was recorded.
    Ledger(Event),
    /// Text that is in no message, and may show a secret. Only a vault reads it.
    Aside {
        /// A section of the system prompt, or output that the user kept from the model.
        text: String,
        /// Whether requests carry the text.
        is_sent: bool,
    },
    /// The user came back to this point from another branch. Only a vault reads this step.
    Rewind,
    /// The places of secrets that only the environment shows to be secrets. Only a vault reads
    /// them. If they cannot be read, the vault refuses to screen requests, and so nothing is sent.
    SecretSites(Result<Vec<SecretSite>, FormatError>),
}

impl Conversation {
    /// Builds the conversation from `steps`, for a caller that needs no plans.
    pub fn from_steps(cwd: &str, steps: impl IntoIterator<Item = Step>) -> Self {
        Self::for_host(cwd, Profile::default(), steps)
    }

    /// As [`Self::from_steps`], for a host with this `profile`.
    pub fn for_host(cwd: &str, profile: Profile, steps: impl IntoIterator<Item = Step>) -> Self {
        let mut conversation = Self::new(cwd, profile);
        for step in steps {
            match step {
                Step::Message(message) => drop(conversation.push(message)),
                Step::Compaction { summary, keep_from } => conversation.compact(summary, keep_from),
                Step::HostEdit { target, content } => drop(conversation.edit(target, content)),
                _ => {}
            }
        }
        conversation
    }
}

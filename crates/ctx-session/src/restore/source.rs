//! A value as the user knows it, such as `DB_PASSWORD` from `.env`.

use ctx_egress::Vault;

use super::workspace::Workspace;

/// Where a masked value came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueSource {
    /// The name that the value had at its source, if it had one.
    pub name: Option<String>,
    /// Where the value was found.
    pub place: Place,
}

/// Where a value was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// A file. The string is its path, relative to the working folder if the file is inside that.
    File(String),
    /// An environment variable.
    Environment,
    /// The value is known only from the conversation.
    Conversation,
}

pub(crate) fn source_of(vault: &Vault, cwd: &str, stand_in: &str) -> ValueSource {
    let origin = vault.origin(stand_in);
    let value = String::from_utf8_lossy(vault.value(stand_in).unwrap_or_default());
    let place = match Workspace::at(cwd).holder(&origin.files, &value) {
        Some(file) => Place::File(file),
        None if origin.is_environment => Place::Environment,
        None => Place::Conversation,
    };
    ValueSource { name: origin.name, place }
}

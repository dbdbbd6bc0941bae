//! State as a fold over events, and versions for whatever is stored.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// State that changes only through events, so that the same events give the same state.
pub trait Reducer: Default {
    /// What can happen.
    type Event;

    /// Applies one event.
    fn apply(&mut self, event: &Self::Event);

    /// The state after `events`.
    fn fold<'a>(events: impl IntoIterator<Item = &'a Self::Event>) -> Self
    where
        Self::Event: 'a,
    {
        let mut state = Self::default();
        for event in events {
            state.apply(event);
        }
        state
    }
}

/// A JSON object that is stored, with a `version` key in front of its own.
pub trait Format: Serialize + DeserializeOwned {
    /// What to call the format in an error.
    const NAME: &'static str;
    /// The version that this build writes, and the newest that it reads.
    const VERSION: u64;

    /// The stored form.
    fn to_stored(&self) -> Stored<&Self> {
        Stored { version: Self::VERSION, value: self }
    }

    /// Reads the stored form, refusing a version from the future before looking at the rest.
    fn from_stored(mut stored: Value) -> Result<Self, FormatError> {
        let name = Self::NAME;
        let version = stored.as_object_mut().and_then(|object| object.shift_remove("version"));
        match version.as_ref().and_then(Value::as_u64) {
            None => Err(FormatError::Invalid { name, cause: "it has no version".into() }),
            Some(found) if found > Self::VERSION => {
                Err(FormatError::Newer { name, found, known: Self::VERSION })
            }
            Some(_) => serde_json::from_value(stored)
                .map_err(|error| FormatError::Invalid { name, cause: error.to_string() }),
        }
    }
}

/// A value of a [`Format`] with its version.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Stored<T> {
    /// The version of the format.
    pub version: u64,
    #[serde(flatten)]
    value: T,
}

/// Stored data that this build cannot read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each field is")]
pub enum FormatError {
    #[error("the {name} has format {found}, and this ctx reads up to {known}; upgrade ctx")]
    Newer { name: &'static str, found: u64, known: u64 },
    #[error("the {name} is damaged: {cause}")]
    Invalid { name: &'static str, cause: String },
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Note {
        text: String,
    }

    impl Format for Note {
        const NAME: &'static str = "note";
        const VERSION: u64 = 1;
    }

    #[test]
    fn stored_values_round_trip_and_newer_ones_are_refused() {
        let note = Note { text: "hello".into() };
        let stored = json!(note.to_stored());
        assert_eq!(stored.to_string(), r#"{"version":1,"text":"hello"}"#);
        assert_eq!(Note::from_stored(stored), Ok(note));
        let newer = Note::from_stored(json!({"version": 2, "words": []}));
        assert_eq!(newer, Err(FormatError::Newer { name: "note", found: 2, known: 1 }));
        assert!(matches!(Note::from_stored(json!([])), Err(FormatError::Invalid { .. })));
    }
}

//! Content as it was found: sources, their fragments, and a snapshot that binds them to a recipe.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Digest, Label, Reason, canonical_json};

/// How much a source matters, from most to least.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Priority {
    /// The source is never cut.
    Mandatory,
    /// The source is packed before those of medium and low priority.
    High,
    /// The source is packed after those of high priority.
    #[default]
    Medium,
    /// The source gets what room is left.
    Low,
}

impl fmt::Display for Priority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Where a source's content comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// The working tree.
    #[default]
    Files,
    /// A git revision or diff.
    Git,
    /// The recipe itself.
    Text,
    /// A command's output.
    Command,
}

/// A group of fragments that share their origin, priority and label.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Source {
    /// The source's name, which no other source of the snapshot has.
    pub id: String,
    /// Where the content comes from.
    pub origin: Origin,
    /// How much the source matters.
    pub priority: Priority,
    /// How private the content is, and how far it is trusted.
    pub label: Label,
    /// No packet can be made without this source.
    pub required: bool,
    /// The source is packed whole or not at all.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_indivisible: bool,
    /// The revision that the source was found at.
    pub revision: Option<String>,
    /// If this is set, the source is stale at any other revision.
    pub expected_revision: Option<String>,
    /// A fragment that is older than this many seconds is stale.
    pub max_age: Option<u64>,
    /// The facts that the source is declared to state, as a map from each fact's key to its value.
    /// Two sources contradict each other if they have different values for a key.
    pub claims: BTreeMap<String, String>,
    /// Why the source could not be read, if it is missing.
    pub missing: Option<String>,
    /// The source's content.
    #[serde(skip)]
    pub fragments: Vec<Fragment>,
}

/// How a fragment's text was got from its bytes, where that lost more than line ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Conversion {
    /// The bytes that were not UTF-8 became U+FFFD.
    NotUtf8,
    /// The text is only the source of a notebook's cells.
    Notebook,
}

impl fmt::Display for Conversion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotUtf8 => "not UTF-8, so some characters are replaced",
            Self::Notebook => "its cells' source only",
        })
    }
}

/// One piece of content: one file, one file's diff, one text.
#[derive(Clone, Debug, Serialize)]
pub struct Fragment {
    /// The workspace that the fragment was read in.
    pub workspace: String,
    /// The fragment's path in the workspace, or its source's id.
    pub name: String,
    /// The digest of the fragment's text, or of its bytes if it has none.
    pub digest: Digest,
    /// The digest of the bytes that the fragment was read from.
    #[serde(skip)]
    pub read_from: Digest,
    /// What was lost in converting those bytes to text, if anything.
    #[serde(skip)]
    pub conversion: Option<Conversion>,
    /// For a diff, the versions of its file. They are never sent, and show which values are secret.
    #[serde(skip)]
    pub versions: Vec<String>,
    /// For a command's output, the command's words. They may show that a bare value is a secret.
    #[serde(skip)]
    pub command: Vec<String>,
    /// The fragment's size in bytes.
    pub bytes: u64,
    /// When the fragment was last known to be current, in Unix seconds.
    #[serde(skip)]
    pub observed_at: Option<i64>,
    /// The fragment's text, or why it has none.
    #[serde(skip)]
    pub text: Result<String, Reason>,
}

impl Fragment {
    /// A fragment of text. Its line ends become `\n`, and control characters their visible symbols,
    /// so that one file gives one fragment on every platform and in every format.
    pub fn of_text(workspace: &str, name: &str, text: &str) -> Self {
        let is_control = |byte: u8| byte < b' ' && byte != b'\n' && byte != b'\t';
        let visible = |c: char| match c {
            '\n' | '\t' => c,
            '\r' => '\n',
            ..' ' => char::from_u32(0x2400 + u32::from(c)).unwrap_or(c),
            '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
            _ => c,
        };
        // A fold has no early exit, so the compiler vectorises it.
        let is_odd = |byte: u8| u8::from(is_control(byte) || byte == 0xef);
        let is_plain = text.bytes().fold(0, |any, byte| any | is_odd(byte)) == 0;
        let text: String = if is_plain {
            text.into()
        } else {
            text.replace("\r\n", "\n").chars().map(visible).collect()
        };
        let described = Self::without_text(workspace, name, text.as_bytes(), Reason::Binary);
        Self { text: Ok(text), ..described }
    }

    /// A fragment that can only be omitted.
    pub fn without_text(workspace: &str, name: &str, bytes: &[u8], reason: Reason) -> Self {
        let digest = Self::digest_of(bytes);
        Self {
            workspace: workspace.into(),
            name: name.into(),
            digest,
            read_from: digest,
            conversion: None,
            versions: Vec::new(),
            command: Vec::new(),
            bytes: bytes.len() as u64,
            observed_at: None,
            text: Err(reason),
        }
    }

    /// The digest that a fragment of these bytes has.
    pub fn digest_of(bytes: &[u8]) -> Digest {
        Digest::of_bytes("fragment", bytes)
    }
}

/// Which workspace and recipe something belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Provenance {
    /// The workspace's name.
    pub workspace: String,
    /// The recipe's name.
    pub recipe_id: String,
    /// The digest of what the recipe says.
    pub recipe_digest: Digest,
}

/// Every source of one recipe, as it was at one time.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The workspace and the recipe that the snapshot was taken for.
    pub provenance: Provenance,
    /// The digest of the provenance and the sources. The order of the sources does not affect it.
    pub id: Digest,
    /// The sources.
    pub sources: Vec<Source>,
}

impl Snapshot {
    /// A snapshot whose id is computed by [`Self::identity`].
    pub fn new(provenance: Provenance, sources: Vec<Source>) -> Self {
        Self { id: Self::identity(&provenance, &sources), provenance, sources }
    }

    /// The id that a snapshot of `provenance` and `sources` has. It is the digest of sorted lines
    /// of canonical JSON: one for the provenance, one for each source, and one for each fragment.
    pub fn identity(provenance: &Provenance, sources: &[Source]) -> Digest {
        let mut lines = vec![canonical_line(provenance)];
        for source in sources {
            let mut record = serde_json::json!(source);
            // The reason is a message, whose wording can come from the system or from Rust.
            record["missing"] = source.missing.is_some().into();
            lines.push(canonical_line(&record));
            lines.extend(
                source.fragments.iter().map(|f| canonical_line(&(&source.id, &f.name, f.digest))),
            );
        }
        lines.sort_unstable();
        Digest::of_bytes("snapshot", &lines.join(&b'\n'))
    }
}

/// One line of a snapshot's identity. The values have string keys and no floats, so they always
/// have a canonical form.
fn canonical_line(value: &impl Serialize) -> Vec<u8> {
    canonical_json(value).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_identity_is_pinned_for_awkward_names_in_any_order() {
        let (workspace, recipe_id) = ("w\u{a0}".to_owned(), "r".to_owned());
        let provenance =
            Provenance { workspace, recipe_id, recipe_digest: Digest::from_bytes([0; 32]) };
        let names = ["it's \"a\"\\\n\0", "e\u{301}\u{200b}\u{7f}", "日本\u{1f600}\u{378}"];
        let fragments = names.map(|name| Fragment::of_text("w", name, "text")).into();
        let mut sources = [
            Source { id: "\u{301}\t".into(), fragments, ..Source::default() },
            Source { id: "gone".into(), missing: Some("no such file".into()), ..Source::default() },
        ];
        let pinned = "a68d4d9b5d3f48123ddc3f39591b5f436521522e731b9757ec3c5c4cffe04849";
        assert_eq!(Snapshot::identity(&provenance, &sources).to_string(), pinned);

        sources[0].fragments.reverse();
        sources[1].missing = Some("worded otherwise".into());
        sources.reverse();
        assert_eq!(Snapshot::identity(&provenance, &sources).to_string(), pinned);
    }
}

//! The user's private keys. Each is made on first use, and never replaced.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use ctx_core::{Digest, Format, FormatError, PublicKey, Signer, SigningKey};
use ctx_egress::{InvalidRule, Key, Masker, Private};
use serde::{Deserialize, Serialize};

use crate::{FileError, Home};

/// A stored key starts with this prefix, by which ctx's own masking rules recognise it.
const PREFIX: &str = "ctxkey_";

#[derive(Serialize, Deserialize)]
struct KeyFile {
    key: String,
}

impl Format for KeyFile {
    const NAME: &'static str = "key";
    const VERSION: u64 = 1;
}

/// Why a key cannot be read or created.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum KeyError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}: {cause}. Restore it, or delete it to get a new key", path.display())]
    Unreadable { path: PathBuf, cause: FormatError },
    #[error(transparent)]
    Rule(#[from] InvalidRule),
}

impl Home {
    /// The 32 bytes of the key called `name`.
    pub fn key(&self, name: &str) -> Result<[u8; 32], KeyError> {
        let path = self.key_path(name);
        if !path.exists() {
            create(&self.data_folder("keys")?, &path).map_err(FileError::to("create", &path))?;
        }
        read(&path)
    }

    fn key_path(&self, name: &str) -> PathBuf {
        self.data.join("keys").join(format!("{name}.json"))
    }

    /// The key that signs the user's packets and logs.
    pub fn signing_key(&self) -> Result<SigningKey, KeyError> {
        Ok(SigningKey::from_seed(self.key("signing")?))
    }

    /// The public half of the signing key, if there is one yet.
    pub fn public_key(&self) -> Result<Option<PublicKey>, KeyError> {
        self.key_path("signing").exists().then(|| Ok(self.signing_key()?.public_key())).transpose()
    }

    /// A masker under the user's key and `rules`. It knows the secrets in this home's
    /// environment, and ctx's own keys.
    pub fn masker(&self, rules: &Private) -> Result<Masker, KeyError> {
        Ok(self.masker_under(Key::new(self.key("mask")?), rules)?)
    }

    /// Whether work that was begun under this home would go the same under `other`: it has the
    /// same folders and switches, and knows every secret in the environment of `other`.
    pub fn is_compatible_with(&self, other: &Self) -> bool {
        let mut new_secrets = Masker::blank();
        for (name, value) in other.environment.beyond(&self.environment) {
            new_secrets.learn_variable(name.as_bytes(), value.as_bytes());
        }
        (&self.config, &self.data, &self.overrides)
            == (&other.config, &other.data, &other.overrides)
            && new_secrets.learned() == 0
    }

    /// As [`Self::masker`], under another key.
    pub fn masker_under(&self, key: Key, rules: &Private) -> Result<Masker, InvalidRule> {
        let mut masker = Masker::new(key, rules)?;
        for (name, value) in self.environment.iter() {
            masker.learn_variable(name.as_bytes(), value.as_bytes());
        }
        let files = self.data.join("keys").read_dir().into_iter().flatten().flatten();
        for key in files.filter_map(|file| read(&file.path()).ok()) {
            masker.learn_variable(b"SECRET", Digest::from_bytes(key).to_string().as_bytes());
        }
        Ok(masker)
    }
}

fn create(folder: &Path, path: &Path) -> std::io::Result<()> {
    let mut key = [0; 32];
    getrandom::fill(&mut key).map_err(|error| std::io::Error::other(error.to_string()))?;
    let stored = KeyFile { key: format!("{PREFIX}{}", Digest::from_bytes(key)) };
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", serde_json::json!(stored.to_stored()))?;
    file.as_file().sync_all()?;
    // If another process has created the file first, its key is used.
    match file.persist_noclobber(path) {
        Err(error) if error.error.kind() != ErrorKind::AlreadyExists => Err(error.error),
        _ => Ok(()),
    }
}

fn read(path: &Path) -> Result<[u8; 32], KeyError> {
    let text = crate::settings::read(path)?;
    let key =
        KeyFile::from_stored(serde_json::from_str(&text).unwrap_or_default()).and_then(|file| {
            let digits =
                file.key.strip_prefix(PREFIX).and_then(|digits| digits.parse::<Digest>().ok());
            digits.ok_or(FormatError::Invalid {
                name: KeyFile::NAME,
                cause: "it is not 64 hex digits".into(),
            })
        });
    Ok(*key.map_err(|cause| KeyError::Unreadable { path: path.into(), cause })?.as_bytes())
}

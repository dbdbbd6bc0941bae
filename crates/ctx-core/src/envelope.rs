//! DSSE envelopes, signed with Ed25519.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{DecodePublicKey, EncodePublicKey};
use ed25519_dalek::{Signature, Signer as _, VerifyingKey};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;

/// Something that signs, such as a [`SigningKey`] or a hardware token.
pub trait Signer {
    /// The public key that verifies this signer's signatures.
    fn public_key(&self) -> PublicKey;

    /// Signs `message`, or says why it cannot.
    fn sign(&self, message: &[u8]) -> Result<[u8; 64], String>;
}

/// A private key in memory.
pub struct SigningKey(ed25519_dalek::SigningKey);

impl SigningKey {
    /// The key with this seed of 32 random bytes.
    pub fn from_seed(seed: [u8; 32]) -> Self {
        Self(ed25519_dalek::SigningKey::from_bytes(&seed))
    }
}

impl Signer for SigningKey {
    fn public_key(&self) -> PublicKey {
        PublicKey(self.0.verifying_key())
    }

    fn sign(&self, message: &[u8]) -> Result<[u8; 64], String> {
        Ok(self.0.sign(message).to_bytes())
    }
}

/// The public half of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PublicKey(VerifyingKey);

impl PublicKey {
    /// Reads the PEM block in `text`, however it has been indented or wrapped.
    pub fn from_pem(text: &str) -> Option<Self> {
        let body = text.split_once("-----BEGIN PUBLIC KEY-----")?.1.split_once("-----END")?.0;
        let der = STANDARD.decode(body.split_whitespace().collect::<String>()).ok()?;
        VerifyingKey::from_public_key_der(&der).ok().map(Self)
    }

    /// As PEM, which OpenSSL reads.
    pub fn to_pem(self) -> String {
        self.0.to_public_key_pem(LineEnding::LF).unwrap_or_default()
    }

    /// A short name for the key. A matching id does not prove who signed something.
    pub fn id(self) -> String {
        Digest::of_bytes("public-key", self.0.as_bytes()).to_string()[..16].into()
    }

    /// Whether `signature`, in base64, is this key's over a payload of this type.
    pub(crate) fn has_signed(self, kind: &str, payload: &[u8], signature: &str) -> bool {
        let Ok(bytes) = STANDARD.decode(signature) else { return false };
        let Ok(signature) = Signature::from_slice(&bytes) else { return false };
        self.0.verify_strict(&pre_auth_encoding(kind, payload), &signature).is_ok()
    }
}

/// A signature, in base64, over a payload of this type.
pub(crate) fn sign(signer: &dyn Signer, kind: &str, payload: &[u8]) -> Result<String, String> {
    Ok(STANDARD.encode(signer.sign(&pre_auth_encoding(kind, payload))?))
}

/// DSSE's pre-authentication encoding.
fn pre_auth_encoding(kind: &str, payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {kind} {} ", kind.len(), payload.len()).as_bytes(), payload].concat()
}

/// A signed payload.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Envelope {
    payload_type: String,
    /// Base64.
    payload: String,
    signatures: Vec<Signed>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Signed {
    keyid: String,
    /// Base64.
    sig: String,
}

/// Why an envelope could not be read or verified.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum EnvelopeError {
    #[error("it is not a signed envelope of the type {0}")]
    Malformed(&'static str),
    #[error("it is not signed by the key {0}; if someone else made it, give their key with --key")]
    OtherKey(String),
    #[error("its signature does not match its content")]
    Forged,
}

impl Envelope {
    /// Signs `payload`.
    pub fn seal(kind: &str, payload: &[u8], signer: &dyn Signer) -> Result<Self, String> {
        let signed = Signed { keyid: signer.public_key().id(), sig: sign(signer, kind, payload)? };
        Ok(Self {
            payload_type: kind.into(),
            payload: STANDARD.encode(payload),
            signatures: vec![signed],
        })
    }

    /// Reads an envelope of one type from its JSON.
    pub fn parse(kind: &'static str, json: &[u8]) -> Result<Self, EnvelopeError> {
        let envelope =
            serde_json::from_slice::<Self>(json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json));
        envelope
            .ok()
            .filter(|envelope| envelope.payload_type == kind)
            .ok_or(EnvelopeError::Malformed(kind))
    }

    /// As JSON, for a file.
    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    /// The payload, if `key` has signed it. An envelope never brings its own key.
    pub fn open(&self, key: PublicKey) -> Result<Vec<u8>, EnvelopeError> {
        let payload = self.unverified()?;
        let signed = self.signatures.iter().find(|signed| signed.keyid == key.id());
        let signed = signed.ok_or_else(|| EnvelopeError::OtherKey(key.id()))?;
        key.has_signed(&self.payload_type, &payload, &signed.sig)
            .then_some(payload)
            .ok_or(EnvelopeError::Forged)
    }

    /// The payload, with no check of who wrote it.
    pub fn unverified(&self) -> Result<Vec<u8>, EnvelopeError> {
        STANDARD.decode(&self.payload).map_err(|_| EnvelopeError::Forged)
    }
}

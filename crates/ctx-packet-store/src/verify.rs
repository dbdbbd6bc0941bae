//! Checks that a folder holds the packet that its manifest signs.

use ctx_core::{Digest, FormatError, PublicKey};
use ctx_packet::{Bpe, Manifest, ManifestError, Violation, check, fragments_of, render};

use crate::folder::other_renderings;
use crate::{MANIFEST, PACKET, PacketFolder, PacketStoreError};

/// The outcome of each check of a packet's folder, in the order that they ran.
#[derive(Debug, Default)]
pub struct Verification {
    /// The checks that held.
    pub passed: Vec<Passed>,
    /// What is wrong. The packet can be relied on only if this is empty.
    pub problems: Vec<Problem>,
    /// The folder's content, if the signature holds and the packet can be read.
    pub signed: Option<SignedPacket>,
}

/// A manifest whose signature holds, and the packet that was found beside it.
#[derive(Debug)]
pub struct SignedPacket {
    /// The manifest.
    pub manifest: Manifest,
    /// The packet, as Markdown.
    pub packet: String,
}

/// A check that held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant says what its fields are")]
pub enum Passed {
    /// The manifest with this id is signed by the given key.
    Signature { manifest: Digest },
    /// The Markdown packet is the one that the manifest lists, and has this size.
    Packet { fragments: usize, tokens: u64 },
    /// This file is the same packet in another format.
    Rendering { file: &'static str },
}

/// A check that failed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum Problem {
    #[error("{MANIFEST}: {0}")]
    Manifest(ManifestError),
    #[error("{PACKET} is missing, or is not UTF-8")]
    NoPacket,
    #[error(transparent)]
    Violation(Violation),
    #[error("{PACKET} has CRLF line ends, which ctx never writes: something converted it")]
    ConvertedLineEnds,
    #[error("{file} is not the signed packet")]
    Rendering { file: &'static str },
}

/// Checks that `key` signed the manifest in `folder`, and that the other files match the manifest.
pub fn verify(folder: &PacketFolder, key: PublicKey) -> Result<Verification, PacketStoreError> {
    let mut found = Verification::default();
    let manifest = match folder.open(Some(key))? {
        Ok(manifest) => manifest,
        Err(ManifestError::Format(newer @ FormatError::Newer { .. })) => {
            return Err(PacketStoreError::NewerManifest(newer));
        }
        Err(error) => return Ok(found.stopped_by(Problem::Manifest(error))),
    };
    found.passed.push(Passed::Signature { manifest: manifest.id() });
    let counter = Bpe::named(&manifest.counter)
        .ok_or_else(|| PacketStoreError::UnknownCounter(manifest.counter.clone()))?;
    let Some(packet) = folder.read(PACKET)?.and_then(|bytes| String::from_utf8(bytes).ok()) else {
        return Ok(found.stopped_by(Problem::NoPacket));
    };
    let signed = SignedPacket { manifest, packet };
    found.check_packet(&signed, counter);
    found.check_renderings(&signed, folder)?;
    Ok(Verification { signed: Some(signed), ..found })
}

impl Verification {
    fn stopped_by(mut self, problem: Problem) -> Self {
        self.problems.push(problem);
        self
    }

    fn check_packet(&mut self, SignedPacket { manifest, packet }: &SignedPacket, counter: Bpe) {
        let violations = check(manifest, packet, &counter);
        if violations.is_empty() {
            let fragments = manifest.included.len();
            let tokens = manifest.tokens;
            self.passed.push(Passed::Packet { fragments, tokens });
        }
        self.problems.extend(violations.into_iter().map(Problem::Violation));
        if packet.contains("\r\n") {
            self.problems.push(Problem::ConvertedLineEnds);
        }
    }

    fn check_renderings(
        &mut self,
        SignedPacket { manifest, packet }: &SignedPacket,
        folder: &PacketFolder,
    ) -> Result<(), PacketStoreError> {
        for (format, file) in other_renderings() {
            let Some(found) = folder.read(file)? else { continue };
            if found == render(manifest, &fragments_of(packet), format).as_bytes() {
                self.passed.push(Passed::Rendering { file });
            } else {
                self.problems.push(Problem::Rendering { file });
            }
        }
        Ok(())
    }
}

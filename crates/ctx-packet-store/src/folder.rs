//! A packet's folder, whose files appear together or not at all.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use ctx_core::{Digest, FormatError, PublicKey};
use ctx_home::FileError;
use ctx_packet::{Compiled, Format, Manifest, ManifestError};

use crate::{PacketStoreError, file};

/// The name of the signed manifest in a packet's folder.
pub const MANIFEST: &str = "manifest.json";
/// The name of the Markdown packet in a packet's folder.
pub const PACKET: &str = "packet.md";

/// A folder that holds one packet, its manifest, and at most one other rendering of it.
#[derive(Clone, Debug)]
pub struct PacketFolder(PathBuf);

impl PacketFolder {
    /// The folder at `path`, which need not exist yet.
    pub fn at(path: &Path) -> Self {
        Self(path.into())
    }

    /// A writer for this folder. Writing replaces the whole folder, so this fails if the folder
    /// holds anything but an earlier packet.
    pub fn writer(&self) -> Result<PacketWriter, PacketStoreError> {
        let path = self.0.clone();
        let names = match self.names() {
            Ok(names) if names.is_empty() => return Ok(PacketWriter(path)),
            Ok(names) => names,
            Err(cause) => return Err(PacketStoreError::NotAFolder { path, cause }),
        };
        let is_own =
            |name: &OsString| name == MANIFEST || Format::ALL.iter().any(|(.., file)| name == file);
        match names.iter().all(is_own).then(|| self.open(None)) {
            Some(Ok(Ok(_))) => Ok(PacketWriter(path)),
            Some(Ok(Err(cause @ ManifestError::Format(FormatError::Newer { .. })))) => {
                Err(PacketStoreError::Manifest { path, cause })
            }
            _ => Err(PacketStoreError::OtherFiles(path)),
        }
    }

    fn names(&self) -> io::Result<Vec<OsString>> {
        if !self.0.exists() {
            return Ok(Vec::new());
        }
        self.0.read_dir()?.map(|entry| Ok(entry?.file_name())).collect()
    }

    /// The manifest, with no check of its signature. Use [`verify`](crate::verify) to rely on it.
    pub fn unverified_manifest(&self) -> Result<Manifest, PacketStoreError> {
        let path = self.0.join(MANIFEST);
        self.open(None)?.map_err(|cause| PacketStoreError::Manifest { path, cause })
    }

    /// Whether the folder holds a packet that differs from the one that `manifest` describes.
    pub fn differs_from(&self, manifest: &Manifest) -> Result<bool, PacketStoreError> {
        let digest = self.read(PACKET)?.map(|packet| Digest::of_bytes("packet", &packet));
        Ok(digest.is_some_and(|digest| digest != manifest.packet))
    }

    /// The manifest, or what is wrong with it. Its signature is checked if there is a `key`.
    pub(crate) fn open(
        &self,
        key: Option<PublicKey>,
    ) -> Result<Result<Manifest, ManifestError>, FileError> {
        Ok(Manifest::open(&file::read(&self.0.join(MANIFEST))?, key))
    }

    /// The bytes of the file `name`, if the folder has it.
    pub(crate) fn read(&self, name: &str) -> Result<Option<Vec<u8>>, FileError> {
        let path = self.0.join(name);
        path.exists().then(|| file::read(&path)).transpose()
    }
}

/// Writes a [`PacketFolder`] that has been found safe to replace.
#[derive(Debug)]
pub struct PacketWriter(PathBuf);

impl PacketWriter {
    /// Replaces the whole folder with `compiled`. `rendered` is the packet in `format`, and gets a
    /// file of its own unless that format is Markdown.
    pub fn write(
        self,
        compiled: &Compiled,
        format: Format,
        rendered: &str,
    ) -> Result<(), PacketStoreError> {
        let manifest = compiled.envelope.to_json();
        let mut files = vec![(PACKET, compiled.packet.as_str()), (MANIFEST, &manifest)];
        let other = other_renderings().find(|&(other, _)| other == format);
        files.extend(other.map(|(_, file)| (file, rendered)));
        Ok(self.replace(&files).map_err(FileError::to("write", &self.0))?)
    }

    /// Writes `files` into a new folder beside this one, and then swaps the two.
    fn replace(&self, files: &[(&str, &str)]) -> io::Result<()> {
        let out = self.0.canonicalize().or_else(|_| std::path::absolute(&self.0))?;
        let parent = out.parent().unwrap_or(&out);
        fs::create_dir_all(parent)?;
        let staging = tempfile::TempDir::with_prefix_in(".ctx-", parent)?;
        let (new, old) = (staging.path().join("new"), staging.path().join("old"));
        fs::create_dir(&new)?;
        files.iter().try_for_each(|(name, text)| fs::write(new.join(name), text))?;
        if out.exists() {
            fs::rename(&out, &old)?;
        }
        fs::rename(&new, &out).inspect_err(|_| drop(fs::rename(&old, &out)))
    }
}

/// Each format but Markdown, with the name of its file.
pub(crate) fn other_renderings() -> impl Iterator<Item = (Format, &'static str)> {
    let all = Format::ALL.into_iter().map(|(format, _, file)| (format, file));
    all.filter(|&(format, _)| format != Format::Markdown)
}

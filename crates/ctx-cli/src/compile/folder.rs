//! A packet's folder, whose files appear together or not at all.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ctx_core::{FormatError, PublicKey};
use ctx_packet::{Compiled, Format, Manifest, ManifestError};

use crate::input;

pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const PACKET: &str = "packet.md";
/// No compile within the limits on sources gives a larger file.
pub(crate) const MAX_BYTES: u64 = 2 << 30;

/// Refuses a folder that holds anything but an earlier packet, since it is replaced whole.
pub(super) fn check_replaceable(out: &Path) -> Result<()> {
    if !out.exists() {
        return Ok(());
    }
    let entries =
        out.read_dir().with_context(|| format!("cannot use {} as a folder", out.display()))?;
    let names: Vec<_> = entries.map(|entry| Ok(entry?.file_name())).collect::<Result<_>>()?;
    let is_own = |name: &std::ffi::OsString| {
        name == MANIFEST || Format::ALL.iter().any(|(.., file)| name == file)
    };
    let found = names.iter().all(is_own).then(|| open(out, None).ok()).flatten();
    if let Some(Err(newer @ ManifestError::Format(FormatError::Newer { .. }))) = found {
        return Err(newer).context(out.display().to_string());
    }
    let is_packet = matches!(found, Some(Ok(_)));
    ensure!(
        names.is_empty() || is_packet,
        "{} holds other files than a packet; give --out a folder of its own",
        out.display()
    );
    Ok(())
}

pub(super) fn write(out: &Path, compiled: &Compiled, format: Format, rendered: &str) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let out = out.canonicalize().or_else(|_| std::path::absolute(out))?;
        let parent = out.parent().unwrap_or(&out);
        fs::create_dir_all(parent)?;
        let staging = tempfile::TempDir::with_prefix_in(".ctx-", parent)?;
        let (new, old) = (staging.path().join("new"), staging.path().join("old"));
        fs::create_dir(&new)?;
        fs::write(new.join(PACKET), &compiled.packet)?;
        fs::write(new.join(MANIFEST), compiled.envelope.to_json())?;
        for (.., file) in Format::ALL.iter().skip(1).filter(|(other, ..)| *other == format) {
            fs::write(new.join(file), rendered)?;
        }
        if out.exists() {
            fs::rename(&out, &old)?;
        }
        fs::rename(&new, &out).inspect_err(|_| drop(fs::rename(&old, &out)))
    };
    write().with_context(|| format!("cannot write {}", out.display()))
}

/// The manifest in `folder`, or what is wrong with it. Its signature is checked if there is a `key`.
pub(crate) fn open(
    folder: &Path,
    key: Option<PublicKey>,
) -> Result<Result<Manifest, ManifestError>> {
    let (_, json) = input::read(Some(&folder.join(MANIFEST)), MAX_BYTES)?;
    Ok(Manifest::open(&json, key))
}

/// The manifest in `folder`, to be shown and not relied on.
pub(crate) fn peek(folder: &Path) -> Result<Manifest> {
    open(folder, None)?.with_context(|| folder.join(MANIFEST).display().to_string())
}

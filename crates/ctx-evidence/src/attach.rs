//! Copying a file into the bundle.

use std::path::Path;

use ctx_review::Snapshot;

use crate::artifact::read_file;
use crate::desk::find;
use crate::output::without_colours;
use crate::run::ARTIFACTS;
use crate::{
    Artifact, Attachment, CriterionId, Desk, EvidenceError, EvidenceEvent, MAX_ARTIFACT_BYTES,
    Record, Run,
};

/// A file to copy into the bundle.
#[derive(Clone, Copy, Debug)]
pub struct FileToAttach<'a> {
    /// The file's path.
    pub file: &'a Path,
    /// What to call the attachment. The default is the file's name.
    pub label: Option<&'a str>,
    /// What the file shows.
    pub description: Option<&'a str>,
    /// The criterion that the file is evidence for.
    pub criterion: Option<CriterionId>,
}

impl Desk {
    /// Copies a file into the bundle. For a `criterion` it is evidence too, as of the present tree.
    pub fn attach(
        &mut self,
        run: &Run,
        upload: FileToAttach,
    ) -> Result<(Attachment, Option<Record>), EvidenceError> {
        let FileToAttach { file, label, description, criterion } = upload;
        let whole_path = self.repository.folder().join(file);
        let content = self.mask_file(&whole_path, read_file(&whole_path, MAX_ARTIFACT_BYTES)?)?;
        let _lock = run.lock()?;
        let history = self.history(run)?;
        let criterion = criterion.map(|id| find(&history.criteria, &id, |c| c.id)).transpose()?;
        if let Some(criterion) = criterion
            .filter(|criterion| !criterion.kind.is_attachable() || criterion.check.is_some())
        {
            return Err(EvidenceError::NotAttachable(criterion.id, criterion.kind));
        }
        let name = self.mask(&file.file_name().unwrap_or_default().to_string_lossy());
        // The copy's name goes into links unescaped, so it keeps only safe characters.
        let safe = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
        let safe = &safe[safe.len().saturating_sub(100)..];
        let path = format!("{ARTIFACTS}/{:03}-{safe}", history.attachments.len() + 1);
        let artifact = Artifact::write(&run.0, &path, &content)?;
        let attachment = Attachment {
            label: label.map_or(name, |label| self.mask(label)),
            description: description.and_then(|text| self.remark(text)),
            artifact,
        };
        run.append(&EvidenceEvent::Attached(attachment.clone()), &self.key)?;
        let record = criterion.map(|criterion| Record {
            id: history.next_id(),
            criterion: criterion.id,
            kind: criterion.kind,
            at: self.now,
            commit: self.repository.head().ok().flatten(),
            summary: attachment.description.clone(),
            tree: self.repository.snapshot().ok().as_ref().map(Snapshot::fingerprint),
            artifact: attachment.artifact.clone(),
            command: None,
        });
        if let Some(record) = &record {
            self.record(run, record)?;
        }
        Ok((attachment, record))
    }

    /// Masks the `content` of `file` as text, unless it is a picture, a video or an archive, which
    /// masking would damage.
    fn mask_file(&mut self, file: &Path, content: Vec<u8>) -> Result<Vec<u8>, EvidenceError> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&content);
        let is_packed = |kind: infer::Type| kind.matcher_type() != infer::MatcherType::Text;
        if is_malformed && infer::get(&content).is_some_and(is_packed) {
            return Ok(content);
        }
        let text = without_colours(text.as_bytes());
        self.masker.note_file_if_stricter(&file.to_string_lossy(), text.as_bytes());
        self.learn(&text)?;
        let masked = self.masker.mask(&text);
        Ok(if masked.findings.is_empty() { content } else { masked.text.into_owned().into() })
    }
}

//! What one call did.

/// How a call used a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Use {
    /// The call asked for the whole file, and nothing else.
    ReadWhole,
    ReadPart,
    /// The call replaced the whole file with text from its arguments.
    WriteWhole,
    Edit,
    /// The call searched the file, ran it, or named it in some other way.
    Mention,
}

impl Use {
    pub(crate) fn is_read(self) -> bool {
        matches!(self, Self::ReadWhole | Self::ReadPart)
    }

    pub(crate) fn is_change(self) -> bool {
        matches!(self, Self::WriteWhole | Self::Edit)
    }
}

/// What one call did.
#[derive(Clone, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(crate) struct Action {
    /// How the call used each file, and the file's resolved path.
    pub(crate) files: Vec<(Use, String)>,
    /// The result shows one file and nothing else, so a newer copy of that file replaces it.
    pub(crate) shows_one_file: bool,
    /// Equal for calls that ask the same question, so that the later answer replaces the earlier.
    pub(crate) question: Option<String>,
    /// The call read text to work from. This and `is_change` hold even if `files` cannot name the
    /// file.
    pub(crate) is_reading: bool,
    pub(crate) is_change: bool,
    /// The call ran a program, so the end of its result says how that went.
    pub(crate) is_run: bool,
    /// Had any part of the call failed, the host would have flagged its result as an error.
    pub(crate) reports_failure: bool,
    /// The call reads or searches, and can change nothing.
    pub(crate) only_looks: bool,
    /// The files that the call names are all logs, and it changes none.
    pub(crate) shows_logs: bool,
    /// The result is instructions, a skill, memory or a plan.
    pub(crate) guidance: bool,
    /// The result is what another agent reports.
    pub(crate) is_report: bool,
    /// The call is a recall: its result is text that had been omitted.
    pub(crate) recall: bool,
}

impl Action {
    /// The files whose text the result shows.
    pub(crate) fn reads(&self) -> impl Iterator<Item = &str> {
        self.files.iter().filter(|(used, _)| used.is_read()).map(|(_, path)| path.as_str())
    }
}

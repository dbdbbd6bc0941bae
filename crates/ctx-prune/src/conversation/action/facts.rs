//! What one call did.

/// How a call used a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Use {
    /// Asked for all of it, and nothing else.
    ReadWhole,
    ReadPart,
    /// Replaced all of it with text that is in the call.
    WriteWhole,
    Edit,
    /// Searched it, ran it, or named it in some other way.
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
    /// The files that it used, by resolved path.
    pub(crate) files: Vec<(Use, String)>,
    /// Its result shows one file and nothing else, so a newer copy of that file replaces it.
    pub(crate) shows_one_file: bool,
    /// Equal for calls that ask the same question, so that the later answer replaces the earlier.
    pub(crate) question: Option<String>,
    /// It read text to work from, or changed a file, whether or not `files` could say which.
    pub(crate) is_reading: bool,
    pub(crate) is_change: bool,
    /// It ran a program, so the end of its result says how that went.
    pub(crate) is_run: bool,
    /// Had any part of it failed, the host would have flagged its result as an error.
    pub(crate) reports_failure: bool,
    /// It reads or searches, and can change nothing.
    pub(crate) only_looks: bool,
    /// The files that it names are all logs, and it changes none.
    pub(crate) shows_logs: bool,
    /// Its result is instructions, a skill, memory or a plan.
    pub(crate) guidance: bool,
    /// Its result is what another agent reports.
    pub(crate) is_report: bool,
    /// Its result is something that was omitted and then asked for.
    pub(crate) recall: bool,
}

impl Action {
    /// The files whose text the result shows.
    pub(crate) fn reads(&self) -> impl Iterator<Item = &str> {
        self.files.iter().filter(|(used, _)| used.is_read()).map(|(_, path)| path.as_str())
    }
}

//! What differs from one host to another.

/// The name of the recall tool, where a host lets ctx choose it.
pub const RECALL_TOOL: &str = "ctx_recall";

/// What the engine needs to know of a host. Tools that are not listed here are known by the verbs
/// in their names and by their arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Profile {
    /// The name by which the model calls the recall tool. The first recap shows it.
    pub recall_tool: String,
    /// The shell tools whose result is flagged as an error when the command fails. Other shell
    /// tools put the exit code into their text.
    pub shells_that_flag_failure: Vec<String>,
    /// The tools that change a part of a file, for which the model must have seen that file.
    pub edit_tools: Vec<String>,
    /// More tools whose results are never cut. Tools with a word such as `skill` or `plan` in their
    /// name are protected without being listed.
    pub guidance_tools: Vec<String>,
    /// The first words of the notes that the host sends again and again. Only the newest of each
    /// kind is needed.
    pub replaceable_notes: Vec<String>,
    /// The number of lines and of bytes at which the host's read tool stops without saying so, if
    /// it has such a limit.
    pub silent_read_limit: Option<(usize, usize)>,
    /// How many tokens of messages the host's compaction leaves, its summary included.
    pub left_by_compaction: u64,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            recall_tool: RECALL_TOOL.into(),
            shells_that_flag_failure: vec!["bash".into()],
            edit_tools: vec!["edit".into()],
            guidance_tools: Vec::new(),
            replaceable_notes: Vec::new(),
            silent_read_limit: None,
            left_by_compaction: 22_000,
        }
    }
}

impl Profile {
    pub(crate) fn may_have_cut_off(&self, read: &str) -> bool {
        let lines = || memchr::memchr_iter(b'\n', read.as_bytes()).count() + 1;
        self.silent_read_limit.is_some_and(|(most_lines, most_bytes)| {
            read.len() >= most_bytes || lines() >= most_lines
        })
    }

    pub(crate) fn flags_failure(&self, tool: &str) -> bool {
        self.shells_that_flag_failure.iter().any(|shell| shell.eq_ignore_ascii_case(tool))
    }
}

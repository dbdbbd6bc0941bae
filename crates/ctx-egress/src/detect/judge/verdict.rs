//! The result of judging a value to be a secret.

/// How sure a finding is. Only a certain one is looked for in other text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Certain,
    Doubtful,
}

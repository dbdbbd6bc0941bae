//! What the model is told of a call that does not run.

use super::decide::{Blocked, Question};

const ADVICE: &str = "A CTX_SECRET_* name stands in for a private value. It is restored in an edit \
    or write of a file that holds that value, or of a settings file that git ignores. Refer to the \
    variable or file instead, such as \"$API_KEY\" after sourcing .env, or ask the user.";

const KEEP_ITS_NAME: &str = "That value is known to be private only by its name. Give it one that \
    says so, such as a name that ends in _PASSWORD, or ask the user.";

impl Question {
    /// The message for the model if the user does not agree.
    pub fn refusal(&self) -> String {
        let advice = if self.would_show { KEEP_ITS_NAME } else { ADVICE };
        let names = self.stand_ins.join(", ");
        format!("Blocked by ctx: the user has not allowed this use of {names}. {advice}")
    }
}

impl Blocked {
    /// The message for the model. `recall_tool` is the name of its recall tool.
    pub fn refusal(&self, recall_tool: &str) -> String {
        match self {
            Self::WritesStub(marker) => format!(
                "Blocked by ctx: {self} Get that text with {recall_tool}{}, or read the file again, and use the real content.",
                marker.reference.map(|reference| format!(" ref={reference}")).unwrap_or_default()
            ),
            Self::WritesNote | Self::Misquoted(..) => format!("Blocked by ctx: {self}"),
            _ => format!("Blocked by ctx: {self} {ADVICE}"),
        }
    }
}

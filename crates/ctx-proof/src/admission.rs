//! Whether a task may be sent, and in which form.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The decision on whether a task is sent, and in which form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Admission {
    /// The task has no logic, and is sent as it is.
    Direct,
    /// The task's logic is sent as statements.
    Compiled,
    /// The task depends on something that the IR cannot express.
    Abstain,
    /// The task may not be sent.
    Deny,
}

//! What the words in a tool's name say that it does.

pub(super) const READ_VERBS: &[&str] = &["read", "view", "cat", "open"];
pub(super) const WRITE_VERBS: &[&str] = &["write", "create"];
pub(super) const EDIT_VERBS: &[&str] =
    &["edit", "multiedit", "patch", "replace", "insert", "append"];
/// Other verbs of tools that may change something.
pub(super) const STORE_VERBS: &[&str] =
    &["update", "overwrite", "set", "put", "save", "add", "modify", "apply", "run"];
pub(super) const SEARCH_VERBS: &[&str] = &["grep", "find", "glob", "ls", "list", "search"];
pub(super) const SHELL_WORDS: &[&str] =
    &["bash", "sh", "shell", "powershell", "exec", "terminal", "run"];
/// Tools that hand work to another agent, or fetch its report.
pub(super) const SUBAGENT_TOOLS: &[&str] =
    &["task", "agent", "subagent", "delegate", "wait_agent", "get_subagent_result"];
/// Tools that load guidance, keep a plan, or bring back the person's own answer.
pub(super) const GUIDANCE_WORDS: &[&str] = &[
    "skill",
    "skills",
    "memory",
    "memories",
    "remember",
    "rules",
    "instructions",
    "plan",
    "todo",
    "todos",
    "todowrite",
    "todoread",
    "goal",
    "ask",
    "question",
    "questions",
    "questionnaire",
    "interview",
];

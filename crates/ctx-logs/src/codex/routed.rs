//! How Codex talks to OpenAI.

use ctx_wire::{Dialect, Provider, Responses};
use serde_json::Value;

use crate::routed::ProviderFacts;

/// The smallest context window that is assumed, in tokens.
const LEAST_WINDOW: u64 = 272_000;

pub(crate) const ROUTED: ProviderFacts = ProviderFacts {
    dialect: Dialect {
        host_texts: &[
            "<environment_context>",
            "<user_instructions>",
            "# AGENTS.md instructions",
            "<turn_aborted>",
            "<skill>",
            "<user_shell_command>",
            "<subagent_notification>",
            "<codex_internal_context",
            "<recommended_plugins>",
            "<user_action>",
        ],
        working_folder,
        ..Dialect::plain(&Responses)
    },
    provider: Provider::OpenAi,
    default_model: "gpt-6.3-astra",
    least_window: LEAST_WINDOW,
    option_for_no_log: "--ephemeral",
    compaction_limit: |_| Some(LEAST_WINDOW / 10 * 9),
    is_held_to_minutes: |_| false,
    allows_betas: |_| true,
};

fn working_folder(item: &Value) -> Option<String> {
    let text = item["content"][0]["text"].as_str()?;
    if item["role"] != "user" || !text.starts_with("<environment_context>") {
        return None;
    }
    let mut lines = text.lines().map(str::trim_start);
    let folder = lines.find_map(|line| line.strip_prefix("<cwd>")?.strip_suffix("</cwd>"))?;
    Some(folder.trim().into())
}

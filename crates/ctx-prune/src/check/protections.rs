//! The checker's own reading of what a result holds.
//!
//! A plan that is refused wrongly would stop all pruning, so this module knows only the forms that
//! are beyond doubt. Selection protects many more.

use std::path::{Component, Path};

use crate::conversation::{Call, Conversation, Position, each_string, tokens};
use crate::edits::Pin;

const GUIDANCE_FILES: [&str; 6] =
    ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "SKILL.md", "MEMORY.md", ".cursorrules"];
const GUIDANCE_TOOLS: [&str; 7] =
    ["skill", "Skill", "memory", "Memory", "plan", "TodoWrite", "ExitPlanMode"];

/// As [`size`], with the reasoning that a reply keeps hidden.
pub(super) fn size_in_tail(conversation: &Conversation, position: Position) -> u64 {
    let output = conversation.message(position).reply().map_or(0, |reply| reply.usage.output);
    size(conversation, position).max(output)
}

/// The tokens of text that the host sends for the message at `position`.
pub(super) fn size(conversation: &Conversation, position: Position) -> u64 {
    let content = conversation.content(position);
    let mut bytes = content.text().len() + content.reasoning().map_or(0, str::len);
    if !conversation.is_host_edited(position) {
        let message = conversation.message(position);
        for call in message.reply().iter().flat_map(|reply| &reply.calls) {
            each_string(&call.arguments, &mut |text| bytes += text.len());
        }
    }
    tokens(bytes)
}

/// Whether `call` loads a skill, memory or a plan, or reads or names a file of instructions.
pub(super) fn is_guidance(call: &Call) -> bool {
    let is_shell = matches!(call.tool.as_str(), "bash" | "Bash");
    let command = call.arguments["command"].as_str().filter(|_| is_shell).unwrap_or_default();
    let paths = command.split_whitespace().chain(path_read_by(call));
    let mut names = paths.filter_map(|path| path.rsplit('/').next());
    names.any(|name| GUIDANCE_FILES.contains(&name))
        || call.tool.split(['_', '-']).any(|word| GUIDANCE_TOOLS.contains(&word))
}

/// What stands between each pair of reminder tags.
pub(super) fn reminders(text: &str) -> impl Iterator<Item = &str> {
    let has_any = memchr::memmem::find(text.as_bytes(), b"</system-reminder>").is_some();
    let closed = has_any.then(|| text.split_inclusive("</system-reminder>")).into_iter().flatten();
    closed.filter_map(|part| {
        part.split_once("<system-reminder>")?.1.strip_suffix("</system-reminder>")
    })
}

pub(super) fn is_pinned(conversation: &Conversation, position: Position, pin: &Pin) -> bool {
    match pin {
        Pin::Ref(pinned) => conversation.find(*pinned) == Some(position),
        Pin::Rounds(fold) => {
            let is_member =
                conversation.members(*fold).is_some_and(|members| members.contains(&position));
            is_member && conversation.message(position).result().is_some()
        }
        Pin::Path(pinned) => {
            let path = conversation
                .call(position)
                .and_then(|call| path_read_by(call).or(path_changed_by(call)));
            let is_literal = |path: &&str| !path.contains(['~', '$', '\\', ':', '#', ' ']);
            path.filter(is_literal).is_some_and(|path| {
                let path = Path::new(conversation.folder_of_call(position)).join(path);
                path.starts_with(pinned)
                    && path.components().all(|part| part != Component::ParentDir)
            })
        }
    }
}

/// The path that a plain read tool was given.
fn path_read_by(call: &Call) -> Option<&str> {
    let is_plain = |key: &String| matches!(key.as_str(), "path" | "file_path" | "offset" | "limit");
    let is_read = matches!(call.tool.as_str(), "read" | "Read");
    let has_plain_arguments =
        call.arguments.as_object().is_some_and(|fields| fields.keys().all(is_plain));
    path_of(call).filter(|_| is_read && has_plain_arguments)
}

fn path_changed_by(call: &Call) -> Option<&str> {
    path_of(call).filter(|_| matches!(call.tool.as_str(), "write" | "Write" | "edit" | "Edit"))
}

fn path_of(call: &Call) -> Option<&str> {
    call.arguments.get("path").or(call.arguments.get("file_path"))?.as_str()
}

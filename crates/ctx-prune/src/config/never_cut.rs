//! The user's lasting rules for what is never cut.

use serde_json::Value;
use wildmatch::WildMatch;

use crate::conversation::{Call, Conversation, Item, resolve};

/// Results that stay whole, with their rounds. In each pattern, `*` stands for any text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NeverCut {
    /// The names of tools, in any letter case.
    pub tools: Vec<String>,
    /// Files that are read or changed, or folders above them. A pattern with no `/` before its end
    /// fits at any depth. Any other starts from the conversation's folder, unless it is absolute.
    pub paths: Vec<String>,
    /// Text anywhere in a shell command.
    pub commands: Vec<String>,
}

impl NeverCut {
    /// The first pattern that keeps the result `item` whole.
    pub(crate) fn rule_for(&self, conversation: &Conversation, item: &Item) -> Option<&str> {
        let (reply, index) = item.result.as_ref()?.call?;
        let call = conversation.message(reply).reply()?.calls.get(index)?;
        let is_tool = |pattern: &&String| {
            let pattern = WildMatch::new_case_insensitive(pattern.trim());
            tools_of(call).any(|tool| pattern.matches(tool))
        };
        let is_path = |pattern: &&String| {
            let mut paths = item.reads().chain(item.changes());
            paths.any(|path| is_under(path, pattern.trim(), conversation.cwd()))
        };
        let is_command = |pattern: &&String| {
            let pattern = WildMatch::new(&format!("*{}*", pattern.trim()));
            command_of(call).is_some_and(|command| pattern.matches(&command))
        };
        let tool = self.tools.iter().find(is_tool);
        tool.or_else(|| self.paths.iter().find(is_path))
            .or_else(|| self.commands.iter().find(is_command))
            .map(String::as_str)
    }
}

/// The name of the tool that `call` uses and, for a code-mode script, of each tool that it calls.
fn tools_of(call: &Call) -> impl Iterator<Item = &str> {
    let uses = script_of(call).into_iter().flat_map(|script| script.split("tools.").skip(1));
    let inner = uses.filter_map(|rest| Some(rest.split_once('(')?.0));
    std::iter::once(call.tool.as_str()).chain(inner)
}

fn script_of(call: &Call) -> Option<&str> {
    call.arguments.as_str().or(call.arguments["code"].as_str())
}

fn command_of(call: &Call) -> Option<String> {
    let given = ["command", "cmd"].into_iter().find_map(|key| call.arguments.get(key));
    match given {
        Some(Value::Array(words)) => {
            Some(words.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "))
        }
        _ => given.and_then(Value::as_str).or(script_of(call)).map(String::from),
    }
}

fn is_under(path: &str, pattern: &str, cwd: &str) -> bool {
    let pattern = pattern.trim_end_matches('/');
    if !pattern.contains('/') {
        // A pattern without `/` must not match the folders above the project.
        let inside = path.strip_prefix(cwd).unwrap_or(path);
        return inside.split('/').any(|name| WildMatch::new(pattern).matches(name));
    }
    let full = resolve(cwd, &pattern.replace("**/", "*"));
    [format!("{full}/*"), full].iter().any(|pattern| WildMatch::new(pattern).matches(path))
}

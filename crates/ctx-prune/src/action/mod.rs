//! What a tool call did, worked out from its name and arguments.
//!
//! Hosts and extensions name their tools freely, so this goes by the verbs and argument names that
//! they share. A call that fits no pattern did nothing that the engine relies on: its result is
//! never superseded, and goes only when it is old.

mod path;
mod script;
mod shell;

use std::borrow::Cow;

use ctx_egress::Shown;
use serde_json::{Map, Value};

pub(crate) use self::path::{file_name, is_guidance, resolve};
use crate::{Call, RECALL_TOOL};

const PATH_KEYS: &[&str] =
    &["path", "file_path", "filePath", "file", "filename", "target_file", "absolute_path", "uri"];
/// Arguments that explain a call or bound its time, and leave its result as it is.
const COMMENT_KEYS: &[&str] = &["i", "intent", "description", "explanation", "reason", "timeout"];
const CONTENT_KEYS: &[&str] = &["content", "contents", "file_text", "text"];
const SCRIPT_KEYS: &[&str] = &["code", "script", "source"];
const READ_VERBS: &[&str] = &["read", "view", "cat", "open"];
const WRITE_VERBS: &[&str] = &["write", "create"];
const EDIT_VERBS: &[&str] = &["edit", "multiedit", "patch", "replace", "insert", "append"];
/// Other verbs of tools that may change something.
const STORE_VERBS: &[&str] =
    &["update", "overwrite", "set", "put", "save", "add", "modify", "apply", "run"];
const SEARCH_VERBS: &[&str] = &["grep", "find", "glob", "ls", "list", "search"];
const SHELL_WORDS: &[&str] = &["bash", "sh", "shell", "powershell", "exec", "terminal", "run"];
/// Tools that load guidance, or bring back the person's own answer.
const GUIDANCE_WORDS: &[&str] = &[
    "skill",
    "skills",
    "memory",
    "memories",
    "remember",
    "rules",
    "instructions",
    "ask",
    "question",
    "questions",
    "questionnaire",
    "interview",
];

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
    /// Its result is instructions, a skill or memory.
    pub(crate) guidance: bool,
    /// Its result is something that was omitted and then asked for.
    pub(crate) recall: bool,
}

impl Action {
    pub(crate) fn of(call: &Call, cwd: &str) -> Self {
        if call.tool == RECALL_TOOL {
            return Self { recall: true, only_looks: true, ..Self::default() };
        }
        let none = Map::new();
        let arguments = call.arguments.as_object().unwrap_or(&none);
        let words = words(&call.tool);
        let mut action = match command(arguments).as_deref() {
            Some(command) if has(&words, SHELL_WORDS) => {
                let folder = text(arguments, &["cwd", "workdir"]);
                let cwd = folder.map_or_else(|| cwd.into(), |folder| resolve(cwd, folder));
                let question = Some(question(call, arguments));
                let action = shell::action(command, &cwd);
                // Other tools for shells put the exit code into their text.
                let reports_failure = action.reports_failure && words == ["bash"];
                Self { question, reports_failure, ..action }
            }
            // An editor tool that takes its verb as an argument.
            Some(verb) if !verb.contains(' ') => {
                Self::of_tool(call, arguments, &self::words(verb), cwd)
            }
            _ => match text(arguments, SCRIPT_KEYS).or(call.arguments.as_str()) {
                Some(script) if paths(arguments).is_empty() => script::action(script),
                _ => Self::of_tool(call, arguments, &words, cwd),
            },
        };
        let is_reading = action.reads().next().is_some();
        action.is_reading |= is_reading;
        // Keeping a command's output is no use of what was read.
        let is_scratch = |path: &str| path.starts_with("/tmp/") && !path.starts_with(cwd);
        let is_log = |path: &str| matches!(path.rsplit('.').next(), Some("log" | "out" | "err"));
        let is_work = |path: &str| !is_scratch(path) && !is_log(path);
        action.is_change |=
            action.files.iter().any(|(used, path)| used.is_change() && is_work(path));
        action.guidance |= has(&words, GUIDANCE_WORDS) || action.reads().any(is_guidance);
        action
    }

    fn of_tool(call: &Call, arguments: &Map<String, Value>, words: &[String], cwd: &str) -> Self {
        let named = paths(arguments);
        let settings = arguments.keys().filter(|key| {
            !(COMMENT_KEYS.contains(&key.as_str())
                || *key == "command"
                || arguments[*key].is_null())
        });
        let settings = settings.count();
        let used = if has(words, EDIT_VERBS) {
            Use::Edit
        } else if has(words, WRITE_VERBS) {
            let whole = settings == 2 && text(arguments, CONTENT_KEYS).is_some();
            if whole { Use::WriteWhole } else { Use::Edit }
        } else if has(words, READ_VERBS) {
            if settings == 1 && named.len() == 1 { Use::ReadWhole } else { Use::ReadPart }
        } else {
            Use::Mention
        };
        let mut files = Vec::new();
        for path in named {
            let (file, selector) =
                if used.is_change() { (path, false) } else { path::split_selector(path) };
            let part = selector && used == Use::ReadWhole;
            files.push((if part { Use::ReadPart } else { used }, resolve(cwd, file)));
        }
        if used == Use::Edit {
            let patches = arguments.values().filter_map(Value::as_str);
            files.extend(patches.flat_map(patched).map(|file| (Use::Edit, resolve(cwd, file))));
        }
        let repeatable = (used.is_read() && !files.is_empty()) || has(words, SEARCH_VERBS);
        Self {
            shows_one_file: used.is_read() && files.len() == 1,
            only_looks: repeatable && !used.is_change() && !has(words, STORE_VERBS),
            is_run: files.is_empty() && !repeatable,
            files,
            question: repeatable.then(|| question(call, arguments)),
            ..Self::default()
        }
    }

    /// The files whose text the result shows.
    pub(crate) fn reads(&self) -> impl Iterator<Item = &str> {
        self.files.iter().filter(|(used, _)| used.is_read()).map(|(_, path)| path.as_str())
    }
}

/// The files that the result of `call` may show, as far as the call says.
pub fn files_shown(call: &Call, cwd: &str) -> Shown {
    let Action { files, shows_one_file, is_run, .. } = Action::of(call, cwd);
    let files = files.into_iter().map(|(_, path)| path).collect();
    let call = if is_run { call.arguments.to_string() } else { String::new() };
    Shown { files, is_one_file: shows_one_file, call }
}

/// Whether `call` is known to read or search, and to change nothing.
pub fn only_looks(call: &Call) -> bool {
    Action::of(call, "").only_looks
}

/// The path, command or query that says best what a call was about.
pub(crate) fn subject(call: &Call) -> Option<Cow<'_, str>> {
    let arguments = call.arguments.as_object()?;
    text(arguments, &["pattern", "query", "url"])
        .or_else(|| text(arguments, PATH_KEYS))
        .map(Cow::from)
        .or_else(|| command(arguments))
        .or_else(|| arguments.values().find_map(Value::as_str).map(Cow::from))
}

/// Visits the texts that an edit takes out of its file.
pub(crate) fn each_replaced(arguments: &Value, visit: &mut impl FnMut(&str)) {
    match arguments {
        Value::Array(edits) => edits.iter().for_each(|edit| each_replaced(edit, visit)),
        Value::Object(fields) => {
            text(fields, &["oldText", "old_string", "old_str"]).into_iter().for_each(&mut *visit);
            match fields.get("edits") {
                // Some models send the list as a JSON string.
                Some(Value::String(json)) => {
                    each_replaced(&serde_json::from_str(json).unwrap_or_default(), visit);
                }
                Some(edits) => each_replaced(edits, visit),
                None => {}
            }
        }
        _ => {}
    }
}

/// The lower-case words of `readFile`, `read_file` or `mcp__fs__read`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in name.chars() {
        if !c.is_alphanumeric() || (after_lower && c.is_uppercase()) {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase().filter(|c| c.is_alphanumeric()));
        after_lower = c.is_lowercase();
    }
    spaced.split_whitespace().map(String::from).collect()
}

fn has(words: &[String], any: &[&str]) -> bool {
    words.iter().any(|word| any.contains(&word.as_str()))
}

fn text<'a>(arguments: &'a Map<String, Value>, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| arguments.get(*key)?.as_str())
}

/// A command line, which some tools take as a list of words.
fn command(arguments: &Map<String, Value>) -> Option<Cow<'_, str>> {
    match ["command", "cmd"].iter().find_map(|key| arguments.get(*key))? {
        Value::Array(words) => {
            Some(words.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ").into())
        }
        line => line.as_str().map(Cow::from),
    }
}

fn paths(arguments: &Map<String, Value>) -> Vec<&str> {
    let lists = ["paths", "files"].iter().filter_map(|key| arguments.get(*key)?.as_array());
    let listed = lists.flatten().filter_map(|item| match item {
        Value::Object(fields) => text(fields, PATH_KEYS),
        other => other.as_str(),
    });
    text(arguments, PATH_KEYS).into_iter().chain(listed).collect()
}

fn question(call: &Call, arguments: &Map<String, Value>) -> String {
    let settings = arguments.iter().filter(|(key, _)| !COMMENT_KEYS.contains(&key.as_str()));
    let mut parts: Vec<_> = settings.map(|(key, value)| format!("{key}={value}")).collect();
    parts.sort_unstable();
    format!("{} {}", call.tool, parts.join(" "))
}

/// The files that a patch changes, in the `apply_patch` or the unified format.
fn patched(patch: &str) -> impl Iterator<Item = &str> {
    const HEADERS: [&str; 3] = ["*** Update File: ", "*** Add File: ", "+++ b/"];
    patch.lines().filter_map(|line| HEADERS.iter().find_map(|header| line.strip_prefix(header)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn action(tool: &str, arguments: Value) -> Action {
        Action::of(&Call { id: String::new(), tool: tool.into(), arguments }, "/w")
    }

    #[test]
    fn other_peoples_tools_are_known_by_their_verbs() {
        let patch = "*** Begin Patch\n*** Update File: a.rs\n@@";
        for (tool, arguments, expected) in [
            ("read", json!({"path": "./a.rs", "i": "look"}), Use::ReadWhole),
            ("read", json!({"path": "a.rs", "offset": 1}), Use::ReadPart),
            ("read", json!({"path": "/w/a.rs:10-20"}), Use::ReadPart),
            ("mcp__fs__readFile", json!({"file_path": "src/../a.rs"}), Use::ReadWhole),
            ("str_replace_editor", json!({"command": "view", "path": "a.rs"}), Use::ReadWhole),
            ("Write", json!({"path": "a.rs", "content": ""}), Use::WriteWhole),
            ("write", json!({"path": "a.rs", "content": "", "append": true}), Use::Edit),
            ("edit", json!({"path": "a.rs", "edits": "[]"}), Use::Edit),
            ("apply_patch", json!({"input": patch}), Use::Edit),
            ("grep", json!({"pattern": "x", "path": "a.rs"}), Use::Mention),
            ("exec_command", json!({"cmd": "cat ../a.rs", "workdir": "src"}), Use::ReadWhole),
        ] {
            assert_eq!(action(tool, arguments).files, [(expected, "/w/a.rs".into())], "{tool}");
        }
    }

    #[test]
    fn only_commands_reads_and_searches_can_be_asked_again() {
        let first = action("bash", json!({"command": "make", "timeout": 5}));
        assert_eq!(first.question, action("bash", json!({"command": "make"})).question);
        assert_ne!(first.question, action("bash", json!({"command": "make test"})).question);
        assert_eq!(action("next_page", json!({})).question, None);
        assert_eq!(action("read_inbox", json!("odd")).question, None);
    }

    #[test]
    fn guidance_is_known_by_tool_or_by_file() {
        assert!(action("load_skill", json!({"name": "deploy"})).guidance);
        assert!(action("AskUserQuestion", json!({})).guidance);
        assert!(action("bash", json!({"command": "ls; head -50 docs/agents.md"})).guidance);
        for command in [
            json!("timeout 5 cat \"$PWD/CLAUDE.md\" 2>err.log"),
            json!("for f in .pi/skills/*/SKILL.md; do cat $f; done"),
            json!("git show HEAD:AGENTS.md"),
            json!(["bash", "-lc", "cat AGENTS.md"]),
        ] {
            assert!(action("shell", json!({"command": command})).guidance, "{command}");
        }
        for code in [
            "for (const path of ['a.rs','AGENTS.md']) text(await tools.read({path}))",
            "return tools.read({path: `.pi/skills/${name}/SKILL.md`})",
            "return await tools.load_skill({name})",
        ] {
            assert!(action("codemode", json!({"code": code})).guidance, "{code}");
        }
        let written = "cat > show.py <<E\nprint(open('CLAUDE.md').read())\nE\npython3 show.py";
        assert!(action("bash", json!({"command": written})).guidance);
        assert!(!action("codemode", json!({"code": "tools.read({path: 'a.md'})"})).guidance);
        assert!(!action("read", json!({"path": "src/memory/heap.rs"})).guidance);
    }
}

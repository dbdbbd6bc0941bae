//! What a tool call did, worked out from its name and arguments.
//!
//! Hosts and extensions name their tools freely, so this module goes by the verbs and argument
//! names that they share. A call that fits no pattern did nothing that the engine relies on: its
//! result is never superseded, and goes only when it is old.

use ctx_core::name::{has, words};
use ctx_egress::ShownFiles;
use serde_json::{Map, Value};

use super::arguments::{
    COMMENT_KEYS, CONTENT_KEYS, PATCH_START, command, folder_of, patch_of, paths, question, text,
};
use super::facts::{Action, Use};
use super::patch::patched;
use super::path::{self, is_guidance, is_log, resolve};
use super::verbs::{
    EDIT_VERBS, GUIDANCE_WORDS, READ_VERBS, SEARCH_VERBS, SHELL_WORDS, STORE_VERBS, SUBAGENT_TOOLS,
    WRITE_VERBS,
};
use super::{code_mode, shell};
use crate::config::Profile;
use crate::conversation::message::Call;

impl Action {
    pub(crate) fn of(call: &Call, cwd: &str, profile: &Profile) -> Self {
        if call.tool == profile.recall_tool {
            return Self { recall: true, only_looks: true, ..Self::default() };
        }
        let none = Map::new();
        let arguments = call.arguments.as_object().unwrap_or(&none);
        let words = words(&call.tool);
        let mut action = match command(arguments).as_deref() {
            Some(command) if has(&words, SHELL_WORDS) => {
                let cwd = folder_of(call).map_or_else(|| cwd.into(), |folder| resolve(cwd, folder));
                let question = Some(question(call, arguments));
                let mut action = shell::action(command, &cwd);
                if command.contains(PATCH_START) {
                    action.files.extend(files_of_patch(command, &cwd));
                }
                let reports_failure = action.reports_failure && profile.flags_failure(&call.tool);
                Self { question, reports_failure, ..action }
            }
            // An editor tool that takes its verb as an argument.
            Some(verb) if !verb.contains(' ') => {
                Self::of_tool(call, arguments, &self::words(verb), cwd)
            }
            _ => match (
                patch_of(call).filter(|_| paths(arguments).is_empty()),
                code_mode::script_of(call),
            ) {
                (Some(patch), _) => Self { files: files_of_patch(patch, cwd), ..Self::default() },
                (None, Some(script)) => code_mode::action(call, script, cwd, profile),
                (None, None) => Self::of_tool(call, arguments, &words, cwd),
            },
        };
        let is_reading = action.reads().next().is_some();
        action.is_reading |= is_reading;
        // Saving a command's output to a file does not count as work on the project.
        let is_scratch = |path: &str| path.starts_with("/tmp/") && !path.starts_with(cwd);
        let is_work = |path: &str| !is_scratch(path) && !is_log(path, cwd);
        action.is_change |=
            action.files.iter().any(|(used, path)| used.is_change() && is_work(path));
        action.is_report = SUBAGENT_TOOLS.contains(&call.tool.to_lowercase().as_str());
        let helper = text(arguments, &["subagent_type"]).map(self::words).unwrap_or_default();
        action.guidance |= has(&helper, GUIDANCE_WORDS)
            || has(&words, GUIDANCE_WORDS)
            || profile.guidance_tools.contains(&call.tool)
            || action.files.iter().any(|(used, path)| {
                (*used != Use::Mention || action.only_looks) && is_guidance(path)
            });
        let are_logs = action.files.iter().all(|(_, path)| is_log(path, cwd));
        action.shows_logs = are_logs && !action.files.is_empty() && !action.is_change;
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
            files.extend(patches.flat_map(|patch| files_of_patch(patch, cwd)));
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
}

fn files_of_patch(patch: &str, cwd: &str) -> Vec<(Use, String)> {
    patched(patch).iter().map(|file| (file.used(), resolve(cwd, file.path))).collect()
}

/// The files that the result of `call` may show, as far as the call says.
pub fn files_shown(call: &Call, cwd: &str, profile: &Profile) -> ShownFiles {
    let Action { files, shows_one_file, is_run, .. } = Action::of(call, cwd, profile);
    let files = files.into_iter().map(|(_, path)| path).collect();
    let call = if is_run { call.arguments.to_string() } else { String::new() };
    ShownFiles { files, is_one_file: shows_one_file, call }
}

/// Whether `call` is known to read or search, and to change nothing.
pub fn only_looks(call: &Call, profile: &Profile) -> bool {
    Action::of(call, "", profile).only_looks
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn action(tool: &str, arguments: Value) -> Action {
        Action::of(
            &Call { id: String::new(), tool: tool.into(), arguments },
            "/w",
            &Profile::default(),
        )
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
            ("apply_patch", json!(patch), Use::Edit),
            ("shell", json!({"command": ["apply_patch", patch]}), Use::Edit),
            ("shell", json!({"command": ["bash", "-lc", "cat a.rs"]}), Use::ReadWhole),
            ("shell", json!({"command": ["sed", "-n", "1,9p;20p", "a.rs"]}), Use::ReadPart),
            ("exec", json!(format!("tools.apply_patch({})", json!(patch))), Use::Edit),
            (
                "exec",
                json!("tools.exec_command({workdir: 'b', cmd: `cat ../a.rs`})"),
                Use::ReadPart,
            ),
            ("exec", json!(r#"tools.run({"cmd":"nl \"../a.rs\"","workdir":"b"})"#), Use::ReadPart),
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
        for tool in ["Skill", "TodoWrite", "ExitPlanMode", "update_plan"] {
            assert!(action(tool, json!({})).guidance, "{tool}");
        }
        assert!(action("Agent", json!({"subagent_type": "Plan"})).guidance);
        assert!(action("Grep", json!({"pattern": "test", "path": "CLAUDE.md"})).guidance);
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

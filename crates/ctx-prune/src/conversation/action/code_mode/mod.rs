//! What a script did through the host's tools.

mod branch;
#[cfg(feature = "scripts")]
mod evaluate;
#[cfg(feature = "scripts")]
mod parse;
#[cfg(feature = "scripts")]
mod values;

use std::cell::LazyCell;

use serde_json::{Value, json};

pub(crate) use self::branch::ON_A_BRANCH;
use super::arguments::{PATCH_START, SCRIPT_KEYS, patch_of, paths, text};
use super::facts::{Action, Use};
use super::{literals, script};
use crate::config::Profile;
use crate::conversation::message::Call;

/// The script that `call` runs, if it runs one.
pub(super) fn script_of(call: &Call) -> Option<&str> {
    let fields = call.arguments.as_object().filter(|fields| paths(fields).is_empty());
    let script = fields.and_then(|fields| text(fields, SCRIPT_KEYS)).or(call.arguments.as_str())?;
    (!script.trim_start().starts_with(PATCH_START)).then_some(script)
}

/// The calls of the host's tools that the script in `call` makes. Any other call has none.
pub(crate) fn calls_in(call: &Call) -> Vec<Call> {
    let Some(script) = script_of(call).filter(|script| script.contains("tools")) else {
        return Vec::new();
    };
    #[cfg(feature = "scripts")]
    let mut calls = parse::calls_of(script).unwrap_or_default();
    #[cfg(not(feature = "scripts"))]
    let mut calls = Vec::new();
    let is_unknown = |call: &Call| {
        call.arguments.is_null() || call.arguments.get("cmd").is_some_and(Value::is_null)
    };
    if calls.is_empty() || calls.iter().any(is_unknown) {
        let known = calls.iter().filter(|call| !is_unknown(call)).count();
        let literal = literal_calls(script);
        if literal.len() > known {
            calls = literal;
        }
    }
    // The host does not flag a patch whose failure the script has caught.
    let may_catch = LazyCell::new(|| {
        let code = literals::without_strings(script);
        code.contains("catch") || code.contains("allSettled")
    });
    for patch in calls.iter_mut().filter(|inner| patch_of(inner).is_some() && *may_catch) {
        patch.id = ON_A_BRANCH.into();
    }
    // A call that itself runs a script is not followed.
    calls.retain(|inner| script_of(inner).is_none());
    calls
}

/// The commands and patches that appear as string literals in `script`. This is the fallback for a
/// script that cannot be evaluated.
fn literal_calls(script: &str) -> Vec<Call> {
    let call = |tool: &str, arguments| Call { id: String::new(), tool: tool.into(), arguments };
    let patches = literals::strings(script).filter(|string| string.starts_with(PATCH_START));
    let patches = patches.map(|patch| call("apply_patch", patch.into()));
    let commands = literals::commands(script).into_iter();
    let commands = commands
        .map(|(line, folder)| call("exec_command", json!({"cmd": line, "workdir": folder})));
    patches.chain(commands).collect()
}

pub(super) fn action(call: &Call, code: &str, cwd: &str, profile: &Profile) -> Action {
    let mut action = script::action(code);
    let inner: Vec<Action> =
        calls_in(call).iter().map(|inner| Action::of(inner, cwd, profile)).collect();
    let is_all = |is: fn(&Action) -> bool| !inner.is_empty() && inner.iter().all(is);
    // A script need not print all that it gets, so no read in it replaces an earlier one.
    let in_part = |(used, path): &(Use, String)| {
        (if *used == Use::ReadWhole { Use::ReadPart } else { *used }, path.clone())
    };
    action.files = inner.iter().flat_map(|part| &part.files).map(in_part).collect();
    action.is_reading |= inner.iter().any(|part| part.is_reading);
    action.guidance |= inner.iter().any(|part| part.guidance);
    Action {
        shows_one_file: inner.len() == 1 && inner[0].shows_one_file,
        // The rest of a script can change what its calls mean, and what it prints of them.
        question: is_all(|part| part.question.is_some()).then(|| code.into()),
        only_looks: is_all(|part| part.only_looks),
        is_run: !is_all(|part| !part.is_run),
        ..action
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commands(script: &str) -> Vec<String> {
        let call = Call { id: String::new(), tool: "exec".into(), arguments: script.into() };
        let told = |inner: &Call| match inner.arguments["workdir"].as_str() {
            Some(folder) => format!("{folder}: {}", inner.arguments["cmd"].as_str().unwrap()),
            None => inner.arguments["cmd"].as_str().unwrap().into(),
        };
        calls_in(&call).iter().map(told).collect()
    }

    #[test]
    fn a_loop_is_followed_however_it_is_written() {
        for script in [
            "for (const f of ['a', 'b']) text((await tools.run({cmd: 'cat ' + f})).output)",
            "const fs = ['a', 'b']; await Promise.all(fs.map(f => tools.run({cmd: `cat ${f}`})))",
            "const fs = ['a', 'b']; for (let i = 0; i < fs.length; i++) tools.run({cmd: `cat ${fs[i]}`})",
            "for (const [, cmd] of Object.entries({x: 'cat a', y: 'cat b'})) await tools.run({cmd})",
            "[{f: 'a'}, {f: 'b'}].forEach(async ({f}) => { await tools.run({cmd: ['cat', f].join(' ')}) })",
            "const run = async (cmd) => { return tools.run({cmd}) }; await run('cat a'); run('cat b')",
            "function cat(f) { return `cat ${f}` } ['a', 'b'].map(cat).map(cmd => tools.run({cmd}))",
            "await main(); async function main() { const all = []; all.push('cat a', 'cat b'); all.map(cmd => tools.run({cmd})) }",
            "tools.run(unknown({cmd: 'cat a'})); tools.run({cmd: 'cat b'})",
            "try { text(JSON.stringify([await tools.run({cmd: 'cat a'}), ...[tools['run']({cmd: 'cat b'})]])) } catch {}",
        ] {
            assert_eq!(commands(script), ["cat a", "cat b"], "{script}");
        }
    }

    #[test]
    fn a_folder_stays_with_its_command_and_what_is_unknown_shows() {
        let script =
            "const base = {workdir: 'api'}; const r = await tools.run({...base, cmd: 'ls'});
            for (const f of r.output.split('\\n')) await tools.run({cmd: `cat ${f}`})";
        assert_eq!(commands(script), ["api: ls", "cat ${…}"]);
    }

    #[test]
    fn a_script_that_is_broken_endless_or_deep_gives_what_it_spells_out() {
        let nested = format!("{}1{}", "(".repeat(15_000), ")".repeat(15_000));
        for rest in [
            "} ) (",
            "let a = [1]; for (let i = 0; i < 60; i++) a = [a, a]",
            "let s = 'x'; for (let i = 0; i < 60; i++) s += s",
            "const f = () => [f(), f()]; while (true) f()",
            &nested,
            &"(a=".repeat(5_000),
            &format!(
                "const l = [{0}]; l.map(() => l.map(() => l.map(([{1}]) => 0)))",
                "1,".repeat(64),
                "a,".repeat(9_000)
            ),
            &format!("const f = () => {}f(); f()", "!".repeat(30_000)),
        ] {
            assert_eq!(commands(&format!("await tools.run({{cmd: 'ls'}}); {rest}")), ["ls"]);
        }
    }
}

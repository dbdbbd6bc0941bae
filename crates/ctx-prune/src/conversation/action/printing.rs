//! What a call asks to have printed. A command such as `echo $TOKEN` prints a value without its
//! name, so only the call shows that the output is a secret.

use ctx_core::name::{has, words};
use ctx_egress::{PrintRequest, Printer};

use super::arguments::{PATCH_START, SCRIPT_KEYS, command, text};
use super::literals;
use super::verbs::{EDIT_VERBS, READ_VERBS, SHELL_WORDS, WRITE_VERBS};
use crate::conversation::message::{Call, each_string};

/// What `call` asks to have printed.
pub fn asked_by(call: &Call) -> PrintRequest {
    let tool = words(&call.tool);
    let arguments = call.arguments.as_object();
    let line = arguments.and_then(command).filter(|_| has(&tool, SHELL_WORDS));
    let typed = arguments.and_then(|fields| text(fields, &["chars"]));
    let script = arguments.and_then(|fields| text(fields, SCRIPT_KEYS)).or(call.arguments.as_str());
    match (line.as_deref().or(typed), script) {
        (Some(line), _) => PrintRequest::of_line(line),
        (None, Some(script)) => asked_by_script(script),
        (None, None) => asked_by_tool(call, &tool),
    }
}

/// Whether `call` fetches the output of a command that was left running.
pub fn polls(call: &Call) -> bool {
    matches!(call.tool.as_str(), "wait" | "write_stdin" | "BashOutput" | "TaskOutput")
        || call.arguments.as_str().is_some_and(|script| script.contains("tools.write_stdin"))
}

/// What a script that calls the host's tools asks to have printed.
fn asked_by_script(script: &str) -> PrintRequest {
    let mut asked = PrintRequest::default();
    if script.contains(PATCH_START) && !script.contains("tools.exec_command") {
        return asked;
    }
    let commands = literals::commands(script);
    for (line, _) in &commands {
        asked.add(PrintRequest::of_line(line));
    }
    let rest = literals::without_commands(script);
    if commands.is_empty() {
        // The script's commands are in variables, or are typed into a shell that is running.
        for line in literals::strings(script).filter(|string| string.contains(' ')) {
            asked.add(PrintRequest::of_line(&line));
        }
    }
    // The script may itself pick a value out of what a command printed.
    let own = PrintRequest { printers: vec![Printer::of_script(&rest)], ..PrintRequest::default() };
    if !asked.names_a_secret() && own.names_a_secret() {
        asked.printers = own.printers;
    }
    asked.labels.push_str(&rest);
    asked
}

/// What any other tool is asked to print, such as one that fetches from a store of secrets.
fn asked_by_tool(call: &Call, tool: &[String]) -> PrintRequest {
    let is_for_files = [READ_VERBS, WRITE_VERBS, EDIT_VERBS].iter().any(|verbs| has(tool, verbs));
    if is_for_files && !call.tool.starts_with("mcp__") {
        return PrintRequest::default();
    }
    let mut given = vec![call.tool.clone()];
    each_string(&call.arguments, &mut |argument| {
        if !argument.contains(char::is_whitespace) {
            given.push(argument.into());
        }
    });
    let text = given.join(" ");
    PrintRequest {
        printers: vec![Printer { mentions: given, ..Printer::default() }],
        text,
        ..PrintRequest::default()
    }
}

//! What becomes of a call.

use ctx_egress::STAND_IN_PREFIX;
use ctx_prune::{Call, STUB_PREFIX, each_string};
use ctx_session::restore::{Decision, HostTools, Prompt, Question};
use ctx_session::thread::Thread;
use ctx_session::{may_name_users_command, refusal_of_command};
use serde_json::Value;

use super::patch;
use super::shell_patch::ShellPatch;
use super::tools::Tools;
use crate::agent::Agent;

pub(crate) enum Verdict {
    Pass,
    /// The call runs with these arguments.
    Restore(Value),
    Ask(Box<(Question, Prompt)>),
    /// The call does not run, and the model is told this reason.
    Deny(String),
}

/// Whether `arguments` hold a stand-in or a stub, or may name a command that only the user may run.
/// Other calls, which are nearly all, need not be judged.
pub(crate) fn has_marker(arguments: &Value) -> bool {
    let mut is_found = false;
    each_string(arguments, &mut |text| {
        is_found |= [STAND_IN_PREFIX, STUB_PREFIX].iter().any(|prefix| text.contains(prefix))
            || may_name_users_command(text);
    });
    is_found
}

/// Whether `call` types into a running command. Codex shows its hooks nothing of such input.
pub(crate) fn escapes_hook(call: &Call) -> bool {
    call.tool == "write_stdin"
        || call.arguments.as_str().is_some_and(|script| script.contains("write_stdin"))
}

/// Whether `call` does no harm if it runs as the model wrote it.
pub(crate) fn needs_no_hook(thread: &Thread, call: &Call) -> bool {
    matches!(judge(thread, thread.cwd(), call, &[]), Verdict::Pass)
}

/// Decides what becomes of `call`. `cwd` is where the call runs, and `granted` is what the user has
/// agreed to beside the thread's own grants.
pub(crate) fn judge(thread: &Thread, cwd: &str, call: &Call, granted: &[String]) -> Verdict {
    let judge = Judge { thread, tools: Tools(cwd), granted: [&thread.granted(), granted].concat() };
    let command = call.arguments["command"].as_str();
    // Only Codex has `apply_patch`. In another host, that could be any program.
    let shell_patch = command
        .filter(|_| Agent::of_thread(thread.name()) == Some(Agent::Codex))
        .and_then(ShellPatch::parse);
    match (call.tool.as_str(), command, shell_patch) {
        ("Bash", _, Some(given)) => judge.patch(call, &given, ShellPatch::command),
        ("Bash", Some(line), None) => {
            refusal_of_command(line).map_or_else(|| judge.whole(call), Verdict::Deny)
        }
        ("apply_patch", Some(text), _) => {
            let given = ShellPatch { folder: String::new(), patch: text.into() };
            judge.patch(call, &given, |restored| Some(restored.patch.clone()))
        }
        _ => judge.whole(call),
    }
}

struct Judge<'a> {
    thread: &'a Thread,
    tools: Tools<'a>,
    granted: Vec<String>,
}

impl Judge<'_> {
    /// Judges each file of the patch that `call` applies. `as_command` spells the restored patch
    /// as the call's tool takes it.
    fn patch(
        &self,
        call: &Call,
        given: &ShellPatch,
        as_command: fn(&ShellPatch) -> Option<String>,
    ) -> Verdict {
        let mut folder = given.folder.clone();
        let mut sections = Vec::new();
        for section in patch::sections(&given.patch) {
            let arguments = patch::as_arguments(&section, &given.folder);
            match self.whole(&Call { id: call.id.clone(), tool: "apply_patch".into(), arguments }) {
                Verdict::Pass => sections.push(section.join("\n")),
                Verdict::Restore(arguments) => {
                    // The folder's name may hold a private term.
                    folder = arguments["folder"].as_str().map_or(folder, String::from);
                    sections.push(patch::text_of(&arguments));
                }
                other => return other,
            }
        }
        let restored = ShellPatch { folder, patch: sections.join("\n") };
        if restored == *given {
            return Verdict::Pass;
        }
        let Some(command) = as_command(&restored) else { return self.whole(call) };
        let mut arguments = call.arguments.clone();
        arguments["command"] = command.into();
        Verdict::Restore(arguments)
    }

    fn whole(&self, call: &Call) -> Verdict {
        let session = &self.thread.session;
        match session.check_call(call, &self.tools, &self.granted) {
            Ok(Decision::Pass) => Verdict::Pass,
            Ok(Decision::Restore(arguments)) => Verdict::Restore(arguments),
            Ok(Decision::Ask(question)) => {
                let effect = self.tools.effect(call);
                let prompt = Prompt::new(&question, call, &effect, |name| session.source_of(name));
                Verdict::Ask((question, prompt).into())
            }
            Err(why) => {
                Verdict::Deny(why.refusal(&session.engine().conversation().profile().recall_tool))
            }
        }
    }
}

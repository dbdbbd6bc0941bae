//! Answers for tool calls that hold one of ctx's markers: a stub, the note, or a stand-in.

use ctx_egress::{STAND_IN_NOTE, STAND_IN_PREFIX};
use ctx_prune::{Call, RECALL_TOOL, each_string};

use super::Sidecar;
use super::protocol::{Action, ToolCall};
use super::restore::{self, Decision, Refusal};

const ADVICE: &str = "A CTX_SECRET_* name stands in for a private value. It is restored in an edit \
    or write of a file that holds that value, or of a settings file that git ignores. Refer to the \
    variable or file instead, such as \"$API_KEY\" after sourcing .env, or ask the user.";

const KEEP_ITS_NAME: &str = "That value is known to be private only by its name. Give it one that \
    says so, such as a name that ends in _PASSWORD, or ask the user.";

impl Sidecar {
    pub(super) fn before_tool(&self, call: ToolCall) -> Option<Action> {
        let ToolCall { name, input, granted } = call;
        let call = Call { id: String::new(), tool: name, arguments: input };
        let refuse = |why: String| Some(Action::Refuse { text: format!("Blocked by ctx: {why}") });
        if let Some(why) = self.marker_written_by(&call) {
            return refuse(why);
        }
        if call.tool == RECALL_TOOL || !call.arguments.to_string().contains(STAND_IN_PREFIX) {
            return None;
        }
        if self.secrets.broken.is_some() {
            return refuse(format!("it has no key to restore stand-ins with. {ADVICE}"));
        }
        let vault = &self.secrets.vault;
        match restore::decide(vault, &self.host, &call, &granted) {
            Ok(Decision::Pass) => None,
            Ok(Decision::Restore(input)) => Some(Action::Restore { input }),
            Ok(Decision::Ask(question)) => {
                let names = question.stand_ins.join(", ");
                let advice = if question.would_show { KEEP_ITS_NAME } else { ADVICE };
                let refusal = format!(
                    "Blocked by ctx: the user has not allowed this use of {names}. {advice}"
                );
                Some(restore::consent(vault, &self.host.cwd, &call, question, refusal))
            }
            Err(why @ Refusal::Misquoted(..)) => refuse(why.to_string()),
            Err(why) => refuse(format!("{why} {ADVICE}")),
        }
    }

    fn marker_written_by(&self, call: &Call) -> Option<String> {
        if let Some(marker) = self.engine.conversation().stub_written_by(call) {
            let argument = marker.reference.map(|reference| format!(" ref={reference}"));
            return Some(format!(
                "this holds a stub in place of the text that it stands for, and could write it into \
                 a file. Get that text with {RECALL_TOOL}{}, or read the file again, and use the \
                 real content.",
                argument.unwrap_or_default()
            ));
        }
        let mut has_note = false;
        each_string(&call.arguments, &mut |text| has_note |= text.contains(STAND_IN_NOTE));
        (has_note && restore::is_file_tool(call)).then(|| {
            "the note in brackets about CTX_SECRET_* names is not part of the file. Leave it out.".into()
        })
    }
}

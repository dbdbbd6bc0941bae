//! Ties what a command printed to the command, which may be all that shows it to be a secret.

use std::collections::HashMap;

use ctx_egress::{PrintRequest, PrintedSecret};
use ctx_prune::{Block, Call, Message, Role, asked_by, is_running, polls, printed};

/// What hosts put around a command that the user ran themselves, and around its output.
const COMMAND_TAGS: [(&str, &str); 2] =
    [("<bash-input>", "</bash-input>"), ("<command>", "</command>")];
const OUTPUT_TAGS: [(&str, &str); 2] =
    [("<bash-stdout>", "</bash-stdout>"), ("\nOutput:\n", "</result>")];

/// The commands that name a secret, and whose output has yet to come.
#[derive(Default)]
pub(crate) struct Commands {
    /// The commands of the latest reply, keyed by the id of their call.
    called: HashMap<String, PrintRequest>,
    /// The last command that the host left running. Its output comes with a later call.
    running: Option<PrintRequest>,
    /// A command that the user ran themselves, whose output may be in the next message.
    typed: Option<PrintRequest>,
}

impl Commands {
    /// Takes in the `calls` of a reply.
    pub(crate) fn start(&mut self, calls: &[Call]) {
        self.called.clear();
        let mut is_polled = false;
        for call in calls {
            let mut asked = asked_by(call);
            if !asked.names_a_secret() && polls(call) {
                is_polled = true;
                asked = self.running.clone().unwrap_or_default();
            }
            self.called.insert(call.id.clone(), asked);
        }
        // If the polled command is still running, its result will say so and set `running` again.
        if is_polled {
            self.running = None;
        }
    }

    /// The secrets that the `result` of a call shows without their names.
    pub(crate) fn secrets_in_result(
        &mut self,
        call_id: &str,
        result: &Message,
    ) -> Vec<PrintedSecret> {
        let mut asked = self.called.remove(call_id).unwrap_or_default();
        // Where a host lists the calls that a script made, that list says more than the script's
        // text.
        let mut nested = PrintRequest::default();
        for call in &result.nested_calls {
            nested.add(asked_by(call));
        }
        if nested.names_a_secret() {
            asked = nested;
        }
        if !asked.names_a_secret() {
            return Vec::new();
        }
        let text = result.content.text();
        let secrets = asked.secrets_in(&printed(text));
        if is_running(text) || text.starts_with("Command running in background") {
            self.running = Some(asked);
        }
        secrets
    }

    /// The secrets that `message` shows without their names, if it reports a command that the user
    /// ran.
    pub(crate) fn secrets_in_message(&mut self, message: &Message) -> Vec<PrintedSecret> {
        let blocks: Vec<_> = message.content.blocks().take(3).collect();
        // Pi keeps the command and its output as two blocks.
        if let (Role::Host, [Block::Text(line), Block::Text(output)]) = (&message.role, &blocks[..])
            && !line.starts_with('<')
        {
            return PrintRequest::of_line(line).secrets_in(output);
        }
        let text = message.content.text();
        if let Some(line) = between(text, COMMAND_TAGS) {
            self.typed = Some(PrintRequest::of_line(line));
        }
        if let Some(output) = between(text, OUTPUT_TAGS) {
            return self.typed.take().unwrap_or_default().secrets_in(output);
        }
        Vec::new()
    }
}

fn between<'a>(text: &'a str, tags: [(&str, &str); 2]) -> Option<&'a str> {
    let inside = |(start, end): (&str, &str)| Some(text.split_once(start)?.1.split_once(end)?.0);
    text.starts_with('<').then(|| tags.into_iter().find_map(inside))?
}

//! A command of ctx's that the user has typed into the agent. It takes no turn of the model, and
//! its answer is for the user's screen alone.

use serde_json::Value;

use crate::agent::Agent;
use crate::caller::thread_name;
use crate::own_command::after_name;
use crate::setup::codex::Invocation;

/// What the user has typed after `/ctx` or `:ctx`, and where.
pub struct TypedCommand {
    /// The agent that the command was typed in.
    pub agent: Agent,
    /// The name of the conversation in the store.
    pub conversation: String,
    /// The folder that paths in the command start from.
    pub folder: String,
    /// All that follows the command's name.
    pub words: String,
    /// The host has a terminal. Without one, another agent may be reading what it prints.
    pub is_attended: bool,
}

impl TypedCommand {
    /// The command that a hook's `event` holds, if it holds one.
    pub fn in_event(agent: Agent, event: &Value) -> Option<Self> {
        let (session, words, is_attended) = match agent {
            Agent::Claude if event["event"] == "command" => {
                (&event["session"], event["words"].as_str()?, event["isInteractive"] == true)
            }
            // A subagent's prompt is a model's.
            Agent::Codex
                if event["hook_event_name"] == "UserPromptSubmit"
                    && event["agent_id"].is_null() =>
            {
                let words = after_name(event["prompt"].as_str()?)?;
                let codex = Invocation::of_parent();
                (&event["session_id"], words, codex.process.is_some() && !codex.is_headless())
            }
            _ => return None,
        };
        Some(Self {
            agent,
            conversation: thread_name(agent, session.as_str()?, None),
            folder: event["cwd"].as_str()?.into(),
            words: words.into(),
            is_attended,
        })
    }
}

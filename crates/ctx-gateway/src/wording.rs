//! A session's outcomes, in words for the user of Claude Code or Codex.

use ctx_core::text::counted;
use ctx_egress::Masker;
use ctx_home::Home;
use ctx_session::restore::{Prompt, Question};
use ctx_session::thread::{Thread, ThreadNotice};
use ctx_session::{NotSent, Notice, Recovery};

use crate::agent::Agent;

const NO_RECALL_TOOL: &str = "nothing is cut in this conversation, since the model \
    is not offered ctx's recall tool. Masking goes on. `ctx status` says whether its server works.";

const NO_RECORD: &str = "there is no record of this conversation so far. It is masked by \
    today's variables and projects, and not by any that it had before.";

pub(crate) const MASKING_OFF: &str =
    "MASKING IS OFF for this conversation. `ctx on` switches it on again.";

pub(crate) const NO_HOOKS: &str = "ctx sent nothing: its hooks do not run in this Codex, so it \
    cannot tell which values are secret here. If `features.hooks` is off in your config.toml or in \
    the project's, switch it on. Otherwise they have lost their trust, as they do when a hook is \
    added above them: run `ctx install codex` and start Codex again. `ctx run codex` needs neither.";

pub(crate) const UNKNOWN_UPSTREAM: &str = "ctx sent nothing: the provider in this base URL is not \
    one that ctx was set up with. If you have edited it, run `ctx install codex`.";

pub(crate) const WAS_BYPASSED: &str = "the requests of this conversation do not come to this \
    gateway, so they may have gone out unmasked. This Codex was started with another base URL than \
    its settings have now, as one is that was open during an upgrade from ctx 0.2. Start it again, \
    and run `codex app-server daemon restart` if it uses the background server.";

pub(crate) const REDIRECTED: &str = "The provider answered with a redirect, which ctx does not \
    follow. Set its base URL to the new address.";

pub(crate) const UNSEEN_INPUT: &str = "a call was stopped that would have typed a stand-in into a \
    running command, where Codex lets no hook restore it.";

/// The one line at the start of a session whose host has this `home`.
pub(crate) fn greeting(agent: Agent, home: &Home) -> String {
    let state = match (home.forbids_cuts(), home.is_unmasked()) {
        (false, false) => "on",
        (true, false) => "on, with cuts off",
        (false, true) => "on, with MASKING OFF",
        (true, true) => "cuts and MASKING are OFF",
    };
    format!("{state}. Type {} to see what the model has, and to steer it.", agent.own_command())
}

pub(crate) fn refusal(why: &NotSent) -> String {
    let remedy = match why {
        NotSent::Store(_) => return format!("ctx sent nothing: {why}."),
        NotSent::Denied(_) => {
            "Choose another model, or change [egress] in ctx's settings. The limits of a \
             project's .ctx.toml hold until you start a new conversation"
        }
        NotSent::NoVault(_) | NotSent::InvalidSettings(_) => {
            "Mend that, and send your message again"
        }
        NotSent::Violation(_) => {
            "That is a fault in ctx; please report it. If it comes again, go back a message or \
             start a new conversation"
        }
        NotSent::Unreadable(_) => "It could not be screened for secrets",
    };
    format!("ctx sent nothing: {why}. {remedy}.")
}

/// The notice for a call that was stopped because there was no proof that ctx's hook runs. That
/// hook puts the real values in place of the stand-ins in a tool call.
pub(crate) fn no_restoring_hook(agent: Agent) -> String {
    let cause = match agent {
        Agent::Claude => "Its plugin or all hooks are switched off",
        Agent::Codex => {
            "It is switched off, or a hook that was added above it has cost it its trust"
        }
    };
    format!(
        "a call with a stand-in or a stub was stopped, since the hook that restores values is not \
         running. {cause}. Run `ctx install {}`, and start {agent} again.",
        agent.name()
    )
}

/// The innermost cause of `error`. The outer ones say only that a request has failed.
pub(crate) fn root_cause(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// The notice for a call that needed the user's consent when the user could not be asked.
pub(crate) fn unasked(
    question: &Question,
    Prompt { values, target, .. }: &Prompt,
    thread: &Thread,
) -> String {
    if thread.is_in_memory() {
        let names = question.stand_ins.join(",");
        return format!(
            "blocked giving {values} to {target}. To allow that, start again with CTX_RESTORE={names}."
        );
    }
    let names = question.stand_ins.join(" ");
    let id = thread.name().split('.').nth(1).unwrap_or_default();
    format!(
        "blocked giving {values} to {target}. To allow that, run `ctx allow --use {names} --session {id}`."
    )
}

/// The notice, if one is needed, for a request that has succeeded after a `recovery`.
pub(crate) fn recovery(model: &str, recovery: Recovery) -> Option<String> {
    Some(match recovery {
        Recovery::Repeated | Recovery::MarksLeftOut => return None,
        Recovery::CutTakenBack => format!(
            "{model} rejected a cut. It was taken back and the request repeated, and nothing more is cut \
             for that model in this conversation until `ctx reset`."
        ),
        Recovery::ReasoningDropped => format!(
            "{model} rejected reasoning that was bound to changed text. That reasoning is left out from now on."
        ),
    })
}

pub(crate) fn notice(notice: &ThreadNotice, masker: &Masker) -> String {
    match notice {
        ThreadNotice::Session(notice) => session_notice(notice, masker),
        ThreadNotice::NoRecord => NO_RECORD.into(),
        ThreadNotice::InvalidSettings(error) => {
            format!(
                "nothing is cut, and nothing that the edit adds is masked, until this is mended: {error}"
            )
        }
        ThreadNotice::MaskingOff => MASKING_OFF.into(),
        ThreadNotice::NoRecallTool => NO_RECALL_TOOL.into(),
        ThreadNotice::CutLeftOut(fault) => format!(
            "a request went without its cuts, since with them {fault}. That is a fault in ctx; please report it."
        ),
        ThreadNotice::NotStored(error) => format!("nothing new is cut, since {error}"),
    }
}

fn session_notice(notice: &Notice, masker: &Masker) -> String {
    match notice {
        Notice::Cut(news) => news.to_string(),
        Notice::LateSecrets { count, kind } => format!(
            "{} ({kind}) had been sent before it showed itself to be a secret. Rotate it.",
            counted(*count, "value")
        ),
        Notice::TooLargeToRelease => {
            "the recall tool is missing and the whole history may not fit, so the cuts stay.".into()
        }
        Notice::ReasoningDropped => {
            "earlier reasoning was bound to the cuts, and has gone with them.".into()
        }
        Notice::ClassifierPaused(fault) => {
            format!("the classifier is paused: {}.", masker.mask(&fault.to_string()).text)
        }
        Notice::MarksGivenUp(failed) => failed.to_string(),
        Notice::PlanRefused(refused) => refused.to_string(),
        Notice::LogFailed(error) => error.to_string(),
    }
}

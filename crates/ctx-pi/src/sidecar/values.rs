//! `/ctx-allow` and `/ctx-reveal`. Their output goes to the user's screen only, and is not stored
//! in the session.

use ctx_core::text::counted;
use ctx_egress::{Kind, STAND_IN_PREFIX, stand_ins};
use ctx_session::{AllowError, Session};

use super::protocol::{Action, Choice, SidecarReply};

/// The most values that a dialog or a notice lists. Any other can be named by its stand-in.
const LISTED: usize = 40;

/// `/ctx-allow [STAND-IN | list | undo STAND-IN]`.
pub(super) fn allow(session: &mut Session, args: &str, reply: &mut SidecarReply) -> Option<Action> {
    let allowed = reply.unless_invalid(session.home().settings())?.mask.allow;
    let (verb, rest) = args.split_once(' ').unwrap_or((args, ""));
    let outcome = match (verb.to_ascii_lowercase().as_str(), rest.trim()) {
        ("", _) => return offer_values(session, &allowed, true, reply),
        ("undo", "") => return offer_values(session, &allowed, false, reply),
        ("list", "") if allowed.is_empty() => Ok("No value is marked as not a secret.".into()),
        ("list", "") => {
            let lines: Vec<_> = allowed.iter().map(|entry| label(session, entry)).collect();
            Ok(format!("Not secrets (/ctx-allow undo masks one again):\n{}", lines.join("\n")))
        }
        _ if args.split_whitespace().any(|word| word == "--use") => allow_use(session, args),
        ("undo" | "--undo", entry) => session
            .disallow(entry)
            .map(|()| "It is masked again. If it was sent meanwhile, rotate it.".into()),
        _ => session.allow(args).map(|stand_in| {
            format!("{stand_in} is sent as it is from now on (mask.allow in the settings).")
        }),
    };
    match outcome {
        Ok(done) => reply.tell(done),
        Err(AllowError::NotMasked) => reply.tell("No such value is masked on this branch."),
        Err(AllowError::NotAllowed) => {
            reply.tell("No such value is marked as not a secret. /ctx-allow list shows them.")
        }
        Err(error) => reply.warn(format!("Not saved: {error}")),
    }
    None
}

/// `--use NAME --project [--undo]`. For one session, Pi's dialog gives that permission.
fn allow_use(session: &mut Session, args: &str) -> Result<String, AllowError> {
    let (options, names): (Vec<&str>, Vec<&str>) =
        args.split_whitespace().partition(|word| word.starts_with("--"));
    if names.is_empty() || !options.contains(&"--project") {
        return Ok(
            "Use /ctx allow --use NAME --project. For this session alone, answer the dialog."
                .into(),
        );
    }
    let is_allowed = !options.contains(&"--undo");
    let lines = names.into_iter().map(|name| session.allow_in_project(name, is_allowed));
    Ok(lines.collect::<Result<Vec<_>, _>>()?.join("\n"))
}

fn offer_values(
    session: &Session,
    allowed: &[String],
    with_masked: bool,
    reply: &mut SidecarReply,
) -> Option<Action> {
    let masked = session.vault().masked().take(if with_masked { LISTED } else { 0 });
    let allow = |(stand_in, kind): (&str, Kind)| Choice {
        label: format!("{} ({kind})", label(session, stand_in)),
        args: stand_in.into(),
    };
    let undo = |entry: &String| Choice {
        label: format!("Mask again: {}", label(session, entry)),
        args: format!("undo {entry}"),
    };
    let choices: Vec<Choice> = masked.map(allow).chain(allowed.iter().map(undo)).collect();
    if choices.is_empty() {
        reply.tell("No value is masked on this branch, or marked as not a secret.");
        return None;
    }
    let title = if with_masked {
        "Which value is not a secret?"
    } else {
        "Which value is a secret after all?"
    };
    Some(Action::Ask { title: title.into(), choices })
}

/// A label by which the user can recognise a stand-in: its source, and the start of its value.
fn label(session: &Session, stand_in: &str) -> String {
    let Some(value) = session.vault().value(stand_in).map(String::from_utf8_lossy) else {
        return stand_in.into();
    };
    let start: String = value.chars().take(value.len().min(12) / 3).collect();
    format!("{stand_in}: {}, {start:?}…", session.source_of(stand_in).describe(stand_in))
}

/// `/ctx-reveal [TEXT]`: the values of the stand-ins in that text, or else in the last answer.
pub(super) fn reveal(session: &Session, args: &str) -> String {
    let text = if args.is_empty() { last_answer(session) } else { args };
    let lines = session.reveal(text);
    if lines.is_empty() {
        return format!("There is no stand-in there. Use /ctx-reveal {STAND_IN_PREFIX}…");
    }
    format!("On your screen only:\n{}", lines[..lines.len().min(LISTED)].join("\n"))
}

/// Says how to see the values behind the last answer's stand-ins, and returns whether it has any.
pub(super) fn offer_to_reveal(session: &Session, reply: &mut SidecarReply) -> bool {
    let answer = last_answer(session);
    let value = |span| session.vault().value(&answer[span]);
    let count = stand_ins(answer.as_bytes()).filter_map(value).count();
    if count > 0 {
        let names = counted(count, "stand-in");
        reply.tell(format!(
            "ctx: that answer has {names}. /ctx-reveal shows the values to you alone."
        ));
    }
    count > 0
}

fn last_answer(session: &Session) -> &str {
    let conversation = session.engine().conversation();
    let mut messages = conversation.window().iter().rev().map(|&at| conversation.message(at));
    messages.find(|message| message.reply().is_some()).map_or("", |message| message.content.text())
}

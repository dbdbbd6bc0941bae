//! The `/ctx` and `/ctx-*` commands.

use ctx_core::text::{compact, counted};
use ctx_prune::Pin;
use ctx_session::{Halt, Reset, Session, SwitchChanges};

use super::protocol::{Action, Command, Host, SidecarReply};
use super::{settings, status, values, wording};

/// How many of the largest pieces of each state `/ctx` lists.
const LISTED: usize = 2;

pub(super) fn run(
    session: &mut Session,
    host: &Host,
    command: &Command,
    last_error: Option<&str>,
    reply: &mut SidecarReply,
) -> Option<Action> {
    let args = command.args.trim().trim_matches(['"', '\'', '`']);
    if let Some(halt @ Halt::NewerLedger(_)) = session.halt()
        && matches!(command.name.as_str(), "reset" | "pin" | "unpin" | "cut" | "off" | "on")
    {
        reply.warn(format!("Nothing changed: {}.", wording::halt(&halt)));
        return None;
    }
    match command.name.as_str() {
        "reset" => return reset(session, command.compacted, reply),
        "allow" => return values::allow(session, args, reply),
        "settings" => return settings::run(session, args, reply),
        "status" => reply.tell(status::report(session, host, command, last_error)),
        "show" => {
            let listed = if args == "--all" { usize::MAX } else { LISTED };
            reply.tell(session.snapshot().lines(listed).join("\n"));
        }
        "masked" => reply.tell(session.list_masked(&[])),
        "cut" => reply.tell(session.order_cut().unwrap_or_else(|why_not| why_not)),
        // Masking is the extension's switch, so that it works without this process.
        "off" | "on" => reply.tell(
            session.switch(SwitchChanges { cuts: Some(command.name == "on"), masking: None }),
        ),
        "prune" => reply.tell(prune(session)),
        "pin" | "unpin" if args.is_empty() => reply.tell(pins(session)),
        "pin" => match session.pin(args) {
            Ok(pinned) => reply.tell(pinned.describe("/ctx-unpin")),
            Err(error) => reply.warn(format!("Not pinned: {error}. /compact first.")),
        },
        "unpin" => reply.tell(match session.unpin(args) {
            Ok(pin) => format!("Unpinned {pin}."),
            Err(error) => format!("{error}. {}", pins(session)),
        }),
        "reveal" => reply.tell(values::reveal(session, args)),
        other => reply.error = Some(format!("the sidecar has no command {other:?}")),
    }
    None
}

fn prune(session: &mut Session) -> String {
    match session.cut_now() {
        Ok(cut) => {
            let gain = compact(session.engine().gain(&cut));
            let results = counted(cut.stubs.len(), "result");
            match cut.folds.iter().map(|fold| fold.reference.rounds as usize).sum() {
                0 => format!("Cut {results}, {gain} tokens."),
                rounds => {
                    format!("Folded {} and cut {results}, {gain} tokens.", counted(rounds, "round"))
                }
            }
        }
        Err(why) => format!("Nothing cut: {}.", wording::no_cut(&why)),
    }
}

fn reset(session: &mut Session, has_compacted: bool, reply: &mut SidecarReply) -> Option<Action> {
    let outcome = session.reset(has_compacted);
    match outcome {
        Reset::Released(count) => reply.tell(session.describe_release(count)),
        Reset::AlreadyWhole => reply.tell("Every result in the context is whole."),
        Reset::CompactFirst => {
            reply.tell("The whole history would not fit the window, so Pi compacts first.")
        }
        Reset::DoesNotFit => {
            reply.warn("Nothing released: the whole history does not fit the window.")
        }
    }
    (outcome == Reset::CompactFirst).then_some(Action::Compact)
}

fn pins(session: &Session) -> String {
    let pins: Vec<String> = session.engine().ledger().pins().iter().map(Pin::to_string).collect();
    let listed = if pins.is_empty() { "nothing".into() } else { pins.join(", ") };
    format!("Pinned: {listed}. /ctx-pin and /ctx-unpin take a path, or a ref from /ctx-status.")
}

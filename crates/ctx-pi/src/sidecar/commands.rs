//! The `/ctx-*` commands.

use ctx_core::text::{compact, counted};
use ctx_prune::{Event, Pin, Request};

use super::Sidecar;
use super::protocol::{Action, Command, Reply};
use super::pruning::Halt;

impl Sidecar {
    pub(super) fn command(&mut self, command: &Command, reply: &mut Reply) {
        let args = command.args.trim().trim_matches(['"', '\'', '`']);
        match command.name.as_str() {
            "status" => reply.tell(self.status(command)),
            "prune" => self.prune(reply),
            "reset" => self.reset(command.compacted, reply),
            "pin" | "unpin" if args.is_empty() => reply.tell(self.pins()),
            "pin" => self.pin(args, reply),
            "unpin" => self.unpin(args, reply),
            "allow" => self.allow(args, reply),
            "reveal" => self.reveal(args, reply),
            "settings" => self.settings(args, reply),
            other => reply.error = Some(format!("the sidecar has no command {other:?}")),
        }
    }

    fn prune(&mut self, reply: &mut Reply) {
        let outcome = match self.halt() {
            None | Some(Halt::Off) => {
                self.cut(&Request { is_asked: true, ..self.request() }, reply)
            }
            Some(halt) => Err(halt.to_string()),
        };
        reply.tell(match outcome {
            Ok(cut) => format!(
                "Cut {}, {} tokens.",
                counted(cut.stubs.len(), "result"),
                compact(self.engine.gain(&cut))
            ),
            Err(why) => format!("Nothing cut: {why}."),
        });
    }

    fn reset(&mut self, compacted: bool, reply: &mut Reply) {
        let refs = self.stubbed();
        if !refs.is_empty() && !self.whole_fits(self.host.limit()) {
            if compacted {
                return reply.warn("Nothing released: the whole history does not fit the window.");
            }
            reply.action = Some(Action::Compact);
            return reply.tell("The whole history would not fit the window, so Pi compacts first.");
        }
        if !self.engine.ledger().rejected().is_empty() {
            self.record(Event::Forgive, reply);
        }
        if refs.is_empty() && !compacted {
            return reply.tell("Every result in the context is whole.");
        }
        reply.tell(format!(
            "Released {}. Nothing is cut for the next 30 requests; /ctx-settings turns pruning off.",
            counted(refs.len(), "result")
        ));
        self.release(refs, true, reply);
    }

    fn pins(&self) -> String {
        let pins: Vec<String> = self.engine.ledger().pins().iter().map(Pin::to_string).collect();
        let listed = if pins.is_empty() { "nothing".into() } else { pins.join(", ") };
        format!("Pinned: {listed}. /ctx-pin and /ctx-unpin take a path, or a ref from /ctx-status.")
    }

    fn pin(&mut self, target: &str, reply: &mut Reply) {
        let size = self.engine.prompt_tokens();
        let pin = Pin::parse(target, self.engine.conversation());
        let held = pin.results(self.engine.conversation());
        let sent = held.iter().filter(|&&at| self.engine.conversation().is_sent(at));
        let stubs: Vec<_> = sent.filter_map(|&at| self.engine.stub(at)).collect();
        let growth: u64 = stubs.iter().map(|s| ctx_prune::tokens(s.omission.bytes as usize)).sum();
        if !stubs.is_empty() && self.host.limit().is_some_and(|limit| size + growth > limit) {
            return reply
                .warn(format!("Not pinned: {pin} would not fit the window. /compact first."));
        }
        let (results, restored) = (counted(held.len(), "result"), stubs.len());
        reply.tell(format!("Pinned {pin}: {results} so far, {restored} made whole again."));
        self.record(Event::Pin { pin }, reply);
        if !stubs.is_empty() {
            let refs = stubs.iter().map(|stub| stub.omission.reference).collect();
            self.release(refs, false, reply);
        }
    }

    fn unpin(&self, target: &str, reply: &mut Reply) {
        let pin = Pin::parse(target, self.engine.conversation());
        if self.engine.ledger().pins().contains(&pin) {
            reply.tell(format!("Unpinned {pin}."));
            self.record(Event::Unpin { pin }, reply);
        } else {
            reply.tell(format!("{pin} is not pinned. {}", self.pins()));
        }
    }
}

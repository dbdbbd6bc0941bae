//! What the gateway does with a request and with an answer, without a socket.

use ctx_home::Home;
use ctx_prune::Call;

use crate::agent::Agent;
use crate::store::Header;
use crate::thread::{Incoming, Live, SharedValues, Thread, Whereabouts};
use crate::wire::Purpose;
use crate::wire::answer::{Judge, Reader};

/// The bodies that leave when one conversation sends these. Those that are refused are left out.
pub fn forwarded(agent: Agent, home: &Home, bodies: &[&str]) -> Vec<Vec<u8>> {
    let header = Header { agent, cwd: "/work".into(), parent: None, log_folders: Vec::new() };
    let mut live = Live::new(Thread::open_or_new(home, "fuzz", header));
    let shared = SharedValues::default();
    let forward = |&json: &&str| {
        let incoming = Incoming {
            json,
            purpose: Purpose::Turn,
            whereabouts: &Whereabouts::default(),
            folder: None,
            has_parent_with_recall: false,
            is_unrecorded: false,
            has_long_window: false,
            destination: "",
        };
        Some(live.prepare(&incoming, &shared).ok()?.json.map_or(json.into(), Vec::from))
    };
    bodies.iter().filter_map(forward).collect()
}

/// What reaches the host of a `stream` that arrives in pieces of `size` bytes.
pub fn relayed(stream: &[u8], size: usize) -> Vec<u8> {
    let mut reader = Reader::default();
    let mut passed: Vec<u8> =
        stream.chunks(size).flat_map(|piece| reader.read(piece, &mut StopsWrites)).collect();
    passed.extend(reader.finish(&mut StopsWrites));
    passed
}

/// What reaches the host of an `answer` that is not streamed.
pub fn relayed_whole(answer: &[u8]) -> Vec<u8> {
    Reader::default().read_whole(answer.into(), &mut StopsWrites)
}

struct StopsWrites;

impl Judge for StopsWrites {
    fn begins(&mut self, _: &str, _: &str) -> bool {
        true
    }

    fn stops(&mut self, call: &Call) -> bool {
        ["Write", "apply_patch"].contains(&&*call.tool)
    }
}

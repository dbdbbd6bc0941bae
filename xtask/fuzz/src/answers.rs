//! A provider's answer, on its way to the host.

use ctx_prune::Call;
use ctx_wire::answer::{Judge, Reader};

/// What reaches the host does not depend on how the network has cut it up.
pub(crate) fn stream(bytes: &[u8]) {
    let whole = relayed(bytes, usize::MAX);
    assert!([1, 7].iter().all(|&size| relayed(bytes, size) == whole));
    drop(Reader::default().read_whole(bytes.into(), &mut StopsWrites));
}

/// What reaches the host of a `stream` that arrives in pieces of `size` bytes.
fn relayed(stream: &[u8], size: usize) -> Vec<u8> {
    let mut reader = Reader::default();
    let mut passed: Vec<u8> =
        stream.chunks(size).flat_map(|piece| reader.read(piece, &mut StopsWrites)).collect();
    passed.extend(reader.finish(&mut StopsWrites));
    passed
}

struct StopsWrites;

impl Judge for StopsWrites {
    const STOPPED: &str = "stopped";

    fn begins(&mut self, _: &str, _: &str) -> bool {
        true
    }

    fn stops(&mut self, call: &Call) -> bool {
        ["Write", "apply_patch"].contains(&&*call.tool)
    }
}

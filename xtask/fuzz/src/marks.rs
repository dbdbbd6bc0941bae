//! Cache marks, as they are put into the requests of one conversation.

use ctx_prune::RequestMarks;
use ctx_wire::{Body, CacheMarker, Format, Messages, Responses};

/// Each line is a request. Marking keeps its items, and does not depend on the requests before it.
pub(crate) fn requests(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    for format in [&Messages as &dyn Format, &Responses] {
        count_marked(format, &text);
    }
}

/// Marks each request in several ways, and says how many of those changed it.
fn count_marked(format: &'static dyn Format, requests: &str) -> usize {
    let mut marker = CacheMarker::default();
    let mut count = 0;
    for body in requests.lines().filter_map(|line| Body::parse(format, line).ok()) {
        for after_rounds in [vec![], vec![0], vec![1], vec![1, 2]] {
            for is_for_an_hour in [false, true] {
                let after_rounds = after_rounds.clone();
                let marks = RequestMarks { after_rounds, rounds: 1, is_for_an_hour };
                let marked = marker.mark(format, &body, &marks);
                assert_eq!(marked, CacheMarker::default().mark(format, &body, &marks));
                if let Some(json) = marked {
                    let sent = Body::parse(format, &json).unwrap();
                    assert_eq!(sent.items().len(), body.items().len());
                    count += 1;
                }
            }
        }
    }
    count
}

#[test]
fn the_seed_of_each_format_gets_marks() {
    assert!(count_marked(&Messages, include_str!("../seeds/marks/messages.jsonl")) > 0);
    assert!(count_marked(&Responses, include_str!("../seeds/marks/responses.jsonl")) > 0);
}

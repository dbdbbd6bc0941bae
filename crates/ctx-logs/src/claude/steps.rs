//! Turns the records of one branch into steps.

use std::collections::HashMap;

use ctx_prune::{Block, Message, Step, each_string};

use super::record::{Kind, Node};
use super::reply::Models;

pub(super) fn of(mut nodes: Vec<Node>) -> Vec<Step> {
    let mut preserved = preserved_texts(&nodes).into_iter();
    join_replies(&mut nodes);
    let mut steps = Vec::with_capacity(nodes.len());
    let mut models = Models::default();
    for Node { line: origin, at, kind, .. } in nodes {
        let placed = |message| Step::Message(Message { at, origin, ..message });
        match kind {
            Kind::Messages(messages) => steps.extend(messages.into_iter().map(placed)),
            Kind::Attachment(message) => steps.push(placed(message)),
            Kind::Reply(whole) => steps.push(placed(models.message(*whole, at))),
            Kind::Boundary(_) => {
                let summary = preserved.next().unwrap_or_default();
                steps.push(Step::Compaction { summary, keep_from: None });
            }
            Kind::Summary(text) => match steps.last_mut() {
                Some(Step::Compaction { summary, .. }) => summary.insert_str(0, &text),
                // Old versions went on in a new file, with no boundary.
                _ => steps.push(Step::Compaction { summary: text, keep_from: None }),
            },
            Kind::Silent => {}
        }
    }
    steps
}

/// Moves each reply's blocks into its first record. Results can fall between its records.
fn join_replies(nodes: &mut [Node]) {
    let mut first_of = HashMap::new();
    for index in 0..nodes.len() {
        let Kind::Reply(part) = &nodes[index].kind else { continue };
        let first = *first_of.entry(part.id.clone()).or_insert(index);
        if first != index
            && !part.id.is_empty()
            && let Kind::Reply(later) = std::mem::replace(&mut nodes[index].kind, Kind::Silent)
            && let Kind::Reply(whole) = &mut nodes[first].kind
        {
            whole.extend(*later);
        }
    }
}

/// For each compaction, the text of the earlier records that it keeps. The kept records are a short
/// tail, so their text is counted as part of the summary, and is never cut.
fn preserved_texts(nodes: &[Node]) -> Vec<String> {
    let mut earlier = HashMap::<&str, &Kind>::new();
    let mut texts = Vec::new();
    for node in nodes {
        if let Kind::Boundary(kept) = &node.kind {
            let mut text = String::new();
            for kind in kept.iter().filter_map(|uuid| earlier.remove(uuid.as_str())) {
                each_text(kind, &mut |part| text.extend(["\n", part]));
            }
            texts.push(text);
        }
        earlier.insert(&node.uuid, &node.kind);
    }
    texts
}

fn each_text(kind: &Kind, visit: &mut impl FnMut(&str)) {
    match kind {
        Kind::Messages(messages) => {
            messages.iter().for_each(|message| visit(message.content.text()))
        }
        Kind::Attachment(message) => visit(message.content.text()),
        Kind::Reply(reply) => {
            for block in &reply.parts.blocks {
                if let Block::Text(text) | Block::Reasoning(text) = block {
                    visit(text);
                }
            }
            reply.parts.calls.iter().for_each(|call| each_string(&call.arguments, visit));
        }
        Kind::Boundary(_) | Kind::Summary(_) | Kind::Silent => {}
    }
}

//! Finds the conversations among a log's records, and the active branch of each.

use std::collections::{HashMap, HashSet};

use super::record::{Kind, Node};

/// The active branch of the main conversation, if there is one, and then that of each subagent.
pub(super) fn conversations(mut nodes: Vec<Node>) -> Vec<Vec<Node>> {
    // A session that has been resumed can hold its records twice.
    let mut seen = HashSet::new();
    nodes.retain(|node| seen.insert(node.uuid.clone()));
    let (side, main): (Vec<_>, Vec<_>) = nodes.into_iter().partition(|node| node.is_sidechain);
    let all = std::iter::once(main).chain(sidechains(side)).map(active_branch);
    all.filter(|branch| !branch.is_empty()).collect()
}

/// How many requests `nodes` hold the replies to.
pub(super) fn requests(nodes: &[Node]) -> usize {
    nodes.iter().filter_map(reply_id).collect::<HashSet<_>>().len()
}

fn reply_id(node: &Node) -> Option<&str> {
    if let Kind::Reply(part) = &node.kind { Some(&part.id) } else { None }
}

/// Groups `nodes` by subagent. The records of subagents that run at the same time are interleaved,
/// and each subagent's first record has no parent.
fn sidechains(nodes: Vec<Node>) -> Vec<Vec<Node>> {
    let mut chains = Vec::<Vec<Node>>::new();
    let mut chain_of = HashMap::new();
    for node in nodes {
        let after_damage = chains.len().checked_sub(1).filter(|_| node.parent.is_some());
        let known = node.parent.as_ref().and_then(|parent| chain_of.get(parent).copied());
        let chain = known.or(after_damage).unwrap_or(chains.len());
        chains.resize_with(chains.len().max(chain + 1), Vec::new);
        chain_of.insert(node.uuid.clone(), chain);
        chains[chain].push(node);
    }
    chains
}

/// Keeps the nodes on the path to the last message. A rewind leaves other paths behind in the same
/// file.
fn active_branch(mut nodes: Vec<Node>) -> Vec<Node> {
    let mut is_active = on_path(&nodes);
    add_siblings(&nodes, &mut is_active);
    let mut is_active = is_active.into_iter();
    nodes.retain(|_| is_active.next() == Some(true));
    nodes
}

fn on_path(nodes: &[Node]) -> Vec<bool> {
    let by_uuid: HashMap<&str, usize> =
        nodes.iter().map(|node| node.uuid.as_str()).zip(0..).collect();
    let is_message =
        |node: &Node| matches!(node.kind, Kind::Messages(_) | Kind::Reply(_) | Kind::Summary(_));
    let mut on_path = vec![false; nodes.len()];
    let mut next = nodes.iter().rposition(is_message);
    while let Some(index) = next.filter(|&index| !on_path[index]) {
        on_path[index] = true;
        // A parent can be damaged, or never have been written. The previous record is then used as
        // the parent.
        next = nodes[index].parent.as_ref().and_then(|parent| {
            let named = by_uuid.get(parent.as_str()).copied().filter(|&parent| !on_path[parent]);
            named.or(index.checked_sub(1))
        });
    }
    on_path
}

/// Marks all the records and results of each active reply as active. The result of a parallel call
/// is a child of that call, so the path reaches only one of the results.
fn add_siblings(nodes: &[Node], is_active: &mut [bool]) {
    let active = nodes.iter().zip(&*is_active).filter(|(_, is_active)| **is_active);
    let replies: HashSet<&str> = active.filter_map(|(node, _)| reply_id(node)).collect();
    let mut unanswered = HashSet::new();
    for (node, is_active) in nodes.iter().zip(is_active) {
        match &node.kind {
            Kind::Reply(part) if !part.id.is_empty() && replies.contains(part.id.as_str()) => {
                unanswered.extend(part.parts.calls.iter().map(|call| call.id.as_str()));
                *is_active = true;
            }
            Kind::Messages(messages) => {
                for result in messages.iter().filter_map(|message| message.result()) {
                    *is_active |= unanswered.remove(result.call_id.as_str());
                }
            }
            _ => {}
        }
    }
}

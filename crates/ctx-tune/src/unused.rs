//! What is sent with every request, and was never used.

use std::collections::BTreeMap;
use std::path::PathBuf;

use ctx_core::text::{compact, counted};
use ctx_core::{MAX_STATE_BYTES, read_within};
use ctx_logs::{Host, OfferKind, OfferName};
use ctx_prune::tokens;
use serde_json::{Map, Value, json};

use crate::edit::Setting;
use crate::finding::{Finding, Subject, is_enough};
use crate::history::History;

/// The tools that are never reported as unused. However rarely an agent calls them, it cannot work,
/// or cannot leave a mode, without them.
const ESSENTIAL_TOOLS: [&str; 11] = [
    "Bash",
    "PowerShell",
    "Read",
    "Edit",
    "Write",
    "Glob",
    "Grep",
    "Skill",
    "ToolSearch",
    "ExitPlanMode",
    "StructuredOutput",
];
/// ctx's own server, which is seldom called and must stay.
const RECALL_SERVERS: [&str; 2] = ["ctx", "plugin_ctx_ctx"];
/// A file of instructions with fewer tokens than this is not reported.
const LARGE_FILE: u64 = 2_000;

/// What one offer has cost, over all conversations.
#[derive(Default)]
struct OfferCost {
    conversations: usize,
    requests: usize,
    dollars: f64,
    /// When the latest conversation with the offer began, and the offer's tokens in it.
    latest: (i64, u64),
}

pub(crate) fn findings(host: Host, histories: &[&History], since: i64) -> Vec<Finding> {
    let mut costs = BTreeMap::<&OfferName, OfferCost>::new();
    for history in histories {
        for (name, offer) in &history.offers.all {
            let size = tokens(offer.bytes());
            let requests: Vec<_> =
                history.since(since).filter(|request| request.line >= offer.line).collect();
            let sum = costs.entry(name).or_default();
            sum.conversations += usize::from(!requests.is_empty());
            sum.requests += requests.len();
            sum.dollars += requests
                .iter()
                .map(|request| size as f64 * history.fixed_token_cost(request))
                .sum::<f64>();
            sum.latest = sum.latest.max((history.started(), size));
        }
    }
    let is_used = |name: &OfferName| histories.iter().any(|history| history.used.contains(name));
    costs.retain(|name, sum| sum.requests > 0 && !is_used(name) && is_removable(name, sum));
    costs.into_iter().map(|(name, sum)| finding(host, name, &sum)).collect()
}

fn is_removable(OfferName { kind, name }: &OfferName, cost: &OfferCost) -> bool {
    match kind {
        OfferKind::Tool => !ESSENTIAL_TOOLS.contains(&name.as_str()),
        OfferKind::McpServer => !RECALL_SERVERS.contains(&name.as_str()),
        OfferKind::Skill => true,
        OfferKind::Instructions => cost.latest.1 >= LARGE_FILE,
    }
}

fn finding(host: Host, offer: &OfferName, cost: &OfferCost) -> Finding {
    let &OfferCost { conversations, requests, dollars, latest: (_, tokens) } = cost;
    let name = &offer.name;
    let (what, trade, by_hand) = match offer.kind {
        OfferKind::Tool => {
            (format!("Drop the tool {name}"), "The model can no longer call it.", "")
        }
        OfferKind::McpServer => (
            format!("Drop the MCP server {name}"),
            "It is off in every project.",
            "Switch it off where it is set up, or in /mcp.",
        ),
        OfferKind::Skill => (
            format!("Unlist the skill {name}"),
            "You can still call it, and the model no longer does so by itself.",
            "Switch its plugin off in /plugin.",
        ),
        OfferKind::Instructions => (
            format!("Shorten {name}"),
            "The model no longer knows what you take out.",
            "Move what few tasks need into a file that it names. The amount is for the whole file.",
        ),
    };
    let unused = if offer.kind == OfferKind::Instructions { "" } else { ", and was never used" };
    let setting = setting_for(host, offer);
    Finding {
        subject: Subject::Offer(offer.clone()),
        what,
        dollars,
        tokens,
        evidence: format!(
            "It took {} tokens in {} of {}{unused}.",
            compact(tokens),
            counted(requests, "request"),
            counted(conversations, "conversation")
        ),
        is_well_founded: is_enough(conversations, requests),
        trade: Some(trade),
        by_hand: Some(by_hand).filter(|advice| setting.is_none() && !advice.is_empty()),
        setting,
    }
}

/// The setting that removes an offer from the requests of `host`. Each such setting has a test in
/// the real client, which sees the request shrink.
fn setting_for(host: Host, OfferName { kind, name }: &OfferName) -> Option<Setting> {
    // The servers of plugins and of claude.ai, and the skills of plugins, are set up elsewhere.
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if !is_plain || ["plugin_", "claude_ai_"].iter().any(|start| name.starts_with(start)) {
        return None;
    }
    match (host, kind) {
        (Host::Claude, OfferKind::Tool) => {
            Setting::adding(host, &["permissions", "deny"], json!(name))
        }
        (Host::Claude, OfferKind::McpServer) => {
            let name = claudes_name_for(name)?;
            Setting::adding(host, &["deniedMcpServers"], json!({"serverName": name}))
        }
        (Host::Claude, OfferKind::Skill) => {
            Setting::replacing(host, &["skillOverrides", name], json!("user-invocable-only"))
        }
        (Host::Codex, OfferKind::McpServer) => Setting::codex_server_off(name),
        _ => None,
    }
}

/// A server's name as the user has set it up. In the names of its tools, a `_` may replace any
/// punctuation.
fn claudes_name_for(server: &str) -> Option<String> {
    if !server.contains('_') {
        return Some(server.into());
    }
    let folder =
        std::env::var_os("CLAUDE_CONFIG_DIR").map(PathBuf::from).or_else(std::env::home_dir)?;
    let own: Value =
        serde_json::from_slice(&read_within(&folder.join(".claude.json"), MAX_STATE_BYTES).ok()?)
            .ok()?;
    let projects = own["projects"].as_object().into_iter().flat_map(Map::values);
    let tables = projects.chain([&own]).filter_map(|scope| scope["mcpServers"].as_object());
    tables.flat_map(Map::keys).find(|name| ctx_logs::as_in_tool_names(name) == server).cloned()
}

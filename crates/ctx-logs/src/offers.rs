//! What a host offers its model with every request, as far as its log shows.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use ctx_core::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::LogError;
use crate::lines::Lines;

/// Only a line that contains one of these strings is parsed.
const MARKERS: [&str; 5] = [
    "api-request-shape",
    "\"attachment\"",
    "additional_tools",
    "Deferred tool namespaces",
    "AGENTS.md instructions",
];

/// A kind of thing that is offered.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum OfferKind {
    /// One of the host's own tools.
    Tool,
    /// An MCP server's tools and instructions.
    McpServer,
    /// A skill's line in the list of skills.
    Skill,
    /// A file such as `CLAUDE.md` or `AGENTS.md`.
    Instructions,
}

/// One thing that is offered.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct OfferName {
    /// The offer's kind.
    pub kind: OfferKind,
    /// The offer's name or path. A server's name is spelt as in the names of its tools.
    pub name: String,
}

/// The size of one offer in a conversation, and when it was first sent.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    /// The line of the log from which it is sent.
    pub line: usize,
    /// The size of each of its parts, such as a tool's schema or a server's instructions.
    parts: BTreeMap<String, usize>,
}

impl Offer {
    /// The offer's size in bytes.
    pub fn bytes(&self) -> usize {
        self.parts.values().sum()
    }
}

/// All that one log shows of its fixed prompt.
#[derive(Debug, Default)]
pub struct Offers {
    /// What is offered.
    pub all: BTreeMap<OfferName, Offer>,
    /// The lines at which the list of tools changed.
    pub tool_changes: Vec<usize>,
    tools: Option<Digest>,
    line: usize,
}

impl Offers {
    /// The offers in the log at `path`. Pi's logs show none.
    pub fn read(path: &Path) -> Result<Self, LogError> {
        let mut lines = Lines::of(File::open(path)?)?;
        let mut offers = Self::default();
        for line in
            lines.by_ref().filter(|line| MARKERS.iter().any(|marker| line.text.contains(marker)))
        {
            offers.line = line.number;
            offers.take_in(&line.text.parse().unwrap_or_default());
        }
        lines.finish().map(|_| offers)
    }

    fn take_in(&mut self, record: &Value) {
        let payload = &record["payload"];
        match record["type"].as_str().unwrap_or_default() {
            "api-request-shape" => self.take_in_tools(&record["shape"]["tools"]),
            "attachment" => self.take_in_attachment(&record["attachment"]),
            "response_item" if payload["type"] == "additional_tools" => {
                self.note_tools(&payload["tools"])
            }
            "response_item" if payload["role"] == "developer" || payload["role"] == "user" => {
                let texts = list(&payload["content"]).filter_map(|part| part["text"].as_str());
                texts.for_each(|text| self.take_in_codex_text(text));
            }
            _ => {}
        }
    }

    fn note_tools(&mut self, tools: &Value) {
        let digest = Digest::of_bytes("tools", tools.to_string().as_bytes());
        if self.tools.replace(digest).is_some_and(|earlier| earlier != digest) {
            self.tool_changes.push(self.line);
        }
    }

    fn take_in_tools(&mut self, tools: &Value) {
        // A request for a title has no tools, and does not count as a change of tools.
        if list(tools).next().is_some() {
            self.note_tools(tools);
        }
        for tool in list(tools).filter(|tool| tool["defer_loading"] != true) {
            let name = tool["name"].as_str().unwrap_or_default();
            let bytes = tool.to_string().len();
            match server_of(name) {
                Some(server) => self.add(OfferKind::McpServer, server, name, bytes),
                None => self.add(OfferKind::Tool, name, name, bytes),
            }
        }
    }

    fn take_in_attachment(&mut self, attachment: &Value) {
        match attachment["type"].as_str().unwrap_or_default() {
            "deferred_tools_delta" => {
                for name in texts(&attachment["addedNames"]) {
                    let Some(server) = server_of(name) else { continue };
                    self.add(OfferKind::McpServer, server, &format!("name {name}"), name.len() + 1);
                }
            }
            "mcp_instructions_delta" => {
                for (name, text) in
                    texts(&attachment["addedNames"]).zip(texts(&attachment["addedBlocks"]))
                {
                    self.add(
                        OfferKind::McpServer,
                        &as_in_tool_names(name),
                        "instructions",
                        text.len(),
                    );
                }
            }
            "skill_listing" => {
                let listing = format!("\n{}", attachment["content"].as_str().unwrap_or_default());
                // A skill with no description is only its name.
                for entry in listing.split("\n- ").skip(1) {
                    let name = entry.split_once(": ").map_or(entry, |(name, _)| name).trim();
                    if !name.contains(char::is_whitespace) {
                        self.add(OfferKind::Skill, name, "", entry.len() + "\n- ".len());
                    }
                }
            }
            "instructions" => {
                for file in list(&attachment["files"]) {
                    let [path, text] =
                        ["path", "content"].map(|key| file[key].as_str().unwrap_or_default());
                    self.add(OfferKind::Instructions, path, "", text.len());
                }
            }
            _ => {}
        }
    }

    fn take_in_codex_text(&mut self, text: &str) {
        if let Some(rest) = text.strip_prefix("# AGENTS.md instructions for ") {
            let folder = rest.lines().next().unwrap_or_default();
            self.add(OfferKind::Instructions, &format!("{folder}/AGENTS.md"), "", text.len());
        } else if text.starts_with("<tools>") {
            for line in text.lines() {
                let named =
                    line.strip_prefix("- mcp__").map(|rest| rest.split(':').next().unwrap_or(rest));
                if let Some(server) = named {
                    self.add(OfferKind::McpServer, server, "", line.len() + 1);
                }
            }
        }
    }

    fn add(&mut self, kind: OfferKind, name: &str, part: &str, bytes: usize) {
        let first = || Offer { line: self.line, ..Offer::default() };
        let offer = self.all.entry(OfferName { kind, name: name.into() }).or_insert_with(first);
        offer.parts.insert(part.into(), bytes);
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn texts(value: &Value) -> impl Iterator<Item = &str> {
    list(value).filter_map(Value::as_str)
}

fn server_of(tool: &str) -> Option<&str> {
    Some(tool.strip_prefix("mcp__")?.split_once("__")?.0)
}

/// A server's name as Claude Code spells it in the names of its tools.
pub fn as_in_tool_names(server: &str) -> String {
    server.replace(|c: char| !(c.is_ascii_alphanumeric() || c == '-'), "_")
}

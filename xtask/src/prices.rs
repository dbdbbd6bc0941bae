//! Makes the table of list prices, for the hosts whose logs hold none.
//!
//! The source is `LiteLLM`'s price list. The catalogue of the newest pinned Pi adds the models that
//! are too new for it.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ctx_prune::ListPrices;
use serde_json::{Map, Value};

use crate::shell::output;

const TABLE: &str = "crates/ctx-prune/src/models/prices.tsv";
const LITELLM: &str =
    "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json";
const PI_CATALOGUE: &str =
    "xtask/hosts/node_modules/pi-1.11.0/node_modules/@earendil-works/pi-ai/dist/providers/data";
const KEYS: [&str; 5] = [
    "input_cost_per_token",
    "output_cost_per_token",
    "cache_read_input_token_cost",
    "cache_creation_input_token_cost",
    "cache_creation_input_token_cost_above_1hr",
];

/// For each size of prompt, the dollars for a million tokens above it, in the order of [`KEYS`].
type Tiers = BTreeMap<u64, [Option<f64>; 5]>;

/// Writes the table. `list` is a copy of the price list, to use in place of a download.
pub(crate) fn write(list: Option<&Path>) -> Result<()> {
    let list = match list {
        Some(path) => fs::read_to_string(path).with_context(|| path.display().to_string())?,
        None => output(Command::new("curl").args(["--fail", "--silent", "--show-error", LITELLM]))?,
    };
    let mut found = from_litellm(&serde_json::from_str(&list)?);
    ensure!(!found.is_empty(), "the price list has no model of Anthropic's or OpenAI's");
    crate::pi::install()?;
    for provider in ["anthropic", "openai"] {
        let catalogue = fs::read(format!("{PI_CATALOGUE}/{provider}.json"))?;
        found.extend(from_pi(&serde_json::from_slice(&catalogue)?));
    }
    let mut models = BTreeMap::new();
    for (name, tiers) in found.into_iter().filter(|(name, _)| is_for_agents(name)) {
        models.entry(ListPrices::plain_name(&name)).or_insert(tiers);
    }
    Ok(fs::write(TABLE, render(&models)?)?)
}

fn is_for_agents(name: &str) -> bool {
    let is_other = ["audio", "search", "realtime", "gpt-3", "ft:", "claude-v", "instant"]
        .iter()
        .any(|word| name.contains(word));
    !is_other
        && (name.contains("claude-")
            || ["gpt-", "o3", "o4"].iter().any(|prefix| name.starts_with(prefix)))
}

/// The prices in Anthropic's and OpenAI's own entries, followed by those in Bedrock's. Bedrock
/// still lists the models that Anthropic has retired.
fn from_litellm(list: &Map<String, Value>) -> Vec<(String, Tiers)> {
    let is_own =
        |entry: &Value| matches!(entry["litellm_provider"].as_str(), Some("anthropic" | "openai"));
    let own = list.iter().filter(|(_, entry)| is_own(entry));
    let mut retired: Vec<_> =
        list.iter().filter(|(name, _)| name.starts_with("anthropic.claude-")).collect();
    // Of several snapshots, the newest counts.
    retired.sort_by(|a, b| b.0.cmp(a.0));
    let tiers = |entry: &Value| -> Tiers {
        let keys = entry.as_object().into_iter().flatten().map(|(key, _)| key);
        let sizes = keys.filter_map(|key| {
            key.strip_prefix("input_cost_per_token_above_")?.strip_suffix("k_tokens")?.parse().ok()
        });
        let tier = |thousands: u64| {
            let end =
                if thousands > 0 { format!("_above_{thousands}k_tokens") } else { String::new() };
            (thousands * 1_000, KEYS.map(|key| Some(entry[format!("{key}{end}")].as_f64()? * 1e6)))
        };
        std::iter::once(0).chain(sizes).map(tier).collect()
    };
    let is_chat = |entry: &Value| matches!(entry["mode"].as_str(), Some("chat" | "responses"));
    let priced =
        own.chain(retired).filter(|(_, entry)| is_chat(entry) && entry[KEYS[0]].is_number());
    priced.map(|(name, entry)| (name.clone(), tiers(entry))).collect()
}

fn from_pi(catalogue: &BTreeMap<String, BTreeMap<String, Value>>) -> Vec<(String, Tiers)> {
    let tier = |cost: &Value| {
        let keys = ["input", "output", "cacheRead", "cacheWrite", "cacheWrite1h"];
        let prices = keys.map(|key| cost[key].as_f64().filter(|&price| price > 0.0));
        (cost["inputTokensAbove"].as_u64().unwrap_or(0), prices)
    };
    let model = |model: &Value| {
        let higher = model["cost"]["tiers"].as_array().into_iter().flatten();
        Some((model["id"].as_str()?.into(), higher.chain([&model["cost"]]).map(tier).collect()))
    };
    catalogue.values().flat_map(BTreeMap::values).filter_map(model).collect()
}

fn render(models: &BTreeMap<String, Tiers>) -> Result<String> {
    let today = jiff::Timestamp::now().strftime("%F");
    let mut table = format!(
        "# Dollars for a million tokens, from LiteLLM's price list and Pi's catalogue, on {today}\n\
         # model\tprompt above\tinput\toutput\tcache read\t5-minute write\t1-hour write\n"
    );
    for (name, tiers) in models {
        for (above, prices) in tiers {
            let cell = |price: f64| ((price * 1e6).round() / 1e6).to_string();
            let cells = prices.map(|price| price.map_or("-".into(), cell));
            writeln!(table, "{name}\t{above}\t{}", cells.join("\t"))?;
        }
    }
    Ok(table)
}

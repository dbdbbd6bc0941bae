//! The request log's figures for a period, in groups.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use ctx_home::Home;
use ctx_logs::Host;
use ctx_session::requests::{self, ConversationUse, UsageTotals};
use ctx_session::{Obstacle, project_of};
use ctx_store::Store;
use schemars::JsonSchema;
use serde::Serialize;

/// What the requests are grouped by.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Grouping {
    Agent,
    Conversation,
    Project,
    Day,
}

/// The totals of a group of requests.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Usage {
    pub(super) requests: u64,
    /// How many requests a subscription paid for.
    pub(super) on_subscription: u64,
    /// Prompt tokens, as the provider reported them.
    pub(super) prompt: u64,
    /// The prompt tokens that were read from the cache.
    pub(super) cached: u64,
    /// Output tokens.
    pub(super) output: u64,
    /// The prompt tokens that ctx has spared, which are modelled.
    pub(super) spared: i64,
    /// The modelled bill with ctx.
    pub(super) dollars: f64,
    /// The modelled bill without ctx.
    pub(super) unpruned_dollars: f64,
    pub(super) cuts: u64,
    pub(super) recalls: u64,
    /// How many requests read much less from the cache than ctx had predicted.
    pub(super) short_reads: u64,
    /// How many values were masked, counted once in each conversation and month.
    pub(super) masked: u64,
    /// How many requests got no cut, keyed by the reason.
    pub(super) not_cut: BTreeMap<Obstacle, u64>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Group {
    /// The agent's name, the conversation's id, the project's folder or the day, in UTC.
    pub(super) name: String,
    /// For a conversation, its agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) agent: Option<Host>,
    /// For a conversation, its project's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) project: Option<String>,
    #[serde(flatten)]
    pub(super) usage: Usage,
}

/// The totals of the requests from a given time until now.
#[derive(Serialize, JsonSchema)]
pub(super) struct Period {
    /// The start of the period, in Unix milliseconds. The whole hour in which it falls is counted.
    pub(super) since: i64,
    pub(super) by: Grouping,
    /// Days and agents are sorted by name. Conversations and projects are sorted by cost, the
    /// highest first.
    pub(super) groups: Vec<Group>,
    pub(super) total: Usage,
}

/// A day in milliseconds.
const DAY: i64 = 24 * 3_600_000;
const UNKNOWN: &str = "unknown";

impl From<UsageTotals> for Usage {
    fn from(used: UsageTotals) -> Self {
        let UsageTotals {
            requests,
            prompt,
            cached,
            output,
            masked,
            on_subscription,
            obstacles,
            added,
        } = used;
        let count = |count: i64| count.try_into().unwrap_or(0);
        Self {
            requests,
            on_subscription,
            prompt,
            cached,
            output,
            spared: added.spared,
            dollars: added.bill as f64 / 1e6,
            unpruned_dollars: added.unpruned_bill as f64 / 1e6,
            cuts: count(added.cuts),
            recalls: count(added.recalls),
            short_reads: count(added.short_reads),
            masked,
            not_cut: obstacles.0,
        }
    }
}

impl Period {
    pub(super) fn read(home: &Home, since: i64, by: Grouping) -> Result<Self> {
        let conversations = requests::used_since(home, since)?;
        let needs_projects = matches!(by, Grouping::Conversation | Grouping::Project);
        let projects = if needs_projects { projects_since(home, since) } else { HashMap::new() };
        let project = |name: &str| projects.get(name).map_or(UNKNOWN, String::as_str).to_owned();
        let mut sums = BTreeMap::<String, UsageTotals>::new();
        let mut total = UsageTotals::default();
        for ConversationUse { id, latest, hours } in conversations {
            let name = format!("{}.{id}", latest.agent);
            for (hour, used) in hours {
                let key = match by {
                    Grouping::Agent => latest.agent.clone(),
                    Grouping::Conversation => name.clone(),
                    Grouping::Project => project(&name),
                    Grouping::Day => day_of(hour),
                };
                total += used.clone();
                *sums.entry(key).or_default() += used;
            }
        }
        let group = |(key, used): (String, UsageTotals)| match key.split_once('.') {
            Some((agent, id)) if by == Grouping::Conversation => Group {
                name: id.into(),
                agent: agent.parse().ok(),
                project: Some(project(&key)),
                usage: used.into(),
            },
            _ => Group { name: key, agent: None, project: None, usage: used.into() },
        };
        let mut groups: Vec<Group> = sums.into_iter().map(group).collect();
        if needs_projects {
            groups.sort_by(|a, b| b.usage.unpruned_dollars.total_cmp(&a.usage.unpruned_dollars));
        }
        Ok(Self { since, by, groups, total: total.into() })
    }
}

/// The project of each conversation, keyed by the conversation's name in the store. The request log
/// has no folders.
fn projects_since(home: &Home, since: i64) -> HashMap<String, String> {
    let places = Store::at(home).places_since(since.saturating_sub(DAY)).unwrap_or_default();
    let mut by_folder = HashMap::<String, String>::new();
    let mut project = |folder: String| {
        by_folder
            .entry(folder)
            .or_insert_with_key(|path| project_of(path).display().to_string())
            .clone()
    };
    places.into_iter().map(|place| (place.name, project(place.folder))).collect()
}

fn day_of(at: i64) -> String {
    let time = jiff::Timestamp::from_millisecond(at).unwrap_or_default();
    jiff::tz::TimeZone::UTC.to_datetime(time).date().to_string()
}

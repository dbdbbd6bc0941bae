//! What Pi says of its models, in its catalogue and in its replies.
//!
//! A live run has the catalogue and the replies, and a log has only the replies. Both apply the
//! same rules of Pi's, and the same table of facts.

use std::collections::BTreeMap;

use ctx_prune::{Access, Binding, Markable, Model, ModelFacts, Payment, Prices, Rates};
use ctx_wire::Provider;
use serde_json::Value;
use url::Url;

const ANTHROPIC: &str = "anthropic-messages";
const BEDROCK: &str = "bedrock-converse-stream";
const OPENAI: &str = "openai-responses";
/// The provider through which Pi uses a ChatGPT subscription.
const CHATGPT: &str = "openai-codex";
/// The providers for whose Claude models Pi states a cache lifetime. Resellers' caches may last.
const EXPIRING: [&str; 3] = ["anthropic", "github-copilot", "radius"];
/// The providers that charge as the models' makers do.
const MAKERS: [&str; 6] = ["anthropic", "openai", "openai-codex", "google", "google-vertex", "xai"];
/// The families of models that bind their reasoning, and for which Pi asks Bedrock to drop stale
/// reasoning.
const DROPPED_ON_BEDROCK: [&str; 4] = ["opus-5", "sonnet-5", "haiku-5", "fable-5"];
/// A smaller prompt may be too small for a provider to cache.
const CACHEABLE_TOKENS: f64 = 4_096.0;

/// The [`Model::id`] for the names that Pi gives a provider and a model.
pub fn model_id(provider: &Value, model: &Value) -> String {
    names(provider, model).join("/")
}

/// The host name in the base URL of a `model` in Pi's catalogue.
pub fn destination(model: &Value) -> Option<String> {
    Some(Url::parse(model["baseUrl"].as_str()?).ok()?.host_str()?.into())
}

fn names(provider: &Value, model: &Value) -> [String; 2] {
    [provider, model].map(|part| part.as_str().unwrap_or("unknown").into())
}

/// The model that a running Pi will ask next.
#[derive(Clone, Copy, Debug)]
pub struct Selected<'a> {
    /// The model's entry in Pi's catalogue.
    pub model: &'a Value,
    /// Pi's thinking level.
    pub thinking_level: &'a str,
    /// The value of `PI_CACHE_RETENTION`.
    pub cache_retention: &'a str,
    /// The AWS region in Pi's environment, if there is one.
    pub aws_region: &'a str,
}

/// What one reply shows of its model.
#[derive(Debug)]
pub(super) struct ReplyFacts {
    /// The provider's name, and the model's.
    names: [String; 2],
    api: String,
    /// Pi records the provider's own thinking level exactly when it manages Anthropic's thinking.
    is_managed: bool,
    thinking_level: Option<String>,
    prompt: u64,
    rates: Rates,
    is_uncached: bool,
    /// Whether the request wrote to the one-hour cache. It is `None` if the request wrote nothing,
    /// or wrote with both lifetimes, which ctx's marks cause.
    wrote_for_an_hour: Option<bool>,
}

impl ReplyFacts {
    pub(super) fn of(reply: &Value, prompt: u64) -> Self {
        let usage = &reply["usage"];
        let count = |key: &str| usage[key].as_f64().filter(|&tokens| tokens >= 1.0);
        let rate = |key: &str| {
            Some(usage["cost"][key].as_f64()? / count(key)?)
                .filter(|rate| (0.0..1.0).contains(rate))
        };
        let is_long = count("cacheWrite1h").is_some();
        let write = rate("cacheWrite").filter(|_| !is_long);
        Self {
            names: names(&reply["provider"], &reply["model"]),
            api: reply["api"].as_str().unwrap_or_default().into(),
            is_managed: reply["providerThinkingLevel"].is_string(),
            thinking_level: reply["thinkingLevel"].as_str().map(String::from),
            prompt,
            rates: Rates {
                input: rate("input"),
                output: rate("output"),
                read: rate("cacheRead"),
                write,
                long_write: None,
            },
            is_uncached: count("input") > Some(CACHEABLE_TOKENS),
            wrote_for_an_hour: count("cacheWrite")
                .filter(|&all| count("cacheWrite1h").is_none_or(|long| long >= all))
                .map(|_| is_long),
        }
    }
}

/// The models of one branch.
#[derive(Debug, Default)]
pub struct Models {
    by_names: BTreeMap<[String; 2], KnownModel>,
    /// The level in force, for replies that do not record their own.
    pub(super) thinking_level: Option<String>,
}

#[derive(Debug)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
struct KnownModel {
    provider: String,
    id: String,
    /// The model's name in the catalogue. A Bedrock profile's ARN does not say which model it is.
    name: String,
    facts: ModelFacts,
    prices: Prices,
    /// The cache's lifetime in seconds, if it is stated.
    stated_lifetime: Option<f64>,
    asks_for_an_hour: bool,
    wrote_for_an_hour: bool,
    is_in_gov_region: bool,
    /// Pi's name for the format of the model's requests.
    api: String,
    is_caching_off: bool,
    /// The model's base URL is not at OpenAI.
    is_served_elsewhere: bool,
}

impl Models {
    /// Takes in Pi's catalogue entry for a model, and returns that model.
    pub fn select(&mut self, selected: Selected) -> Model {
        let Selected { model, thinking_level, cache_retention, aws_region } = selected;
        let known = self.known(&names(&model["provider"], &model["id"]));
        let api = model["api"].as_str().unwrap_or_default();
        let is_long = cache_retention == "long";
        known.name = model["name"].as_str().unwrap_or_default().into();
        known.facts = ModelFacts::of([known.id.as_str(), &known.name]);
        known.api = api.into();
        known.is_caching_off = cache_retention == "none";
        known.is_served_elsewhere = destination(model)
            .is_some_and(|host| Provider::OpenAi.other_server(&host, &known.id).is_some());
        known.prices.list(listed_tiers(&model["cost"]));
        known.asks_for_an_hour = is_long
            && model["compat"]["supportsLongCacheRetention"] != false
            && (known.is_claude() || (api == ANTHROPIC && listed(&model["cost"]).write.is_some()));
        let lifetime = &model["promptCache"][if is_long { "long" } else { "short" }];
        known.stated_lifetime = lifetime.as_f64().filter(|&seconds| seconds > 0.0);
        known.is_in_gov_region = aws_region.to_ascii_lowercase().starts_with("us-gov-");

        // Some models cannot stop thinking, and Pi then leaves it on at any level.
        let can_stop = model["thinkingLevelMap"].get("off") != Some(&Value::Null);
        let is_off = thinking_level == "off";
        let binding = if api == ANTHROPIC && model["compat"]["supportsMidConvoEffort"] == true {
            let is_disabled = is_off && can_stop && model["reasoning"] == true;
            Some(if is_disabled { Binding::Rejects } else { Binding::Drops })
        } else {
            known.binding_on_bedrock(api, !is_off)
        };
        known.model(binding)
    }

    /// Takes in a reply, and returns its model as it was for that request.
    pub(super) fn answered(&mut self, facts: &ReplyFacts) -> Model {
        let level = facts.thinking_level.as_ref().or(self.thinking_level.as_ref());
        let thinks = level.is_some_and(|level| level != "off");
        let known = self.known(&facts.names);
        known.api.clone_from(&facts.api);
        known.prices.note_charge(facts.prompt, facts.rates);
        if facts.is_uncached {
            known.prices.note_uncached();
        }
        known.wrote_for_an_hour = facts.wrote_for_an_hour.unwrap_or(known.wrote_for_an_hour);
        let managed = (facts.api == ANTHROPIC && facts.is_managed).then_some(Binding::Drops);
        known.model(managed.or_else(|| known.binding_on_bedrock(&facts.api, thinks)))
    }

    /// Learns the prices from all the `replies` of a log, before any of them is read as a step.
    pub(super) fn look_ahead<'a>(&mut self, replies: impl Iterator<Item = &'a ReplyFacts>) {
        let mut charges = BTreeMap::<_, Vec<_>>::new();
        for reply in replies {
            charges.entry(&reply.names).or_default().push((reply.prompt, reply.rates));
        }
        for (names, charges) in charges {
            self.known(names).prices.look_ahead(&charges);
        }
    }

    fn known(&mut self, names: &[String; 2]) -> &mut KnownModel {
        self.by_names.entry(names.clone()).or_insert_with(|| {
            let [provider, id] = names.clone();
            let facts = ModelFacts::of([id.as_str()]);
            let is_maker = MAKERS.contains(&provider.as_str());
            KnownModel {
                provider,
                id,
                name: String::new(),
                facts,
                prices: if is_maker { facts.prices() } else { Prices::default() },
                stated_lifetime: None,
                asks_for_an_hour: false,
                wrote_for_an_hour: false,
                is_in_gov_region: false,
                api: String::new(),
                is_caching_off: false,
                is_served_elsewhere: false,
            }
        })
    }
}

impl KnownModel {
    /// Whether the model's id or name contains `words`, as Pi compares them.
    fn is_called(&self, words: &str) -> bool {
        let plain = |name: &str| name.to_ascii_lowercase().replace([' ', '_', '.', ':'], "-");
        [&self.id, &self.name].into_iter().any(|name| plain(name).contains(words))
    }

    fn is_claude(&self) -> bool {
        self.is_called("claude")
    }

    /// Pi asks Bedrock to drop stale reasoning while thinking is on, except in its government
    /// regions.
    fn binding_on_bedrock(&self, api: &str, thinks: bool) -> Option<Binding> {
        let is_gov_id = |start| self.id.to_ascii_lowercase().starts_with(start);
        let asks_to_drop = api == BEDROCK
            && thinks
            && self.facts.binds_reasoning()
            && DROPPED_ON_BEDROCK.iter().any(|family| self.is_called(family))
            && !(self.is_in_gov_region || is_gov_id("us-gov.") || is_gov_id("arn:aws-us-gov:"));
        asks_to_drop.then_some(Binding::Drops)
    }

    /// Whether requests can carry cache marks. Anthropic's format has marks wherever it is served.
    /// OpenAI documents its marks only for its own servers.
    fn marks(&self) -> Markable {
        match self.api.as_str() {
            _ if self.is_caching_off => Markable::No,
            ANTHROPIC => Markable::Always,
            OPENAI if self.provider == "openai" && !self.is_served_elsewhere => Markable::ByModel,
            _ => Markable::No,
        }
    }

    fn model(&self, binding: Option<Binding>) -> Model {
        let is_expiring = EXPIRING.contains(&self.provider.as_str());
        let access = Access {
            binding,
            cache_expires: self.stated_lifetime.is_some() || (is_expiring && self.is_claude()),
            cache_lifetime: self.stated_lifetime,
            has_long_cache: self.asks_for_an_hour || self.wrote_for_an_hour,
            marks: self.marks(),
            payment: if self.provider == CHATGPT {
                Payment::ChatGptPlan
            } else {
                Payment::PerToken
            },
        };
        self.facts.model(&self.provider, &self.id, &self.prices, access)
    }
}

/// A price list's rates, in dollars for a million tokens. A zero there means that it is not known.
fn listed(cost: &Value) -> Rates {
    let rate = |key: &str| cost[key].as_f64().filter(|&rate| rate > 0.0).map(|rate| rate / 1e6);
    Rates {
        input: rate("input"),
        output: rate("output"),
        read: rate("cacheRead"),
        write: rate("cacheWrite"),
        long_write: None,
    }
}

fn listed_tiers(cost: &Value) -> impl Iterator<Item = (u64, Rates)> {
    let higher = cost["tiers"].as_array().into_iter().flatten();
    let higher = higher.filter_map(|tier| Some((tier["inputTokensAbove"].as_u64()?, listed(tier))));
    [(0, listed(cost))].into_iter().chain(higher)
}

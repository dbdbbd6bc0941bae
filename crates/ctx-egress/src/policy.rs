//! Whether content may leave: a pure function with no way to fail open.

use std::fmt;
use std::net::IpAddr;

use ctx_core::{Classification, Digest, Label, Trust};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What may leave this machine, and for where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// Where anything may go at all.
    pub network: Network,
    /// The most private content that may leave. `secret` content never does.
    pub clearance: Classification,
    /// Content that is more private than this also needs the user's approval.
    pub unapproved: Classification,
    /// The models that may be asked, routed to and answer, as `provider/model` with `*` for any
    /// text.
    pub models: Vec<String>,
    /// The purposes that content may be sent for, with `*` for any text.
    pub purposes: Vec<String>,
    /// The longest that a destination may keep what it is sent.
    pub retention: Retention,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            network: Network::Online,
            clearance: Classification::Restricted,
            unapproved: Classification::Confidential,
            models: vec!["*".into()],
            purposes: vec!["*".into()],
            retention: Retention::Unknown,
        }
    }
}

/// Where anything may go at all, from most open to least.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Network {
    /// Anywhere.
    Online,
    /// Only to this machine.
    Offline,
    /// Nowhere.
    NoEgress,
}

/// How long a destination keeps what it is sent, from least to most.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Retention {
    /// Not past the request.
    None,
    /// For a stated time.
    Limited,
    /// For good, or for training.
    Indefinite,
    /// Nobody has said, so the worst is assumed.
    #[default]
    Unknown,
}

/// Where content is going.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Destination {
    /// The model, as `provider/model`.
    pub model: String,
    /// The model runs on this machine. A cloud model never does, wherever its server is.
    pub local: bool,
    /// How long the destination keeps what it is sent.
    pub retention: Retention,
}

impl Default for Destination {
    fn default() -> Self {
        Self { model: "unspecified".into(), local: false, retention: Retention::Unknown }
    }
}

/// The models that a request passes, each as `provider/model`. They are observed, not attested.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelChain {
    /// The model that the user chose.
    pub requested: String,
    /// The model that the request is sent to.
    pub routed: String,
    /// The model that the provider names in its answer, once there is one.
    pub answering: Option<String>,
}

impl ModelChain {
    /// A request that goes straight to `model`.
    pub fn direct(model: &str) -> Self {
        Self { requested: model.into(), routed: model.into(), answering: None }
    }
}

/// A request to send content, for the policy to check.
#[derive(Clone, Debug, Serialize)]
pub struct EgressRequest<'a> {
    /// The label of each part, and the digest of its text as it would be sent.
    pub content: &'a [(Label, Digest)],
    /// What the content is sent for.
    pub purpose: &'a str,
    /// The trust of whatever stated that purpose and destination.
    pub stated_by: Trust,
    /// Where the content goes.
    pub destination: &'a Destination,
    /// The models that the request passes through.
    pub chain: &'a ModelChain,
    /// The user has approved this particular request.
    pub approved: bool,
}

/// Proof that the policy allowed a request. Only [`Policy::authorize`] makes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowed(Digest);

impl Allowed {
    /// The digest of the policy and of everything that it was asked about.
    pub fn evidence(self) -> Digest {
        self.0
    }
}

/// Why something may not be sent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum Denial {
    #[error("the network mode is {0}")]
    Network(Network),
    #[error("it holds {found} content, and the policy clears up to {clearance}")]
    Classification { found: Classification, clearance: Classification },
    #[error("the policy does not allow the purpose {0:?}")]
    Purpose(String),
    #[error("its purpose and destination were stated by {0}, which has no authority")]
    Authority(Trust),
    #[error("it holds {0} content, which needs approval")]
    Approval(Classification),
    #[error("the policy does not allow {model:?} as the {role} model")]
    Model { role: &'static str, model: String },
    #[error("the destination's retention is {0}, which the policy does not allow")]
    Retention(Retention),
    #[error("the policy cannot be applied: {0}")]
    Policy(String),
}

impl Policy {
    /// Decides whether `egress` may be sent. Any error along the way is a denial.
    pub fn authorize(&self, egress: &EgressRequest) -> Result<Allowed, Denial> {
        let EgressRequest { purpose, destination, chain, .. } = *egress;
        let labels = egress.content.iter().map(|(label, _)| label.classification);
        let found = labels.max().unwrap_or(Classification::Public);
        let clearance = self.clearance.min(Classification::Restricted);
        let mut models = [&chain.routed].into_iter().chain(&chain.answering);
        let is_local = destination.local && !models.any(|model| is_cloud_model(model));
        if self.network == Network::NoEgress || (self.network == Network::Offline && !is_local) {
            return Err(Denial::Network(self.network));
        }
        if chain.routed != destination.model {
            return Err(Denial::Policy("the request is routed to another destination".into()));
        }
        if egress.stated_by != Trust::Authority {
            return Err(Denial::Authority(egress.stated_by));
        }
        if purpose.trim().is_empty() || !matches_any(&self.purposes, purpose) {
            return Err(Denial::Purpose(purpose.into()));
        }
        self.check_chain(chain)?;
        if destination.retention > self.retention && !is_local {
            return Err(Denial::Retention(destination.retention));
        }
        if found > clearance {
            return Err(Denial::Classification { found, clearance });
        }
        if found > self.unapproved && !egress.approved {
            return Err(Denial::Approval(found));
        }
        let evidence = Digest::of_json("egress-evidence", &(self, egress));
        evidence.map(Allowed).map_err(|error| Denial::Policy(error.to_string()))
    }

    /// As [`Self::authorize`], for a request that lets its provider pass it on to other models.
    /// Each of those must be allowed as if it had been asked.
    pub fn authorize_with_fallbacks(
        &self,
        egress: &EgressRequest,
        fallbacks: &[String],
    ) -> Result<Allowed, Denial> {
        let allowed = self.authorize(egress)?;
        for model in fallbacks {
            let destination = &Destination { model: model.clone(), ..egress.destination.clone() };
            match self.authorize(&EgressRequest {
                destination,
                chain: &ModelChain::direct(model),
                ..*egress
            }) {
                Err(Denial::Model { model, .. }) => {
                    return Err(Denial::Model { role: "fallback", model });
                }
                other => other?,
            };
        }
        Ok(allowed)
    }

    /// Checks each model of a chain.
    fn check_chain(&self, chain: &ModelChain) -> Result<(), Denial> {
        let answering = chain.answering.as_ref().map(|model| ("answering", model));
        let mut models = [("requested", &chain.requested), ("routed", &chain.routed)]
            .into_iter()
            .chain(answering);
        match models.find(|(_, model)| model.is_empty() || !matches_any(&self.models, model)) {
            Some((role, model)) => Err(Denial::Model { role, model: model.clone() }),
            None => Ok(()),
        }
    }
}

fn matches_any(patterns: &[String], text: &str) -> bool {
    let text = text.trim().to_lowercase();
    patterns.iter().any(|pattern| {
        let pattern = pattern.trim().to_lowercase();
        let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
        let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
        let Some(inner) = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail)) else {
            return false;
        };
        middle.split('*').try_fold(inner, |left, part| Some(left.split_once(part)?.1)).is_some()
    })
}

/// Whether `model` is one that a local Ollama passes on to its cloud: `glm:cloud`,
/// `oss:120b-cloud`.
pub fn is_cloud_model(model: &str) -> bool {
    let model = model.trim().to_lowercase();
    let mut parts = model.split(':').enumerate();
    parts.any(|(index, part)| part.ends_with("-cloud") || (index > 0 && part == "cloud"))
}

/// Whether a URL's host is this machine.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_start_matches('[').trim_end_matches(']').parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Retention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

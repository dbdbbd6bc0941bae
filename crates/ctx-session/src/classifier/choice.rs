//! The classifiers that can be chosen, and the address of the chosen one.

use ctx_classify::{Endpoint, Ollama};
use ctx_home::{Classifier, Home};
use schemars::JsonSchema;
use serde::Deserialize;

use super::fault::RouteError;

/// The id that chooses no classifier.
pub const NONE: &str = "none";
const NIMBLE: &str = "nimble";
const LOCAL_OLLAMA: &str = "http://127.0.0.1:11434/v1";

/// The classifiers that a host has keys for, and calls on the session's behalf.
#[derive(Clone, Debug)]
pub struct Registry {
    /// The host's name, for messages.
    pub host: &'static str,
    /// The prefix of these classifiers' ids, which a colon follows.
    pub prefix: &'static str,
    /// The classifiers.
    pub classifiers: Vec<Hosted>,
}

impl Default for Registry {
    fn default() -> Self {
        Self { host: "the host", prefix: "host", classifiers: Vec::new() }
    }
}

/// A classifier in a host's registry.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Hosted {
    /// The classifier's provider.
    pub provider: String,
    /// The classifier's model name at that provider.
    pub model: String,
    /// The base URL that the classifier is called at.
    pub url: String,
    /// Whether the host has a key for the provider.
    pub has_key: bool,
    /// Dollars for a million input tokens.
    pub price: f64,
}

impl Hosted {
    fn name(&self) -> String {
        format!("{}/{}", self.provider, self.model)
    }
}

/// How a classifier is reached.
#[derive(Clone, Debug, PartialEq)]
pub enum Route {
    /// The session calls an Ollama server itself.
    Ollama(Ollama),
    /// The host makes the call.
    Hosted(Hosted, Endpoint),
}

impl Route {
    /// Where the calls go.
    pub fn endpoint(&self) -> &Endpoint {
        match self {
            Self::Ollama(ollama) => &ollama.endpoint,
            Self::Hosted(_, endpoint) => endpoint,
        }
    }

    /// Dollars for a million input tokens.
    pub(super) fn price(&self) -> f64 {
        match self {
            Self::Ollama(ollama) => ollama.price,
            Self::Hosted(hosted, _) => hosted.price,
        }
    }

    /// The classifier's name, as `provider/model`.
    pub(super) fn name(&self) -> String {
        match self {
            Self::Ollama(ollama) => ollama.name(),
            Self::Hosted(hosted, _) => hosted.name(),
        }
    }
}

/// `model` at `endpoint`, with its time limit and price from the settings.
pub fn ollama(settings: &Classifier, endpoint: Endpoint, model: &str) -> Ollama {
    let price =
        settings.ollama.get(model).map(|entry| entry.price).filter(|price| price.is_finite());
    Ollama {
        time: settings.time(),
        price: price.unwrap_or(0.0).max(0.0),
        ..Ollama::new(endpoint, model)
    }
}

/// The classifiers that can be chosen, and the choice among them.
#[derive(Clone, Copy, Debug)]
pub struct Classifiers<'a> {
    pub(crate) home: &'a Home,
    pub(crate) settings: &'a Classifier,
    pub(crate) registry: &'a Registry,
}

impl<'a> Classifiers<'a> {
    /// The id of the chosen classifier, if there is one.
    pub fn chosen(self) -> Option<&'a str> {
        let id = self.settings.choice.as_deref().or(self.home.variable("CTX_CLASSIFIER"))?.trim();
        (!["", NONE, "off"].iter().any(|word| id.eq_ignore_ascii_case(word))).then_some(id)
    }

    /// The id of each classifier. Within the host's registry, classifiers with a key come first.
    pub fn ids(self) -> Vec<String> {
        let named = self.settings.ollama.keys().map(String::as_str).filter(|&name| name != NIMBLE);
        let ollama = [NIMBLE].into_iter().chain(named).map(|name| format!("ollama:{name}"));
        let mut hosted: Vec<&Hosted> = self.registry.classifiers.iter().collect();
        hosted.sort_by_key(|hosted| !hosted.has_key);
        let id = |hosted: &Hosted| format!("{}:{}", self.registry.prefix, hosted.name());
        ollama.chain(hosted.into_iter().map(id)).collect()
    }

    /// The current route to the classifier `id`, whether or not the user has confirmed its address.
    pub fn locate(self, id: &str) -> Result<Route, RouteError> {
        let (kind, name) = id.split_once(':').unwrap_or_default();
        let Registry { host, prefix, classifiers } = self.registry;
        if kind.eq_ignore_ascii_case("ollama") && !name.trim().is_empty() {
            let endpoint = self.ollama_url(id, name).parse()?;
            return Ok(Route::Ollama(ollama(self.settings, endpoint, name)));
        }
        if !kind.eq_ignore_ascii_case(prefix) {
            return Err(RouteError::UnknownKind { id: id.into(), prefix });
        }
        match classifiers.iter().find(|hosted| hosted.name() == name) {
            None => Err(RouteError::NotListed { host, name: name.into() }),
            Some(hosted) if !hosted.has_key => {
                Err(RouteError::NoKey { host, provider: hosted.provider.clone() })
            }
            Some(hosted) => Ok(Route::Hosted(hosted.clone(), hosted.url.parse()?)),
        }
    }

    fn ollama_url(self, id: &str, name: &str) -> &'a str {
        let own = self.settings.ollama.get(name).and_then(|entry| entry.url.as_deref());
        // As with the choice itself, a saved destination overrides the environment variable.
        let is_saved = self.settings.choice.as_deref().map(str::trim) == Some(id);
        let saved = self.settings.destination.as_deref().filter(|_| is_saved);
        own.or(saved).or(self.home.variable("CTX_CLASSIFIER_URL")).unwrap_or(LOCAL_OLLAMA)
    }

    /// The route to the chosen classifier, if one is chosen. It is an error if the route no longer
    /// leads to the address that the user confirmed.
    pub(super) fn route(self) -> Option<Result<Route, RouteError>> {
        Some(self.locate(self.chosen()?).and_then(|route| self.confirmed(route)))
    }

    fn confirmed(self, route: Route) -> Result<Route, RouteError> {
        let confirmed = match (&self.settings.choice, &route) {
            (Some(_), _) => self.settings.destination.as_deref(),
            // This address can only have come from the user's own settings and variables.
            (None, Route::Ollama(_)) => return Ok(route),
            (None, Route::Hosted(..)) => self.home.variable("CTX_CLASSIFIER_URL"),
        };
        let now = Box::new(route.endpoint().clone());
        match confirmed.map(str::parse::<Endpoint>) {
            Some(Ok(confirmed)) if confirmed == *now => Ok(route),
            Some(Ok(confirmed)) => Err(RouteError::Moved { confirmed: confirmed.into(), now }),
            _ => Err(RouteError::Unconfirmed(now)),
        }
    }
}

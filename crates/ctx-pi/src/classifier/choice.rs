//! The classifiers that can be chosen, and where the chosen one is.

use ctx_classify::{Endpoint, Ollama};
use ctx_home::{Classifier, Home};

use super::Listed;

pub(crate) const NONE: &str = "none";
const NIMBLE: &str = "nimble";
const LOCAL_OLLAMA: &str = "http://127.0.0.1:11434/v1";

/// The way to a classifier.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Route {
    Ollama(Ollama),
    Registry(Listed, Endpoint),
}

impl Route {
    pub(crate) fn endpoint(&self) -> &Endpoint {
        match self {
            Self::Ollama(ollama) => &ollama.endpoint,
            Self::Registry(_, endpoint) => endpoint,
        }
    }

    /// Dollars for a million input tokens.
    pub(crate) fn price(&self) -> f64 {
        match self {
            Self::Ollama(ollama) => ollama.price,
            Self::Registry(listed, _) => listed.price,
        }
    }

    /// As `provider/model`.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Ollama(ollama) => ollama.name(),
            Self::Registry(listed, _) => listed.name(),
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

/// Everything that has a say in the choice.
pub(crate) struct Menu<'a> {
    pub(crate) home: &'a Home,
    pub(crate) settings: &'a Classifier,
    pub(crate) registry: &'a [Listed],
}

impl Menu<'_> {
    /// The id of the chosen classifier, if there is one.
    pub(crate) fn chosen(&self) -> Option<&str> {
        let id = self.settings.choice.as_deref().or(self.home.variable("CTX_CLASSIFIER"))?.trim();
        (!["", NONE, "off"].iter().any(|word| id.eq_ignore_ascii_case(word))).then_some(id)
    }

    /// The id of each classifier. Of those in Pi's registry, the ones with a key come first.
    pub(crate) fn ids(&self) -> Vec<String> {
        let named = self.settings.ollama.keys().map(String::as_str).filter(|&name| name != NIMBLE);
        let mut listed: Vec<&Listed> = self.registry.iter().collect();
        listed.sort_by_key(|listed| !listed.has_key);
        let ollama = [NIMBLE].into_iter().chain(named).map(|name| format!("ollama:{name}"));
        ollama.chain(listed.iter().map(|listed| format!("pi:{}", listed.name()))).collect()
    }

    /// Where `id` is now, whether or not that has been confirmed.
    pub(crate) fn locate(&self, id: &str) -> Result<Route, String> {
        let (kind, name) = id.split_once(':').unwrap_or_default();
        let parse = |url: &str| url.parse::<Endpoint>().map_err(|error| error.to_string());
        match kind.to_ascii_lowercase().as_str() {
            "ollama" if !name.trim().is_empty() => {
                let entry = self.settings.ollama.get(name).cloned().unwrap_or_default();
                // A saved choice beats the variable here too.
                let is_saved = self.settings.choice.as_deref().map(str::trim) == Some(id);
                let saved = self.settings.destination.as_deref().filter(|_| is_saved);
                let url =
                    entry.url.as_deref().or(saved).or(self.home.variable("CTX_CLASSIFIER_URL"));
                Ok(Route::Ollama(ollama(self.settings, parse(url.unwrap_or(LOCAL_OLLAMA))?, name)))
            }
            "pi" => match self.registry.iter().find(|listed| listed.name() == name) {
                None => Err(format!("Pi's registry has no classifier {name}")),
                Some(listed) if !listed.has_key => {
                    Err(format!("Pi has no key for {}", listed.provider))
                }
                Some(listed) => Ok(Route::Registry(listed.clone(), parse(&listed.url)?)),
            },
            _ => Err(format!("{id:?} is not none, ollama:MODEL or pi:PROVIDER/MODEL")),
        }
    }

    /// The way to the chosen classifier, if that still leads where the user has agreed to.
    pub(crate) fn route(&self) -> Option<Result<Route, String>> {
        Some(self.locate(self.chosen()?).and_then(|route| {
            let confirmed = match (&self.settings.choice, &route) {
                (Some(_), _) => self.settings.destination.as_deref(),
                // Only the user's own settings and variables can have placed it.
                (None, Route::Ollama(_)) => return Ok(route),
                (None, Route::Registry(..)) => self.home.variable("CTX_CLASSIFIER_URL"),
            };
            let now = route.endpoint();
            match confirmed.map(str::parse::<Endpoint>) {
                Some(Ok(confirmed)) if confirmed == *now => Ok(route),
                Some(Ok(confirmed)) => {
                    Err(format!("its destination has changed from {confirmed} to {now}"))
                }
                _ => Err(format!("its destination, {now}, has not been confirmed")),
            }
        }))
    }
}

//! A ChatGPT workspace's region.
//!
//! Codex asks which origin serves the workspace and sends its requests there, but only while its
//! base URL is ChatGPT's own. Behind a gateway the URL differs, so the gateway asks instead.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use reqwest::{Client, Url};
use serde::Deserialize;
use tokio::sync::Mutex;

use super::failure::Failure;
use super::upstream::{CHATGPT_ACCOUNT, read_whole};
use crate::address::parse_upstream;

const BACKEND_PATH: &str = "/backend-api/codex";
const ROUTING: &str = "x-openai-account-routing-override";
const UNCONSTRAINED: &str = "NO_CONSTRAINT";
const DEADLINE: Duration = Duration::from_secs(15);
/// How long an answer is used before it is asked for again.
const FRESH: Duration = Duration::from_hours(1);

#[derive(Clone, Default)]
pub(super) struct Region {
    origin: Option<Url>,
    routing: Option<HeaderValue>,
}

/// The regions that have been looked up, keyed by the place that was asked and the account.
#[derive(Default)]
pub(super) struct Regions(Mutex<HashMap<(Url, HeaderValue), (Region, Instant)>>);

pub(super) enum Lookup {
    Found(Region),
    /// The sign-in has expired. Codex renews it when it gets a 401.
    Unauthorized,
}

#[derive(Deserialize)]
struct Accounts {
    accounts: Vec<Account>,
}

#[derive(Deserialize)]
struct Account {
    id: String,
    #[serde(rename = "workspace_backend_origin")]
    origin: Option<String>,
    #[serde(rename = "account_routing_override")]
    routing: Option<String>,
}

/// Where to ask for the region of a request to `base`, if Codex would route that request.
/// `chatgpt_url` is Codex's setting of that name.
pub(super) fn where_to_ask(
    base: &Url,
    chatgpt_url: Option<&str>,
    headers: &HeaderMap,
) -> Result<Option<Url>, Failure> {
    let prefix = base.path().trim_end_matches('/').strip_suffix(BACKEND_PATH);
    if prefix.is_none() || !headers.contains_key(CHATGPT_ACCOUNT) {
        return Ok(None);
    }
    let mut url = parse_upstream(chatgpt_url.unwrap_or("https://chatgpt.com/backend-api"))?;
    // A relay of the user's own has the same path, and its sign-in is not for ChatGPT to see.
    let is_chatgpt = base.domain().is_some_and(|name| format!(".{name}").ends_with(".chatgpt.com"));
    if chatgpt_url.is_none() && !is_chatgpt {
        return Ok(None);
    }
    let root = url.path().trim_end_matches('/');
    let service = match root {
        "" => "/backend-api/wham",
        _ if root.contains("/backend-api") => "/wham",
        _ => "/api/codex",
    };
    url.set_path(&format!("{root}{service}/accounts/check"));
    Ok(Some(url))
}

impl Regions {
    /// The region of the account in `headers`. It asks at `url` with the request's own sign-in.
    pub(super) async fn of(
        &self,
        client: &Client,
        url: &Url,
        headers: &HeaderMap,
    ) -> Result<Lookup, Failure> {
        let key = (url.clone(), headers[CHATGPT_ACCOUNT].clone());
        let mut known = self.0.lock().await;
        let earlier = known.get(&key).cloned();
        if let Some((region, _)) = earlier.clone().filter(|(_, at)| at.elapsed() < FRESH) {
            return Ok(Lookup::Found(region));
        }
        let lookup = match (ask(client, url.clone(), headers).await, earlier) {
            (Err(Failure::Unreachable(_)), Some((region, _))) => Lookup::Found(region),
            (lookup, _) => lookup?,
        };
        if let Lookup::Found(region) = &lookup {
            known.insert(key, (region.clone(), Instant::now()));
        }
        Ok(lookup)
    }
}

async fn ask(client: &Client, url: Url, headers: &HeaderMap) -> Result<Lookup, Failure> {
    let wanted = [
        header::AUTHORIZATION.as_str(),
        header::USER_AGENT.as_str(),
        CHATGPT_ACCOUNT,
        "originator",
        "x-openai-fedramp",
    ];
    let sign_in = headers.iter().filter(|(name, _)| wanted.contains(&name.as_str()));
    let sign_in = sign_in.map(|(name, value)| (name.clone(), value.clone())).collect();
    let mut answer = client.get(url).headers(sign_in).timeout(DEADLINE).send().await?;
    let unknown = |why: &str| {
        format!("ctx sent nothing: it cannot tell your workspace's region, since {why}.")
    };
    match answer.status() {
        StatusCode::UNAUTHORIZED => return Ok(Lookup::Unauthorized),
        status if !status.is_success() => {
            return Err(Failure::Unreachable(unknown(&format!("ChatGPT answered {status}"))));
        }
        _ => {}
    }
    let listed = serde_json::from_slice::<Accounts>(&read_whole(&mut answer).await?).ok();
    let mut accounts = listed.into_iter().flat_map(|listed| listed.accounts);
    let account = accounts.find(|account| headers[CHATGPT_ACCOUNT] == account.id);
    let unreadable = || {
        Failure::Refused(unknown("ChatGPT names none that ctx knows; upgrade ctx, or uninstall it"))
    };
    account.and_then(Region::of).map(Lookup::Found).ok_or_else(unreadable)
}

impl Region {
    fn of(account: Account) -> Option<Self> {
        let constraint = |value: Option<String>| value.filter(|value| value != UNCONSTRAINED);
        let origin = match constraint(account.origin) {
            Some(origin) => {
                Some(parse_upstream(&origin).ok().filter(|url| url.scheme() == "https")?)
            }
            None => None,
        };
        let routing = constraint(account.routing).map(HeaderValue::try_from);
        Some(Self { origin, routing: routing.transpose().ok()? })
    }

    /// Moves a request to this region, if it was for the origin that was `asked` or for the
    /// region's own.
    pub(super) fn apply(self, asked: &Url, url: &mut Url, headers: &mut HeaderMap) {
        if self.origin.iter().chain([asked]).all(|own| own.origin() != url.origin()) {
            return;
        }
        if let Some(mut moved) = self.origin {
            moved.set_path(url.path());
            moved.set_query(url.query());
            *url = moved;
        }
        if let Some(routing) = self.routing {
            headers.insert(ROUTING, routing);
        }
    }
}

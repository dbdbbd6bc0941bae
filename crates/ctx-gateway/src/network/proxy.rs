//! Which proxy a host would take for a URL.

use ctx_home::Environment;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::Url;

use crate::agent::Agent;

/// The proxy variables, in the order in which Claude Code prefers them, whatever the URL's scheme.
pub(crate) const PROXIES: [&str; 6] =
    ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"];
pub(crate) const EXCEPTIONS: [&str; 2] = ["no_proxy", "NO_PROXY"];
pub(crate) const LOOPBACK: &str = "127.0.0.1";

/// The name and the value of the variable that `agent` would take its proxy for `url` from.
pub(crate) fn proxy_for<'a>(
    agent: Agent,
    environment: &'a Environment,
    url: &Url,
) -> Option<(&'static str, &'a str)> {
    let first_of = |names: &[&'static str]| {
        names.iter().find_map(|&name| Some((name, environment.get(name)?)))
    };
    let (proxy, exceptions) = match agent {
        Agent::Claude => {
            let listed = first_of(&EXCEPTIONS).unwrap_or_default().1;
            (first_of(&PROXIES)?, claude_exceptions(listed, url))
        }
        Agent::Codex => {
            let [upper, lower] = match url.scheme() {
                "https" => ["HTTPS_PROXY", "https_proxy"],
                _ => ["HTTP_PROXY", "http_proxy"],
            };
            let listed = first_of(&["NO_PROXY", "no_proxy"]).unwrap_or_default().1;
            (first_of(&[upper, lower, "ALL_PROXY", "all_proxy"])?, listed.into())
        }
    };
    (!is_excepted(&exceptions, url)).then_some(proxy)
}

/// Converts Claude Code's list of proxy exceptions to the usual form. Claude Code also accepts
/// spaces between entries, `*.` before a domain, and a port after a host.
fn claude_exceptions(listed: &str, url: &Url) -> String {
    let port = format!(":{}", url.port_or_known_default().unwrap_or_default());
    let entries = listed.split([',', ' ', '\t']).map(|entry| {
        let host = entry.strip_suffix(&port).unwrap_or(entry);
        host.strip_prefix("*.").unwrap_or(host).to_ascii_lowercase()
    });
    entries.collect::<Vec<_>>().join(",")
}

fn is_excepted(listed: &str, url: &Url) -> bool {
    // Only the list is asked about, so any proxy will do.
    let matcher = Matcher::builder().all("http://proxy.invalid").no(listed).build_lossy();
    listed.split(',').any(|entry| entry.trim() == "*")
        || url.as_str().parse().is_ok_and(|uri| matcher.intercept(&uri).is_none())
}

/// The variables that make a host with a proxy reach the gateway directly. Otherwise the proxy
/// would get requests that are not masked yet. `variable` looks up a variable of the host's.
pub(crate) fn loopback_exceptions(
    variable: impl Fn(&str) -> Option<String>,
) -> Vec<(String, String)> {
    if PROXIES.iter().all(|name| variable(name).is_none()) {
        return Vec::new();
    }
    let listed = EXCEPTIONS.iter().find_map(|name| variable(name));
    let with_loopback = |name: &str| match variable(name).or(listed.clone()) {
        Some(list) if list.split(',').any(|entry| entry.trim() == LOOPBACK) => None,
        Some(list) => Some((name.into(), format!("{list},{LOOPBACK}"))),
        None => Some((name.into(), LOOPBACK.into())),
    };
    EXCEPTIONS.into_iter().filter_map(with_loopback).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_host_gets_the_proxy_that_it_would_take_itself() {
        let url = "https://api.corp.test:8443/v1".parse().unwrap();
        for (variables, of_claude, of_codex) in [
            ("HTTP_PROXY=a", Some("a"), None),
            ("HTTPS_PROXY=a;https_proxy=b;ALL_PROXY=c", Some("b"), Some("a")),
            ("ALL_PROXY=a;HTTPS_PROXY= ", Some("a"), Some("a")),
            ("HTTPS_PROXY=a;NO_PROXY=other, .corp.test", None, None),
            ("HTTPS_PROXY=a;NO_PROXY=other *.CORP.test", None, Some("a")),
            ("HTTPS_PROXY=a;NO_PROXY=api.corp.test:8443", None, Some("a")),
            ("HTTPS_PROXY=a;NO_PROXY=api.corp.test:443,orp.test", Some("a"), Some("a")),
            ("HTTPS_PROXY=a;NO_PROXY=other;no_proxy=*", None, Some("a")),
        ] {
            let pairs = variables.split(';').filter_map(|pair| pair.split_once('='));
            let environment = pairs.map(|(name, value)| (name.into(), value.into())).collect();
            let of = |agent| proxy_for(agent, &environment, &url).map(|(_, proxy)| proxy);
            assert_eq!((of(Agent::Claude), of(Agent::Codex)), (of_claude, of_codex), "{variables}");
        }
    }
}

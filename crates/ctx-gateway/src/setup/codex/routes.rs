//! Leads each of the user's providers through the gateway, and back.
//!
//! A provider's new base URL spells out its old one. So it can be put back from the file alone,
//! whatever the provider's table is called by then, and on whichever machine.

use ctx_home::Home;
use toml_edit::{DocumentMut, Item, Value};

use super::config::{Config, base_url_key, lookup, providers_in};
use super::edit::{remove, set};
use super::file::ConfigFile;
use crate::address::{Address, parse_upstream, without_gateway};
use crate::base_url::BaseUrl;
use crate::setup::error::SetupError;

/// The base URL that `provider` has without ctx, if a gateway can be put in front of it.
pub(super) fn upstream_of(
    home: &Home,
    config: &Config,
    provider: &str,
) -> Result<Option<String>, SetupError> {
    config.check_can_move(provider)?;
    let upstream = without_gateway(home, config.base_url(provider))?;
    upstream.as_deref().map(parse_upstream).transpose()?;
    Ok(upstream)
}

/// Leads the providers of `document` through `address`, and adds their base URLs to those that it
/// forwards to. `below` is the user's file, if `document` is a profile. A provider that cannot be
/// moved is left as it is, and a hook refuses the sessions that use it.
pub(super) fn lead_through(
    home: &Home,
    address: &mut Address,
    document: &mut DocumentMut,
    below: Option<&DocumentMut>,
) -> Result<(), SetupError> {
    let config = Config::new(below.into_iter().chain([&*document]).cloned())?;
    for provider in config.providers() {
        let key = base_url_key(&provider);
        let is_inherited = lookup(document, &key).is_none()
            && below.is_some_and(|below| lookup(below, &key).is_some());
        let Ok(upstream) = upstream_of(home, &config, &provider) else { continue };
        if !is_inherited {
            set_url(document, &key, &address.url_for(upstream.clone()));
            if !address.forwards_to(upstream.as_deref()) {
                address.other_upstreams.push(upstream);
            }
        }
    }
    Ok(())
}

/// Gives each provider of `file` the base URL that it had. It returns the TOML keys for which that
/// is not known.
pub(super) fn put_back(
    home: &Home,
    file: &mut ConfigFile,
    is_profile: bool,
) -> Result<Vec<String>, SetupError> {
    let system = Config::new([])?;
    let mut unknown = Vec::new();
    for (provider, url) in gateway_urls(&file.document) {
        let key = base_url_key(&provider);
        match without_gateway(home, Some(url)) {
            Ok(Some(own)) if is_profile || system.base_url(&provider).as_ref() != Some(&own) => {
                set_url(&mut file.document, &key, &own);
            }
            Ok(_) => drop(remove(&mut file.document, &key)),
            Err(_) => unknown.push(key.join(".")),
        }
    }
    Ok(unknown)
}

/// The providers of `document` whose base URL leads to a gateway, each with that URL.
pub(super) fn gateway_urls(document: &DocumentMut) -> Vec<(String, String)> {
    let with_url = |provider: String| {
        let url = lookup(document, &base_url_key(&provider))?.as_str()?.to_owned();
        BaseUrl::parse(&url).map(|_| (provider, url))
    };
    providers_in(document).into_iter().filter_map(with_url).collect()
}

/// Sets a base URL in the kind of quotes that the user had.
fn set_url(document: &mut DocumentMut, key: &[&str], url: &str) {
    let old = lookup(document, key).and_then(Item::as_value).map(ToString::to_string);
    let is_literal = old.is_some_and(|old| old.trim_start().starts_with('\''));
    let literal = format!("'{url}'").parse::<Value>().ok();
    let literal = literal.filter(|value| is_literal && value.as_str() == Some(url));
    set(document, key, literal.unwrap_or_else(|| url.into()));
}

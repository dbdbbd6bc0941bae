//! The base URL that a host is given: `http://127.0.0.1:PORT/UPSTREAM/ctx-TOKEN`.
//!
//! The URL contains the base URL that it replaces, so whoever finds it in a setting or a variable
//! can restore the original without any file of ctx's. The token comes last, since Codex would go
//! straight to a workspace's own region if the URL ended as ChatGPT's does.

use std::fmt;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

pub(crate) const TOKEN_PREFIX: &str = "ctx-";
pub(crate) const TOKEN_DIGITS: usize = 32;
/// The `UPSTREAM` part of the URL when the user has set no base URL.
const DEFAULT: &str = "default";
/// The characters that would end a path or a quoted setting, or that a URL parser would change.
const ESCAPED: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'%').add(b'\'').add(b'?').add(b'\\');

/// Where a gateway forwards requests to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Upstream {
    /// The URL names no upstream, so the one in the gateway's address file applies.
    Unnamed,
    /// The base URL that the user had set, or the host's default if they had set none.
    Named(Option<String>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct BaseUrl {
    pub(crate) port: u16,
    pub(crate) upstream: Upstream,
    pub(crate) token: String,
}

/// The path of a request to a gateway, in its three parts.
pub(crate) struct SplitPath<'a> {
    pub(crate) upstream: Upstream,
    pub(crate) token: &'a str,
    /// What the host has put after its base URL.
    pub(crate) rest: &'a str,
}

impl BaseUrl {
    /// Parses `url`, if it leads to any gateway of ctx's. The host name in it is ignored.
    pub(crate) fn parse(url: &str) -> Option<Self> {
        let (_, address) = url.trim().split_once("://")?;
        let (authority, path) = address.split_at(address.find('/')?);
        let port = authority.rsplit_once(':')?.1.parse().ok()?;
        let SplitPath { upstream, token, .. } = SplitPath::of(path)?;
        Some(Self { port, upstream, token: token.into() })
    }
}

impl fmt::Display for BaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "http://127.0.0.1:{}/", self.port)?;
        match &self.upstream {
            Upstream::Unnamed => {}
            Upstream::Named(None) => write!(f, "{DEFAULT}/")?,
            Upstream::Named(Some(url)) => write!(f, "{}/", utf8_percent_encode(url, ESCAPED))?,
        }
        f.write_str(&self.token)
    }
}

impl<'a> SplitPath<'a> {
    pub(crate) fn of(path: &'a str) -> Option<Self> {
        let (slash, token) = path.match_indices('/').find_map(|(slash, _)| {
            let segment = path[slash + 1..].split('/').next()?;
            is_token(segment).then_some((slash, segment))
        })?;
        let upstream = match path[..slash].strip_prefix('/') {
            None => Upstream::Unnamed,
            Some(DEFAULT) => Upstream::Named(None),
            Some(url) => Upstream::Named(Some(percent_decode_str(url).decode_utf8().ok()?.into())),
        };
        Some(Self { upstream, token, rest: &path[slash + 1 + token.len()..] })
    }
}

fn is_token(segment: &str) -> bool {
    segment.strip_prefix(TOKEN_PREFIX).is_some_and(|digits| {
        digits.len() == TOKEN_DIGITS && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_upstream_comes_back_as_it_was_typed_also_through_a_hosts_url_parser() {
        let typed =
            ["https://llm.test/v1/", "http://[::1]:8/a%20b?c='d'#e", "https://llm.test/é x"];
        let named = typed.map(|url| Upstream::Named(Some(url.into())));
        for upstream in [Upstream::Unnamed, Upstream::Named(None)].into_iter().chain(named) {
            let url = BaseUrl { port: 20_001, upstream, token: format!("ctx-{}", "a1".repeat(16)) };
            assert_eq!(BaseUrl::parse(&url.to_string()).as_ref(), Some(&url));
            let request: reqwest::Url = format!("{url}/responses").parse().unwrap();
            let path = SplitPath::of(request.path()).unwrap();
            assert_eq!((path.upstream, path.rest), (url.upstream, "/responses"));
        }
        assert_eq!(BaseUrl::parse("http://127.0.0.1:4000/ctx-proxy/v1"), None);
    }
}

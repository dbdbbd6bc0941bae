//! The address of a classifier.

use std::fmt;
use std::str::FromStr;

use ctx_egress::{is_cloud_model, is_loopback};
use ureq::http::Uri;

use crate::Failure;

/// A base URL that is either HTTPS or on this machine, and has no place for a key in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    origin: String,
    host: String,
    path: String,
}

impl Endpoint {
    /// The endpoint's host name.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// Whether `model` runs on this machine. A local server forwards the calls for a cloud model.
    pub fn keeps_local(&self, model: &str) -> bool {
        is_loopback(&self.host) && !is_cloud_model(model)
    }

    /// The URL of the System One API. Users may give the server's root, its `/v1`, or this full
    /// URL.
    pub(crate) fn system_one(&self) -> String {
        let base = self.path.trim_end_matches("/systemone");
        format!("{}{}/systemone", self.origin, if base.is_empty() { "/v1" } else { base })
    }
}

impl FromStr for Endpoint {
    type Err = Failure;

    fn from_str(text: &str) -> Result<Self, Failure> {
        // The text is never quoted, since what is wrong with it may be that it holds a key.
        let not_url = Failure::Address("is not an http or https URL");
        let uri: Uri = text.trim().parse().map_err(|_| not_url.clone())?;
        let (scheme, authority) = uri.scheme_str().zip(uri.authority()).ok_or(not_url.clone())?;
        let scheme = scheme.to_ascii_lowercase();
        let host = authority.host().to_ascii_lowercase();
        if text.contains(['@', '?', '#']) {
            return Err(Failure::Address("has a user or a query in it, which could hold a key"));
        }
        match scheme.as_str() {
            "http" if !is_loopback(&host) => {
                Err(Failure::Address("is plain HTTP to another machine"))
            }
            "http" | "https" if !host.is_empty() => Ok(Self {
                origin: format!("{scheme}://{}", authority.as_str().to_ascii_lowercase()),
                path: uri.path().trim_end_matches('/').into(),
                host,
            }),
            _ => Err(not_url),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.origin, self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_people_type_it_and_plain_http_stays_home() {
        for end in ["", "/", "/v1", "/v1/ ", "/v1/systemone"] {
            let endpoint: Endpoint = format!(" HTTP://LocalHost:1{end}").parse().unwrap();
            assert_eq!(endpoint.system_one(), "http://localhost:1/v1/systemone");
        }
        assert!(
            "http://[::1]:1".parse::<Endpoint>().is_ok()
                && "https://a.example".parse::<Endpoint>().is_ok()
        );
        for refused in [
            "http://a.example",
            "http://127.0.0.1.a.example",
            "http://localhost@a.example",
            "https://key@a.example",
            "https://a.example/?key=1",
            "localhost:1",
            "ftp://localhost",
            "",
        ] {
            assert!(refused.parse::<Endpoint>().is_err(), "{refused}");
        }
    }
}

//! Where a gateway listens and where it forwards to. This is kept in a private file, so that any
//! hook can start that gateway again.

use std::fs::File;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};

use ctx_core::{Digest, Format, MAX_STATE_BYTES, read_within};
use ctx_home::{FileError, Home, write_private};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use crate::agent::Agent;
use crate::base_url::{BaseUrl, TOKEN_DIGITS, TOKEN_PREFIX, Upstream};
use crate::folders::RUNS;
use crate::locks::{is_running_in, lease};

/// The name of the gateway that `ctx install codex` has put into Codex's settings.
pub(crate) const INSTALLED: &str = "codex";
/// The folder among the data in which ctx 0.2 kept that installation.
pub(crate) const FORMER_INSTALL: &str = "gateway/codex";
const FILE_NAME: &str = "address.json";

/// The saved description of one gateway: its port, its secrets and its upstreams.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Address {
    pub(crate) name: String,
    pub(crate) agent: Agent,
    pub(crate) port: u16,
    /// A random secret that is part of the path of every request.
    pub(crate) token: String,
    /// The secret by which hooks identify themselves. The token would not do, since every command
    /// that the agent runs can see the token.
    #[serde(default)]
    pub(crate) hook_key: String,
    /// The base URL that the user has set, if they have set one.
    pub(crate) upstream: Option<String>,
    /// The base URLs of the user's other providers and profiles. `None` is the host's default.
    #[serde(default)]
    pub(crate) other_upstreams: Vec<Option<String>>,
    /// Codex's `chatgpt_base_url`, if the user has set it.
    pub(crate) chatgpt_url: Option<String>,
    /// The id of the host's process, if the gateway serves only one. The gateway ends with it.
    pub(crate) host: Option<u32>,
    /// When the address was made, or ctx was upgraded, in Unix milliseconds. A running gateway
    /// hands over to a new one when this or any other field changes.
    pub(crate) made: i64,
}

impl Format for Address {
    const NAME: &'static str = "gateway's address";
    const VERSION: u64 = 2;
}

/// Why requests cannot be sent to a base URL. The messages leave the URL out, since it may hold a
/// password.
#[derive(Debug, thiserror::Error)]
pub enum InvalidUpstream {
    /// The URL is not HTTP or HTTPS, or holds a user or a password.
    #[error(
        "the provider's base URL must start with http:// or https://, and hold no user or password"
    )]
    Malformed,
    /// The URL leads to a gateway, so a request would be screened twice, or go round for ever.
    #[error(
        "the provider's base URL leads to a gateway of ctx's, and there is no record of the one \
         that it replaced; set it to your provider's own, or remove it to get the default"
    )]
    OwnGateway,
}

/// Parses a provider's base URL, and checks that requests may be forwarded to it.
pub(crate) fn parse_upstream(url: &str) -> Result<Url, InvalidUpstream> {
    if BaseUrl::parse(url).is_some() {
        return Err(InvalidUpstream::OwnGateway);
    }
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
    };
    url.parse().ok().filter(is_plain).ok_or(InvalidUpstream::Malformed)
}

/// The base URL that the host would have without ctx, given the one that it has now.
pub(crate) fn without_gateway(
    home: &Home,
    url: Option<String>,
) -> Result<Option<String>, InvalidUpstream> {
    let Some(gateway) = url.as_deref().and_then(BaseUrl::parse) else { return Ok(url) };
    match gateway.upstream {
        Upstream::Named(upstream) => Ok(upstream),
        Upstream::Unnamed => {
            let address = Address::behind(home, &gateway).ok_or(InvalidUpstream::OwnGateway)?;
            Ok(address.upstream)
        }
    }
}

/// Why a saved address cannot be read.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum AddressError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Format(#[from] ctx_core::FormatError),
}

impl Address {
    /// A new address, on a port that is free now, in front of `upstream` or of the agent's default.
    pub fn new(agent: Agent, upstream: Option<String>) -> io::Result<Self> {
        upstream.as_deref().map(parse_upstream).transpose().map_err(io::Error::other)?;
        let token = format!("{TOKEN_PREFIX}{}", &random()?.to_string()[..TOKEN_DIGITS]);
        Ok(Self {
            name: name_for(&token),
            agent,
            port: free_port()?,
            token,
            hook_key: random()?.to_string(),
            upstream,
            other_upstreams: Vec::new(),
            chatgpt_url: None,
            host: None,
            made: crate::clock::now(),
        })
    }

    /// The address that was saved under `name`.
    pub fn load(home: &Home, name: &str) -> Result<Self, AddressError> {
        Self::load_from(&folder(home, name))
    }

    pub(crate) fn load_from(folder: &Path) -> Result<Self, AddressError> {
        let path = folder.join(FILE_NAME);
        let bytes = read_within(&path, MAX_STATE_BYTES).map_err(FileError::to("read", &path))?;
        Ok(Self::from_stored(serde_json::from_slice(&bytes).unwrap_or_default())?)
    }

    /// The gateway that `url` leads to, if the data folder has its file.
    pub(crate) fn behind(home: &Home, url: &BaseUrl) -> Option<Self> {
        let folders = [folder(home, &name_for(&url.token)), home.data_path(FORMER_INSTALL)];
        let mut addresses = folders.iter().filter_map(|folder| Self::load_from(folder).ok());
        addresses.find(|address| address.token == url.token)
    }

    /// Writes the address to its private file.
    pub fn save(&self, home: &Home) -> Result<(), FileError> {
        self.save_in(&self.folder(home))
    }

    pub(crate) fn save_in(&self, folder: &Path) -> Result<(), FileError> {
        ctx_home::create_private_folder(folder)?;
        let json = serde_json::json!(self.to_stored()).to_string();
        write_private(&folder.join(FILE_NAME), json.as_bytes())
    }

    /// The name that the address is saved under.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// This address, for a gateway that serves only the process `host` and ends with it.
    #[must_use]
    pub fn ending_with(self, host: u32) -> Self {
        Self { host: Some(host), ..self }
    }

    /// The base URL to give the host.
    pub fn url(&self) -> String {
        self.base_url(Upstream::Unnamed).to_string()
    }

    /// The base URL to put in the place of `upstream`. It contains `upstream`, so that the original
    /// setting can be recovered from it.
    pub(crate) fn url_for(&self, upstream: Option<String>) -> String {
        self.base_url(Upstream::Named(upstream)).to_string()
    }

    fn base_url(&self, upstream: Upstream) -> BaseUrl {
        BaseUrl { port: self.port, upstream, token: self.token.clone() }
    }

    /// Whether a host with this base URL reaches this gateway.
    pub(crate) fn is_behind(&self, url: &BaseUrl) -> bool {
        url.port == self.port && url.token == self.token
    }

    /// Whether this gateway may forward requests to `upstream`.
    pub(crate) fn forwards_to(&self, upstream: Option<&str>) -> bool {
        let mut all = self.other_upstreams.iter().chain([&self.upstream]);
        all.any(|own| own.as_deref() == upstream)
    }

    pub(crate) fn authority(&self) -> String {
        format!("{}:{}", Ipv4Addr::LOCALHOST, self.port)
    }

    pub(crate) fn folder(&self, home: &Home) -> PathBuf {
        folder(home, &self.name)
    }

    /// The folder for the files that `ctx run` gives the host. It is removed when the gateway ends.
    pub(crate) fn files_of_run(&self, home: &Home) -> PathBuf {
        self.folder(home).join("host")
    }

    pub(crate) fn is_running(&self, home: &Home) -> bool {
        is_running_in(&self.folder(home))
    }

    /// Whether the port is free, or is held by this gateway already.
    pub(crate) fn can_listen(&self, home: &Home) -> bool {
        self.is_running(home) || is_free(self.port)
    }

    /// Keeps this gateway from ending, for as long as the file is held.
    pub(crate) fn lease(&self, home: &Home) -> Result<File, FileError> {
        lease(&self.folder(home))
    }
}

/// Where `ctx install codex` keeps its files. They are beside Codex's settings, which name them, so
/// Codex goes on working whatever becomes of ctx's data folder.
pub(crate) fn installed_folder() -> PathBuf {
    let folder = ctx_logs::codex_folder().unwrap_or_default().join("ctx");
    std::path::absolute(&folder).unwrap_or(folder)
}

fn folder(home: &Home, name: &str) -> PathBuf {
    if name == INSTALLED {
        installed_folder().join("gateway")
    } else {
        home.data_path(RUNS).join(name)
    }
}

fn name_for(token: &str) -> String {
    Digest::of_bytes("gateway", token.as_bytes()).to_string()[..16].into()
}

fn random() -> io::Result<Digest> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(Digest::from_bytes(bytes))
}

fn free_port() -> io::Result<u16> {
    // The system gives higher ports to outgoing connections, so one of those might not stay free.
    let first = 20_000 + (getrandom::u32().map_err(io::Error::other)? % 10_000) as u16;
    let port = (first..first + 100).find(|&port| is_free(port));
    port.ok_or_else(|| io::Error::other("no port on loopback is free"))
}

fn is_free(port: u16) -> bool {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok()
}

//! All that decides how a connection to the provider is made.

use std::path::Path;

use ctx_home::Environment;
use pkcs8::{EncryptedPrivateKeyInfoRef, LineEnding, SecretDocument};
use reqwest::{Certificate, Client, Identity, Proxy, Url, redirect};

use super::proxy::{EXCEPTIONS, PROXIES, proxy_for};
use crate::agent::Agent;

/// The variables by which the hosts are told of more certificates to trust.
const EXTRA_ROOTS: [&str; 3] = ["NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE", "SSL_CERT_FILE"];
const CLIENT_CERTIFICATE: &str = "CLAUDE_CODE_CLIENT_CERT";
const CLIENT_KEY: &str = "CLAUDE_CODE_CLIENT_KEY";
const PASSPHRASE: &str = "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE";
const VERIFIES_SERVER: &str = "NODE_TLS_REJECT_UNAUTHORIZED";
const MAX_PEM_BYTES: u64 = 16 << 20;

/// A setting that cannot be followed. The messages name variables and never their values, which
/// may hold a password.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NetworkError {
    #[error("the file in {0} cannot be read: {1}")]
    File(&'static str, std::io::Error),
    #[error("{0} is not the URL of a proxy")]
    Proxy(&'static str),
    #[error("the key in {CLIENT_KEY} does not open with {PASSPHRASE}")]
    Passphrase,
    #[error(
        "{CLIENT_CERTIFICATE} and {CLIENT_KEY} are not a certificate and its key in PEM; if the \
         key is encrypted in the old form, convert it with `openssl pkcs8 -topk8`"
    )]
    Identity,
    #[error("connections to the provider cannot be set up: {0}")]
    Client(String),
}

/// Two hosts whose settings are equal can share their connections.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct NetworkSettings {
    route: Route,
    extra_roots: Vec<Vec<u8>>,
    client_certificate: Option<ClientCertificate>,
    verifies_server: bool,
}

#[derive(Clone, PartialEq, Eq)]
enum Route {
    Direct,
    /// The proxy of the system's settings, if it has one.
    System,
    /// The name of a variable, and the proxy in it.
    Proxy(&'static str, String),
}

#[derive(Clone, PartialEq, Eq)]
struct ClientCertificate {
    chain: Vec<u8>,
    key: Vec<u8>,
    passphrase: Option<String>,
}

pub(crate) fn is_network_variable(name: &str) -> bool {
    let others = [CLIENT_CERTIFICATE, CLIENT_KEY, PASSPHRASE, VERIFIES_SERVER];
    [&PROXIES[..], &EXCEPTIONS, &EXTRA_ROOTS, &others].concat().contains(&name)
}

impl NetworkSettings {
    /// How `agent` would reach `url` with this `environment`. The files are read each time, so a
    /// certificate that has been renewed takes effect at the next request.
    pub(crate) fn of(
        agent: Agent,
        environment: &Environment,
        url: &Url,
    ) -> Result<Self, NetworkError> {
        let file = |name: &'static str| {
            let read = |path| ctx_core::read_within(Path::new(path), MAX_PEM_BYTES);
            let bytes = environment.get(name).map(read).transpose();
            bytes.map_err(|cause| NetworkError::File(name, cause))
        };
        let has_proxy_variable = PROXIES.iter().any(|name| environment.get(name).is_some());
        let route = match proxy_for(agent, environment, url) {
            Some((name, proxy)) => Route::Proxy(name, proxy.into()),
            None if agent == Agent::Codex && !has_proxy_variable => Route::System,
            None => Route::Direct,
        };
        let is_claude = agent == Agent::Claude;
        let pair = if is_claude { file(CLIENT_CERTIFICATE)?.zip(file(CLIENT_KEY)?) } else { None };
        let passphrase = environment.get(PASSPHRASE).map(String::from);
        Ok(Self {
            route,
            // Claude Code goes on without a file of roots that it cannot read.
            extra_roots: EXTRA_ROOTS.iter().filter_map(|name| file(name).ok()?).collect(),
            client_certificate: pair.map(|(chain, key)| ClientCertificate {
                chain,
                key,
                passphrase,
            }),
            verifies_server: !is_claude || environment.get(VERIFIES_SERVER) != Some("0"),
        })
    }

    /// A client that follows no redirect, and adds no header of its own.
    pub(crate) fn client(&self) -> Result<Client, NetworkError> {
        #[expect(deprecated, reason = "the default provider adds minutes of C to every install")]
        let crypto = rustls::crypto::ring::default_provider();
        // Another part of the program may have installed one already.
        let _ = crypto.install_default();
        let bundles = self.extra_roots.iter().map(|pem| Certificate::from_pem_bundle(pem));
        let mut builder = Client::builder()
            .redirect(redirect::Policy::none())
            .tls_certs_merge(bundles.flat_map(Result::unwrap_or_default))
            .tls_danger_accept_invalid_certs(!self.verifies_server);
        builder = match &self.route {
            Route::Direct => builder.no_proxy(),
            Route::System => builder,
            Route::Proxy(name, url) => {
                builder.proxy(Proxy::all(url).map_err(|_| NetworkError::Proxy(name))?)
            }
        };
        if let Some(certificate) = &self.client_certificate {
            builder = builder.identity(certificate.identity()?);
        }
        builder.build().map_err(|error| NetworkError::Client(crate::wording::root_cause(&error)))
    }
}

impl ClientCertificate {
    fn identity(&self) -> Result<Identity, NetworkError> {
        let key = String::from_utf8_lossy(&self.key);
        let key = match key.find("-----BEGIN ENCRYPTED PRIVATE KEY") {
            Some(start) => self.decrypted(&key[start..]).ok_or(NetworkError::Passphrase)?,
            None => key.into(),
        };
        let pem = [&self.chain[..], b"\n", key.as_bytes()].concat();
        Identity::from_pem(&pem).map_err(|_| NetworkError::Identity)
    }

    fn decrypted(&self, pem: &str) -> Option<String> {
        const END: &str = "-----END ENCRYPTED PRIVATE KEY-----";
        let (_, document) = SecretDocument::from_pem(&pem[..pem.find(END)? + END.len()]).ok()?;
        let encrypted = EncryptedPrivateKeyInfoRef::try_from(document.as_bytes()).ok()?;
        let key = encrypted.decrypt(self.passphrase.as_ref()?).ok()?;
        Some(key.to_pem("PRIVATE KEY", LineEnding::LF).ok()?.to_string())
    }
}

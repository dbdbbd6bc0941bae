//! The host's network settings, read as that host reads them. The gateway makes the host's
//! connections for it, so they must go the same way and show the same certificate.

mod proxy;
mod settings;

pub(crate) use proxy::{EXCEPTIONS, LOOPBACK, PROXIES, loopback_exceptions, proxy_for};
pub(crate) use settings::{NetworkError, NetworkSettings, is_network_variable};

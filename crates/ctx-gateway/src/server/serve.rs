//! A gateway's life: it listens, and ends when nothing needs it any more.

use std::fs::File;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::serve::ListenerExt;
use ctx_home::{FileError, Home};

use super::diagnostics;
use super::exchange::handle;
use super::state::Gateway;
use crate::address::{Address, AddressError};
use crate::locks::{Leases, mark_running};
use crate::{data, process, recalls};

const TICK: Duration = Duration::from_millis(200);
/// After this long without a request, a gateway counts as idle.
const IDLE_AFTER: Duration = Duration::from_secs(5);
/// How long a gateway that serves any number of hosts waits for a new one, after the last has
/// ended. A gateway whose only host has ended waits as long for the next request of a script.
const EXIT_AFTER: Duration = Duration::from_mins(10);

/// Why a gateway cannot start.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum ServeError {
    #[error("its gateway cannot listen on port {0}: {1}")]
    Port(u16, io::Error),
    #[error(transparent)]
    File(#[from] FileError),
}

/// A gateway that has its port. Requests wait there until it [runs](Self::run).
pub struct Server {
    home: Home,
    address: Address,
    needs_hooks: bool,
    when_idle: fn(),
    listener: TcpListener,
    locks: Locks,
}

struct Locks {
    /// This lock tells other processes that the port is the gateway's.
    _running: File,
    leases: Leases,
}

impl Locks {
    fn take(home: &Home, address: &Address) -> Result<Self, FileError> {
        let folder = address.folder(home);
        Ok(Self { leases: Leases::open(&folder)?, _running: mark_running(&folder)? })
    }
}

impl Server {
    /// Takes the port of `address`, on loopback only.
    pub fn bind(home: Home, address: Address) -> Result<Self, ServeError> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, address.port));
        let listener = listener.map_err(|error| ServeError::Port(address.port, error))?;
        let locks = Locks::take(&home, &address)?;
        recalls::prepare(&home);
        Ok(Self { home, address, needs_hooks: false, when_idle: || {}, listener, locks })
    }

    /// With `needs_hooks`, the server serves a conversation only once a hook has reported that
    /// conversation's environment. Otherwise it assumes that the host has the server's environment.
    #[must_use]
    pub fn needing_hooks(self, needs_hooks: bool) -> Self {
        Self { needs_hooks, ..self }
    }

    /// Has the server call `work` every few seconds while no request comes. Most allocators need
    /// such a call before they give back the memory of closed conversations.
    #[must_use]
    pub fn when_idle(self, work: fn()) -> Self {
        Self { when_idle: work, ..self }
    }

    /// Serves until the host's process has ended or, if the address names none, until no host has
    /// used the gateway for a while.
    pub fn run(self) -> io::Result<()> {
        let Self { home, address, needs_hooks, when_idle, listener, mut locks } = self;
        let host = address.host;
        diagnostics::start(&home);
        let version = env!("CARGO_PKG_VERSION");
        tracing::info!(gateway = address.name, version, port = address.port, host, "started");
        let gateway = Arc::new(Gateway::new(home, address, needs_hooks));
        // Few threads keep the allocator's memory small, and each request needs one only briefly.
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .max_blocking_threads(8)
            .enable_all()
            .build()?;
        listener.set_nonblocking(true)?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let app = Router::new().fallback(handle).with_state(Arc::clone(&gateway));
        let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
        let server =
            axum::serve(listener, app).with_graceful_shutdown(async { drop(stopped.await) });
        runtime.spawn(server.into_future());
        data::sweep(&gateway.home);
        ctx_session::requests::sum_up_in_background(&gateway.home);
        let mut last_idle_work = Instant::now();
        while is_needed(&gateway, &mut locks) {
            std::thread::sleep(TICK);
            gateway.tidy(false);
            if gateway.idle_for().min(last_idle_work.elapsed()) > IDLE_AFTER {
                when_idle();
                last_idle_work = Instant::now();
            }
        }
        // The port is freed at once for a successor, and the answers under way still get to their
        // end.
        drop(stop);
        drop(locks);
        while gateway.idle_for() < TICK {
            std::thread::sleep(TICK / 4);
        }
        runtime.shutdown_timeout(TICK);
        gateway.tidy(true);
        tracing::info!(gateway = gateway.address.name, "ended");
        if host.is_some() {
            // The folder may hold the user's API keys, among the settings for that run.
            let _ = std::fs::remove_dir_all(gateway.address.folder(&gateway.home));
        }
        Ok(())
    }
}

fn is_needed(gateway: &Gateway, locks: &mut Locks) -> bool {
    let Gateway { home, address, .. } = gateway;
    let saved = Address::load(home, &address.name);
    match (address.host, saved) {
        (Some(host), _) if !process::is_alive(host) => {
            gateway.has_served_other_program_within(EXIT_AFTER)
        }
        (Some(_), saved) => {
            // If the gateway's folder has been deleted or damaged, it is written again. The host
            // has this address, and can take no other.
            let is_lost = !saved.is_ok_and(|saved| saved == *address) || !address.is_running(home);
            if is_lost && let Ok(new) = address.save(home).and_then(|()| Locks::take(home, address))
            {
                *locks = new;
            }
            true
        }
        // An upgrade has replaced this gateway.
        (None, Ok(saved)) if saved != *address || !address.is_running(home) => false,
        (None, Ok(_)) => gateway.idle_for() < EXIT_AFTER || locks.leases.any(),
        // After an uninstall, a host that is still open is told why it cannot go on.
        (None, Err(AddressError::File(_))) => locks.leases.any(),
        (None, Err(_)) => false,
    }
}

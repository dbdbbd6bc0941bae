//! Keeps a gateway running for as long as its host does.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use ctx_home::Home;

use super::protocol::send_notice;
use crate::address::{Address, INSTALLED};
use crate::agent::Agent;
use crate::control::Link;
use crate::process::{self, Launch};
use crate::setup::codex::{Invocation, load_address, refusal};

const TICK: Duration = Duration::from_millis(250);

/// Starts a gateway again whenever it has ended, and passes on its notices to `codex exec`.
pub struct GatewayRestarter {
    home: Home,
    /// The program that serves as the gateway.
    ctx: PathBuf,
    name: String,
    /// The host's process, if it shows notices only when they come from here.
    listener: Option<u32>,
}

impl GatewayRestarter {
    /// Starts the gateway called `name`, and keeps it running from a background thread.
    ///
    /// Fails with a message for the user if the host's requests would not get to that gateway.
    /// Codex then shows the message and exits with an error, which a hook cannot make it do.
    pub fn start(home: &Home, ctx: PathBuf, name: &str) -> Result<(), String> {
        let address = match load_address(home, name) {
            Ok(address) => address,
            Err(why) if name == INSTALLED => return Err(why),
            // The run is over, and a session that has outlived it has a gateway of its own.
            Err(_) => return Ok(()),
        };
        let mut restarter = Self { home: home.clone(), ctx, name: name.into(), listener: None };
        let started = restarter.ensure(&address);
        if address.agent == Agent::Codex {
            let codex = Invocation::of_parent();
            codex.check_route(&address, &codex.home(home), None)?;
            started.map_err(|error| refusal(name, &error))?;
            restarter.listener = codex.process.filter(|_| codex.is_headless());
        }
        let lease = address.lease(home).ok();
        std::thread::spawn(move || {
            let _lease = lease;
            loop {
                std::thread::sleep(TICK);
                // The next tick tries again, and a hook says what is wrong.
                let _ = restarter.look_after_gateway();
            }
        });
        Ok(())
    }

    fn ensure(&self, address: &Address) -> io::Result<()> {
        if address.is_running(&self.home)
            || address.host.is_some_and(|host| !process::is_alive(host))
        {
            return Ok(());
        }
        Launch::from_recall_server(&self.ctx, address).ensure(&self.home, address)
    }

    fn look_after_gateway(&self) -> io::Result<()> {
        let address = Address::load(&self.home, &self.name).map_err(io::Error::other)?;
        self.ensure(&address)?;
        let Some(host) = self.listener else { return Ok(()) };
        let notices = Link { home: &self.home, address: &address }.listen(host)?;
        notices.iter().try_for_each(|notice| send_notice(&mut io::stdout(), notice))
    }
}

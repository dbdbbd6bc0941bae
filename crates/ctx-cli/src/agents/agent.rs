//! The agents, as the command line names them.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use ctx_gateway::Setup;
use ctx_home::Home;

/// This variable is set in a session that runs without ctx. Only Pi's extension obeys it.
pub(super) const OFF: &str = "CTX_OFF";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Agent {
    /// The Pi coding agent
    Pi,
    /// Claude Code
    Claude,
    /// Codex
    Codex,
}

/// The agents whose requests ctx routes through a gateway.
#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Routed {
    /// Claude Code
    Claude,
    /// Codex
    Codex,
}

impl Agent {
    pub(crate) fn routed(self) -> Option<Routed> {
        match self {
            Self::Pi => None,
            Self::Claude => Some(Routed::Claude),
            Self::Codex => Some(Routed::Codex),
        }
    }

    /// The hosts that have ctx installed. A host that cannot be checked is left out.
    pub(crate) fn installed_hosts() -> Vec<ctx_logs::Host> {
        let installed =
            Self::value_variants().iter().filter(|agent| agent.is_installed().unwrap_or(false));
        installed.map(|agent| agent.host()).collect()
    }

    pub(crate) fn host(self) -> ctx_logs::Host {
        match self {
            Self::Pi => ctx_logs::Host::Pi,
            Self::Claude => ctx_logs::Host::Claude,
            Self::Codex => ctx_logs::Host::Codex,
        }
    }

    pub(super) fn is_installed(self) -> Result<bool> {
        if let Some(routed) = self.routed() {
            return Ok(routed.setup()?.is_installed());
        }
        let folder = pi_folder()?;
        Ok(ctx_home::install::is_installed(&ctx_pi::install::folder(&folder))
            || ctx_pi::install::is_from_npm(&folder))
    }

    pub(super) fn name(self) -> &'static str {
        self.routed().map_or("pi", |routed| routed.agent().name())
    }
}

impl Routed {
    pub(crate) fn agent(self) -> ctx_gateway::Agent {
        match self {
            Self::Claude => ctx_gateway::Agent::Claude,
            Self::Codex => ctx_gateway::Agent::Codex,
        }
    }

    pub(super) fn setup(self) -> Result<Setup> {
        Ok(Setup::new(self.agent(), Home::locate()?, own_program()?))
    }
}

pub(crate) fn own_program() -> Result<PathBuf> {
    std::env::current_exe().context("cannot find this program's own file")
}

pub(super) fn pi_folder() -> Result<PathBuf> {
    ctx_logs::pi::agent_folder().context("cannot find your home folder; set PI_CODING_AGENT_DIR")
}

//! Why a host cannot be set up.

use std::io;
use std::path::PathBuf;

use ctx_home::FileError;
use ctx_home::install::InstallError;

use crate::address::AddressError;
use crate::address::InvalidUpstream;
use crate::agent::Agent;

/// Why a host cannot be run with ctx, or ctx cannot be installed in it.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum SetupError {
    #[error("cannot find `{}` on PATH; install {} first", .0.name(), .0)]
    NotFound(Agent),
    #[error("ctx cannot stand between {0} and its provider, since {1}")]
    Bypassed(Agent, String),
    #[error("{} is not valid: {cause}", path.display())]
    Settings { path: PathBuf, cause: String },
    #[error("{0} lacks the hooks that this needs: {1}. Upgrade it, or use `ctx run`")]
    NoHooks(Agent, String),
    #[error("ctx is in place, but {0}")]
    Inactive(String),
    #[error(transparent)]
    Upstream(#[from] InvalidUpstream),
    #[error("cannot find your home folder")]
    NoHome,
    #[error("cannot start the gateway: {0}")]
    Gateway(io::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Install(#[from] InstallError),
    #[error(transparent)]
    Address(#[from] AddressError),
}

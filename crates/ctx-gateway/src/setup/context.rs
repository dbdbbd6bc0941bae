//! The state and the helpers that the setup of both hosts shares.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ctx_core::{MAX_STATE_BYTES, read_text_within};
use ctx_home::{FileError, Home, install};

use super::error::SetupError;
use crate::address::Address;
use crate::agent::Agent;
use crate::process::Launch;

pub(super) struct Context {
    pub(super) agent: Agent,
    pub(super) home: Home,
    pub(super) ctx: PathBuf,
}

impl Context {
    pub(super) fn program(&self) -> Result<PathBuf, SetupError> {
        which::which(self.agent.name()).map_err(|_| SetupError::NotFound(self.agent))
    }

    /// Starts a gateway at `address` for this process, with these `variables` beside its own.
    pub(super) fn start(
        &self,
        address: Address,
        variables: Vec<(OsString, OsString)>,
    ) -> Result<Address, SetupError> {
        let address = address.ending_with(std::process::id());
        address.save(&self.home)?;
        let launch = Launch { ctx: &self.ctx, needs_hooks: false, variables };
        launch.ensure(&self.home, &address).map_err(SetupError::Gateway)?;
        Ok(address)
    }

    /// The problem to report if the copy of ctx in `folder` differs from this program.
    pub(super) fn other_version_in(&self, folder: &Path) -> Option<String> {
        let name = self.agent.name();
        let problem =
            format!("its copy of ctx is missing or is another version; run `ctx install {name}`");
        (!install::has_program(folder, &self.ctx)).then_some(problem)
    }
}

/// The text of a host's settings file, if there is one.
pub(super) fn text_of(path: &Path) -> Result<Option<String>, SetupError> {
    match read_text_within(path, MAX_STATE_BYTES) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        text => Ok(Some(text.map_err(FileError::to("read", path))?)),
    }
}

/// Whether `arguments` have the option `name`, with or without a value.
pub(super) fn has_option(arguments: &[OsString], name: &str) -> bool {
    let mut options = arguments.iter().take_while(|&word| word != "--");
    options.any(|word| word.to_string_lossy().split('=').next() == Some(name))
}

/// Takes each use of an option with one of these `names` out of `arguments`, and gives their
/// values.
pub(super) fn take_option(arguments: &mut Vec<OsString>, names: &[&str]) -> Vec<String> {
    let mut words = std::mem::take(arguments).into_iter();
    let mut values = Vec::new();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        // A short option's value can follow it with no `=`.
        let attached = |name: &&str| {
            let rest = text.strip_prefix(*name)?;
            rest.strip_prefix('=').or((name.len() == 2).then_some(rest)).map(String::from)
        };
        if names.contains(&&*text)
            && let Some(value) = words.next()
        {
            values.push(value.to_string_lossy().into());
        } else if let Some(value) =
            names.iter().find_map(attached).filter(|_| !names.contains(&&*text))
        {
            values.push(value);
        } else {
            let is_last_option = text == "--";
            arguments.push(word);
            if is_last_option {
                arguments.extend(words.by_ref());
            }
        }
    }
    values
}

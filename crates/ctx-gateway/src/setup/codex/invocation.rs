//! One start of Codex, as its command line has it, and whether its requests come to the gateway.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::Path;

use ctx_home::Home;

use super::config::{Config, of_override};
use super::file::ConfigFile;
use super::trust;
use crate::address::{Address, INSTALLED};
use crate::agent::Agent;
use crate::base_url::BaseUrl;
use crate::network::{LOOPBACK, is_network_variable, proxy_for};
use crate::process;
use crate::setup::context::{has_option, take_option};
use crate::setup::error::SetupError;

/// Codex starts a hook or a server through a shell, which may start another.
const MOST_GENERATIONS: usize = 3;

pub(crate) struct Invocation {
    /// The id of Codex's process, if it has been found.
    pub(crate) process: Option<u32>,
    arguments: Vec<OsString>,
}

/// The message for the user when the gateway called `name` cannot be used because of `cause`.
pub(crate) fn refusal(name: &str, cause: &impl Display) -> String {
    let fix = if name == INSTALLED {
        "Run `ctx install codex`, and start Codex again"
    } else {
        "Start `ctx run codex` again"
    };
    format!("ctx sent nothing: {cause}. {fix}.")
}

/// The address of the gateway called `name`, or an error message for the user.
pub(crate) fn load_address(home: &Home, name: &str) -> Result<Address, String> {
    Address::load(home, name).or_else(|_| {
        // The gateway of a run writes its address again when that has been deleted.
        std::thread::sleep(std::time::Duration::from_millis(500));
        Address::load(home, name).map_err(|error| refusal(name, &error))
    })
}

/// The background server does not say which terminal a session is in, so the secrets of all are
/// masked.
fn for_every_terminal(home: &Home) -> Home {
    let variables = process::variables_of_every_codex();
    let variables = variables.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    home.without_overrides()
        .with_variables(variables.filter(|(name, _)| !is_network_variable(name)))
}

impl Invocation {
    pub(super) fn with(arguments: Vec<OsString>) -> Self {
        Self { process: None, arguments }
    }

    /// The Codex that has started this hook or server.
    pub(crate) fn of_parent() -> Self {
        let mut ancestors = process::ancestors().take(MOST_GENERATIONS);
        let codex = ancestors.find(|ancestor| process::is_codex(&ancestor.name));
        codex.map_or(Self::with(Vec::new()), |codex| Self {
            process: Some(codex.id),
            arguments: codex.arguments,
        })
    }

    /// Whether this Codex has no terminal of its own, and so shows nothing that a hook says.
    pub(crate) fn is_headless(&self) -> bool {
        let mut arguments = self.arguments.clone();
        take_option(&mut arguments, &["-p", "--profile", "-m", "--model", "-C", "--cd"]);
        arguments.iter().any(|word| ["exec", "e", "review"].iter().any(|command| word == command))
    }

    /// Whether this Codex is the background server, which runs the sessions of every terminal.
    pub(crate) fn is_shared(&self) -> bool {
        let sockets = take_option(&mut self.arguments.clone(), &["--listen"]);
        sockets.iter().any(|socket| !socket.starts_with("stdio"))
    }

    /// Whether this Codex may have a hook other than ctx's that can rewrite a call. `program` is
    /// Codex's executable.
    pub(crate) fn may_have_rewriting_hook(&self, program: Option<&Path>) -> bool {
        let (overrides, profile) = self.overrides_and_profile();
        // The list would lack the hooks of a profile.
        let hooks = program
            .filter(|_| profile.is_none())
            .and_then(|program| trust::hooks(program, &overrides).ok());
        hooks.is_none_or(|hooks| hooks.iter().any(trust::Hook::is_foreign_rewriter))
    }

    fn overrides_and_profile(&self) -> (Vec<String>, Option<String>) {
        let mut arguments = self.arguments.clone();
        let overrides = take_option(&mut arguments, &["-c", "--config"]);
        (overrides, take_option(&mut arguments, &["-p", "--profile"]).pop())
    }

    pub(super) fn has(&self, option: &str) -> bool {
        has_option(&self.arguments, option)
    }

    pub(super) fn config(&self) -> Result<Config, SetupError> {
        let (overrides, profile) = self.overrides_and_profile();
        let mut layers = Vec::new();
        if !self.has("--ignore-user-config") {
            layers.push(ConfigFile::user()?.document);
            if let Some(name) = profile {
                layers.push(ConfigFile::profile(&name)?.document);
            }
        }
        Config::new(layers.into_iter().chain(overrides.iter().map(|text| of_override(text))))
    }

    /// The home to serve this Codex's conversations with. It adds the secrets that Codex's settings
    /// give to commands. For the background server, it drops the switches of the session that
    /// happened to start the server.
    pub(crate) fn home(&self, home: &Home) -> Home {
        let home = if self.is_shared() { for_every_terminal(home) } else { home.clone() };
        let Ok(config) = self.config() else { return home };
        home.with_variables(
            config.command_variables().filter(|(name, _)| !is_network_variable(name)),
        )
    }

    /// Fails with a message for the user if this Codex's requests would not come to `address`,
    /// unless the user has switched masking off. `recorded` is the provider that Codex has on
    /// record for the thread.
    pub(crate) fn check_route(
        &self,
        address: &Address,
        home: &Home,
        recorded: Option<&str>,
    ) -> Result<(), String> {
        // Without Codex's command line or settings, only the gateway can detect a bypass, when an
        // expected request does not come.
        let is_known = self.process.is_some() || address.name == INSTALLED;
        if let Some(config) = self.config().ok().filter(|_| is_known)
            && let Some(why) = self.bypass_reason(&config, address, recorded)
        {
            let way_out = if self.is_shared() {
                "To work without ctx, run `CTX_MASK=off codex --no-daemon`"
            } else {
                "To work without ctx, start Codex with CTX_MASK=off"
            };
            let refusal = format!(
                "ctx sent nothing: requests would go out unmasked, since {why}. {way_out}."
            );
            return if home.is_unmasked() { Ok(()) } else { Err(refusal) };
        }
        let url = address.url().parse().map_err(|error| refusal(&address.name, &error))?;
        match proxy_for(Agent::Codex, home.environment(), &url) {
            Some((name, _)) => Err(format!(
                "ctx sent nothing: {name} would take requests through a proxy before they are masked. \
                 Add {LOOPBACK} to NO_PROXY, or run `ctx install codex` in this shell, which does that."
            )),
            None => Ok(()),
        }
    }

    /// Why this Codex's requests would bypass `address`, with the fix. `None` if they would not.
    pub(super) fn bypass_reason(
        &self,
        config: &Config,
        address: &Address,
        recorded: Option<&str>,
    ) -> Option<String> {
        if self.has("--oss") {
            return Some("--oss chooses a provider whose base URL cannot be set".into());
        }
        let is_bypassing = |provider: &String| {
            let url = config.base_url(provider).as_deref().and_then(BaseUrl::parse);
            !url.is_some_and(|url| address.is_behind(&url))
        };
        let recorded = recorded.filter(|provider| config.has_provider(provider)).map(String::from);
        let provider = [config.provider()].into_iter().chain(recorded).find(is_bypassing)?;
        Some(match config.check_can_move(&provider) {
            Err(SetupError::Bypassed(_, why)) => why,
            _ => format!(
                "the base URL of the provider {provider:?} does not lead to the gateway. Run `ctx install \
                 codex` or, if an option sets it, start Codex with `ctx run codex`"
            ),
        })
    }
}

//! The variables that Claude Code goes by: the shell's, and over them those of its settings files.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use ctx_home::path_from_env;
use serde_json::{Map, Value};

use crate::address::Address;
use crate::agent::Agent;
use crate::network::{is_network_variable, loopback_exceptions};
use crate::setup::context::text_of;
use crate::setup::error::SetupError;

pub(crate) const BASE_URL: &str = "ANTHROPIC_BASE_URL";
/// What Claude Code calls the installed plugin.
pub(super) const PLUGIN_ID: &str = "ctx@skills-dir";
/// The names of clouds. Each, set as `CLAUDE_CODE_USE_NAME`, has Claude Code sign its requests for
/// a cloud and ignore the base URL.
const CLOUDS: [&str; 7] = [
    "BEDROCK",
    "VERTEX",
    "FOUNDRY",
    "MANTLE",
    "ANTHROPIC_AWS",
    "ANTHROPIC_GOOGLE_CLOUD",
    "GATEWAY",
];
const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode\managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

pub(super) type Settings = Map<String, Value>;

#[derive(Default)]
pub(crate) struct Environment {
    from_settings: BTreeMap<String, String>,
    /// The organisation has set the base URL, and nothing of ctx's can override that.
    is_managed: bool,
    pub(super) disables_hooks: bool,
    pub(super) disables_plugin: bool,
    /// A permission rule that keeps the recall tool from the model.
    pub(super) rule_against_recall: Option<String>,
}

impl Environment {
    /// The environment inside a hook, where Claude Code has applied its settings already.
    pub(crate) fn of_this_process() -> Self {
        Self::default()
    }

    /// The environment that Claude Code would have if it started in the working folder. `sources`
    /// says which of `user`, `project` and `local` are read, and `given` are the settings on the
    /// command line.
    pub(super) fn read(
        sources: Option<&str>,
        given: Option<&Settings>,
    ) -> Result<Self, SetupError> {
        let cwd = std::env::current_dir().unwrap_or_default();
        let root = cwd.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&cwd);
        let global = path_from_env("CLAUDE_CONFIG_DIR").or_else(std::env::home_dir);
        let files: [(&str, Option<PathBuf>); 5] = [
            ("user", global.map(|folder| folder.join(".claude.json"))),
            ("user", ctx_logs::claude_folder().map(|folder| folder.join("settings.json"))),
            ("project", Some(cwd.join(".claude/settings.json"))),
            ("local", Some(cwd.join(".claude/settings.local.json"))),
            ("local", Some(root.join(".claude/settings.local.json"))),
        ];
        let mut environment = Self::default();
        for (source, path) in files {
            if let Some(path) =
                path.filter(|_| sources.is_none_or(|listed| listed.contains(source)))
            {
                environment.apply(&settings_at(&path)?.unwrap_or_default());
            }
        }
        if let Some(settings) = given {
            environment.apply(settings);
        }
        let managed = settings_at(Path::new(MANAGED))?.unwrap_or_default();
        environment.apply(&managed);
        environment.is_managed = managed.get("env").is_some_and(|env| env.get(BASE_URL).is_some());
        Ok(environment)
    }

    fn apply(&mut self, settings: &Settings) {
        let variables = settings.get("env").and_then(Value::as_object).into_iter().flatten();
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        self.from_settings.extend(variables.map(|(name, value)| (name.clone(), text(value))));
        self.disables_hooks =
            settings.get("disableAllHooks").map_or(self.disables_hooks, |value| value == true);
        let is_enabled = settings.get("enabledPlugins").and_then(|plugins| plugins.get(PLUGIN_ID));
        self.disables_plugin =
            is_enabled.map_or(self.disables_plugin, |is_enabled| is_enabled == false);
        if let Some(rule) = rules_against_recall(settings).next() {
            self.rule_against_recall = Some(rule.into());
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<String> {
        let set = self.from_settings.get(name).cloned().or_else(|| std::env::var(name).ok());
        set.filter(|value| !value.trim().is_empty())
    }

    /// Why requests would not go to the base URL that ctx sets, if they would not.
    pub(crate) fn bypass(&self) -> Option<String> {
        let variables = self.variables();
        let cloud = CLOUDS
            .iter()
            .map(|name| format!("CLAUDE_CODE_USE_{name}"))
            .find(|name| variables.is_on(name));
        let socket = self.get("ANTHROPIC_UNIX_SOCKET").map(|_| "ANTHROPIC_UNIX_SOCKET".into());
        let managed = self.is_managed.then(|| format!("{MANAGED} sets {BASE_URL}"));
        cloud.or(socket).map(|name| format!("{name} is set")).or(managed)
    }

    /// The variables that make Claude Code use the gateway at `address`, and otherwise work as
    /// before.
    pub(crate) fn variables_for(&self, address: &Address) -> BTreeMap<String, String> {
        // Behind a custom base URL, Claude Code turns these features off unless it is told
        // otherwise.
        let lost = [
            ("ENABLE_TOOL_SEARCH", "true"),
            ("CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING", "1"),
        ];
        let was_direct = address
            .upstream
            .as_ref()
            .is_none_or(|url| url.starts_with("https://api.anthropic.com"));
        let mut variables = BTreeMap::new();
        for (name, value) in lost {
            if was_direct && self.get(name).is_none() {
                variables.insert(name.into(), value.into());
            }
        }
        variables.insert("CLAUDE_CODE_GATEWAY_HINT_HEADERS".into(), "1".into());
        variables.insert(BASE_URL.into(), address.url_for(address.upstream.clone()));
        variables.extend(loopback_exceptions(|name| self.get(name)));
        variables
    }

    /// The shell's variables with those of the settings over them.
    pub(super) fn variables(&self) -> ctx_home::Environment {
        let shell = ctx_home::Environment::current();
        let mut all: BTreeMap<String, String> =
            shell.iter().map(|(name, value)| (name.into(), value.into())).collect();
        all.extend(self.from_settings.clone());
        all.into_iter().collect()
    }

    /// The variables of the settings, for a gateway. The user may not have trusted this project
    /// yet, so all but the network variables get a prefix: their secrets are still masked, but they
    /// have no other effect.
    pub(super) fn for_gateway(&self) -> Vec<(OsString, OsString)> {
        let renamed = |name: &str| {
            if is_network_variable(name) { name.into() } else { format!("SETTINGS_{name}") }
        };
        let usable = self
            .from_settings
            .iter()
            .filter(|(name, value)| !name.contains(['=', '\0']) && !value.contains('\0'));
        usable.map(|(name, value)| (renamed(name).into(), value.into())).collect()
    }
}

/// The rules under `permissions.deny` that cover the recall tool.
pub(super) fn rules_against_recall(settings: &Settings) -> impl Iterator<Item = &str> {
    let tool = Agent::Claude.host().profile().recall_tool;
    let denied = settings.get("permissions").and_then(|permissions| permissions["deny"].as_array());
    denied.into_iter().flatten().filter_map(Value::as_str).filter(move |rule| {
        match rule.strip_suffix('*') {
            Some(start) => tool.starts_with(start),
            None => tool == *rule || tool.starts_with(&format!("{rule}__")),
        }
    })
}

pub(super) fn settings_at(path: &Path) -> Result<Option<Settings>, SetupError> {
    text_of(path)?.map(|text| parse(&text, path)).transpose()
}

pub(super) fn parse(text: &str, path: &Path) -> Result<Settings, SetupError> {
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Ok(Settings::new()),
        json => serde_json::from_str(json)
            .map_err(|error| SetupError::Settings { path: path.into(), cause: error.to_string() }),
    }
}

//! Answers the plugin's two plain hooks and its *mod*: ctx's script that runs inside Claude Code,
//! `plugin/hooks/register.ts`.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use ctx_home::Home;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::address::{Address, without_gateway};
use crate::agent::Agent;
use crate::base_url::BaseUrl;
use crate::caller::thread_name;
use crate::control::{Link, Occasion, Reply, Report, Ruling};
use crate::process::{self, Launch};
use crate::setup::claude::{BASE_URL, Environment, Switches};

/// When a run without a terminal ends, the mod (`register.ts`) puts the notices that the user has
/// not seen into this variable.
const UNTOLD: &str = "CTX_UNTOLD";
const NO_MOD: &str = "ctx sent nothing: Claude Code has not loaded ctx's mod, so requests would go \
    out unmasked. Run `ctx install claude` and start Claude Code again. To work without ctx, start \
    it with CTX_MASK=off.";
const FOREIGN_FOLDER: &str = "this repository's .claude/settings.json sets CTX_HOME, so your own \
    settings would not apply; take it out, or set it in .claude/settings.local.json too";

/// What a hook of Claude Code gives back.
pub enum Answer {
    /// JSON for standard output.
    Json(Value),
    /// Text for standard error, with exit status 2. It is the only text of a plugin's that `claude
    /// -p` prints in every output format.
    Stderr(String),
}

#[derive(Deserialize)]
struct ModEvent {
    session: String,
    agent: Option<String>,
    /// The base URL as ctx's script in Claude Code (the mod, `register.ts`) last knew it.
    url: Option<String>,
    /// The folder that the shell is in, and the project's root. A mod from before an upgrade gives
    /// no root.
    cwd: Option<String>,
    root: Option<String>,
    #[serde(flatten)]
    kind: Kind,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case", rename_all_fields = "camelCase")]
enum Kind {
    Route,
    Prompt,
    Request,
    Call { tool: String, input: Value, granted: Vec<String> },
    NotSecret { stand_ins: Vec<String> },
    TurnEnd,
}

/// The answer to one `event`. `ctx` is the program that serves as the gateway.
pub fn answer(home: &Home, ctx: &Path, event: Value) -> io::Result<Answer> {
    // The hook runs in the folder that Claude Code was started in.
    let switches = Switches::of(home, &std::env::current_dir().unwrap_or_default());
    let home = &switches.home;
    Ok(match event["hook_event_name"].as_str() {
        Some("UserPromptSubmit") => Answer::Json(check_mod_is_loaded(home)),
        Some(_) => match home.variable(UNTOLD) {
            Some(untold) => Answer::Stderr(untold.into()),
            None => Answer::Json(json!({})),
        },
        None => match answer_mod(&switches, ctx, serde_json::from_value(event)?) {
            // The user wants to work whether or not ctx can.
            Err(_) if home.is_unmasked() => Answer::Json(json!({"isOff": true})),
            answer => Answer::Json(answer?),
        },
    })
}

/// Blocks the prompt if masking is on and the mod (`register.ts`) has not set the base URL. Claude
/// Code silently skips a mod that is damaged, or that a policy forbids.
fn check_mod_is_loaded(home: &Home) -> Value {
    let url = home.environment().get(BASE_URL).and_then(BaseUrl::parse);
    if url.is_some() || home.is_unmasked() {
        json!({})
    } else {
        json!({"decision": "block", "reason": NO_MOD})
    }
}

fn answer_mod(switches: &Switches, ctx: &Path, event: ModEvent) -> io::Result<Value> {
    if switches.has_foreign_folder() {
        return Err(io::Error::other(FOREIGN_FOLDER));
    }
    let home = &switches.home;
    let environment = Environment::of_this_process();
    if let Some(why) = environment.bypass() {
        return Err(io::Error::other(format!(
            "it cannot stand between Claude Code and its provider, since {why}"
        )));
    }
    let url = event.url.clone().or_else(|| environment.get(BASE_URL));
    let address = running_gateway(home, ctx, url.filter(|url| !url.trim().is_empty()))?;
    let report = Report { notice: switches.notice.clone(), ..event.report(home)? };
    let Reply { notices, news, ruling, .. } =
        Link { home, address: &address }.report(ctx, &report)?;
    let variables: BTreeMap<String, String> = environment.variables_for(&address);
    let mut answer = match ruling {
        Ruling::Pass => json!({}),
        Ruling::Restore(input) => json!({"input": input}),
        Ruling::Deny(reason) => json!({"deny": reason}),
        Ruling::Ask(dialog) => json!({"deny": dialog.refusal, "ask": dialog}),
    };
    answer["variables"] = json!(variables);
    answer["notices"] = json!(notices);
    answer["news"] = json!(news);
    answer["ignored"] = json!(switches.ignored);
    Ok(answer)
}

/// The gateway of this Claude Code, whose base URL is `url`.
///
/// A nested or a background session inherits the URL of a gateway that ends with another process,
/// so it gets one of its own. So does a session whose gateway cannot be started again.
fn running_gateway(home: &Home, ctx: &Path, url: Option<String>) -> io::Result<Address> {
    let host = process::ancestors().next().map(|parent| parent.id);
    let start = |address: Address| {
        Launch::from_hook(ctx, &address).ensure(home, &address).map(|()| address)
    };
    let known = url.as_deref().and_then(BaseUrl::parse).and_then(|url| Address::behind(home, &url));
    if let Some(Ok(own)) = known.filter(|address| address.host == host).map(start) {
        return Ok(own);
    }
    let upstream = without_gateway(home, url).map_err(io::Error::other)?;
    let address = Address { host, ..Address::new(Agent::Claude, upstream)? };
    address.save(home).map_err(io::Error::other)?;
    start(address)
}

impl ModEvent {
    fn report(self, home: &Home) -> io::Result<Report> {
        let cwd = match self.cwd {
            Some(cwd) => cwd,
            None => std::env::current_dir()?.to_string_lossy().into(),
        };
        // A `cd` does not move the main thread out of its project. A subagent can have a worktree
        // of its own.
        let folder = self.root.filter(|_| self.agent.is_none()).unwrap_or_else(|| cwd.clone());
        let occasion = match self.kind {
            Kind::Route => Occasion::Start,
            Kind::Prompt => Occasion::Prompt,
            Kind::Request => Occasion::Request,
            Kind::Call { tool, input, granted } => {
                Occasion::Call { tool, arguments: Some(input), granted }
            }
            Kind::NotSecret { stand_ins } => Occasion::NotSecret(stand_ins),
            Kind::TurnEnd => Occasion::TurnEnd,
        };
        Ok(Report {
            home: home.clone(),
            thread: thread_name(Agent::Claude, &self.session, self.agent.as_deref()),
            main_thread: thread_name(Agent::Claude, &self.session, None),
            folder,
            other_folders: vec![cwd.into()],
            turn: None,
            process: None,
            is_headless: false,
            is_unrecorded: false,
            notice: None,
            check: None,
            occasion,
        })
    }
}

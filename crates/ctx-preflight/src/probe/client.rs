//! Whether pruning, recall, masking and restoring work in Claude Code or Codex, with a copy of the
//! user's settings. If ctx is installed, that installation is what is tried, and otherwise `ctx
//! run`.

use std::path::Path;
use std::time::Duration;

use ctx_core::Digest;
use ctx_core::text::clip;
use ctx_gateway::{Agent, Health, ProbeFolders, Setup};
use ctx_home::Home;
use ctx_pi::capabilities::State;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::features::Feature;
use crate::{Answer, Client, Provider, Received, RunError};

/// More than enough commands of 3,000 tokens each for a cut to pay.
const MOST_COMMANDS: usize = 55;

/// How each of ctx's refusals begins.
const REFUSAL: &str = "ctx sent nothing";

/// What a probe of Claude Code or Codex found.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClientProbe {
    /// The agent.
    pub agent: Agent,
    /// What `--version` printed: a self-report, which nothing verifies.
    pub self_reported_version: String,
    /// Pruning, recall, masking and restoring.
    pub features: Vec<Feature>,
    /// Whether the user's installation was tried, and not `ctx run`.
    pub installed: bool,
    /// What `ctx status` finds wrong with that installation, each with its fix.
    pub problems: Vec<String>,
}

impl ClientProbe {
    /// Probes the `agent` on `PATH` through `ctx`, with the settings of the user whose `home` this
    /// is. Each start of the agent may last until `deadline`.
    pub async fn run(
        agent: Agent,
        home: &Home,
        ctx: &Path,
        deadline: Duration,
    ) -> Result<Self, RunError> {
        let program = which::which(agent.name()).map_err(|_| RunError::NoClient(agent))?;
        let mut client = Client::new(agent, &program, Provider::start().await?)?;
        client.deadline = deadline;
        let version = client.output_of(&["--version"]).await?;
        let setup = Setup::new(agent, home.clone(), ctx.into());
        let Health { installed, problems, .. } = setup.health();
        setup.copy_to(&probe_folders(&client))?;
        client.variables = switches_of(home);
        client.through = (!installed).then(|| ctx.into());
        let features = try_features(&client).await;
        if installed {
            // Uninstalling ends the gateway that the copy has started, also after a turn that
            // failed.
            let _ = client.command(ctx).args(["uninstall", agent.name()]).output();
        }
        Ok(Self {
            agent,
            self_reported_version: clip(String::from_utf8_lossy(&version.stdout).trim(), 80).into(),
            features: features?,
            installed,
            problems,
        })
    }

    /// Whether every feature worked, and nothing else is wrong.
    pub fn works(&self) -> bool {
        self.problems.is_empty()
            && self.features.iter().all(|feature| feature.state == State::Present)
    }
}

async fn try_features(client: &Client) -> Result<Vec<Feature>, RunError> {
    let pruning = or_refused(pruning_and_recall(client).await, ["pruning", "recall"])?;
    let masking = or_refused(masking_and_restoring(client).await, ["masking", "restoring"])?;
    Ok(pruning.into_iter().chain(masking).collect())
}

fn probe_folders(client: &Client) -> ProbeFolders {
    ProbeFolders {
        host_folder: client.sandbox.path(&format!("home/.{}", client.agent.name())),
        work_folder: client.sandbox.path("work"),
        home: Home::at(&client.sandbox.path("ctx")),
    }
}

fn switches_of(home: &Home) -> Vec<(String, String)> {
    home.switches().map(|(name, value)| (name.into(), value.into())).collect()
}

/// A session that ctx refuses is a result of the probe, and not a failure to run it.
fn or_refused(
    tried: Result<[Feature; 2], RunError>,
    names: [&'static str; 2],
) -> Result<[Feature; 2], RunError> {
    let Err(RunError::Turn(_, printed)) = &tried else { return tried };
    let Some(start) = printed.rfind(REFUSAL) else { return tried };
    let reason = printed[start..].lines().next().unwrap_or_default();
    Ok(names.map(|name| Feature::new(name, false, clip(reason, 300).into())))
}

async fn pruning_and_recall(client: &Client) -> Result<[Feature; 2], RunError> {
    let command = |step| format!("seq -f 'step {step} printed line %g of its output' 330");
    let work = client
        .turn(None, "Print it all.", client.until_cut((0..MOST_COMMANDS).map(command)))
        .await?;
    let whole = |request: &Received| {
        request.results().iter().filter(|text| text.contains("line 170 of")).count()
    };
    let all = work.requests.len().saturating_sub(1);
    let cut = work.requests.last().map_or(0, |last| all.saturating_sub(whole(last)));
    let edits = work.requests.windows(2).filter(|pair| !pair[1].extends(&pair[0]));
    // History that changes where the omissions do not would break the cache for nothing.
    let needless = edits.filter(|pair| pair[1].omissions() == pair[0].omissions()).count();
    let evidence =
        format!("{cut} of {all} results were cut, and {needless} other requests changed history.");
    let pruning = Feature::new("pruning", cut > 0 && needless == 0, evidence);

    let search = client.recall(json!({"search": "step 0 printed line 170"}));
    let later = client.turn(Some(&work.id), "And the first?", [search]).await?;
    let found = later.requests.last().and_then(|last| last.results().pop());
    let works = found.is_some_and(|text| text.contains("step 0 printed line 170 of its output"));
    let verb = if works { "found" } else { "did not find" };
    Ok([
        pruning,
        Feature::new(
            "recall",
            works,
            format!("After a restart, ctx_recall {verb} a line of the first result."),
        ),
    ])
}

async fn masking_and_restoring(client: &Client) -> Result<[Feature; 2], RunError> {
    let secret = format!("ghp_{}", &Digest::of_bytes("probe", b"key").to_string()[..36]);
    client.sandbox.write("work/.env", format!("GITHUB_TOKEN={secret}\n"))?;
    let agent = client.agent;
    let path = client.sandbox.path("work/.env");
    let edit = Answer::with(move |request| {
        let shown = request.results().pop().unwrap_or_default();
        let line = shown.lines().find(|line| line.starts_with("GITHUB_TOKEN=")).unwrap_or_default();
        if agent == Agent::Claude {
            let new = format!("{line}\nDEBUG=1");
            return Answer::call(
                "Edit",
                json!({"file_path": path, "old_string": line, "new_string": new}),
            );
        }
        let patch =
            format!("*** Begin Patch\n*** Update File: .env\n@@\n {line}\n+DEBUG=1\n*** End Patch");
        Answer::in_codex("apply_patch", patch.into())
    });
    let turn = client.turn(None, "Turn on debugging.", [client.shell("cat .env"), edit]).await?;
    let holding =
        |text: &str| turn.requests.iter().filter(|request| request.body.contains(text)).count();
    let all = turn.requests.len();
    let leaked = holding(&secret);
    let masked = holding("GITHUB_TOKEN=CTX_SECRET_");
    let evidence =
        format!("Of {all} requests, {leaked} held a made-up key and {masked} its stand-in.");
    let edited = std::fs::read_to_string(client.sandbox.path("work/.env"))?;
    let is_kept = edited == format!("GITHUB_TOKEN={secret}\nDEBUG=1\n");
    let outcome =
        if is_kept { "went through, and kept the real key" } else { "did not go through" };
    Ok([
        Feature::new("masking", leaked == 0 && masked > 0, evidence),
        Feature::new(
            "restoring",
            is_kept,
            format!("An edit of .env that named the stand-in {outcome}."),
        ),
    ])
}

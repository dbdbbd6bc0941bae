//! `ctx install` and `ctx uninstall`.

use std::fmt::Write as _;

use anyhow::Result;
use clap::ValueEnum;
use ctx_gateway::PrivateData;
use ctx_home::Home;
use ctx_home::install::Changes;
use ctx_pi::install::{NPM_SOURCE, is_from_npm};
use schemars::JsonSchema;
use serde::Serialize;

use super::agent::{Agent, own_program, pi_folder};
use crate::output::{self, Outcome, plain};

#[derive(clap::Args)]
struct Target {
    /// The agent
    #[arg(ignore_case = true)]
    agent: Agent,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Add ctx to an agent. Run it again after an upgrade
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx install claude\n  ctx install pi")]
pub(crate) struct Install {
    #[command(flatten)]
    target: Target,
}

/// Remove what `ctx install` wrote
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx uninstall pi\n  ctx uninstall claude --purge")]
pub(crate) struct Uninstall {
    #[command(flatten)]
    target: Target,
    /// Also delete the agent's stored conversations and, once no agent has ctx, the request log
    #[arg(long)]
    purge: bool,
}

/// What an uninstall did, and what it left.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Uninstalled {
    #[serde(flatten)]
    changes: Changes,
    /// The private data that `--purge` has deleted.
    purged: Vec<PrivateData>,
    /// The private data that is still there.
    remaining: Vec<PrivateData>,
}

pub(crate) fn install(Install { target }: &Install) -> Result<Outcome> {
    if own_program()?.iter().any(|folder| folder == "_npx") {
        output::note("npx leaves no `ctx` command behind; `npm install -g ctx-cli` adds one");
    }
    let Some(routed) = target.agent.routed() else {
        if is_from_npm(&pi_folder()?) {
            output::note(format_args!(
                "Pi has ctx from npm too; `pi remove {NPM_SOURCE}` leaves only this copy"
            ));
        }
        let changes = ctx_pi::install::install(&pi_folder()?, &own_program()?)?;
        return report(
            target,
            &changes,
            "ctx is installed. Start Pi, or /reload it; /ctx-status shows its state.",
        );
    };
    let last = format!(
        "ctx is installed. Start {} again; `ctx status` shows its state.",
        target.agent.host()
    );
    report(target, &routed.setup()?.install()?, &last)
}

pub(crate) fn uninstall(Uninstall { target, purge }: &Uninstall) -> Result<Outcome> {
    let (changes, host) = match target.agent.routed() {
        None => (ctx_pi::install::uninstall(&pi_folder()?)?, "Pi".into()),
        Some(routed) => (
            routed.setup()?.uninstall()?,
            format!("Restart any open {}. It then", target.agent.host()),
        ),
    };
    let last = if target.agent == Agent::Pi && is_from_npm(&pi_folder()?) {
        format!("Pi still has ctx from npm; `pi remove {NPM_SOURCE}` takes that out.")
    } else if changes.removed.is_empty() {
        "ctx is not installed there.".into()
    } else {
        format!(
            "ctx is uninstalled. {host} sends everything whole, so a long session may need /compact."
        )
    };
    let home = Home::locate()?;
    let (mut purged, mut remaining) = private_data(&home, target.agent)?;
    let can_purge = !purged.is_empty();
    if *purge {
        purged.iter().try_for_each(|data| data.remove(&home))?;
    } else {
        remaining.splice(..0, purged.drain(..));
    }
    let uninstalled = Uninstalled { changes, purged, remaining };
    if target.json {
        output::json(&uninstalled)?;
        return Ok(Outcome::Yes);
    }
    let mut lines = vec![last];
    lines.extend(uninstalled.purged.iter().map(|data| format!("Deleted {}", describe(data))));
    lines.extend(
        uninstalled.remaining.iter().map(|data| format!("Still there: {}", describe(data))),
    );
    if can_purge && !purge {
        lines.push(format!(
            "`ctx uninstall {} --purge` deletes what no other agent uses, but for the keys.",
            target.agent.name()
        ));
    }
    report(target, &uninstalled.changes, &lines.join("\n"))
}

/// The private data that can be deleted when ctx is removed from `agent`, and the data that must
/// stay.
fn private_data(home: &Home, agent: Agent) -> Result<(Vec<PrivateData>, Vec<PrivateData>)> {
    let (mut can_go, mut stays) = (Vec::new(), Vec::new());
    if let Some(routed) = agent.routed() {
        can_go.extend(PrivateData::conversations(home, routed.agent()));
        stays.extend(PrivateData::conversations_elsewhere(home, routed.agent()));
    }
    let mut is_shared = !stays.is_empty() || PrivateData::is_in_use(home);
    for &other in Agent::value_variants() {
        is_shared |= other.is_installed()?;
    }
    let list = if is_shared { &mut stays } else { &mut can_go };
    list.extend(PrivateData::shared(home));
    stays.extend(PrivateData::keys(home));
    Ok((can_go, stays))
}

fn describe(data: &PrivateData) -> String {
    let size = indicatif::DecimalBytes(data.bytes);
    plain(format_args!("{} ({size} in {})", data.what, data.folder.display()))
}

fn report(target: &Target, changes: &Changes, last: &str) -> Result<Outcome> {
    if target.json {
        output::json(changes)?;
        return Ok(Outcome::Yes);
    }
    let mut text = format!("In {}:\n", plain(&changes.folder));
    let lists = [
        ("wrote", &changes.written),
        ("unchanged", &changes.unchanged),
        ("removed", &changes.removed),
    ];
    for (verb, names) in lists {
        names.iter().try_for_each(|name| writeln!(text, "  {verb} {}", plain(name)))?;
    }
    output::styled(&format!("{text}{last}\n"))?;
    Ok(Outcome::Yes)
}

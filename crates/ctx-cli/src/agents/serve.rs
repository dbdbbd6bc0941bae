//! The commands that agents run, and users do not.

use std::io;

use anyhow::{Context, Result};
use ctx_gateway::mcp::{GatewayRestarter, Recaller};
use ctx_gateway::{Address, READY, Server, hooks};
use ctx_home::Home;

use super::agent::{Routed, own_program};
use super::commands;
use crate::output::{self, Outcome};

/// A hook's input holds one tool call.
const MAX_EVENT_BYTES: u64 = 128 << 20;

#[derive(clap::Args)]
pub(crate) struct GatewayArgs {
    /// The name of its address
    name: String,
    /// Serve a conversation only once a hook has reported its environment
    #[arg(long)]
    needs_hooks: bool,
}

#[derive(clap::Args)]
pub(crate) struct HookArgs {
    agent: Routed,
    /// The name of the gateway's address
    #[arg(long)]
    gateway: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct McpArgs {
    /// The name of a gateway to keep running
    #[arg(long)]
    gateway: Option<String>,
}

pub(crate) fn sidecar() -> Result<Outcome> {
    ctx_pi::sidecar::serve(&Home::locate()?, io::stdin().lock(), io::stdout().lock())?;
    Ok(Outcome::Yes)
}

/// Runs a gateway. It first prints one line for the process that started it: [`READY`] once the
/// port is bound, or else the error.
pub(crate) fn gateway(args: &GatewayArgs) -> Result<Outcome> {
    let bind = || -> Result<Server> {
        let home = Home::locate()?;
        let address = Address::load(&home, &args.name)?;
        Ok(Server::bind(home, address)?
            .when_idle(|| mimalloc::collect(true))
            .needing_hooks(args.needs_hooks))
    };
    let bound = bind();
    let line = bound
        .as_ref()
        .map_or_else(|error| output::plain(format_args!("{error:#}")), |_| READY.into());
    output::exact(format!("{line}\n").as_bytes())?;
    bound?.run()?;
    Ok(Outcome::Yes)
}

pub(crate) fn hook(args: &HookArgs) -> Result<Outcome> {
    let home = Home::locate()?;
    let ctx = own_program()?;
    let event = ctx_wire::json::parse(&crate::input::text(None, MAX_EVENT_BYTES)?.1)?;
    let typed = hooks::TypedCommand::in_event(args.agent.agent(), &event);
    let shown = typed.map(|typed| commands::run_in_agent(&home, &typed));
    let answer = match args.agent {
        Routed::Claude if shown.is_some() => serde_json::json!({"text": shown}),
        Routed::Claude => match hooks::claude(&home, &ctx, event)? {
            hooks::Answer::Json(answer) => answer,
            hooks::Answer::Stderr(text) => {
                output::aside(&output::plain_lines(&text));
                return Ok(Outcome::Incomplete);
            }
        },
        Routed::Codex => {
            let name = args.gateway.as_deref().context("give --gateway")?;
            match shown {
                Some(text) => hooks::codex_command(&home, &ctx, name, event, &text)?,
                None => hooks::codex(&home, &ctx, name, event)?,
            }
        }
    };
    output::exact(answer.to_string().as_bytes())?;
    Ok(Outcome::Yes)
}

pub(crate) fn mcp(args: &McpArgs) -> Result<Outcome> {
    let home = Home::locate()?;
    let ctx = own_program()?;
    let obstacle =
        args.gateway.as_ref().and_then(|name| GatewayRestarter::start(&home, ctx, name).err());
    let recaller = Recaller { home: &home, gateway: args.gateway.as_deref() };
    // Standard output is not locked, since the `GatewayRestarter` writes to it too.
    ctx_gateway::mcp::serve(&recaller, obstacle.as_deref(), io::stdin().lock(), io::stdout())?;
    Ok(Outcome::Yes)
}

//! `ctx cut`, `off`, `on`, `pin` and `reset`. Each gives the text for the user.

use anyhow::{Result, bail};
use ctx_home::Home;
use ctx_prune::Pin;
use ctx_session::{Reset, Session, SwitchChanges};
use ctx_store::Store;

use crate::pick::{PickedConversation, SessionOption};

/// The options that all of these commands have.
#[derive(clap::Args)]
pub(super) struct Target {
    #[command(flatten)]
    pub(super) which: SessionOption,
    /// Print JSON
    #[arg(long)]
    pub(super) json: bool,
}

/// Cut what is old now, and say what that costs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx cut")]
pub(crate) struct CutArgs {
    #[command(flatten)]
    pub(super) target: Target,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Switch {
    /// New cuts
    Cuts,
    /// The masking of secrets, and the egress policy
    Masking,
}

/// Switch cuts, or masking, off for one conversation
///
/// It holds for the conversation's subagents too, and when it is resumed. For one session with no
/// ctx at all, see `ctx run --without`.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx off\n  ctx off masking")]
pub(crate) struct OffArgs {
    /// What to switch off
    #[arg(ignore_case = true, default_value = "cuts")]
    what: Vec<Switch>,
    #[command(flatten)]
    pub(super) target: Target,
}

/// Switch cuts and masking on again for one conversation
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx on\n  ctx on masking")]
pub(crate) struct OnArgs {
    /// What to switch on
    #[arg(ignore_case = true, default_values = ["cuts", "masking"])]
    what: Vec<Switch>,
    #[command(flatten)]
    pub(super) target: Target,
}

/// Keep files or refs whole in a conversation, or list what is kept
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx pin src/parser.rs\n  ctx pin --undo src/parser.rs")]
pub(crate) struct PinArgs {
    /// Files, folders, or refs from `ctx show`
    #[arg(value_name = "PATH|REF")]
    targets: Vec<String>,
    /// Let them be cut again
    #[arg(long, requires = "targets")]
    undo: bool,
    #[command(flatten)]
    pub(super) target: Target,
}

/// Undo a conversation's cuts, and make none for a while
///
/// If the conversation's record is damaged, it drops the damaged part instead.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx reset")]
pub(crate) struct ResetArgs {
    #[command(flatten)]
    pub(super) target: Target,
}

/// Orders a cut. Returns the text for the user, and whether anything was cut.
pub(super) fn cut(picked: &mut PickedConversation) -> Result<(String, bool)> {
    Ok(match picked.steerable()?.change(Session::order_cut)? {
        Ok(done) => (done, true),
        Err(why_not) => (why_not, false),
    })
}

impl OffArgs {
    pub(super) fn changes(&self) -> SwitchChanges {
        switch_changes(&self.what, false)
    }
}

impl OnArgs {
    pub(super) fn changes(&self) -> SwitchChanges {
        switch_changes(&self.what, true)
    }
}

fn switch_changes(named: &[Switch], is_on: bool) -> SwitchChanges {
    let change = |switch| named.contains(&switch).then_some(is_on);
    SwitchChanges { cuts: change(Switch::Cuts), masking: change(Switch::Masking) }
}

pub(super) fn switch(changes: SwitchChanges, picked: &mut PickedConversation) -> Result<String> {
    let text = picked.steerable()?.change(|session| session.switch(changes))?;
    // Switches that `switch_early` has stored would undo this change at the next request.
    Store::at(picked.session().home()).set_early_switches(&picked.name(), None)?;
    Ok(text)
}

/// As [`switch`], for the conversation called `name`, of which the store has no record yet.
pub(super) fn switch_early(changes: SwitchChanges, home: &Home, name: &str) -> Result<String> {
    let store = Store::at(home);
    let switches = changes.applied_to(store.early_switches(name)?.unwrap_or_default());
    store.set_early_switches(name, Some(switches))?;
    Ok(changes.to_string())
}

pub(super) fn pin(args: &PinArgs, picked: &mut PickedConversation) -> Result<String> {
    if args.targets.is_empty() {
        let pins = picked.session().engine().ledger().pins();
        let pins: Vec<String> = pins.iter().map(Pin::to_string).collect();
        return Ok(if pins.is_empty() { "Nothing is pinned.".into() } else { pins.join("\n") });
    }
    let conversation = picked.steerable()?;
    let mut lines = Vec::new();
    for typed in &args.targets {
        // A path is typed from the shell's folder, which may be below the conversation's.
        let path = std::fs::canonicalize(typed).and_then(|_| std::path::absolute(typed));
        let target = path.map_or(typed.clone(), |path| path.display().to_string());
        lines.push(if args.undo {
            format!("Unpinned {}.", conversation.change(|session| session.unpin(&target))??)
        } else {
            conversation.change(|session| session.pin(&target))??.describe("--undo")
        });
    }
    Ok(lines.join("\n"))
}

pub(super) fn reset(picked: &mut PickedConversation) -> Result<String> {
    let conversation = picked.steerable()?;
    if conversation.thread().discard_damage()? {
        return Ok(
            "Dropped the damaged part of its record. A secret that only that part showed is \
            no longer masked."
                .into(),
        );
    }
    conversation.change(|session| match session.reset(false) {
        Reset::Released(count) => Ok(session.describe_release(count)),
        Reset::AlreadyWhole => Ok("Every result in the context is whole.".into()),
        Reset::CompactFirst | Reset::DoesNotFit => {
            bail!("nothing released: the whole history may not fit the model's window")
        }
    })?
}

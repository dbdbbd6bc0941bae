//! `ctx cut`, `off`, `on`, `pin` and `reset`. Each gives the text for the user.

use anyhow::{Result, bail};
use ctx_prune::Pin;
use ctx_session::Reset;

use crate::pick::{Picked, Which};

/// Cut what is old now, and say what that costs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx cut")]
pub(crate) struct CutArgs {
    #[command(flatten)]
    pub(super) which: Which,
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
/// It holds for the conversation's subagents too, and when it is resumed. For one session with no ctx
/// at all, see `ctx run --without`.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx off\n  ctx off masking")]
pub(crate) struct OffArgs {
    /// What to switch off
    #[arg(ignore_case = true, default_value = "cuts")]
    what: Vec<Switch>,
    #[command(flatten)]
    pub(super) which: Which,
}

/// Switch cuts and masking on again for one conversation
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx on\n  ctx on masking")]
pub(crate) struct OnArgs {
    /// What to switch on
    #[arg(ignore_case = true, default_values = ["cuts", "masking"])]
    what: Vec<Switch>,
    #[command(flatten)]
    pub(super) which: Which,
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
    pub(super) which: Which,
}

/// Undo a conversation's cuts, and make none for a while
///
/// If the conversation's record is damaged, it drops the damaged part instead.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx reset")]
pub(crate) struct ResetArgs {
    #[command(flatten)]
    pub(super) which: Which,
}

/// The text, as an error of its own if nothing was cut.
pub(super) fn cut(picked: &mut Picked) -> Result<Result<String, String>> {
    Ok(picked.steerable()?.change(ctx_session::Session::order_cut)?)
}

pub(super) fn off(args: &OffArgs, picked: &mut Picked) -> Result<String> {
    switch(&args.what, false, picked)
}

pub(super) fn on(args: &OnArgs, picked: &mut Picked) -> Result<String> {
    switch(&args.what, true, picked)
}

fn switch(what: &[Switch], is_on: bool, picked: &mut Picked) -> Result<String> {
    let [cuts, masking] =
        [Switch::Cuts, Switch::Masking].map(|switch| what.contains(&switch).then_some(is_on));
    Ok(picked.steerable()?.change(|session| session.switch(cuts, masking))?)
}

pub(super) fn pin(args: &PinArgs, picked: &mut Picked) -> Result<String> {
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

pub(super) fn reset(picked: &mut Picked) -> Result<String> {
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

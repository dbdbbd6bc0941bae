//! `ctx allow` and `ctx reveal`. Each gives the text for the user.

use anyhow::{Result, ensure};
use ctx_gateway::Conversation;

use super::steer::Target;
use crate::pick::PickedConversation;

const NOT_KNOWN: &str = "no masked value has that name here. `ctx allow` lists their stand-ins";

/// Mark a masked value as not secret, or list the masked values
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    ctx allow\n  \
    ctx allow --use DB_PASSWORD\n  \
    ctx allow --use DB_PASSWORD --project")]
pub(crate) struct AllowArgs {
    /// Stand-ins. With --use, also the names of variables
    #[arg(value_name = "STAND-IN")]
    pub(super) values: Vec<String>,
    /// Keep masking it, but let this conversation's tool calls have the real value
    #[arg(long = "use", requires = "values")]
    in_calls: bool,
    /// Let every conversation in this project use it so, from now on
    #[arg(long, requires = "in_calls")]
    project: bool,
    /// Mask it again or, with --project, take the permission back
    #[arg(long, requires = "values")]
    undo: bool,
    #[command(flatten)]
    pub(super) target: Target,
}

/// Show the value behind a stand-in, on your own screen only
///
/// It prints only to a terminal, and never in an agent's shell.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx reveal DB_PASSWORD")]
pub(crate) struct RevealArgs {
    /// Stand-ins, text that holds some, or the names of variables
    #[arg(value_name = "STAND-IN", required = true)]
    values: Vec<String>,
    #[command(flatten)]
    pub(super) target: Target,
}

pub(super) fn allow(args: &AllowArgs, picked: &mut PickedConversation) -> Result<String> {
    if args.values.is_empty() {
        return Ok(list(picked));
    }
    let conversation = picked.steerable()?;
    let lines = args.values.iter().map(|value| allow_one(args, value, conversation));
    Ok(lines.collect::<Result<Vec<_>>>()?.join("\n"))
}

fn allow_one(args: &AllowArgs, value: &str, conversation: &mut Conversation) -> Result<String> {
    if args.project {
        return Ok(conversation.change(|session| session.allow_in_project(value, !args.undo))??);
    }
    if args.in_calls {
        ensure!(
            !args.undo,
            "a conversation keeps that permission; only one for a --project can be undone"
        );
        ensure!(conversation.session().masks(value), NOT_KNOWN);
        conversation.thread().grant(value)?;
        return Ok(format!("This conversation's calls may have the value of {value}."));
    }
    if args.undo {
        conversation.change(|session| session.disallow(value))??;
        return Ok("That value is masked again.".into());
    }
    let stand_in = conversation.change(|session| session.allow(value))??;
    Ok(format!("{stand_in} is sent as it is from now on, in every conversation."))
}

fn list(picked: &mut PickedConversation) -> String {
    let granted = picked.steerable().map(|stored| stored.thread().granted()).unwrap_or_default();
    picked.session().list_masked(&granted)
}

pub(super) fn reveal(args: &RevealArgs, picked: &PickedConversation) -> Result<String> {
    let lines = picked.session().reveal(&args.values.join(" "));
    ensure!(!lines.is_empty(), NOT_KNOWN);
    Ok(lines.join("\n"))
}

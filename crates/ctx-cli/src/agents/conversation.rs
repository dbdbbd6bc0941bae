//! `ctx pin`, `ctx reset` and `ctx allow`, for a conversation in Claude Code or Codex.

use anyhow::{Context, Result, bail, ensure};
use ctx_core::text::counted;
use ctx_gateway::Conversation;
use ctx_home::Home;
use ctx_prune::{Pin, Tuning};
use ctx_session::restore::ValueSource;
use ctx_session::{Pinned, Reset};

use crate::input::working_folder;
use crate::output::{self, Outcome, plain_lines};

#[derive(clap::Args)]
struct Which {
    /// The start of a session's or a thread's id [default: the one that this is run in, or the latest here]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
}

/// Keep files or refs whole in a conversation, or list what is kept
///
/// It is for Claude Code and Codex. In Pi, use /ctx-pin.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx pin src/parser.rs\n  ctx pin --undo src/parser.rs")]
pub(crate) struct PinArgs {
    /// Files, folders, or refs from stubs and digests
    #[arg(value_name = "PATH|REF")]
    targets: Vec<String>,
    /// Let them be cut again
    #[arg(long, requires = "targets")]
    undo: bool,
    #[command(flatten)]
    which: Which,
}

/// Undo a conversation's cuts, and make none for a while
///
/// If the conversation's record is damaged, it drops the damaged part instead. It is for Claude Code
/// and Codex. In Pi, use /ctx-reset.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx reset")]
pub(crate) struct ResetArgs {
    #[command(flatten)]
    which: Which,
}

/// Mark a masked value as not secret, or list the masked values
///
/// It is for Claude Code and Codex. In Pi, use /ctx-allow.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  ctx allow\n  ctx allow --use DB_PASSWORD")]
pub(crate) struct AllowArgs {
    /// Stand-ins. With --use, also the names of variables
    #[arg(value_name = "STAND-IN")]
    values: Vec<String>,
    /// Keep masking it, but let this conversation's tool calls have the real value
    #[arg(long = "use", requires = "values")]
    in_calls: bool,
    /// Mask it again
    #[arg(long, requires = "values", conflicts_with = "in_calls")]
    undo: bool,
    #[command(flatten)]
    which: Which,
}

impl Which {
    fn open(&self) -> Result<Conversation> {
        let home = Home::locate()?;
        // Each agent names its conversation to the commands that are run in it.
        let own = ["CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID"]
            .into_iter()
            .find_map(|it| std::env::var(it).ok());
        let given = self.session.clone().or(own);
        let ids = match &given {
            Some(start) => Conversation::ids_from(&home, start)?,
            None => Conversation::latest_id(&home, working_folder())?.into_iter().collect(),
        };
        ensure!(
            ids.len() < 2,
            "several conversations start so: {}",
            ids[..ids.len().min(5)].join(", ")
        );
        let found = ids.first().map_or(Ok(None), |id| Conversation::open(&home, id))?;
        let place = given.map_or("in this folder".into(), |id| format!("with the id {id}"));
        let mut conversation = found.with_context(|| {
            format!("no conversation of Claude Code or Codex {place} has passed through ctx; Pi has its own /ctx-… commands")
        })?;
        output::note(format_args!("in {}, {}", conversation.agent(), conversation.thread().id()));
        Ok(conversation)
    }
}

fn say(lines: &[String]) -> Result<Outcome> {
    output::styled(&plain_lines(&lines.join("\n"))).map(|()| Outcome::Yes)
}

pub(crate) fn pin(args: &PinArgs) -> Result<Outcome> {
    let mut conversation = args.which.open()?;
    if args.targets.is_empty() {
        let pins: Vec<String> = conversation.change(|session| {
            session.engine().ledger().pins().iter().map(Pin::to_string).collect()
        })?;
        return if pins.is_empty() { say(&["Nothing is pinned.".into()]) } else { say(&pins) };
    }
    for typed in &args.targets {
        // A path is typed from the shell's folder, which may be below the conversation's.
        let target = std::fs::canonicalize(typed)
            .and_then(|_| std::path::absolute(typed))
            .map_or(typed.clone(), |it| it.display().to_string());
        let line = if args.undo {
            format!("Unpinned {}.", conversation.change(|session| session.unpin(&target))??)
        } else {
            match conversation.change(|session| session.pin(&target))?? {
                Pinned { pin, results: 0, .. } => {
                    format!(
                        "Pinned {pin}, but nothing so far has read or changed it, or has it as its ref. A pin takes no wildcards; --undo undoes it."
                    )
                }
                Pinned { pin, results, restored } => format!(
                    "Pinned {pin}: {} so far, {restored} made whole again.",
                    counted(results, "result")
                ),
            }
        };
        say(&[line])?;
    }
    Ok(Outcome::Yes)
}

pub(crate) fn reset(args: &ResetArgs) -> Result<Outcome> {
    let hold = Tuning::default().released_hold;
    let mut conversation = args.which.open()?;
    if conversation.thread().discard_damage()? {
        return say(&["Dropped the damaged part of its record. A secret that only that part showed is no longer masked.".into()]);
    }
    say(&[match conversation.change(|session| session.reset(false))? {
        Reset::Released(count) => format!(
            "Released {}. Nothing is cut for the next {hold} requests.",
            counted(count, "result")
        ),
        Reset::AlreadyWhole => "Every result in the context is whole.".into(),
        Reset::CompactFirst | Reset::DoesNotFit => {
            bail!("nothing released: the whole history may not fit the model's window")
        }
    }])
}

pub(crate) fn allow(args: &AllowArgs) -> Result<Outcome> {
    let mut conversation = args.which.open()?;
    let masked: Vec<_> = conversation.change(|session| {
        session
            .vault()
            .masked()
            .map(|(name, _)| (name.to_owned(), session.source_of(name)))
            .collect()
    })?;
    if args.values.is_empty() {
        let granted = conversation.thread().granted();
        let line = |(name, source): &(String, ValueSource)| {
            let is_granted =
                granted.iter().any(|it| it == name || Some(it) == source.name.as_ref());
            format!(
                "{name}  {}{}",
                source.describe(name),
                if is_granted { "; calls may use it" } else { "" }
            )
        };
        let lines: Vec<String> = masked.iter().map(line).collect();
        return if lines.is_empty() { say(&["Nothing is masked.".into()]) } else { say(&lines) };
    }
    for value in &args.values {
        let line = if args.in_calls {
            let is_known = masked
                .iter()
                .any(|(name, source)| name == value || source.name.as_ref() == Some(value));
            ensure!(
                is_known,
                "no such value is masked in this conversation; `ctx allow` lists them"
            );
            conversation.thread().grant(value)?;
            format!("This conversation's calls may have the value of {value}.")
        } else if args.undo {
            conversation.change(|session| session.disallow(value))??;
            "That value is masked again.".into()
        } else {
            format!(
                "{} is sent as it is from now on, in every conversation.",
                conversation.change(|session| session.allow(value))??
            )
        };
        say(&[line])?;
    }
    Ok(Outcome::Yes)
}

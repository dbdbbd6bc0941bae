//! `ctx lift`: a model's answer, checked and in the user's own terms.

mod report;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use ctx_core::Signer;
use ctx_egress::{Destination, ModelChain};
use ctx_home::Home;
use ctx_packet_store::{PacketFolder, Residual, SignedPacket, history, verify};
use ctx_proof::{Answer, AnswerError, Fault, Guard, SentPacket};
use ctx_wire::answer::Reply;

pub(crate) use self::report::Report;
use crate::input;
use crate::output::{self, Outcome};

const NOTHING_CHECKED: &str = "the answer has no findings, so nothing was checked, and it may be a \
    refusal. Compile with --findings to ask for some, or give --unchecked to only restore its names";

/// Check a model's answer to a packet, and restore private names
#[derive(clap::Args)]
#[command(after_help = "Exit 0 means that the answer has findings, and that each one holds.\n\n\
    Examples:\n  ctx lift packet reply.txt\n  ctx lift packet response.json\n  \
    ctx lift packet prose.txt --unchecked")]
pub(crate) struct Args {
    /// The packet's folder
    #[arg(value_name = "DIR")]
    packet: PathBuf,
    /// The reply, as text or as the provider's response [default: standard input]
    answer: Option<PathBuf>,
    /// Who answered, as provider/model [default: the packet's destination]
    #[arg(long)]
    model: Option<String>,
    /// Let a reply with no findings pass: its names are restored, and what it says is not checked
    #[arg(long)]
    unchecked: bool,
    /// Print JSON, with the certificate
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let home = Home::locate()?;
    let key = home.signing_key()?;
    let checks = verify(&PacketFolder::at(&args.packet), key.public_key())?;
    let Some(SignedPacket { manifest, packet }) =
        checks.signed.filter(|_| checks.problems.is_empty())
    else {
        return Ok(stop(&checks.problems));
    };
    let residual = Residual::load(&home, &manifest, input::working_folder())?;
    let source_map = &residual.source_map;
    let workspace = residual.workspace(input::working_folder())?;
    ensure!(
        source_map.task.is_some(),
        "the packet's residual is not in your data folder; compile it again"
    );
    let sent = SentPacket { manifest: &manifest, packet: &packet, source_map };
    let spans =
        source_map.spans.iter().chain(source_map.unmapped.iter().map(|unmapped| &unmapped.span));
    let paths: BTreeSet<_> = spans.map(|span| &span.path).collect();
    let files: Vec<_> = paths.into_iter().map(|path| workspace.read(path)).collect();
    let faults = ctx_proof::audit(
        &sent,
        &files.iter().collect::<Vec<_>>(),
        &residual.masker(&home, &workspace)?,
    );
    if !faults.is_empty() {
        return Ok(stop(&faults));
    }

    let (name, saved) = input::text(args.answer.as_deref(), Reply::MAX_BYTES)?;
    let reply = Reply::read(&saved).with_context(|| name.clone())?;
    ensure!(
        reply.refusal.is_some() || !reply.text.trim().is_empty(),
        "the answer in {name} is empty"
    );
    let answer = answer_in(&reply).context(name)?;
    let chain = chain(args, &manifest.destination, &reply);
    let mut report = Report::of(&sent, &reply.text.replace("\r\n", "\n"), answer, &chain);
    if report.findings.is_empty() && report.refusal.is_none() && !args.unchecked {
        report.faults.push(Fault { guard: Guard::Support, cause: NOTHING_CHECKED.into() });
    }
    history::record(&home, source_map, &report.certificate, report.refusal.is_some(), &key)?;
    if args.json {
        output::json(&report)?;
    } else {
        output::styled(&report.to_text()?)?;
        report.faults.iter().for_each(output::error);
    }
    Ok(report.is_sound().into())
}

/// The answer in `reply`. A provider can stop a model in the middle of its findings, so the
/// findings of a refusal are not read.
fn answer_in(reply: &Reply) -> Result<Option<Answer>, AnswerError> {
    if reply.refusal.is_none() {
        return Answer::find_in(&reply.text);
    }
    let prose = reply.text.trim().into();
    Ok(Some(Answer { findings: Vec::new(), refusal: reply.refusal.clone(), prose }))
}

/// The model that answered: the one that `--model` names, or else the packet's destination, unless
/// the response names another model.
fn chain(args: &Args, destination: &Destination, reply: &Reply) -> ModelChain {
    if let Some(model) = &args.model {
        return ModelChain::direct(model);
    }
    let answering = reply.model_other_than(&destination.model).map(String::from);
    ModelChain { answering, ..ModelChain::direct(&destination.model) }
}

fn stop(causes: &[impl std::fmt::Display]) -> Outcome {
    causes.iter().for_each(|cause| output::error(format_args!("{cause}. Nothing was lifted.")));
    Outcome::No
}

//! `ctx verify` and `ctx key`: is this what was signed, and by whom?

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ctx_core::text::counted;
use ctx_core::{PublicKey, Signer};
use ctx_home::Home;
use ctx_packet::Manifest;
use ctx_packet_store::{MANIFEST, PACKET, PacketFolder, Passed, check_sources, verify};
use ctx_session::requests::Gap;
use schemars::JsonSchema;
use serde::Serialize;

use crate::output::{self, Outcome};
use crate::verification::Report;
use crate::{bundle, input};

/// Check a packet, a bundle, a request log or a trial's report
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ctx verify packet --sources\n  ctx verify packet --key colleague.pem\n  ctx verify bundle"
)]
pub(crate) struct Args {
    /// A packet's or a bundle's folder, a request log, or a trial's report.json [default: ctx's
    /// audit of itself]
    target: Option<PathBuf>,
    /// Check the corpus report in this folder, in place of the packaged one
    #[arg(long, value_name = "DIR", conflicts_with = "target")]
    artifacts: Option<PathBuf>,
    /// The signer's public key, as `ctx key` prints it [default: your own]
    #[arg(long, value_name = "FILE", requires = "target")]
    key: Option<PathBuf>,
    /// Fail if the packet's files, or the bundle's working tree, have changed since
    #[arg(long, requires = "target")]
    sources: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Print your public key. It is made on first use
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx key > me.pem")]
pub(crate) struct KeyArgs {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Key {
    key_id: String,
    pem: String,
}

pub(crate) fn key(args: &KeyArgs) -> Result<Outcome> {
    let key = Home::locate()?.signing_key()?.public_key();
    if args.json {
        output::json(&Key { key_id: key.id(), pem: key.to_pem() })?;
    } else {
        output::exact(key.to_pem().as_bytes())?;
    }
    Ok(Outcome::Yes)
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let Some(target) = &args.target else {
        return crate::evaluate::check(args.artifacts.as_deref())?.show(args.json);
    };
    target.metadata().with_context(|| format!("cannot read {}", target.display()))?;
    let key = public_key(args.key.as_deref())?;
    let report = if ctx_evidence::bundle::is_run(target) {
        bundle::check(target, key, args.sources)?
    } else if let Some(folder) = bundle::containing(target) {
        bundle::check(&folder, key, args.sources)?
    } else if target.is_dir() {
        packet(target, key, args.sources)?
    } else if target.ends_with(MANIFEST) || target.ends_with(PACKET) {
        packet(target.parent().unwrap_or(target), key, args.sources)?
    } else if args.sources {
        anyhow::bail!("--sources is for a packet or a bundle, and {} is neither", target.display());
    } else if let Some(report) = trial(target, key) {
        report
    } else {
        log(target, key)?
    };
    report.show(args.json)
}

pub(crate) fn public_key(file: Option<&Path>) -> Result<PublicKey> {
    let Some(file) = file else {
        return Home::locate()?
            .public_key()?
            .context("you have no signing key yet; give the signer's with --key");
    };
    let (name, text) = input::text(Some(file), 1 << 20)?;
    PublicKey::from_pem(&text)
        .with_context(|| format!("{name} is not an Ed25519 public key as `ctx key` prints it"))
}

/// The check of a trial's report, if `file` is one.
fn trial(file: &Path, key: PublicKey) -> Option<Report> {
    const MAX_BYTES: u64 = 64 << 20;
    let bytes = ctx_core::read_within(file, MAX_BYTES).ok()?;
    let mut report =
        Report::within("A signature shows whose report it is, and not that the runs took place.");
    match ctx_trial::Report::open(&bytes, key)? {
        Ok(trial) => {
            report
                .checked
                .push(format!("the key {} has signed a trial's report, which says:", key.id()));
            report.checked.extend(crate::trial::sentences(&trial));
        }
        Err(error) => report.problems.push(error.to_string()),
    }
    Some(report)
}

fn packet(folder: &Path, key: PublicKey, with_sources: bool) -> Result<Report> {
    let found = verify(&PacketFolder::at(folder), key)?;
    let mut report = Report::default();
    report.checked.extend(found.passed.iter().map(|&passed| describe(passed, key)));
    report.problems.extend(found.problems.iter().map(ToString::to_string));
    if let Some(signed) = found.signed.filter(|_| with_sources) {
        sources(&signed.manifest, &mut report)?;
    }
    Ok(report)
}

fn describe(passed: Passed, key: PublicKey) -> String {
    match passed {
        Passed::Signature { manifest } => {
            format!("manifest {manifest} is signed by the key {}", key.id())
        }
        Passed::Packet { fragments, tokens } => {
            format!("{PACKET} is its packet: {}, {tokens} tokens", counted(fragments, "fragment"))
        }
        Passed::Rendering { file } => format!("{file} is the same packet"),
    }
}

fn sources(manifest: &Manifest, report: &mut Report) -> Result<()> {
    let found = check_sources(&Home::locate()?, manifest, input::working_folder())?;
    report.not_run.extend(found.not_compared.iter().map(|(path, why)| format!("{path}: {why}")));
    let mut scope: Vec<_> = found
        .not_gathered
        .iter()
        .map(|(id, why)| format!("The source {id} is not compared: {why}."))
        .collect();
    let without_residual =
        "New files are not looked for: the packet was compiled elsewhere, or by ctx 0.1.0.";
    if !found.is_complete {
        scope.push(without_residual.into());
    }
    report.scope = (!scope.is_empty()).then(|| scope.join(" "));
    let changed = found.changed.iter().map(|path| format!("{path} has changed, or is gone"));
    let is_empty = found.unchanged + found.changed.len() + found.new.len() == 0;
    let nothing = is_empty.then(|| "none of the packet's sources can be compared".into());
    report.note(
        format!("{} unchanged in {}", counted(found.unchanged, "file"), found.root.display()),
        changed.chain(found.new.iter().map(|path| format!("{path} is new"))).chain(nothing),
    );
    Ok(())
}

/// An event of any signed log. Only a request log's gaps have these fields.
#[derive(serde::Deserialize)]
#[serde(untagged)]
enum AnyEvent {
    Gap(Gap),
    Other(serde::de::IgnoredAny),
}

fn log(path: &Path, key: PublicKey) -> Result<Report> {
    let contents = crate::log::read::<AnyEvent>(path, Some(key))?;
    let mut report = Report::default();
    let what = format!(
        "{} in order, signed by the key {}, up to the checkpoint",
        counted(contents.events.len(), "event"),
        key.id()
    );
    report.note(what, contents.damage.iter().take(20));
    let recorded = contents.events.iter().filter_map(|(_, event)| match event {
        AnyEvent::Gap(gap) => Some(*gap),
        AnyEvent::Other(_) => None,
    });
    let gaps = crate::log::describe_gaps(&recorded.collect::<Vec<_>>(), path);
    report.problems.extend(gaps.into_iter().take(20));
    if contents.is_torn {
        output::note(
            "the last line is half-written, by a process that was stopped; the next append removes it",
        );
    }
    Ok(report)
}

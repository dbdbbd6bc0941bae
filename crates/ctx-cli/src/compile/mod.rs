//! `ctx compile`: sources into a packet that fits, with a signed manifest.

pub(crate) mod explain;
mod inputs;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ctx_core::text::counted;
use ctx_core::{Conversion, Digest};
use ctx_egress::{Denial, Masker};
use ctx_home::Home;
use ctx_packet::{
    CompileError, Compiled, Compiler, Format, Included, Omitted, fragments_of, render,
};
use ctx_packet_store::{PacketFolder, PacketStoreError, PacketWriter, Residual, history};
use ctx_proof::{Job, NotSent, Prepared};
use schemars::JsonSchema;
use serde::Serialize;

use self::inputs::Inputs;
use crate::input;
use crate::output::{self, Outcome};

/// Pack files into a signed prompt that fits a budget
///
/// Ignore files are honoured, binaries are skipped, secrets are masked, and no link is followed out
/// of the workspace.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    ctx compile -q 'Why does a retry drop the header?' --budget 20k\n  \
    ctx compile src --budget 50k --require README.md > prompt.md\n  \
    ctx compile --recipe review.toml --out packet")]
pub(crate) struct Args {
    #[command(flatten)]
    inputs: inputs::Args,
    /// What the model is asked. It picks the code that goes in, and ends the packet. With -,
    /// standard input
    #[arg(long, short, value_name = "TEXT")]
    question: Option<String>,
    /// Take the question from a file, such as a bug report
    #[arg(long, value_name = "FILE", conflicts_with = "question")]
    question_file: Option<PathBuf>,
    /// Ask for findings with quotes, which `ctx lift` can check
    #[arg(long)]
    findings: bool,
    /// The most tokens in the packet, such as 50000 or 50k [default: the recipe's, or 100k]
    #[arg(long, value_name = "N", value_parser = tokens)]
    budget: Option<u64>,
    /// Approve sending content that the egress policy wants approval for
    #[arg(long)]
    approve: bool,
    /// How to write the packet
    #[arg(long, default_value = "markdown", ignore_case = true, value_parser = format())]
    format: Format,
    /// Write packet.md and manifest.json into this folder, in place of printing the packet
    #[arg(long, visible_alias = "output", value_name = "DIR")]
    out: Option<PathBuf>,
    /// A name for this run in the manifest, such as a CI job's id
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Print the account as JSON. Without --out, the packet is in it
    #[arg(long)]
    json: bool,
}

impl Args {
    fn question(&self) -> Result<Option<String>> {
        const MAX_BYTES: u64 = 1 << 20;
        let dash = Path::new("-");
        let file = match (&self.question, &self.question_file) {
            (_, Some(file)) => file,
            (Some(text), None) if text == "-" => dash,
            (typed, None) => return Ok(typed.clone()),
        };
        ensure!(
            file != dash || !self.inputs.reads_standard_input(),
            "standard input can give the question or the sources, and not both"
        );
        let (name, text) = input::text(Some(file), MAX_BYTES)?;
        ensure!(!text.trim().is_empty(), "{name} has no question");
        Ok(Some(text.trim().replace("\r\n", "\n")))
    }
}

fn tokens(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_lowercase().replace('_', "");
    let (digits, unit) = [("k", 1e3), ("m", 1e6)]
        .into_iter()
        .find_map(|(mark, unit)| Some((text.strip_suffix(mark)?, unit)))
        .unwrap_or((&text, 1.0));
    let number = digits.parse::<f64>().ok().filter(|_| unit > 1.0 || !digits.contains('.'));
    number
        .map(|n| (n * unit).round())
        .filter(|n| (0.0..1e15).contains(n))
        .map(|n| n as u64)
        .ok_or("expected a number of tokens, such as 50000 or 50k")
}

fn format() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::ALL.map(|(_, name, _)| name)).map(|typed| {
        Format::ALL
            .iter()
            .find(|(_, name, _)| name.eq_ignore_ascii_case(&typed))
            .map_or(Format::Markdown, |found| found.0)
    })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report<'a> {
    manifest_id: Digest,
    /// The size of the Markdown packet, in tokens.
    tokens: u64,
    budget: u64,
    counter: &'a str,
    included: &'a [Included],
    omissions: &'a [Omitted],
    /// The packet, when it was not written to a folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    packet: Option<&'a str>,
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let home = Home::locate()?;
    let now = input::now()?;
    let question = args.question()?;
    let Inputs { mut recipe, mut workspace, mut selection, recipe_file } = args.inputs.read()?;
    recipe.question = question.or(recipe.question).filter(|question| !question.trim().is_empty());
    recipe.findings |= args.findings;
    // Loading the tokenizer's tables takes as long as reading a large tree, so the two overlap.
    let counter = recipe.counter;
    std::thread::spawn(move || counter.load());
    let writer = args.out.as_deref().map(writer_for).transpose()?;
    workspace.excluded.extend(args.out.as_ref().and_then(|out| out.canonicalize().ok()));
    let mut settings = home.settings_in(&workspace.root)?;
    settings.mask.terms.extend_from_slice(&recipe.terms);
    let masker = home.masker(&settings.mask)?;
    let signer = home.signing_key()?;
    // The question's file is excluded, since it would rank as the best match for the question.
    workspace
        .excluded
        .extend(args.question_file.as_ref().and_then(|file| file.canonicalize().ok()));
    workspace.private = home.own_paths();
    // With `> prompt.md` the shell has already created that file, and it must not become a source.
    workspace.excluded.extend(Path::new("/dev/stdout").canonicalize());

    let mut brief = recipe.brief(&workspace, &masker, now);
    brief.budgets.total = args.budget.unwrap_or(brief.budgets.total);
    // With no question and no diff, each file that introduces the project may take an eighth of the
    // budget. At four bytes to a token, that is half the budget in bytes.
    for selection in selection
        .iter_mut()
        .filter(|selection| recipe.question.is_none() && selection.diff.is_none())
    {
        selection.most_leading_bytes = brief.budgets.total / 2;
    }
    brief.run.clone_from(&args.run);
    brief.approved = args.approve;
    let sources = selection.as_ref().map_or_else(
        || recipe.sources(&workspace, now),
        |selection| selection.sources(&workspace, now),
    )?;
    ensure!(!sources.is_empty(), "there are no files to compile, or all of them are ignored");
    brief.recency = ctx_sources::recency(&workspace, &sources);
    let (logic, sources): (Vec<_>, _) =
        sources.into_iter().partition(|source| recipe.is_logic(&source.id));
    // The history of refusals matters only to a packet with logic, findings or private terms, so a
    // plain packet is compiled even if the history is damaged.
    let is_plain = logic.is_empty()
        && !recipe.findings
        && settings.mask.terms.is_empty()
        && settings.mask.patterns.is_empty();
    let run = &match history::read(&home) {
        Err(damage @ PacketStoreError::DamagedHistory { .. }) if is_plain => {
            output::note(damage);
            ctx_proof::Run::default()
        }
        read => read?,
    };
    let job = Job { brief: &brief, sources, logic: &logic, wants_findings: recipe.findings, run };
    let compiler =
        Compiler { masker: &masker, counter: &counter, gate: &settings.egress, signer: &signer };
    let Prepared { snapshot, compiled, source_map, notes, .. } =
        match ctx_proof::prepare(&compiler, job) {
            Ok(prepared) => prepared,
            Err(error) => return refused(&error, &masker),
        };

    notes.iter().for_each(|note| output::note(masker.mask(note).text));
    let other = (args.format != Format::Markdown)
        .then(|| render(&compiled.manifest, &fragments_of(&compiled.packet), args.format));
    let packet = other.as_ref().unwrap_or(&compiled.packet);
    if let Some(writer) = writer {
        let residual = Residual::new(&workspace, &recipe, &snapshot, &compiled, source_map);
        residual
            .gathered_with(selection, recipe_file.as_deref(), &logic)
            .save(&home, compiled.id)?;
        writer.write(&compiled, args.format, packet)?;
    }
    let manifest = &compiled.manifest;
    if args.json {
        output::json(&Report {
            manifest_id: compiled.id,
            tokens: manifest.tokens,
            budget: manifest.budgets.total,
            counter: &manifest.counter,
            included: &manifest.included,
            omissions: &manifest.omissions,
            packet: args.out.is_none().then_some(packet),
        })?;
    } else {
        summarize(&compiled, args.out.as_deref());
        if args.out.is_none() && (recipe.findings || !logic.is_empty()) {
            output::note(
                "`ctx lift` can check an answer only to a packet that was written with --out",
            );
        }
        if args.out.is_none() {
            output::exact(packet.as_bytes())?;
        }
    }
    Ok(Outcome::Yes)
}

fn writer_for(out: &Path) -> Result<PacketWriter> {
    PacketFolder::at(out).writer().map_err(|error| match error {
        PacketStoreError::OtherFiles(_) => anyhow!("{error}; give --out a folder of its own"),
        other => other.into(),
    })
}

fn refused(error: &NotSent, masker: &Masker) -> Result<Outcome> {
    let advice = match error {
        NotSent::Abstain { .. } => "Restate that line, or make it a comment",
        NotSent::Guarded(_) => "See the guards in the manual's page on checked answers",
        NotSent::Compile(error) => match error {
            CompileError::DoesNotFit { .. } => "Raise that limit, or require less",
            CompileError::Missing { .. } => "Provide it, or leave it out",
            CompileError::Denied(Denial::Approval(_)) => "Give --approve to send it all the same",
            CompileError::Denied(_) => "See [egress] in the settings",
            other => return Err(other.clone().into()),
        },
    };
    output::error(format_args!(
        "{}. {advice}. Nothing was written.",
        masker.mask(&error.to_string()).text
    ));
    Ok(Outcome::No)
}

fn summarize(Compiled { manifest, id, .. }: &Compiled, out: Option<&Path>) {
    let masked: usize = manifest.included.iter().map(|included| included.entry.masked).sum();
    output::note(format_args!(
        "{} in {} of {} tokens ({}), {} masked; manifest {}",
        counted(manifest.included.len(), "fragment"),
        manifest.tokens,
        manifest.budgets.total,
        manifest.counter,
        counted(masked, "value"),
        &id.to_string()[..16],
    ));
    let mut by_reason = BTreeMap::<String, Vec<&str>>::new();
    for omitted in &manifest.omissions {
        let reason = match omitted.entry.part {
            Some(_) => "shown in part".into(),
            None => format!("left out, {}", omitted.omission.reason),
        };
        by_reason.entry(reason).or_default().push(&omitted.entry.path);
    }
    for Included { entry, .. } in &manifest.included {
        if let Some(converted) =
            entry.converted.filter(|converted| converted.how == Conversion::NotUtf8)
        {
            by_reason.entry(converted.how.to_string()).or_default().push(&entry.path);
        }
    }
    for (reason, paths) in by_reason {
        let more =
            if paths.len() > 3 { format!(" and {} more", paths.len() - 3) } else { String::new() };
        output::note(format_args!(
            "{reason}: {}{more}",
            output::plain(paths[..paths.len().min(3)].join(", "))
        ));
    }
    for key in manifest.contradictions.keys() {
        output::note(format_args!("sources disagree on {key}"));
    }
    if let Some(out) = out {
        output::note(format_args!(
            "wrote {0}; `ctx explain {0}` has the whole account",
            out.display()
        ));
    }
}

//! `ctx schema`: the JSON Schemas of what ctx prints and stores, made from its own types.

use anyhow::Result;
use clap::ValueEnum;
use ctx_pi::sidecar;
use schemars::{JsonSchema, Schema, generate::SchemaSettings};

use crate::output::{self, Outcome, Versioned};
use crate::{compile, evidence, host, lift, log, mask, recall, replay, review, verify};

/// Print the JSON Schema of a format, or list the formats
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx schema replay")]
pub(crate) struct Args {
    /// The format
    name: Option<Name>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    Replay,
    ReplayEdit,
    Recall,
    RecallSearch,
    Mask,
    Recipe,
    Manifest,
    Residual,
    Compile,
    Explain,
    Verify,
    Key,
    Log,
    RequestEvent,
    Lift,
    AnswerEvent,
    Plan,
    Evaluate,
    EvidenceStart,
    EvidenceRun,
    EvidenceAttach,
    EvidenceJudge,
    EvidenceFinish,
    EvidenceDiscard,
    EvidenceNotes,
    EvidenceEvent,
    Bundle,
    Review,
    Preview,
    Coverage,
    CoverageReport,
    Architecture,
    Install,
    Uninstall,
    Status,
    Show,
    ShowLine,
    Steer,
    Tune,
    Trial,
    TrialTasks,
    Capabilities,
    Preflight,
    Probe,
    ProbeClient,
    LedgerEntry,
    EditsEntry,
    MarksEntry,
    Settings,
    SidecarCall,
    SidecarReply,
}

pub(crate) fn run(args: &Args) -> Result<Outcome> {
    let text = if let Some(name) = args.name {
        serde_json::to_string_pretty(&schema(name))?
    } else {
        let names = Name::value_variants().iter().filter_map(ValueEnum::to_possible_value);
        names.map(|name| name.get_name().to_owned()).collect::<Vec<_>>().join("\n")
    };
    output::exact(format!("{text}\n").as_bytes())?;
    Ok(Outcome::Yes)
}

fn schema(name: Name) -> Schema {
    let mut schema = match name {
        Name::Replay => written::<Versioned<replay::Report>>(),
        Name::ReplayEdit => written::<replay::EditLine>(),
        Name::Recall => written::<Versioned<recall::Recalled>>(),
        Name::RecallSearch => written::<Versioned<recall::Search>>(),
        Name::LedgerEntry => written::<ctx_core::Stored<ctx_prune::Event>>(),
        Name::EditsEntry => written::<ctx_core::Stored<ctx_logs::pi::EditsEntry>>(),
        Name::MarksEntry => written::<ctx_core::Stored<ctx_logs::pi::SecretSitesEntry>>(),
        Name::Mask => written::<Versioned<mask::Report>>(),
        Name::Recipe => schemars::schema_for!(ctx_sources::Recipe),
        Name::Manifest => written::<ctx_core::Stored<ctx_packet::Manifest>>(),
        Name::Residual => written::<ctx_core::Stored<ctx_packet_store::Residual>>(),
        Name::Compile => written::<Versioned<compile::Report>>(),
        Name::Explain => written::<Versioned<compile::explain::Report>>(),
        Name::Verify => written::<Versioned<crate::verification::Report>>(),
        Name::Key => written::<Versioned<verify::Key>>(),
        Name::Log => written::<Versioned<log::Report>>(),
        Name::RequestEvent => written::<ctx_session::requests::RequestEvent>(),
        Name::Lift => written::<Versioned<lift::Report>>(),
        Name::AnswerEvent => written::<ctx_proof::TaskEvent>(),
        Name::Plan => written::<Versioned<ctx_eval::Plan>>(),
        Name::Evaluate => written::<ctx_eval::Report>(),
        Name::EvidenceStart => written::<Versioned<evidence::Started>>(),
        Name::EvidenceRun => written::<Versioned<evidence::Ran>>(),
        Name::EvidenceAttach => written::<Versioned<evidence::Attached>>(),
        Name::EvidenceJudge => written::<Versioned<ctx_evidence::Judgement>>(),
        Name::EvidenceFinish => written::<Versioned<evidence::Finished>>(),
        Name::EvidenceDiscard => written::<Versioned<evidence::Discarded>>(),
        Name::EvidenceNotes => schemars::schema_for!(ctx_evidence::Notes),
        Name::EvidenceEvent => written::<ctx_core::Stored<ctx_evidence::EvidenceEvent>>(),
        Name::Bundle => written::<ctx_core::Stored<ctx_evidence::bundle::Bundle>>(),
        Name::Review => written::<Versioned<review::Reviewed>>(),
        Name::Preview => written::<Versioned<review::Preview>>(),
        Name::Coverage => written::<Versioned<review::coverage::Stamped>>(),
        Name::CoverageReport => written::<ctx_core::Stored<ctx_review::coverage::CoverageReport>>(),
        Name::Architecture => {
            written::<Versioned<ctx_review::Section<ctx_review::architecture::Check>>>()
        }
        Name::Uninstall => written::<Versioned<crate::agents::install::Uninstalled>>(),
        Name::Install => written::<Versioned<ctx_pi::install::Changes>>(),
        Name::Status => written::<Versioned<crate::agents::status::Report>>(),
        Name::Show => written::<Versioned<crate::agents::show::Report>>(),
        Name::ShowLine => written::<Versioned<crate::agents::show::Line>>(),
        Name::Steer => written::<Versioned<crate::agents::commands::Steered>>(),
        Name::Tune => written::<Versioned<crate::tune::Report>>(),
        Name::Trial => written::<Versioned<ctx_trial::Report>>(),
        Name::TrialTasks => schemars::schema_for!(ctx_trial::Tasks),
        Name::Capabilities => written::<Versioned<host::Capabilities>>(),
        Name::Preflight => written::<Versioned<ctx_preflight::Preflight>>(),
        Name::Probe => written::<Versioned<ctx_preflight::Probe>>(),
        Name::ProbeClient => written::<Versioned<ctx_preflight::ClientProbe>>(),
        Name::Settings => schemars::schema_for!(ctx_home::Settings),
        Name::SidecarCall => schemars::schema_for!(sidecar::ExtensionCall),
        Name::SidecarReply => written::<sidecar::SidecarReply>(),
    };
    if let Some(value) = name.to_possible_value() {
        schema.insert("title".into(), format!("ctx {}", value.get_name()).into());
        schema.remove("description");
    }
    schema
}

fn written<T: JsonSchema>() -> Schema {
    SchemaSettings::default().for_serialize().into_generator().into_root_schema_for::<T>()
}

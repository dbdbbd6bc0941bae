//! A session's outcomes, in words for Pi's user.

use ctx_core::text::{clip, counted};
use ctx_egress::Masker;
use ctx_prune::RECALL_TOOL;
use ctx_session::{Halt, NoCut, NotSent, Notice, Recovery};

pub(super) fn halt(halt: &Halt) -> String {
    match halt {
        Halt::Unsupported(version) => format!(
            "status only, since Pi {version} lacks the hooks that ctx needs. Upgrade Pi to 1.0 or later"
        ),
        Halt::NewerLedger(error) => format!("paused: {error}"),
        Halt::InvalidSettings(error) => {
            format!("paused, and nothing that the edit adds is masked: {error}")
        }
        Halt::Checkpoint => "paused: a provider's own checkpoint holds the context".into(),
        Halt::OtherPruner(name) => {
            format!("standing by, since another context pruner is loaded ({})", clip(name, 40))
        }
        Halt::RecallTaken => {
            format!("standing by, since another extension owns the tool name {RECALL_TOOL}")
        }
        Halt::RecallInactive => format!("standing by, since the {RECALL_TOOL} tool is not active"),
        Halt::Off => "automatic pruning is off (/ctx-settings)".into(),
        Halt::SwitchedOff => "cuts are off for this conversation (/ctx on)".into(),
    }
}

pub(super) fn no_cut(why: &NoCut) -> String {
    match why {
        NoCut::Halted(why) => halt(why),
        NoCut::Waiting(wait) => wait.to_string(),
        NoCut::Refused(refused) => refused.to_string(),
    }
}

pub(super) fn recovery(model: &str, recovery: Recovery) -> String {
    let rest = match recovery {
        Recovery::Repeated => {
            "as ctx had edited it. It is repeated, to see whether that was the cause"
        }
        Recovery::MarksLeftOut => "with ctx's cache marks. It is repeated without them",
        Recovery::CutTakenBack => {
            "after a cut. The cut is taken back and the request repeated; if that helps, ctx stops \
             cutting for this model on this branch, until /ctx-reset"
        }
        Recovery::ReasoningDropped => {
            "since its reasoning is bound to text that has changed, as masking can make it. That \
             reasoning is left out from now on, and the request repeated"
        }
    };
    format!("ctx: {model} rejected the request {rest}.")
}

/// The text of Pi's error for a request that was not sent. Pi retries errors with certain words or
/// numbers in them, so these texts are fixed, and the details go into a notice.
pub(super) fn not_sent(cause: &NotSent) -> &'static str {
    match cause {
        NotSent::NoVault(_) => {
            "it cannot use its masking key. Mend that as /ctx-status says, and /reload"
        }
        NotSent::InvalidSettings(_) => {
            "a settings file is not valid, so what it keeps private is not known. Mend the line \
             that /ctx-status names, and send your message again"
        }
        NotSent::Unreadable(_) | NotSent::Violation(_) | NotSent::Store(_) => {
            "it could not screen this request for secrets. /ctx-status has the cause"
        }
        NotSent::Denied(_) => {
            "the egress policy denies this request. Choose another model, or change [egress] in \
             the settings; /ctx-status has the details"
        }
    }
}

pub(super) fn notice(notice: &Notice, masker: &Masker) -> String {
    match notice {
        Notice::Cut(news) => news.to_string(),
        Notice::LateSecrets { count, kind } => format!(
            "{} ({kind}) had already been sent before it showed itself to be a secret. Rotate it. \
             New copies are masked, and the old ones at the next cut or change of provider.",
            counted(*count, "value")
        ),
        Notice::TooLargeToRelease => {
            "the whole history does not fit, so stubs stay until /compact.".into()
        }
        Notice::ReasoningDropped => {
            "this model's earlier reasoning is bound to the stubs, and goes with them.".into()
        }
        Notice::ClassifierPaused(fault) => format!(
            "the classifier is paused: {}. Pruning by rule goes on.",
            masker.mask(&fault.to_string()).text
        ),
        Notice::MarksGivenUp(failed) => failed.to_string(),
        Notice::PlanRefused(refused) => refused.to_string(),
        Notice::LogFailed(error) => error.to_string(),
    }
}

//! The footer, `/ctx-status` and the capability tool.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ctx_core::text::{clip, compact, counted, dollars};
use ctx_prune::{Binding, Model, describe};
use ctx_session::classifier::{ClassifierState, NONE};
use ctx_session::snapshot::{Figures, WithAndWithout};
use ctx_session::{Halt, NoCut, Session};
use serde_json::json;

use super::protocol::{Action, Command, Host};
use super::wording;
use crate::capabilities::Matrix;

/// How many of the largest omissions are listed.
const LISTED: usize = 5;

pub(super) fn footer(session: &Session) -> String {
    let state = match session.halt() {
        None => "",
        Some(Halt::Unsupported(_)) => return "ctx: status only".into(),
        Some(halt) if halt.is_chosen() => " (off)",
        Some(halt) if halt.is_standby() => " (standby)",
        Some(_) => " (paused)",
    };
    let figures = session.figures();
    let mut parts = Vec::new();
    if figures.cuts > 0 {
        parts.push(format!("{} omitted", compact(session.engine().omitted_tokens())));
    }
    if figures.has_changed_bill() {
        parts.push(figures.net());
    }
    let masked = session.vault().masked().count();
    if masked > 0 && !session.host().is_unmasked {
        parts.push(format!("{masked} masked"));
    }
    if parts.is_empty() {
        parts.push(if state.is_empty() { "ready" } else { "no cuts" }.into());
    }
    format!("ctx{state}: {}", parts.join(", "))
}

pub(super) fn model_footer(session: &Session) -> Option<String> {
    let asked = &session.host().request.model.id;
    // A dated snapshot of the model that was asked for is no news.
    let is_date = |end: &str| end.len() > 4 && end.chars().all(|c| c == '-' || c.is_ascii_digit());
    let is_news = |name: &&str| !name.strip_prefix(asked).is_some_and(is_date);
    let answering = session.answering(asked).filter(is_news)?;
    Some(format!("answered by {} (not attested)", clip(answering, 80)))
}

/// The answer of the capability tool. It is under 600 bytes, whatever the host calls itself and its
/// model.
pub(super) fn capabilities(host: &Host) -> Action {
    let matrix = Matrix::of(&host.version);
    let short = |text: &str| {
        clip(&text.replace(['"', '\\'], "").replace(char::is_control, ""), 80).into_owned()
    };
    let mut status = json!(matrix.eligibility());
    status["host"] = short(&host.version).into();
    status["audited"] = matrix.is_audited().into();
    status["works"] = json!(matrix.works());
    status["missing"] = json!(matrix.missing());
    status["model"] = json!({"id": short(&host.model_id()), "identity": "observed, not attested"});
    Action::Answer { text: status.to_string(), pictures_of: Vec::new() }
}

/// The text of `/ctx-status`.
pub(super) fn report(
    session: &Session,
    host: &Host,
    command: &Command,
    last_error: Option<&str>,
) -> String {
    let engine = session.engine();
    let mut lines = vec![format!("ctx {} on Pi {}", env!("CARGO_PKG_VERSION"), host.version)];
    lines.push(format!("State: {}", state(session)));
    if !engine.tuning().folds {
        lines.push("Folding is off. Earlier folds stay until /ctx-reset.".into());
    }
    if host.is_supported() {
        lines.extend(omissions(session));
        lines.push(format!("Recalls: {}", engine.conversation().recalls()));
        lines.extend([bill(&session.figures()), masking(session), classifier(session)]);
        lines.extend(engine.ledger().pins().iter().map(|pin| format!("Pinned: {pin}")));
    }
    lines.push(model(&session.host().request.model));
    if host.is_supported() && !Matrix::of(&host.version).is_audited() {
        lines.push("This version of Pi is new to ctx. `ctx probe` tests it.".into());
    }
    if let Some(ms) = command.added_ms {
        lines.push(format!("Added time: {ms:.2} ms a request (median, measured)"));
    }
    let behind = session.is_log_behind().then_some("the request log is locked or unwritable");
    let errors = [last_error, command.last_error.as_deref(), behind];
    let errors: Vec<&str> = errors.into_iter().flatten().collect();
    let errors = if errors.is_empty() { "none".into() } else { errors.join("; ") };
    lines.push(format!("Last error: {errors}"));
    lines.join("\n")
}

fn state(session: &Session) -> String {
    match session.next_cut() {
        Ok(cut) => format!("on; the next request will be cut, since {}", cut.trigger),
        Err(NoCut::Halted(halt)) => wording::halt(&halt),
        Err(why) => format!("on; no cut for now: {}", wording::no_cut(&why)),
    }
}

fn omissions(session: &Session) -> Vec<String> {
    let engine = session.engine();
    let conversation = engine.conversation();
    let mut listed = Vec::new();
    let mut stubs = 0;
    let mut rounds = 0;
    for sent in engine.packet() {
        if let Some(stub) = sent.stub {
            let call = conversation.call(sent.position);
            let masker = session.vault().masker();
            let source = call.map(|call| describe(call, Some(masker))).unwrap_or_default();
            let name = format!("{} {source}", stub.omission.reference);
            listed.push((engine.whole_tokens([sent.position]), name, stub.why()));
            stubs += 1;
        } else if let Some(fold) = sent.fold.filter(|_| sent.leads_fold) {
            let size =
                engine.whole_tokens(conversation.members(fold.reference).unwrap_or_default());
            let name =
                format!("{} {}", fold.reference, counted(fold.reference.rounds as usize, "round"));
            listed.push((size, name, "folded".into()));
            rounds += fold.reference.rounds as usize;
        }
    }
    let folded = if rounds > 0 {
        format!(" and {}", counted(rounds, "folded round"))
    } else {
        String::new()
    };
    let total = format!(
        "Omitted: {} tokens in {}{folded}; the context is {} tokens",
        compact(engine.omitted_tokens()),
        counted(stubs, "result"),
        compact(engine.prompt_tokens())
    );
    listed.sort_by_key(|&(size, ..)| Reverse(size));
    let more = (listed.len() > LISTED).then(|| format!("  and {} more", listed.len() - LISTED));
    let line = |(size, name, why)| format!("  {name}, {} tokens, {why}", compact(size));
    let mut lines = vec![total];
    lines.extend(listed.into_iter().take(LISTED).map(line));
    lines.extend(more);
    lines
}

fn bill(figures: &Figures) -> String {
    if !figures.has_changed_bill() {
        return "Bill: no saving yet, since nothing has been cut".into();
    }
    let WithAndWithout { with_ctx, without_ctx } = figures.cost;
    let share = 100.0 * (without_ctx - with_ctx).abs() / without_ctx.max(1.0);
    let cuts = counted(figures.cuts as usize, "cut");
    format!("Bill: {} ({share:.1}%, modelled), after {cuts} and the recalls", figures.net())
}

fn masking(session: &Session) -> String {
    if session.host().is_unmasked {
        return "Masking: off for this session (/ctx-mask on)".into();
    }
    let mut by_kind = BTreeMap::<_, usize>::new();
    for (_, kind) in session.vault().masked() {
        *by_kind.entry(kind).or_default() += 1;
    }
    let mut line = format!("Masked: {}", counted(by_kind.values().sum(), "value"));
    let kinds: Vec<_> = by_kind.iter().map(|(kind, count)| format!("{kind} {count}")).collect();
    if !kinds.is_empty() {
        line = format!("{line} ({})", kinds.join(", "));
    }
    let late = session.vault().exposures().len();
    if late > 0 {
        line = format!("{line}; {late} had been sent before that, and should be rotated");
    }
    line
}

fn classifier(session: &Session) -> String {
    let state = match session.classifier_state() {
        None => String::new(),
        Some(ClassifierState::Ready(endpoint)) => format!(" at {endpoint}"),
        Some(ClassifierState::Waiting(endpoint)) => {
            format!(" at {endpoint}, waiting for an answer")
        }
        Some(ClassifierState::Idle) => ", idle while automatic pruning is".into(),
        Some(ClassifierState::Paused(fault)) => format!(
            ", paused: {}. Save it in /ctx-settings to try again",
            session.vault().masker().mask(&fault.to_string()).text
        ),
    };
    let spent = session.engine().meter().scoring;
    let calls = counted(spent.calls, "call");
    let results = counted(spent.results, "result");
    let tokens = compact(spent.tokens);
    let cost = dollars(spent.dollars);
    let used =
        format!("; {calls} scored {results} with {tokens} tokens, and {cost} is in the bill");
    let id = session.classifiers().chosen().unwrap_or(NONE);
    format!("Classifier: {id}{state}{}", if spent.calls > 0 { &used } else { "" })
}

fn model(model: &Model) -> String {
    let tariff = model.tariff;
    let prices = if model.input_price.is_some() { "" } else { " (default prices)" };
    let lifetime = if model.cache_expires { format!("{} s", tariff.ttl) } else { "unknown".into() };
    let binding = match model.binding {
        Binding::None => "",
        Binding::Drops => ", a cut drops earlier reasoning",
        Binding::Rejects => ", reasoning is bound to its prefix",
    };
    format!(
        "Model: {} (observed, not attested), cache read {}× and write {}× input{prices}, cache lifetime {lifetime}{binding}",
        model.id, tariff.read, tariff.write
    )
}

//! `/ctx-settings`. Each choice in a dialog runs the command again, with more words.

use ctx_session::Session;
use ctx_session::classifier::{Classifiers, NONE, Route};

use super::protocol::{Action, Choice, SidecarReply};

const USAGE: &str = "Use /ctx-settings, /ctx-settings on or off, or /ctx-settings classifier.";

fn word(on: bool) -> &'static str {
    if on { "on" } else { "off" }
}

fn choice(label: impl Into<String>, args: impl Into<String>) -> Choice {
    Choice { label: label.into(), args: args.into() }
}

pub(super) fn run(session: &mut Session, args: &str, reply: &mut SidecarReply) -> Option<Action> {
    let settings = reply.unless_invalid(session.home().settings())?;
    let mut words = args.split_whitespace();
    let first = words.next().unwrap_or_default().to_ascii_lowercase();
    match (first.as_str(), &words.collect::<Vec<_>>()[..]) {
        ("", []) => return Some(list_settings(settings.prune.auto, session.classifiers())),
        ("on" | "off", []) => save_pruning(session, first == "on", reply),
        ("classifier", []) => return Some(list_classifiers(session.classifiers())),
        ("classifier", [id]) if id.eq_ignore_ascii_case(NONE) => {
            save_classifier(session, NONE, "", reply)
        }
        ("classifier", [id, shown @ ..]) => match session.classifiers().locate(id) {
            // The destination is saved only as it was shown.
            Ok(route) if shown == [route.endpoint().to_string()] => {
                save_classifier(session, id, shown[0], reply)
            }
            Ok(route) => return Some(confirm(id, &route)),
            Err(why) => reply.warn(format!("Not saved: {why}.")),
        },
        ("cancel", []) => reply.tell("Nothing has changed."),
        _ => reply.warn(USAGE),
    }
    None
}

fn list_settings(auto: bool, classifiers: Classifiers) -> Action {
    let pruning = |on| choice(format!("Automatic pruning: {}", word(on)), word(on));
    let current = format!("Classifier (now {})…", classifiers.chosen().unwrap_or(NONE));
    let choices = vec![pruning(true), pruning(false), choice(current, "classifier")];
    Action::Ask { title: format!("ctx settings (automatic pruning is {})", word(auto)), choices }
}

fn save_pruning(session: &Session, wanted: bool, reply: &mut SidecarReply) {
    let home = session.home();
    let path = home.settings_path();
    match home.save_setting("prune", "auto", wanted).and_then(|()| home.settings()) {
        Ok(settings) if settings.prune.auto == wanted => {
            reply.tell(format!("Automatic pruning is {} ({}).", word(wanted), path.display()));
        }
        Ok(_) => reply.warn(format!("Saved, but CTX_PRUNE keeps it {} here.", word(!wanted))),
        Err(error) => reply.warn(format!("Not saved: {error}")),
    }
}

fn list_classifiers(classifiers: Classifiers) -> Action {
    let listed = classifiers.ids().into_iter().map(|id| {
        let place = classifiers.locate(&id);
        let place = place.map_or_else(|why| why.to_string(), |route| route.endpoint().to_string());
        choice(format!("{id} ({place})"), format!("classifier {id}"))
    });
    let none = choice("none (prune by rule alone)", "classifier none");
    let title = "Which classifier should judge the results that the rules are unsure about?";
    Action::Ask { title: title.into(), choices: [none].into_iter().chain(listed).collect() }
}

fn save_classifier(session: &mut Session, id: &str, destination: &str, reply: &mut SidecarReply) {
    let path = session.home().settings_path();
    match session.choose_classifier(id, destination) {
        Ok(()) => reply.tell(format!("The classifier is {id} ({}).", path.display())),
        Err(error) => reply.warn(format!("Not saved: {error}")),
    }
}

fn confirm(id: &str, route: &Route) -> Action {
    let destination = route.endpoint();
    let forwards = " A server on this machine can forward them, as Ollama's :cloud models do.";
    let title = format!(
        "Use {id}? Your prompts and excerpts of tool results will go to {destination}, and may be \
         billed.{}",
        if ctx_egress::is_loopback(destination.host()) { forwards } else { "" }
    );
    let save = choice(
        format!("Save, and send them to {destination}"),
        format!("classifier {id} {destination}"),
    );
    Action::Ask { title, choices: vec![choice("Cancel", "cancel"), save] }
}

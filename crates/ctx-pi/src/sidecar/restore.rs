//! Tool calls that hold a stub or a stand-in.
//!
//! To restore a value is to use it, so that is done unasked only where it already is.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;

use ctx_core::text::clip;
use ctx_egress::{STAND_IN_NOTE, STAND_IN_PREFIX, TERM_PREFIX, is_distinctive, stand_ins};
use ctx_prune::{Call, RECALL_TOOL, describe, each_string};
use serde_json::Value;

use super::Sidecar;
use super::protocol::{Action, Reply, ToolCall};

/// Pi's tools that only look at local files.
const LOOKING: &[&str] = &["read", "ls", "grep", "find"];
const MAX_FILE_BYTES: u64 = 64 << 20;
const ADVICE: &str = "A CTX_SECRET_* name stands in for a private value, and is restored only in \
    an edit or write of a file that already holds that value. Refer to the variable or file instead, \
    such as \"$API_KEY\" after sourcing .env, or ask the user.";

type Values = BTreeMap<String, String>;

impl Sidecar {
    pub(super) fn before_tool(&self, call: ToolCall, reply: &mut Reply) {
        let ToolCall { name, input, granted } = call;
        let call = Call { id: String::new(), tool: name, arguments: input };
        reply.action = match self.marker_written_by(&call) {
            Some(what) => Some(Action::Refuse { text: format!("Blocked by ctx: {what}") }),
            None if call.tool == RECALL_TOOL => None,
            None => self.restore(call, &granted),
        };
    }

    fn marker_written_by(&self, call: &Call) -> Option<String> {
        if let Some(reference) = self.engine.conversation().stub_written_by(call) {
            return Some(format!(
                "this would write a stub into a file in place of the text that it stands for. Get \
                 that text with {RECALL_TOOL} ref={reference}, or read the file again, and write \
                 the real content."
            ));
        }
        let mut has_note = false;
        each_string(&call.arguments, &mut |text| has_note |= text.contains(STAND_IN_NOTE));
        (has_note && is_file_tool(call))
            .then(|| "the note in brackets about CTX_SECRET_* names is not part of the file. Leave it out.".into())
    }

    fn restore(&self, mut call: Call, granted: &[String]) -> Option<Action> {
        let vault = &self.secrets.vault;
        let mut used = BTreeSet::new();
        each_string(&call.arguments, &mut |text| {
            used.extend(stand_ins(text.as_bytes()).map(|span| text[span].to_owned()));
        });
        let refuse =
            |why: &str| Some(Action::Refuse { text: format!("Blocked by ctx: {why} {ADVICE}") });
        if self.secrets.broken.is_some() && !used.is_empty() {
            return refuse("it has no key to restore stand-ins with.");
        }
        used.retain(|stand_in| vault.masker().key().has_issued(stand_in));
        let file = self.file_of(&call);
        if let Some(word) = self.miscopied(&call, &file) {
            return refuse(&format!(
                "{word} is not a stand-in that you were given. Copy it exactly."
            ));
        }
        if used.is_empty() {
            return None;
        }
        let mut values = self.values_in(&call.arguments.to_string());
        let at_home = self.at_home(&call, &file, &mut values);
        if let Some(unknown) = used.iter().find(|name| !values.contains_key(*name)) {
            return refuse(&format!("the value of {unknown} is not in this conversation."));
        }
        values.retain(|name, _| used.contains(name));
        let is_plain =
            |value: &String| value.chars().all(|c| c.is_alphanumeric() || "_-+/=.:@%,".contains(c));
        if call.arguments["command"].is_string() && !values.values().all(is_plain) {
            return refuse("the value has characters that a shell would act on.");
        }

        let place =
            if is_file_tool(&call) { call.arguments["path"].to_string() } else { String::new() };
        let grant = |name: &String| format!("{} {place} {name}", call.tool);
        let asked: Vec<&String> =
            used.iter().filter(|&n| !at_home.contains(n) && !granted.contains(&grant(n))).collect();
        if asked.is_empty() {
            substitute(&mut call.arguments, &values);
            return Some(Action::Restore { input: call.arguments });
        }
        let names = asked.iter().map(|name| name.as_str()).collect::<Vec<_>>().join(", ");
        // The user decides on the whole command, not on its first words.
        let what = if is_file_tool(&call) {
            describe(&call, None)
        } else {
            format!("{} {}", call.tool, call.arguments)
        };
        Some(Action::Consent {
            title: format!("Give the real value of {names} to {}?", clip(&what, 2_000)),
            grants: asked.into_iter().map(grant).collect(),
            refusal: format!(
                "Blocked by ctx: the user has not allowed this use of {names}. {ADVICE}"
            ),
        })
    }

    /// What the file holds that `call` would edit or write.
    fn file_of(&self, call: &Call) -> String {
        let mut file = Vec::new();
        if let Some(typed) = call.arguments["path"].as_str().filter(|_| is_file_tool(call)) {
            let path = replace(typed.trim_start_matches('@'), &self.values_in(typed));
            let path = Path::new(&self.host.cwd)
                .join(crate::folders::expand(Path::new(&path)).unwrap_or_default());
            if path.is_file() {
                let _ = std::fs::File::open(&path)
                    .and_then(|f| f.take(MAX_FILE_BYTES).read_to_end(&mut file));
            }
        }
        String::from_utf8_lossy(&file).into_owned()
    }

    fn values_in(&self, text: &str) -> Values {
        let known = |name: &str| {
            Some((name.into(), String::from_utf8_lossy(self.secrets.vault.value(name)?).into()))
        };
        stand_ins(text.as_bytes()).filter_map(|span| known(&text[span])).collect()
    }

    /// A word that only looks like a stand-in, and would be used or written in place of a value.
    /// One that is like none of this conversation, as in documentation, is ordinary text.
    fn miscopied(&self, call: &Call, file: &str) -> Option<String> {
        let vault = &self.secrets.vault;
        let digits = |word: &str| word.rsplit('_').next().unwrap_or_default().to_ascii_lowercase();
        let is_near = |word: &str| {
            let own = digits(word);
            vault
                .masked()
                .map(|(name, _)| digits(name))
                .any(|real| own.starts_with(&real[..6]) || own.ends_with(&real[real.len() - 6..]))
        };
        let arguments = call.arguments.to_string();
        let drops_a_value = || {
            let after = written(call, file, &self.values_in(&arguments));
            let found = vault.masker().find(file.as_bytes());
            found.into_iter().filter_map(|found| file.get(found.span)).any(|value| {
                !after.contains(value) && !after.contains(&vault.masker().mask(value).text[..])
            })
        };
        let words = arguments.match_indices(STAND_IN_PREFIX).filter_map(|(at, _)| {
            arguments[at..].split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()
        });
        let is_real = |word: &str| {
            let first = stand_ins(word.as_bytes()).next();
            first.is_some_and(|span| vault.masker().key().has_issued(&word[span]))
        };
        let strange: Vec<_> = words.filter(|word| !is_real(word) && !file.contains(word)).collect();
        let near = strange.iter().find(|word| is_near(word));
        near.or_else(|| strange.first().filter(|_| drops_a_value())).map(|&word| word.into())
    }

    /// The stand-ins that `call` takes to no new place. Those in its file are added to `values`.
    fn at_home(&self, call: &Call, file: &str, values: &mut Values) -> BTreeSet<String> {
        let is_term = |name: &&String| name.starts_with(TERM_PREFIX);
        if LOOKING.contains(&call.tool.as_str()) {
            return values.keys().filter(is_term).cloned().collect();
        }
        let Some(typed) = call.arguments["path"].as_str().filter(|_| is_file_tool(call)) else {
            return BTreeSet::new();
        };
        let masker = self.secrets.vault.masker();
        for found in masker.find(file.as_bytes()) {
            let Some(value) = file.get(found.span) else { continue };
            values.insert(masker.key().stand_in(found.kind, value.as_bytes()), value.into());
        }
        // A weak value is masked only beside its name, so an edit can bring it into view.
        let after = written(call, file, values);
        let [before, after] = [file, &after].map(|text| masker.mask(text).text);
        let stays_hidden = |value: &str| {
            is_distinctive(value.as_bytes())
                || after.matches(value).count() <= before.matches(value).count()
        };
        let held = values.iter().filter(|&(name, value)| {
            (file.contains(value) && stays_hidden(value))
                || (is_term(&name) && typed.contains(name))
        });
        held.map(|(name, _)| name.clone()).collect()
    }
}

/// What `file` would hold after `call`, with `values` restored.
fn written(call: &Call, file: &str, values: &Values) -> String {
    let restored = |text: &Value| replace(text.as_str().unwrap_or_default(), values);
    if call.tool == "write" {
        return restored(&call.arguments["content"]);
    }
    let edits = call.arguments["edits"].as_array().into_iter().flatten().chain([&call.arguments]);
    edits.fold(file.into(), |text: String, edit| {
        let (old, new) = (restored(&edit["oldText"]), restored(&edit["newText"]));
        let crlf = old.replace('\n', "\r\n");
        text.replacen(if text.contains(&old) { &old } else { &crlf }, &new, 1)
    })
}

fn is_file_tool(call: &Call) -> bool {
    call.tool == "edit" || call.tool == "write"
}

fn replace(text: &str, values: &Values) -> String {
    let (mut restored, mut copied) = (String::new(), 0);
    for span in stand_ins(text.as_bytes()) {
        if let Some(value) = values.get(&text[span.clone()]) {
            restored.extend([&text[copied..span.start], value]);
            copied = span.end;
        }
    }
    restored + &text[copied..]
}

fn substitute(arguments: &mut Value, values: &Values) {
    match arguments {
        Value::String(text) => *text = replace(text, values),
        Value::Array(items) => items.iter_mut().for_each(|item| substitute(item, values)),
        Value::Object(fields) => fields.values_mut().for_each(|item| substitute(item, values)),
        _ => {}
    }
}

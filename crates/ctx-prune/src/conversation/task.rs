//! Which results state the task: the documents, tickets and pages that a prompt points to.
//!
//! Source code that a prompt names is what is worked on, and is no statement of the task. Nor is a
//! document that the model has written itself.

use std::collections::VecDeque;
use std::sync::LazyLock;

use ctx_core::name::{file_name, has, words};
use ctx_core::shell::split;
use foldhash::HashSet;
use regex::Regex;

use super::action::{Action, calls_in, command_of};
use super::content::{Content, tokens};
use super::message::{Call, each_string};
use super::names::{Key, key};
use super::output::QUOTED_BYTES;

/// The most tokens of task documents that stay whole: the specs, tickets and pages that your
/// prompts point to.
pub(crate) const TASK_TOKENS: u64 = 16_000;
/// How many of your latest prompts can point to a task document. Work may begin only after a later
/// "yes".
const PROMPTS: usize = 3;
const DOCUMENT_ENDINGS: [&str; 8] =
    ["md", "mdx", "markdown", "txt", "rst", "adoc", "pdf", "feature"];
const TICKET_WORDS: &[&str] =
    &["issue", "issues", "ticket", "pr", "pull", "pulls", "mr", "story", "workitem"];
const FETCH_WORDS: &[&str] = &["view", "show", "get", "read", "fetch", "api"];
const FETCHERS: &[&str] = &["curl", "wget", "xh", "http", "lynx", "w3m"];

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u:[a-z]+)://([^\s<>"'`()\[\]#]+)"#).expect("the pattern is valid")
});

#[derive(Debug, Default)]
pub(super) struct TaskSources {
    /// The words, file names, numbers and addresses of each of the latest prompts, in lower case.
    named: VecDeque<HashSet<Key>>,
    /// A recent prompt speaks of a ticket, and no ticket has been fetched since.
    awaits_ticket: bool,
    room: u64,
    /// A tool has run since the latest prompt, so the next prompt may be about something else.
    has_work_begun: bool,
    changed_files: HashSet<Key>,
}

impl TaskSources {
    pub(super) fn note_prompt(&mut self, prompt: &str) {
        if std::mem::take(&mut self.has_work_begun) {
            self.awaits_ticket = false;
        }
        let prompt = prompt.to_lowercase();
        self.awaits_ticket |= terms(&prompt).any(|term| TICKET_WORDS.contains(&term));
        self.named.truncate(PROMPTS - 1);
        self.named.push_front(terms(&prompt).chain(addresses(&prompt)).map(key).collect());
        self.room = TASK_TOKENS;
    }

    /// Takes in a result, and says whether it states the task.
    pub(super) fn is_stated_by(
        &mut self,
        call: &Call,
        action: &Action,
        result: &Content,
        is_error: bool,
    ) -> bool {
        self.has_work_begun = true;
        let changed = action.files.iter().filter(|(used, _)| used.is_change());
        self.changed_files.extend(changed.map(|(_, path)| key(path)));
        let size = tokens(result.text().len()) + result.attachment_tokens();
        if is_error || action.is_change || size < tokens(QUOTED_BYTES) || size > self.room {
            return false;
        }
        let inner = calls_in(call);
        let calls = if inner.is_empty() { std::slice::from_ref(call) } else { &inner };
        let states_task = action.reads().any(|path| self.names_document(path))
            || calls.iter().any(|call| self.names_page(call) || self.takes_ticket(call));
        if states_task {
            self.room -= size;
        }
        states_task
    }

    fn names(&self, term: &str) -> bool {
        self.named.iter().any(|named| named.contains(&key(term)))
    }

    /// Whether a recent prompt names the document at `path`. It may name `SPEC.md` as "the spec",
    /// or `tickets/412.txt` by its number.
    fn names_document(&self, path: &str) -> bool {
        let name = file_name(path).to_lowercase();
        let (stem, ending) = name.rsplit_once('.').unwrap_or((&name, "txt"));
        let is_telling =
            ["spec", "specification", "prd", "requirements", "design", "task", "brief", "rfc"]
                .contains(&stem)
                || is_ticket_id(stem);
        DOCUMENT_ENDINGS.contains(&ending)
            && !self.changed_files.contains(&key(path))
            && ((name.contains('.') && terms(&name).all(|term| self.names(term)))
                || (is_telling && self.names(stem)))
    }

    fn names_page(&self, call: &Call) -> bool {
        let fetches = command_of(call)
            .is_none_or(|line| terms(&line).any(|program| FETCHERS.contains(&program)));
        let mut is_named = false;
        each_string(&call.arguments, &mut |text| {
            is_named |= addresses(&text.to_lowercase()).any(|address| self.names(address));
        });
        fetches && is_named
    }

    /// Whether `call` fetches a ticket that a prompt names, or is the first to fetch one since a
    /// prompt spoke of tickets.
    fn takes_ticket(&mut self, call: &Call) -> bool {
        let Some(given) = ticket_fetched_by(call) else { return false };
        let is_named = terms(&given).any(|term| is_ticket_id(term) && self.names(term));
        std::mem::take(&mut self.awaits_ticket) || is_named
    }
}

/// What `call` was given, in lower case, if it fetches the text of a ticket or a pull request.
fn ticket_fetched_by(call: &Call) -> Option<String> {
    let fetches = |words: &[String]| has(words, TICKET_WORDS) && has(words, FETCH_WORDS);
    let Some(line) = command_of(call) else {
        return fetches(&words(&call.tool)).then(|| call.arguments.to_string().to_lowercase());
    };
    let commands = split(&line).into_iter().map(|command| command.words);
    let mut fetching =
        commands.filter(|typed| fetches(&words(&typed[..typed.len().min(3)].join(" "))));
    let given = fetching.next()?.join(" ").to_lowercase();
    // A request for fields other than the body or the comments only checks the ticket's status.
    let asks_for_text = ["body", "comments"].iter().any(|field| given.contains(field));
    (asks_for_text || !(given.contains("--json") || given.contains("--jq"))).then_some(given)
}

/// Whether `term` looks like `412` or `shop-412`.
fn is_ticket_id(term: &str) -> bool {
    let number = term.rsplit('-').next().unwrap_or(term);
    !number.is_empty() && number.bytes().all(|byte| byte.is_ascii_digit())
}

/// The words of `text`. A file's name is one word.
fn terms(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter));
    words.map(|word| word.trim_matches(['.', '-', '_'])).filter(|word| !word.is_empty())
}

/// The addresses in `text`, without their scheme.
fn addresses(text: &str) -> impl Iterator<Item = &str> {
    let found = ADDRESS.captures_iter(text).filter_map(|found| found.get(1));
    found.map(|address| address.as_str().trim_end_matches(['/', '.', ',', ';', ':', '!', '?']))
}

//! How every command picks a conversation.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use ctx_gateway::{Agent, Conversation};
use ctx_home::Home;
use ctx_logs::{Host, Log};
use ctx_prune::{Request, Step};
use ctx_session::snapshot::Figures;
use ctx_session::{HostState, Session};
use ctx_store::{Place, Store};

use crate::input::{now_ms, working_folder};

/// The environment variables in which the agents pass their conversation's id to the commands that
/// they run.
const OWN_CONVERSATION: [&str; 3] = ["CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID", "PI_SESSION_ID"];

#[derive(Clone, Default, clap::Args)]
pub(crate) struct SessionOption {
    /// A conversation's id, the start of one, or its log [default: the one that this is run in, or
    /// the latest here]
    #[arg(long, value_name = "ID|LOG")]
    pub(crate) session: Option<String>,
}

/// A conversation that a command works on.
pub(crate) struct PickedConversation {
    pub(crate) host: Host,
    /// The host's id for the conversation or, if only its log is known, that file's name.
    pub(crate) id: String,
    source: Source,
    is_through_ctx: bool,
}

enum Source {
    Stored(Box<Conversation>),
    /// A conversation that was read from a log. Pi keeps its conversations itself, so this is usual
    /// for Pi. For another host, it means that the conversation has not passed through ctx.
    Logged(PathBuf, Box<Session>),
}

/// Whether this process runs in an agent's shell, whose output its model reads.
pub(crate) fn is_inside_an_agent() -> bool {
    own_id().is_some()
}

fn own_id() -> Option<String> {
    OWN_CONVERSATION
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|id| !id.is_empty()))
}

/// The host's id for the conversation that the store calls `name`.
pub(crate) fn id_in(name: &str) -> &str {
    name.split_once('.').map_or(name, |(_, id)| id)
}

/// The id in the name of the log at `path`. Pi puts the time before it.
fn id_of_log(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.rsplit_once("Z_").map_or(&*stem, |(_, id)| id).into()
}

/// The figures that ctx stored while it had the conversation of Pi that is logged at `path`. Until
/// ctx decides something, they are the only sign that it was on.
pub(crate) fn figures_of_pi_log(home: &Home, path: &Path) -> Option<Figures> {
    Figures::stored(home, &format!("{}.{}", Host::Pi.name(), id_of_log(path)))
}

impl SessionOption {
    pub(crate) fn open(&self, home: &Home) -> Result<PickedConversation> {
        match self.log() {
            Some(log) => PickedConversation::of_log(home, log),
            None => PickedConversation::at(home, &self.place(home)?),
        }
    }

    /// The path in `--session`, if that option names a log and not an id.
    pub(crate) fn log(&self) -> Option<&Path> {
        let given = Path::new(self.session.as_deref()?);
        let is_path = given.components().count() > 1 || given.extension() == Some("jsonl".as_ref());
        (is_path || given.is_file()).then_some(given)
    }

    /// Finds the conversation whose id starts with `--session`. Without that option, it finds the
    /// conversation that this command runs in, or else the latest in the working folder.
    pub(crate) fn place(&self, home: &Home) -> Result<Place> {
        let mut places = all_places(home)?;
        let Some(start) = self.session.clone().or_else(own_id) else {
            return latest_here(home, places)?.context(
                "no conversation in this folder has passed through ctx; `ctx status --by conversation` lists the others",
            );
        };
        let start = start.trim().to_ascii_lowercase();
        // A subagent of Claude Code has its session's id before its own.
        places.retain(|place| {
            let id = id_in(&place.name).to_ascii_lowercase();
            let mut parts = id.split('.').zip(start.split('.'));
            parts.all(|(whole, typed)| whole.starts_with(typed))
                && id.contains('.') == start.contains('.')
        });
        if places.len() > 1 {
            let ids: Vec<&str> = places.iter().take(5).map(|place| id_in(&place.name)).collect();
            let exact = places.iter().find(|place| id_in(&place.name) == start).cloned();
            return exact
                .with_context(|| format!("several conversations start so: {}", ids.join(", ")));
        }
        places
            .pop()
            .with_context(|| format!("no conversation with the id {start} has passed through ctx"))
    }
}

/// Each conversation that has passed through ctx, the latest first.
pub(crate) fn all_places(home: &Home) -> Result<Vec<Place>> {
    let store = Store::at(home);
    let mut places = store.places_since(i64::MIN)?;
    // A stored conversation that has had no answer, or has only run under an earlier ctx, has no
    // figures and so is not among `places` yet.
    let known: HashSet<String> = places.iter().map(|place| place.name.clone()).collect();
    for listed in store.conversations()?.into_iter().filter(|listed| !known.contains(&listed.name))
    {
        let (folder, parent) =
            listed.header.map(|header| (header.cwd, header.parent)).unwrap_or_default();
        places.push(Place {
            name: listed.name,
            folder,
            parent,
            at: listed.used_at,
            ..Place::default()
        });
    }
    places.sort_by_key(|place| Reverse(place.at));
    Ok(places)
}

/// The latest main conversation in the working folder or, if that has none, in the nearest folder
/// above it. A conversation with a record or a log ranks before one that has only figures.
fn latest_here(home: &Home, places: Vec<Place>) -> Result<Option<Place>> {
    let here = working_folder().canonicalize().unwrap_or_default();
    let stored: HashSet<String> =
        Store::at(home).conversations()?.into_iter().map(|listed| listed.name).collect();
    let mut depths = HashMap::new();
    let mut rank = |place: &Place| {
        let depth = *depths.entry(place.folder.clone()).or_insert_with_key(|folder| {
            let folder = Path::new(folder).canonicalize().ok()?;
            here.starts_with(&folder).then(|| folder.components().count())
        });
        let log = place.log.as_ref().map(Path::new);
        Some((depth?, stored.contains(&place.name) || log.is_some_and(Path::exists), place.at))
    };
    let main = places.into_iter().filter(|place| place.parent.is_none());
    let ranked = main.filter_map(|place| Some((rank(&place)?, place)));
    Ok(ranked.max_by_key(|&(rank, _)| rank).map(|(_, place)| place))
}

impl PickedConversation {
    /// Opens the conversation at `place`.
    pub(crate) fn at(home: &Home, place: &Place) -> Result<Self> {
        let id = id_in(&place.name).to_owned();
        if let Some(log) = &place.log {
            return Ok(Self { id, ..Self::of_log(home, log.as_ref())? });
        }
        Self::stored(home, &place.name)?.with_context(|| {
            format!("ctx has only the figures of {id}: its agent keeps no log of it, or it has been deleted")
        })
    }

    /// Opens the conversation that the store calls `name`, if there is one.
    pub(crate) fn stored(home: &Home, name: &str) -> Result<Option<Self>> {
        Ok(Conversation::named(&home.without_overrides(), name)?.map(Self::of))
    }

    fn of(mut conversation: Conversation) -> Self {
        let host = conversation.agent().host();
        let id = conversation.thread().id().into();
        Self { host, id, source: Source::Stored(conversation.into()), is_through_ctx: true }
    }

    fn of_log(home: &Home, path: &Path) -> Result<Self> {
        let home = home.without_overrides();
        let log = Log::open(path).with_context(|| path.display().to_string())?;
        let stored =
            Agent::of_host(log.host).and_then(|agent| Conversation::of_log(&home, agent, path));
        if let Some(stored) = stored {
            return Ok(Self::of(stored));
        }
        let host = log.host;
        let has_decisions = log.steps.iter().any(|step| matches!(step, Step::Ledger(_)));
        let is_through_ctx =
            host == Host::Pi && (has_decisions || figures_of_pi_log(&home, path).is_some());
        let mut session = Session::new(home, log.config());
        let model = log.steps.iter().rev().find_map(|step| match step {
            Step::Message(message) => Some(message.reply()?.model.clone()),
            _ => None,
        });
        session.extend(log.steps);
        session.recount_masked();
        let request =
            Request { model: model.unwrap_or_default(), now: now_ms(), ..Request::default() };
        session.set_host(HostState { name: host.name(), request, ..HostState::default() });
        let source = Source::Logged(path.into(), session.into());
        Ok(Self { host, id: id_of_log(path), source, is_through_ctx })
    }

    /// The conversation's name in the store.
    pub(crate) fn name(&self) -> String {
        format!("{}.{}", self.host.name(), self.id)
    }

    pub(crate) fn session(&self) -> &Session {
        match &self.source {
            Source::Stored(conversation) => conversation.session(),
            Source::Logged(_, session) => session,
        }
    }

    /// Whether the conversation is known only from a log that was written without ctx.
    pub(crate) fn is_without_ctx(&self) -> bool {
        !self.is_through_ctx
    }

    /// The path of the log, if the conversation was read from one.
    pub(crate) fn path(&self) -> Option<&Path> {
        match &self.source {
            Source::Stored(_) => None,
            Source::Logged(path, _) => Some(path),
        }
    }

    /// All the steps of the conversation, including ctx's own decisions.
    pub(crate) fn recording(&self) -> Result<Log> {
        match &self.source {
            Source::Stored(conversation) => conversation
                .recording()
                .context("its record is damaged; `ctx reset` drops the damaged part"),
            Source::Logged(path, _) => Log::open(path).with_context(|| path.display().to_string()),
        }
    }

    /// The stored conversation, or the reason why a command cannot change this one.
    pub(crate) fn steerable(&mut self) -> Result<&mut Conversation> {
        match &mut self.source {
            Source::Stored(conversation) => Ok(conversation),
            Source::Logged(..) if self.host == Host::Pi => {
                bail!(
                    "only Pi itself can change its conversations; type /ctx and this command there"
                )
            }
            Source::Logged(..) => bail!("that conversation has not passed through ctx"),
        }
    }
}

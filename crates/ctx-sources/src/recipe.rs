//! A recipe: which sources, for what, within which limits.

use std::collections::BTreeMap;
use std::time::Duration;

use ctx_core::{
    Classification, Digest, Fragment, Label, Origin, Priority, Provenance, Source, Trust,
};
use ctx_egress::{Destination, Masker};
use ctx_git::Git;
use ctx_packet::{Bpe, Brief, Budgets, Task};
use ctx_process::Ending;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::patterns::Patterns;
use crate::{MAX_FILE_BYTES, SourceError, Workspace, revisions};

/// The largest recipe that is read.
pub const MAX_RECIPE_BYTES: u64 = 4 << 20;
const VERSION: i64 = 1;

/// The contents of a recipe file. Its paths start from the workspace.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    /// The version of this format: 1.
    #[serde(skip_serializing)]
    version: Option<i64>,
    /// The recipe's name in the manifest.
    pub id: Option<String>,
    /// The workspace's name in the manifest, in place of the folder's.
    pub workspace: Option<String>,
    /// The field that the task is in. The default is `software`.
    pub domain: Option<String>,
    /// What the packet is sent for. The default is `code-assistance`.
    pub purpose: Option<String>,
    /// What the answer must do.
    pub obligations: Vec<String>,
    /// What the files are ranked for. It ends the packet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// Private names, to be masked along with those in the settings.
    pub terms: Vec<String>,
    /// Ask for findings that `ctx lift` can check, even if no source is logic.
    pub findings: bool,
    /// What counts the tokens.
    pub counter: Bpe,
    /// Limits in tokens.
    pub budget: Budgets,
    /// Where the packet goes.
    pub destination: Destination,
    /// The sources. Their order does not matter.
    source: Vec<Spec>,
    #[serde(skip)]
    text: String,
}

/// One source. It has `files`, `revision`, `diff`, `text` or `command`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Spec {
    /// The source's name.
    id: String,
    /// Paths, folders and globs. With `revision` or `diff`, they narrow that.
    #[serde(default)]
    files: Vec<String>,
    /// Paths, folders and globs to leave out.
    #[serde(default)]
    exclude: Vec<String>,
    /// The source's files hold facts and rules, which are sent as statements, and never cut.
    #[serde(default)]
    logic: bool,
    /// The files as they are at this git revision.
    revision: Option<String>,
    /// The git diff `A..B`, `A...B`, or from `A` to the working tree.
    diff: Option<String>,
    /// Literal text.
    text: Option<String>,
    /// A program and its arguments, whose output is the source. It runs only with
    /// `--allow-commands`.
    command: Option<Vec<String>>,
    /// How long the command may take. The default is `60s`.
    timeout: Option<Seconds>,
    #[serde(default)]
    priority: Priority,
    #[serde(default)]
    classification: Classification,
    #[serde(default)]
    trust: Trust,
    /// Whether the compile fails if it is missing or stale. The default is true. Only the priority
    /// `mandatory` guarantees it a place.
    required: Option<bool>,
    /// All of it goes in, or none of it. Within its priority it is served first.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    whole: bool,
    /// What is older than this is stale: a file's age counts from its last change, and a git
    /// source's from its commit.
    max_age: Option<Seconds>,
    /// The commit that the source must be at. At any other commit it is stale.
    expect_revision: Option<String>,
    /// What the recipe claims that this source says, as a map from each claim's key to its value.
    /// Sources that disagree on a key are reported.
    #[serde(default)]
    claims: BTreeMap<String, String>,
}

/// A length of time, such as `90s`, `12h` or `7d`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
struct Seconds(u64);

impl TryFrom<String> for Seconds {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let span = text.trim().to_lowercase().parse::<jiff::Span>().ok();
        let duration =
            span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok());
        duration
            .and_then(|d| d.as_secs().try_into().ok())
            .map(Self)
            .ok_or("expected a time such as 90s, 12h or 7d")
    }
}

/// A recipe that cannot be used.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct RecipeError {
    line: usize,
    cause: String,
}

impl Recipe {
    /// Reads a recipe from its TOML.
    pub fn parse(text: &str) -> Result<Self, RecipeError> {
        // TOML keeps the line ends inside a string, and an editor's choice of them must change
        // nothing.
        let text = &text.replace("\r\n", "\n");
        let at = |offset: Option<usize>, cause: &str| RecipeError {
            line: ctx_core::text::line_at(text, offset.unwrap_or(0)),
            cause: cause.trim().into(),
        };
        let invalid =
            |error: toml::de::Error| at(error.span().map(|span| span.start), error.message());
        let table: toml::Table = toml::from_str(text).map_err(invalid)?;
        if let Some(found) =
            table.get("version").and_then(toml::Value::as_integer).filter(|&found| found > VERSION)
        {
            return Err(at(
                text.find("version"),
                &format!("it has version {found}, and this ctx reads {VERSION}; upgrade ctx"),
            ));
        }
        let mut recipe: Self = toml::from_str(text).map_err(invalid)?;
        for (index, spec) in recipe.source.iter().enumerate() {
            let start = || text.match_indices("[[source]]").nth(index).map(|(at, _)| at);
            let kinds = [
                spec.revision.is_some(),
                spec.diff.is_some(),
                spec.text.is_some(),
                spec.command.is_some(),
            ];
            let takes_files = spec.text.is_none() && spec.command.is_none();
            let is_one = match kinds.iter().filter(|&&given| given).count() {
                0 => !spec.files.is_empty(),
                count => count == 1 && (takes_files || spec.files.is_empty()),
            };
            if !is_one {
                let cause = format!(
                    "the source {:?} needs one of files, revision, diff, text and command",
                    spec.id
                );
                return Err(at(start(), &cause));
            }
            if spec.logic
                && (kinds.contains(&true)
                    || spec.max_age.is_some()
                    || spec.expect_revision.is_some())
            {
                let cause = format!(
                    "the logic source {:?} takes only files, with no max_age or expect_revision",
                    spec.id
                );
                return Err(at(start(), &cause));
            }
        }
        if recipe.source.is_empty() {
            return Err(at(None, "it has no [[source]]"));
        }
        recipe.source.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(Self { text: text.into(), ..recipe })
    }

    /// The TOML that the recipe was parsed from. It is empty if the recipe was not parsed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The brief that this recipe describes. The recipe's digest is taken of its masked text, so
    /// that the digest reveals no secret.
    pub fn brief(&self, workspace: &Workspace, masker: &Masker, now: i64) -> Brief {
        let canonical = ctx_core::canonical_json(self).unwrap_or_default();
        let digest = Digest::of_bytes(
            "recipe",
            masker.mask(&String::from_utf8_lossy(&canonical)).text.as_bytes(),
        );
        let is_private =
            self.source.iter().any(|spec| spec.classification > Classification::Internal);
        let provenance = Provenance {
            workspace: workspace.name.clone(),
            recipe_id: self.id.clone().unwrap_or_else(|| "unnamed".into()),
            recipe_digest: if is_private { masker.key().conceal(digest) } else { digest },
        };
        let Task { domain, purpose, .. } = Task::default();
        let domain = self.domain.clone().unwrap_or(domain);
        let purpose = self.purpose.clone().unwrap_or(purpose);
        Brief {
            task: Task {
                domain,
                purpose,
                obligations: self.obligations.clone(),
                question: self.question.clone().filter(|question| !question.trim().is_empty()),
            },
            budgets: self.budget.clone(),
            destination: self.destination.clone(),
            ..Brief::new(provenance, now)
        }
    }

    /// Whether the source with this id holds facts and rules.
    pub fn is_logic(&self, id: &str) -> bool {
        self.source.iter().any(|spec| spec.logic && spec.id == id)
    }

    /// Reads every source. `now` is the time given to literal text, a command's output and a diff
    /// of the working tree.
    pub fn sources(&self, workspace: &Workspace, now: i64) -> Result<Vec<Source>, SourceError> {
        let head = Git::at(&workspace.root).commit("HEAD").ok();
        self.source.iter().map(|spec| spec.read(workspace, head.as_deref(), now)).collect()
    }
}

impl Spec {
    fn read(
        &self,
        workspace: &Workspace,
        head: Option<&str>,
        now: i64,
    ) -> Result<Source, SourceError> {
        let fresh = |bytes: &[u8]| {
            let command = self.command.clone().unwrap_or_default();
            let read = workspace.fragment(&self.id, bytes);
            (head.map(String::from), vec![Fragment { observed_at: Some(now), command, ..read }])
        };
        let from_git = |found: revisions::RevisionFragments| match found {
            Err(SourceError::Git(error)) => Ok(Err(error.to_string())),
            found => found.map(|(commit, all)| Ok((Some(commit), all))),
        };
        let (origin, found) = if let Some(text) = &self.text {
            (Origin::Text, Ok(fresh(text.as_bytes())))
        } else if let Some(words) = &self.command {
            (Origin::Command, self.run(words, workspace).map(|bytes| fresh(&bytes)))
        } else if let Some(revision) = &self.revision {
            (
                Origin::Git,
                from_git(revisions::files(workspace, revision, &self.files, &self.exclude))?,
            )
        } else if let Some(range) = &self.diff {
            (
                Origin::Git,
                from_git(revisions::diff(workspace, range, now, &self.files, &self.exclude))?,
            )
        } else {
            (Origin::Files, self.files(workspace)?.map(|all| (head.map(String::from), all)))
        };
        let missing = found.as_ref().err().cloned();
        let (revision, mut fragments) = found.unwrap_or_default();
        if origin != Origin::Files {
            fragments = fragments
                .into_iter()
                .map(|fragment| workspace.counted(fragment))
                .collect::<Result<_, _>>()?;
        }
        Ok(Source {
            id: self.id.clone(),
            origin,
            priority: self.priority,
            label: Label { classification: self.classification, trust: self.trust },
            required: self.is_required(),
            is_indivisible: self.whole,
            revision,
            expected_revision: self
                .expect_revision
                .as_ref()
                .map(|name| Git::at(&workspace.root).commit(name).unwrap_or_else(|_| name.clone())),
            max_age: self.max_age.map(|age| age.0),
            claims: self.claims.clone(),
            missing: missing.or_else(|| fragments.is_empty().then(|| "it is empty".into())),
            fragments,
        })
    }

    fn is_required(&self) -> bool {
        self.logic || self.required.unwrap_or(true)
    }

    /// The source's files. The inner error says why the source is missing: a required pattern
    /// matches nothing, or a mandatory file has no text.
    fn files(&self, workspace: &Workspace) -> Result<Result<Vec<Fragment>, String>, SourceError> {
        let mut files = Vec::new();
        for pattern in &self.files {
            let found = workspace.find(pattern)?;
            if found.is_empty() && self.is_required() {
                return Ok(Err(format!("no file matches {pattern:?}")));
            }
            if let [file] = &found[..]
                && self.priority == Priority::Mandatory
                && *file == workspace.root.join(pattern)
                && let Err(reason) = workspace.read(pattern).text
            {
                return Ok(Err(format!("{pattern} has no text to include ({reason})")));
            }
            files.extend(found);
        }
        let names: Vec<String> = files.iter().map(|path| workspace.name_of(path)).collect();
        let excluded = Patterns::excluding(&workspace.root, &self.exclude, &names)?;
        files.retain(|path| !excluded.matches(&workspace.name_of(path)));
        workspace.read_all(files).map(Ok)
    }

    fn run(&self, words: &[String], workspace: &Workspace) -> Result<Vec<u8>, String> {
        if !workspace.allows_commands {
            return Err("it is a command, which runs only with --allow-commands".into());
        }
        let time = Duration::from_secs(self.timeout.map_or(60, |time| time.0));
        let mut output = ctx_process::run(words, &workspace.root, time, MAX_FILE_BYTES)
            .map_err(|error| format!("cannot run it: {error}"))?;
        match output.ending {
            Ending::Exited(0) => {}
            // The output of failing tests is what a model is most often asked about.
            Ending::Exited(_) => output.bytes.extend(format!("\n[{}]\n", output.ending).bytes()),
            ending => return Err(ending.to_string()),
        }
        Ok(output.bytes)
    }
}

//! Where a piece of work began.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Repository, RepositoryError};

/// Why a shallow clone has no baseline, and what to do.
pub const SHALLOW: &str =
    "this clone is shallow, so fetch its history (`fetch-depth: 0` in GitHub Actions)";

/// How a baseline was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BaselineOrigin {
    /// The user named the baseline.
    Given,
    /// The baseline is the merge-base with the base that the user named, which has moved on.
    MergeBase,
    /// The reflog says that the branch was created at the baseline.
    BranchCreation,
    /// The baseline is the merge-base with the repository's default branch.
    DefaultBranch,
    /// The head is the first commit, or there is none.
    EmptyTree,
    /// The baseline is this worktree's merge-base with the primary worktree.
    WorktreeMergeBase,
    /// There is no reliable way to tell.
    Unknown,
}

impl fmt::Display for BaselineOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Given => "as given",
            Self::MergeBase => "the merge-base with the given base",
            Self::BranchCreation => "where the branch was created, by the reflog",
            Self::DefaultBranch => "the merge-base with the default branch",
            Self::EmptyTree => "the empty tree, before the first commit",
            Self::WorktreeMergeBase => "the merge-base with the primary worktree",
            Self::Unknown => "neither the reflog, a worktree nor a default branch shows it",
        })
    }
}

/// What work is compared with.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Baseline {
    /// A commit, or the empty tree. Null if it is unknown.
    pub id: Option<String>,
    /// How the baseline was found.
    pub found: BaselineOrigin,
}

impl Baseline {
    /// The baseline's id, if that names a commit.
    pub fn commit(&self) -> Option<&str> {
        self.id.as_deref().filter(|_| self.found != BaselineOrigin::EmptyTree)
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.12} ({})", self.id.as_deref().unwrap_or("unknown"), self.found)
    }
}

/// Two revisions to compare.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Range {
    /// The earlier revision.
    pub base: Baseline,
    /// The later revision, which is always a commit.
    pub target: String,
}

impl Repository {
    /// The range of a review. It starts where the target left `base`, as `git diff base...target`
    /// does.
    pub fn range(
        &self,
        base: Option<&str>,
        target: Option<&str>,
    ) -> Result<Range, RepositoryError> {
        self.check_readable()?;
        let revision = target.unwrap_or("HEAD");
        let target = self.git.commit(revision)?;
        let (id, found) = if let Some(base) = base {
            self.merge_base(base, &target)?
        } else {
            let named = self.git.text(&["rev-parse", "--symbolic-full-name", revision]).ok();
            let named = named.and_then(|name| name.strip_prefix("refs/heads/").map(String::from));
            let branch = named.or_else(|| self.branch());
            let creation = self.creation(branch.clone(), &target);
            let fork_point = self.fork_point(branch.as_deref(), &target);
            match (creation, fork_point) {
                // After a rebase or a merge, the commits since the branch's creation include
                // others' work.
                (Ok(id), Some(fork)) if fork != target && self.is_before(&id, &fork) => {
                    (fork, BaselineOrigin::DefaultBranch)
                }
                (Ok(id), _) if id != target => (id, BaselineOrigin::BranchCreation),
                (_, Some(id)) if id != target => (id, BaselineOrigin::DefaultBranch),
                (Ok(id), _) => (id, BaselineOrigin::BranchCreation),
                (Err(_), _) if self.is_shallow() => return Err(RepositoryError::NoBase(SHALLOW)),
                (Err(why), _) => return Err(RepositoryError::NoBase(why)),
            }
        };
        Ok(Range { base: Baseline { id: Some(id), found }, target })
    }

    /// The range from `base` itself, whatever it shares with the target.
    pub fn exact_range(&self, base: &str, target: Option<&str>) -> Result<Range, RepositoryError> {
        self.check_readable()?;
        let base = Baseline { id: Some(self.named_base(base)?), found: BaselineOrigin::Given };
        Ok(Range { base, target: self.git.commit(target.unwrap_or("HEAD"))? })
    }

    /// The commit that `name` means. A CI job's clone often has a branch only as `origin/name`.
    pub(crate) fn named_base(&self, name: &str) -> Result<String, RepositoryError> {
        let remote = |error| self.git.commit(&format!("refs/remotes/origin/{name}")).or(Err(error));
        Ok(self.git.commit(name).or_else(remote)?)
    }

    fn merge_base(
        &self,
        base: &str,
        target: &str,
    ) -> Result<(String, BaselineOrigin), RepositoryError> {
        let given = self.named_base(base)?;
        match self.git.text(&["merge-base", &given, target]) {
            Ok(id) if id == given => Ok((id, BaselineOrigin::Given)),
            Ok(id) => Ok((id, BaselineOrigin::MergeBase)),
            Err(_) if self.is_shallow() => Err(RepositoryError::NoMergeBase(SHALLOW)),
            Err(_) => Err(RepositoryError::NoMergeBase("their histories are unrelated")),
        }
    }

    /// Whether `earlier` is an ancestor of another commit, `later`.
    fn is_before(&self, earlier: &str, later: &str) -> bool {
        earlier != later && self.git.text(&["merge-base", "--is-ancestor", earlier, later]).is_ok()
    }

    /// The baseline of the work that ends at `head`.
    pub fn baseline(&self, head: Option<&str>) -> Result<Baseline, RepositoryError> {
        let known = |id, found| Baseline { id: Some(id), found };
        if let Some(created) = head.and_then(|head| self.creation(self.branch(), head).ok()) {
            return Ok(known(created, BaselineOrigin::BranchCreation));
        }
        // The stored commit names its parents even where a shallow clone has cut them off.
        let stored = head.map(|head| self.git.text(&["cat-file", "commit", head])).transpose()?;
        let second_line = stored.as_deref().and_then(|stored| stored.lines().nth(1));
        if !second_line.is_some_and(|line| line.starts_with("parent ")) {
            let empty = self.git.text(&["hash-object", "-t", "tree", "--stdin"])?;
            return Ok(known(empty, BaselineOrigin::EmptyTree));
        }
        let is_linked = self.git.text(&["rev-parse", "--git-dir"])?
            != self.git.text(&["rev-parse", "--git-common-dir"])?;
        let shared = self.git.text(&["merge-base", "main-worktree/HEAD", "HEAD"]).ok();
        let forked =
            || Some(known(self.left_default_branch(head?)?, BaselineOrigin::DefaultBranch));
        let found = shared
            .filter(|_| is_linked)
            .map(|id| known(id, BaselineOrigin::WorktreeMergeBase))
            .or_else(forked);
        Ok(found.unwrap_or(Baseline { id: None, found: BaselineOrigin::Unknown }))
    }

    /// The last commit that `head` shares with the default branch, if it has gone on from there.
    pub fn left_default_branch(&self, head: &str) -> Option<String> {
        self.fork_point(self.branch().as_deref(), head).filter(|id| id != head)
    }

    /// Whether this clone lacks its older commits, as a CI job's often does.
    pub fn is_shallow(&self) -> bool {
        self.git
            .text(&["rev-parse", "--is-shallow-repository"])
            .is_ok_and(|answer| answer == "true")
    }

    /// Where `target`, which is on `branch`, left the default branch, here or on the remote.
    fn fork_point(&self, branch: Option<&str>, target: &str) -> Option<String> {
        let remote = self.git.text(&["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]).ok();
        let named = remote.as_deref().and_then(|name| name.strip_prefix("refs/remotes/origin/"));
        // A clone of a working copy takes whichever branch was checked out there for the default.
        let named = named.filter(|&name| Some(name) != branch);
        let names = named.into_iter().chain(["main", "master", "trunk"]);
        let tips = |name: &str| {
            let local = (Some(name) != branch).then(|| format!("refs/heads/{name}"));
            let refs = local.into_iter().chain([format!("refs/remotes/origin/{name}")]);
            refs.filter_map(|full_name| self.git.commit(&full_name).ok()).collect::<Vec<_>>()
        };
        let tips = names.map(tips).find(|found| !found.is_empty())?;
        let words = ["merge-base", target].into_iter().chain(tips.iter().map(String::as_str));
        self.git.text(&words.collect::<Vec<_>>()).ok()
    }

    /// The commit that `branch` was created from, or why it will not do as a base for `target`.
    fn creation(&self, branch: Option<String>, target: &str) -> Result<String, &'static str> {
        let name = branch.ok_or("the head is not on a branch")?;
        let branch = format!("refs/heads/{name}");
        let arguments = ["log", "-g", "--no-show-signature", "--format=%H %gs", &branch, "--"];
        let reflog = self.git.text(&arguments).unwrap_or_default();
        let oldest =
            reflog.lines().last().and_then(|line| line.split_once(" branch: Created from "));
        let (id, from) = oldest.ok_or("the reflog does not say where this branch was created")?;
        if from == "FETCH_HEAD" || from.ends_with(&format!("/{name}")) {
            return Err("this branch was fetched, so the reflog does not say where its work began");
        }
        match self.git.text(&["merge-base", "--is-ancestor", id, target]) {
            Ok(_) => Ok(id.into()),
            Err(_) => Err("the commit that this branch was created from is not an ancestor now"),
        }
    }
}

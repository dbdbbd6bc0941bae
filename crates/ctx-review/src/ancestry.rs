//! What the history says about the head commit.

use crate::{Repository, RepositoryError};

impl Repository {
    /// The last commit that the head shares with `revision`, or none if this clone has no such
    /// commit.
    pub fn shared_with_head(&self, revision: &str) -> Result<Option<String>, RepositoryError> {
        let commit = self.named_base(revision)?;
        Ok(self.git.text(&["merge-base", &commit, "HEAD"]).ok())
    }

    /// Whether the head commit is part of the default branch, and so is no proposed change.
    pub fn head_is_merged(&self) -> bool {
        let refs = |filter: &[&str]| {
            let arguments = ["for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"];
            self.git.text(&[&arguments, filter].concat()).unwrap_or_default()
        };
        let is_default = |name: &str| {
            let branch = name.strip_prefix("refs/heads/");
            let branch = branch.or(name.strip_prefix("refs/remotes/origin/"));
            branch.is_some_and(|branch| ["main", "master", "trunk"].contains(&branch))
        };
        let all = refs(&[]);
        let containing = refs(&["--contains", "HEAD"]);
        if all.lines().any(is_default) {
            return containing.lines().any(is_default);
        }
        match self.git.text(&["config", "remote.origin.fetch"]) {
            // In a clone of one branch, `origin/HEAD` can be that branch whatever the default is.
            Ok(fetched) => {
                fetched.contains('*')
                    && containing.lines().any(|name| name == "refs/remotes/origin/HEAD")
            }
            Err(_) => all.lines().count() == 1 && all == containing && !self.is_shallow(),
        }
    }

    /// The commits up to the head that changed the file `name`, newest first.
    pub fn commits_changing(&self, name: &str) -> Result<Vec<String>, RepositoryError> {
        let listed = self.git.text(&["rev-list", "--full-history", "HEAD", "--", name])?;
        Ok(listed.lines().map(String::from).collect())
    }
}

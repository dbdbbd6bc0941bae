//! A coverage tool's report, in any of the formats that ctx reads.

use std::fs;

use ctx_git::Git;
use ctx_review::Repository;
use ctx_review::coverage::{CoverageReport, Run, ToolReport};
use tempfile::TempDir;

thread_local! {
    /// Making it for each input would take most of the fuzzer's time.
    static PROJECT: (TempDir, Repository) = project();
}

/// The report in `bytes`, laid over a repository that has the files which the seeds name.
pub(crate) fn measured(bytes: &[u8]) -> Option<CoverageReport> {
    let run = Run {
        revision: "HEAD".into(),
        uncommitted: 0,
        untracked: 0,
        command: "test".into(),
        exit_code: 0,
        at: None,
    };
    let text = String::from_utf8_lossy(bytes).into_owned();
    PROJECT.with(|(_, repository)| {
        let folders = vec![repository.root().into()];
        let report = ToolReport { name: "report".into(), text, folders };
        CoverageReport::new(repository, run, [Ok(report)]).ok()
    })
}

fn project() -> (TempDir, Repository) {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("shop")).unwrap();
    fs::write(folder.path().join("go.mod"), "module example.com/app\n").unwrap();
    for name in ["cart.go", "cart.py", "cart.ts", "Cart.java"] {
        fs::write(folder.path().join("shop").join(name), "line\n".repeat(9)).unwrap();
    }
    let commit =
        "-c user.name=ctx -c user.email=ctx@localhost -c commit.gpgsign=false commit -qnm ctx";
    for command in ["init -q", "add -A", commit] {
        let arguments: Vec<&str> = command.split(' ').collect();
        Git::at(folder.path()).text(&arguments).unwrap();
    }
    let repository = Repository::containing(folder.path()).unwrap();
    (folder, repository)
}

#[test]
fn each_seed_of_a_format_measures_its_file() {
    for seed in ["lcov.info", "go.out", "cobertura.xml", "jacoco.xml"] {
        let bytes = fs::read(format!("seeds/coverage/{seed}")).unwrap();
        assert_eq!(measured(&bytes).expect(seed).files.len(), 1, "{seed}");
    }
}

//! What a file is for, as its path and its first lines show.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const CODE: &str = "c cc cjs clj cpp cs cts cxx dart elm erl ex exs fs go groovy h hpp hs java jl js jsx kt \
    kts lua m mjs ml mm mts nim php pl proto ps1 py pyi r rb rs scala sh sql svelte swift tf ts tsx vue zig";
const PROSE: &str = "adoc md mdx rst tex txt";
const PROJECT_FILES: &str = "agents.md build.gradle build.gradle.kts cargo.toml claude.md cmakelists.txt \
    composer.json gemfile go.mod makefile package.json pom.xml pyproject.toml";
const GENERATED_ENDINGS: &str = ".lock -lock.json -lock.yaml go.sum shrinkwrap.json .min.js .min.css .map \
    .snap .svg .pb.go _pb2.py .g.dart .log";
const GENERATED_FOLDERS: &str =
    "node_modules vendor third_party generated __generated__ __pycache__ .venv";
/// No build puts sources of these languages into `dist`.
const NEVER_BUNDLED: &str = "c cc cpp cs go h java kt rs scala swift";
/// What Cargo and Maven make under `target`.
const BUILD_FOLDERS: &str = "classes debug doc generated-sources generated-test-sources package release site \
    surefire-reports test-classes";
const GENERATED_MARKS: [&str; 5] =
    ["@generated", "DO NOT EDIT", "auto-generated", "Auto-generated", "automatically generated"];
const TEST_FOLDERS: &str = "test tests __tests__ spec e2e testdata fixtures bench benches benchmark \
    benchmarks example examples demo demos samples fuzz";
const BOILERPLATE_STARTS: &str = "licen unlicen copying changelog changes notice .";

/// What a file is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// The program itself.
    #[default]
    Code,
    /// A README.
    Overview,
    /// A build file, or instructions for agents.
    Project,
    /// Other prose.
    Docs,
    /// Tests, benchmarks and examples.
    Tests,
    /// Any other text.
    Data,
    /// Licences, changelogs and dot files.
    Boilerplate,
    /// What a tool or a third party wrote.
    Generated,
}

fn list_has(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// The extension of the file at `path`, in lower case.
pub(crate) fn extension(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase()
}

pub(crate) fn is_code(path: &str) -> bool {
    let extension = extension(path);
    list_has(CODE, &extension) || extension == "ipynb"
}

/// Whether the file at `path` only declares what is implemented elsewhere.
pub(crate) fn is_declarations(path: &str) -> bool {
    [".d.ts", ".d.mts", ".d.cts", ".pyi"].iter().any(|end| path.ends_with(end))
}

/// The module name of the file at `path`: its stem or, for a file such as `index.ts` or `mod.rs`,
/// its folder's name.
pub(crate) fn module_name(path: &str) -> &str {
    let by_folder = path.rsplit('/').skip(1).find(|&part| part != "src");
    by_folder.filter(|_| list_has("__init__ index lib main mod", stem(path))).unwrap_or(stem(path))
}

/// Whether `folders` hold a build's output. Among sources, `dist` and `target` are ordinary words.
fn is_built(folders: &str, name: &str) -> bool {
    let parts: Vec<&str> = folders.split('/').take_while(|&part| part != "src").collect();
    let is_bundle = parts.contains(&"dist") && !list_has(NEVER_BUNDLED, &extension(name));
    let below_target = parts.iter().skip_while(|&&part| part != "target").nth(1);
    is_bundle
        || below_target.is_some_and(|part| list_has(BUILD_FOLDERS, part))
        || (parts == ["target"] && !is_code(name))
}

pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The file's name, up to its first dot.
pub(crate) fn stem(path: &str) -> &str {
    path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default()
}

impl Role {
    /// The role of the file at `path`, which has this `text`.
    pub fn of(path: &str, text: &str) -> Self {
        let lower = path.to_lowercase();
        let (folders, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
        let is_under = |list| folders.split('/').any(|folder| list_has(list, folder));
        let start = &text[..text.floor_char_boundary(300)];
        let is_minified = text.len() > 10_000 && text.lines().nth(text.len() / 1_000).is_none();
        let is_code = is_code(name) || start.starts_with("#!");
        let is_test = name.starts_with("test_")
            || ["_test.", ".test.", ".spec.", "_spec."].iter().any(|mark| name.contains(mark));
        match () {
            () if GENERATED_ENDINGS.split(' ').any(|end| name.ends_with(end))
                || is_under(GENERATED_FOLDERS)
                || is_built(folders, name)
                || GENERATED_MARKS.iter().any(|mark| start.contains(mark))
                || is_minified =>
            {
                Self::Generated
            }
            () if is_test || is_under(TEST_FOLDERS) => Self::Tests,
            () if is_code && is_under("doc docs") => Self::Docs,
            () if is_code && !name.starts_with('.') => Self::Code,
            () if name.starts_with("readme") => Self::Overview,
            () if list_has(PROJECT_FILES, name) => Self::Project,
            () if BOILERPLATE_STARTS.split(' ').any(|prefix| name.starts_with(prefix)) => {
                Self::Boilerplate
            }
            () if list_has(PROSE, &extension(name)) => Self::Docs,
            () => Self::Data,
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_is_named_like_a_builds_output_may_hold_code() {
        for path in
            ["src/dist/mod.rs", "web/src/dist/a.ts", "cmd/dist/build.go", "target/riscv/cpu.c"]
        {
            assert_eq!(Role::of(path, ""), Role::Code, "{path}");
        }
        for path in ["dist/app.js", "packages/a/dist/src/index.js", "target/debug/build/out.rs"] {
            assert_eq!(Role::of(path, ""), Role::Generated, "{path}");
        }
    }
}

//! Builds each library's examples outside the workspace, as someone who copies them would: the
//! one on its front page, and those in its `examples` folder. Not a character of them is changed.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::Package;
use tempfile::TempDir;

use crate::shell::{cargo, cargo_outside, output, published, run};

/// These libraries are for any tool to embed, so they must not depend on `HEAVY`. The examples on
/// their front pages are run, and not only checked.
const LIGHT: [&str; 3] = ["ctx-core", "ctx-egress", "ctx-prune"];
const HEAVY: [&str; 3] = ["tokio", "clap", "tiktoken-vocab-openai"];
/// A library may depend on these parsers only through a feature, and only `ctx-review` has such a
/// feature on by default.
const PARSERS: [&str; 3] = ["lopdf", "oxc_parser", "tree-sitter"];

pub(crate) fn check(filter: Option<&str>) -> Result<()> {
    let mut libraries = published()?;
    libraries.retain(|library| library.name != "ctx-cli");
    libraries.retain(|library| library.name.contains(filter.unwrap_or_default()));
    ensure!(!libraries.is_empty(), "no library has such a name");
    libraries.iter().try_for_each(|library| check_library(library).context(library.name.clone()))
}

fn check_library(library: &Package) -> Result<()> {
    let source = fs::read_to_string(library.manifest_path.with_file_name("src/lib.rs"))?;
    let project = project_of(library, &front_page_example(&source)?)?;
    check_dependencies(library, &project)?;
    let is_light = LIGHT.contains(&library.name.as_str());
    let command = if is_light { "run --quiet" } else { "check --quiet" };
    run(&mut cargo_outside(command, project.path())?)?;

    for example in library.targets.iter().filter(|target| target.is_example()) {
        let project = project_of(library, &fs::read_to_string(&example.src_path)?)?;
        run(&mut cargo_outside("run --quiet", project.path())?).context(example.name.clone())?;
    }
    Ok(())
}

/// A new project whose `main.rs` is `program`. It depends on `library`, and on what `program`
/// names.
fn project_of(library: &Package, program: &str) -> Result<TempDir> {
    let is_named = |name: &str| program.contains(&format!("{}::", name.replace('-', "_")));
    ensure!(is_named(&library.name), "an example does not use the library");
    let mut sources = BTreeMap::new();
    for other in library.dependencies.iter().filter(|other| is_named(&other.name)) {
        let source = match &other.path {
            Some(path) => format!("path = {path:?}"),
            None => format!("version = '{}'", other.req),
        };
        sources.insert(other.name.as_str(), source);
    }
    let path = library.manifest_path.with_file_name("");
    sources.insert(&library.name, format!("path = {path:?}"));

    let mut manifest =
        String::from("[package]\nname = 'outside'\nedition = '2024'\n[dependencies]\n");
    for (name, source) in &sources {
        manifest.extend([name, ".", source, "\n"]);
    }
    let project = TempDir::new()?;
    fs::create_dir(project.path().join("src"))?;
    fs::write(project.path().join("src/main.rs"), program)?;
    fs::write(project.path().join("Cargo.toml"), manifest)?;
    fs::copy("Cargo.lock", project.path().join("Cargo.lock"))?;
    Ok(project)
}

fn check_dependencies(library: &Package, project: &TempDir) -> Result<()> {
    let mut unwanted = Vec::new();
    if library.name != "ctx-review" {
        unwanted.extend(PARSERS);
    }
    if LIGHT.contains(&library.name.as_str()) {
        unwanted.extend(HEAVY);
    }
    let tree = output(cargo("tree --quiet --prefix none --edges no-dev").current_dir(project))?;
    let mut names = tree.lines().filter_map(|line| line.split(' ').next());
    if let Some(name) = names.find(|name| unwanted.contains(name)) {
        bail!("it pulls in {name}");
    }
    Ok(())
}

/// The first example on the front page of `source`, as a reader sees it.
fn front_page_example(source: &str) -> Result<String> {
    let page = source.lines().filter_map(|line| line.strip_prefix("//!")).map(str::trim);
    let from_fence = page.skip_while(|line| !line.starts_with("```"));
    let lines: Vec<&str> = from_fence.skip(1).take_while(|&line| line != "```").collect();
    ensure!(!lines.is_empty(), "its front page has no example");
    ensure!(!lines.iter().any(|line| line.starts_with("# ")), "its example has hidden lines");
    Ok(lines.join("\n"))
}

//! A source file, as the architecture check reads it.

use std::fs;

use ctx_review::architecture::{self, CONFIG, Check};

const SETTINGS: &str = r#"{"architecture": {"diagram": "slices.drawio", "root": "src"}}"#;
const DIAGRAM: &str = r#"<mxfile><diagram><mxGraphModel><root>
    <object id="a" concept="a"><mxCell vertex="1"/></object>
    <object id="b" concept="b"><mxCell vertex="1"/></object>
</root></mxGraphModel></diagram></mxfile>"#;

/// A project of the slices `a` and `b`.
pub(crate) struct Project {
    /// The file in `a` that gets the fuzzer's bytes.
    fuzzed: &'static str,
    /// The path and text of each other file.
    others: &'static [(&'static str, &'static str)],
}

pub(crate) const GO: Project = Project {
    fuzzed: "src/a/a.go",
    others: &[("go.mod", "module example.com/app\n"), ("src/b/b.go", "package b\n")],
};

pub(crate) const VUE: Project =
    Project { fuzzed: "src/a/Cart.vue", others: &[("src/b/price.ts", "export const price = 1\n")] };

pub(crate) const RUST: Project = Project {
    fuzzed: "src/a/mod.rs",
    others: &[
        ("Cargo.toml", "[package]\nname = 'app'\nedition = '2024'\n"),
        ("src/lib.rs", "mod a;\nmod b;\npub use a::*;\npub use b::Price;\n"),
        ("src/a/inner.rs", "pub use super::*;\n"),
        ("src/b/mod.rs", "pub struct Price;\n"),
    ],
};

impl Project {
    /// Its check with `bytes` in the fuzzed file, unless that cannot be made.
    pub(crate) fn check(&self, bytes: &[u8]) -> Option<Check> {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, content: &[u8]| {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        };
        for (name, text) in
            [(CONFIG, SETTINGS), ("slices.drawio", DIAGRAM)].iter().chain(self.others)
        {
            write(name, text.as_bytes());
        }
        write(self.fuzzed, bytes);
        architecture::check(folder.path()).ok().flatten()
    }
}

#[test]
fn the_seed_of_each_language_imports_the_other_slice() {
    for (project, seed) in
        [(GO, "go/imports.txt"), (VUE, "vue/component.txt"), (RUST, "rust/module.txt")]
    {
        let check = project.check(&fs::read(format!("seeds/{seed}")).unwrap()).expect(seed);
        let has_import = check.edges.iter().any(|edge| edge.from == "a" && edge.to == "b");
        assert!(has_import, "{seed}: {:?}", check.problems);
    }
}

//! `ctx architecture` on Go, on the modules of a Rust crate, and on components.

use crate::architecture::{SRC, config, diagram, lines, project};
use crate::repo::Repo;

const PACKAGE: &str = "[package]\nname = 'my-shop'\nedition = '2021'\n";

/// The lines of `file` that are reported when it holds `text`.
#[track_caller]
fn blamed(repo: &Repo, file: &str, text: &str) -> Vec<usize> {
    repo.put(file, text);
    let ran = repo.ctx("architecture --json");
    let report: serde_json::Value = ran.out.parse().unwrap();
    let problems = report["problems"].as_array().unwrap();
    assert_eq!(ran.code, i32::from(!problems.is_empty()));
    let line = |problem: &serde_json::Value| {
        let is_import = problem["message"].as_str().unwrap().ends_with("needs the arrow ui->db");
        assert!(problem["file"] == file && is_import, "{problem}");
        problem["line"].as_u64().unwrap() as usize
    };
    problems.iter().map(line).collect()
}

#[test]
fn go_imports_are_resolved_by_the_modules_on_disk() {
    let crossing = "package ui\nimport \"shop.test/v2/src/db\"\n";
    let manifest = "\u{feff}// The shop.\r\nmodule \"shop.test/v2\" // ours\r\n\
        replace (\r\n\told.test/rows v1.0.0 => ./src/db\r\n)\r\n";
    let repo = project(
        SRC,
        &diagram("ui db", ""),
        &[
            ("go.mod", manifest),
            ("src/db/rows.go", "package db"),
            ("src/db/sub/go.mod", "module other.test/sub"),
            ("src/db/sub/sub.go", "package sub"),
            ("src/ui/list_test.go", crossing),
            ("src/ui/testdata/x.go", crossing),
            ("src/vendor/x/x.go", crossing),
            ("src/ui/gen.go", &format!("//go:build ignore\n\n{crossing}")),
        ],
    );
    let text = "package ui\r\nimport (\r\n\t\"fmt\"\r\n\trows \"shop.test/v2/src/db\"\r\n\
        \t_ `shop.test/v2/src/db/deep`\r\n\t. \"other.test/sub\"\r\n\t\"old.test/rows\"\r\n\
        \t\"shop.test/v22/src/db\"\r\n\t// \"shop.test/v2/src/db\"\r\n)\r\n\
        var name = \"shop.test/v2/src/db\"\r\n";
    assert_eq!(blamed(&repo, "src/ui/api_spec.go", text), [4, 5, 6, 7]);
    let text = "package ui\nimport (\n/*\nfunc a() {}\n*/\n\"old.test/rows\"\n)\nfunc b() {}\n";
    assert_eq!(blamed(&repo, "src/ui/api_spec.go", text), [6]);
    repo.put("src/ui/api_spec.go", "package ui\nimport (\n\t\"shop.test/v2/src/db\n");
    assert!(lines(&repo, 1)[0].contains("cannot be checked"));
    repo.put("go.mod", "go 1.22");
    assert!(lines(&repo, 1)[0].contains("no go.mod in the project names its module"));
}

#[test]
fn every_way_to_name_another_rust_module_is_seen() {
    let root =
        "mod db;\nmod ui;\n#[cfg(test)]\nmod checks;\npub use db::Row;\npub use db::pool::*;";
    let repo = project(
        SRC,
        &diagram("ui db", ""),
        &[
            ("Cargo.toml", &format!("{PACKAGE}[workspace]")),
            ("src/lib.rs", root),
            ("src/checks.rs", "use crate::db;"),
            ("src/db.rs", "pub mod pool;\npub struct Row;"),
            ("src/db/pool.rs", "pub struct Pool;"),
        ],
    );
    for crossing in [
        "use crate::db::Row;",
        "pub use super::db as rows;",
        "use crate::{ui::List, db::{self, pool::*}};",
        "use crate::Row;",
        "use crate::Pool;",
        "use super::*; fn f() -> Pool { db::open() }",
        "use crate as top; type T = top::db::Row;",
        "fn f(row: &'static crate::r#db::Row) {}",
        "fn f() { println!(\"{}\", crate::db::COUNT); }",
        "macro_rules! m { () => { $crate::db::Row } }",
        "mod inner { impl super::super::db::Row {} }",
        "#[cfg(any(test, unix))] use crate::db;",
        "#[cfg(not(test))] use crate::db;",
        "#[cfg(test)] use std::fmt; use crate::db;",
        "fn f() { let _ = <crate::db::Row>::new(); }",
    ] {
        assert_eq!(
            blamed(&repo, "src/ui/mod.rs", &format!("\u{feff}\r\n{crossing}")),
            [2],
            "{crossing}"
        );
    }
    let harmless = "// use crate::db;\n/* crate::db /* :: */ */ const S: &str = r#\"crate::db::Row\"#;\n\
        use other::db::Row;\nmod db { pub fn f() {} }\nfn f() { db::f(); self::db::f() }\n\
        #[cfg(test)]\n#[allow(unused)]\nmod tests { use crate::db; }\n\
        #[cfg(all(unix, test))] use crate::db::pool;\n#[tokio::test] fn t() { crate::db::f() }";
    assert_eq!(blamed(&repo, "src/ui/mod.rs", harmless), [0; 0]);
    // No `mod` declares it, as with a module that a macro brings in.
    assert_eq!(blamed(&repo, "src/ui/extra.rs", "use super::super::db;"), [1]);
    repo.put("src/ui/extra.rs", "");
    repo.put(".pi/pi-verify.json", config(r#""root": ".", "slices": ["src/*"]"#));
    repo.put("d.drawio", diagram("src/ui src/db src/bin", ""));
    repo.put("src/bin/tool.rs", "mod db {}\nuse crate::db;\nuse my_shop::db::Row;");
    assert_eq!(
        lines(&repo, 1),
        ["src/bin/tool.rs:3: \"my_shop::db::Row\" needs the arrow src/bin->src/db"]
    );
}

#[test]
fn rust_that_is_circular_deep_or_broken_ends_in_a_result() {
    let repo = project(
        SRC,
        &diagram("ui db", ""),
        &[
            ("Cargo.toml", "[package]\nname = 'old'\n[lib]\npath = 'src/top.rs'"),
            ("src/top.rs", "mod ui;\n#[path = \"db/rows.rs\"]\nmod store;\npub use ui::*;"),
            ("src/db/rows.rs", "#[path = \"rows.rs\"]\nmod again;"),
        ],
    );
    // Without an edition, a `use` starts from the crate's root.
    assert_eq!(blamed(&repo, "src/ui.rs", "use crate::*;\nuse store::Row;\ntype T = Absent;"), [2]);
    let deep = format!("const N: u8 = {}1{};", "(".repeat(50_000), ")".repeat(50_000));
    assert_eq!(blamed(&repo, "src/ui.rs", &deep), [0; 0]);
    for broken in [format!("use {}a;", "a::".repeat(300)), "use crate::{store,, ;".into()] {
        repo.put("src/ui.rs", &broken);
        assert_eq!(repo.ctx("architecture").code, 1, "{broken}");
    }
}

#[test]
fn the_scripts_of_components_are_read_and_their_markup_is_not() {
    let paths =
        r#"{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}, "include": ["src/**/*.ts"]}"#;
    let files =
        [("tsconfig.json", paths), ("src/db/rows.ts", ""), ("src/db/Grid.vue", "<template/>")];
    let repo = project(SRC, &diagram("ui db", ""), &files);
    let vue = "\u{feff}<template><p>import '../db/rows'</p></template>\r\n\
        <!-- <script>import '../db/rows'</script> -->\r\n\
        <script src=\"../db/rows.ts\" />\r\n\
        <SCRIPT setup generic=\"T extends A<B>\" lang='ts'>\r\n\
        import type { Row } from '@/db/rows';\r\nimport Grid from '../db/Grid.vue';\r\n\
        const row = <Row>Grid;\r\n</SCRIPT>\r\n\
        <script type=\"application/ld+json\">{\"a\": 1}</script>";
    let svelte = "<script context=module>import '../db/rows';</script>\n\
        <script>\nimport '../db/Grid';\n$: a = b;\n</script>\n\
        {@html \"<script>\"}\n{#await import('../db/rows')}{/await}";
    for (file, text, expected) in [
        ("src/ui/List.vue", vue, &[3, 5, 6][..]),
        ("src/ui/List.svelte", svelte, &[1, 3, 7]),
        ("src/ui/List.astro", "---\nimport '../db/rows';\n---\n<p/>", &[2]),
        ("src/ui/list.ts", "import '../db/Grid.vue';", &[1]),
    ] {
        assert_eq!(blamed(&repo, file, text), expected, "{file}");
        assert_eq!(blamed(&repo, file, ""), [0; 0]);
    }
    for unreadable in ["<script>import '../db/rows'", "<script lang=coffee>a</script>", "<script"] {
        repo.put("src/ui/List.vue", format!("{unreadable} "));
        assert!(lines(&repo, 1)[0].contains("cannot be checked"), "{unreadable}");
    }
}

#[test]
fn svelte_kits_own_names_need_no_generated_tsconfig() {
    let repo = project(
        SRC,
        &diagram("routes lib", ""),
        &[
            ("svelte.config.js", ""),
            ("package.json", r#"{"devDependencies": {"@sveltejs/kit": "2"}}"#),
            ("tsconfig.json", r#"{"extends": "./.svelte-kit/tsconfig.json"}"#),
            ("src/lib/Cart.svelte", ""),
            (
                "src/routes/+page.svelte",
                "<script>import '$app/state'; import '$lib/Cart.svelte'</script>",
            ),
        ],
    );
    let expected = "src/routes/+page.svelte:1: \"$lib/Cart.svelte\" needs the arrow routes->lib";
    assert_eq!(lines(&repo, 1), [expected]);
}

#[test]
fn a_first_diagram_fits_go_and_rust_and_a_review_checks_their_commits() {
    let go = [
        ("go.mod", "module shop"),
        ("internal/db/rows.go", "package db"),
        ("internal/ui/list.go", "package ui\nimport \"shop/internal/db\""),
    ];
    let rust = [
        ("Cargo.toml", PACKAGE),
        ("src/main.rs", "mod dist; mod ui;"),
        ("src/dist/mod.rs", ""),
        ("src/ui.rs", "use crate::dist;"),
    ];
    for files in [&go[..], &rust] {
        let repo = Repo::branched();
        repo.commit(files);
        repo.ctx("architecture --write").ok();
        repo.commit(&[]);
        let after = repo.ctx("review --json").json()["architecture"]["after"].take();
        assert!(after["edges"][0]["imports"] == 1 && after["problems"][0].is_null(), "{after}");
    }
}

#[test]
fn code_that_is_not_read_is_named_and_alone_is_no_pass() {
    let files =
        [("src/ui/List.java", ""), ("src/tools/gen.go", "package main"), ("src/top.ts", "")];
    let repo = project(SRC, &diagram("ui", ""), &files);
    repo.put("src/ui/list.ts", "");
    let said = repo.ctx("architecture").ok();
    assert!(said.ends_with("not read: 1 .go file, 1 .java file\n"), "{said}");
    for name in ["repo/src/ui/list.ts", "repo/src/tools/gen.go"] {
        std::fs::remove_file(repo.path(name)).unwrap();
    }
    repo.ctx("architecture --write").says(2, "no file was read");
    assert_eq!(repo.read("repo/d.drawio"), diagram("ui", ""));
    repo.put("d.drawio", diagram("", ""));
    repo.ctx("architecture").says(2, "no file was read");
    repo.commit(&[]);
    assert!(repo.ctx("review --base HEAD").ok().contains("Architecture: unavailable: no file"));
}

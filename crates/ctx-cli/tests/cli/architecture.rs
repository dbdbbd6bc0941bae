//! `ctx architecture`.

use std::io::Write;

use base64::Engine as _;

use crate::repo::Repo;

pub(crate) fn config(keys: &str) -> String {
    format!(r#"{{"architecture": {{"diagram": "d.drawio", {keys}}}}}"#)
}

/// A diagram with a line for each box and arrow, from line 2.
pub(crate) fn diagram(boxes: &str, arrows: &str) -> String {
    let boxes = boxes.split_whitespace().map(|name| {
        format!(r#"<object id="{name}" concept="{name}"><mxCell vertex="1"/></object>"#)
    });
    let arrows = arrows.split_whitespace().map(|assoc| {
        let (from, to) = assoc.split_once("->").unwrap();
        format!(
            r#"<object assoc="{assoc}"><mxCell edge="1" source="{from}" target="{to}"/></object>"#
        )
    });
    let cells = boxes.chain(arrows).collect::<Vec<_>>().join("\n");
    format!(
        "<mxfile><diagram><mxGraphModel><root>\n{cells}\n</root></mxGraphModel></diagram></mxfile>"
    )
}

pub(crate) fn project(keys: &str, diagram: &str, files: &[(&str, &str)]) -> Repo {
    let repo = Repo::empty();
    repo.put(".pi/pi-verify.json", config(keys));
    repo.put("d.drawio", diagram);
    files.iter().for_each(|(name, text)| repo.put(name, text));
    repo
}

/// The lines that it prints before its last. It must exit with `code`.
#[track_caller]
pub(crate) fn lines(repo: &Repo, code: i32) -> Vec<String> {
    let ran = repo.ctx("architecture");
    assert_eq!(ran.code, code, "{ran:#?}");
    let mut lines: Vec<String> = ran.out.lines().map(String::from).collect();
    lines.pop();
    lines
}

pub(crate) const SRC: &str = r#""root": "src""#;
const CHAIN: [(&str, &str); 3] =
    [("src/a/x.ts", "import '../c/x';"), ("src/b/x.ts", ""), ("src/c/x.ts", "")];

#[test]
fn every_kind_of_import_is_seen_and_nothing_else() {
    let imports = [
        "import { v } from '../b/x';",
        "import type { T } from '../b/x.js';",
        "export * from '../b';",
        "export { v as w } from '@/b/view';",
        "type U = import('../b/x').T;",
        "const later = import(`../b/old.mjs`);",
        "import old = require('../b/x');",
        "const older = require('@ours/b/anything');",
    ];
    let others = "// import '../b/x';\nconst text = \"import '../b/x'\";\nimport '../b/a.css';\n\
        import 'react';\nimport '../top';\nimport './absent';";
    let crossing = "import '../b/x';";
    let repo = project(
        SRC,
        &diagram("a b", ""),
        &[
            (
                "base.json",
                "{\"compilerOptions\": {\"paths\": {\"@/*\": [\"./src/*\"]}}, /* both */ }",
            ),
            ("tsconfig.json", "\u{feff}{\"extends\": [\"@absent/config\", \"./base.json\"]}"),
            ("src/a/x.ts", &format!("\u{feff}{}\r\n{others}", imports.join("\r\n"))),
            ("src/a/x.test.ts", crossing),
            ("src/a/x.d.ts", crossing),
            ("src/dist/x.js", crossing),
            ("src/node_modules/x.js", crossing),
            ("src/__tests__/x.ts", crossing),
            ("src/top.ts", "import './a/x';"),
            ("src/b/package.json", r#"{"name": "@ours/b"}"#),
            ("src/b/x.ts", ""),
            ("src/b/index.ts", ""),
            ("src/b/a.css", ""),
            ("src/b/view.tsx", "export const v = <p>import '../a/x'</p>;"),
            ("src/b/old.mts", ""),
        ],
    );
    let found = lines(&repo, 1);
    let places: Vec<_> = found.iter().map(|line| line.split_once(": ").unwrap().0).collect();
    assert_eq!(places, (1..=8).map(|line| format!("src/a/x.ts:{line}")).collect::<Vec<_>>());
    repo.put("d.drawio", diagram("a b", "a->b"));
    assert_eq!(lines(&repo, 0), [""; 0]);
}

#[test]
fn a_folder_named_dist_is_read_if_it_has_sources_that_no_build_makes() {
    let crossing = "import '../../b/x';";
    let files = [("src/a/x.ts", ""), ("src/b/x.ts", ""), ("src/a/dist/x.d.ts", crossing)];
    let repo = project(SRC, &diagram("a b", ""), &files);
    repo.put("src/a/dist/x.js", crossing);
    repo.put("src/a/dist/x.test.ts", "");
    assert_eq!(lines(&repo, 0), [""; 0]);
    repo.put("src/a/dist/normal/index.ts", "import '../../../b/x';");
    assert!(lines(&repo, 1).iter().any(|line| line.starts_with("src/a/dist/normal/index.ts:1")));
}

#[test]
fn slices_and_boxes_match_both_ways_by_the_first_pattern() {
    let keys = r#""root": "./src/", "slices": ["features/*", "*"]"#;
    let files =
        [("src/features/cart/x.ts", ""), ("src/features/x.ts", ""), ("src/ui/deep/x.ts", "")];
    let mut repo = project(keys, &diagram("features/cart features UI", "UI->gone"), &files);
    let expected = [
        "d.drawio:4: the box UI has no slice; ui differs in letter case",
        "d.drawio:5: the arrow UI->gone has no box for gone",
        "src/ui/deep/x.ts:1: the slice ui has no box in the diagram",
    ];
    assert_eq!(lines(&repo, 1), expected);
    repo.folder = "repo/src/ui";
    assert_eq!(lines(&repo, 1), expected.map(|line| format!("../../{line}")));
}

#[test]
fn strict_fails_an_unused_arrow_and_transitive_accepts_a_path() {
    let unused = "d.drawio:7: nothing uses the arrow c->a";
    let repo = project(SRC, &diagram("a b c", "a->b b->c"), &CHAIN);
    assert_eq!(lines(&repo, 1).pop().unwrap(), "src/a/x.ts:1: \"../c/x\" needs the arrow a->c");
    repo.put(".pi/pi-verify.json", config(r#""root": "src", "strict": true, "transitive": true"#));
    assert_eq!(lines(&repo, 0), [""; 0]);
    repo.put("d.drawio", diagram("a b c", "a->c\na->c c->a"));
    repo.put(".pi/pi-verify.json", config(r#""root": "src", "strict": true"#));
    assert_eq!(lines(&repo, 1), [unused]);
    repo.put(".pi/pi-verify.json", config(SRC));
    assert_eq!(lines(&repo, 0), [format!("{unused} (allowed)")]);
}

#[test]
fn a_diagram_is_read_however_draw_io_saved_it() {
    let cells = r#"<mxGraphModel><root><mxCell id="1" concept="a" vertex="1"/><mxCell value="note"/>
        <UserObject id="2" concept="b"><mxCell vertex="1"/></UserObject><object id="3" concept="c"/>
        <mxCell assoc="a-&gt;c" edge="1" source="1" target="3"/></root></mxGraphModel>"#;
    let mut packed = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::default());
    packed.write_all(cells.replace('<', "%3C").replace('"', "%22").as_bytes()).unwrap();
    let packed = base64::prelude::BASE64_STANDARD.encode(packed.finish().unwrap());
    let declared = format!("\u{feff}\r\n<?xml version=\"1.0\"?>\r\n{cells}");
    for saved in [cells, &declared, &format!("<mxfile><diagram>\n{packed}\n</diagram></mxfile>")] {
        assert_eq!(lines(&project(SRC, saved, &CHAIN), 0), [""; 0]);
    }
    let turned = cells.replace(r#"source="1" target="3""#, r#"source="3" target="1""#);
    assert_eq!(
        lines(&project(SRC, &turned, &CHAIN), 1),
        ["d.drawio:3: the arrow a->c is drawn from c to a"]
    );
    for (saved, why) in [
        ("\n<mxfile>\n<a></b>", "d.drawio:3: it is not draw.io's XML"),
        ("<svg/>", "no draw.io page"),
        ("<mxfile><diagram>AAAA!</diagram></mxfile>", "compressed page"),
    ] {
        project(SRC, saved, &CHAIN).ctx("architecture").says(2, why);
    }
}

#[test]
fn a_wrong_configuration_is_named_and_an_absent_one_is_no_pass() {
    for (keys, why) in [
        (r#""strict": true"#, "missing field `root`"),
        ("\"root\": \"src\",\n\"Strict\": true", "pi-verify.json:2: unknown field `Strict`"),
        (r#""root": "/src""#, "must be a relative path"),
        (r#""root": "a/../src""#, "must be a relative path"),
        (r#""root": "src", "slices": ["a*"]"#, "a name or `*`"),
        (r#""root": "absent""#, "cannot read the root absent"),
    ] {
        project(keys, &diagram("", ""), &CHAIN).ctx("architecture").says(2, why);
    }
    let repo = Repo::empty();
    // Above the repository, so it is not this project's.
    repo.write(".pi/pi-verify.json", config(SRC));
    repo.ctx("architecture").says(2, "not checked");
    for off in ["{}", r#"{"architecture": null}"#] {
        repo.put(".pi/pi-verify.json", off);
        let ran = repo.ctx("architecture --json");
        assert!(ran.code == 2 && ran.out.contains(r#""status": "unavailable""#), "{ran:#?}");
    }
}

#[test]
fn a_file_that_cannot_be_parsed_is_a_problem_and_no_crash() {
    let repo = project(SRC, &diagram("a", ""), &[("src/a/bad.ts", "\nconst = ;")]);
    assert!(lines(&repo, 1)[0].starts_with("src/a/bad.ts:2: its imports cannot be"));
    for (before, opening, middle, closing) in [
        ("", "(", "1", ")"),
        ("x=", "{a:", "1", "}"),
        ("", "!", "1", ""),
        ("", "a=>", "1", ""),
        ("", "a.", "a", ""),
        ("", "if(a);else ", ";", ""),
        ("", "new ", "a", ""),
        ("type x=", "A<B,", "1", ">"),
        ("type x=", "A<", "1", ">"),
    ] {
        let nested =
            |depth| format!("{before}{}{middle}{}", opening.repeat(depth), closing.repeat(depth));
        let deep = if closing.len() == 1 && closing != ">" { 999 } else { 24_000 };
        repo.put("src/a/bad.ts", nested(deep));
        assert_eq!(lines(&repo, 0), [""; 0], "{opening}");
        repo.put("src/a/bad.ts", nested(200_000));
        assert!(lines(&repo, 1)[0].contains("over the limit of"), "{opening}");
    }
}

#[test]
fn the_slices_of_a_cargo_workspace_are_its_crates() {
    let workspace = "[workspace]\nmembers = ['crates/*']\nexclude = ['crates/old']\n\
        [workspace.dependencies]\nbase = { path = 'crates/core', package = 'my-core' }\n\
        [patch.crates-io]\nserde = { path = 'crates/dist' }";
    let app = "[package]\nname = 'app'\n[dependencies]\nserde = '1'\nbase.workspace = true\n\
        [target.'cfg(unix)'.build-dependencies.gen]\npath = '../../tools/gen'";
    let core = "[package]\nname = 'my-core'\n[dev-dependencies]\napp = { path = '../app' }";
    let repo = project(
        r#""root": ".""#,
        &diagram("app my-core gen serde", ""),
        &[
            ("Cargo.toml", workspace),
            ("crates/app/Cargo.toml", app),
            ("crates/core/Cargo.toml", core),
            ("crates/dist/Cargo.toml", "[package]\nname = 'serde'"),
            ("crates/old/Cargo.toml", "[package]\nname = 'old'"),
            ("tools/gen/Cargo.toml", "[package]\nname = 'gen'"),
        ],
    );
    assert_eq!(
        lines(&repo, 1),
        [
            "crates/app/Cargo.toml:4: \"serde\" needs the arrow app->serde",
            "crates/app/Cargo.toml:5: \"base\" needs the arrow app->my-core",
            "crates/app/Cargo.toml:6: \"gen\" needs the arrow app->gen",
        ]
    );
}

#[test]
fn a_package_is_followed_to_its_slices_and_a_tracked_file_is_never_ignored() {
    let repo = project(
        r#""root": "src", "slices": ["ui/*", "*"]"#,
        &diagram("app ui/card", ""),
        &[
            (".gitignore", "app\n"),
            ("src/app/x.ts", "import '@ours/ui/card';"),
            ("src/ui/package.json", r#"{"name": "@ours/ui", "exports": {"./*": "./*/main.ts"}}"#),
            ("src/ui/card/main.ts", ""),
        ],
    );
    repo.git("add -f src/app");
    assert_eq!(lines(&repo, 1), ["src/app/x.ts:1: \"@ours/ui/card\" needs the arrow app->ui/card"]);
}

//! `ctx architecture --write`, Python, and imports that cannot be resolved.

use crate::architecture::{config, diagram};
use crate::repo::Repo;

const DRAWN: &str = "repo/docs/architecture.drawio";

#[test]
fn a_first_diagram_passes_and_a_later_one_keeps_the_authors_layout() {
    let repo = Repo::empty();
    repo.commit(&[
        ("src/shop/__init__.py", ""),
        (
            "src/shop/web/views.py",
            "import os, db\nfrom shop.db import rows\ndef f():\n    from .. import old\n",
        ),
        ("src/shop/db/rows.py", "TEXT = 'import shop.web'\n"),
        ("src/shop/old/__init__.py", ""),
    ]);
    assert_eq!(
        repo.ctx("architecture --write").ok(),
        "0 problems in 3 slices (3 files); not checked: 1 source file in no slice\n"
    );
    let first = repo.read(DRAWN);
    assert!(
        first.contains("web-&gt;db")
            && first.contains("web-&gt;old")
            && first.matches("assoc=").count() == 2
    );
    let own =
        regex::Regex::new(r#"(concept="db".*?) x="\d+""#).unwrap().replace(&first, r#"$1 x="900""#);
    repo.write(DRAWN, own.replace("</root>", "<mxCell id='note' value='Mine' parent='1'/></root>"));
    repo.commit(&[]);

    repo.git("rm -rq src/shop/old");
    repo.put("src/shop/mail/send.py", "import shop.db.rows as rows\n");
    assert!(
        repo.ctx("architecture")
            .out
            .contains("mail/send.py:1: \"shop.db.rows\" needs the arrow mail->db")
    );
    repo.ctx("architecture --write").ok();
    let second = repo.read(DRAWN);
    assert!(
        second.contains(r#"x="900""#)
            && second.contains("Mine")
            && second.contains("mail-&gt;db")
            && !second.contains("old")
    );
    let again = repo.ctx("architecture --write");
    assert!(!again.err.contains("wrote") && again.out.contains("not checked: 1 source file"));

    repo.commit(&[]);
    repo.ctx("review --base HEAD~1").ok();
    let boxes = regex::Regex::new(r#"<text x="([\d.]+)"[^>]*>db<"#).unwrap();
    assert!(
        boxes.captures(&repo.read("repo/.ctx/review.html")).unwrap()[1].parse::<f64>().unwrap()
            > 800.0
    );
}

#[test]
fn an_import_that_looks_like_the_projects_own_must_lead_somewhere() {
    let repo = Repo::empty();
    repo.put(".pi/pi-verify.json", config(r#""root": "src""#));
    repo.put("d.drawio", diagram("ui db", ""));
    repo.put("package.json", r##"{"imports": {"#db/*": "./dist/db/*.js", "#dep": "left-pad"}, "dependencies": {"@db/driver": "1", "left-pad": "1"}}"##);
    ["src/db/rows.ts", "dist/db/built.js", "src/db/kinds.d.ts"]
        .iter()
        .for_each(|name| repo.put(name, ""));
    let problems = |specifier: &str| {
        repo.put("src/ui/list.ts", format!("import '{specifier}';"));
        repo.ctx("architecture").code
    };
    for own in [
        "@/db/rows",
        "~/db/rows",
        "@db/rows",
        "src/db/rows",
        "#db/built",
        "#db/unbuilt",
        "../db/gone",
        "@app/db/rows",
        "db",
        "@/db/rows?worker",
    ] {
        assert_eq!(problems(own), 1, "{own}");
    }
    for other in [
        "react",
        "node:fs",
        "fs/promises",
        "@db/driver",
        "#dep",
        "@/db/a.css",
        "./generated",
        "../db/kinds",
    ] {
        assert_eq!(problems(other), 0, "{other}");
    }
    repo.put("tsconfig.json", r#"{"extends": "./.generated/tsconfig.json"}"#);
    assert_eq!((problems("data/rows"), problems("left-pad")), (1, 0));
}

#[test]
fn python_is_read_beside_scripts_and_in_namespace_packages() {
    for import in ["import acme.db", "from ....db.gone import it"] {
        let repo = Repo::empty();
        repo.put(".pi/pi-verify.json", config(r#""root": "src""#));
        repo.put("d.drawio", diagram("ui db", ""));
        ["src/ui/s.js", "src/db/s.js", "src/db/setup.py", "src/db/lib/acme/db/__init__.py"]
            .iter()
            .for_each(|name| repo.put(name, ""));
        repo.put("src/ui/acme/ui/__init__.py", import);
        assert!(repo.ctx("architecture").out.contains("needs the arrow ui->db"), "{import}");
    }
}

#[test]
fn writing_keeps_what_it_cannot_judge_and_stays_in_the_project() {
    let repo = Repo::empty();
    repo.commit(&[("src/a/m.ts", "import '../b/m';"), ("src/b/m.ts", ""), ("src/c/m.ts", "")]);
    repo.ctx("architecture --write").ok();
    repo.write(DRAWN, repo.read(DRAWN).replace("</root>", "<mxCell id='note' parent='c'/></root>"));
    repo.put("src/a/m.ts", "import {{ from");
    repo.git("rm -rq src/c");
    assert_eq!(repo.ctx("architecture --write").code, 1);
    let drawn = repo.read(DRAWN);
    assert!(
        drawn.contains("a-&gt;b")
            && drawn.contains(r#"id="c""#)
            && !drawn.contains(r#"concept="c""#)
    );
    #[cfg(unix)]
    {
        std::fs::remove_file(repo.path(DRAWN)).unwrap();
        std::os::unix::fs::symlink(repo.path("outside"), repo.path(DRAWN)).unwrap();
        repo.ctx("architecture --write").says(2, "leads it out of the project");
        assert!(!repo.path("outside").exists());
    }
}

#[test]
fn nothing_is_written_where_git_ignores_it() {
    let repo = Repo::empty();
    repo.commit(&[(".gitignore", ".pi/\n"), ("src/a/m.ts", ""), ("src/b/m.ts", "")]);
    repo.ctx("architecture --write").says(2, "git ignores .pi/pi-verify.json");
    assert_eq!(repo.git("status --short --ignored"), "");

    repo.put(".gitignore", "docs\n");
    repo.ctx("architecture --write").ok();
    assert!(repo.path("repo/architecture.drawio").exists() && !repo.path(DRAWN).exists());

    repo.put("src/c/m.ts", "");
    repo.put(".gitignore", "*.drawio\n");
    repo.ctx("architecture --write").says(2, "git ignores architecture.drawio");
    repo.git("add -f architecture.drawio");
    repo.ctx("architecture --write").says(0, "wrote");
}

//! The JUnit XML and the coverage that test tools write.

use crate::repo::Repo;

fn case(class: &str, body: &str) -> String {
    format!("<testcase classname='{class}' name='adds'>{body}</testcase>")
}

#[test]
fn junit_is_read_from_the_new_files_of_a_folder_or_a_glob() {
    let suite = |class, body| format!("<testsuite>{}</testsuite>", case(class, body));
    for pattern in ["a/out --junit b/out", "'*/out/TEST-*.xml'", "'**/out'", "'*/out/*'", "."] {
        let repo = Repo::branched();
        repo.commit(&[
            (".gitignore", "*.txt\n/b\n"),
            ("a/out/TEST-Gone.xml", &suite("Gone", "<failure/>")),
        ]);
        repo.write("made/a/out/TEST-Cart.xml", suite("Cart", ""));
        repo.write("made/b/out/TEST-Tax.xml", suite("Tax", ""));
        repo.write("made/b/out/Tax.txt", "Tests run: 1");
        repo.write("made/b/out/summary.xml", "<failsafe-summary/>");
        repo.start(&["test:It works"]);
        let take = format!("AC-001 --junit {pattern} -- cp -R ../made/. .");
        repo.show(&take);
        repo.ctx("evidence finish --test Cart.adds --test Tax#adds").ok();
        repo.write("made/b/out/TEST-Tax.xml", suite("Tax", "<error/>"));
        repo.show(&take);
        repo.ends("NOT VERIFIED", "EV-002 failed after");
        assert!(repo.ctx(&format!("evidence run {take}")).out.contains("1 failed test: Tax::adds"));
        let idle = repo.ctx(&format!("evidence run AC-001 --junit {pattern} -- true"));
        assert!(idle.code == 1 && idle.out.contains("did not write"), "{idle:?}");
    }
}

#[test]
fn a_rerun_that_passes_and_a_todo_fail_nothing_but_a_shared_title_does() {
    let attempts = |class, first, second| case(class, first) + &case(class, second);
    let todo = case("test", "<skipped type='todo'/><failure/>") + &case("test", "");
    let repo = Repo::branched();
    repo.start(&["test:It works"]);
    for (cases, code) in [
        (case("Cart", "<failure/><rerunFailure/>"), 1),
        (attempts("shop/cart", "", "<failure/>"), 1),
        (attempts("test", "<failure/>", ""), 1),
        (attempts("cart.test.ts", "<failure/>", ""), 1),
        (attempts("shop/cart", "<failure/>", "") + &case("shop/cart", ""), 1),
        (case("shop/cart", "") + &attempts("shop/cart", "<failure/>", ""), 1),
        ("<testcase name='adds' status='error'/>".into(), 1),
        (case("Cart", ""), 1),
        (todo, 0),
        (case("Cart", "<flakyFailure/>"), 0),
        (attempts("shop/cart", "<failure/>", ""), 0),
    ] {
        repo.write("made.xml", format!("<testsuite failures='1'>{cases}</testsuite>"));
        let ran = repo.ctx("evidence run AC-001 --junit j.xml -- cp ../made.xml j.xml");
        assert_eq!(ran.code, code, "{cases}");
    }
    assert!(repo.ctx("evidence status").out.contains("only on a rerun: shop/cart::adds"));
}

#[test]
fn coverage_is_read_in_each_format_and_merged() {
    let reports = [
        (
            "go.out",
            "mode: atomic\r\n\r\nx.io/shop/v2/cart/a.go:1.9,2.2 1 4\r\nx.io/shop/v2/cart/a.go:3.1,4.1 1 0\r\nx.io/other/cart/a.go:3.1,3.9 1 1\r\n",
        ),
        (
            "py.xml",
            "\u{feff}<coverage><sources><source>lib</source></sources><class filename='a.py'><line number='1' hits='1'/><line number='2' hits='0'/></class></coverage>",
        ),
        ("more.info", "SF:lib/a.py\nDA:1,0\nDA:2,1\n"),
        (
            "java.xml",
            "<!DOCTYPE report PUBLIC '-//JACOCO//DTD Report 1.1//EN' 'report.dtd'><report><package name='shop'><sourcefile name='A.java'><line nr='1' ci='0'/></sourcefile></package></report>",
        ),
        ("notes.txt", "Not coverage"),
    ];
    let repo = Repo::branched();
    repo.commit(&[
        (".gitignore", "*.txt\n"),
        ("api/go.mod", "module x.io/shop/v2 // ours\n"),
        ("a.py", "1\n"),
    ]);
    repo.git("branch base");
    repo.commit(&[
        ("api/cart/a.go", "1\n2\n3\n4\n"),
        ("lib/a.py", "1\n2\n"),
        ("src/main/java/shop/A.java", "1\n"),
    ]);
    reports.iter().for_each(|(name, text)| repo.write(&format!("made/{name}"), text));
    for places in ["out", "'out/*.xml' --lcov out/go.out --report out/more.info"] {
        repo.ctx(&format!("coverage --lcov {places} -- cp -R ../made/. out")).ok();
        let said = repo.ctx("review --base base").ok();
        assert!(said.contains("4 covered, 2 uncovered, 1 not executable and 0 in"), "{said}");
        assert!(said.contains(&format!("measured at {:.12} on 2", repo.git("rev-parse HEAD"))));
    }
    for (text, why) in [
        ("mode: set\nx.go:1.1,4000000000.1 1 1", "line 2 is not valid"),
        ("<coverage><class>", "not valid XML"),
        ("{}", "it is not LCOV"),
    ] {
        repo.write("bad", text);
        repo.ctx("coverage -- cp ../bad coverage.out").says(2, why);
    }
    repo.ctx("coverage --lcov 'a/[' -- true").says(2, "cannot use the pattern");
}

#[test]
fn the_coverage_of_all_checks_is_merged() {
    let check = |line| {
        format!(
            "[[check]]\nname = '{line}'\ncoverage = ['{line}.info']\ncommand = 'printf \"SF:c.txt\\nDA:{line},1\" > {line}.info'\n"
        )
    };
    let repo = Repo::branched();
    repo.commit(&[(".ctx-checks.toml", &(check(1) + &check(2))), ("c.txt", "1\n2\n")]);
    assert_eq!(repo.ctx("evidence check --json").json()["review"]["coverage"]["covered"], 2);
}

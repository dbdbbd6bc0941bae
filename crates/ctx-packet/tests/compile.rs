//! The compiler, its checker and its renderers.

use std::cell::RefCell;

use ctx_core::*;
use ctx_egress::{Allowed, Denial, EgressRequest, Key, Masker, Network, Policy, Private};
use ctx_packet::Format as Rendering;
use ctx_packet::{
    Bpe, Brief, CompileError, Compiled, Compiler, Counter, Gate, Manifest, Violation, check,
    fragments_of, render,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn source(id: &str, priority: Priority, files: &[(&str, &str)]) -> Source {
    let fragments = files.iter().map(|(name, text)| Fragment::of_text("w", name, text)).collect();
    Source { id: id.into(), priority, fragments, ..Source::default() }
}

fn words(word: &str, count: usize) -> String {
    format!("{word} ").repeat(count)
}

fn groups() -> Vec<Source> {
    vec![
        source("spec", Priority::Mandatory, &[("spec.md", &words("must", 50))]),
        source(
            "code",
            Priority::High,
            &[("a.rs", &words("alpha", 100)), ("b.rs", &words("beta", 400)), ("c.rs", "fn c() {}")],
        ),
        source(
            "copy",
            Priority::Medium,
            &[("old/a.rs", &words("alpha", 100)), ("d.rs", &words("delta", 60))],
        ),
        source(
            "logs",
            Priority::Low,
            &[("1.log", &words("one", 30)), ("2.log", &words("two", 30))],
        ),
    ]
}

/// One compilation, which notes what its gate and signer are asked.
struct Case {
    brief: Brief,
    snapshot: Snapshot,
    policy: Policy,
    can_sign: bool,
    asked: RefCell<Vec<String>>,
}

impl Gate for Case {
    fn authorize(&self, egress: &EgressRequest) -> Result<Allowed, Denial> {
        self.asked.borrow_mut().push("egress".into());
        self.asked.borrow_mut().extend(egress.content.iter().map(|(_, digest)| digest.to_string()));
        self.policy.authorize(egress)
    }
}

impl Signer for Case {
    fn public_key(&self) -> PublicKey {
        SigningKey::from_seed([1; 32]).public_key()
    }

    fn sign(&self, message: &[u8]) -> Result<[u8; 64], String> {
        self.asked.borrow_mut().push("sign".into());
        if self.can_sign {
            SigningKey::from_seed([1; 32]).sign(message)
        } else {
            Err("no token".into())
        }
    }
}

impl Case {
    fn new(sources: Vec<Source>) -> Self {
        let provenance = Provenance {
            workspace: "w".into(),
            recipe_id: "r".into(),
            recipe_digest: Digest::of_bytes("", b""),
        };
        let (brief, snapshot) =
            (Brief::new(provenance.clone(), 1_000), Snapshot::new(provenance, sources));
        Self {
            brief,
            snapshot,
            policy: Policy::default(),
            can_sign: true,
            asked: RefCell::default(),
        }
    }

    fn with(sources: Vec<Source>, change: impl FnOnce(&mut Self)) -> Self {
        let mut case = Self::new(sources);
        change(&mut case);
        case
    }

    fn counted_by(&self, counter: &dyn Counter) -> Result<Compiled, CompileError> {
        let masker = &Masker::new(Key::new([2; 32]), &Private::default()).unwrap();
        Compiler { masker, counter, gate: self, signer: self }.compile(&self.brief, &self.snapshot)
    }

    fn compile(&self) -> Result<Compiled, CompileError> {
        self.counted_by(&Bpe::O200k)
    }
}

fn reasons(manifest: &Manifest) -> Vec<String> {
    manifest.omissions.iter().map(|o| format!("{} {}", o.entry.path, o.omission.reason)).collect()
}

type Change = fn(&mut Case);

#[test]
fn every_order_and_thread_count_gives_one_manifest() {
    let id =
        |sources| Case::with(sources, |case| case.brief.budgets.total = 450).compile().unwrap().id;
    let expected = id(groups());
    for order in 0..24 {
        let mut left = groups();
        let mut sources: Vec<Source> = [(4, 6), (3, 2), (2, 1), (1, 1)]
            .iter()
            .map(|(n, step)| left.remove(order / step % n))
            .collect();
        assert_eq!(id(sources.clone()), expected);
        sources.iter_mut().for_each(|source| source.fragments.reverse());
        assert_eq!(id(sources), expected);
    }
    for threads in [1, 8] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert_eq!(pool.install(|| id(groups())), expected);
    }
}

#[test]
fn each_omission_has_its_reason() {
    let mut case = Case::new(groups());
    case.brief.budgets.total = 500;
    case.brief.budgets.priority.insert(Priority::Low, 60);
    let manifest = case.compile().unwrap().manifest;
    assert_eq!(reasons(&manifest), ["b.rs budget", "old/a.rs duplicate", "2.log priority-budget"]);
    assert_eq!(
        manifest.omissions[1].omission.reason.winner(),
        Some(manifest.included[1].reference)
    );
    assert_eq!(
        manifest.omissions.iter().map(|o| o.affects_confidence).collect::<Vec<_>>(),
        [true, false, false]
    );
    (case.brief.budgets.capacity, case.brief.budgets.reserve) = (Some(1_240), 1_000);
    assert!(reasons(&case.compile().unwrap().manifest).contains(&"old/a.rs model-capacity".into()));
}

#[test]
fn stale_sources_and_contradictions_survive_into_the_manifest() {
    let mut sources = groups();
    sources[2].claims.insert("database".into(), "mysql".into());
    sources[1].claims.insert("database".into(), "postgres".into());
    (sources[2].revision, sources[2].expected_revision) = (Some("v1".into()), Some("v2".into()));
    sources[3].max_age = Some(100);
    (sources[3].fragments[0].observed_at, sources[3].fragments[1].observed_at) =
        (Some(900), Some(899));
    let Compiled { manifest, packet, .. } = Case::new(sources.clone()).compile().unwrap();
    assert_eq!(reasons(&manifest), ["d.rs stale", "old/a.rs stale", "2.log stale"]);
    assert!(manifest.omissions.iter().all(|o| o.affects_freshness) && manifest.sources[1].stale);
    assert_eq!(manifest.contradictions["database"][1].value.as_deref(), Some("mysql"));
    assert!(packet.contains("code, copy disagree on database"));
    sources[2].required = true;
    assert!(matches!(Case::new(sources).compile(), Err(CompileError::Missing { .. })));
}

#[test]
fn a_changed_binding_fails_before_egress() {
    let changes: [(&str, Change); 6] = [
        ("workspace", |c| c.brief.provenance.workspace.push('x')),
        ("recipe id", |c| c.brief.provenance.recipe_id.push('x')),
        ("recipe digest", |c| c.brief.provenance.recipe_digest = c.snapshot.id),
        ("snapshot identity", |c| c.snapshot.sources[3].priority = Priority::High),
        ("content digest", |c| c.snapshot.sources[3].fragments[0].text = Ok("other".into())),
        ("workspace of a fragment", |c| c.snapshot.sources[3].fragments[0].workspace.push('x')),
    ];
    for (binding, change) in changes {
        let case = Case::with(groups(), change);
        assert_eq!(case.compile().unwrap_err(), CompileError::Binding(binding));
        assert!(case.asked.take().is_empty());
    }
}

#[test]
fn mandatory_content_fits_whole_or_the_compile_fails_by_an_exact_amount() {
    let at = |capacity| Case::with(groups(), |case| case.brief.budgets.capacity = Some(capacity));
    let Err(CompileError::DoesNotFit { needed, .. }) = at(0).compile() else { panic!("it fits") };
    for allowed in [0, 1, needed / 2, needed - 2, needed - 1] {
        let case = at(allowed);
        assert_eq!(
            case.compile().unwrap_err(),
            CompileError::DoesNotFit { limit: "model's capacity", needed, allowed }
        );
        assert!(case.asked.take().is_empty());
    }
    assert_eq!(at(needed).compile().unwrap().manifest.included.len(), 1);
}

#[test]
fn each_denial_prevents_signing() {
    let denied = |change: fn(&mut Case)| {
        let case = Case::with(groups(), change);
        let Err(CompileError::Denied(denial)) = case.compile() else { panic!("it is allowed") };
        assert!(!case.asked.take().contains(&"sign".into()));
        denial
    };
    assert!(matches!(
        denied(|c| c.policy.clearance = Classification::Public),
        Denial::Classification { .. }
    ));
    assert!(matches!(denied(|c| c.policy.purposes = vec!["other".into()]), Denial::Purpose(_)));
    assert!(matches!(denied(|c| c.brief.stated_by = Trust::UntrustedData), Denial::Authority(_)));
    assert!(matches!(denied(|c| c.policy.models = vec!["local/*".into()]), Denial::Model { .. }));
    assert!(matches!(denied(|c| c.policy.network = Network::Offline), Denial::Network(_)));
}

#[test]
fn a_failing_counter_or_signer_stops_the_compile() {
    struct Broken;
    impl Counter for Broken {
        fn name(&self) -> &'static str {
            "broken"
        }
        fn count(&self, _: &str) -> Result<u64, String> {
            Err("no tables".into())
        }
    }
    assert_eq!(
        Case::new(groups()).counted_by(&Broken).unwrap_err(),
        CompileError::Counter("no tables".into())
    );
    let error = Case::with(groups(), |case| case.can_sign = false).compile().unwrap_err();
    assert_eq!(error, CompileError::Signer("no token".into()));
}

#[test]
fn egress_sees_exactly_the_included_fragments_masked_and_the_manifest_no_secret() {
    let secret = ["k3Qz", "9vXw", "7bLp", "2mRd"].concat();
    let mut sources = groups();
    sources.push(source(
        "env",
        Priority::High,
        &[(".env", &format!("API_KEY={secret}")), ("bare", &secret)],
    ));
    let case = Case::with(sources, |case| case.brief.budgets.total = 450);
    let Compiled { packet, manifest, .. } = case.compile().unwrap();
    let sent = fragments_of(&packet)
        .into_iter()
        .map(|text| Digest::of_bytes("sent", text.as_bytes()).to_string());
    assert_eq!(
        case.asked.take(),
        [vec!["egress".into()], sent.collect(), vec!["sign".into()]].concat()
    );
    let listed = serde_json::json!(manifest).to_string();
    assert_eq!(packet.matches("CTX_SECRET_VALUE").count(), 2);
    assert!(
        !(packet + &listed).contains(&secret)
            && !listed.contains(&Fragment::digest_of(secret.as_bytes()).to_string())
    );
}

#[test]
fn a_copy_is_as_private_as_its_strictest_source() {
    let mut sources = groups();
    sources[2].label.classification = Classification::Secret;
    sources[2].fragments.truncate(1);
    assert!(matches!(
        Case::new(sources).compile(),
        Err(CompileError::Denied(Denial::Classification { .. }))
    ));
}

#[test]
fn the_checker_reports_each_violation() {
    let Compiled { manifest, packet, .. } =
        Case::with(groups(), |c| c.brief.budgets.total = 500).compile().unwrap();
    let after = |change: fn(&mut Manifest, &mut String)| {
        let (mut manifest, mut packet) = (manifest.clone(), packet.clone());
        change(&mut manifest, &mut packet);
        check(&manifest, &packet, &Bpe::O200k)
    };
    assert_eq!(after(|_, _| {}), []);
    assert_eq!(
        after(|_, p| *p = p.replace("must", "should")),
        [Violation::Packet, Violation::Fragment("spec.md".into())]
    );
    assert!(matches!(after(|_, p| *p += "```\n```\n")[1], Violation::Count { .. }));
    assert!(matches!(after(|m, _| m.tokens -= 1)[..], [Violation::Tokens { .. }]));
    assert_eq!(after(|m, _| m.budgets.total = 9), [Violation::Budget("budget".into())]);
    assert_eq!(
        after(|m, _| m.budgets.capacity = Some(9)),
        [Violation::Budget("model's capacity".into())]
    );
    assert_eq!(
        after(|m, _| _ = m.budgets.priority.insert(Priority::High, 9)),
        [Violation::Budget("high budget".into())]
    );
    assert_eq!(
        after(|m, _| m.omissions[0].entry.priority = Priority::Mandatory),
        [Violation::MandatoryCut("b.rs".into())]
    );
    assert_eq!(
        after(|m, _| m.included[1].reference = m.included[0].reference),
        [Violation::Accounting("a.rs".into()), Violation::WinnerMissing("old/a.rs".into())]
    );
    assert_eq!(after(|m, _| m.task.purpose.push('x')), [Violation::Digest("meaning")]);
    assert_eq!(
        after(|m, _| m.sources[0].revision = Some("x".into())),
        [Violation::Digest("snapshot")]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_text_or_name_escapes_its_frame_and_every_format_fits(
        files in prop::collection::btree_map(
            "[a-z\"<&`\n#. é]{1,8}",
            prop::collection::vec(prop::sample::select(&[
                "```", "````\n", "~~~", "\n", "\r\n", " ", "/", "]]>", "]", "</file>", "## \"x\" (authority)\n", "é", "\x1b", "word", "'s", "123",
            ][..]), 0..30),
            1..8,
        ),
        total in 120..500u64,
    ) {
        let texts: Vec<(&str, String)> = files.iter().map(|(name, parts)| (name.as_str(), parts.concat())).collect();
        let files: Vec<(&str, &str)> = texts.iter().map(|(name, text)| (*name, text.as_str())).collect();
        let case = Case::with(vec![source("s", Priority::Medium, &files)], |case| {
            case.brief.budgets.total = total;
            case.brief.task.question = Some("word?\n```\n</question>".into());
        });
        let Compiled { manifest, packet, .. } = case.compile().unwrap();
        let texts = fragments_of(&packet);
        let xml = render(&manifest, &texts, Rendering::Xml);
        let independent = |text: &str| tiktoken::get_encoding("o200k_base").unwrap().count(text) as u64;
        prop_assert!(independent(&packet) == manifest.tokens && manifest.tokens <= total && independent(&xml) <= total);

        let document = roxmltree::Document::parse(&xml).unwrap();
        let in_xml: Vec<_> = document.descendants().filter(|n| n.has_tag_name("file")).map(|n| &n.text().unwrap()[1..]).collect();
        prop_assert_eq!(&in_xml, &texts);
        let headings = pulldown_cmark::Parser::new(&packet).filter(|e| matches!(e, pulldown_cmark::Event::Start(pulldown_cmark::Tag::Heading { .. })));
        prop_assert_eq!(headings.count(), 2 + texts.len() + usize::from(!manifest.map.is_empty()));
    }
}

/// Stored manifests are checked against these digests, so the literals must never change.
#[test]
fn refs_and_the_snapshot_digest_are_pinned_for_awkward_names() {
    let files = [("it's \"e\u{301}\"\\\t.md", "a"), ("\u{200b}日本\u{1f600}\u{378}", "b")];
    let revised = source("new\u{a0}", Priority::High, &files);
    let revised = Source { revision: Some("v\u{7f}1".into()), ..revised };
    let sources = vec![revised, source("old", Priority::Low, &[("c", "c")])];
    let manifest = Case::new(sources).compile().unwrap().manifest;
    let refs: Vec<_> = manifest.entries().map(|(reference, ..)| reference.to_string()).collect();
    assert_eq!(refs, ["rxg4vzt", "r2njfsy", "r0secsy"]);
    assert_eq!(
        manifest.snapshot.to_string(),
        "b2155dd2a25170d7698bf8903904c517af5a3f725dc02f83f7878166f29bf022"
    );
}

/// Stored packets are checked by counting them again, so the counts must never change. These are
/// from another implementation, `tiktoken-rs`.
#[test]
fn counts_are_pinned_for_awkward_texts() {
    for (text, counts) in [
        ("日本語のテキスト、和中文。 한국어 текст", [13, 18]),
        ("👩\u{200d}👩\u{200d}👧 e\u{301}te\u{301} 🎉🎉", [16, 23]),
        ("a\r\n\r\n\t  b   \n\n\n  //c\r\n", [10, 10]),
        ("<|endoftext|> <|im_start|>", [13, 12]),
        ("I'LL say: it's 1234567 HTTPServer_v2();\n/ ==========", [17, 18]),
        ("\u{a0}\u{2003} x\u{85}\u{feff}", [6, 7]),
    ] {
        assert_eq!([Bpe::O200k, Bpe::Cl100k].map(|it| it.count(text).unwrap()), counts, "{text:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(3), ..ProptestConfig::default() })]

    #[test]
    fn counts_agree_with_another_implementation(
        text in "(\\PC{1,3}|[ \t\r\n\u{a0}]{1,4}|[a-c]{1,30}|[A-Z]{1,3}|'[sSlL]{1,2}|[0-9]{1,5}|[=/*-]{1,20}){0,12}"
    ) {
        for bpe in [Bpe::O200k, Bpe::Cl100k] {
            let other = tiktoken::get_encoding(bpe.name()).unwrap().count(&text);
            prop_assert_eq!(bpe.count(&text), Ok(other as u64));
        }
    }
}

//! The proof checker against an oracle that tries every value for every variable.

use std::collections::BTreeMap;

use ctx_proof::{Answer, Finding, Guard, Inference, Logic, syntax};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

const VALUES: usize = 3;
/// A relation and two terms. Terms below `VALUES` are numbers, and the rest are three variables.
type Atom = (usize, usize, usize);

#[derive(Clone, Debug)]
struct Rule {
    head: Atom,
    body: Vec<Atom>,
    test: (usize, &'static str, usize),
}

fn term(term: usize) -> String {
    if term < VALUES { term.to_string() } else { format!("?v{term}") }
}

fn text((relation, a, b): Atom) -> String {
    format!("r{relation}({}, {})", term(a), term(b))
}

fn atom(terms: usize) -> impl Strategy<Value = Atom> {
    (0..3usize, 0..terms, 0..terms)
}

fn rule() -> impl Strategy<Value = Rule> {
    let sign = prop::sample::select(vec!["<", "<=", ">", ">=", "=", "!="]);
    (atom(6), prop::collection::vec(atom(6), 1..3), (0..6usize, sign, 0..6usize)).prop_map(
        |(head, body, test)| {
            let bound =
                |t: usize| if body.iter().any(|a| a.1 == t || a.2 == t) { t } else { t % VALUES };
            Rule {
                head: (head.0, bound(head.1), bound(head.2)),
                test: (bound(test.0), test.1, bound(test.2)),
                body,
            }
        },
    )
}

/// Every use of `rule` whose comparison holds, as its conclusion and its premises.
fn instances(rule: &Rule) -> impl Iterator<Item = (Atom, Vec<Atom>)> {
    (0..27).filter_map(|n| {
        let value = |t: usize| if t < VALUES { t } else { [n % 3, n / 3 % 3, n / 9][t - VALUES] };
        let ground = |(relation, a, b): Atom| (relation, value(a), value(b));
        let (a, b) = (value(rule.test.0), value(rule.test.2));
        let holds = [
            ("<", a < b),
            ("<=", a <= b),
            (">", a > b),
            (">=", a >= b),
            ("=", a == b),
            ("!=", a != b),
        ];
        holds
            .contains(&(rule.test.1, true))
            .then(|| (ground(rule.head), rule.body.iter().copied().map(ground).collect()))
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_step_is_accepted_exactly_when_the_oracle_derives_it(
        facts in prop::collection::vec(atom(VALUES), 4..14),
        rules in prop::collection::vec(rule(), 1..5),
        guesses in prop::collection::vec((atom(VALUES), 0..99usize, 0..99usize, 0..99usize), 60),
    ) {
        let lines = facts.iter().map(|&fact| text(fact)).chain(rules.iter().map(|Rule { head, body, test }| {
            let body: Vec<_> = body.iter().copied().map(text).collect();
            format!("{} if {}, {} {} {}", text(*head), body.join(", "), term(test.0), test.1, term(test.2))
        }));
        let lines: Vec<_> = lines.zip(1..).map(|(line, n)| format!("s{n}: {line}")).collect();
        let logic = Logic::read(&lines.join("\n")).unwrap();
        let mut known: BTreeMap<Atom, String> = facts.iter().zip(1..).map(|(&f, n)| (f, format!("s{n}"))).collect();
        let step = |fact, rule: usize, from: &[Atom], known: &BTreeMap<Atom, String>| Inference {
            fact: text(fact),
            rule: format!("s{}", facts.len() + rule + 1),
            from: from.iter().map(|premise| known[premise].clone()).collect(),
        };
        let accepts = |steps: Vec<Inference>| {
            logic.check(&Finding { claim: steps.last().unwrap().fact.clone(), steps, quotes: vec![] }).faults.is_empty()
        };
        let all: Vec<_> = rules.iter().enumerate().flat_map(|(at, rule)| instances(rule).map(move |(f, from)| (at, f, from))).collect();
        let mut steps = Vec::new();
        while let Some((rule, fact, from)) = all.iter().find(|(_, f, from)| !known.contains_key(f) && from.iter().all(|p| known.contains_key(p))) {
            steps.push(step(*fact, *rule, from, &known));
            known.insert(*fact, format!("t{}", steps.len()));
            prop_assert!(accepts(steps.clone()));
        }
        let premises: Vec<Atom> = known.keys().copied().collect();
        for (fact, rule, a, b) in guesses {
            let rule = rule % rules.len();
            let from = [a, b].map(|n| premises[n % premises.len()])[..rules[rule].body.len()].to_vec();
            let guessed = [steps.clone(), vec![step(fact, rule, &from, &known)]].concat();
            prop_assert_eq!(accepts(guessed), all.contains(&(rule, fact, from)));
        }
    }

    #[test]
    fn any_line_is_read_or_refused_and_what_is_read_prints_as_itself(
        line in r#"(find |p\(|q\(|\?x|é|a\.|-7|1\.5|"b c"|"|\)|, | if | < | != |not |#|\{"findings"){1,12}"#
    ) {
        if let Ok(statement) = syntax::statement(&line) {
            prop_assert_eq!(syntax::statement(&statement.to_string()), Ok(statement));
        }
        prop_assert!(!matches!(Answer::find_in(&line), Ok(Some(_))));
    }
}

#[test]
fn a_step_cannot_rest_on_itself_and_depth_is_limited() {
    let logic = Logic::read("s1: p(1)\ns2: p(?x) if p(?x)").unwrap();
    let guards = |fact: &str, from: Vec<String>| {
        let steps = from.into_iter().map(|from| Inference {
            fact: fact.into(),
            rule: "s2".into(),
            from: vec![from],
        });
        let checked =
            logic.check(&Finding { claim: fact.into(), steps: steps.collect(), quotes: vec![] });
        checked.faults.iter().map(|fault| fault.guard).collect::<Vec<_>>()
    };
    let chain =
        |depth| ["s1".into()].into_iter().chain((1..depth).map(|n| format!("t{n}"))).collect();
    assert_eq!(guards("p(2)", vec!["t1".into()]), [Guard::Premise]);
    assert_eq!(
        [guards("p(1)", chain(256)), guards("p(1)", chain(257))],
        [vec![], vec![Guard::Limit]]
    );
}

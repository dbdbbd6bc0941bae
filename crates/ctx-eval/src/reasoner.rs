//! A script that answers in place of a model. It is given the rendered packet, and nothing else.

use std::collections::BTreeMap;

use ctx_core::ir::{Atom, Statement, Term};
use ctx_proof::{Answer, Finding, Inference, Logic};

type Values = BTreeMap<Term, Term>;

/// The statements of a packet.
pub(crate) fn statements(packet: &str) -> Vec<Statement> {
    let logic =
        ctx_packet::fragments_of(packet).into_iter().find_map(|text| Logic::read(text).ok());
    logic.unwrap_or_default().statements().to_vec()
}

/// A reply with a finding for each fact that a goal asks for.
pub(crate) fn reply(packet: &str) -> String {
    let statements = statements(packet);
    let numbered = || statements.iter().zip(1..).map(|(statement, n)| (statement, format!("s{n}")));
    let facts = numbered().filter_map(|(statement, name)| match statement {
        Statement::Fact(atom) => Some((atom.clone(), name)),
        _ => None,
    });
    let mut known: BTreeMap<Atom, String> = facts.collect();
    let mut steps: Vec<Inference> = Vec::new();
    while let Some((fact, rule, from)) = numbered().find_map(|(statement, name)| {
        apply(statement, &known).map(|(fact, from)| (fact, name, from))
    }) {
        steps.push(Inference { fact: fact.to_string(), rule, from });
        known.insert(fact, format!("t{}", steps.len()));
    }
    let is_asked = |fact: &Atom| {
        statements.iter().any(
            |s| matches!(s, Statement::Goal(goal) if unify(goal, fact, &Values::new()).is_some()),
        )
    };
    let finding = |(fact, name): (&Atom, &String)| {
        let count = name.strip_prefix('t').and_then(|number| number.parse().ok()).unwrap_or(0);
        Finding { claim: fact.to_string(), steps: steps[..count].to_vec(), quotes: Vec::new() }
    };
    let findings = known.iter().filter(|(fact, _)| is_asked(fact)).map(finding).collect();
    let block = serde_json::json!(Answer { findings, ..Answer::default() });
    format!("This is what follows.\n\n```json\n{block}\n```\n")
}

/// A new fact that `statement` gives, with the names of its premises.
fn apply(statement: &Statement, known: &BTreeMap<Atom, String>) -> Option<(Atom, Vec<String>)> {
    let Statement::Rule { head, body, comparisons } = statement else { return None };
    let mut ways = vec![(Values::new(), Vec::new())];
    for condition in body {
        let pairs = ways.iter().flat_map(|way| known.iter().map(move |fact| (way, fact)));
        let longer = pairs.filter_map(|((values, from), (fact, name))| {
            Some((
                unify(condition, fact, values)?,
                [&from[..], std::slice::from_ref(name)].concat(),
            ))
        });
        ways = longer.collect();
    }
    ways.into_iter().find_map(|(values, from)| {
        let value = |term: &Term| values.get(term).unwrap_or(term).clone();
        let fact =
            Atom { relation: head.relation.clone(), terms: head.terms.iter().map(value).collect() };
        let holds =
            comparisons.iter().all(|test| test.holds_of(&value(&test.left), &value(&test.right)));
        (holds && !known.contains_key(&fact)).then_some((fact, from))
    })
}

fn unify(pattern: &Atom, fact: &Atom, values: &Values) -> Option<Values> {
    let start = (pattern.relation == fact.relation).then(|| values.clone())?;
    pattern.terms.iter().zip(&fact.terms).try_fold(start, |mut values, (term, value)| {
        if matches!(term, Term::Variable(_)) {
            values.entry(term.clone()).or_insert_with(|| value.clone());
        }
        (values.get(term).unwrap_or(term) == value).then_some(values)
    })
}

//! The proof checker. It knows only the statements as the packet has them.

use std::collections::{BTreeMap, BTreeSet};

use ctx_core::ir::{Atom, Statement, Term};

use crate::{Fault, Finding, Guard, Inference, syntax};

/// The most steps in one proof.
pub const MAX_STEPS: usize = 1_000;
const MAX_DEPTH: usize = 256;

/// The statements that were sent.
#[derive(Clone, Debug, Default)]
pub struct Logic {
    statements: Vec<Statement>,
    facts: BTreeMap<Atom, usize>,
}

/// What came of checking one derivation.
#[derive(Debug, Default)]
pub struct Checked {
    /// The faults in the derivation. The claim is proved if there are none.
    pub faults: Vec<Fault>,
    /// The indexes, from 0, of the statements that the claim rests on.
    pub used: BTreeSet<usize>,
}

/// A step that has been checked.
#[derive(Default)]
struct Derived {
    fact: Option<Atom>,
    depth: usize,
    used: BTreeSet<usize>,
}

impl Logic {
    /// Reads the lines `s1: …`, `s2: …` of a packet. The error is the index, from 0, of the first
    /// line that is not such a statement.
    pub fn read(text: &str) -> Result<Self, usize> {
        let mut logic = Self::default();
        for (at, line) in text.lines().enumerate() {
            let text = line.strip_prefix(&format!("s{}: ", at + 1)).ok_or(at)?;
            let statement = syntax::statement(text).map_err(|_| at)?;
            if let Statement::Fact(atom) = &statement {
                logic.facts.entry(atom.clone()).or_insert(at);
            }
            logic.statements.push(statement);
        }
        Ok(logic)
    }

    /// The statements, in order.
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// Checks every step of `finding`, and that the last is its claim.
    pub fn check(&self, finding: &Finding) -> Checked {
        let failed = |fault| Checked { faults: vec![fault], ..Checked::default() };
        if finding.steps.len() > MAX_STEPS {
            return failed(Guard::Limit.fault("its proof has more than 1,000 steps"));
        }
        let claim = syntax::fact(&finding.claim);
        let mut derived = Vec::new();
        let mut faults = Vec::new();
        for (step, number) in finding.steps.iter().zip(1..) {
            let next = self.step(step, &derived).unwrap_or_else(|fault| {
                faults.push(fault.guard.fault(format!("step {number}: {fault}")));
                Derived { fact: syntax::fact(&step.fact), ..Derived::default() }
            });
            derived.push(next);
        }
        let Some(last) = derived.pop() else {
            return match claim.and_then(|claim| self.facts.get(&claim)) {
                Some(&at) => Checked { faults, used: [at].into() },
                None => failed(Guard::Support.fault("it has no proof")),
            };
        };
        if claim.is_none() || last.fact != claim {
            faults.push(Guard::Step.fault("the last step is not the claim"));
        }
        if last.depth > MAX_DEPTH {
            faults.push(Guard::Limit.fault("its proof is more than 256 steps deep"));
        }
        Checked { faults, used: last.used }
    }

    fn step(&self, step: &Inference, earlier: &[Derived]) -> Result<Derived, Fault> {
        let rule = index(&step.rule, 's').and_then(|at| Some((at, self.statements.get(at)?)));
        if let Some((at, Statement::Fact(fact))) = rule
            && syntax::fact(&step.fact).as_ref() == Some(fact)
        {
            return Ok(Derived { fact: Some(fact.clone()), depth: 1, used: [at].into() });
        }
        let Some((at, Statement::Rule { head, body, comparisons })) = rule else {
            return Err(
                Guard::Premise.fault(format!("{:?} is not a rule that was sent", step.rule))
            );
        };
        if step.from.len() != body.len() {
            let (needs, has) = (body.len(), step.from.len());
            return Err(
                Guard::Premise.fault(format!("{} needs {needs} premises, not {has}", step.rule))
            );
        }
        let mut next = Derived { fact: syntax::fact(&step.fact), depth: 1, used: [at].into() };
        let mut values = BTreeMap::new();
        for (name, condition) in step.from.iter().zip(body) {
            let premise = self.premise(name, earlier, &mut next).ok_or_else(|| {
                Guard::Premise
                    .fault(format!("{name} is neither a fact that was sent nor an earlier step"))
            })?;
            if !bind(condition, premise, &mut values) {
                return Err(Guard::Step.fault(format!("{premise} does not match {condition}")));
            }
        }
        for test in comparisons {
            let [left, right] =
                [&test.left, &test.right].map(|term| *values.get(term).unwrap_or(&term));
            if !test.holds_of(left, right) {
                return Err(Guard::Step.fault(format!("{left} {} {right} is false", test.sign)));
            }
        }
        if !next.fact.as_ref().is_some_and(|fact| bind(head, fact, &mut values.clone())) {
            return Err(
                Guard::Step.fault(format!("{} does not follow by {}", step.fact, step.rule))
            );
        }
        Ok(next)
    }

    /// The fact called `name`, which is a statement or an earlier step. The statements that it
    /// rests on are added to `next`.
    fn premise<'a>(
        &'a self,
        name: &str,
        earlier: &'a [Derived],
        next: &mut Derived,
    ) -> Option<&'a Atom> {
        if let Some(step) = index(name, 't').and_then(|at| earlier.get(at)) {
            next.depth = next.depth.max(step.depth + 1);
            next.used.extend(&step.used);
            return step.fact.as_ref();
        }
        let at = index(name, 's')?;
        let Statement::Fact(fact) = self.statements.get(at)? else { return None };
        next.used.insert(at);
        Some(fact)
    }
}

fn index(name: &str, letter: char) -> Option<usize> {
    name.trim().to_lowercase().strip_prefix(letter)?.parse::<usize>().ok()?.checked_sub(1)
}

/// Whether `fact` is `pattern` with values for its variables that agree with `values`.
fn bind<'a>(pattern: &'a Atom, fact: &'a Atom, values: &mut BTreeMap<&'a Term, &'a Term>) -> bool {
    (&pattern.relation, pattern.terms.len()) == (&fact.relation, fact.terms.len())
        && pattern.terms.iter().zip(&fact.terms).all(|(term, value)| match term {
            Term::Variable(_) => *values.entry(term).or_insert(value) == value,
            _ => term == value,
        })
}

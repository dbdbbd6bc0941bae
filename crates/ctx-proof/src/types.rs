//! Gives each argument position of a relation one type: name or number. A name where a number
//! belongs would match nothing, or differ from every number, and either would silently give a wrong
//! answer.

use std::collections::BTreeMap;

use ctx_core::ir::{Statement, Term};

const NAME: usize = 0;
const NUMBER: usize = 1;

pub(crate) struct Types {
    /// For each relation, keyed by its name in lower case: its spelling, and the node of each
    /// argument position.
    relations: BTreeMap<String, (String, Vec<usize>)>,
    /// A union-find forest with a node for each argument position and variable. Each node points to
    /// an earlier node of the same type, or to itself.
    same_as: Vec<usize>,
}

impl Types {
    pub(crate) fn new() -> Self {
        Self { relations: BTreeMap::new(), same_as: vec![NAME, NUMBER] }
    }

    /// Returns `statement` if its types agree with those of the earlier statements, and otherwise
    /// describes the conflict.
    pub(crate) fn admit(&mut self, statement: Statement) -> Result<Statement, String> {
        let mut variables = BTreeMap::new();
        let mut node = |types: &mut Self, term: &Term| match term {
            Term::Name(_) => NAME,
            Term::Number(_) => NUMBER,
            Term::Variable(name) => *variables.entry(name.clone()).or_insert_with(|| types.fresh()),
        };
        for atom in statement.atoms() {
            for (place, term) in
                self.places(&atom.relation, atom.terms.len())?.into_iter().zip(&atom.terms)
            {
                let own = node(self, term);
                if !self.unite(place, own) {
                    return Err(format!(
                        "{} has both a name and a number where {term} is",
                        atom.relation
                    ));
                }
            }
        }
        if let Statement::Rule { comparisons, .. } = &statement {
            for test in comparisons {
                let (left, right) = (node(self, &test.left), node(self, &test.right));
                if !self.unite(left, right)
                    || (test.sign.contains(['<', '>']) && !self.unite(left, NUMBER))
                {
                    return Err(format!(
                        "{} {} {} has a name where it needs a number",
                        test.left, test.sign, test.right
                    ));
                }
            }
        }
        Ok(statement)
    }

    fn places(&mut self, relation: &str, count: usize) -> Result<Vec<usize>, String> {
        match self.relations.get(&relation.to_lowercase()) {
            Some((spelling, _)) if spelling != relation => {
                Err(format!("{relation} is spelled {spelling} above"))
            }
            Some((_, places)) if places.len() != count => {
                Err(format!("{relation} has {count} terms here, and {} above", places.len()))
            }
            Some((_, places)) => Ok(places.clone()),
            None => {
                let places: Vec<usize> = (0..count).map(|_| self.fresh()).collect();
                self.relations.insert(relation.to_lowercase(), (relation.into(), places.clone()));
                Ok(places)
            }
        }
    }

    fn fresh(&mut self) -> usize {
        self.same_as.push(self.same_as.len());
        self.same_as.len() - 1
    }

    /// Gives the nodes `a` and `b` the same type. Returns false if one is a name and the other a
    /// number.
    fn unite(&mut self, a: usize, b: usize) -> bool {
        let [a, b] = [a, b].map(|mut node| {
            while self.same_as[node] != node {
                self.same_as[node] = self.same_as[self.same_as[node]];
                node = self.same_as[node];
            }
            node
        });
        let agrees = (a.min(b), a.max(b)) != (NAME, NUMBER);
        if agrees {
            self.same_as[a.max(b)] = a.min(b);
        }
        agrees
    }
}

//! Files of facts and rules, read into the IR. Each line is mapped, or kept back with a reason.

use std::collections::{BTreeMap, BTreeSet};

use ctx_core::Fragment;
use ctx_core::ir::{Span, Statement, Term};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::syntax;

/// A span that no statement stands for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Unmapped {
    /// Which.
    pub span: Span,
    /// Why the IR cannot express it, or null for a comment or a blank line.
    pub cause: Option<String>,
}

#[derive(Default)]
pub(crate) struct Theory {
    pub(crate) statements: Vec<(Statement, Span)>,
    /// Each with the relation that it would define, if that much is clear.
    pub(crate) unmapped: Vec<(Unmapped, Option<String>)>,
}

impl Theory {
    pub(crate) fn read(files: &[&Fragment]) -> Self {
        let (mut theory, mut types) = (Self::default(), Types::default());
        for file in files {
            for (text, line) in file.text.as_deref().unwrap_or_default().lines().zip(1..) {
                let span = Span { path: file.name.clone(), digest: file.digest, line };
                let read = (!syntax::is_remark(text)).then(|| syntax::statement(text));
                let defines = match &read {
                    Some(Err(_)) => syntax::defined_by(text).map(str::to_lowercase),
                    _ => None,
                };
                match read.map(|read| read.and_then(|statement| types.admit(statement))) {
                    Some(Ok(statement)) => theory.statements.push((statement, span)),
                    other => {
                        let cause = other.and_then(Result::err);
                        theory.unmapped.push((Unmapped { span, cause }, defines));
                    }
                }
            }
        }
        theory
    }

    /// The first span that cannot be expressed and that the task may depend on.
    pub(crate) fn obstacle(&self) -> Option<&Unmapped> {
        let (mut open, mut rules) = (Vec::new(), BTreeMap::<String, Vec<String>>::new());
        for (statement, _) in &self.statements {
            let mut relations = statement.atoms().map(|atom| atom.relation.to_lowercase());
            match statement {
                Statement::Goal(_) => open.extend(relations),
                _ => rules.entry(relations.next()?).or_default().extend(relations),
            }
        }
        let mut needed = BTreeSet::new();
        while let Some(relation) = open.pop() {
            open.extend(rules.remove(&relation).unwrap_or_default());
            needed.insert(relation);
        }
        let matters = |defines: &Option<String>| {
            needed.is_empty() || defines.as_ref().is_none_or(|relation| needed.contains(relation))
        };
        let mut unmapped = self.unmapped.iter().filter(|(unmapped, _)| unmapped.cause.is_some());
        unmapped.find(|(_, defines)| matters(defines)).map(|(unmapped, _)| unmapped)
    }
}

/// For each relation in lower case: its spelling, and whether each place holds numbers.
#[derive(Default)]
struct Types(BTreeMap<String, (String, Vec<Option<bool>>)>);

impl Types {
    /// A statement that uses a relation in another way would silently match nothing.
    fn admit(&mut self, statement: Statement) -> Result<Statement, String> {
        for atom in statement.atoms() {
            let (relation, count) = (&atom.relation, atom.terms.len());
            let new = || (relation.clone(), vec![None; count]);
            let (spelling, places) = self.0.entry(relation.to_lowercase()).or_insert_with(new);
            if spelling != relation {
                return Err(format!("{relation} is spelled {spelling} above"));
            }
            if places.len() != count {
                return Err(format!(
                    "{relation} has {count} terms here, and {} above",
                    places.len()
                ));
            }
            for (place, term) in places.iter_mut().zip(&atom.terms) {
                let is_number = matches!(term, Term::Number(_));
                if !matches!(term, Term::Variable(_))
                    && *place.get_or_insert(is_number) != is_number
                {
                    return Err(format!("{relation} has both a name and a number where {term} is"));
                }
            }
        }
        Ok(statement)
    }
}

//! Reads files of facts and rules into the IR. Each line becomes a statement, or is recorded as
//! unmapped with a reason.

use std::collections::{BTreeMap, BTreeSet};

use ctx_core::Fragment;
use ctx_core::ir::{Span, Statement, Term};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::syntax;
use crate::types::Types;

/// A line of the logic that did not become a statement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Unmapped {
    /// Where the line is.
    pub span: Span,
    /// Why the IR cannot express it, or null for a comment or a blank line.
    pub cause: Option<String>,
}

#[derive(Default)]
pub(crate) struct Theory {
    pub(crate) statements: Vec<(Statement, Span)>,
    /// The lines that are not statements. A line that starts like a statement but does not parse
    /// comes with its words, which show the relations that it may affect. A line without words may
    /// affect any relation.
    pub(crate) unmapped: Vec<(Unmapped, Option<Vec<String>>)>,
}

impl Theory {
    pub(crate) fn read(files: &[&Fragment]) -> Self {
        let mut theory = Self::default();
        let mut types = Types::new();
        for file in files {
            for (text, line) in file.text.as_deref().unwrap_or_default().lines().zip(1..) {
                let span = Span { path: file.name.clone(), digest: file.digest, line };
                let read = (!syntax::is_remark(text)).then(|| syntax::statement(text));
                let words = match &read {
                    Some(Err(_)) => syntax::words_of(text),
                    _ => None,
                };
                match read.map(|read| read.and_then(|statement| types.admit(statement))) {
                    Some(Ok(statement)) => theory.statements.push((statement, span)),
                    other => {
                        let cause = other.and_then(Result::err);
                        theory.unmapped.push((Unmapped { span, cause }, words));
                    }
                }
            }
        }
        theory
    }

    /// The relations that the goals depend on, in lower case.
    pub(crate) fn needed(&self) -> BTreeSet<String> {
        let mut open = Vec::new();
        let mut rules = BTreeMap::<String, Vec<String>>::new();
        for (statement, _) in &self.statements {
            let mut relations = statement.atoms().map(|atom| atom.relation.to_lowercase());
            match statement {
                Statement::Goal(_) => open.extend(relations),
                _ => {
                    rules.entry(relations.next().unwrap_or_default()).or_default().extend(relations)
                }
            }
        }
        let mut needed = BTreeSet::new();
        while let Some(relation) = open.pop() {
            open.extend(rules.remove(&relation).unwrap_or_default());
            needed.insert(relation);
        }
        needed
    }

    /// The first span that cannot be expressed and that the task may depend on.
    pub(crate) fn blocking_line(&self) -> Option<&Unmapped> {
        let needed = self.needed();
        let matters = |words: &Vec<String>| {
            needed.is_empty() || words.iter().any(|word| needed.contains(word))
        };
        let mut unmapped = self.unmapped.iter().filter(|(unmapped, _)| unmapped.cause.is_some());
        unmapped.find(|(_, words)| words.as_ref().is_none_or(matters)).map(|(unmapped, _)| unmapped)
    }

    /// Warnings about the lines that are not sent, and about likely mistakes that would leave an
    /// audit with no findings.
    pub(crate) fn notes(&self) -> Vec<String> {
        let left_out = |(Unmapped { span, cause }, _): &(Unmapped, _)| {
            Some(format!("{span} is left out, and the goal does not need it: {}", cause.as_ref()?))
        };
        let mut notes: Vec<String> = self.unmapped.iter().filter_map(left_out).collect();
        let mut defined = BTreeSet::new();
        let mut names = BTreeSet::new();
        for (statement, _) in &self.statements {
            match statement {
                Statement::Fact(atom) => {
                    defined.insert(&atom.relation);
                    names.extend(&atom.terms);
                }
                Statement::Rule { head, .. } => defined.extend([&head.relation]),
                Statement::Goal(_) => {}
            }
        }
        for (atom, span) in
            self.statements.iter().flat_map(|(s, span)| s.atoms().map(move |atom| (atom, span)))
        {
            if defined.insert(&atom.relation) {
                notes.push(format!("{span}: no fact or rule gives {}", atom.relation));
            }
            let is_capital = |term: &&Term| matches!(term, Term::Name(name) if name.starts_with(char::is_uppercase));
            for term in atom.terms.iter().filter(is_capital).filter(|term| names.insert(term)) {
                notes.push(format!(
                    "{span}: {term} is a name that is in no fact; a variable starts with ?"
                ));
            }
        }
        notes
    }
}

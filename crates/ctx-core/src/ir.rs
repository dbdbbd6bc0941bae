//! The semantic IR: facts, rules and a goal, each mapped to the span that it was read from.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;

/// A typed symbol, or a place for one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Term {
    /// A thing, such as a host.
    Name(String),
    /// A whole number.
    Number(i64),
    /// Any one symbol, the same throughout its statement.
    Variable(String),
}

/// A relation that holds of its terms.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Atom {
    /// The relation.
    pub relation: String,
    /// The terms that the relation holds of.
    pub terms: Vec<Term>,
}

/// A test of two terms. Only numbers have an order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison {
    /// The term before the sign.
    pub left: Term,
    /// One of [`Self::SIGNS`].
    pub sign: &'static str,
    /// The term after the sign.
    pub right: Term,
}

impl Comparison {
    /// The comparison signs. `<=` comes before `<`, so that a parser tries the longer sign first.
    pub const SIGNS: [&'static str; 6] = ["<=", ">=", "!=", "<", ">", "="];

    /// Whether the comparison holds with `left` and `right` in place of its terms.
    pub fn holds_of(&self, left: &Term, right: &Term) -> bool {
        match (self.sign, left, right) {
            ("=", ..) => left == right,
            ("!=", ..) => left != right,
            (sign, Term::Number(a), Term::Number(b)) => {
                sign.contains(['<', '=', '>'][(a.cmp(b) as i8 + 1) as usize])
            }
            _ => false,
        }
    }
}

/// One line of logic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Statement {
    /// An atom that is stated to hold. A fact has no variables.
    Fact(Atom),
    /// The head holds wherever the body and the comparisons do.
    Rule {
        /// What follows.
        head: Atom,
        /// What must hold. It binds every variable of the rule.
        body: Vec<Atom>,
        /// The tests that the body's variables must pass.
        comparisons: Vec<Comparison>,
    },
    /// What is asked for.
    Goal(Atom),
}

impl Statement {
    /// The statement's atoms, the head first.
    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        let (first, rest) = match self {
            Self::Fact(atom) | Self::Goal(atom) => (atom, &[][..]),
            Self::Rule { head, body, .. } => (head, &body[..]),
        };
        std::iter::once(first).chain(rest)
    }

    /// The same statement with each relation, name and variable renamed, in the order of writing.
    #[must_use]
    pub fn renamed(&self, rename: &mut impl FnMut(&str) -> String) -> Self {
        let mut copy = self.clone();
        let (first, rest, comparisons) = match &mut copy {
            Self::Fact(atom) | Self::Goal(atom) => (atom, &mut [][..], &mut [][..]),
            Self::Rule { head, body, comparisons } => (head, &mut body[..], &mut comparisons[..]),
        };
        let word_of = Term::word_mut;
        let atoms = std::iter::once(first).chain(rest).flat_map(|atom| {
            std::iter::once(&mut atom.relation).chain(atom.terms.iter_mut().filter_map(word_of))
        });
        let compared = comparisons.iter_mut().flat_map(|c| [&mut c.left, &mut c.right]);
        atoms.chain(compared.filter_map(word_of)).for_each(|word| *word = rename(word));
        copy
    }
}

impl Term {
    fn word_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Name(word) | Self::Variable(word) => Some(word),
            Self::Number(_) => None,
        }
    }

    /// Whether `c` can be in a word that has no quotes.
    pub fn is_word_character(c: char) -> bool {
        c.is_alphanumeric() || "_-./:@".contains(c)
    }
}

/// One line of a digested source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    /// The fragment's path.
    pub path: String,
    /// The digest of the fragment's text.
    pub digest: Digest,
    /// The line, from 1.
    pub line: usize,
}

impl Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}

impl Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name)
                if name.starts_with(char::is_alphabetic)
                    && name.chars().all(Self::is_word_character)
                    && !name.ends_with('.') =>
            {
                f.write_str(name)
            }
            Self::Name(name) => write!(f, "\"{name}\""),
            Self::Number(number) => number.fmt(f),
            Self::Variable(name) => write!(f, "?{name}"),
        }
    }
}

impl Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms: Vec<String> = self.terms.iter().map(Term::to_string).collect();
        write!(f, "{}({})", self.relation, terms.join(", "))
    }
}

impl Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fact(atom) => atom.fmt(f),
            Self::Goal(atom) => write!(f, "find {atom}"),
            Self::Rule { head, body, comparisons } => {
                let tests =
                    comparisons.iter().map(|c| format!("{} {} {}", c.left, c.sign, c.right));
                let conditions: Vec<String> =
                    body.iter().map(Atom::to_string).chain(tests).collect();
                write!(f, "{head} if {}", conditions.join(", "))
            }
        }
    }
}

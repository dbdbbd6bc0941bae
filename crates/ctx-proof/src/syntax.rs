//! Facts and rules as people write them, one to a line.

use ctx_core::ir::{Atom, Comparison, Statement, Term};

const MAX_LINE_BYTES: usize = 4_096;

/// The statement on `line`, or why the IR cannot express it.
pub fn statement(line: &str) -> Result<Statement, String> {
    if line.len() > MAX_LINE_BYTES {
        return Err("it is longer than 4,096 bytes".into());
    }
    let mut reader = Reader(line);
    let is_goal = reader.keyword("find");
    let head = reader.atom()?;
    let mut body = Vec::new();
    let mut comparisons = Vec::new();
    if !is_goal && reader.keyword("if") {
        loop {
            reader.condition(&mut body, &mut comparisons)?;
            if !(reader.sign(",") | reader.keyword("and")) {
                break;
            }
        }
    }
    reader.sign(".");
    if !is_remark(reader.0) {
        return Err(reader.expected("the end of the statement"));
    }
    let compared = comparisons.iter().flat_map(|c| [&c.left, &c.right]);
    let is_loose = |term: &&Term| {
        matches!(term, Term::Variable(_)) && !body.iter().any(|atom| atom.terms.contains(term))
    };
    let loose = head.terms.iter().chain(compared).find(is_loose).cloned();
    match loose {
        _ if is_goal => Ok(Statement::Goal(head)),
        Some(term) => Err(format!("no condition gives {term} a value")),
        None if body.is_empty() && comparisons.is_empty() => Ok(Statement::Fact(head)),
        None => Ok(Statement::Rule { head, body, comparisons }),
    }
}

/// The fact that `text` states, if it states one and nothing else.
pub fn fact(text: &str) -> Option<Atom> {
    let mut reader = Reader(text.trim().trim_matches('`'));
    let atom = reader.atom().ok().filter(|_| matches!(reader.0.trim(), "" | "."))?;
    atom.terms.iter().all(|term| !matches!(term, Term::Variable(_))).then_some(atom)
}

/// Whether `text` is blank or a comment.
pub(crate) fn is_remark(text: &str) -> bool {
    text.trim_start().chars().next().is_none_or(|c| c == '#')
}

/// The words of a line that starts like a statement, in lower case.
pub(crate) fn words_of(line: &str) -> Option<Vec<String>> {
    let mut reader = Reader(line);
    reader.word().filter(|_| reader.0.starts_with('('))?;
    let words = line.split(|c| !Term::is_word_character(c));
    Some(words.map(|word| word.trim_matches('.').to_lowercase()).collect())
}

#[derive(Clone, Copy)]
struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn sign(&mut self, sign: &str) -> bool {
        self.0.trim_start().strip_prefix(sign).map(|rest| self.0 = rest).is_some()
    }

    fn word(&mut self) -> Option<&'a str> {
        let text = self.0.trim_start();
        let word = text.split(|c| !Term::is_word_character(c)).next()?.trim_end_matches('.');
        self.0 = &text[word.len()..];
        Some(word).filter(|word| !word.is_empty())
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        let mut ahead = *self;
        let is_next = ahead.word().is_some_and(|word| word.eq_ignore_ascii_case(keyword))
            && ahead.0.starts_with(char::is_whitespace);
        *self = if is_next { ahead } else { *self };
        is_next
    }

    fn expected(self, what: &str) -> String {
        match self.0.split_whitespace().next() {
            Some(found) => format!("expected {what}, and found `{found}`"),
            None => format!("expected {what} before the end of the line"),
        }
    }

    fn term(&mut self) -> Result<Term, String> {
        if self.sign("\"") {
            let (name, rest) = self.0.split_once('"').ok_or("a quote is not closed")?;
            self.0 = rest;
            return Ok(Term::Name(name.into()));
        }
        let is_variable = self.sign("?");
        let word = self.word().ok_or_else(|| self.expected("a name, number or ?variable"))?;
        let is_numeric =
            word.ends_with(|c: char| c.is_ascii_digit()) && word.parse::<f64>().is_ok();
        match word.parse::<i64>() {
            _ if is_variable => Ok(Term::Variable(word.into())),
            Ok(number) if number.to_string() == word => Ok(Term::Number(number)),
            Ok(_) => {
                Err(format!("{word} has a leading zero; put quotes around it if it is a name"))
            }
            Err(_) if is_numeric => Err(format!("{word} is not a whole number of 64 bits")),
            Err(_) => Ok(Term::Name(word.into())),
        }
    }

    fn atom(&mut self) -> Result<Atom, String> {
        let start = *self;
        let relation = self.word().filter(|_| self.sign("("));
        let relation =
            relation.ok_or_else(|| start.expected("a relation, such as open(db, 22)"))?;
        let mut terms = vec![self.term()?];
        while self.sign(",") {
            terms.push(self.term()?);
        }
        if !self.sign(")") {
            return Err(self.expected("`,` or `)`"));
        }
        Ok(Atom { relation: relation.into(), terms })
    }

    fn condition(
        &mut self,
        body: &mut Vec<Atom>,
        tests: &mut Vec<Comparison>,
    ) -> Result<(), String> {
        let mut ahead = *self;
        if ahead.word().is_some_and(|word| word.eq_ignore_ascii_case("not")) {
            return Err("a proof cannot show that something does not hold".into());
        }
        if ahead.sign("(") {
            return self.atom().map(|atom| body.push(atom));
        }
        let left = self.term()?;
        let sign = Comparison::SIGNS.into_iter().find(|sign| self.sign(sign));
        let sign = sign.ok_or_else(|| self.expected("a comparison, such as `<` or `!=`"))?;
        self.term().map(|right| tests.push(Comparison { left, sign, right }))
    }
}

//! Compares the imports in the code with the arrows that the diagram allows.

use std::collections::{BTreeMap, BTreeSet};

use super::config::Config;
use super::imports::{Code, Import};
use super::{Check, Diagram, Edge, Problem, Slice};

type Pair<'a> = (&'a str, &'a str);

pub(super) fn judge(config: &Config, diagram: &Diagram, mut code: Code) -> Check {
    let mut problems = [std::mem::take(&mut code.problems), diagram.problems.clone()].concat();
    let slices = match_slices(diagram, &code, &mut problems);
    let drawn: BTreeMap<Pair, usize> =
        diagram.arrows.iter().map(|((from, to), &line)| ((&**from, &**to), line)).collect();
    let mut imports: BTreeMap<Pair, Vec<&Import>> =
        drawn.keys().map(|&p| (p, Vec::new())).collect();
    for import in &code.imports {
        imports.entry((&import.from, &import.to)).or_default().push(import);
    }
    let reach = Reach::of(drawn.keys().copied().filter(|_| config.transitive));
    let mut edges = Vec::new();
    let mut by_path = Vec::new();
    for (&(from, to), imports) in &imports {
        let is_drawn = drawn.contains_key(&(from, to));
        let is_allowed = is_drawn || reach.leads(from, to);
        if !is_allowed {
            for import in imports {
                let message = format!("{:?} needs the arrow {from}->{to}", import.specifier);
                problems.push(Problem::new(&import.file, import.line, message));
            }
        } else if !is_drawn {
            by_path.push((from, to));
        }
        let imports = imports.len();
        edges.push(Edge {
            from: from.into(),
            to: to.into(),
            is_drawn,
            is_allowed,
            imports,
            is_unused: false,
        });
    }
    // An import from A to C may be allowed by the arrows A->B and B->C. Both arrows then count as
    // used, even if no import goes directly from A to B or from B to C.
    let is_on_path = |from: &str, to: &str| {
        by_path.iter().any(|&(start, end)| reach.leads(start, from) && reach.leads(to, end))
    };
    let is_unused = |&(from, to): &Pair| imports[&(from, to)].is_empty() && !is_on_path(from, to);
    for (edge, pair) in edges.iter_mut().zip(imports.keys()) {
        edge.is_unused = is_unused(pair);
    }
    let unused = drawn.iter().filter(|(pair, _)| is_unused(pair)).map(|((from, to), &line)| {
        diagram.problem(line, format!("nothing uses the arrow {from}->{to}"))
    });
    let mut unused: Vec<_> = unused.collect();
    if config.strict {
        problems.append(&mut unused);
    }
    problems.sort();
    let Code { files, outside, unread, .. } = code;
    Check { files, outside, unread, slices, edges, problems, unused, drawing: String::new() }
}

fn match_slices(diagram: &Diagram, code: &Code, problems: &mut Vec<Problem>) -> Vec<Slice> {
    let names: BTreeSet<&String> = diagram.boxes.keys().chain(code.slices.keys()).collect();
    let slice = |name: &String| {
        let line = diagram.boxes.get(name);
        let file = code.slices.get(name);
        let alike = || code.slices.keys().find(|other| other.eq_ignore_ascii_case(name));
        problems.extend(match (line, file) {
            (None, Some(file)) => {
                Some(Problem::new(file, 1, format!("the slice {name} has no box in the diagram")))
            }
            (Some(&line), None) => {
                let hint = alike().map(|other| format!("; {other} differs in letter case"));
                let message = format!("the box {name} has no slice{}", hint.unwrap_or_default());
                Some(diagram.problem(line, message))
            }
            _ => None,
        });
        Slice {
            name: name.clone(),
            is_drawn: line.is_some(),
            has_code: file.is_some(),
            place: diagram.places.get(name).copied(),
        }
    };
    names.into_iter().map(slice).collect()
}

/// Where the arrows lead from each box.
struct Reach<'a>(BTreeMap<&'a str, BTreeSet<&'a str>>);

impl<'a> Reach<'a> {
    fn of(arrows: impl Iterator<Item = Pair<'a>>) -> Self {
        let mut next = BTreeMap::<_, Vec<_>>::new();
        arrows.for_each(|(from, to)| next.entry(from).or_default().push(to));
        let reached = |&start: &&'a str| {
            let mut seen = BTreeSet::new();
            let mut pending = vec![start];
            while let Some(at) = pending.pop() {
                pending.extend(next.get(at).into_iter().flatten().filter(|&&to| seen.insert(to)));
            }
            (start, seen)
        };
        Self(next.keys().map(reached).collect())
    }

    fn leads(&self, from: &str, to: &str) -> bool {
        from == to || self.0.get(from).is_some_and(|reached| reached.contains(to))
    }
}

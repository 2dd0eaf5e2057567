//! OWL's axioms as statements. OWL/XML and the functional syntax spell the same trees.

use rustc_hash::FxHashMap;

use super::statements::{Node, Statements, Value};
use super::vocabulary::Term;
use crate::iri;

/// An axiom, or a part of one.
pub(super) enum Tree {
    Named(Node),
    Literal(Value),
    Call(String, Vec<Tree>),
}

/// The prefixes in force.
pub(super) struct Prefixes(FxHashMap<String, String>);

impl Prefixes {
    pub fn new() -> Self {
        let known = iri::WELL_KNOWN.map(|(name, iri)| (name.to_owned(), iri.to_owned()));
        Self(known.into_iter().collect())
    }

    pub fn declare(&mut self, name: &str, namespace: &str) {
        let name = name.trim_end_matches(':').to_owned();
        self.0.insert(name, namespace.to_owned());
    }

    pub fn expand(&self, short: &str) -> Result<String, String> {
        match short.split_once(':').unwrap_or(("", short)) {
            ("_", _) => Ok(short.to_owned()),
            (prefix, local) => match self.0.get(prefix) {
                Some(namespace) => Ok(format!("{namespace}{local}")),
                None => Err(format!("the prefix of {short} is not declared; declare it")),
            },
        }
    }
}

/// Adds what the model keeps of one axiom.
pub(super) fn add(statements: &mut Statements, name: &str, mut parts: Vec<Tree>) {
    parts.retain(|part| !matches!(part, Tree::Call(name, _) if name == "Annotation"));
    let predicate = match name {
        "Declaration" => {
            let Some(Tree::Call(kind, inner)) = parts.first() else {
                return;
            };
            let kind = match kind.as_str() {
                "Class" => Term::Class,
                "ObjectProperty" => Term::ObjectProperty,
                "DataProperty" => Term::DatatypeProperty,
                _ => return,
            };
            if let [Tree::Named(node)] = inner[..] {
                statements.link(node, Term::Type, kind);
            }
            return;
        }
        "AnnotationAssertion" | "ObjectPropertyAssertion" | "DataPropertyAssertion" => {
            let Ok([property, subject, value]) = <[Tree; 3]>::try_from(parts) else {
                return;
            };
            let property = expression(statements, &property);
            let subject = expression(statements, &subject);
            let value = match value {
                Tree::Literal(value) => value,
                other => Value::Node(expression(statements, &other)),
            };
            return statements.add(subject, property, value);
        }
        "ClassAssertion" => {
            parts.reverse();
            Term::Type
        }
        "SubClassOf" => Term::SubClassOf,
        "SubObjectPropertyOf" | "SubDataPropertyOf" | "SubAnnotationPropertyOf" => {
            Term::SubPropertyOf
        }
        "EquivalentClasses" => Term::EquivalentClass,
        "EquivalentObjectProperties" | "EquivalentDataProperties" => Term::EquivalentProperty,
        "ObjectPropertyDomain" | "DataPropertyDomain" => Term::Domain,
        "ObjectPropertyRange" => Term::Range,
        "DisjointClasses" if parts.len() == 2 => Term::DisjointWith,
        "DisjointClasses" => Term::Members,
        "DisjointUnion" => Term::DisjointUnionOf,
        _ => return,
    };
    let mut nodes: Vec<Node> = parts
        .iter()
        .map(|part| expression(statements, part))
        .collect();
    if matches!(predicate, Term::EquivalentClass | Term::DisjointWith) {
        nodes.sort_by_key(|&node| statements.iri(node).is_none());
    }
    let [first, rest @ ..] = &nodes[..] else {
        return;
    };
    match predicate {
        Term::Members => add_disjoint(statements, &nodes),
        Term::DisjointUnionOf => {
            add_disjoint(statements, rest);
            let union = statements.group(Term::UnionOf, rest);
            statements.link(*first, Term::EquivalentClass, union);
        }
        _ => rest
            .iter()
            .for_each(|&other| statements.link(*first, predicate, other)),
    }
}

fn add_disjoint(statements: &mut Statements, classes: &[Node]) {
    let group = statements.group(Term::Members, classes);
    statements.link(group, Term::Type, Term::AllDisjointClasses);
}

/// The node of an entity or class expression. Both parsers bound a tree's depth.
fn expression(statements: &mut Statements, tree: &Tree) -> Node {
    let (name, parts) = match tree {
        Tree::Named(node) => return *node,
        Tree::Literal(_) => return statements.blank(),
        Tree::Call(name, parts) => (name.as_str(), parts),
    };
    let nodes: Vec<Node> = parts
        .iter()
        .map(|part| expression(statements, part))
        .collect();
    match (name, &nodes[..]) {
        ("ObjectSomeValuesFrom", &[property, filler]) => statements.some(property, filler),
        ("ObjectIntersectionOf", _) => statements.group(Term::IntersectionOf, &nodes),
        ("ObjectUnionOf", _) => statements.group(Term::UnionOf, &nodes),
        ("ObjectComplementOf", &[class]) => {
            let complement = statements.blank();
            statements.link(complement, Term::ComplementOf, class);
            complement
        }
        _ => statements.blank(),
    }
}

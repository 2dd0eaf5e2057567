//! What every reader produces: RDF statements over numbered nodes.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::vocabulary::Term;

/// An IRI or a blank node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Node(pub u32);

/// The terms of the vocabulary are the first nodes, in its order.
impl From<Term> for Node {
    fn from(term: Term) -> Self {
        Self(term as u32)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    Node(Node),
    Text {
        text: Box<str>,
        language: Option<Box<str>>,
    },
}

impl Value {
    pub fn text(text: &str, language: Option<&str>) -> Self {
        Self::Text {
            text: text.into(),
            language: language
                .filter(|tag| !tag.is_empty())
                .map(|tag| tag.to_lowercase().into()),
        }
    }
}

pub(super) struct Statements {
    /// The IRI of each node that has one.
    iris: Vec<Option<Arc<str>>>,
    /// Nodes by IRI, or by `_:` and a blank node's label.
    nodes: FxHashMap<Arc<str>, Node>,
    /// For each node, the predicates and objects of its statements.
    about: Vec<Vec<(Node, Value)>>,
    /// The ontology's IRI, then that of its version.
    pub own_iris: Vec<String>,
    pub imports: Vec<String>,
}

impl Default for Statements {
    fn default() -> Self {
        let mut statements = Self {
            iris: Vec::new(),
            nodes: FxHashMap::default(),
            about: Vec::new(),
            own_iris: Vec::new(),
            imports: Vec::new(),
        };
        for term in Term::ALL {
            statements.named(&term.iri());
        }
        statements
    }
}

impl Statements {
    pub fn named(&mut self, iri: &str) -> Node {
        if let Some(&node) = self.nodes.get(iri) {
            return node;
        }
        let (node, iri) = (self.blank(), Arc::<str>::from(iri));
        self.iris[node.0 as usize] = (!iri.starts_with("_:")).then(|| iri.clone());
        self.nodes.insert(iri, node);
        node
    }

    pub fn blank(&mut self) -> Node {
        self.iris.push(None);
        self.about.push(Vec::new());
        Node(self.iris.len() as u32 - 1)
    }

    pub fn add(&mut self, subject: Node, predicate: impl Into<Node>, value: Value) {
        self.about[subject.0 as usize].push((predicate.into(), value));
    }

    pub fn link(&mut self, subject: Node, predicate: impl Into<Node>, object: impl Into<Node>) {
        self.add(subject, predicate, Value::Node(object.into()));
    }

    pub fn note(&mut self, subject: Node, predicate: impl Into<Node>, text: &str) {
        self.add(subject, predicate, Value::text(text, None));
    }

    /// The class of things related by `property` to some `filler`.
    pub fn some(&mut self, property: Node, filler: Node) -> Node {
        let restriction = self.blank();
        self.link(restriction, Term::OnProperty, property);
        self.link(restriction, Term::SomeValuesFrom, filler);
        restriction
    }

    /// A blank node that has the list of `items` as its `predicate`.
    pub fn group(&mut self, predicate: Term, items: &[Node]) -> Node {
        let (group, list) = (self.blank(), self.blank());
        // One cell may hold every item, since only `items` reads lists.
        for &item in items {
            self.link(list, Term::First, item);
        }
        self.link(group, predicate, list);
        group
    }

    pub fn absorb(&mut self, other: Self) {
        let renumber = |iri: &Option<Arc<str>>| match iri {
            Some(iri) => self.named(iri),
            None => self.blank(),
        };
        let nodes: Vec<Node> = other.iris.iter().map(renumber).collect();
        for (&subject, about) in nodes.iter().zip(other.about) {
            for (predicate, mut value) in about {
                if let Value::Node(object) = &mut value {
                    *object = nodes[object.0 as usize];
                }
                self.add(subject, nodes[predicate.0 as usize], value);
            }
        }
    }

    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node> + use<> {
        (0..self.iris.len() as u32).map(Node)
    }

    pub fn iri(&self, node: Node) -> Option<&str> {
        self.iris[node.0 as usize].as_deref()
    }

    pub fn about(&self, node: Node) -> &[(Node, Value)] {
        &self.about[node.0 as usize]
    }

    pub fn objects(&self, node: Node, predicate: Term) -> impl Iterator<Item = Node> {
        self.about(node)
            .iter()
            .filter_map(move |found| match found {
                (found, Value::Node(object)) if *found == predicate.into() => Some(*object),
                _ => None,
            })
    }

    /// The texts of a predicate, with their languages.
    pub fn texts(&self, node: Node, predicate: Term) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.about(node)
            .iter()
            .filter_map(move |found| match found {
                (found, Value::Text { text, language }) if *found == predicate.into() => {
                    Some((&**text, language.as_deref()))
                }
                _ => None,
            })
    }

    /// The items of the lists that are the objects of a predicate. A circular list ends.
    pub fn items(&self, node: Node, predicate: Term) -> Vec<Node> {
        let (mut items, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        let mut cells: Vec<Node> = self.objects(node, predicate).collect();
        while let Some(cell) = cells.pop() {
            if seen.insert(cell) {
                items.extend(self.objects(cell, Term::First));
                cells.extend(self.objects(cell, Term::Rest));
            }
        }
        items
    }
}

//! Whether a class falls under two disjoint ones.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::{EntityId, Ontology, Relation};

/// Both hierarchies as one graph, to which mappings are added for as long as it stays coherent.
///
/// A node's marks are those of its ancestors, itself included, that are disjoint with anything.
/// They only flow downwards, so a mapping costs no more than the marks that it adds.
#[derive(Clone)]
pub(super) struct Coherence<'a> {
    ontologies: [&'a Ontology; 2],
    below: Vec<Vec<u32>>,
    /// For each node, the disjoint sets that hold it, in order.
    sets: Vec<Vec<u32>>,
    marks: Vec<Vec<u32>>,
    /// For a node and a mark of it, the node that passed the mark on.
    givers: FxHashMap<(u32, u32), u32>,
    /// Classes that are unsatisfiable whatever else is added. Nothing flows into them.
    is_lost: Vec<bool>,
}

/// A mark on its way: the node to get it, the mark, and the node that it comes from.
type Flow = [u32; 3];

/// Why a mapping cannot be added.
pub(super) struct Conflict {
    pub reason: String,
    /// The mappings on the way from the class to the two disjoint ones.
    pub mappings: Vec<(EntityId, EntityId)>,
}

impl<'a> Coherence<'a> {
    pub fn new(source: &'a Ontology, target: &'a Ontology) -> Self {
        let nodes = source.len() + target.len();
        let mut graph = Self {
            ontologies: [source, target],
            below: vec![Vec::new(); nodes],
            sets: vec![Vec::new(); nodes],
            marks: vec![Vec::new(); nodes],
            givers: FxHashMap::default(),
            is_lost: vec![false; nodes],
        };
        let mut set_number = 0;
        for (side, ontology) in graph.ontologies.into_iter().enumerate() {
            for (id, entity) in ontology.entities() {
                let below = entity.children.iter().chain(&entity.equivalents);
                let node = graph.node(side, id);
                graph.below[node as usize] = below.map(|&id| graph.node(side, id)).collect();
            }
            for set in ontology.disjoint_sets() {
                for &id in set {
                    let node = graph.node(side, id);
                    graph.sets[node as usize].push(set_number);
                }
                set_number += 1;
            }
        }
        let seeds = (0..nodes as u32).filter(|&node| !graph.sets[node as usize].is_empty());
        graph.force(seeds.map(|node| [node; 3]).collect());
        graph
    }

    fn node(&self, side: usize, id: EntityId) -> u32 {
        (side * self.ontologies[0].len() + id.index()) as u32
    }

    fn describe(&self, node: u32) -> String {
        let [source, target] = self.ontologies;
        let (ontology, index) = match (node as usize).checked_sub(source.len()) {
            Some(index) => (target, index),
            None => (source, node as usize),
        };
        format!(
            "\"{}\" of {}",
            ontology[EntityId::at(index)].label(),
            ontology.name()
        )
    }

    fn are_disjoint(&self, a: u32, b: u32) -> bool {
        let (a, b) = (&self.sets[a as usize], &self.sets[b as usize]);
        let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
        short.iter().any(|set| long.binary_search(set).is_ok())
    }

    /// The mappings by which a mark came to a node.
    fn trace(&self, node: u32, mark: u32) -> impl Iterator<Item = (EntityId, EntityId)> {
        let step = move |&(_, node): &(u32, u32)| {
            Some((
                node,
                *self.givers.get(&(node, mark)).filter(|_| node != mark)?,
            ))
        };
        std::iter::successors(step(&(node, node)), step).filter_map(|(a, b)| {
            let (source, target) = (a.min(b) as usize, a.max(b) as usize);
            let target = target.checked_sub(self.ontologies[0].len())?;
            (source < self.ontologies[0].len())
                .then(|| (EntityId::at(source), EntityId::at(target)))
        })
    }

    /// Passes marks down until a node gets two disjoint ones, and returns those three. `added` gets
    /// the nodes marked.
    fn spread(&mut self, open: &mut Vec<Flow>, added: &mut Vec<u32>) -> Option<[u32; 3]> {
        while let Some([node, mark, giver]) = open.pop() {
            match self.givers.entry((node, mark)) {
                Entry::Vacant(entry) if !self.is_lost[node as usize] => entry.insert(giver),
                _ => continue,
            };
            let marks = &self.marks[node as usize];
            let rival = marks
                .iter()
                .copied()
                .find(|&other| self.are_disjoint(mark, other));
            self.marks[node as usize].push(mark);
            added.push(node);
            if let Some(rival) = rival {
                return Some([node, rival, mark]);
            }
            open.extend(
                self.below[node as usize]
                    .iter()
                    .map(|&child| [child, mark, node]),
            );
        }
        None
    }

    /// Spreads marks to the end, and gives up the classes that conflict with all below them.
    fn force(&mut self, mut open: Vec<Flow>) {
        while let Some([node, ..]) = self.spread(&mut open, &mut Vec::new()) {
            let mut lost = vec![node];
            while let Some(node) = lost.pop() {
                if !std::mem::replace(&mut self.is_lost[node as usize], true) {
                    lost.extend(&self.below[node as usize]);
                }
            }
        }
    }

    /// Adds a mapping unless it makes a class unsatisfiable, which the error then says. One that
    /// `must_stay` is added all the same.
    pub fn add(
        &mut self,
        (source, target): (EntityId, EntityId),
        relation: &Relation,
        must_stay: bool,
    ) -> Result<(), Conflict> {
        let (source, target) = (self.node(0, source), self.node(1, target));
        let edges = match relation {
            Relation::Equivalent => vec![(source, target), (target, source)],
            Relation::Broader => vec![(target, source)],
            Relation::Narrower => vec![(source, target)],
            _ => return Ok(()),
        };
        let is_lost = |node: u32| self.is_lost[node as usize];
        let doomed = edges
            .iter()
            .find(|edge| is_lost(edge.0) && !is_lost(edge.1));
        if let Some(&(upper, lower)) = doomed.filter(|_| !must_stay) {
            let [upper, lower] = [upper, lower].map(|node| self.describe(node));
            return Err(Conflict {
                reason: format!("it puts {lower} under {upper}, which is unsatisfiable"),
                mappings: Vec::new(),
            });
        }
        let mut inherited = Vec::new();
        for &(upper, lower) in &edges {
            self.below[upper as usize].push(lower);
            inherited.extend(
                self.marks[upper as usize]
                    .iter()
                    .map(|&mark| [lower, mark, upper]),
            );
        }
        let mut added = Vec::new();
        let Some(nodes @ [node, first, second]) = self.spread(&mut inherited.clone(), &mut added)
        else {
            return Ok(());
        };
        let mappings = self
            .trace(node, first)
            .chain(self.trace(node, second))
            .collect();
        for node in added {
            if let Some(mark) = self.marks[node as usize].pop() {
                self.givers.remove(&(node, mark));
            }
        }
        if must_stay {
            self.force(inherited);
        } else {
            for (upper, _) in edges {
                self.below[upper as usize].pop();
            }
        }
        let [class, first, second] = nodes.map(|node| self.describe(node));
        Err(Conflict {
            reason: format!("it puts {class} under both {first} and {second}, which are disjoint"),
            mappings,
        })
    }
}
